"""A group's statistics for each plausible value, and how each replicate moves them.

Every statistic is a function of weighted totals, so that all replicates cost one matrix product.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import ndtri

from ogive.numerics.arrays import Floats, Ints
from ogive.studies.surveys.replicates import Design

_Z = float(ndtri(0.975))
_AS_ONE_CLUSTER = 0.9


@dataclass(frozen=True, eq=False, kw_only=True)
class Replicated:
    """Statistics of one group.

    Attributes:
        names: Of the statistics.
        estimates: (statistics, values), one for each plausible value.
        replicates: The numbers of those that bear on the group.
        deviations: (replicates, statistics, values), whose squares add up to sampling variances.
        persons: How many rows they rest on.
        degrees_of_freedom: Of those variances.
    """

    names: list[str]
    estimates: Floats
    replicates: Ints
    deviations: Floats
    persons: int
    degrees_of_freedom: float

    @property
    def variances(self) -> Floats:
        """(statistics, values); NaN where the design cannot show any."""
        if self.degrees_of_freedom < 1:
            return np.full(self.estimates.shape, np.nan)
        return np.asarray(np.einsum("rsv,rsv->sv", self.deviations, self.deviations))

    def first(self, count: int) -> Self:
        """The first few statistics alone."""
        return replace(
            self,
            names=self.names[:count],
            estimates=self.estimates[:count],
            deviations=self.deviations[:, :count].copy(),
        )

    def minus(self, other: Replicated) -> Replicated:
        """The differences from another group, with which it may share schools."""
        replicates = np.union1d(self.replicates, other.replicates)
        deviations = np.zeros((len(replicates), *self.estimates.shape))
        deviations[np.searchsorted(replicates, self.replicates)] = self.deviations
        deviations[np.searchsorted(replicates, other.replicates)] -= other.deviations
        return Replicated(
            names=[f"{name}_difference" for name in self.names],
            estimates=self.estimates - other.estimates,
            replicates=replicates,
            deviations=deviations,
            persons=self.persons + other.persons,
            degrees_of_freedom=min(self.degrees_of_freedom, other.degrees_of_freedom),
        )


def _replicated(
    names: list[str],
    design: Design,
    rows: Ints,
    count: int,
    columns_of: Callable[[int], Sequence[Floats]],
    from_means: Callable[[Floats], Floats],
) -> Replicated:
    """Statistics that follow from the weighted means of some columns.

    count: of plausible values. columns_of: gives the columns for one of them.
    from_means: (replicates, columns) -> (replicates, statistics).
    """
    estimates, deviations = [], []
    for value in range(count):
        columns = np.array([np.ones(len(rows)), *columns_of(value)]).T.copy()
        whole, changes = design.weights[rows] @ columns, design.changes(rows, columns)
        totals = np.vstack([whole, whole + changes.totals])
        # A replicate that drops the whole group leaves its error unknown.
        totals[totals[:, 0] <= 1e-9 * whole[0]] = np.nan
        with np.errstate(invalid="ignore", divide="ignore"):
            found = from_means(totals[:, 1:] / totals[:, :1])
        estimates.append(found[0])
        deviations.append((found[1:] - found[0]) * np.sqrt(changes.factors)[:, None])
    # About 1 / k for a group in k clusters. In one, replicates move all its weights alike.
    concentration = changes.factors @ (changes.totals[:, 0] / whole[0]) ** 2
    freedom = design.degrees_of_freedom(len(changes.numbers))
    return Replicated(
        names=names,
        estimates=np.stack(estimates, axis=-1),
        replicates=changes.numbers,
        deviations=np.stack(deviations, axis=-1),
        persons=len(rows),
        degrees_of_freedom=freedom if concentration < _AS_ONE_CLUSTER else 0,
    )


class _Distribution:
    """One plausible value's weighted distribution."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        order = np.argsort(values)
        self.values, self.shares = values[order], weights[order].cumsum() / weights.sum()

    def quantiles(self, shares: Floats) -> Floats:
        """The least values at or below which these shares lie."""
        places = np.searchsorted(self.shares, shares - 1e-12)
        return self.values[np.minimum(places, len(self.values) - 1)]

    def steepness(self, shares: Floats, errors: Floats) -> Floats:
        """The quantiles' rise for each unit of share, across the shares' 95% intervals."""
        low, high = (np.clip(shares + side * _Z * np.nan_to_num(errors), 0, 1) for side in (-1, 1))
        width = np.where(high - low > 1e-8, high - low, np.nan)
        return np.asarray((self.quantiles(high) - self.quantiles(low)) / width)


def _level_names(cuts: Floats) -> list[str]:
    spelled = [f"{cut:g}" for cut in cuts]
    return [
        *(f"percent_below_{cut}" for cut in spelled[:1]),
        *(f"percent_{low}_to_{high}" for low, high in pairwise(spelled)),
        *(f"percent_{cut}_or_more" for cut in spelled),
    ]


def describe(
    design: Design, rows: Ints, values: Floats, percentiles: Floats, cuts: Floats
) -> Replicated:
    """The mean, the SD, the percentiles, and the percent at each level. values: (values, rows).

    The error of a percentile is Woodruff's: that of the share below it, carried to the scale.
    Finding it anew in each replicate would be erratic, and under the jackknife inconsistent.
    """
    centre, shares = float(values.mean()), percentiles / 100
    distributions = [_Distribution(drawn, design.weights[rows]) for drawn in values]
    quantiles = np.array([distribution.quantiles(shares) for distribution in distributions])
    of_percentiles = slice(2, 2 + len(shares))

    def columns_of(value: int) -> list[Floats]:
        drawn = values[value]
        above = [drawn > quantile for quantile in quantiles[value]]
        return [drawn - centre, (drawn - centre) ** 2, *above, *(drawn >= cut for cut in cuts)]

    def from_means(means: Floats) -> Floats:
        reaching = 100 * means[:, of_percentiles.stop :]
        levels = -np.diff(reaching, axis=1, prepend=100)
        sds = np.sqrt(np.maximum(means[:, 1] - means[:, 0] ** 2, 0))
        parts = [means[:, 0] + centre, sds, means[:, of_percentiles], levels, reaching]
        return np.column_stack(parts)

    names = ["mean", "sd", *(f"p{percent:g}" for percent in percentiles), *_level_names(cuts)]
    found = _replicated(names, design, rows, len(values), columns_of, from_means)
    errors = np.sqrt(found.variances[of_percentiles])
    at_or_below = 1 - found.estimates[of_percentiles]
    found.estimates[of_percentiles] = quantiles.T
    for value, distribution in enumerate(distributions):
        steepness = distribution.steepness(at_or_below[:, value], errors[:, value])
        found.deviations[:, of_percentiles, value] *= steepness
    return found


def correlate(design: Design, rows: Ints, first: Floats, second: Floats) -> Replicated:
    """Pearson's correlation, of the first value with the first, and so on. Each: (values, rows)."""
    xs, ys = np.broadcast_arrays(first - first.mean(), second - second.mean())

    def columns_of(value: int) -> list[Floats]:
        x, y = xs[value], ys[value]
        return [x, y, x * x, y * y, x * y]

    def from_means(means: Floats) -> Floats:
        x, y, xx, yy, xy = means.T
        return np.asarray((xy - x * y) / np.sqrt((xx - x * x) * (yy - y * y)))[:, None]

    return _replicated(["correlation"], design, rows, len(xs), columns_of, from_means)


def regress(
    design: Design, rows: Ints, values: Floats, predictors: Floats, terms: Sequence[str]
) -> Replicated:
    """The slopes of a linear regression. values: (values, rows). predictors: (terms, rows).

    They are NaN in a group, or a replicate, where one term follows from the others.
    """
    spreads = np.where(np.ptp(predictors, axis=1) > 0, predictors.std(axis=1), 1)
    xs = (predictors - predictors.mean(axis=1, keepdims=True)) / spreads[:, None]
    count, products = len(xs), [a * b for a in xs for b in xs]

    def columns_of(value: int) -> list[Floats]:
        y = values[value] - values[value].mean()
        return [y, *xs, *(xs * y), *products]

    def from_means(means: Floats) -> Floats:
        y, x, xy, xx = np.split(np.nan_to_num(means), [1, 1 + count, 1 + 2 * count], axis=1)
        covariances = xx.reshape(-1, count, count) - x[:, :, None] * x[:, None, :]
        is_singular = np.linalg.eigvalsh(covariances)[:, 0] < 1e-10
        covariances[is_singular] = np.eye(count)
        slopes = np.linalg.solve(covariances, (xy - x * y)[:, :, None])[:, :, 0]
        return np.where(is_singular[:, None], np.nan, slopes / spreads)

    names = [f"coefficient_{term}" for term in terms]
    return _replicated(names, design, rows, len(values), columns_of, from_means)
