"""Rating scales, groups, anchors, linking, origins and units."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, make_steps, respond, simulate, steps_of

import ogive
from ogive import InputError

both_methods = pytest.mark.parametrize("method", ["mml", "jmle"])


def test_several_rating_scales_recover_their_own_thresholds():
    rng = np.random.default_rng(1)
    taus = [[-1, 1]] * 3 + [[0.3, -0.3]] * 3 + [[-1.5, 0, 1.5]]
    steps = [
        np.add(item_taus, measure)
        for item_taus, measure in zip(taus, np.linspace(-1, 1, 7), strict=True)
    ]
    frame = respond(rng, rng.normal(0, 1, 20_000), steps)
    result = ogive.calibrate(frame, scales={"agree": "q[1-3]", "often": ["q4", "q5", "q6"]})
    assert_close(result.steps["difficulty"], np.hstack(steps), 0.06)
    assert result.summary["parameters"] == 6 + 1 + 1 + 2 + 2
    table = pd.DataFrame({"item": frame.columns[:6], "scale": list("aaabbb")})
    assert_close(ogive.calibrate(frame, scales=table).steps["tau"], result.steps["tau"], 1e-9)


def test_rsm_with_mixed_maxima_gives_each_range_a_scale():
    frame, steps, _ = simulate(2, 10_000, (1, 1, 1, 3, 3, 3), shared=True)
    result = ogive.calibrate(frame, model="rsm")
    assert list(result.items["scale"]) == ["0..1"] * 3 + ["0..3"] * 3
    assert_close(result.steps["difficulty"], np.hstack(steps), 0.1)


def test_groups_have_their_own_populations_also_when_scoring():
    rng = np.random.default_rng(3)
    frame = respond(rng, rng.normal([-0.5, 1] * 3000, [0.7, 1.4] * 3000), make_steps(rng, (2,) * 8))
    frame["site"] = ["east", "West", "East ", "west"] * 1500
    result = ogive.calibrate(frame, group="site", estimator="eap")
    assert list(result.populations["group"]) == ["east", "West"]
    assert_close(result.populations[["mean", "sd"]], [[-0.5, 0.7], [1, 1.4]], 0.07)
    scored = ogive.score(frame[1:4], result.bank, estimator="eap").persons
    assert_close(scored["measure"], result.persons["measure"][1:4], 1e-9)
    frame.loc[5, "site"] = None
    with pytest.raises(InputError, match="site is blank for 1 person, first in row 6"):
        ogive.calibrate(frame, group="site")


def test_a_zero_weight_is_scored_but_not_calibrated_on():
    frame = simulate(4)[0]
    result = ogive.calibrate(frame.assign(w=[0] * 100 + [7] * 200), weights="w")
    assert_close(
        result.items[["measure", "se"]], ogive.calibrate(frame[100:]).items[["measure", "se"]], 1e-6
    )
    assert result.persons["measure"].notna().all()


@both_methods
@pytest.mark.parametrize("model", ["pcm", "rsm"])
def test_anchors_at_the_free_values_only_move_the_origin(method, model):
    frame = simulate(5, 400, (2,) * 8)[0] + 1
    free = ogive.calibrate(frame, method=method, model=model)
    moved = free.steps.assign(difficulty=free.steps["difficulty"] + 3)
    with_measures = moved.merge(
        free.items.assign(measure=free.items["measure"] + 3)[["item", "measure"]]
    )
    for anchors in (moved[:4], moved[1:2], with_measures[["item", "measure", "step", "tau"]][2:4]):
        result = ogive.calibrate(frame, method=method, model=model, anchors=anchors)
        assert_close(result.steps["difficulty"], moved["difficulty"], 1e-5)
        assert_close(result.summary["population_mean"], free.summary["population_mean"] + 3, 1e-5)
        assert_close(result.items["displacement"].dropna(), 0, 1e-5)
    thresholds_only = ogive.calibrate(
        frame, method=method, model=model, anchors=moved[["item", "step", "tau"]]
    )
    assert_close(thresholds_only.steps["difficulty"], free.steps["difficulty"], 1e-5)
    assert (
        thresholds_only.summary["parameters"]
        == free.summary["parameters"] - {"pcm": 8, "rsm": 1}[model]
    )


@both_methods
def test_an_anchor_a_logit_off_shows_as_displacement_and_drift(method):
    frame, steps, _ = simulate(6, 4000, (1,) * 30)
    anchors = {
        name: item_steps[0] for name, item_steps in zip(frame.columns[:15], steps, strict=False)
    }
    anchors["q3"] -= 1
    result = ogive.calibrate(frame, method=method, anchors=anchors)
    assert result.converged
    assert_close(result.items["measure"][:15], list(anchors.values()), 1e-12)
    assert_close(result.items["displacement"][2], 1, 0.15)
    assert list(result.link["item"][result.link["drifted"]]) == ["q3"]
    assert (
        ogive.calibrate(frame, method=method, anchors=anchors, unanchor="q3").items["status"][2]
        == "estimated"
    )


def test_a_whole_bank_links_a_new_form():
    rng = np.random.default_rng(7)
    steps = make_steps(rng, (1, 2) * 12)
    old = respond(rng, rng.normal(0, 1, 5000), steps).iloc[:, :16]
    new = respond(rng, rng.normal(0.8, 1, 5000), steps).iloc[:, 8:]
    bank = ogive.calibrate(old, scale_mean=50, scale_unit=10).bank
    result = ogive.calibrate(new, anchors=bank)
    origin = np.mean([item_steps.mean() for item_steps in steps[:16]])
    assert result.summary["unused_anchors"] == list(old.columns[:8])
    assert_close(result.summary["population_mean"], 50 + 10 * (0.8 - origin), 0.7)
    assert_close(result.steps["difficulty"], 50 + 10 * (np.hstack(steps[8:]) - origin), 2.5)
    free = ogive.calibrate(new).items["measure"][:8] * 10
    assert_close(
        result.summary["linking_error"], (free - result.items["measure"][:8]).std() / 8**0.5, 1e-6
    )
    assert not result.link["drifted"].any()


@pytest.mark.parametrize(
    ("anchors", "options", "cause"),
    [
        ({"z": [0, 1]}, {}, "none of the anchored items"),
        ({"q1": 0.5}, {}, "q1 is a single value, but the item has 3 categories"),
        ({"q1": [0, 1], "q2": [0, 2]}, {"model": "rsm"}, "other thresholds"),
        ({"q1": [45, 55]}, {}, "--scale-mean"),
        ({"q1": [0, 1]}, {"origin": "items"}, "--origin does not apply"),
        (
            pd.DataFrame({"item": "q1", "step": [2, 3], "difficulty": 0}),
            {},
            r"categories 1\.\.3, but the data hold 0\.\.2",
        ),
        (pd.DataFrame({"item": "q1", "step": [1, 1], "difficulty": 0}), {}, "more than once"),
        (
            pd.DataFrame({"item": "q1", "step": [1, 2], "difficulty": [0, None]}),
            {},
            "row 2 has no value",
        ),
    ],
)
def test_anchors_that_cannot_be_used(anchors, options, cause):
    with pytest.raises(InputError, match=cause):
        ogive.calibrate(simulate(8, 200, (2,) * 5)[0], anchors=anchors, **options)


def test_a_fixed_population():
    frame = simulate(9)[0]
    free, fixed = ogive.calibrate(frame), ogive.calibrate(frame, population_mean=2)
    assert_close(
        fixed.items["measure"], free.items["measure"] + 2 - free.summary["population_mean"], 1e-6
    )
    both = ogive.calibrate(
        frame, population_mean=50, population_variance=400, scale_mean=50, scale_unit=10
    )
    assert_close([both.bank.population.mean, both.bank.population.variance], [0, 4], 1e-12)
    assert both.summary["parameters"] == 8


@pytest.mark.parametrize("corrected", [False, True])
def test_person_anchors(corrected):
    frame = simulate(10, 200, (1,) * 15)[0]
    options = {"method": "jmle", "bias_correction": corrected}
    free = ogive.calibrate(frame, **options)
    chosen = free.persons[free.persons["status"] == "measured"][:20]
    result = ogive.calibrate(
        frame, person_anchors=chosen.assign(measure=chosen["measure"] + 0.2), **options
    )
    assert list(result.persons["status"][chosen.index]) == ["anchored"] * 20
    assert_close(result.persons["measure"], free.persons["measure"] + 0.2, 1e-6)
    assert_close(result.persons["displacement"][chosen.index], 0, 1e-6)
    assert_close(result.items["measure"], free.items["measure"] + 0.2, 0.02 if corrected else 1e-6)


def test_bias_correction_recovers_the_spread_and_respects_anchors():
    frame, steps, _ = simulate(11, 20_000, (1,) * 10)
    plain, corrected = (
        ogive.calibrate(frame, method="jmle", bias_correction=c) for c in (False, True)
    )
    slopes = [np.polyfit(np.hstack(steps), r.items["measure"], 1)[0] for r in (plain, corrected)]
    assert slopes[0] > 1.1
    assert_close(slopes[1], 1, 0.03)
    anchors = {"q1": corrected.items["measure"][0] + 5}
    anchored = ogive.calibrate(frame, method="jmle", bias_correction=True, anchors=anchors)
    assert_close(anchored.items["measure"], corrected.items["measure"] + 5, 1e-6)
    assert_close(anchored.persons["measure"], corrected.persons["measure"] + 5, 1e-6)


def test_origin_and_units():
    frame = simulate(12, 300, (2,) * 6)[0]
    logits = ogive.calibrate(frame)
    scaled = ogive.calibrate(frame, origin="persons", scale_mean=50, scale_unit=10)
    shift = logits.summary["population_mean"]
    assert_close(scaled.summary["population_mean"], 50, 1e-9)
    assert_close(steps_of(scaled), 50 + 10 * (np.array(steps_of(logits)) - shift), 1e-6)
    assert_close(scaled.steps[["tau", "tau_se"]], 10 * logits.steps[["tau", "tau_se"]], 1e-6)
    assert_close(scaled.persons["se"], 10 * logits.persons["se"], 1e-6)
    assert_close(scaled.reliability["value"][:5], logits.reliability["value"][:5], 1e-9)
    assert_close(
        ogive.score(frame, scaled.bank).persons["measure"], scaled.persons["measure"], 1e-9
    )


@pytest.mark.parametrize(
    "options",
    [
        {"model": "4pl"},
        {"method": "jmle", "population_mean": 0},
        {"bias_correction": True},
        {"person_anchors": {1: 0}},
        {"unanchor": "q1"},
        {"scale_unit": 0},
        {"population_variance": -1},
        {"tolerance": 0},
    ],
)
def test_an_option_that_does_not_apply_is_refused_by_name(options):
    with pytest.raises(InputError, match="--" + list(options)[-1].replace("_", "-")):
        ogive.calibrate(simulate(13)[0], **options)
