"""The strata of persons of the same ability, within which two classes are compared."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ogive.irt.checks import evidence
from ogive.irt.checks.dif_limits import LEAST_RESPONSES
from ogive.irt.checks.dif_mantel import Matched, Tables, compare
from ogive.irt.checks.view import FitView
from ogive.irt.design.score_groups import ScoreGroups, item_sums
from ogive.irt.models.categories import form_and_score
from ogive.irt.scoring.person_measures import likeliest_measures
from ogive.numerics.arrays import Floats, Ints, totals

_SLICE = 0.2


class _Strata:
    """A table for each item among the groups of one level. measures: those of the groups."""

    def __init__(self, groups: ScoreGroups, levels: Ints, measures: Floats) -> None:
        self.groups, design = groups, groups.design
        keys = np.repeat(levels, design.lengths) * design.n_items + design.items
        self._of_cell, distinct = pd.factorize(keys)
        self.items = distinct % design.n_items
        weights = groups.weight + 1e-12  # a level may hold only persons of no weight
        of_level = totals(levels, weights * measures) / totals(levels, weights)
        self.measures = of_level[distinct // design.n_items]

    def summed(self, by_block: Sequence[Floats]) -> Floats:
        """(categories, tables), from each block's (categories, cells)."""
        return item_sums(np.hstack(by_block), self._of_cell, len(self.items))

    def tables(self, weights: Floats) -> Floats:
        return self.summed([block.tally(weights) for block in self.groups.blocks])

    def test(self, counts: list[Floats]) -> Matched:
        return compare(Tables(counts, self.items, self.measures), self.groups.design.n_items)


class Tallied(NamedTuple):
    """The responses of one class.

    Attributes:
        weights: (persons,) 0 outside the class.
        tables: (categories, tables) its counts in each stratum.
        responses: (items,) their weight.
        shift: (items,) how far each item moves for this class alone, in logits.
        information: (items,) on that shift.
    """

    weights: Floats
    tables: Floats
    responses: Floats
    shift: Floats
    information: Floats


class Matching:
    """The persons of one calibration, matched on ability.

    Equal items and raw score is an exact match under the model. Where few persons share those, a
    thin slice of the measures stands in.
    """

    def __init__(self, fit: FitView) -> None:
        self.fit, groups = fit, fit.groups
        # The estimation's own groups also part populations, which may be the very classes.
        levels = pd.factorize(form_and_score(groups.matrix)[groups.member])[0]
        self.is_exact = (
            np.ptp(groups.matrix.forms[groups.member]) == 0
            or 10 * (levels.max() + 1) <= groups.weight.sum()
        )
        self.strata = (
            _Strata(groups, levels, evidence.measures(fit)) if self.is_exact else self._slices
        )

    @cached_property
    def _slices(self) -> _Strata:
        levels = np.unique_inverse(evidence.measures(self.fit) // _SLICE)[1]
        return _Strata(self.fit.groups, levels, evidence.measures(self.fit))

    def test(self, reference: Tallied, focal: Tallied, moments: Sequence[Floats] = ()) -> Matched:
        """Compare two classes. moments: along a number, the further weights of `compare`."""
        strata, weights = self.strata, [reference.weights, focal.weights, *moments]
        found = strata.test([reference.tables, focal.tables, *map(strata.tables, moments)])
        comparable = np.minimum(reference.responses, focal.responses) >= LEAST_RESPONSES
        common = reference.responses * focal.responses > 0
        if not self.is_exact or not comparable.any():
            return found
        # A split item, or a booklet for each class, would leave nobody with a match.
        if (reference.responses + focal.responses)[~common].any():
            rows = np.flatnonzero(sum(weights))
            matrix = self.fit.groups.matrix.take(rows).keep_items(common)
            groups = ScoreGroups(matrix, self.fit.categories)
            measures = likeliest_measures(self.fit.uncorrected, groups).values
            strata = _Strata(groups, np.arange(len(groups)), measures)
            found = strata.test([strata.tables(by_person[rows]) for by_person in weights])
        if (unmatched := comparable & np.isnan(found.chi_square)).any():
            in_slices = self._slices.test([*map(self._slices.tables, weights)])
            found = Matched(*np.where(unmatched, in_slices, found))
        return found
