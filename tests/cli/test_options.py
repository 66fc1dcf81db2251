import importlib.util
import inspect
import json
import os
import pydoc
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from conftest import lacking
from support import simulate

import ogive
from ogive.adaptive.design import RULE_NAMES, Design
from ogive.core.advice import PYTHON, speaking
from ogive.core.options import (
    adaptive,
    bank_tables,
    banks,
    calibration,
    diagnosis,
    reading,
    reporting,
    server,
)
from ogive.core.options.declaring import declarations, defaults
from ogive.data.layout import Layout
from ogive.data.persons import REPEATS
from ogive.irt.estimators.methods import METHODS as CALIBRATION_METHODS
from ogive.irt.estimators.optimise import Stopping
from ogive.irt.scoring.person_measures import ESTIMATORS
from ogive.skills.estimators.methods import METHODS
from ogive.skills.models.populations import POPULATIONS
from ogive.skills.models.profiles import MODELS

PACKAGE = Path(ogive.__file__).parent
OPTIONS = {
    "read": reading.ReadOptions,
    "inspect": reading.ReadOptions,
    "run": reading.RunOptions,
    "calibrate": calibration.CalibrateOptions,
    "compare": calibration.CompareOptions,
    "reliability": calibration.ReliabilityOptions,
    "diagnose": diagnosis.DiagnoseOptions,
    "check_q": diagnosis.CheckQOptions,
    "score": banks.ScoreOptions,
    "scale_bank": reporting.ScaleOptions,
    "form_tables": reporting.FormTableOptions,
    "impact": reporting.ImpactOptions,
    "score_reports": reporting.ScoreReportOptions,
    "change": banks.ChangeOptions,
    "generate": banks.GenerateOptions,
    "adaptive_test": adaptive.AdaptiveTestOptions,
    "simulate": adaptive.SimulateOptions,
    "study": adaptive.StudyOptions,
    "serve": server.ServeOptions,
    "load_bank": bank_tables.LoadBankOptions,
    "export_bank": bank_tables.LoadBankOptions,
}


@pytest.mark.parametrize("verb", OPTIONS)
def test_a_function_shows_each_option_with_its_default_and_help(verb):
    function = getattr(ogive, verb)
    parameters = inspect.signature(function).parameters
    shown = " ".join(pydoc.render_doc(function).split())
    assert all(p.kind is not p.VAR_KEYWORD for p in parameters.values())
    for name, declared in declarations(OPTIONS[verb]).items():
        assert parameters[name].default == declared.option.default
        assert f"{name}: {declared.help}" in shown


@pytest.mark.parametrize("group", OPTIONS.values())
def test_the_help_names_every_choice(group):
    for declared in declarations(group).values():
        assert [choice for choice in declared.choices if choice not in declared.help] == []


@pytest.mark.parametrize(
    ("verb", "name", "table"),
    [
        ("calibrate", "method", CALIBRATION_METHODS),
        ("calibrate", "estimator", ESTIMATORS),
        ("diagnose", "model", MODELS),
        ("diagnose", "method", METHODS),
        ("diagnose", "population", POPULATIONS),
        ("adaptive_test", "rule", RULE_NAMES),
        ("read", "repeats", REPEATS),
    ],
)
def test_choices_are_the_rows_of_their_table(verb, name, table):
    assert set(declarations(OPTIONS[verb])[name].choices) == set(table)


def test_defaults_are_those_of_the_layers_below():
    assert defaults(calibration.CalibrateOptions)["max_iterations"] == Stopping.max_iterations


def test_declared_options_have_a_field_where_they_take_effect():
    assert {field.name for field in fields(Design)} == {*adaptive.design_settings(), "skips"}
    on_columns = {*declarations(reading.ColumnOptions), *declarations(reading.KeyOptions)}
    assert on_columns <= {field.name for field in fields(Layout)}


def test_a_call_is_checked_against_the_declarations():
    data = simulate(1, 60)[0]
    with speaking(PYTHON):
        with pytest.raises(TypeError, match="Unknown option: mising"):
            ogive.calibrate(data, mising=9)
        with pytest.raises(
            ogive.InputError, match="origin= must be one of items, persons, not 'x'"
        ):
            ogive.calibrate(data, origin="x")
        with pytest.raises(ogive.InputError, match="target= must lie between 0 and 1"):
            ogive.reliability(data, target=float("nan"))
        with pytest.raises(ogive.InputError, match="stop_se= must be a number"):
            ogive.simulate({"q1": 0.0}, stop_se="x")


def test_the_command_to_run_next_is_for_the_shell_even_in_python(tmp_path):
    simulate(1, 60)[0].to_csv(tmp_path / "a.csv", index=False)
    with speaking(PYTHON):
        found = ogive.inspect(tmp_path / "a.csv", exclude="q1")
    assert found.summary["next_command"].endswith(" --exclude q1")


NEW_OPTION = """
    patience: Annotated[
        int | None, Option("Stop after N misses in a row.", "N", bounds=Bounds(least=1, most=9))
    ]
"""
SEEKING_IT = """
import contextlib, inspect, io, json, tomllib
import ogive
from ogive.api import adaptive
from ogive.cli.main import main
from ogive.server.schemas import Settings
from ogive.studies.adaptive.plan import StudyPlan

def command(*words):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        with contextlib.suppress(SystemExit):
            main(["simulate", *words])
    return " ".join(printed.getvalue().split())

# What an option does is up to the engine. This stands in for it, and notes what arrives.
designed, design_without = [], adaptive.Design
def design(patience, **settings):
    designed.append(patience)
    return design_without(**settings)
design.rule = design_without.rule
adaptive.Design = design

with open("bank.csv", "w") as bank:
    bank.write("item,difficulty\\nq1,-1\\nq2,0\\nq3,1\\n")
ogive.adaptive_test("bank.csv", length=2, patience=2)
command("bank.csv", "--length", "2", "--patience", "3", "--examinees", "20", "--no-report")
study = tomllib.loads("bank.skills = 3 \\n test.patience = [4, 5]")
print(json.dumps({
    "help": command("--help"),
    "refusal": command("bank.csv", "--patience", "10"),
    "designed": designed,
    "signature": str(inspect.signature(ogive.simulate)),
    "docstring": ogive.adaptive_test.__doc__,
    "schema": Settings.model_json_schema()["properties"]["patience"],
    "stored": Settings.model_validate_json('{"patience": 6}').design_options(),
    "levels": StudyPlan.model_validate(study).test_levels["patience"],
}))
"""


def test_a_new_option_takes_one_declaration(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "ogive")
    declaring = tmp_path / "ogive/core/options/adaptive.py"
    place = '    """When a test ends."""\n'
    declaring.write_text(declaring.read_text().replace(place, place + NEW_OPTION))
    ended = subprocess.run(
        [sys.executable, "-c", SEEKING_IT],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path), "COLUMNS": "200"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert ended.returncode == 0, ended.stderr
    found = json.loads(ended.stdout)
    assert "--patience N Stop after N misses in a row." in found["help"]
    assert found["refusal"] == "Error: --patience must be from 1 to 9."
    assert found["designed"] == [2, 3]
    assert "patience: int | None = None" in found["signature"]
    assert "patience: Stop after N misses in a row." in found["docstring"]
    assert found["schema"]["description"] == "Stop after N misses in a row."
    assert {"type": "integer"} in found["schema"]["anyOf"]
    assert found["stored"] == {"patience": 6}
    assert found["levels"] == [4, 5]


CALLS = """import ogive
ogive.calibrate("a.csv", model="rsm", missing=[9, 99], anchors="bank.json", not_reached="wrong")
ogive.calibrate(data="a.csv", anchors=ogive.load_bank("bank.json"), key={"q1": "A"})
ogive.simulate("bank.json", stop_se=0.3, rule=["mi", "fisher"], responses=ogive.read("a.csv"))
ogive.diagnose("a.csv", "q.csv", model="dina")
ogive.calibrate("a.csv", model="pmc")  # arg-type
ogive.calibrate("a.csv", modle="pcm")  # call-arg
ogive.calibrate("a.csv", mising=9)  # call-arg
ogive.calibrate("a.csv", anchors=3)  # arg-type
ogive.read("a.csv", omitted="right")  # arg-type
ogive.score("a.csv", "bank.json", mising=9)  # call-arg
ogive.simulate("bank.json", stop_se="x")  # arg-type
ogive.adaptive_test("bank.json", rule="fischer")  # arg-type
"""


@pytest.mark.slow
def test_mypy_rejects_wrong_options(tmp_path):
    if importlib.util.find_spec("mypy") is None:
        lacking("mypy is not installed, so the types of the options were not checked")
    (tmp_path / "calls.py").write_text(CALLS)
    ended = subprocess.run(
        [sys.executable, "-m", "mypy", "--follow-imports=silent", "--output=json", "calls.py"],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(PACKAGE.parent)},
        capture_output=True,
        text=True,
        check=False,
    )
    reports = [json.loads(line) for line in ended.stdout.splitlines()]
    errors = {(r["line"], r["code"]) for r in reports if r["severity"] == "error"}
    marked = enumerate((line.partition("  # ")[2] for line in CALLS.splitlines()), start=1)
    assert errors == {(number, code) for number, code in marked if code}
