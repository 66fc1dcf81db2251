"""Adaptive tests, generated responses and change on banks with slopes."""

import json
from dataclasses import replace

import adaptive_twins as twins
import numpy as np
import pandas as pd
import pytest
import sloped_pools as sloped
from scipy.special import rel_entr
from scipy.stats import chi2
from sloped_pools import BANKS, NODES
from support import assert_close

import ogive
from ogive.adaptive.information_curves import InformationCurves
from ogive.irt.bank import Bank

each_bank = pytest.mark.parametrize("name", BANKS)


def textbook_index(rule, entry, weights, answered):
    chances, estimate = sloped.chances(entry, NODES), weights @ NODES
    if rule in ("mi", "shannon"):
        return rel_entr(chances, (chances @ weights)[:, None]).sum(axis=0) @ weights
    if rule == "fisher":
        return sloped.information(entry, estimate)
    if rule == "gdi":
        expected = np.arange(len(chances)) @ chances
        return (expected - expected @ weights) ** 2 @ weights
    if rule == "mpwkl":
        logs = np.log(chances)
        return (chances * (logs - (logs @ weights)[:, None])).sum(axis=0) @ weights
    here = sloped.chances(entry, np.array([estimate]))
    if rule == "pwkl":
        return rel_entr(here, chances).sum(axis=0) @ weights
    window = estimate + np.linspace(-1, 1, 801) * 3 / np.sqrt(answered + 1)
    return np.trapezoid(rel_entr(here, sloped.chances(entry, window)).sum(axis=0), window)


@each_bank
@pytest.mark.parametrize("rule", ["mi", "shannon", "fisher", "gdi", "kl", "pwkl", "mpwkl"])
def test_each_rule_picks_the_items_that_its_formula_picks(name, rule):
    bank = BANKS[name]()
    # Enough examinees for the shortcuts of a batch; a few of them are followed by hand.
    table = ogive.simulate(bank, rule=rule, length=8, examinees=300, seed=1).examinees
    for _, row in table.head(2).iterrows():
        scores = {}
        for item, score in twins.given(row).items():
            weights = sloped.posterior(bank, scores)
            indices = {
                entry.name: textbook_index(rule, entry, weights, len(scores))
                for entry in bank.items
                if entry.name not in scores
            }
            assert item == max(indices, key=indices.get)
            scores[item] = score


@each_bank
def test_look_ahead_picks_the_item_that_leaves_the_least_variance(name):
    bank = BANKS[name]()
    bank = replace(bank, items=bank.items[:9])
    first = ogive.adaptive_test(bank, rule="look-ahead", length=1).start().next_item()
    assert first == max(bank.items, key=lambda entry: sloped.reliability([entry])).name


@each_bank
def test_measures_are_the_posteriors_of_whole_patterns(name):
    bank = BANKS[name]()
    cut = bank.units.measure(0.505)  # halfway between two of the twin's nodes
    table = ogive.simulate(bank, length=9, cut=cut, examinees=150, seed=2).examinees
    for _, row in table.iterrows():
        weights = sloped.posterior(bank, twins.given(row))
        mean = weights @ NODES
        assert_close(bank.units.logit(row["measure"]), mean, 1e-6)
        assert_close(row["se"] / bank.units.unit, np.sqrt(weights @ (NODES - mean) ** 2), 1e-6)
        # The twin's sum of rectangles is no better than this.
        assert_close(row["p_above"], weights[NODES > 0.505].sum(), 1e-4)


@pytest.mark.parametrize("slope", [4, -4])
@pytest.mark.parametrize("score", [0, 1])
def test_the_nodes_reach_extreme_answers_beside_a_flat_item(slope, score):
    steps = np.linspace(-6, 6, 41)
    items = [sloped.item(f"i{j}", "2pl", [step], slope) for j, step in enumerate(steps)]
    bank = Bank((*items, sloped.item("flat", "2pl", [4000], 0.001)))
    sitting = twins.sit(ogive.adaptive_test(bank, length=30).start(), lambda _: score)
    weights = sloped.posterior(bank, dict(sitting.answers))
    assert abs(weights @ NODES) > 5
    assert_close(sitting.result().measure, weights @ NODES, 1e-6)


def test_a_flat_item_does_not_stretch_the_uniform_prior():
    bank = sloped.three_parameter()
    with_flat = replace(bank, items=(*bank.items, sloped.item("flat", "2pl", [-90], 0.02)))
    tests = (ogive.adaptive_test(b, prior="uniform", length=8) for b in (bank, with_flat))
    first, second = (twins.sit(test.start(), lambda _: 0).result().measure for test in tests)
    assert_close(first, second, 1e-9)


@each_bank
def test_information_curves_give_the_models_information(name):
    states = ogive.adaptive_test(BANKS[name](), length=2).engine.states
    model, measures = states.bank.model, np.linspace(*states.nodes[[0, -1]], 997)
    exact = model.information(model.every_item[None], measures[:, None])
    assert_close(InformationCurves(model, states.nodes).at(measures), exact, 1e-11 * exact.max())


@each_bank
@pytest.mark.parametrize("design", [{"rule": "mi"}, {"rule": "fisher"}, {"randomesque": 3}])
def test_live_equals_simulated_and_resumes(name, design):
    bank = BANKS[name]()
    test = ogive.adaptive_test(bank, stop_se=0.5 * bank.units.unit, max_length=9, **design)
    table = ogive.simulate(test, examinees=400, seed=3).examinees
    assert table["length"].nunique() > 1
    for _, row in table.head(12).iterrows():
        scores = twins.given(row)
        sitting = twins.sit(test.start(seed=row.get("sitting_seed")), scores.get)
        assert sitting.answers == list(scores.items())
        result = test.replay(json.loads(json.dumps(sitting.state()))).result()
        assert result.stop_reason == row["stop_reason"]
        assert_close([result.measure, result.se], [row["measure"], row["se"]], 1e-10)


def test_a_state_is_refused_once_a_slope_has_changed():
    bank = sloped.three_parameter()
    state = ogive.adaptive_test(bank).start().state()
    other = replace(bank, items=(replace(bank.items[0], shapes=(9.0, 0.2)), *bank.items[1:]))
    with pytest.raises(ogive.InputError, match="another bank"):
        ogive.adaptive_test(other).resume(state)


@each_bank
def test_stated_errors_and_certainties_hold(name):
    bank = BANKS[name]()
    cut = bank.units.measure(0.5)
    result = ogive.simulate(bank, cut=cut, stop_decided=True, examinees=6000, seed=4)
    table = result.examinees
    squares = (table["measure"] - table["true_measure"]) ** 2 - table["se"] ** 2
    assert abs(squares.mean()) < 3.5 * squares.sem()
    for _, decided in table.groupby("decision", observed=True):
        surprises = (decided["true_measure"] >= cut) - decided["p_above"]
        assert abs(surprises.mean()) < 3.5 * surprises.sem()


def test_a_simulation_names_the_models_and_shows_the_slopes():
    bank = sloped.mixed()
    result = ogive.simulate(bank, length=3, examinees=20, seed=1)
    assert "9 items (PCM, 2PL, 3PL, GPCM, GRM)" in dict(result.overview())["Bank"]
    assert result.exposure["slope"].tolist() == [entry.slope for entry in bank.items]
    with pytest.raises(ogive.InputError, match="does not apply to a bank with slopes"):
        ogive.simulate(bank, cover_skills=True)


@pytest.mark.parametrize(("persons", "count"), [(100, 1), (1000, 0), (None, 0)])
def test_slopes_from_a_small_sample_are_noted(persons, count):
    result = ogive.simulate(replace(sloped.three_parameter(), persons=persons), examinees=5)
    assert sum("too steep by chance" in note for note in result.notes) == count


@each_bank
def test_generated_responses_have_the_models_frequencies(name):
    bank, count = BANKS[name](), 4000
    measures = pd.DataFrame({"measure": np.full(count, bank.units.measure(0.6))})
    responses = ogive.generate(bank, persons=measures, seed=5).responses
    statistic = freedom = 0
    for entry in bank.items:
        expected = count * sloped.chances(entry, np.array([0.6]))[:, 0]
        observed = np.array([(responses[entry.name] == code).sum() for code in entry.categories])
        assert observed.sum() == count
        statistic += 2 * rel_entr(observed, expected).sum()
        freedom += len(expected) - 1
    assert chi2.sf(statistic, freedom) > 0.001


@pytest.mark.parametrize("name", ["3pl", "grm"])
def test_change_is_seldom_claimed_without_one_and_is_found_with_one(name):
    bank, logits = BANKS[name](), np.random.default_rng(6).normal(0.3, 0.7, 800)

    def sat(gain, seed):
        persons = pd.DataFrame({"measure": bank.units.measure(logits + gain)})
        return ogive.generate(bank, persons=persons, seed=seed).responses

    before = sat(0, 1)
    assert ogive.change(before, sat(0, 2), bank).persons["reliable"].mean() < 0.07
    summary = ogive.change(before, sat(0.5, 3), bank).summary
    assert abs(summary["mean_change"] - 0.5 * bank.units.unit) < 3.5 * summary["mean_change_se"]
