"""Conditional item fit, Smith's t-tests and the variance explained."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from support import assert_close, liking, load_json, reference, steps_of
from validation_rates import fit_rates, questionnaire

import ogive


def given_raw_score(steps, answers):
    """Every pattern on the answered items with the same raw score, and the chance of each."""
    items = np.flatnonzero(~np.isnan(answers))
    ranges = (range(len(steps[item]) + 1) for item in items)
    patterns = np.array([p for p in itertools.product(*ranges) if sum(p) == np.nansum(answers)])
    weights = np.exp(
        [-sum(steps[i][:x].sum() for i, x in zip(items, p, strict=True)) for p in patterns]
    )
    return items, patterns, weights / weights.sum()


def test_conditional_fit_is_that_of_enumeration():
    frame = questionnaire(1, 150, (1, 2, 3, 2), slope=0.6, missing=0.05)
    steps = steps_of(ogive.calibrate(frame, method="cml"))
    responses = [[] for _ in steps]
    for answers in frame.to_numpy(float):
        items, patterns, chances = given_raw_score(steps, answers)
        for item, scores in zip(items, patterns.T, strict=True):
            if len(set(scores)) > 1:
                by_score = np.bincount(scores, chances, len(steps[item]) + 1)
                responses[item].append((int(answers[item]), by_score))

    table = ogive.calibrate(frame).conditional_fit
    for row, of_item in zip(table.itertuples(), responses, strict=True):
        given, chances = map(np.array, zip(*of_item, strict=True))
        scores, persons = np.arange(chances.shape[1]), np.arange(len(given))
        squares = (scores - (chances @ scores)[:, None]) ** 2
        variances = (chances * squares).sum(axis=1)
        assert row.responses == len(given)
        assert_close(row.infit, squares[persons, given].sum() / variances.sum(), 1e-5)
        assert_close(row.outfit, (squares[persons, given] / variances).mean(), 1e-5)

        terms, roots = (squares - variances[:, None]).ravel(), np.sqrt(chances).ravel()
        design = (np.eye(len(scores)) - chances[:, None, :]).reshape(-1, len(scores))[:, 1:]
        net = terms - design @ np.linalg.lstsq(design * roots[:, None], terms * roots)[0]
        sd = np.sqrt(chances.ravel() @ net**2)
        total, skew = net.reshape(chances.shape)[persons, given].sum(), chances.ravel() @ net**3
        assert_close(row.z, stats.norm.ppf(stats.pearson3.cdf(total / sd, skew / sd**3)), 1e-3)


def test_frequencies_give_what_the_rows_would():
    frame = questionnaire(2, 300, (1,) * 6)
    counted = frame.value_counts().reset_index(name="n")
    rows, counts = ogive.calibrate(frame), ogive.calibrate(counted, frequencies="n")
    assert_close(counts.conditional_fit["z"], rows.conditional_fit["z"], 1e-4)
    assert_close(counts.t_tests["share"], rows.t_tests["share"], 1e-9)


def test_a_flat_item_is_flagged_and_reported():
    result = ogive.calibrate(questionnaire(3, 400, (4,) * 8, slope=0.4))
    assert list(result.conditional_fit["flag"] == "underfit") == [True] + [False] * 7
    assert result.item_trait["p"][0] < 0.001
    page = result.report()
    assert all(words in page for words in ("Conditional infit", "Satterthwaite", "Smith, 2002"))


def test_slopes_have_no_conditional_test():
    result = ogive.calibrate(questionnaire(4, 300, (1,) * 6), model="2pl")
    assert result.conditional_fit.empty
    assert result.item_trait["note"][0] == "It needs a Rasch model."


@pytest.mark.slow
@pytest.mark.parametrize("persons", [100, 500, 5000])
def test_the_conditional_tests_hold_their_level(persons):
    any_item, _, overall = fit_rates(300, persons, (4,) * 8)
    assert 0.015 < any_item < 0.085
    assert 0.015 < overall < 0.085


def test_variance_explained_is_winsteps():
    printed = load_json(reference("winsteps/liking/manual.json"))["table_23_0"]
    table = ogive.calibrate(liking(), model="rsm", method="jmle").variance_explained
    expected = [printed["measures"], printed["unexplained"], printed["contrasts"][0]]
    assert_close(table["eigenvalue"], expected, 0.05)


def warm(steps, answers):
    """One person's WLE and its error."""

    def cumulants(measure):
        sums = np.zeros(3)
        for of_item in steps:
            scores = np.arange(len(of_item) + 1)
            chances = np.exp(scores * measure - np.append(0, of_item.cumsum()))
            chances /= chances.sum()
            mean = chances @ scores
            sums += [mean, chances @ (scores - mean) ** 2, chances @ (scores - mean) ** 3]
        return sums

    def equation(measure):
        mean, variance, third = cumulants(measure)
        return sum(answers) - mean + third / (2 * variance)

    measure = optimize.brentq(equation, -12, 12)
    return measure, cumulants(measure)[1] ** -0.5


def test_t_tests_find_two_traits_and_are_those_done_by_hand():
    frame = questionnaire(5, 150, (3,) * 8, correlation=0.4)
    result = ogive.calibrate(frame)
    steps, is_positive = steps_of(result), result.loadings["contrast_1"].to_numpy() > 0
    significant = []
    for answers in frame[frame.sum(axis=1).between(1, 23)].to_numpy():
        (first, first_se), (second, second_se) = (
            warm(list(itertools.compress(steps, side)), answers[side])
            for side in (is_positive, ~is_positive)
        )
        significant.append(abs(first - second) > 1.96 * np.hypot(first_se, second_se))
    row = result.t_tests.iloc[0]
    assert (row["significant"], row["persons"]) == (sum(significant), len(significant))
    interval = stats.binomtest(int(sum(significant)), len(significant)).proportion_ci()
    assert_close(row[["low", "high"]], interval, 1e-9)
    assert row["flagged"]


@pytest.mark.slow
def test_what_chance_gives_the_t_tests():
    table = pd.concat(
        ogive.calibrate(questionnaire(seed, 150, (4,) * 10)).t_tests for seed in range(80)
    )
    assert_close(table["share"].mean(), table["expected"].mean(), 0.006)
    assert table["flagged"].mean() < 0.11
