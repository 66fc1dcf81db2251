"""The two ways in which ordered categories follow from logits, before any guessing.

Both take `tilts`, each a slope times a measure, and `intercepts` (categories - 1, items), each a
slope times a step. On a right/wrong item they are the same curve.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit

from ogive.irt.models.categories import Categories, central_moments, score_axis, tails
from ogive.irt.models.partial_credit import probabilities, probabilities_and_normaliser
from ogive.numerics.arrays import Floats, Ints

# Of graded thresholds that a trial step of the search has put out of order.
_NARROWEST_GAP = 1e-100


@dataclass(frozen=True, eq=False)
class Adjacent:
    """Partial credit: each logit compares a category with the one below it."""

    categories: Categories
    intercepts: Floats

    @cached_property
    def _cumulative(self) -> Floats:
        sums = np.zeros(self.categories.used.shape)
        np.cumsum(self.intercepts, axis=0, out=sums[1:])
        return np.where(self.categories.used, sums, np.inf)

    def chances(self, items: Ints, tilts: Floats) -> Floats:
        return probabilities(self._cumulative.take(items, axis=1), tilts)

    def log_chances(self, items: Ints, tilts: Floats) -> Floats:
        cumulative = self._cumulative.take(items, axis=1)
        normalisers = probabilities_and_normaliser(cumulative, tilts)[1]
        return score_axis(cumulative) * tilts - normalisers - cumulative

    def derivatives(self, items: Ints, tilts: Floats) -> tuple[Floats, Floats]:
        """The first and second derivative of `log_chances` in the tilt."""
        chances = self.chances(items, tilts)
        expected, variance = central_moments(chances, 2)
        return score_axis(chances) - expected, np.broadcast_to(-variance, chances.shape)

    def gradients(self, items: Ints, tilts: Floats) -> Floats:
        """(steps, categories, ...): the derivative of `log_chances` in each intercept."""
        chances = self.chances(items, tilts)
        passing = tails(chances)[:, None]
        gradients: Floats = passing - (score_axis(chances) > score_axis(passing))
        return gradients


@dataclass(frozen=True, eq=False)
class Cumulative:
    """Graded responses: each logit compares all the higher scores with all the lower ones."""

    categories: Categories
    intercepts: Floats

    @cached_property
    def _bounds(self) -> Floats:
        """(categories + 1, items): category k lies between rows k and k + 1."""
        inner = np.where(self.categories.has_step, self.intercepts, np.inf)
        return np.pad(inner, [(1, 1), (0, 0)], constant_values=(-np.inf, np.inf))

    @cached_property
    def _widths(self) -> Floats:
        """The chance of a category over the product of those of passing below and above it."""
        bounds, used = self._bounds, self.categories.used
        gaps = np.subtract(bounds[1:], bounds[:-1], out=np.zeros(used.shape), where=used)
        return np.where(used, -np.expm1(-np.maximum(gaps, _NARROWEST_GAP)), 0)

    def _logits(self, items: Ints, tilts: Floats) -> Floats:
        return tilts - self._bounds.take(items, axis=1)

    # As products, the chances keep their precision in the tails, which differences would lose.

    def chances(self, items: Ints, tilts: Floats) -> Floats:
        logits = self._logits(items, tilts)
        chances: Floats = expit(logits[:-1]) * expit(-logits[1:]) * self._widths.take(items, axis=1)
        return chances

    def log_chances(self, items: Ints, tilts: Floats) -> Floats:
        logits, widths = self._logits(items, tilts), self._widths.take(items, axis=1)
        log_widths = np.log(widths, out=np.full(widths.shape, -np.inf), where=widths > 0)
        logs: Floats = log_expit(logits[:-1]) + log_expit(-logits[1:]) + log_widths
        return logs

    def derivatives(self, items: Ints, tilts: Floats) -> tuple[Floats, Floats]:
        """The first and second derivative of `log_chances` in the tilt."""
        passing: Floats = expit(self._logits(items, tilts))
        rises = passing * (1 - passing)
        return 1 - passing[:-1] - passing[1:], -rises[:-1] - rises[1:]

    def gradients(self, items: Ints, tilts: Floats) -> Floats:
        """(steps, categories, ...): the derivative of `log_chances` in each intercept."""
        passing: Floats = expit(self._logits(items, tilts))
        widths = self._widths.take(items, axis=1)
        narrowness = np.divide(1 - widths, widths, out=np.zeros(widths.shape), where=widths > 0)
        gradients = np.zeros((len(widths) - 1, len(widths), *passing.shape[1:]))
        for step, of_step in enumerate(gradients):
            of_step[step] = passing[step + 1] + narrowness[step]
            of_step[step + 1] = passing[step + 1] - 1 - narrowness[step + 1]
        return gradients


@dataclass(frozen=True, eq=False)
class Both:
    """A test with items of each kind. `categories.graded` says which is which."""

    adjacent: Adjacent
    cumulative: Cumulative

    def _chosen(self, items: Ints, adjacent: Floats, cumulative: Floats) -> Floats:
        return np.where(self.adjacent.categories.is_graded[items], cumulative, adjacent)

    def chances(self, items: Ints, tilts: Floats) -> Floats:
        return self._chosen(
            items, self.adjacent.chances(items, tilts), self.cumulative.chances(items, tilts)
        )

    def log_chances(self, items: Ints, tilts: Floats) -> Floats:
        return self._chosen(
            items,
            self.adjacent.log_chances(items, tilts),
            self.cumulative.log_chances(items, tilts),
        )

    def derivatives(self, items: Ints, tilts: Floats) -> tuple[Floats, Floats]:
        adjacent = self.adjacent.derivatives(items, tilts)
        cumulative = self.cumulative.derivatives(items, tilts)
        return (
            self._chosen(items, adjacent[0], cumulative[0]),
            self._chosen(items, adjacent[1], cumulative[1]),
        )

    def gradients(self, items: Ints, tilts: Floats) -> Floats:
        return self._chosen(
            items, self.adjacent.gradients(items, tilts), self.cumulative.gradients(items, tilts)
        )


type Link = Adjacent | Cumulative | Both


def link_of(categories: Categories, intercepts: Floats) -> Link:
    """The plainest link that serves all these items."""
    adjacent, cumulative = Adjacent(categories, intercepts), Cumulative(categories, intercepts)
    graded = categories.is_graded[categories.top > 1]
    if not graded.any():
        return adjacent
    return cumulative if graded.all() else Both(adjacent, cumulative)
