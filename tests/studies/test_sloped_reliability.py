"""The reliability study with slopes, against sums over every pattern of answers."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import sloped_pools as sloped
from support import assert_close

import ogive
from ogive.irt.bank import Bank, Population

# Three standard errors of a mean posterior variance over 1,000 examinees, on a few items.
SIMULATED = 0.012


def values(result):
    return result.reliability.set_index("estimate")["value"]


@pytest.fixture(scope="module")
def few():
    bank = sloped.mixed()
    bank = replace(bank, items=bank.items[2:])
    return bank, ogive.reliability(bank, replications=10)


def test_the_projection_is_that_of_patterns(few):
    bank, result = few
    for name in ("corrected.EAP", "corrected.r2"):
        replicated = result.replications[name]
        assert abs(replicated.mean() - sloped.reliability(bank.items)) < 4 * replicated.sem()


def test_the_analytic_figure_takes_fisher_information(few):
    bank, result = few
    nodes = np.linspace(-7, 7, 281)
    errors = [1 / sum(sloped.information(entry, node) for entry in bank.items) for node in nodes]
    expected = 1 / (1 + np.average(errors, weights=np.exp(-(nodes**2) / 2)))
    assert_close(values(result)["analytic"], expected, 1e-4)


def test_guessing_leaves_the_mle_without_a_reliability(few):
    row = few[1].reliability.set_index("estimate").loc["corrected.MLE"]
    assert np.isnan(row["value"])
    assert "guessing" in row["note"]


def test_the_curves_by_length_are_those_of_patterns(few):
    bank, result = few
    order = result.items["best_form_order"].argsort()
    form = [bank.items[position] for position in order]
    exact = [sloped.reliability(form[:length]) for length in range(1, len(form) + 1)]
    assert_close(result.planning["best_fixed"], exact, SIMULATED)
    assert form[0] == max(bank.items, key=lambda entry: sloped.reliability([entry]))
    for length in (1, len(form) - 1):
        every_form = [sloped.reliability(items) for items in combinations(bank.items, length)]
        assert_close(result.planning["random"][length - 1], np.mean(every_form), SIMULATED)


def test_an_extrapolated_length_is_about_right_for_more_items_like_these():
    items = sloped.three_parameter(5).items
    lengths = ogive.reliability(Bank(items, Population()), replications=1, target=0.85).lengths
    assert lengths["extrapolated"].all()
    copies = [replace(items[n % 5], name=f"c{n}") for n in range(lengths["items"][0])]
    longer = ogive.simulate(Bank(tuple(copies)), length=len(copies), examinees=4000, seed=1)
    assert_close(1 - (longer.examinees["se"] ** 2).mean(), 0.85, SIMULATED)


@pytest.mark.parametrize("calibrating", [True, False])
def test_responses_give_the_true_reliability_within_the_interval(calibrating):
    bank = sloped.graded(4)
    responses = ogive.generate(bank, persons=1000, seed=1).responses
    options = {"model": "grm"} if calibrating else {"bank": bank}
    result = ogive.reliability(responses, replications=3, **options)
    row, truth = result.constructs.iloc[0], sloped.reliability(bank.items)
    for name in ("administered", "projected"):
        assert row[f"{name}_low"] < truth < row[f"{name}_high"] < row[f"{name}_low"] + 0.06
    if calibrating:
        assert "with the graded response model" in result.report()


@pytest.mark.slow
def test_the_interval_covers_the_truth_when_the_slopes_are_estimated():
    items = [sloped.item(f"i{j}", "2pl", [j / 4 - 1], 0.8 + j % 4 / 2) for j in range(9)]
    bank, truth, covered = Bank(tuple(items)), sloped.reliability(items), []
    for seed in range(60):
        responses = ogive.generate(bank, persons=500, seed=seed).responses
        row = ogive.reliability(responses, model="2pl", replications=1).constructs.iloc[0]
        covered.append(row["administered_low"] < truth < row["administered_high"])
    assert np.mean(covered) > 0.9
