"""Many one-dimensional equations solved at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ogive.irt.models.categories import central_moments
from ogive.irt.models.partial_credit import probabilities
from ogive.numerics.arrays import Flags, Floats, Ints, run_sums, starts_of

# The last Newton step is still taken, which leaves an error near the square of this.
SMALL_STEP = 1e-5
_LONGEST_STEP = 2.0
_MOST_ROUNDS = 200
TINY = 1e-150


def find_roots(newton_step: Callable[[Floats, Flags], Floats], start: Floats) -> Floats:
    """Safeguarded Newton iteration. Each root is the same whichever others are solved with it.

    `newton_step(values, unsolved)` gives a step for each unsolved equation, towards its root.
    """
    values = start.copy()
    below, above = np.full(len(start), -np.inf), np.full(len(start), np.inf)
    unsolved = np.ones(len(start), bool)
    for _ in range(_MOST_ROUNDS):
        if not unsolved.any():
            break
        here = values[unsolved]
        step = newton_step(here, unsolved).clip(-_LONGEST_STEP, _LONGEST_STEP)
        low = below[unsolved] = np.where(step > 0, here, below[unsolved])
        high = above[unsolved] = np.where(step < 0, here, above[unsolved])
        settled = np.abs(step) < SMALL_STEP
        there = here + step
        overshot = ~settled & ((there <= low) | (there >= high))
        there[overshot] = (low[overshot] + high[overshot]) / 2
        values[unsolved] = there
        unsolved[unsolved] = ~settled & (high - low > SMALL_STEP**2)
    return values


@dataclass(frozen=True, eq=False)
class ItemSets:
    """Sets of items laid end to end, each taken at a measure of its own.

    cumulative: (categories, cells). lengths: the cells in each set. weights: one for each cell.
    """

    cumulative: Floats
    lengths: Ints
    weights: Floats | None = None

    def cumulants(self, measures: Floats, chosen: Flags, order: int) -> list[Floats]:
        """The first cumulants of the chosen sets' raw scores: expectation, information, ..."""
        cumulative, lengths, weights = self.cumulative, self.lengths, self.weights
        if not chosen.all():
            cells = np.repeat(chosen, lengths)
            cumulative, lengths = cumulative.compress(cells, axis=1), lengths[chosen]
            weights = None if weights is None else weights[cells]
        moments = central_moments(probabilities(cumulative, np.repeat(measures, lengths)), order)
        if order == 4:
            moments[3] -= 3 * moments[1] ** 2
        starts = starts_of(lengths)
        sums = [run_sums(m if weights is None else m * weights, starts) for m in moments]
        sums[1] = np.maximum(sums[1], TINY)
        return sums

    def solve_scores(
        self, scores: Floats, maxima: Floats, start: Floats, order: int = 2
    ) -> tuple[Floats, Floats]:
        """The measures at which these scores are expected, and cumulants (order, sets) there."""
        target = np.log(scores / (maxima - scores))
        found = np.empty((order, len(start)))

        def newton_step(measures: Floats, unsolved: Flags) -> Floats:
            cumulants = np.array(self.cumulants(measures, unsolved, order))
            # The log-odds of the expected score is nearly straight, so Newton is quick on it.
            gained = np.maximum(cumulants[0], TINY)
            lost = np.maximum(maxima[unsolved] - gained, TINY)
            slope = cumulants[1] * (1 / gained + 1 / lost)
            step: Floats = (target[unsolved] - np.log(gained / lost)) / slope
            found[:, unsolved] = advance(cumulants, step)
            return step

        return find_roots(newton_step, start), found


def advance(cumulants: Floats, step: Floats) -> Floats:
    """The cumulants after a last, small step: each is the derivative of the one before."""
    cumulants[:-1] += cumulants[1:] * step.clip(-SMALL_STEP, SMALL_STEP)
    return cumulants
