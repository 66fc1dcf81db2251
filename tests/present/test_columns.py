"""Every column that a verb writes is declared, and the report and the manual follow from that."""

import runpy
from pathlib import Path

import pandas as pd
import pytest
from support import load_json, simulate

import ogive
from ogive.core.columns import calibration, skills
from ogive.core.columns.declaring import Column, for_a_stream
from ogive.core.columns.verbs import TABLES_OF

MANUAL = runpy.run_path(Path(__file__).parents[2] / "scripts" / "document_columns.py")
METHODS = ("graphic", "prox", "iterative-prox", "jmle", "cml", "mml")
ESTIMATES = ("EAP", "EAP.conquest", "MLE", "WLE", "r2")

SURVEY, QUIZ, SKILLS = (f"example/simulated-{name}" for name in ("survey", "quiz", "skills"))
RASCH = [
    f"inspect {SURVEY}.csv",
    f"calibrate {SURVEY}.csv --group cohort --cuts 0 --plausible-values 2 --history "
    "--reverse q01 --collapse q03:1=2 --scale-mean 50 --scale-unit 10 --no-report",
    f"calibrate {SURVEY}.csv --regress cohort --no-diagnostics",
    f"calibrate {SURVEY}.csv --method cml --no-report",
    f"calibrate {SURVEY}.csv --method jmle --no-diagnostics --out scale",
    f"calibrate {SURVEY}.csv --anchors scale/bank.json --unanchor q01 --no-diagnostics",
    f"run {QUIZ}.ctl --no-report",
    f"score {SURVEY}.csv --bank scale/bank.json --plausible-values 2",
    "bank export scale/bank.json",
    "generate scale/bank.json --persons 50 --seed 1 --out drawn",
    "change drawn/responses.csv drawn/responses.csv --bank scale/bank.json",
    "compare drawn/responses.csv --transpose",
    "bank scale scale/bank.json --mean 50 --sd 10 --levels Low,High=50 --out scaled",
    "bank table scaled/bank.json",
    "compare-runs results1 results3",
    "summarise results1/persons.csv --by cohort",
    "bank show scaled/bank.json",
    "equate scale/bank.json scaled/bank.json",
    "assemble scaled/bank.json --length 5 --forms 2 --score-tolerance 5 --information-tolerance .5",
    "reports drawn/responses.csv --bank scaled/bank.json --out reported",
    "impact reported --bank scaled/bank.json",
    "reliability drawn/responses.csv --replications 2",
    "simulate scale/bank.json --length 4 --cut 0 --rule mi,random --examinees 100",
    "simulate example/simulated-pool.csv --length 12 --content example/simulated-pool.content.csv "
    "--blueprint example/simulated-pool.blueprint.csv --max-exposure 0.5 --examinees 20",
]
OF_SKILLS = [
    f"check-q {SKILLS}.q.csv",
    f"diagnose {SKILLS}.csv --q {SKILLS}.q.csv --starts 1 --population-by class --model dina",
    f"diagnose {SKILLS}.csv --q {SKILLS}.q.csv --starts 1 --method ml --compare dina --out skills",
    f"score {SKILLS}.csv --bank skills/bank.json --group class",
    "generate skills/bank.json --persons 50 --seed 1 --out drawn",
    "change drawn/responses.csv drawn/responses.csv --bank skills/bank.json",
    "simulate skills/bank.json --length 4 --examinees 100",
    "simulate skills/bank.json --length 4 --responses drawn/responses.csv",
    "study example/study-2.toml --replications 1 --examinees 20",
]


def undeclared(folder):
    """The columns in a folder of results that no declaration covers, by file."""
    summary = load_json(folder / "summary.json")
    names = {
        "n": range(10),
        "form": range(10),
        "skill": ("borrow", "simplify", "convert", "separate", "reduce"),
        "item": [f"{letter}{n:02}" for letter in "qf" for n in range(1, 21)],
        "field": summary.get("person_fields", ()),
        "factor": summary.get("factors", ()),
        "estimator": ("wle", "mle", "eap"),
        "estimate": [f"{kind}.{name}" for kind in ("corrected", "sim") for name in ESTIMATES],
        "method": METHODS,
        "model": ("dina", "dino", "acdm", "llm", "rrum"),
    }
    paths, lacking = list(folder.glob("*.csv")), {}
    assert paths
    for path in paths:
        written = set(pd.read_csv(path, nrows=0))
        # Some commands of the group `bank` have a folder of their own.
        declared = TABLES_OF.get(summary["command"], TABLES_OF["bank"])
        tables = [table for table in declared if table.file == path.name]
        rests = [written - {column.name for column in table.expanded(**names)} for table in tables]
        if rest := min(rests, key=len, default=written):
            lacking[summary["command"], path.name] = rest
    return lacking


@pytest.mark.parametrize("commands", [RASCH, OF_SKILLS], ids=["rasch", "skills"])
def test_every_written_column_is_declared(run, commands):
    ogive.copy_examples("example")
    lacking = {}
    for number, command in enumerate(commands):
        words = command.split()
        if "--out" not in words:
            words += ["--out", f"results{number}"]
        status, _, errors = run(*words)
        assert status == 0, (command, errors)
        lacking |= undeclared(Path(words[-1]))
    assert lacking == {}


def test_every_command_that_writes_tables_is_tried():
    assert {command.split()[0] for command in RASCH + OF_SKILLS} == set(TABLES_OF)


def test_the_manual_is_current():
    page = MANUAL["PAGE"].read_text("utf-8")
    assert MANUAL["rewritten"](page) == page, "run: python3 run.py columns"
    assert {part[2] for part in MANUAL["GENERATED"].finditer(page)} == set(TABLES_OF) - {"run"}


def test_a_new_column_takes_one_declaration(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ogive.copy_examples("example")
    result = ogive.calibrate(simulate(1, 100)[0])
    result.items["omitted"] = 0.1234
    ogive.save(result, "before")
    assert undeclared(Path("before")) == {("calibrate", "items.csv"): {"omitted"}}
    assert ">12.3%<" not in Path("before/report.html").read_text("utf-8")

    omitted = Column("omitted", "the share who skipped it", label="Skipped", format=".1%")
    monkeypatch.setattr(calibration.ITEMS, "columns", [*calibration.ITEMS.columns, omitted])
    ogive.save(result, "after")
    assert undeclared(Path("after")) == {}
    assert set(pd.read_csv("after/items.csv")["omitted"]) == {0.1234}
    report = Path("after/report.html").read_text("utf-8")
    assert ">Skipped<" in report
    assert report.count(">12.3%<") == len(result.items)
    page = MANUAL["rewritten"](MANUAL["PAGE"].read_text("utf-8"))
    assert "`omitted` (the share who skipped it)" in page


def test_a_streamed_fit_lacks_just_what_needs_everyone(tmp_path):
    ogive.copy_examples(tmp_path / "example")
    data, q = (tmp_path / f"{SKILLS}{suffix}" for suffix in (".csv", ".q.csv"))
    whole, streamed = (
        ogive.diagnose(data, q, model="dina", starts=1, stream=stream).tables()
        for stream in (False, True)
    )
    kept = for_a_stream(whole, skills.TABLES)
    assert {name: list(kept[name]) for name in kept} == {
        name: list(streamed[name]) for name in streamed
    }
