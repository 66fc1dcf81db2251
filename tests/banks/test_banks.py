"""Bank files, and scoring and generating from them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import twins
from support import ORACLES, assert_close, load_json, simulate

import ogive
from ogive import InputError


@pytest.fixture(scope="module")
def frame():
    return (simulate(1, 300, (1, 2, 3, 3, 3, 3), missing=0.05)[0] + 1).assign(easy=2)


@pytest.fixture(scope="module")
def result(frame):
    return ogive.calibrate(
        frame.assign(g=["a", "é"] * 150), group="g", reverse="q3", scale_mean=50, scale_unit=10
    )


def test_a_bank_round_trips_exactly(tmp_path, result):
    ogive.save_bank(result.bank, tmp_path / "a.json")
    loaded = ogive.load_bank(tmp_path / "a.json")
    ogive.save_bank(loaded, tmp_path / "b.json")
    assert loaded == result.bank
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


@pytest.mark.parametrize(
    "name", ["bank-version-1.json", "skill-bank-version-1.json", "bank-version-2.json"]
)
def test_a_stored_bank_still_opens_whole(tmp_path, name):
    ogive.save_bank(ogive.load_bank(ORACLES / name), tmp_path / "a.json")
    stored, rewritten = load_json(ORACLES / name), load_json(tmp_path / "a.json")
    stamp = {"written_by": None, "format_version": None}
    assert rewritten | stamp == stored | stamp


def test_the_published_schema_is_current():
    assert load_json(Path(__file__).parents[2] / "docs" / "bank.schema.json") == ogive.bank_schema()


def test_a_failed_write_leaves_the_old_bank(tmp_path, result, monkeypatch):
    (tmp_path / "a.json").write_text("old")

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(InputError, match="No space left"):
        ogive.save_bank(result.bank, tmp_path / "a.json")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.json", "old")]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            lambda bank: json.dumps(bank | {"format_version": 99, "novel": 1}),
            "version 99, from a newer Ogive",
        ),
        (lambda bank: json.dumps(bank)[:-20], "not valid JSON"),
        (lambda bank: "[" * 200_000, "not valid JSON"),
        (lambda bank: "{}", "not an Ogive bank"),
        (
            lambda bank: json.dumps(bank | {"items": bank["items"] * 2}),
            "more than one item is named",
        ),
        (
            lambda bank: json.dumps(bank | {"items": [bank["items"][0] | {"steps": [1, 2]}]}),
            "one step fewer",
        ),
        (
            lambda bank: json.dumps(bank | {"population": {"mean": 0, "variance": 0}}),
            "population.variance",
        ),
    ],
)
def test_a_bank_that_cannot_be_used(tmp_path, result, damage, cause):
    ogive.save_bank(result.bank, tmp_path / "a.json")
    (tmp_path / "a.json").write_text(damage(load_json(tmp_path / "a.json")))
    with pytest.raises(InputError, match=rf"a\.json: .*{cause}"):
        ogive.load_bank(tmp_path / "a.json")


def test_scoring_reverses_as_the_bank_did_exactly_once(frame, result):
    for data in (frame[:1], ogive.read(frame[:1], reverse="q3")):
        scored = ogive.score(data, result.bank).persons
        assert_close(
            scored[["raw_score", "measure"]], result.persons[["raw_score", "measure"]][:1], 1e-9
        )


def test_scoring_matches_items_by_name_and_says_what_it_left_out(frame, result):
    other = frame.rename(columns=str.upper).drop(columns="Q1").assign(new=1)
    scored = ogive.score(ogive.read(other, items="*"), result.bank)
    assert_close(
        scored.persons["measure"],
        ogive.score(frame.assign(q1=np.nan), result.bank).persons["measure"],
        0,
    )
    assert {
        "Not in the bank, and so not used: new.",
        "In the bank but not in the data: q1.",
    } <= set(scored.notes)
    with pytest.raises(InputError, match="matched by name"):
        ogive.score(frame.add_prefix("x"), result.bank)
    with pytest.raises(InputError, match=r"item q2, row 1 holds 0, but the bank scores it 1\.\.3"):
        ogive.score(frame[:1].assign(q2=0), result.bank)


def test_generated_scores_follow_the_model():
    steps = {"a": [0.3], "b": [-1, 0.5, 0.2]}
    made = ogive.generate(steps, [0.4] * 50_000, seed=1).responses
    for name, item_steps in steps.items():
        assert_close(
            made[name].value_counts(normalize=True).sort_index(),
            twins.chances(0.4, item_steps),
            0.007,
        )


def test_generating_and_calibrating_recovers_the_bank(result):
    made = ogive.generate(result.bank, 40_000, seed=2)
    again = ogive.calibrate(made.responses, items="q*", reverse="q3", scale_mean=50, scale_unit=10)
    assert_close(again.steps["difficulty"], result.steps.query("item != 'easy'")["difficulty"], 1.5)
    assert_close(made.truth["measure"].std(), result.summary["population_variance"] ** 0.5, 0.1)


def test_generation_is_seeded_and_can_copy_a_missing_pattern(frame, result):
    first = ogive.generate(result.bank, like=frame)
    again = ogive.generate(result.bank, like=frame, seed=first.summary["seed"])
    pd.testing.assert_frame_equal(first.responses, again.responses)
    assert not first.responses.equals(
        ogive.generate(result.bank, like=frame, seed=first.summary["seed"] + 1).responses
    )
    pd.testing.assert_frame_equal(first.responses.drop(columns="person").isna(), frame.isna())
    given = ogive.generate(result.bank, result.persons, like=frame, seed=1)
    assert_close(given.truth["measure"], result.persons["measure"], 1e-9)


@pytest.mark.parametrize("persons", [None, 0, -3, 10**12])
def test_an_impossible_number_of_persons(result, persons):
    with pytest.raises(InputError, match="--persons"):
        ogive.generate(result.bank, persons)
