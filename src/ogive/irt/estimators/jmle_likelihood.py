"""Joint maximum likelihood. Each evaluation solves for the persons, so the terms are the steps."""

from functools import partial, reduce
from operator import iadd

import numpy as np
from scipy import sparse

from ogive.irt.design.parameters import StepIndex
from ogive.irt.design.score_groups import Block, ScoreGroups, item_sums
from ogive.irt.estimators.curvature import (
    Entries,
    Evaluation,
    cross_products,
    curvature_cost,
    narrow_products,
    product_type,
)
from ogive.irt.models.categories import Categories, score_axis, tails
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.partial_credit import probabilities, probabilities_and_normaliser
from ogive.irt.scoring.equations import person_equations
from ogive.irt.scoring.fit_statistics import Points, points_at
from ogive.irt.scoring.roots import TINY
from ogive.numerics.arrays import Floats, Ints, Matrix, add_up


class JointLikelihood:
    """The likelihood of the steps, with each person at their likeliest measure.

    `anchored` holds each group's given measure, or NaN. Other extreme groups take no part.
    """

    def __init__(
        self, groups: ScoreGroups, anchored: Floats, index: StepIndex, observed: Floats
    ) -> None:
        self.groups, self.anchored, self.index, self.observed = groups, anchored, index, observed
        self.weight = groups.weight * ~(groups.extreme & np.isnan(anchored))
        self._last_measures = np.full(len(groups), np.nan)
        self.curvature_cost = curvature_cost(groups, len(index), 2000 * groups.n_categories)

    def _solve(self, model: ItemModel, block: Block) -> Floats:
        span = block.groups
        last = self._last_measures[span]
        start = None if np.isnan(last[0]) else last
        last[:] = person_equations(model, self.groups, block).mle(start).values
        return np.where(np.isnan(self.anchored[span]), last, self.anchored[span])

    def measures(self, model: ItemModel) -> Floats:
        """Each group's maximum likelihood measure, or its anchor."""
        return np.concatenate(list(self.groups.each_block(partial(self._solve, model))))

    def points(self, terms: Floats, measures: Floats) -> list[Points]:
        """Every response of the groups that take part, at its group's measure."""
        return list(points_at(self.groups, measures, self.weight > 0))

    def evaluate(self, terms: Floats) -> Evaluation:
        model, groups, n_items = self.index.model(terms), self.groups, self.groups.design.n_items
        measures = np.empty(len(groups))

        def cells(block: Block) -> tuple[Floats, Floats]:
            return model.cumulative.take(block.items, axis=1), block.spread(measures[block.groups])

        def expect(block: Block) -> tuple[float, Floats]:
            measures[block.groups] = self._solve(model, block)
            chances, normalisers = probabilities_and_normaliser(*cells(block))
            weights = block.spread(self.weight[block.groups])
            return (weights * normalisers).sum(), item_sums(
                tails(chances) * weights, block.items, n_items
            )

        normalisers, expected = add_up(groups.each_block(expect))
        log_likelihood = self.weight @ (groups.raw * measures) - self.observed @ terms - normalisers

        def tail_products(block: Block) -> Floats:
            products = np.zeros((len(expected), *expected.shape))
            passing = tails(probabilities(*cells(block)))
            for k, row in enumerate(passing * block.spread(self.weight[block.groups])):
                products[k, k:] = products[k:, k] = item_sums(
                    row * passing[k:], block.items, n_items
                )
            return products

        def complete() -> Entries:
            products = reduce(iadd, groups.each_block(tail_products))
            return Entries.within_items(self.index, expected, products)

        def missing(wanted: Ints, _exact: bool) -> Floats:
            def part(block: Block) -> Floats:
                rows = self._couplings(block, probabilities(*cells(block)), wanted)
                return cross_products(rows, block.filled_share)

            return reduce(iadd, groups.each_block(part))

        def narrow_missing(design: sparse.csr_array, _exact: bool) -> Floats:
            def part(block: Block) -> sparse.csr_array:
                by_cell = self._cell_couplings(block, probabilities(*cells(block)))
                return self.index.by_group(block.cells, by_cell) @ design

            return narrow_products(sparse.vstack(list(groups.each_block(part)), "csr"))

        gradient = self.index.flatten(expected) - self.observed
        return Evaluation(float(log_likelihood), gradient, complete, missing, narrow_missing)

    def _cell_couplings(self, block: Block, chances: Floats) -> Floats:
        """(steps of an item, cells): cross-information, over the root of the persons' own."""
        scores = score_axis(chances)
        slopes = tails(chances * (scores - (chances * scores).sum(axis=0)))
        information = np.maximum(block.group_sums(slopes.sum(axis=0)), TINY)
        weights = (self.weight * np.isnan(self.anchored))[block.groups]
        slopes *= block.spread(np.sqrt(weights / information))
        return slopes

    def _couplings(self, block: Block, chances: Floats, wanted: Ints) -> Matrix:
        """The same as (groups, wanted steps)."""
        slopes = self._cell_couplings(block, chances)
        rows = np.zeros((block.cells.n_persons, len(wanted) + 1), product_type(self.curvature_cost))
        column = np.full(self.index.categories.has_step.shape, -1)
        column[self.index.row[wanted], self.index.item[wanted]] = np.arange(len(wanted))
        rows[block.cells.persons_of_responses(), column[:, block.items]] = slopes
        return rows[:, :-1]  # the last column took all the other steps


def bias_factors(
    groups: ScoreGroups, weight: Floats, categories: Categories
) -> tuple[float, float]:
    """What Winsteps' STBIAS multiplies the items and the persons by.

    With missing responses, the test length and the sample size are the mean counts of responses.
    """
    responses = weight @ groups.design.lengths
    steps_per_response = weight @ groups.maximum / responses
    length, sample = responses / weight.sum(), responses / categories.active.sum()
    for_items, for_persons = (steps_per_response * max(count - 1, 1) for count in (length, sample))
    return for_items / (for_items + 1), for_persons / (for_persons + 1)
