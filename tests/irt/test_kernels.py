"""Each fast kernel against its slow twin."""

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from support import assert_close, simulate, steps_of

import ogive
from ogive.irt.design import score_groups as groups
from ogive.irt.estimators import cml_contours as contours
from ogive.irt.estimators import curvature as information
from ogive.irt.estimators import mml_likelihood as mml
from ogive.irt.estimators import optimise
from ogive.irt.estimators import standard_errors as uncertainty

MIXED = (1, 1, 2, 3, 1, 2)
seeds = st.integers(0, 10_000)


@given(seeds)
def test_person_measures_and_fit(seed):
    frame, steps, _ = simulate(seed, 6, MIXED, sd=2, missing=0.15)
    persons = ogive.score(frame, dict(zip(frame, steps, strict=True))).persons
    for row, person in zip(frame.to_numpy(float), persons.itertuples(), strict=True):
        assert_close([person.mle, person.mle_se], twins.mle(row, steps), 1e-8)
        assert_close([person.wle, person.wle_se], twins.wle(row, steps), 1e-8)
        assert_close([person.eap, person.eap_se], twins.eap(row, steps, 0, 1), 1e-6)
        pairs = twins.answered(row, steps)
        if person.status == "measured" and len(pairs) > 2:
            expected = twins.fit([(x, person.mle, item_steps) for x, item_steps in pairs])
            assert_close(
                [person.infit, person.infit_z, person.outfit, person.outfit_z], expected, 1e-7
            )
            scores, easiness = zip(
                *((x, -item_steps.mean()) for x, item_steps in pairs), strict=True
            )
            if len(set(scores)) > 1:
                assert_close(person.point_measure, np.corrcoef(scores, easiness)[0, 1], 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("persons", "tops", "sd"),
    [
        (80, MIXED, 1),
        (80, (1, 1, 1), 3),
        (60, (4,) * 40, 3),
        (60, (1,) * 300, 0.4),
        (150, (9, 9), 1.5),
    ],
)
def test_quadrature_needs_no_help(persons, tops, sd):
    frame, steps, _ = simulate(1, persons, tops, sd=sd, missing=0.05)
    result = ogive.calibrate(
        frame, anchors=dict(zip(frame, steps, strict=True)), categories=(0, max(tops))
    )
    population = result.summary["population_mean"], result.summary["population_variance"]
    slow = twins.log_likelihood(frame.to_numpy(float), steps, *population)
    assert_close(result.summary["log_likelihood"], slow, 1e-5)


def test_two_thousand_answers_do_not_underflow():
    frame, steps, _ = simulate(2, 1, (1, 3) * 1000, mean=3)
    person = ogive.score(frame, dict(zip(frame, steps, strict=True))).persons.iloc[0]
    row = frame.to_numpy(float)[0]
    assert_close(person[["eap", "eap_se"]], twins.eap(row, steps, 0, 1), 1e-6)
    assert_close(person[["wle", "wle_se"]], twins.wle(row, steps), 1e-8)


def test_eap_far_outside_the_population():
    steps = [np.array([12.0])] * 200
    person = ogive.score(np.ones((1, 200)), {f"i{n + 1}": s for n, s in enumerate(steps)}).persons
    assert_close(person[["eap", "eap_se"]].iloc[0], twins.eap(np.ones(200), steps, 0, 1), 1e-6)


def test_mml_errors_against_a_numerical_hessian():
    frame, _, _ = simulate(3, 120, (1, 2, 2), missing=0.1)
    result = ogive.calibrate(frame)
    patterns, counts = np.unique(frame.fillna(-1), axis=0, return_counts=True)
    patterns, nodes = np.where(patterns < 0, np.nan, patterns), np.linspace(-10, 10, 81)

    def log_likelihood(x):  # the first item's measure is minus the sum of the others
        steps = [[-x[:2].mean() - x[2:4].mean()], x[:2], x[2:4]]
        return counts @ [twins.log_likelihood([row], steps, x[4], x[5], nodes) for row in patterns]

    found = np.append(result.steps["difficulty"][1:], result.populations[["mean", "variance"]])
    moves = np.eye(6) * 1e-3
    signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    hessian = [
        [sum(s * t * log_likelihood(found + s * a + t * b) for s, t in signs) / 4e-6 for a in moves]
        for b in moves
    ]
    covariance = np.linalg.inv(-np.array(hessian))
    ours = np.append(result.steps["se"][1:], result.populations[["mean_se", "variance_se"]])
    assert_close(ours, np.sqrt(covariance.diagonal()), 1e-5)
    for contrast, error in (
        ([0.5, 0.5], result.items["se"][1]),
        ([0.5, -0.5], result.steps["tau_se"][1]),
    ):
        assert_close(error, np.sqrt(contrast @ covariance[:2, :2] @ contrast), 1e-5)
    best = minimize(lambda x: -log_likelihood(x), found + 0.05, method="BFGS", tol=1e-4)
    assert_close(best.x, found, 1e-4)


@pytest.mark.parametrize("model", ["pcm", "rsm"])
def test_jmle_solves_its_equations_and_its_fit_is_the_textbook_one(model):
    frame, _, _ = simulate(4, 90, (2,) * 6, missing=0.1)
    result = ogive.calibrate(frame, method="jmle", model=model)
    kept = result.persons["status"] == "measured"
    surplus = np.zeros((6, 3))
    for i, (name, steps) in enumerate(zip(frame, steps_of(result), strict=True)):
        present = frame[name].notna()
        cases = [
            (int(x), t, steps)
            for x, t in zip(
                frame[name][kept & present], result.persons["measure"][kept & present], strict=True
            )
        ]
        surplus[i] = sum(np.eye(3)[x] - twins.chances(t, steps) for x, t, _ in cases)
        assert_close(
            result.items.loc[i, ["infit", "infit_z", "outfit", "outfit_z"]], twins.fit(cases), 1e-6
        )
        assert_close(
            result.items["point_measure"][i], frame[name].corr(result.persons["measure"]), 1e-9
        )
    assert_close(
        surplus if model == "pcm" else [*surplus @ [0, 1, 2], *surplus.sum(axis=0)], 0, 1e-5
    )


def test_mml_item_fit_averages_over_each_posterior():
    frame, _, _ = simulate(5, 60, MIXED, missing=0.1)
    result = ogive.calibrate(frame)
    steps, summary = steps_of(result), result.summary
    population = summary["population_mean"], summary["population_variance"]
    posteriors = np.array(
        [twins.posterior(row, steps, *population) for row in frame.to_numpy(float)]
    )
    for i, name in enumerate(frame):
        p, scores = twins.chances(twins.NODES, steps[i]), np.arange(len(steps[i]) + 1)
        mean = scores @ p
        variance = ((scores[:, None] - mean) ** 2 * p).sum(axis=0)
        weights, squares = (
            posteriors[frame[name].notna()],
            (frame[name].dropna().to_numpy()[:, None] - mean) ** 2,
        )
        assert_close(
            result.items["infit"][i], (weights * squares).sum() / (weights * variance).sum(), 1e-6
        )
        assert_close(
            result.items["outfit"][i], (weights * squares / variance).sum() / len(weights), 1e-5
        )


def test_thresholds_information_score_table_and_alpha():
    frame, _, _ = simulate(6, 400, MIXED)
    result = ogive.calibrate(frame + 1)
    steps = steps_of(result)
    for row in result.steps.itertuples():
        item_steps = steps[list(frame).index(row.item)]
        assert_close(twins.chances(row.thurstone, item_steps)[row.step - 1 :].sum(), 0.5, 1e-9)
        assert_close(row.difficulty, item_steps.mean() + row.tau, 1e-12)
    for row in result.information[::20].itertuples():
        expected, variance = (
            sum(twins.moment(row.measure, of_item, p) for of_item in steps) for p in (1, 2)
        )
        assert_close(
            [row.expected_score, row.information, row.sem],
            [6 + expected, variance, variance**-0.5],
            1e-9,
        )
    table = result.score_table.set_index("raw_score")
    assert list(table.index) == list(range(6, 17))
    assert_close(
        table.loc[result.persons["raw_score"], "measure"], result.persons["measure"], 1e-12
    )
    alpha = 6 / 5 * (1 - frame.var().sum() / frame.sum(axis=1).var())
    assert_close(result.summary["reliability"]["alpha"], alpha, 1e-12)


@pytest.mark.parametrize("method", ["mml", "jmle", "cml"])
@pytest.mark.parametrize("model", ["pcm", "rsm"])
def test_the_paths_for_large_data_agree_with_those_for_small(monkeypatch, method, model):
    frame, _, _ = simulate(7, 600, (2,) * 24, missing=0.3)
    small = ogive.calibrate(frame, method=method, model=model)
    for name, value in (("_BLOCK_GROUPS", 70), ("_PIECE_RESPONSES", 300), ("DENSE_SHARE", 1)):
        monkeypatch.setattr(groups, name, value)
    monkeypatch.setattr(groups, "_shared_ones", lambda: np.ones(300))
    monkeypatch.setattr(contours, "_MOST_STEPS", 900)
    monkeypatch.setattr(information, "_SPARSE_PRODUCT_SHARE", 1)
    for module in (information, mml, optimise):
        monkeypatch.setattr(module, "COSTLY", 0)
    large = ogive.calibrate(frame, method=method, model=model)
    assert_close(large.steps["difficulty"], small.steps["difficulty"], 1e-6)
    # The series for a costly matrix leaves out terms below a thousandth of its first.
    assert_close(large.steps["se"] / small.steps["se"], 1, 5e-4)
    assert_close(large.items[["infit", "outfit"]], small.items[["infit", "outfit"]], 1e-6)
    assert_close(
        large.persons[["wle", "eap", "infit"]], small.persons[["wle", "eap", "infit"]], 1e-6
    )

    for module in (optimise, uncertainty):
        monkeypatch.setattr(module, "MOST_DENSE_TERMS", 1)
    huge = ogive.calibrate(frame, method=method, model=model)
    assert huge.converged
    assert huge.summary["standard_errors"] == ("model" if method == "jmle" else "approximate")
    assert_close(huge.steps["difficulty"], small.steps["difficulty"], 1e-5)
    assert_close(huge.items["se"] / small.items["se"], 1, 0.05)
