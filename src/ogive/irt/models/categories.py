"""The scores that items can take, and sums over them that hold for any model.

Arrays put the category first: (categories, ...). Inside a model an item's scores run from 0.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from ogive.data.score_matrix import ScoreMatrix
from ogive.numerics.arrays import Flags, Floats, Ints
from ogive.numerics.random_numbers import Keys, tags


@dataclass(frozen=True, eq=False)
class Categories:
    """The scores that each item can take.

    lowest: (items,) the user's code for score 0.
    used: (categories, items) False for a category that has no probability.
    active: (items,) False for an item that takes no part in measuring.
    by_pattern: whether it matters which item earned which score, and not only their sum. It
        follows from the model, and `ItemModel.keyed` sets it.
    graded: (items,) True where a step divides all the lower scores from all the higher, and not
        only two neighbours. None if no item is so.
    """

    lowest: Ints
    used: Flags
    active: Flags
    by_pattern: bool = False
    graded: Flags | None = None

    @cached_property
    def is_graded(self) -> Flags:
        return np.zeros(len(self.active), bool) if self.graded is None else self.graded

    @cached_property
    def top(self) -> Ints:
        """The highest score of each item."""
        return np.asarray(len(self.used) - 1 - self.used[::-1].argmax(axis=0))

    @cached_property
    def has_step(self) -> Flags:
        """(categories - 1, items): whether an item has a step into score k + 1."""
        return np.arange(1, len(self.used))[:, None] <= self.top

    @cached_property
    def stand_ins(self) -> Floats:
        """(scores, categories, items): the shares in which each score counts as a used category.

        A new person may give a score that has no probability. It still says where they are, so it
        counts as a mix of its neighbours that has the same mean.
        """
        scores = np.arange(len(self.used))
        shares = np.eye(len(scores))[:, :, None] * self.used
        for item in np.flatnonzero(~self.used.all(axis=0)):
            used = scores[self.used[:, item]]
            for category in used:
                shares[:, category, item] = np.interp(scores, used, 1.0 * (used == category))
        return shares

    def take(self, items: Ints) -> Self:
        """The categories of these items alone."""
        return replace(
            self,
            lowest=self.lowest[items],
            used=self.used[:, items],
            active=self.active[items],
            graded=None if self.graded is None else self.graded[items],
        )

    def person_keys(self, matrix: ScoreMatrix) -> Ints:
        """The sufficient key: persons who share one have the same likelihood."""
        if not self.by_pattern:
            return form_and_score(matrix)
        return matrix.number_rows(self.slots(matrix), self.used.size)

    def answer_keys(self) -> Keys:
        """(categories, items): the same key as a sum, for answers that come one at a time."""
        if self.by_pattern:
            return tags(self.used.size).reshape(self.used.shape)
        keys = tags(len(self.active) + 1)
        return keys[1:] + keys[:1] * np.arange(len(self.used), dtype=np.uint64)[:, None]

    def slots(self, matrix: ScoreMatrix) -> Ints:
        """Each response's place in a flattened table (categories, items)."""
        return np.asarray(matrix.scores.astype(np.int32) * matrix.n_items + matrix.items)

    def indicators(self, matrix: ScoreMatrix) -> sparse.csr_array:
        """(persons, categories * items): 1 for each score that was given."""
        entries = (np.ones(len(matrix.items)), self.slots(matrix), matrix.starts)
        return sparse.csr_array(entries, (matrix.n_persons, self.used.size))

    def count_outside(self, matrix: ScoreMatrix) -> Floats:
        """For each active item, how many responses lie below or above its categories."""
        scores = np.arange(matrix.code_range[0], matrix.code_range[1] + 1) - self.lowest[:, None]
        outside = (scores < 0) | (scores > self.top[:, None])
        return np.asarray((matrix.code_counts * outside).sum(axis=1) * self.active)

    def recode(self, matrix: ScoreMatrix) -> ScoreMatrix:
        """The active items' scores from 0. A code beyond an item's categories takes the nearest."""
        kept = matrix.keep_items(self.active | ~matrix.answered_items)
        lowest = self.lowest[self.active].astype(np.int16)
        if self.count_outside(matrix).any() or (lowest != lowest[0]).any():
            low, top = (ends.astype(np.int16).take(kept.items) for ends in (self.lowest, self.top))
            return kept.rescored(lambda scores: (scores - low).clip(0, top))
        return kept.rescored(lambda scores: scores - lowest[0]) if lowest[0] else kept


def form_and_score(matrix: ScoreMatrix) -> Ints:
    """A key for each person, shared by those with the same items and raw score."""
    return matrix.forms * (int(matrix.raw_scores.max()) + 1) + matrix.raw_scores


def score_axis(like: Floats) -> Floats:
    """0, 1, 2, ... shaped to broadcast along the first axis of `like`."""
    return np.arange(len(like), dtype=float).reshape(-1, *[1] * (like.ndim - 1))


def central_moments(chances: Floats, order: int) -> list[Floats]:
    """The expected score, then the central moments from the second up to `order`."""
    scores = score_axis(chances)
    moments = [(chances[1:] * scores[1:]).sum(axis=0)]
    deviations = scores - moments[0]
    terms = chances * deviations
    for _ in range(order - 1):
        terms *= deviations
        moments.append(terms.sum(axis=0))
    return moments


def tails(chances: Floats) -> Floats:
    """(categories - 1, ...): the chance, or the count, of scoring k + 1 or more."""
    sums = chances[1:].copy()
    for k in range(len(sums) - 2, -1, -1):
        sums[k] += sums[k + 1]
    return sums
