"""How far a group moved between two sittings, in its own standard deviations.

Each statistic comes with every person's influence on it, from which its error follows. The same
persons sat twice, so their influences at the two sittings partly cancel.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax, stdtrit

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Units
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats, Ints, ratio

_LEAST_PERSONS = 10
# So many give an effect size to about .01.
_MOST_PERSONS = 20_000
_NODES, _MARGIN = 301, 6.0
# A true SD must be this many errors above 0 to serve as a unit.
_SURE_SPREAD = 2


@dataclass(frozen=True, eq=False)
class _Estimate:
    """A statistic, and (persons,) what each adds to its sampling error."""

    value: float
    influences: Floats

    @property
    def error(self) -> float:
        count = len(self.influences)
        return float(np.sqrt(ratio(count * (self.influences @ self.influences), count - 1)))

    def less(self, other: _Estimate) -> _Estimate:
        return _Estimate(self.value - other.value, self.influences - other.influences)

    def times(self, factor: float) -> _Estimate:
        return _Estimate(factor * self.value, factor * self.influences)

    def over(self, other: _Estimate) -> _Estimate:
        quotient = float(ratio(self.value, other.value))
        return _Estimate(
            quotient, ratio(self.influences - quotient * other.influences, other.value)
        )


def effect_sizes(
    model: ItemModel, units: Units, sittings: list[ScoreMatrix], measures: list[Floats]
) -> list[dict[str, str | float]]:
    """The rows of the table of that name. measures: each sitting's WLEs, in the reported units."""
    before, after = measures
    change, spread = _observed(after - before)
    count = len(before)
    true_change = true_sd = unknown = _unknown(count)
    is_enough = count >= _LEAST_PERSONS
    if is_enough:
        true_change, true_sd = _true(model, sittings, [units.logit(found) for found in measures])
        true_change, true_sd = true_change.times(units.unit), true_sd.times(abs(units.unit))
    statistics = {
        "effect size": true_change.over(true_sd).times(_small_sample_factor(true_sd)),
        "true mean change": true_change,
        "true SD before": true_sd,
        "observed mean change": change,
        "observed effect size": change.over(_observed(before)[1]) if is_enough else unknown,
        "standardised response mean": change.over(spread) if is_enough else unknown,
    }
    reach = float(stdtrit(count - 1, 0.975))
    return [
        {
            "statistic": name,
            "estimate": found.value,
            "se": found.error,
            "low": found.value - reach * found.error,
            "high": found.value + reach * found.error,
        }
        for name, found in statistics.items()
    ]


def _unknown(count: int) -> _Estimate:
    return _Estimate(np.nan, np.full(count, np.nan))


def _true(
    model: ItemModel, sittings: list[ScoreMatrix], logits: list[Floats]
) -> tuple[_Estimate, _Estimate]:
    """The change in the mean of the true measures, and their SD before."""
    rows: Ints = np.random.default_rng(0).permutation(len(logits[0]))[:_MOST_PERSONS]
    nodes = np.linspace(np.min(logits) - _MARGIN, np.max(logits) + _MARGIN, _NODES)
    (first, sd), (second, _) = (
        _population(model, scores.take(rows), nodes, rough)
        for scores, rough in zip(sittings, logits, strict=True)
    )
    is_sure = sd.value > max(_SURE_SPREAD * sd.error, 2 * (nodes[1] - nodes[0]))
    return second.less(first), sd if is_sure else _unknown(len(rows))


def _small_sample_factor(sd: _Estimate) -> float:
    """What takes the bias out of a quotient by this SD. Hedges' factor is its like without error.

    An SD by maximum likelihood runs low, and dividing by a noisy one gives too much on average.
    """
    noise = sd.error / sd.value
    return float(1 / (1 + 1.5 * noise**2 + noise / np.sqrt(2 * len(sd.influences))))


def _observed(values: Floats) -> tuple[_Estimate, _Estimate]:
    """The mean and the SD."""
    count, distances = len(values), values - values.mean()
    sd = float(np.sqrt(ratio(distances @ distances, count - 1)))
    return (
        _Estimate(float(values.mean()), distances / count),
        _Estimate(sd, ratio(distances**2 - values.var(), 2 * sd * count)),
    )


def _population(
    model: ItemModel, scores: ScoreMatrix, nodes: Floats, rough: Floats
) -> tuple[_Estimate, _Estimate]:
    """The mean and SD of the normal distribution of true measures, by maximum likelihood."""
    logs = model.categories.indicators(scores) @ model.answer_logs(nodes).reshape(-1, len(nodes))
    likelihoods = softmax(logs, axis=1) + 1e-300

    def terms(parameters: Floats) -> tuple[Floats, Floats]:
        """Each person's log-likelihood, and its derivatives (persons, 2)."""
        mean, sd = parameters
        z = (nodes - mean) / sd
        prior, slopes = softmax(-(z**2) / 2), np.array([z, z**2]).T / sd
        marginal = likelihoods @ prior
        rises = likelihoods @ (prior[:, None] * (slopes - prior @ slopes))
        return np.log(marginal), rises / marginal[:, None]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        values, rises = terms(parameters)
        return -float(values.mean()), -rises.mean(axis=0)

    spacing, span = nodes[1] - nodes[0], nodes[-1] - nodes[0]
    best = minimize(
        loss,
        np.array([rough.mean(), max(rough.std(), 4 * spacing)]),
        jac=True,
        method="L-BFGS-B",
        bounds=[(nodes[0], nodes[-1]), (spacing, span)],
        options={"ftol": 1e-13, "gtol": 1e-8},
    ).x
    nudges = 1e-4 * np.eye(2)
    curvature = np.array([loss(best + h)[1] - loss(best - h)[1] for h in nudges]) / 2e-4
    rises = terms(best)[1]
    if best[1] <= spacing * 1.001:  # the SD rests on its bound, and so does not move the mean
        curvature = np.diag(np.abs(curvature.diagonal()))
    influences = (rises - rises.mean(axis=0)) @ np.linalg.pinv(curvature) / len(rises)
    # With everyone at one end, the mean could be anywhere beyond it.
    is_placed = rough.min() - _MARGIN / 2 < best[0] < rough.max() + _MARGIN / 2
    mean = _Estimate(float(best[0]), influences[:, 0])
    return mean if is_placed else _unknown(len(rises)), _Estimate(float(best[1]), influences[:, 1])
