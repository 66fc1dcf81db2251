"""Mantel and Haenszel's test of each item, between two classes of matched persons."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ogive.arrays import Floats, Ints, ratio
from ogive.diagnostics import evidence
from ogive.rasch.estimates import Estimates
from ogive.rasch.groups import ScoreGroups, form_and_score, item_sums
from ogive.rasch.model import score_axis, tails

LEAST_RESPONSES = 10
_SLICE = 0.2


class _Strata:
    """A table for each item among the groups of one level."""

    def __init__(self, groups: ScoreGroups, levels: Ints) -> None:
        self.groups, design = groups, groups.design
        keys = np.repeat(levels, design.lengths) * design.n_items + design.items
        self._of_cell, distinct = pd.factorize(keys)
        self.items = distinct % design.n_items

    def summed(self, by_block: Sequence[Floats]) -> Floats:
        """(categories, tables), from each block's (categories, cells)."""
        return item_sums(np.hstack(by_block), self._of_cell, len(self.items))

    def tables(self, weights: Floats) -> Floats:
        return self.summed([block.tally(weights) for block in self.groups.blocks])

    def test(self, reference: Floats, focal: Floats) -> Floats:
        """From the two classes' tables: (2, items) log odds ratios and chi-squares."""
        return np.array(_mantel(reference, focal, self.items, self.groups.design.n_items))


class Tallied(NamedTuple):
    """A class. weights: of all persons, 0 outside it. The last three fields are by item."""

    weights: Floats
    tables: Floats
    responses: Floats
    shift: Floats
    information: Floats


class Matching:
    """Equal items and raw score is an exact match under the model.

    Where few persons share those, a thin slice of the measures stands in.
    """

    def __init__(self, result: Estimates) -> None:
        self.result, groups = result, result.problem.groups
        # The estimation's own groups also part populations, which may be the very classes.
        levels = pd.factorize(form_and_score(groups.matrix)[groups.member])[0]
        self.is_exact = (
            np.ptp(groups.matrix.forms[groups.member]) == 0
            or 10 * (levels.max() + 1) <= groups.weight.sum()
        )
        self.strata = _Strata(groups, levels) if self.is_exact else self._slices

    @cached_property
    def _slices(self) -> _Strata:
        levels = np.unique_inverse(evidence.measures(self.result) // _SLICE)[1]
        return _Strata(self.result.problem.groups, levels)

    def test(self, reference: Tallied, focal: Tallied) -> Floats:
        found = self.strata.test(reference.tables, focal.tables)
        comparable = np.minimum(reference.responses, focal.responses) >= LEAST_RESPONSES
        weights, common = (
            [reference.weights, focal.weights],
            reference.responses * focal.responses > 0,
        )
        if not self.is_exact or not comparable.any():
            return found
        # A split item, or a booklet for each class, would leave nobody with a match.
        if (reference.responses + focal.responses)[~common].any():
            problem, rows = self.result.problem, np.flatnonzero(reference.weights + focal.weights)
            matrix = problem.groups.matrix.take(rows).keep_items(common)
            groups = ScoreGroups(matrix, problem.structure.categories)
            strata = _Strata(groups, np.arange(len(groups)))
            found = strata.test(*(strata.tables(own[rows]) for own in weights))
        if (unmatched := comparable & np.isnan(found[1])).any():
            found[:, unmatched] = self._slices.test(*map(self._slices.tables, weights))[
                :, unmatched
            ]
        return found


def _mantel(reference: Floats, focal: Floats, items: Ints, n_items: int) -> tuple[Floats, Floats]:
    """Liu and Agresti's common log odds ratio and Mantel's chi-square, from (categories, tables).

    With two categories they are Mantel and Haenszel's, without continuity correction.
    """
    scores, both = score_axis(focal), reference + focal
    of_reference, of_focal, size = reference.sum(axis=0), focal.sum(axis=0), both.sum(axis=0)
    total, squares = (both * scores).sum(axis=0), (both * scores**2).sum(axis=0)
    above_reference, above_focal = tails(reference), tails(focal)
    terms = [
        (focal * scores).sum(axis=0) - ratio(of_focal * total, size),
        ratio(of_reference * of_focal * (size * squares - total**2), size**2 * (size - 1)),
        ratio((above_reference * (of_focal - above_focal)).sum(axis=0), size),
        ratio((above_focal * (of_reference - above_reference)).sum(axis=0), size),
    ]
    usable = (size > 1.5) & (of_reference > 0) & (of_focal > 0)
    surplus, variance, ahead, behind = item_sums(np.where(usable, terms, 0), items, n_items)
    return np.log(ratio(np.where(ahead > 0, ahead, np.nan), behind)), ratio(surplus**2, variance)
