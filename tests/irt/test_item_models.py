"""The item-model interface: a toy model goes through every verb, and Rasch by the general path."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import toy_model
from scipy.optimize import brentq
from scipy.stats import norm
from support import assert_close, simulate

import ogive
from ogive.irt.bank import Bank, BankItem, Population
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.table import MODELS, Model

SLOPES = np.tile([0.5, 0.9, 1.4], 4)
STEPS = np.linspace(-1.2, 1.2, 12)
NAMES = [f"q{n + 1}" for n in range(12)]
NODES = np.linspace(-8, 8, 321)


class PlainPartialCredit(ItemModel):
    """Masters' model, with every slope 1, that does not say that its raw score is sufficient."""

    def log_chances(self, items, measures):
        logits = np.cumsum(measures - self.steps[:, items], axis=0)
        logits = np.concatenate([0 * logits[:1], logits])
        logits = np.where(self.categories.used[:, items], logits, -np.inf)
        return logits - np.logaddexp.reduce(logits, axis=0)

    def derivatives(self, items, measures):
        chances = self.chances(items, measures)
        scores = np.indices(chances.shape)[0]
        residuals = scores - (chances * scores).sum(axis=0)
        return residuals, 0 * chances - (chances * residuals**2).sum(axis=0)


@pytest.fixture(autouse=True)
def outside_models(monkeypatch):
    monkeypatch.setitem(MODELS, "toy", toy_model.ROW)
    monkeypatch.setitem(MODELS, "plain", Model(title="plain model", curves=PlainPartialCredit))


def toy_responses(seed, persons, missing=0.0):
    rng = np.random.default_rng(seed)
    chances = norm.cdf(SLOPES * (rng.normal(size=(persons, 1)) - STEPS))
    frame = pd.DataFrame(1.0 * (rng.random(chances.shape) < chances), columns=NAMES)
    return frame.mask(rng.random(chances.shape) < missing)


def toy_bank():
    items = tuple(
        BankItem(name, (0, 1), (step,), (0, 1), model="toy", shapes=(slope,))
        for name, step, slope in zip(NAMES, STEPS.tolist(), SLOPES.tolist(), strict=True)
    )
    return Bank(items, Population(0, 1))


def log_likelihoods(rows, measures, slopes=SLOPES, steps=STEPS):
    """(rows, measures), straight from the formula."""
    z = slopes[:, None] * (measures - steps[:, None])
    return (rows == 1) @ norm.logcdf(z) + (rows == 0) @ norm.logcdf(-z)


def posterior(row):
    weights = np.exp(log_likelihoods(row, NODES)) * norm.pdf(NODES)
    return weights / weights.sum()


def eap(row):
    weights = posterior(row)
    mean = weights @ NODES
    return mean, np.sqrt(weights @ (NODES - mean) ** 2)


def information(measure):
    z = SLOPES * (measure - STEPS)
    return SLOPES**2 * norm.pdf(z) ** 2 / (norm.cdf(z) * norm.sf(z))


def test_calibration_recovers_the_truth():
    result = ogive.calibrate(toy_responses(1, 5000, missing=0.1), model="toy")
    items = result.items
    assert result.converged
    assert_close(result.populations[["mean", "variance"]].iloc[0], [0, 1], 1e-12)
    assert items[["se", "slope_se"]].to_numpy().max() < 0.1
    z = np.append(
        (items["measure"] - STEPS) / items["se"], (items["slope"] - SLOPES) / items["slope_se"]
    )
    assert np.abs(z).max() < 3.5
    assert 0.6 < z.std() < 1.4
    assert_close(items["infit"], 1, 0.03)
    assert_close(result.steps["thurstone"], items["measure"], 1e-8)
    assert_close([item.shapes[0] for item in result.bank.items], items["slope"], 1e-12)
    assert result.score_table["eap"].is_monotonic_increasing


def test_the_optimum_and_its_errors_against_a_numerical_hessian():
    frame = toy_responses(2, 800, missing=0.1).iloc[:, 3:8].dropna(how="all")
    result, rows = ogive.calibrate(frame, model="toy"), frame.to_numpy()
    weights = norm.pdf(NODES) * (NODES[1] - NODES[0])

    def log_likelihood(x):
        return np.log(np.exp(log_likelihoods(rows, NODES, x[5:], x[:5])) @ weights).sum()

    found, moves = np.append(result.items["measure"], result.items["slope"]), np.eye(10) * 1e-4
    assert_close(result.summary["log_likelihood"], log_likelihood(found), 1e-4)
    gradient = [(log_likelihood(found + a) - log_likelihood(found - a)) / 2e-4 for a in moves]
    assert_close(gradient, 0, 1e-3)
    signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    hessian = [
        [sum(s * t * log_likelihood(found + s * a + t * b) for s, t in signs) / 4e-8 for a in moves]
        for b in moves
    ]
    errors = np.sqrt(np.linalg.inv(-np.array(hessian)).diagonal())
    assert_close(np.append(result.items["se"], result.items["slope_se"]) / errors, 1, 1e-3)


def test_scoring_follows_the_pattern_and_not_the_raw_score():
    frame = toy_responses(3, 40, missing=0.05)
    persons = ogive.score(frame, toy_bank()).persons
    complete = persons[persons["responses"] == 12]
    assert complete.groupby("raw_score")["wle"].agg(np.ptp).max() > 0.3
    for row, person in zip(frame.to_numpy(), persons.itertuples(), strict=True):
        answered = ~np.isnan(row)

        def rise(measure, row=row):
            return np.diff(log_likelihoods(row, measure + np.array([-1e-5, 1e-5])))[0] / 2e-5

        def warm(measure, answered=answered):
            # For a probit, P'' / P' is -slope * z.
            each, bend = information(measure)[answered], -(SLOPES**2 * (measure - STEPS))[answered]
            return rise(measure) + each @ bend / (2 * each.sum())

        assert_close([person.eap, person.eap_se], eap(row), 1e-5)
        assert_close(person.wle, brentq(warm, -5, 5), 1e-7)
        assert_close(person.wle_se, information(person.wle)[answered].sum() ** -0.5, 1e-9)
        if person.status == "measured":
            assert_close(person.mle, brentq(rise, -5, 5), 1e-7)


def test_plausible_values_come_from_the_pattern_s_posterior():
    # The same raw score, on the flattest items and on the steepest.
    patterns = 1.0 * np.array([SLOPES == 0.5, SLOPES == 1.4])
    frame = pd.DataFrame(np.repeat(patterns, 200, axis=0), columns=NAMES)
    drawn = ogive.score(frame, toy_bank(), plausible_values=20).persons.filter(like="pv")
    for row, values in zip(patterns, np.split(drawn.to_numpy(), 2), strict=True):
        assert_close([values.mean(), values.std()], eap(row), 0.02)


def test_generation_follows_the_curves():
    generated = ogive.generate(toy_bank(), persons=20_000, seed=4)
    # A probit item's share of right answers in a normal population is known exactly.
    expected = norm.cdf(-SLOPES * STEPS / np.sqrt(1 + SLOPES**2))
    assert_close(generated.responses[NAMES].astype(float).mean(), expected, 0.012)


def mutual_information(row):
    weights, right = posterior(row), norm.cdf(SLOPES[:, None] * (NODES - STEPS[:, None]))

    def entropy(p):
        p = p.clip(1e-15, 1 - 1e-15)
        return -p * np.log(p) - (1 - p) * np.log1p(-p)

    return np.where(np.isnan(row), entropy(right @ weights) - entropy(right) @ weights, -1)


def test_an_adaptive_test_chooses_and_measures_as_its_slow_twin():
    test = ogive.adaptive_test(toy_bank(), length=6)
    for answers in toy_responses(5, 8).to_numpy():
        sitting, row = test.start(), np.full(12, np.nan)
        while (name := sitting.next_item()) is not None:
            item, index = NAMES.index(name), mutual_information(row)
            assert_close(index[item], index.max(), 1e-6)
            sitting.answer(int(answers[item]), name)
            row[item] = answers[item]
        result = sitting.result()
        assert np.isfinite(row).sum() == 6
        assert_close([result.measure, result.se], eap(row), 1e-5)


def test_a_simulation_does_not_merge_examinees_by_raw_score():
    frame = toy_responses(6, 200)
    persons = ogive.simulate(toy_bank(), responses=frame, length=12).examinees
    assert_close(persons["measure"], [eap(row)[0] for row in frame.to_numpy()], 1e-5)


@pytest.mark.parametrize("options", [{}, {"group": "sex"}, {"regress": "age"}])
def test_the_general_path_is_the_rasch_one_at_slope_1(options):
    frame, _, _ = simulate(7, 400, (1, 1, 2, 3, 1, 2), missing=0.1)
    rng = np.random.default_rng(7)
    frame["q4"] = frame["q4"].replace(1, 2)  # an unused category
    frame = frame.assign(q7=1, sex=rng.choice(["f", "m"], 400), age=rng.normal(40, 5, 400))
    options = options | {"items": "q*", "plausible_values": 2}
    fast, general = (ogive.calibrate(frame, model=model, **options) for model in ("pcm", "plain"))
    assert len(general.problem.groups) > len(fast.problem.groups) or "regress" in options
    assert_close(general.summary["log_likelihood"], fast.summary["log_likelihood"], 1e-6)
    for name in ("items", "steps", "persons", "populations", "reliability"):
        pd.testing.assert_frame_equal(
            getattr(general, name), getattr(fast, name), rtol=0, atol=1e-5
        )


def test_a_bank_of_slope_1_scores_and_adapts_as_the_rasch_one():
    frame, _, _ = simulate(8, 300, (1, 1, 2, 3, 1, 2, 1, 1), missing=0.1)
    fast = ogive.calibrate(frame.assign(q4=frame["q4"].replace(1, 2))).bank
    items = tuple(replace(item, model="plain") for item in fast.items)
    general = replace(fast, items=items)
    for verb in (
        lambda bank: ogive.score(frame, bank).persons,  # with a category that the bank lacks
        lambda bank: ogive.generate(bank, persons=50, seed=1).responses,
        lambda bank: ogive.simulate(bank, examinees=100, length=4, seed=1).examinees,
    ):
        pd.testing.assert_frame_equal(verb(general), verb(fast), rtol=0, atol=1e-7)


@pytest.mark.parametrize("method", ["cml", "jmle", "prox", "iterative-prox", "graphic"])
def test_methods_that_need_a_raw_score_refuse_by_name(method):
    with pytest.raises(ogive.InputError, match=f"{method}.*normal ogive model") as caught:
        ogive.calibrate(toy_responses(9, 50), model="toy", method=method)
    assert caught.value.fixes == ({"method": "mml"},)


def test_the_rule_fisher_takes_the_models_own_information():
    test = ogive.adaptive_test(toy_bank(), length=6, rule="fisher")
    for answers in toy_responses(11, 8).to_numpy():
        sitting, row = test.start(), np.full(12, np.nan)
        while (name := sitting.next_item()) is not None:
            deviates = SLOPES * (eap(row)[0] - STEPS)
            index = (SLOPES * norm.pdf(deviates)) ** 2 / (norm.cdf(deviates) * norm.sf(deviates))
            item = NAMES.index(name)
            assert_close(index[item], index[np.isnan(row)].max(), 1e-5)
            sitting.answer(int(answers[item]), name)
            row[item] = answers[item]
        assert np.isfinite(row).sum() == 6


def test_a_sitting_knows_its_items_model_and_shapes():
    bank = toy_bank()
    state = ogive.adaptive_test(bank, length=4).start().state()
    assert ogive.adaptive_test(toy_bank(), length=4).resume(state).state() == state
    for items in (
        (replace(bank.items[0], shapes=(0.6,)), *bank.items[1:]),
        tuple(replace(item, model="plain") for item in bank.items),
        tuple(BankItem(item.name, item.categories, item.steps, item.codes) for item in bank.items),
    ):
        with pytest.raises(ogive.InputError, match="another"):
            ogive.adaptive_test(replace(bank, items=items), length=4).resume(state)


def test_a_model_that_bank_files_do_not_know_is_not_saved_as_another(tmp_path):
    with pytest.raises(ValueError, match="toy"):
        ogive.save_bank(toy_bank(), tmp_path / "bank.json")
    assert not list(tmp_path.iterdir())
