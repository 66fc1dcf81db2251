"""The derivatives of each group's log-likelihood in the item terms, summed over the nodes.

A projector takes weights (groups, nodes) that add up to 0 in each row, so that anything alike at
all the nodes drops out. It gives (groups, terms), with columns of 0 for the terms of no item.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ogive.numerics.arrays import Floats, Ints

type Projector = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class StepScores:
    """Those of Rasch steps. by_node: (nodes, terms). items: each term's."""

    by_node: Floats
    items: Ints

    def projector(self, piece: Any, window: slice) -> Projector:
        answered = piece.answered(self.items)

        def project(weights: Floats) -> Floats:
            rows: Floats = weights @ self.by_node[window]
            if answered is not None:
                rows *= answered
            return rows

        return project


@dataclass(frozen=True, eq=False)
class PatternScores:
    """Those of any model. by_category: (categories, item terms, nodes). items: each term's."""

    by_category: Floats
    items: Ints
    n_others: int

    def projector(self, piece: Any, window: slice) -> Projector:
        given, by_category = piece.given(), self.by_category[:, :, window]

        def project(weights: Floats) -> Floats:
            rows = np.zeros((len(self.items) + self.n_others, len(weights)), weights.dtype)
            for marks, by_node in zip(given, by_category, strict=True):
                part = by_node @ weights.T
                part *= marks[self.items]
                rows[: len(self.items)] += part
            return rows.T

        return project
