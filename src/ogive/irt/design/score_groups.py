"""The reduction that everything iterates on: persons with the same sufficient key.

Under a Rasch model that is their items and raw score, and otherwise their whole pattern. Such
persons are interchangeable, so each group is worked out once. A *cell* is one item of one group.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from operator import add, iadd

import numpy as np
import pandas as pd
from scipy import sparse

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.models.categories import Categories
from ogive.numerics.arrays import (
    Flags,
    Floats,
    Ints,
    Matrix,
    one_of_each,
    run_sums,
    starts_of,
    totals,
)
from ogive.numerics.threads import in_threads

# Blocks are small enough for their working arrays to stay in the processor's cache.
_BLOCK_VALUES = 1 << 17
_BLOCK_GROUPS = 2048
_PIECE_RESPONSES = 1 << 18
_PIECE_PERSONS = 8192
_SHARE_LEVELS = 10_000
# Above this share of filled cells, dense matrix products beat sparse ones.
DENSE_SHARE = 0.12


@cache
def _shared_ones() -> Floats:
    return np.ones(_PIECE_RESPONSES)


@dataclass(frozen=True, eq=False, kw_only=True)
class Block:
    """Consecutive groups, their cells, and the persons who belong to them.

    The last four fields are those of all the groups. A reference to their owner would be a cycle,
    which keeps large arrays alive until the next garbage collection.
    """

    groups: slice
    cells: ScoreMatrix
    persons: Ints
    whole: ScoreMatrix
    of_person: Ints
    person_weights: Floats
    n_categories: int

    @property
    def items(self) -> Ints:
        return self.cells.items

    def spread(self, by_group: Floats) -> Floats:
        """One value for each cell, from one for each group of the block."""
        return np.repeat(by_group, self.cells.lengths)

    def group_sums(self, by_cell: Floats) -> Floats:
        return run_sums(by_cell, self.cells.starts)

    @property
    def filled_share(self) -> float:
        return len(self.items) / (self.cells.n_persons * self.cells.n_items)

    def matrix(self, by_cell: Floats) -> Matrix:
        """(groups, items) with a value in each cell, dense or sparse as is quicker."""
        if self.cells.is_complete:
            return by_cell.reshape(-1, self.cells.n_items)
        matrix = self.cells.as_sparse(by_cell)
        return matrix.toarray() if self.filled_share > DENSE_SHARE else matrix

    @cached_property
    def incidence(self) -> Matrix:
        return self.matrix(np.ones(len(self.items)))

    @cached_property
    def responses(self) -> list[tuple[Ints, sparse.csr_array]]:
        """Pieces of persons, each with a 0/1 matrix (persons, categories * cells)."""
        whole, pieces = self.whole, []
        stride = min(_PIECE_RESPONSES // int(self.cells.lengths.max()), _PIECE_PERSONS)
        for first in range(0, len(self.persons), stride):
            persons = self.persons[first : first + stride]
            lengths = whole.lengths[persons]
            starts = starts_of(lengths).astype(np.int32)
            first_cell = self.cells.starts[self.of_person[persons] - self.groups.start]
            cells = np.repeat(first_cell.astype(np.int32) - starts[:-1], lengths)
            cells += np.arange(len(cells), dtype=np.int32)
            shape, layers = (len(persons), self.n_categories * len(self.items)), []
            for scores, shares in whole.layers(persons):
                slots = np.multiply(scores, len(self.items), dtype=np.int32)
                slots += cells
                values = _shared_ones()[: len(slots)] if shares is None else shares
                layers.append(sparse.csr_array((values, slots, starts), shape))
            pieces.append((persons, reduce(add, layers)))
        return pieces

    def person_sums(self, table: Floats, into: Floats) -> None:
        """Sum a (categories, cells) table over each person's responses."""
        for persons, responses in self.responses:
            into[persons] = responses @ table.ravel()

    def tally(self, person_weights: Floats) -> Floats:
        """(categories, cells): the summed weights, given for all persons, behind each score."""
        parts = (person_weights[persons] @ responses for persons, responses in self.responses)
        return np.reshape(reduce(iadd, parts), (self.n_categories, -1))

    @cached_property
    def counts(self) -> Floats:
        return self.tally(self.person_weights)


class ScoreGroups:
    """The groups of a score matrix whose scores start at 0.

    Persons with different `labels` (a population, say) never share a group. A person with no
    responses is in group -1. Groups are in the order of their forms; or of their shares of the
    points, if they are patterns or `by_share` asks for that.
    """

    def __init__(
        self,
        matrix: ScoreMatrix,
        categories: Categories,
        weights: Floats | None = None,
        labels: Ints | None = None,
        by_share: bool = False,
    ) -> None:
        self.matrix = matrix
        self.n_categories, self.by_pattern = len(categories.used), categories.by_pattern
        self.person_weights = np.ones(matrix.n_persons) if weights is None else weights
        answering = np.flatnonzero(matrix.lengths)
        keys = categories.person_keys(matrix)
        if labels is not None:
            keys = pd.factorize(keys)[0] * (int(labels.max()) + 2) + labels
        numbers: Ints
        distinct, numbers = np.unique_inverse(keys[answering])
        self.by_share = by_share or self.by_pattern
        if self.by_share:
            numbers = _by_share(matrix, categories, answering, numbers, len(distinct))
        self.of_person = np.full(matrix.n_persons, -1)
        self.of_person[answering] = numbers
        self.member = answering[one_of_each(numbers, len(distinct))]
        self.label = np.zeros(len(distinct), np.intp) if labels is None else labels[self.member]
        self.weight = totals(numbers, self.person_weights[answering])
        self.raw = matrix.raw_scores[self.member].astype(float)
        self.design = matrix.take(self.member)
        self.maximum = self.design.item_totals(categories.top).astype(float)

    def __len__(self) -> int:
        return len(self.member)

    @property
    def extreme(self) -> Flags:
        return np.asarray((self.raw == 0) | (self.raw == self.maximum))

    def for_persons(self, by_group: Floats) -> Floats:
        """Each person's group's value; NaN for a person with no responses."""
        return np.asarray(np.append(by_group, np.nan)[self.of_person])

    @cached_property
    def blocks(self) -> list[Block]:
        spans = list(self._spans())
        block_of_group = np.repeat(np.arange(len(spans)), [s.stop - s.start for s in spans])
        block_of_person = np.append(block_of_group, len(spans))[self.of_person]
        # A narrow type lets NumPy sort by counting.
        order = np.argsort(block_of_person.astype(np.min_scalar_type(len(spans))), kind="stable")
        members = np.split(order, np.bincount(block_of_person, minlength=len(spans)).cumsum())
        design, blocks = self.design, []
        for span, persons in zip(spans, members, strict=False):
            blocks.append(
                Block(
                    groups=span,
                    cells=design.rows(span),
                    persons=persons,
                    whole=self.matrix,
                    of_person=self.of_person,
                    person_weights=self.person_weights,
                    n_categories=self.n_categories,
                )
            )
        return blocks

    def each_block[Outcome](self, work: Callable[[Block], Outcome]) -> Iterator[Outcome]:
        return in_threads(work, self.blocks)

    def _spans(self) -> Iterator[slice]:
        starts, first = self.design.starts, 0
        # Each block also fills arrays over all items, which must not outweigh its own cells.
        most_cells = max(_BLOCK_VALUES // self.n_categories, 8 * self.design.n_items)
        while first < len(self):
            fitting = int(np.searchsorted(starts, starts[first] + most_cells, "right")) - 1
            last = min(fitting, first + _BLOCK_GROUPS)
            yield slice(first, last)
            first = last


def _by_share(
    matrix: ScoreMatrix, categories: Categories, persons: Ints, numbers: Ints, count: int
) -> Ints:
    """The groups numbered anew by their share of the points, so that neighbours measure alike."""
    members = persons[one_of_each(numbers, count)]
    shares = matrix.raw_scores[members] / np.maximum(matrix.item_totals(categories.top)[members], 1)
    order: Ints = np.argsort((shares * _SHARE_LEVELS).astype(np.uint16), kind="stable")
    return one_of_each(order, count)[numbers]


def item_sums(by_cell: Floats, items: Ints, n_items: int) -> Floats:
    """(..., items) sums of (..., cells) values."""
    index = items.astype(np.intp)
    sums = [np.bincount(index, row, n_items) for row in by_cell.reshape(-1, len(items))]
    return np.reshape(sums, (*by_cell.shape[:-1], n_items))
