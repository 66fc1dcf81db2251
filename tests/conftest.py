import os
import secrets
import shutil
from pathlib import Path

import pandas as pd
import psycopg
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from ogive.cli.main import main
from ogive.core.advice import SHELL, speaking

# The tests run in several processes, whose matrix threads would only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("slow"):
        pytest.skip("it is slow; pass --slow, as CI does")


@pytest.fixture(autouse=True, scope="module")
def server_files(tmp_path_factory):
    """A server on PostgreSQL would otherwise keep its uploads in the working folder."""
    os.environ["OGIVE_FILES"] = str(tmp_path_factory.mktemp("server-files"))


def lacking(reason):
    """CI has everything, so there a skip would hide a fault."""
    (pytest.fail if os.environ.get("OGIVE_TEST_EVERYTHING") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if (program := next(filter(None, map(shutil.which, names)), None)) is None:
        lacking("no Chromium is on the PATH, so pages were not opened in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a page in a browser of its own, and fails on a script error or a blocked load."""
    trouble, contexts = [], []

    def visit(width=360, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 720}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        for event in ("pageerror", "dialog"):
            page.on(event, lambda message: trouble.append(str(message)))
        page.on(
            "console",
            lambda message: "Content Security" in message.text and trouble.append(message.text),
        )
        return page

    yield visit
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture(scope="session")
def accessible():
    """Asserts that axe finds no violation on a page, and that it needs no sideways scrolling."""
    if not (path := os.environ.get("OGIVE_TEST_AXE")):
        lacking("OGIVE_TEST_AXE does not name axe-core's axe.min.js, so pages were not audited")
    source = Path(path).read_text("utf-8")

    def accessible(page):
        page.wait_for_load_state()
        page.evaluate(source)
        violations = page.evaluate("axe.run()")["violations"]
        assert [(own["id"], own["nodes"][0]["html"]) for own in violations] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return accessible


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """An empty one. OGIVE_TEST_POSTGRES is the URL of a server, without a database's name."""
    if request.param == "sqlite":
        yield str(tmp_path / "ogive.db")
        return
    if not (server := os.environ.get("OGIVE_TEST_POSTGRES")):
        lacking("OGIVE_TEST_POSTGRES is not set, so the server was not tried on PostgreSQL")
    name = f"ogive_{secrets.token_hex(6)}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield f"{server}/{name}"
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """Keep the tests out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def shell_wording():
    """Tests paste advice into commands. Those of another wording choose it themselves."""
    with speaking(SHELL):
        yield


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command line in a scratch folder; give its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return stop.value.code, " ".join(printed.out.split()), printed.err

    return run


@pytest.fixture
def findings(run):
    """The findings of a command, by title. A table stands for a file that holds it."""

    def findings(verb, *arguments):
        words = list(arguments)
        for n, own in enumerate(words):
            if isinstance(own, pd.DataFrame):
                words[n] = f"table{n}.csv"
                own.to_csv(words[n], index=own.index.name is not None)
        status, _, errors = run(verb, *words, "--no-report", "--out", f"results/{verb}")
        assert status == 0, errors
        return pd.read_csv(f"results/{verb}/findings.csv")

    return findings
