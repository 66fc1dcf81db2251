"""Whether slopes are worth having: the nesting, the effect sizes, the verdict and the command."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pasting import advice_in
from sloped_groups import two_groups
from support import assert_close, load_json, reference

import ogive
from ogive import InputError


def answers(seed, model="2pl", persons=1000, n_items=12, spread=0.5):
    frame = two_groups(seed, model, (persons, 0), n_items, gap=0, spread=spread)
    return frame.drop(columns="side")


@pytest.fixture(scope="module")
def sloped():
    frame = answers(1)
    return frame, ogive.compare(frame, models="2pl", cuts="0.1")


def test_a_guess_is_counted_but_not_tested():
    frame = answers(2, "3pl", 500, 6, spread=0.2)
    results = [ogive.calibrate(frame, model=model) for model in ("pcm", "2pl", "3pl")]
    table = ogive.compare_models(*results)
    assert list(table["parameters"]) == [7, 12, 18]
    assert (table["df"][0], table["against"][0]) == (5, 1)
    assert table["p"][1:].isna().all()


def test_graded_items_include_rasch_items_only_with_two_categories():
    frame = answers(3, "grm", 300, 5)
    results = [ogive.calibrate(frame, model=model) for model in ("rsm", "pcm", "grm", "gpcm")]
    assert ogive.compare_models(*results)["against"].fillna(-1).tolist() == [3, 3, -1, -1]
    assert ogive.compare_models(*results[:3])["against"].fillna(-1).tolist() == [1, -1, -1]
    halved = [ogive.calibrate((frame > 1) * 1, model=model) for model in ("pcm", "grm")]
    assert ogive.compare_models(*halved)["df"][0] == 4


def test_a_larger_model_that_lacks_a_slope_of_the_smaller_is_no_test():
    frame = answers(4, persons=300, n_items=6).assign(sex=["f", "m"] * 150)
    some = ogive.calibrate(frame, item_models={"q1": "2pl"})
    assert ogive.compare_models(some, ogive.calibrate(frame, group="sex"))["p"].isna().all()
    assert ogive.compare_models(some, ogive.calibrate(frame, model="2pl"))["df"][0] == 4


def test_the_effect_sizes_match_a_plain_twin(sloped):
    frame, result = sloped
    fits = [ogive.calibrate(frame, model=model, estimator="eap") for model in ("pcm", "2pl")]
    first, second = (
        pd.Series(fit.person_groups.for_persons(fit.posteriors.values)) for fit in fits
    )
    linked = first.mean() + (second - second.mean()) * first.std() / second.std()
    row, change = result.models.iloc[1], np.sqrt(((linked - first) ** 2).mean())
    assert_close(result.measures["eap_2pl"], linked, 1e-6)
    assert_close([row["correlation"], row["change"]], [first.corr(second), change], 1e-6)
    assert row["change_over_error"] == pytest.approx(
        change / np.sqrt((fits[0].persons["se"] ** 2).mean()), rel=0.03
    )
    assert_close(row["gain_per_response"], -result.models["aic"].diff()[1] / 2 / frame.size, 1e-9)
    passed = ogive.calibrate(frame).persons["measure"] >= 0.1
    passes = second.rank(ascending=False, method="first") <= passed.sum()
    cut = result.cuts.iloc[0]
    assert_close(cut["share_at_or_above"], passed.mean(), 1e-9)
    assert_close(cut["changing_sides"], (passed != passes).mean(), 1e-9)


def test_counts_equal_repeated_rows():
    frame = answers(5, persons=400, n_items=5)
    counted = frame.value_counts().rename("n").reset_index()
    one, other = (
        ogive.compare(frame, models="2pl"),
        ogive.compare(counted, models="2pl", frequencies="n"),
    )
    for name in ("models", "cuts"):
        assert_close(*(getattr(r, name).select_dtypes(float) for r in (one, other)), 1e-4)


def test_unequal_slopes_are_worth_having(sloped):
    assert sloped[1].best == "2pl"
    assert sloped[1].statements["Verdict"].startswith("Slopes are worth having")


def test_rasch_data_keep_the_rasch_model():
    result = ogive.compare(answers(6, spread=0), models="pcm,2pl")
    assert result.statements["Verdict"].startswith("Slopes would change little")


def test_a_tiny_p_value_is_not_enough():
    result = ogive.compare(answers(7, persons=20_000, n_items=8, spread=0.15), models="2pl")
    assert result.models["p"][0] < 1e-12
    assert result.best == "pcm"
    assert "too little changes to matter" in result.statements["2pl"]


def test_a_class_of_25_cannot_earn_slopes():
    result = ogive.compare(answers(8, persons=25), models="pcm,2pl,3pl")
    assert result.best == "pcm"
    assert "change little" not in result.statements["Verdict"]
    assert {"2pl", "3pl"} <= set(result.statements)


def test_the_graded_model_wins_on_real_ratings():
    result = ogive.compare(reference("slopes/neuroticism.csv"), models="pcm,gpcm,grm")
    expected = load_json(reference("slopes/neuroticism.grm.json"))["log_likelihood"]
    assert result.best == "grm"
    assert_close(result.models.set_index("model")["log_likelihood"]["grm"], expected, 0.02)


def test_the_command_leads_from_a_refusal_to_a_calibration(run, sloped):
    sloped[0].to_csv("test.csv", index=False)
    status, _, message = run("compare", "test.csv", "--model", "2pl")
    assert status == 2
    status, printed, _ = run("compare", "test.csv", *advice_in(message, "models"), "--out", "out")
    assert status == 0
    assert "Slopes are worth having" in Path("out/report.html").read_text("utf-8")
    assert list(pd.read_csv("out/models.csv")["best"]) == [False, True]
    assert "calibrate with --model 2pl" in " ".join(printed.split())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": "pcm"}, "needs another model"),
        ({"models": "pcm,4pl"}, "4pl"),
        ({"models": "2pl", "methods": "cml"}, "methods"),
        ({"models": "2pl", "model": "rsm"}, "model"),
        ({"models": "2pl", "transpose": True}, "transpose"),
        ({"models": "2pl", "bin_width": 0.5}, "bin.width"),
        ({"cuts": "0"}, "cuts"),
        ({"group": "sex"}, "group"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(sloped, options, words):
    with pytest.raises(InputError, match=words):
        ogive.compare(sloped[0], **options)
