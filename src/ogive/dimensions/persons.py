"""Persons' responses, reduced within each dimension and then jointly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.models.categories import Categories
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Flags, Floats, Ints, one_of_each, totals


@dataclass(frozen=True, eq=False)
class Subtest:
    """The distinct ways in which one dimension's items were answered.

    groups: None if nobody answered any. of_row: each joint row's group, or -1 without responses.
    """

    groups: ScoreGroups | None
    of_row: Ints
    categories: Categories

    @cached_property
    def _incidence(self) -> sparse.csr_array:
        return self._cells.as_sparse(np.ones(len(self._cells.items)))

    @property
    def _cells(self) -> ScoreMatrix:
        assert self.groups is not None
        return self.groups.design

    def logs(self, model: ItemModel, nodes: Floats, table: Floats) -> Floats:
        """(groups + 1, nodes) as the model's `log_likelihoods`. The last row is of no responses."""
        if self.groups is None:
            return np.zeros((1, len(nodes)))
        logs = model.log_likelihoods(nodes, table, self._cells, self._incidence, None)
        return np.pad(logs, [(0, 1), (0, 0)])

    def most(self, by_item: Floats) -> float:
        """The largest sum of these values over one person's items."""
        return 0.0 if self.groups is None else float((self._incidence @ by_item).max())

    def tally(self, rows: slice, weighted: Floats) -> Floats:
        """These rows' posteriors, summed as the item terms take them: by item, or score too."""
        of_row = self.of_row[rows]
        answering = np.flatnonzero(of_row >= 0)
        present, group = np.unique_inverse(of_row[answering])
        members = sparse.csr_array(
            (np.ones(len(group)), (group, answering)), (len(present), len(of_row))
        )
        marks = self._indicators if self.categories.by_pattern else self._incidence
        return np.asarray(marks[present].T @ (members @ weighted))

    @cached_property
    def _indicators(self) -> sparse.csr_array:
        return self.categories.indicators(self._cells)


class JointRows:
    """Persons who are alike in every dimension, and in their prior, as one row.

    Attributes:
        of_person: Each person's row, or -1 without responses. member: A person of each row.
        weights: (rows,). predictors: (rows, terms) whose product with the coefficients is the mean.
    """

    def __init__(
        self,
        matrix: ScoreMatrix,
        categories: Categories,
        dimension: Ints,
        count: int,
        predictors: Floats,
        weights: Floats | None,
    ) -> None:
        """matrix: scores from 0. dimension: (items,) each one's number below `count`."""
        answering: Flags = matrix.lengths > 0
        parts = [matrix.keep_items(dimension == number) for number in range(count)]
        groups = [ScoreGroups(part, categories) if len(part.items) else None for part in parts]
        nobody = np.full(matrix.n_persons, -1)
        of_persons = [nobody if found is None else found.of_person for found in groups]
        table = pd.DataFrame(np.column_stack([*of_persons, predictors])[answering])
        numbers, distinct = pd.factorize(pd.util.hash_pandas_object(table, index=False))
        self.of_person = nobody.copy()
        self.of_person[answering] = numbers
        self.member: Ints = np.flatnonzero(answering)[one_of_each(numbers, len(distinct))]
        self.person_weights = np.ones(matrix.n_persons) if weights is None else weights
        self.weights = totals(numbers, self.person_weights[answering])
        self.predictors = predictors[self.member]
        self.matrix, self.dimension = matrix, dimension
        self.subtests = [
            Subtest(found, of_person[self.member], categories)
            for found, of_person in zip(groups, of_persons, strict=True)
        ]

    def __len__(self) -> int:
        return len(self.member)
