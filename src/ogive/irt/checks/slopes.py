"""A model with a slope for each item, fitted to a sample only to explain a calibration's misfit.

It is the generalised partial credit model, for persons from a standard normal population.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from ogive.irt.checks.view import FitView
from ogive.irt.models.categories import central_moments, score_axis
from ogive.irt.models.partial_credit import probabilities
from ogive.numerics.arrays import Flags, Floats, Ints, Matrix, ratio

_NODES = np.linspace(-4.5, 4.5, 37)
_PRIOR = softmax(-(_NODES**2) / 2)
_MOST_ITERATIONS, _TOLERANCE = 200, 1e-3
# A weak normal prior about the start keeps the items of a small class finite.
_PRIOR_PRECISION = 0.25
_HIGHEST_CORRELATION = 0.9999


@dataclass(frozen=True, eq=False)
class Sample:
    """Some persons' responses, and the calibration's values to start from.

    Attributes:
        rows: (persons,) their rows in the data.
        chosen: (persons, categories x items) 1 for each response.
        weights: (persons,) they add up to the effective number of persons.
        used: (categories, items) False for a category that has no probability.
        start: (categories, items) the slope, then the intercept of each score above 0.
    """

    rows: Ints
    chosen: Matrix
    weights: Floats
    used: Flags
    start: Floats

    def of_items(self, items: Flags) -> Sample:
        columns = np.flatnonzero(np.tile(items, len(self.used)))
        return replace(
            self,
            chosen=self.chosen[:, columns],
            used=self.used[:, items],
            start=self.start[:, items],
        )

    def without(self, persons: Flags) -> Sample:
        """The sample with no weight on these persons, who are flagged by their row of the data."""
        return replace(self, weights=self.weights * ~persons[self.rows])


@dataclass(frozen=True, eq=False)
class SlopeFit:
    """The estimates of the model with slopes.

    Attributes:
        values: Laid out as `Sample.start`.
        errors: (items,) of the slopes, roughly.
        likelihoods: (persons, nodes) up to a factor for each person.
        measures: (persons,) posterior means.
    """

    values: Floats
    errors: Floats
    likelihoods: Floats
    measures: Floats

    @property
    def slopes(self) -> Floats:
        return np.asarray(self.values[0])


def draw_sample(fit: FitView, items: Ints) -> Sample:
    """Some persons' responses to these items."""
    model, rows = fit.model, fit.sample_rows()
    matrix, used = fit.groups.matrix.take(rows), model.categories.used[:, items]
    column = np.full(matrix.n_items, -1)
    column[items] = np.arange(len(items))
    kept = column[matrix.items] >= 0
    slots = matrix.scores[kept].astype(int) * len(items) + column[matrix.items[kept]]
    chosen = sparse.csr_array(
        (np.ones(len(slots)), (matrix.persons_of_responses()[kept], slots)), (len(rows), used.size)
    )
    weights = np.ones(len(rows))
    if fit.sampling_weights is not None:
        weights = fit.sampling_weights[rows]
        weights = weights * weights.sum() / (weights @ weights)
    units = fit.units
    mean = units.logit(np.array(fit.estimation.population_mean))
    slopes, sd = model.slopes[items], np.sqrt(fit.estimation.population_variance) / abs(units.unit)
    cumulative = np.pad(model.steps[:, items].cumsum(axis=0), [(1, 0), (0, 0)])
    start = np.where(used, slopes * (score_axis(cumulative) * mean - cumulative), 0)
    start[0] = slopes * np.fmax(sd, 0.3)
    return Sample(rows, chosen, weights, used, start)


def _cumulative(sample: Sample, values: Floats) -> Floats:
    """(categories, items) as `ItemModel.cumulative`."""
    return np.where(sample.used, -np.vstack([np.zeros(values.shape[1]), values[1:]]), np.inf)


def _derivatives(counts: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """The gradient (items, values) and information (items, values, values) of expected counts."""
    persons, scores = counts.sum(axis=0), score_axis(chances)
    deviations = (scores - (scores * chances).sum(axis=0)) * _NODES
    due = persons * chances
    gradient = (counts - due).sum(axis=2).T
    gradient[:, 0] = (counts * deviations).sum(axis=(0, 2))
    information = -due.transpose(1, 0, 2) @ chances.transpose(1, 2, 0)
    information += due.sum(axis=2).T[:, :, None] * np.eye(len(counts))
    information[:, 0, :] = information[:, :, 0] = (due * deviations).sum(axis=2).T
    information[:, 0, 0] = (due * deviations**2).sum(axis=(0, 2))
    return gradient, information


def fit_slopes(sample: Sample) -> SlopeFit:
    """Fit the model by EM, with one Newton step for each item in a cycle."""
    values, ridge = sample.start.copy(), _PRIOR_PRECISION * np.eye(len(sample.used))
    for _ in range(_MOST_ITERATIONS):
        chances = probabilities(_cumulative(sample, values)[..., None], np.outer(values[0], _NODES))
        logs = sample.chosen @ np.log(chances.clip(1e-300)).reshape(-1, len(_NODES))
        likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True))
        posteriors = likelihoods * _PRIOR * (sample.weights / (likelihoods @ _PRIOR))[:, None]
        counts = (sample.chosen.T @ posteriors).reshape(chances.shape)
        gradient, information = _derivatives(counts, chances)
        gradient -= _PRIOR_PRECISION * (values - sample.start).T
        step = np.linalg.solve(information + ridge, gradient[:, :, None])[:, :, 0].T
        values += step / np.abs(step).max(axis=0).clip(1)
        if np.abs(step).max() < _TOLERANCE:
            break
    # The expected counts treat the measures as known. Only their reliable share is.
    total = sample.weights.sum()
    means = posteriors @ _NODES / posteriors.sum(axis=1).clip(1e-300)
    reliability = max(sample.weights @ means**2 / total, 0.05)
    errors = np.sqrt(np.linalg.inv(information + ridge)[:, 0, 0]) / min(reliability, 1)
    return SlopeFit(values, errors, likelihoods, means)


def latent_correlation(sample: Sample, one: Flags, other: Flags) -> tuple[float, float]:
    """The correlation of the traits behind two sets of items, and its likelihood ratio against 1.

    Each set has its own slopes, so unequal ones do not lower it, and nor does measurement error.
    """
    first, second = (fit_slopes(sample.of_items(items)).likelihoods for items in (one, other))

    def deviance(r: float) -> float:
        given_first = softmax(-((_NODES - r * _NODES[:, None]) ** 2) / (2 - 2 * r**2), axis=1)
        chances = (first @ (_PRIOR[:, None] * given_first) * second).sum(axis=1)
        return float(-2 * sample.weights @ np.log(chances.clip(1e-300)))

    bounds = (-_HIGHEST_CORRELATION, _HIGHEST_CORRELATION)
    best = minimize_scalar(deviance, bounds=bounds, options={"xatol": 1e-3})
    return float(best.x), max(deviance(_HIGHEST_CORRELATION) - float(best.fun), 0)


def q3_with_slopes(sample: Sample, fit: SlopeFit, first: Ints, second: Ints) -> Floats:
    """For these pairs of items, the correlation of the residuals that this model leaves."""
    persons, slots = sample.chosen.nonzero()
    scores, items = np.divmod(slots, len(fit.slopes))
    chances = probabilities(
        _cumulative(sample, fit.values)[:, items], fit.slopes[items] * fit.measures[persons]
    )
    roots = np.sqrt(sample.weights[persons])
    residuals = (scores - central_moments(chances, 1)[0]) * roots
    table, squared, given = (
        sparse.csr_array((values, (persons, items)), (len(fit.measures), len(fit.slopes)))
        for values in (residuals, residuals**2, np.ones(len(items)))
    )
    products, squares = (table.T @ table).toarray(), (squared.T @ given).toarray()
    return ratio(products, np.sqrt(squares * squares.T))[first, second]
