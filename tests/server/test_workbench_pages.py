"""From a file to a mended report, and from a class to an adaptive test, in a real browser."""

import base64
import io
import re
import shlex
from importlib import resources
from pathlib import Path
from types import SimpleNamespace

import httpx2
import numpy as np
import pandas as pd
import pytest
from exported import qualtrics
from PIL import Image
from playwright.sync_api import expect
from serving import as_command, bearer, opened, sign_in

pytestmark = pytest.mark.slow
EXAMPLES = Path(str(resources.files("ogive.examples")))
MARKUP = "<img src=x onerror=alert(1)>"
PATIENCE = 120_000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with (
        as_command(str(tmp_path_factory.mktemp("workbench") / "ogive.db")) as server,
        httpx2.Client(base_url=server.site, headers=bearer(server.secret), timeout=60) as api,
    ):
        yield SimpleNamespace(**vars(server), api=api)


def press(page, name, role="button"):
    """And wait for the next page, and for any run on it to end."""
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()
    settle(page)


def settle(page):
    page.locator("main:not(:has([data-watch])) h1").wait_for(timeout=PATIENCE)
    page.wait_for_load_state()
    said = page.locator("main :is(p, dd, td, h3, button)").all_text_contents()
    assert not re.search(r"--(?!host)[a-z]|`", " ".join(said))


def analyses(visit, server, width, **options):
    page = sign_in(visit(width, **options), server)
    press(page, "Analyses", "link")
    return page


def saved(page, name, folder):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).first.click()
    download.value.save_as(folder / name)
    return folder / name


def test_a_survey_export_becomes_a_mended_calibration(visit, server, accessible, run, tmp_path):
    scores = pd.read_csv(EXAMPLES / "simulated-survey.csv").dropna().iloc[:300, 2:].astype(int)
    export = qualtrics(scores, tmp_path)
    page = analyses(visit, server, 1100)
    accessible(page)
    with page.expect_navigation():
        page.get_by_label("Drop a file").set_input_files(export)
    settle(page)
    expect(page.locator(".card")).to_contain_text("300 persons, 14 items")
    accessible(page)
    page.get_by_label("Role of Q1_14", exact=True).select_option("Not an item")
    press(page, "Read it again with these changes")
    expect(page.locator(".card")).to_contain_text("300 persons, 13 items")
    press(page, "Runs", "link")
    accessible(page)
    press(page, "Choose an analysis", "link")
    page.get_by_label("Model", exact=True).select_option("rsm")
    accessible(page)
    press(page, "Run")
    expect(page.locator("#findings")).to_contain_text("Q1_11 is answered too erratically")
    accessible(page)
    press(page, "Leave out Q1_11")
    expect(page.locator("#findings")).not_to_contain_text("Q1_11")
    expect(page.locator("#earlier")).to_contain_text("As Run 1, but with “Leave out: Q1_11”")

    (downloads := tmp_path / "downloads").mkdir()
    assert saved(page, export.name, downloads).read_bytes() == export.read_bytes()
    command = shlex.split(page.locator("#command").inner_text())
    assert run(*command[1:], "--out", "by-command")[0] == 0
    for name in ("items.csv", "persons.csv", "bank.json"):
        assert saved(page, name, downloads).read_bytes() == Path("by-command", name).read_bytes()
    assert len(pd.read_csv(downloads / "items.csv")) == 12

    press(page, "Compare the two", "link")
    expect(page.get_by_role("row", name="Leave out")).to_contain_text("Q1_11")
    accessible(page)
    press(page, "Run 1: Calibrate", "link")
    page.get_by_role("link", name="Read the report").click()
    expect(page.locator("#findings")).to_contain_text("Q1_11")


def test_a_key_is_asked_for_and_corrected_without_scripts(visit, server, tmp_path):
    page = analyses(visit, server, 360, java_script_enabled=False)
    page.get_by_label("Drop a file").set_input_files(EXAMPLES / "simulated-quiz.csv")
    press(page, "Read the file")
    press(page, "Use this key")
    page.get_by_label("Key of m03").fill("B")
    press(page, "Read it again with these changes")
    press(page, "Choose an analysis", "link")
    press(page, "Run")
    expect(page.locator("#findings")).to_contain_text("m03 is probably miskeyed")
    press(page, "Use this key")
    expect(page.locator("#command")).to_contain_text("m03=A")


def test_names_stay_text_and_a_stop_is_a_question(visit, server, accessible, tmp_path):
    essays = pd.read_csv(EXAMPLES / "simulated-essays.csv").iloc[:300]
    essays = essays.rename(columns={"style": MARKUP}).replace({"rater": {"R3": MARKUP}})
    page = analyses(visit, server, 360, color_scheme="dark")
    with page.expect_navigation():
        page.evaluate(
            """([name, text]) => {
                const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File([text], name));
                document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
            }""",
            [f"{MARKUP}.csv", essays.to_csv(index=False)],
        )
    settle(page)
    expect(page.get_by_role("rowheader", name=MARKUP)).to_be_visible()
    accessible(page)
    press(page, "Take rater as a facet")
    press(page, "Choose an analysis", "link")
    accessible(page)
    press(page, "Run")
    expect(page.get_by_role("link", name="facets.csv").first).to_be_visible()
    assert page.locator("main img").count() == 0
    accessible(page)


def test_a_long_run_is_cancelled(visit, server, accessible):
    page = analyses(visit, server, 360)
    with page.expect_navigation():
        page.get_by_label("Drop a file").set_input_files(EXAMPLES / "simulated-pool.csv")
    settle(page)
    press(page, "Analyse", "link")
    press(page, "Simulate", "link")
    page.get_by_label("Length", exact=True).fill("0")
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("“Length” must be a whole number from 1")
    accessible(page)
    page.get_by_label("Length", exact=True).fill("40")
    page.get_by_label("Examinees", exact=True).fill("1000000")
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("progressbar").wait_for()
    accessible(page)
    press(page, "Cancel")
    expect(page.locator("#question")).to_contain_text("This was cancelled")
    accessible(page)


def test_two_classes_answers_become_an_adaptive_test(visit, server, accessible):
    Image.new("RGB", (60, 40), "teal").save(picture := io.BytesIO(), "PNG")
    items = [
        {"item": f"q{n}", "text": f"What is {n} + 1? ![a box](box.png)", "key": "B"}
        | {"options": f"0|{n + 1}|99"}
        for n in range(1, 13)
    ]
    pictures = {"box.png": base64.b64encode(picture.getvalue()).decode()}
    first = opened(server.api, {"title": "Sums", "items": items, "pictures": pictures})
    second = opened(server.api, {"title": "Sums, 7B", "items": items, "pictures": pictures})
    rng = np.random.default_rng(3)
    for test in (first, second):
        for n, ability in enumerate(rng.normal(0, 1.3, 25)):
            path = f"/api/tests/{test['id']}/sittings"
            sitting = server.api.post(path, json={"name": f"Pupil {n}"}).json()
            for position, noise in enumerate(rng.logistic(size=12), 1):
                is_right = ability + noise > (position - 6) / 4
                answer = {"position": position, "response": "B" if is_right else "A"}
                server.api.post(f"/api/sittings/{sitting['id']}/answers", json=answer)
    page = sign_in(visit(1100, color_scheme="dark"), server)
    accessible(page)
    press(page, "Sums", "link")
    press(page, "Close the test")
    accessible(page)
    press(page, "Analyse the responses")
    expect(page.locator("h1")).to_have_text("Sums (2 classes)")
    expect(page.locator(".facts").first).to_contain_text("50 persons, 12 items")
    accessible(page)
    press(page, "Make an adaptive test")
    expect(page.locator("h1")).to_have_text("Sums (adaptive)")
    accessible(page)
    press(page, "Open the test")

    learner = visit(360, color_scheme="dark")
    learner.goto(page.locator("#link").inner_text())
    learner.get_by_label("name").first.fill("Pupil 99")
    learner.keyboard.press("Enter")
    expect(learner.locator(".question")).to_contain_text("+ 1?")
    expect(learner.get_by_alt_text("a box")).to_have_js_property("naturalWidth", 60)
    accessible(learner)
