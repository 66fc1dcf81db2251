"""Every example in the manual is run, page by page, in a folder that has the example files.

A `text` block holds lines that the commands before it print. A `console` block needs a server or a
cluster, which other tests start, so here its commands are only parsed. A `c` block holds
ConQuest commands. An `r` block is run only if OGIVE_TEST_RSCRIPT names an Rscript that has mirt.
"""

import doctest
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import typer

import ogive
from ogive.cli.main import app

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"(?ms)^```(sh|console|python|pycon|text|toml|c|r)\n(.*?)^```")
PAGES = [
    path
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if BLOCK.search(path.read_text("utf-8"))
]


def ogive_commands(code):
    lines = (
        shlex.split(line.removeprefix("$ "), comments=True)
        for line in code.replace("\\\n", "").splitlines()
    )
    return [words[1:] for words in lines if words[:1] == ["ogive"]]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_examples(page, run):
    ogive.copy_examples("example")
    names, printed = {"ogive": ogive}, ""
    for kind, code in BLOCK.findall(page.read_text("utf-8")):
        if kind == "sh":
            for arguments in ogive_commands(code):
                status, printed, errors = run(*arguments)
                assert (status, errors) == (0, ""), arguments
        elif kind == "console":
            for name, *arguments in ogive_commands(code):
                typer.main.get_command(app).commands[name].make_context(name, arguments)
        elif kind == "text":
            for line in code.splitlines():
                assert " ".join(line.split()) in printed
        elif kind == "python":
            exec(code, names)
        elif kind == "pycon":
            example = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert runner.run(example, clear_globs=False).failed == 0
            names = example.globs
        elif kind == "r":
            if rscript := os.environ.get("OGIVE_TEST_RSCRIPT"):
                subprocess.run([rscript, "-"], input=code, text=True, check=True)
        else:
            Path("file").write_text(code)
            assert run({"toml": "study", "c": "run"}[kind], "file")[0] == 0


def test_no_block_is_of_a_kind_that_is_not_run():
    for page in PAGES:
        kinds = re.findall(r"(?ms)^```(\S*).*?^```", page.read_text("utf-8"))
        assert all(BLOCK.match(f"```{kind}\n```") for kind in kinds), page
