"""The likelihood equations of a measure on known items, and their roots: the MLE and the WLE.

`RawScoreEquations` are those of persons under a Rasch model; other models have `maxima.py`.
`ResponseSets` hold for any model, and serve to move an item among known persons.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ogive.irt.bank import WIDEST_LOGIT
from ogive.irt.design.score_groups import Block, ScoreGroups
from ogive.irt.models.categories import score_axis
from ogive.irt.models.item_model import ItemModel
from ogive.irt.scoring.roots import TINY, ItemSets, advance, find_roots
from ogive.numerics.arrays import Flags, Floats, Ints, run_sums, starts_of

# Zero and perfect scores move inward by this much for maximum likelihood, as in Winsteps.
EXTREME_ADJUSTMENT = 0.3
# Where a likelihood dips, a step takes this share of the information as its curvature.
_LEAST_CURVATURE = 1e-3
_NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Measures:
    """A measure and its standard error for each group.

    held: for MLEs of patterns, True where a limit stands in for the likelihood's own peak.
    """

    values: Floats
    errors: Floats
    held: Flags | None = None

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        parts = list(parts)
        values, errors = np.hstack([(part.values, part.errors) for part in parts])
        held = [part.held for part in parts if part.held is not None]
        return cls(values, errors, np.concatenate(held) if held else None)


def adjusted(scores: Floats, maxima: Floats) -> Floats:
    """The scores, with extreme ones moved inward."""
    margin = np.minimum(EXTREME_ADJUSTMENT, maxima / 2)
    return scores.clip(margin, maxima - margin)


class RawScoreEquations:
    """The equations of one block's groups, whose derivatives are the cumulants of the raw score."""

    def __init__(self, model: ItemModel, groups: ScoreGroups, block: Block) -> None:
        self.model, self.cells = model, block.cells
        self.raw, self.maxima = groups.raw[block.groups], groups.maximum[block.groups]

    def rough(self) -> Floats:
        """Starting values by the normal approximation."""
        cells, maxima, scores = self.cells, self.maxima, adjusted(self.raw, self.maxima)
        locations = self.model.measures[cells.items]
        mean = run_sums(locations, cells.starts) / cells.lengths
        variance = run_sums(locations**2, cells.starts) / cells.lengths - mean**2
        expansion = np.sqrt(cells.lengths / maxima + variance / 2.9)
        return np.asarray(mean + expansion * np.log(scores / (maxima - scores)))

    def _solve(self, start: Floats | None, order: int) -> tuple[ItemSets, Floats, Floats]:
        sets = ItemSets(self.model.cumulative.take(self.cells.items, axis=1), self.cells.lengths)
        start = self.rough() if start is None else start
        return sets, *sets.solve_scores(adjusted(self.raw, self.maxima), self.maxima, start, order)

    def mle(self, start: Floats | None = None) -> Measures:
        _, measures, cumulants = self._solve(start, order=2)
        return Measures(measures, cumulants[1] ** -0.5)

    def mle_and_wle(self) -> tuple[Measures, Measures]:
        (sets, mle, at_mle), raw = self._solve(None, order=4), self.raw
        wle_information = np.empty(len(raw))

        def newton_step(measures: Floats, unsolved: Flags) -> Floats:
            cumulants = np.array(sets.cumulants(measures, unsolved, 4))
            step = _warm_step(raw[unsolved], cumulants)
            wle_information[unsolved] = advance(cumulants, step)[1]
            return step

        wle = find_roots(newton_step, mle + _warm_step(raw, at_mle).clip(-1, 1))
        return Measures(mle, at_mle[1] ** -0.5), Measures(wle, wle_information**-0.5)


def _warm_step(raw: Floats, cumulants: Floats) -> Floats:
    expected, information, third, fourth = cumulants
    skew = third / information
    slope = information - (fourth / information - skew**2) / 2
    # In a wide gap between items the weighted likelihood dips; the step must still go uphill.
    step: Floats = (raw - expected + skew / 2) / np.maximum(slope, _LEAST_CURVATURE * information)
    return step


def person_equations(model: ItemModel, groups: ScoreGroups, block: Block) -> RawScoreEquations:
    return RawScoreEquations(model, groups, block)


@dataclass(frozen=True, eq=False)
class ResponseSets:
    """Sets of responses laid end to end, each with one unknown to add to its cells' measures.

    items, measures: (cells,). counts: (categories, cells). lengths: the cells in each set.
    """

    model: ItemModel
    items: Ints
    measures: Floats
    counts: Floats
    lengths: Ints

    def moved_inward(self) -> Self:
        """With a little of each extreme set's weight at the other end, to adjust its score."""
        starts, weights = starts_of(self.lengths), self.counts.sum(axis=0)
        scores, top = score_axis(self.counts), self.model.categories.top[self.items]
        raw = run_sums((self.counts * scores).sum(axis=0), starts)
        maxima = run_sums(weights * top, starts)
        gain = adjusted(raw, maxima) - raw
        share = np.repeat(np.abs(gain) / np.maximum(raw, maxima - raw), self.lengths)
        other_end = scores == np.where(np.repeat(gain, self.lengths) > 0, top, 0)
        return replace(self, counts=(1 - share) * self.counts + share * weights * other_end)

    def solve(self, start: Floats) -> Measures:
        """The unknowns that maximise the likelihood."""

        def newton_step(values: Floats, unsolved: Flags) -> Floats:
            rise, information = self._equation(values, unsolved)
            curvature = (rise - self._equation(values + _NUDGE, unsolved)[0]) / _NUDGE
            step: Floats = rise / np.maximum(curvature, _LEAST_CURVATURE * information)
            # Where low scores can be had by guessing, a likelihood may rise without end.
            return step.clip(-WIDEST_LOGIT - values, WIDEST_LOGIT - values)

        roots = find_roots(newton_step, start)
        information = self._equation(roots, np.ones(len(roots), bool))[1]
        return Measures(roots, information**-0.5)

    def _equation(self, values: Floats, chosen: Flags) -> tuple[Floats, Floats]:
        """Each chosen set's derivative of the log-likelihood, and its information."""
        cells, starts = np.repeat(chosen, self.lengths), starts_of(self.lengths[chosen])
        items, counts = self.items[cells], self.counts[:, cells]
        measures = self.measures[cells] + np.repeat(values, self.lengths[chosen])
        first, _ = self.model.derivatives(items, measures)
        expected = self.model.chances(items, measures) * counts.sum(axis=0)

        def total(terms: Floats) -> Floats:
            return run_sums(terms.sum(axis=0), starts)

        return total(counts * first), np.maximum(total(expected * first**2), TINY)
