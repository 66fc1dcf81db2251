"""Scores held person by person, so that memory follows the number of responses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ogive.numerics.arrays import Flags, Floats, Ints, run_sums, starts_of
from ogive.numerics.random_numbers import Keys, tags

# Pairs cost the square of this, so in a larger bank only the most answered items are compared.
MOST_PAIRED_ITEMS = 1000


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    """The scores of persons on items, without the cells that have no response.

    Person n answered `items[starts[n]:starts[n + 1]]`, in rising order, with those `scores`.
    """

    starts: Ints
    items: Ints
    scores: Ints
    n_items: int

    @classmethod
    def from_columns(cls, rows: Sequence[Ints], scores: Sequence[Ints], n_persons: int) -> Self:
        """The matrix of each item's respondents and their scores."""
        lengths = np.array([len(column) for column in rows])
        if (lengths == n_persons).all():
            return cls.complete(np.array(scores, np.int16).T)
        by_item = sparse.csc_array(
            (
                np.concatenate(scores, dtype=np.int16),
                np.concatenate(rows, dtype=np.int32),
                starts_of(lengths).astype(np.int32),
            ),
            shape=(n_persons, len(rows)),
        )
        return cls._from_sparse(by_item.tocsr())

    @classmethod
    def complete(cls, scores: Ints) -> Self:
        """The matrix of a (persons, items) array in which every cell is a response."""
        n_persons, n_items = scores.shape
        items = np.tile(np.arange(n_items, dtype=np.int32), n_persons)
        return cls(np.arange(n_persons + 1) * n_items, items, scores.ravel(), n_items)

    @classmethod
    def from_dense(cls, scores: Ints, present: Flags) -> Self:
        """The matrix of a (persons, items) array, of which the present cells are responses."""
        items = np.broadcast_to(np.arange(scores.shape[1], dtype=np.int32), scores.shape)
        starts = starts_of(present.sum(axis=1))
        return cls(starts, items[present], scores[present].astype(np.int16), scores.shape[1])

    @classmethod
    def _from_sparse(cls, matrix: sparse.csr_array) -> Self:
        return cls(matrix.indptr.astype(np.int64), matrix.indices, matrix.data, matrix.shape[1])

    @property
    def n_persons(self) -> int:
        return len(self.starts) - 1

    @property
    def is_complete(self) -> bool:
        return len(self.scores) == self.n_persons * self.n_items

    @property
    def heads(self) -> Floats:
        """How many persons were pooled into each row."""
        return np.ones(self.n_persons)

    @cached_property
    def lengths(self) -> Ints:
        """The number of responses of each person."""
        return np.diff(self.starts)

    @cached_property
    def raw_scores(self) -> Ints:
        return run_sums(self.scores, self.starts, np.int32)

    @cached_property
    def code_range(self) -> tuple[int, int]:
        """The lowest and the highest score anywhere."""
        return (int(self.scores.min()), int(self.scores.max())) if len(self.scores) else (0, 0)

    @cached_property
    def code_counts(self) -> Floats:
        """(items, codes in `code_range`): how many persons gave each score."""
        return self.count_codes(self.code_range)

    @cached_property
    def answered_items(self) -> Flags:
        return np.asarray(self.code_counts.sum(axis=1) > 0)

    def items_to_pair(self, among: Flags | bool = True) -> Ints:
        # Without the annotations, mypy takes many minutes here.
        responses: Floats = self.code_counts.sum(axis=1) * among
        most_answered: Ints = np.argsort(-responses, kind="stable")[:MOST_PAIRED_ITEMS]
        return np.sort(most_answered[responses[most_answered] > 0])

    def count_codes(self, code_range: tuple[int, int], weights: Floats | None = None) -> Floats:
        """(items, codes): the summed weight of the persons who gave each score."""
        lowest, highest = code_range
        width = highest - lowest + 1
        counts = np.zeros(self.n_items * width)
        each = None if weights is None else np.repeat(weights, self.lengths)
        stride = max(1 << 16, 4 * len(counts))  # pieces that stay in the processor's cache
        for first in range(0, len(self.scores), stride):
            piece = slice(first, first + stride)
            bins = self.items[piece] * width + self.scores[piece] - lowest
            counts += np.bincount(bins, None if each is None else each[piece], len(counts))
        return counts.reshape(self.n_items, width)

    def item_totals(self, values: Ints) -> Ints:
        """For each person, the sum of a per-item value over the items answered."""
        if (values == values[0]).all():
            return np.asarray(self.lengths * values[0])
        if self.is_complete:
            return np.full(self.n_persons, values.sum())
        return run_sums(values.take(self.items), self.starts)

    @cached_property
    def forms(self) -> Ints:
        """A number for each person, shared by those who answered the same items."""
        if self.is_complete:
            return np.zeros(self.n_persons, np.int64)
        return self.number_rows(self.items, self.n_items)

    def number_rows(self, values: Ints, n_values: int) -> Ints:
        """A number for each person, shared by those whose responses have the same values."""
        return pd.factorize(self.row_tags(values, n_values))[0]

    def row_tags(self, values: Ints, n_values: int) -> Keys:
        """A hash of each person's set of values, which is the same in every chunk.

        Among a million different sets of values, two share a tag 3 times in 100 million.
        """
        return run_sums(tags(n_values).take(values), self.starts)

    def person_of(self, response: int) -> int:
        return int(np.searchsorted(self.starts, response, "right")) - 1

    def persons_of_responses(self) -> Ints:
        return np.repeat(np.arange(self.n_persons, dtype=np.int32), self.lengths)

    def as_sparse(self, values: Floats | Ints) -> sparse.csr_array:
        """A (persons, items) matrix with one value for each response."""
        starts = self.starts.astype(np.int32)
        return sparse.csr_array((values, self.items, starts), (self.n_persons, self.n_items))

    @cached_property
    def _sparse(self) -> sparse.csr_array:
        return self.as_sparse(self.scores)

    def take(self, persons: Ints) -> Self:
        return self._from_sparse(self._sparse[persons])

    def rows(self, span: slice) -> ScoreMatrix:
        """Consecutive persons, as a view."""
        starts = self.starts[span.start : span.stop + 1]
        cells = slice(starts[0], starts[-1])
        return ScoreMatrix(starts - starts[0], self.items[cells], self.scores[cells], self.n_items)

    def padded(self, blank: int) -> Ints:
        """(persons, items) scores, with this number where there is no response."""
        if self.is_complete:
            return self.scores.reshape(-1, self.n_items)
        return np.asarray(self.as_sparse(self.scores - blank).toarray() + blank)

    def transposed(self) -> Self:
        return self._from_sparse(self._sparse.T.tocsr())

    def columns(self) -> list[tuple[Ints, Ints]]:
        """Each item's respondents and their scores."""
        by_item = self._sparse.tocsc()
        spans = [slice(*ends) for ends in pairwise(by_item.indptr.tolist())]
        return [(by_item.indices[span], by_item.data[span]) for span in spans]

    def scores_of(self, persons: Ints) -> Ints:
        if self.is_complete:
            return self.scores.reshape(-1, self.n_items).take(persons, axis=0).ravel()
        return self.take(persons).scores

    def layers(self, persons: Ints) -> Iterator[tuple[Ints, Floats | None]]:
        """These rows' scores; if they are pooled, each score that occurs with its share."""
        yield self.scores_of(persons), None

    def rescored(self, change: Callable[[Ints], Ints]) -> Self:
        """The same responses with other scores.

        change: takes and gives (..., responses) scores.
        """
        return replace(self, scores=change(self.scores))

    def keep(self, responses: Flags) -> Self:
        """The same persons and items, with only the flagged responses."""
        starts = starts_of(run_sums(responses, self.starts, np.int64))
        return type(self)(starts, self.items[responses], self.scores[responses], self.n_items)

    def keep_items(self, items: Flags) -> Self:
        return self if items.all() else self.keep(items[self.items])

    def renumber(self, numbers: Ints, n_items: int) -> Self:
        """Item i becomes item `numbers[i]`, or is dropped where that is negative."""
        if n_items == self.n_items and (numbers == np.arange(n_items)).all():
            return self
        kept = self.keep_items(numbers >= 0)
        moved = replace(kept, items=numbers.astype(np.int32)[kept.items], n_items=n_items)
        return self._from_sparse(moved.as_sparse(moved.scores).sorted_indices())

    def reverse(self, pivots: dict[int, int]) -> Self:
        """Replace the scores of each listed item by its pivot minus the score."""
        if not pivots:
            return self
        sign, offset = np.ones(self.n_items, np.int16), np.zeros(self.n_items, np.int16)
        sign[list(pivots)], offset[list(pivots)] = -1, list(pivots.values())
        return replace(self, scores=self.scores * sign[self.items] + offset[self.items])

    def to_dense(self) -> tuple[Ints, Flags]:
        """(persons, items) scores, 0 where there is no response, and which cells are responses."""
        present = self.as_sparse(np.ones(len(self.scores), np.int8)).toarray().view(np.bool_)
        return self._sparse.toarray(), present

    def to_frame(self, names: Sequence[str]) -> pd.DataFrame:
        """One integer column per item, missing where there is no response."""
        scores, present = self.to_dense()
        by_item = zip(names, scores.T.copy(), ~present.T.copy(), strict=True)
        return pd.DataFrame({name: pd.arrays.IntegerArray(*cells) for name, *cells in by_item})
