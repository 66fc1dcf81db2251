"""`items.csv` and `steps.csv`, read back, give the calibration's measures or stop."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import assert_close, simulate

import ogive
from ogive import InputError

NEWER_COLUMNS = ["scale_mean", "scale_unit", "reversed_from", "repair", "codes"]
CODINGS = [
    {},
    {"scale_mean": 5, "scale_unit": 2},
    {"scale_mean": 500, "scale_unit": -100},
    {"reverse": "Q2"},
    {"reverse": "q2", "scale_unit": 3, "drop": "q5"},
]
wherever = pytest.mark.parametrize("kept", ["moved", "older"])


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(frame, name, kept, **options):
    """The calibration, and its table: alone, or beside the bank but without the newer columns."""
    result = ogive.calibrate(frame, **options)
    ogive.save(result, "o", diagnostics=False)
    path = Path("o", name)
    if kept == "moved":
        return result, shutil.copy(path, "table.csv")
    pd.read_csv(path).drop(columns=NEWER_COLUMNS, errors="ignore").to_csv(path, index=False)
    return result, path


@wherever
@pytest.mark.parametrize("options", CODINGS)
@pytest.mark.parametrize(
    ("name", "top", "lowest"),
    [("steps.csv", 3, 1), ("steps.csv", 1, 0), ("items.csv", 1, 0), ("items.csv", 1, 1)],
)
@pytest.mark.slow
def test_units_and_reversals_are_repeated(kept, options, name, top, lowest):
    frame = simulate(1, 200, (top,) * 6)[0] + lowest
    result, path = saved(frame, name, kept, **options)
    expected, tolerance = result.persons["measure"], 1e-5 * abs(options.get("scale_unit", 1))
    assert_close(ogive.score(frame, path).persons["measure"], expected, tolerance)
    assert_close(
        ogive.score(frame, path, **without_drop(options)).persons["measure"], expected, tolerance
    )
    anchored = ogive.calibrate(frame, anchors=path, drop=options.get("drop"))
    assert_close(anchored.persons["measure"], expected, tolerance)


def without_drop(options):
    return {name: value for name, value in options.items() if name != "drop"}


@wherever
def test_other_units_are_only_for_the_report(kept):
    frame = simulate(2)[0]
    _, path = saved(frame, "steps.csv", kept, scale_mean=5, scale_unit=2)
    found = ogive.score(frame, path, scale_mean=0, scale_unit=1).persons
    assert_close(found["measure"], ogive.calibrate(frame).persons["measure"], 1e-5)
    persons = found.assign(measure=5 + 2 * found["measure"])[["measure", "se"]]
    studies = [
        ogive.reliability(bank=path, persons=persons, replications=2, **units).reliability["value"]
        for units in ({}, {"scale_mean": 0, "scale_unit": 1})
    ]
    assert_close(*studies, 1e-6)


@wherever
@pytest.mark.parametrize("name", ["items.csv", "steps.csv"])
@pytest.mark.parametrize(
    "repair", [{"collapse": "q1:1=2"}, {"testlet": "q1,q2"}, {"split": "q1:sex"}]
)
def test_repairs_need_the_bank(kept, name, repair):
    frame = simulate(3, 200, (2,) * 5)[0].assign(sex=["f", "m"] * 100)
    result, path = saved(frame, name, kept, **repair)
    for verb in (ogive.score, lambda data, bank: ogive.calibrate(data, anchors=bank)):
        with pytest.raises(InputError, match=r"did to q1.*bank\.json"):
            verb(frame, path)
        assert_close(verb(frame, "o/bank.json").persons["measure"], result.persons["measure"], 1e-6)


@wherever
def test_ratings_do_not_become_right_or_wrong_items(kept):
    frame = simulate(4, 300, (2,) * 5, mean=-2.5)[0]
    result, path = saved(frame, "items.csv", kept, model="rsm")
    assert result.items["mean_score"].max() < 1
    with pytest.raises(InputError, match=r"more than two scores.*bank\.json"):
        ogive.generate(path, 10)
    with pytest.raises(InputError, match="Give its thresholds too"):
        ogive.calibrate(frame, anchors=path, model="rsm")


def test_an_older_table_away_from_its_bank():
    frame = simulate(5, 200, (3,) * 5)[0]
    result = ogive.calibrate(frame)
    with pytest.raises(InputError, match="more than two scores"):
        ogive.load_bank(result.items.drop(columns="codes"))
    result.steps.to_csv("steps.csv", index=False)
    ogive.save_bank(ogive.calibrate(frame[:99], reverse="q1", scale_unit=2).bank, "bank.json")
    assert_close(ogive.score(frame, "steps.csv").persons["wle"], result.persons["wle"], 1e-5)


def test_rows_from_calibrations_in_different_units():
    frame = simulate(6)[0]
    parts = [ogive.calibrate(frame, scale_unit=2).steps[:4], ogive.calibrate(frame).steps[4:]]
    with pytest.raises(InputError, match="row 5 has no scale_mean"):
        ogive.load_bank(pd.concat(parts))


@pytest.mark.parametrize("categories", [None, "0..3"])
@pytest.mark.parametrize("unused", [0, 1, 3])
def test_steps_beside_an_unused_category_read_back(categories, unused):
    frame = simulate(1, 80, (3,) * 5)[0]
    frame["q4"] = frame["q4"].replace({unused: {0: 1, 1: 2, 3: 2}[unused]})
    fit = ogive.calibrate(frame, categories=categories)
    assert_close(ogive.score(frame, fit.steps).persons["measure"], fit.persons["measure"], 1e-9)
