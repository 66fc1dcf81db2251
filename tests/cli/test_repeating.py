"""A run's record, and doing the run again from it."""

import hashlib
import inspect
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ogive
from ogive.api.repeating import analyses
from ogive.core.digests import digest
from ogive.core.invocations import gives_result
from ogive.core.options.values import FilePath

QUIZ = ["example/simulated-quiz.csv", "--key", "example/simulated-quiz.key.csv"]
POOL, MIRT = "example/simulated-pool.csv", "example/simulated-mirt.csv"


@pytest.fixture
def project(run):
    """A small calibration in project/first, on responses and anchors beside it."""
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(25, 1)) - np.linspace(-1, 1, 6)
    frame = pd.DataFrame((rng.logistic(size=logits.shape) < logits).astype(int)).add_prefix("q")
    Path("project").mkdir()
    frame.to_csv("project/a.csv", index=False)
    Path("project/anchors.csv").write_text("item,measure\nq0,-1\nq5,1\n")
    options = ["--anchors", "project/anchors.csv", "--no-diagnostics", "--out", "project/first"]
    assert run("calibrate", "project/a.csv", *options)[0] == 0
    return frame


def record_in(folder):
    return json.loads(Path(folder, "record.json").read_text())


def edit_record(folder="project/first", **changes):
    Path(folder, "record.json").write_text(json.dumps(record_in(folder) | changes))


def everything(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def test_the_hashes_are_those_of_the_files(project):
    record = record_in("project/first")
    assert {entry["path"]: entry["sha256"] for entry in record["inputs"]} == {
        f"../{name}": sha256(f"project/{name}") for name in ("a.csv", "anchors.csv")
    }
    written = {path.name: sha256(path) for path in everything("project/first")}
    del written["record.json"]
    assert {name: entry["sha256"] for name, entry in record["outputs"].items()} == written
    assert record["versions"]["numpy"] == np.__version__


def slow(*arguments):
    return pytest.param(arguments, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "arguments",
    [
        ["inspect", *QUIZ],
        ["bank", "export", MIRT, "--xlsx"],
        ["generate", MIRT, "--persons", "20"],
        ["simulate", MIRT, "--examinees", "30"],
        ["check-q", "example/simulated-skills.q.csv"],
        ["run", "example/simulated-quiz.ctl", "--no-diagnostics"],
        slow("calibrate", *QUIZ),
        slow("calibrate", *QUIZ, "--stream", "--no-diagnostics"),
        slow("run", "example/simulated-quiz.cqc", "--no-diagnostics"),
        slow("diagnose", "example/simulated-skills.csv", "--q", "example/simulated-skills.q.csv"),
        slow("study", "example/study-1.toml", "--replications", "1", "--examinees", "10"),
        slow("compare", *QUIZ),
    ],
    ids=" ".join,
)
def test_a_moved_project_repeats(run, tmp_path, monkeypatch, arguments):
    ogive.copy_examples("Zoë's work/example")
    typed = [
        tmp_path / "Zoë's work" / word if word.startswith("example/") else word
        for word in arguments
    ]
    assert run(*typed, "--out", "Zoë's work/first")[::2] == (0, "")
    assert tmp_path.name not in Path("Zoë's work/first/record.json").read_text()
    Path("Zoë's work").rename("moved")
    before = everything("moved/first")
    monkeypatch.chdir("moved/example")
    status, printed, errors = run("repeat", "../first")
    assert (status, errors) == (0, ""), printed
    assert "The results agree" in printed
    assert ("no seed" in printed) == (arguments[0] in ("generate", "simulate", "study"))
    monkeypatch.chdir(tmp_path)
    assert everything("moved/first") == before
    assert Path("moved/first-repeat/summary.json").exists()


def test_a_file_that_a_control_file_names_is_an_input(run):
    run("example")
    run("run", "example/simulated-quiz.ctl", "--no-diagnostics", "--out", "first")
    with Path("example/simulated-quiz.dat").open("a") as file:
        file.write("\n")
    assert "simulated-quiz.dat' has changed" in run("repeat", "first")[2]


def test_changed_and_missing_inputs_are_named_and_can_be_found_elsewhere(project, run):
    shutil.copytree("project", "archive")
    project[::-1].to_csv("project/a.csv", index=False)
    Path("project/anchors.csv").unlink()
    status, _, errors = run("repeat", "project/first")
    assert status == 2
    assert "a.csv' has changed" in errors
    assert "anchors.csv' is missing" in errors
    assert not Path("project/first-repeat").exists()
    assert run("repeat", "project/first", "--inputs", "archive")[0] == 0


def test_a_folder_of_responses(project, run):
    Path("parts").mkdir()
    project[:12].to_csv("parts/1.csv", index=False)
    project[12:].to_csv("parts/2.csv", index=False)
    assert run("score", "parts", "--bank", "project/first/bank.json", "--out", "o")[0] == 0
    assert run("repeat", "o")[0] == 0
    shutil.copy("parts/1.csv", "parts/2.csv")
    assert "2.csv' has changed" in run("repeat", "o")[2]
    shutil.copy("parts/1.csv", "parts/3.csv")
    assert "'parts' holds other files" in run("repeat", "o")[2]


def test_a_sheet_of_a_workbook(project, run):
    project.to_excel("book.xlsx", sheet_name="May", index=False)
    assert run("inspect", "book.xlsx#May", "--out", "project/o")[0] == 0
    Path("elsewhere").mkdir()
    Path("book.xlsx").rename("elsewhere/book.xlsx")
    assert run("repeat", "project/o", "--inputs", "elsewhere")[0] == 0


def test_a_result_that_was_edited_or_came_out_otherwise(project, run):
    items = Path("project/first/items.csv")
    table, outputs = pd.read_csv(items), record_in("project/first")["outputs"]
    lines = items.read_text().splitlines(keepends=True)
    error = f"{table['se'][1]}"

    def verdict(shift, vouched):
        changed = lines[2].replace(error, f"{float(error) + shift:.6f}")
        items.write_text("".join([*lines[:2], changed, *lines[3:]]))
        if vouched:
            edit_record(outputs=outputs | {"items.csv": {"sha256": sha256(items)}})
        found = ogive.repeat("project/first")
        return found.agrees, *found.files.set_index("file").loc["items.csv"]

    assert verdict(0.1, vouched=False)[:2] == (False, "altered")
    assert verdict(1e-6, vouched=True) == (True, "agrees", "but for rounding")
    assert verdict(0.1, vouched=True) == (False, "differs", "by up to 0.1, at line 3")
    assert run("repeat", "project/first")[0] == 1


def test_a_run_that_replaced_its_own_input(project, run):
    shutil.copytree("project/first", "archive")
    project[:20].to_csv("project/b.csv", index=False)
    result = ogive.calibrate("project/b.csv", anchors="project/first/bank.json")
    ogive.save(result, "project/first", diagnostics=False)
    assert "bank.json' was replaced by this run's own" in run("repeat", "project/first")[2]
    assert run("repeat", "project/first", "--inputs", "archive")[0] == 0


def test_another_version_is_said(project, run):
    edit_record(versions=record_in("project/first")["versions"] | {"ogive": "0.0.1"})
    assert f"ogive was 0.0.1 and is {ogive.__version__}" in run("repeat", "project/first")[1]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"verb": "serve", "arguments": {}}, "no analysis"),
        ({"verb": "save_bank"}, "no analysis"),
        ({"verb": "repeat"}, "no analysis"),
        ({"arguments": {"data": "project/a.csv", "scheduler": "unused"}}, "does not take"),
        ({"verb": "study", "arguments": {"checkpoint": "written"}}, "does not take"),
        ({"arguments": {"data": "project/first/items.csv"}}, "not among the record's inputs"),
        ({"arguments": {"data": {"input": "other"}}}, "no input or value"),
        ({"arguments": {}}, "do not suit"),
        ({"outputs": {"../a.csv": {"sha256": "0" * 64}}}, "no record"),
        ({"saving": {"out": "written"}}, "no record"),
        ({"format": 2}, "no record"),
    ],
)
def test_a_record_can_only_analyse_its_inputs(project, run, changes, cause):
    edit_record(**changes)
    before = everything()
    status, _, errors = run("repeat", "project/first")
    assert status == 2
    assert cause in errors
    assert everything() == before


@pytest.mark.parametrize("out", ["project/first", "project/first/inner", "project"])
def test_a_repeat_goes_into_a_new_folder(project, run, out):
    assert "a new folder" in run("repeat", "project/first", "--out", out)[2]


def test_results_from_python(project):
    bank = ogive.load_bank("project/first/bank.json")
    ogive.save(ogive.score(project, bank), "o")
    assert record_in("o")["arguments"]["data"] == {"object": "DataFrame", "sha256": digest(project)}
    with pytest.raises(ogive.InputError, match="only the hash"):
        ogive.repeat("o")
    again = {"data": project.copy(), "bank": ogive.load_bank("project/first/bank.json")}
    assert ogive.repeat("o", given=again).agrees
    again["data"].iloc[3, 2] ^= 1
    with pytest.raises(ogive.InputError, match="not the same"):
        ogive.repeat("o", given=again)
    ogive.save(ogive.score(ogive.read("project/a.csv"), bank), "o")
    assert ogive.repeat("o", given={"data": ogive.read("project/a.csv"), "bank": bank}).agrees


def test_every_verb_is_recorded_and_none_can_be_told_to_write():
    public = {name: getattr(ogive, name) for name in ogive.__all__}
    verbs = {
        name for name, verb in public.items() if inspect.isfunction(verb) and gives_result(verb)
    }
    # That one takes calibrations, which have no hash.
    assert verbs - analyses().keys() <= {"compare_models"}
    # A verb reads tables and banks. A plain path among its options is one that it writes to.
    paths = {
        name
        for verb in analyses().values()
        for name, parameter in inspect.signature(verb).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.annotation == FilePath | None
    }
    assert paths == {"checkpoint"}
