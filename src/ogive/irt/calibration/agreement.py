"""How far two calibrations of the same responses agree on the persons."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ogive.irt.calibration.estimates import Estimates
from ogive.numerics.arrays import Floats, ratio


@dataclass(frozen=True, eq=False, kw_only=True)
class Agreement:
    """Each person's EAP under two models, in the first one's units. NaN without responses.

    Models differ in origin and unit, so the second's EAPs take the mean and SD of the first's.

    Attributes:
        errors: Those of `first`.
        weights: 0 without responses.
    """

    first: Floats
    second: Floats
    errors: Floats
    weights: Floats

    @classmethod
    def of(cls, first: Estimates, second: Estimates) -> Self:
        groups, units = first.person_groups, first.bank.units
        weights = np.where(groups.of_person >= 0, groups.person_weights, 0)
        measures = units.measure(groups.for_persons(first.posteriors.values))
        others = units.measure(second.person_groups.for_persons(second.posteriors.values))
        (mean, sd), (other_mean, other_sd) = (_moments(x, weights) for x in (measures, others))
        return cls(
            first=measures,
            second=mean + (others - other_mean) * ratio(sd, other_sd),
            errors=units.error(groups.for_persons(first.posteriors.errors)),
            weights=weights,
        )

    @property
    def change(self) -> float:
        """The root mean square of the changes."""
        return float(np.sqrt(_mean((self.second - self.first) ** 2, self.weights)))

    @property
    def change_over_error(self) -> float:
        """Its square is about the share of error variance that the second model saves, if true."""
        return float(self.change / np.sqrt(_mean(self.errors**2, self.weights)))

    @property
    def correlation(self) -> float:
        return float(1 - ratio(self.change**2, 2 * _moments(self.first, self.weights)[1] ** 2))

    @property
    def share_beyond_error(self) -> float:
        """The share of the persons who move by more than their standard error."""
        return _mean(1.0 * (np.abs(self.second - self.first) > self.errors), self.weights)

    def share_changing_sides(self, passing: float) -> float:
        """The share of the persons who cross a cut, if each model passes this share of them."""
        first, second = (_passed(x, self.weights, passing) for x in (self.first, self.second))
        return _mean(np.abs(first - second), self.weights)


def _mean(values: Floats, weights: Floats) -> float:
    return float(np.average(values[weights > 0], weights=weights[weights > 0]))


def _moments(values: Floats, weights: Floats) -> tuple[float, float]:
    """The mean and the SD."""
    mean = _mean(values, weights)
    return mean, float(np.sqrt(_mean((values - mean) ** 2, weights)))


def _passed(measures: Floats, weights: Floats, passing: float) -> Floats:
    """1 for those in the top share, else 0. Those who tie at its edge each get a fraction."""
    _, level = np.unique_inverse(-np.nan_to_num(measures).round(9))
    sizes = np.bincount(level, weights)
    left = passing * sizes.sum() - (sizes.cumsum() - sizes)
    return np.asarray(ratio(left, sizes).clip(0, 1)[level])
