"""The estimator of several dimensions, against plain twins and known truth."""

import numpy as np
import pytest
from correlated_scales import columns_of, correlations, simulate_scales, square
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import logsumexp

import ogive
from ogive.dimensions.scoring import measure_jointly
from ogive.numerics.random_numbers import tags


def plain_posteriors(frame, steps, means, covariance, axis):
    """The log-likelihoods, nodes and their shares of a Rasch model, on a plain product grid."""
    count = len(covariance)
    nodes = np.stack(np.meshgrid(*[axis] * count), axis=-1).reshape(-1, count)
    logits = nodes.repeat(len(steps) // count, axis=1) - steps
    away = nodes - means
    prior = -np.vecdot(away @ np.linalg.inv(covariance), away) / 2
    logs = frame.to_numpy() @ logits.T - np.logaddexp(0, logits).sum(axis=1) + prior
    totals = logsumexp(logs, axis=1)
    return totals - logsumexp(prior), nodes, np.exp(logs - totals[:, None])


def plainly(frame, result, axis):
    steps, means = result.steps["difficulty"].to_numpy(), result.populations["mean"].to_numpy()
    return plain_posteriors(frame, steps, means, square(result, "covariance"), axis)


def test_the_error_of_propagation_is_as_reported():
    frame, layout, _ = simulate_scales(4, 150, 4, 5)
    result = ogive.calibrate(frame, dimensions=layout)
    marginals, nodes, shares = plainly(frame, result, np.linspace(-6, 6, 23))
    summary = result.summary
    assert summary["integration"] == "expectation propagation"
    error = summary["deviance"] + 2 * marginals.sum()
    assert abs(error - summary["deviance_error"]) < 3 * summary["deviance_error_se"]
    apart = np.sqrt(np.mean((columns_of(result, "measure") - shares @ nodes) ** 2))
    assert apart < summary["measure_error"] < 0.005


@pytest.mark.parametrize(
    ("count", "truth", "options"),
    [
        (2, {"gap": 0.5}, {"regress": "cohort"}),
        (4, {}, {}),
        (2, {"slopes": 1.5, "guess": 0.2}, {"model": "3pl"}),
    ],
)
def test_errors_match_a_numerical_hessian(count, truth, options):
    frame, layout, _ = simulate_scales(2, 400, count, 6, **truth)
    fit = ogive.calibrate(frame, dimensions=layout, **options).reported.fit
    parameters, free = fit.parameters, fit.optimum.free

    def gradient(at):
        return parameters.transposed @ fit.likelihood.evaluate(parameters.terms(at)).gradient

    nudges = 1e-3 * np.eye(len(free))
    hessian = np.array([gradient(free - nudge) - gradient(free + nudge) for nudge in nudges]) / 2e-3
    variances = fit.optimum.curvature.variances(sparse.eye_array(len(free), format="csr"))
    assert_allclose(variances**0.5, np.linalg.inv(hessian).diagonal() ** 0.5, rtol=0.05)


def test_draws_follow_a_skewed_posterior():
    frame, layout, _ = simulate_scales(3, 300, 2, 4)
    frame.iloc[0] = 1
    result = ogive.calibrate(frame, dimensions=layout)
    _, nodes, (shares,) = plainly(frame[:1], result, np.linspace(-9, 9, 91))
    fit = result.reported
    copies = result.measures.integration.rows.matrix.take(np.zeros(500, int))
    measures = measure_jointly(fit.model, fit.dimension, copies, fit.means[0], fit.covariance)
    drawn = measures.draws(tags(500), 100).reshape(-1, 2) - shares @ nodes
    nodes -= shares @ nodes
    for powers in ([1, 0], [0, 1], [2, 0], [1, 1], [3, 0], [0, 3]):
        values = (drawn**powers).prod(axis=1)
        expected = shares @ (nodes**powers).prod(axis=1)
        assert abs(values.mean() - expected) < 3.5 * values.std() / len(values) ** 0.5


def test_the_nodes_reach_a_person_far_from_the_prior():
    frame, layout, _ = simulate_scales(3, 200, 2, 60)
    frame.iloc[0] = 1
    result = ogive.calibrate(frame, dimensions=layout)
    fit, means, covariance = result.reported, np.full(2, -5.0), 0.2 * correlations(2)
    first = result.measures.integration.rows.matrix.take(np.zeros(1, int))
    measures = measure_jointly(fit.model, fit.dimension, first, means, covariance)
    steps, axis = result.steps["difficulty"].to_numpy(), np.linspace(-6, 6, 121)
    _, nodes, shares = plain_posteriors(frame[:1], steps, means, covariance, axis)
    assert_allclose(measures.values, shares @ nodes, atol=1e-3)


def test_frequencies_are_repeated_rows():
    frame, layout, _ = simulate_scales(5, 150, 2, 5)
    counts = 1 + np.arange(150) % 3
    counted = ogive.calibrate(frame.assign(n=counts), dimensions=layout, frequencies="n")
    repeated = frame.loc[frame.index.repeat(counts)].reset_index(drop=True)
    plain = ogive.calibrate(repeated, dimensions=layout)
    for name in ("dimensions", "items", "populations", "reliability"):
        first, second = (r.tables()[name].select_dtypes("number") for r in (counted, plain))
        assert_allclose(first, second, atol=1e-4)
    weighted = ogive.calibrate(frame.assign(n=counts), dimensions=layout, weights="n")
    assert_allclose(weighted.correlations, plain.correlations, atol=1e-4)


@pytest.mark.slow
def test_six_dimensions_and_their_plausible_values():
    gap = np.linspace(0.2, 0.7, 6)
    frame, layout, truth = simulate_scales(1, 20_000, 6, 12, gap=gap)
    result = ogive.calibrate(frame, dimensions=layout, group="cohort", plausible_values=5)
    assert_allclose(result.correlations, correlations(6), atol=0.02)
    assert_allclose(square(result, "total_correlation"), np.corrcoef(truth.T), atol=0.02)
    drawn = np.array([columns_of(result, f"pv{n}") for n in range(1, 6)])
    errors = np.mean([np.corrcoef(values.T) for values in drawn], axis=0) - np.corrcoef(truth.T)
    assert np.abs(errors).max() < 0.02
    assert abs(errors.mean()) < 0.005
    assert_allclose(drawn.std(axis=1).mean(axis=0), truth.std(axis=0), rtol=0.02)
    misses = drawn.mean(axis=0) - truth
    gap_errors = misses[1::2].mean(axis=0) - misses[::2].mean(axis=0)
    assert np.abs(gap_errors).max() < 0.03
    assert abs(gap_errors.mean()) < 0.012


@pytest.mark.slow
def test_intervals_for_correlations_cover():
    covered, pairs = [], np.triu_indices(4, 1)
    for seed in range(100):
        frame, layout, _ = simulate_scales(seed, 300, 4, 10)
        result = ogive.calibrate(frame, dimensions=layout)
        misses = np.abs(square(result, "correlation") - correlations(4))
        covered.append(misses[pairs] < 1.96 * square(result, "correlation_se")[pairs])
    assert 0.92 < np.mean(covered) < 0.98
