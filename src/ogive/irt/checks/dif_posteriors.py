"""Where the persons of one class lie, judged by the anchor items and the class's own population."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.checks.view import FitView
from ogive.numerics.arrays import Flags, Floats, Ints, totals

_REACH = 6
_FEWEST_NODES, _MOST_NODES = 41, 161
# Keeps the variance of a class of ten from collapsing. A larger class does not feel it.
_TILT_PRECISION = 0.1
# Chances are divided by, and products of smaller ones would be subnormal, and so slow.
_LEAST_ANSWER_LOG, _LEAST_PATTERN_LOG = -100, -300


@dataclass(frozen=True, eq=False, kw_only=True)
class Scale:
    """Nodes on the scale, and what all the classes share at them.

    Attributes:
        sd: That of all the persons.
        powers: (nodes, 2) the standardised measure and half its square. A normal distribution
            times the exponential of a mix of these is normal, with another mean and variance.
        answer_logs: (categories, items, nodes) the log-likelihood of each answer.
        population: (persons,) each one's fitted population.
        log_priors: (populations, nodes) without their constants.
    """

    nodes: Floats
    sd: float
    powers: Floats
    answer_logs: Floats
    population: Ints
    log_priors: Floats

    @classmethod
    def of(cls, fit: FitView) -> Self:
        groups, posteriors = fit.person_groups, fit.posteriors
        population: Ints = np.zeros(len(fit.persons), np.intp)
        if fit.population_names:
            population = fit.persons["group"].cat.codes.to_numpy(np.intp).clip(0)
        first, second = posteriors.values, posteriors.values**2 + posteriors.errors**2
        labels, weights = population[groups.member], groups.weight + 1e-12
        sizes = totals(labels, weights)
        means = totals(labels, weights * first) / sizes
        sds = np.sqrt(totals(labels, weights * second) / sizes - means**2)
        mean = np.average(first, weights=weights)
        sd = float(np.sqrt(np.average(second, weights=weights) - mean**2))
        low, high = (means - _REACH * sds).min(), (means + _REACH * sds).max()
        count = np.clip((high - low) / posteriors.errors.min(), _FEWEST_NODES, _MOST_NODES)
        nodes = np.linspace(low, high, int(count))
        standard = (nodes - mean) / sd
        return cls(
            nodes=nodes,
            sd=sd,
            powers=np.column_stack([standard, standard**2 / 2]),
            answer_logs=fit.model.answer_logs(nodes).clip(_LEAST_ANSWER_LOG),
            population=population,
            log_priors=-(((nodes - means[:, None]) / sds[:, None]) ** 2) / 2,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Placed:
    """The posteriors of one class.

    Attributes:
        weights: (persons,)
        posteriors: (persons, nodes)
        prior_powers: (persons, 2) the means of `Scale.powers` before any answer.
        scores: (persons, 2) the gradient of each one's log-likelihood in the class's population.
        gradient: (2,) that of all of them.
        information: (2, 2) on the class's population.
        density: (nodes,) the share of the class at each.
    """

    weights: Floats
    posteriors: Floats
    prior_powers: Floats
    scores: Floats
    gradient: Floats
    information: Floats
    density: Floats


class Members:
    """The persons of one class, at these rows of the data and with these weights.

    Attributes:
        answers: For each item, its respondents' places among the members, and their scores.
        responses: (items,) their weight.
    """

    def __init__(self, fit: FitView, scale: Scale, rows: Ints, weights: Floats) -> None:
        self.scale, self.weights = scale, weights
        matrix: ScoreMatrix = fit.groups.matrix.take(rows)
        self.answers = matrix.columns()
        self.responses = np.array([weights[persons].sum() for persons, _ in self.answers])
        self._indicators = fit.categories.indicators(matrix)
        self._population: Ints = scale.population[rows]
        self._last: tuple[Flags, Placed] | None = None

    def placed(self, anchors: Flags) -> Placed:
        """The posteriors from these items alone, under the likeliest mean and variance."""
        if self._last is None or not np.array_equal(self._last[0], anchors):
            self._last = anchors, self._place(anchors)
        return self._last[1]

    def _place(self, anchors: Flags) -> Placed:
        scale, weights = self.scale, self.weights
        table = np.where(anchors[:, None], scale.answer_logs, 0).reshape(-1, len(scale.nodes))
        logs = self._indicators @ table + scale.log_priors[self._population]
        logs -= logs.max(axis=1, keepdims=True)
        posteriors = np.exp(logs.clip(_LEAST_PATTERN_LOG, out=logs), out=logs)
        tilt = self._likeliest_tilt(posteriors)
        posteriors *= softmax(tilt).clip(np.exp(_LEAST_ANSWER_LOG))
        posteriors /= posteriors.sum(axis=1, keepdims=True)
        prior_powers = (softmax(scale.log_priors + tilt, axis=1) @ scale.powers)[self._population]
        scores = posteriors @ scale.powers - prior_powers
        return Placed(
            weights=weights,
            posteriors=posteriors,
            prior_powers=prior_powers,
            scores=scores,
            gradient=weights @ scores,
            information=(weights * scores.T) @ scores + _TILT_PRECISION * np.eye(2),
            density=weights @ posteriors / weights.sum(),
        )

    def _likeliest_tilt(self, joint: Floats) -> Floats:
        """(nodes,) what this class adds to the log priors. joint: the priors times likelihoods."""
        powers, priors, size = self.scale.powers, np.exp(self.scale.log_priors), self.weights.sum()
        shares = self.weights / size
        of_population = totals(self._population, shares, len(priors))

        def loss(mix: Floats) -> tuple[float, Floats]:
            factors = softmax(powers @ mix).clip(np.exp(_LEAST_ANSWER_LOG))
            marginals, masses = joint @ factors, priors @ factors
            surplus = factors * ((shares / marginals) @ joint - (of_population / masses) @ priors)
            pull = _TILT_PRECISION * mix / size
            value = of_population @ np.log(masses) - shares @ np.log(marginals) + pull @ mix / 2
            return float(value), pull - surplus @ powers

        return np.asarray(powers @ minimize(loss, np.zeros(2), jac=True, method="BFGS").x)
