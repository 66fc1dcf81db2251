"""Calibrating a survey: its design, blanks among the predictors, and principal components."""

import numpy as np
import pandas as pd
import pytest
from sampled_schools import sampled_schools
from support import assert_close

import ogive

DESIGN = ["school", "JKZONE", "JKREP", "TOTWGT"]


@pytest.fixture(scope="module")
def pupils():
    return sampled_schools(2, schools=30)[0]


def coefficients(result):
    return result.regression.set_index("term")["estimate"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_design_withholds_naive_errors_and_the_advice_gives_the_right_ones(pupils, run, stream):
    pupils.filter(regex="^(?!bq)").to_csv("pupils.csv", index=False)
    options = {"weights": "TOTWGT", "regress": "sex", "stream": stream}
    first = ogive.calibrate("pupils.csv", **options)
    assert first.populations[["mean_se", "variance_se"]].isna().all(axis=None)
    assert first.regression[["se", "z", "p"]].isna().all(axis=None)
    assert "sex=girl +" in str(first)
    assert "(SE" not in str(first)
    (note,) = (note for note in first.notes if "ogive summarise" in note)
    result = ogive.calibrate("pupils.csv", **options, **note.fixes[0])
    ogive.save(result, "fit", diagnostics=False)
    assert set(DESIGN) <= set(pd.read_csv("fit/persons.csv"))
    assert run("summarise", "fit/persons.csv", "--out", "found")[0] == 0
    mean = pd.read_csv("found/estimates.csv").iloc[0]
    draws = result.persons.filter(regex=r"^pv\d").to_numpy()
    whole, *replicates = (
        np.average(draws, 0, pupils["TOTWGT"] * np.where(pupils["JKZONE"] == zone, 2 * half, 1))
        for zone in range(16)
        for half in (pupils["JKREP"], 1 - pupils["JKREP"])
    )
    sampling = np.sum((replicates - whole) ** 2) / 2 / 5
    assert_close(mean["se"], np.sqrt(sampling + 1.2 * whole.var(ddof=1)), 1e-5)
    assert_close(mean["estimate"], result.populations["mean"][0], 0.05)


@pytest.mark.parametrize("count", [3, 40])
def test_a_blank_is_the_mean_and_enough_have_a_term(pupils, count):
    data = pupils.filter(regex=r"^(m\d|sex|ses)").fillna(0)
    blank = data.index < count
    data = data.assign(ses=data["ses"].mask(blank), sex=data["sex"].mask(blank))
    girl = (data["sex"] == "girl").astype(float).mask(blank)
    filled = data.assign(
        ses=data["ses"].fillna(data["ses"].mean()), sex=girl.fillna(girl.mean()), gap=blank * 1
    )
    found = ogive.calibrate(data, regress="ses,sex")
    twin = ogive.calibrate(filled, items="m*", regress="ses,sex" + ",gap" * (count > 9))
    assert_close(found.persons["eap"], twin.persons["eap"], 1e-6)
    assert_close(coefficients(found)["sex=girl"], coefficients(twin)["sex"], 1e-6)
    assert any(f"ses ({count}), sex ({count})" in note for note in found.notes)


@pytest.mark.parametrize(("model", "stream"), [("pcm", False), ("pcm", True), ("2pl", True)])
def test_a_saved_bank_scores_as_the_calibration_did(pupils, tmp_path, model, stream):
    pupils.to_csv(tmp_path / "pupils.csv", index=False)
    options = {"regress": "sex,ses,bq*=components", "weights": "TOTWGT", "model": model}
    whole = ogive.calibrate(pupils, **options)
    result = ogive.calibrate(tmp_path / "pupils.csv", stream=stream, **options)
    assert len(result.items) == 16
    ogive.save_bank(result.bank, tmp_path / "bank.json")
    scored = ogive.score(pupils, tmp_path / "bank.json", estimator="eap")
    assert_close(scored.persons["eap"], whole.persons["eap"], 1e-4)
    assert not any("lacked" in note for note in scored.notes)


def test_components_are_those_of_a_plain_twin(pupils):
    data = pupils.drop(columns=DESIGN).fillna(1)
    questions = data.filter(like="bq").to_numpy(float)
    named = np.column_stack([np.ones(len(data)), data["ses"]])
    standard = questions / questions.std(axis=0)
    left = standard - named @ np.linalg.lstsq(named, standard)[0]
    scores, sizes, _ = np.linalg.svd(left, full_matrices=False)
    count = int((np.cumsum(sizes**2) < 0.9 * np.sum(sizes**2)).sum()) + 1
    by_hand = data.assign(**{f"pc{n}": scores[:, n] for n in range(count)})
    twin = ogive.calibrate(by_hand, items="m*", regress="ses,pc*")
    found = ogive.calibrate(data, regress="ses,bq*=components")
    assert found.regression["term"].str.startswith("component").sum() == count
    assert_close(found.persons["eap"], twin.persons["eap"], 1e-5)
    assert_close(coefficients(found)["ses"], coefficients(twin)["ses"], 1e-5)
    # A coefficient that is not adjusted for the questions is no surer for them.
    alone = ogive.calibrate(data, items="m*", regress="ses")
    assert found.regression["se"][1] == pytest.approx(alone.regression["se"][1], rel=0.05)


def bias(seed, regress):
    """How far the draws' differences on sex, ses, a question and a blank are from the truth's."""
    data, truth = sampled_schools(seed, schools=150, items=10, questions=200)
    weak = truth + np.random.default_rng(seed).normal(size=len(truth)) < -2
    data = data.drop(columns=DESIGN).assign(ses=data["ses"].mask(weak))
    result = ogive.calibrate(data, items="m*", regress=regress, plausible_values=5)
    draws = result.persons.filter(regex=r"^pv\d").to_numpy()
    errors = draws.mean(axis=1) - truth
    groups = [
        data["sex"] == "girl",
        data["ses"] > 0,
        data["bq01"].fillna(0) > 2,
        data["ses"].isna(),
    ]
    gaps = [errors[group].mean() - errors[~group].mean() for group in groups]
    return [*gaps, draws.std(axis=0).mean() - truth.std()]


@pytest.mark.slow
def test_plausible_values_reproduce_differences_on_hundreds_of_fields():
    found = np.array([bias(seed, "sex,ses,bq*") for seed in range(12)])
    print(found.mean(axis=0), found.std(axis=0, ddof=1) / np.sqrt(12), np.round(bias(0, None), 2))
    assert (np.abs(found.mean(axis=0)) < 3 * found.std(axis=0, ddof=1) / np.sqrt(12)).all()
