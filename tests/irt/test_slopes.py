"""Calibrating items with slopes, against mirt, a plain likelihood and the truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sloped_items import Item, answer, log_likelihoods, make_items
from support import assert_close, load_json, reference, simulate

import ogive
from ogive.irt.estimators import mml_likelihood, mml_pieces

MIXED = ["2pl", "3pl", "gpcm", "grm", "2pl", "grm"]


def mixed_test(seed, persons, missing=0.0, models=MIXED):
    rng = np.random.default_rng(seed)
    items, sex, age = (
        make_items(rng, models),
        rng.integers(2, size=persons),
        rng.normal(size=persons),
    )
    frame = answer(rng, items, rng.normal(0.4 * sex + 0.3 * age), missing)
    frame = frame.assign(sex=np.array(["f", "m"])[sex], age=age, w=rng.uniform(0.5, 2, persons))
    named = {name: item.model for name, item in items.items()}
    return frame, {"model": "2pl", "item_models": named, "items": "q*"}


@pytest.mark.parametrize(
    ("fit", "data", "items", "tolerance"),
    [
        ("lsat7.2pl", "slopes/lsat7.csv", None, 0.005),
        ("fims.2pl", "rasch/fims.csv", "M1*", 0.005),
        ("timss.gpcm", "rasch/timss.csv", "M0*", 0.005),
        ("sat12.3pl", "slopes/sat12.csv", None, 0.02),
        ("neuroticism.grm", "slopes/neuroticism.csv", "N*", 0.005),
    ],
)
def test_real_data_give_mirts_fit(fit, data, items, tolerance):
    mirt = load_json(reference(f"slopes/{fit}.json"))
    key = reference("rasch/fims.key.csv") if "fims" in fit else None
    result = ogive.calibrate(reference(data), model=fit.split(".")[1], items=items, key=key)

    def theirs(name):
        values = [np.atleast_1d(item[name]) for item in mirt["items"].values()]
        return np.concatenate(values).astype(float)

    assert result.converged
    assert result.estimation.parameters == mirt["parameters"]
    assert_close(result.estimation.log_likelihood, mirt["log_likelihood"], 0.02)
    assert_close(result.items["slope"], theirs("a"), tolerance)
    assert_close(result.steps["difficulty"], theirs("b"), tolerance)
    assert_close(result.items["slope_se"] / theirs("a_se"), 1, 0.02)
    if "3pl" in fit:
        assert_close(result.items["guess"], theirs("guess"), 0.005)
        assert_close(result.items["guess_se"] / theirs("guess_se"), 1, 0.02)
    # Under the GPCM, mirt's error of a first step can exceed what its own errors of the slope and
    # the intercept allow. The plain likelihood below is the oracle for those.
    compared = (result.steps["step"] > 1) | ("gpcm" not in fit)
    assert_close((result.steps["se"] / theirs("b_se"))[compared], 1, 0.02)


def test_estimates_and_errors_are_those_of_the_plain_likelihood():
    frame, options = mixed_test(1, 500, missing=0.15)
    result = ogive.calibrate(frame, group="sex", regress="age", **options)
    table, steps, models = result.items, result.steps, options["item_models"]
    male, regression = (frame["sex"] == "m").to_numpy(), result.bank.regression
    age = (frame["age"] - frame.groupby("sex")["age"].transform("mean")).to_numpy()

    def objective(values):
        slopes, places, (guess, mean, sd, coefficient) = np.split(values, [6, 6 + len(steps)])
        items = {
            name: Item(model, slope, places[steps["item"] == name], guess * (model == "3pl"))
            for (name, model), slope in zip(models.items(), slopes, strict=True)
        }
        data = log_likelihoods(frame, items, mean * male + coefficient * age, np.where(male, sd, 1))
        return data.sum(), -(((logit(guess) + 1.4) / 0.5) ** 2) / 2

    found = np.r_[
        table["slope"],
        steps["difficulty"],
        table["guess"][1],
        result.populations["mean"][1],
        regression.residuals[1].variance ** 0.5,
        regression.terms[0].coefficient,
    ]
    assert_close(result.estimation.log_likelihood, objective(found)[0], 1e-5)
    nudges = 2e-4 * np.eye(len(found))

    def at(move):
        return sum(objective(found + move))

    assert_close([(at(nudge) - at(-nudge)) / 4e-4 for nudge in nudges], 0, 1e-3)
    hessian = np.zeros(nudges.shape)
    for i, j in zip(*np.tril_indices(len(found)), strict=True):
        both, apart = nudges[i] + nudges[j], nudges[i] - nudges[j]
        hessian[i, j] = hessian[j, i] = (at(both) + at(-both) - at(apart) - at(-apart)) / 16e-8
    errors = np.sqrt(np.linalg.inv(-hessian).diagonal())
    ours = np.r_[table["slope_se"], steps["se"], table["guess_se"][1]]
    assert_close(ours / errors[: len(ours)], 1, 1e-3)


@pytest.mark.parametrize("options", [{}, {"group": "sex"}, {"weights": "w", "regress": "age"}])
def test_with_every_slope_fixed_at_1_it_is_the_rasch_model(options):
    frame, _, _ = simulate(7, 400, (1, 1, 2, 3, 1, 2), missing=0.1)
    frame["q4"] = frame["q4"].replace(1, 2)  # an unused category
    fixed = dict.fromkeys(frame, "pcm")
    frame = frame.join(mixed_test(2, 400)[0][["sex", "age", "w"]])
    options = options | {"items": "q*", "population_mean": 0}
    rasch = ogive.calibrate(frame, **options)
    general = ogive.calibrate(frame, model="gpcm", item_models=fixed, **options)
    assert not general.item_model.is_rasch
    assert_close(general.estimation.log_likelihood, rasch.estimation.log_likelihood, 1e-6)
    for name in ("steps", "populations"):
        expected = getattr(rasch, name)
        pd.testing.assert_frame_equal(getattr(general, name)[list(expected)], expected, atol=1e-5)
    for name, columns in [("items", ["se", "infit", "outfit"]), ("persons", ["wle", "wle_se"])]:
        assert_close(getattr(general, name)[columns], getattr(rasch, name)[columns], 1e-5)


@pytest.mark.parametrize(
    "missing", [0, *(pytest.param(m, marks=pytest.mark.slow) for m in (0.1, 0.9))]
)
def test_the_short_cuts_for_many_patterns_change_no_estimate(missing, monkeypatch):
    frame, options = mixed_test(3, 12_000, missing, MIXED * (4 if missing < 0.5 else 6))
    quick = ogive.calibrate(frame, group="sex", weights="w", **options)
    monkeypatch.setattr(mml_likelihood, "_MANY_PATTERNS", np.inf)
    plain = ogive.calibrate(frame, group="sex", weights="w", **options)
    assert len(quick.problem.groups) > 8000
    assert_close(quick.estimation.log_likelihood, plain.estimation.log_likelihood, 1e-3)
    assert_close(quick.steps["difficulty"], plain.steps["difficulty"], 1e-5)
    assert_close(quick.steps["se"] / plain.steps["se"], 1, 0.01)
    assert_close(quick.items["slope_se"] / plain.items["slope_se"], 1, 0.01)


@pytest.mark.parametrize("options", [{}, {"regress": "age", "weights": "w"}])
def test_posteriors_by_weighted_score_are_the_patterns_own(options, monkeypatch):
    frame, named = mixed_test(3, 15_000, models=["2pl", "gpcm"] * 8)
    found, interpolate = [], mml_pieces.by_weighted_score
    monkeypatch.setattr(
        mml_pieces,
        "by_weighted_score",
        lambda *given: found.append(interpolate(*given)) or found[-1],
    )
    quick = ogive.calibrate(frame, **named, **options)
    assert any(found)
    monkeypatch.setattr(mml_pieces, "by_weighted_score", lambda *given: None)
    plain = ogive.calibrate(frame, **named, **options)
    assert_close(quick.estimation.log_likelihood, plain.estimation.log_likelihood, 1e-5)
    columns = ["measure", "slope", "slope_se", "infit", "outfit"]
    assert_close(quick.items[columns], plain.items[columns], 1e-6)


def test_a_frequency_is_so_many_rows():
    frame, options = mixed_test(4, 300)
    frame["w"] = np.arange(300) % 3 + 1
    counted = ogive.calibrate(frame, frequencies="w", **options)
    repeated = ogive.calibrate(frame.loc[frame.index.repeat(frame["w"])].reset_index(), **options)
    assert_close(counted.items[["slope", "slope_se"]], repeated.items[["slope", "slope_se"]], 1e-6)


def test_anchors_keep_their_values_and_set_the_origin_and_the_unit(tmp_path):
    rng = np.random.default_rng(5)
    items = make_items(rng, MIXED * 3)
    models = {name: item.model for name, item in items.items()}
    old = answer(rng, items, rng.normal(size=4000)).iloc[:, :12]
    bank = ogive.calibrate(old, model="2pl", item_models={name: models[name] for name in old}).bank
    ogive.save_bank(bank, tmp_path / "bank.json")
    assert ogive.load_bank(tmp_path / "bank.json") == bank
    new = answer(rng, items, rng.normal(0.6, 1.4, 4000)).iloc[:, 6:]
    result = ogive.calibrate(new, anchors=bank, item_models={name: models[name] for name in new})
    for kept, given in zip(result.bank.items[6:12], bank.items[6:], strict=True):
        assert kept.model == given.model
        assert_close([*kept.steps, *kept.shapes], [*given.steps, *given.shapes], 1e-12)
    assert_close(result.populations[["mean", "sd"]], [[0.6, 1.4]], 0.1)
    assert_close(result.items["slope"][6:], [items[name].slope for name in new][6:], 0.3)
    with pytest.raises(ogive.InputError, match="have slopes") as caught:
        ogive.calibrate(new, anchors=bank, model="pcm")
    assert ogive.calibrate(new, anchors=bank, **caught.value.fixes[0]).converged


@pytest.mark.parametrize("model", ["2pl", "3pl", "gpcm", "grm"])
@pytest.mark.slow
def test_a_class_of_25_gets_finite_slopes_and_the_steadied_are_named(model):
    named = 0
    for seed in range(3):
        rng = np.random.default_rng(seed)
        items = make_items(rng, [model] * 10)
        items["q1"].slope = 6
        result = ogive.calibrate(answer(rng, items, rng.normal(size=25)), model=model)
        assert result.converged
        assert result.items["slope"].abs().max() < 8
        for item in result.items.query("status == 'steadied'")["item"]:
            assert any(item in note and "ran away" in note for note in result.notes)
            named += 1
    assert named


@pytest.mark.parametrize("model", ["2pl", "gpcm", "grm"])
def test_a_reversed_item_gets_the_opposite_slope(model):
    rng = np.random.default_rng(6)
    frame = answer(rng, make_items(rng, [model] * 8), rng.normal(size=600))
    turned = frame.assign(q3=frame["q3"].max() - frame["q3"])
    right, wrong = (ogive.calibrate(data, model=model) for data in (frame, turned))
    assert_close(wrong.items["slope"], right.items["slope"] * [1, 1, -1, 1, 1, 1, 1, 1], 1e-5)
    assert_close(wrong.persons["eap"], right.persons["eap"], 1e-5)


def test_a_narrow_prior_fixes_the_guesses():
    rng = np.random.default_rng(7)
    frame = answer(rng, make_items(rng, ["3pl"] * 8), rng.normal(size=500))
    result = ogive.calibrate(frame, model="3pl", guess_prior=0.25, guess_prior_sd=0.01)
    assert_close(result.items["guess"], 0.25, 1e-3)
    assert np.ptp(ogive.calibrate(frame, model="3pl").items["guess"] - expit(-1.4)) > 0.01


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "cml"}, "cml needs a model in which the raw score"),
        ({"method": "jmle", "model": "pcm", "item_models": {"q1": "2pl"}}, "jmle needs a model"),
        ({"origin": "items"}, "needs a Rasch model"),
        ({"scales": {"all": "q*"}}, "Rating scales are shared only"),
        ({"guess_prior": 0.25}, "without guessing"),
        ({"item_models": {"q3": "3pl"}}, "for two categories"),
        ({"item_models": {"q99": "3pl"}}, "names q99"),
        ({"item_models": {"q1": "4pl"}}, "4pl"),
    ],
)
def test_what_does_not_go_with_slopes_is_refused_by_name(options, words):
    frame, _ = mixed_test(8, 100)
    with pytest.raises(ogive.InputError, match=words):
        ogive.calibrate(frame, items="q*", **({"model": "2pl"} | options))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["2pl", "3pl", "gpcm", "grm"])
def test_95_percent_intervals_cover_93_to_97(model):
    covered = {"slope": [], "difficulty": []}
    for seed in range(100):
        rng = np.random.default_rng([9, seed])
        items = make_items(rng, [model] * 20)
        result = ogive.calibrate(answer(rng, items, rng.normal(size=1500)), model=model)
        slopes, steps = result.items, result.steps
        errors = slopes["slope"] - [item.slope for item in items.values()]
        covered["slope"] += list(errors.abs() < 1.96 * slopes["slope_se"])
        errors = steps["difficulty"] - np.concatenate([item.steps for item in items.values()])
        covered["difficulty"] += list(errors.abs() < 1.96 * steps["se"])
    shares = {name: np.mean(flags) for name, flags in covered.items()}
    assert all(0.93 <= share <= 0.97 for share in shares.values()), shares
