"""Sums over the answers of many patterns, as products of 0/1 matrices with small tables.

With slopes nearly every person has a pattern of their own, so a curve worked out for each response
would cost more than the calibration. Instead each item's curves become polynomials on short panels
of the scale, and a person's polynomial is the sum of those of their answers.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.links import Adjacent
from ogive.irt.models.sloped import Sloped
from ogive.numerics.arrays import Floats, Ints, Matrix
from ogive.numerics.threads import in_threads

# A logistic curve is analytic within pi / slope of the real line. So many terms, on a panel that
# reaches so far over the steepest slope, give it to about 9 digits.
_TERMS = 12
_PANEL_REACH = 0.8
_POINTS = chebyshev.chebpts1(_TERMS)
_TO_POWERS = np.linalg.inv(polynomial.polyvander(_POINTS, _TERMS - 1)).T
# Above this share of filled cells, dense matrix products beat sparse ones.
_DENSE_SHARE = 0.1
_PIECE_ROWS = 8192
_PIECE_VALUES = 1 << 21

type Rows = slice | Ints
_ALL = slice(None)


class Patterns:
    """Rows of answers to a model's items, whose scores start at 0."""

    def __init__(self, model: ItemModel, cells: ScoreMatrix) -> None:
        self.model, self.cells, self.n_categories = model, cells, len(model.categories.used)

    def __len__(self) -> int:
        return self.cells.n_persons

    @cached_property
    def _scores(self) -> Ints:
        """(rows, items), with -1 where there is no response."""
        cells = self.cells
        if cells.is_complete:
            return cells.scores.reshape(len(self), -1)
        return np.asarray(cells.as_sparse(cells.scores + 1).toarray() - 1)

    @cached_property
    def _answers(self) -> Matrix:
        """(rows, categories * items): 1 for each score that was given."""
        if not _is_dense(self.cells):
            return self.model.categories.indicators(self.cells)
        return np.hstack([self._scores == score for score in range(self.n_categories)])

    @cached_property
    def _items(self) -> Matrix:
        """(rows, items): 1 for each item that was answered."""
        if not _is_dense(self.cells):
            return self.cells.as_sparse(np.ones(len(self.cells.items)))
        return self._scores >= 0

    def answer_sums(self, table: Floats, rows: Rows = _ALL) -> Floats:
        """(columns, rows): a table (categories, items, columns) summed over each row's answers."""
        return _product(self._answers[rows], table.reshape(-1, table.shape[-1]))

    def item_sums(self, table: Floats, rows: Rows = _ALL) -> Floats:
        """(columns, rows) of a table (items, columns). Complete rows share one, to broadcast."""
        if self.cells.is_complete:
            return np.asarray(table.sum(axis=0)[:, None])
        return _product(self._items[rows], table)

    @cached_property
    def weighted_scores(self) -> Floats:
        """Each row's sum of its scores times their slopes."""
        points = np.outer(np.arange(self.n_categories), self.model.slopes)
        return np.asarray(self.answer_sums(points[:, :, None])[0])

    def log_likelihoods(self, nodes: Floats, logs: Floats, rows: Rows = _ALL) -> Floats:
        """(nodes, rows) from the model's `answer_logs`, but for a constant in each row."""
        if not has_weighted_score(self.model):
            return self.answer_sums(logs, rows)
        sums: Floats = np.multiply.outer(nodes, self.weighted_scores[rows])
        sums += self.item_sums(logs[0], rows)
        return sums

    def tally(self, values: Floats) -> Floats:
        """(kinds, categories, items): values (kinds, rows) summed over those who gave a score."""
        sums = _product(self._answers.T, values.T)
        return sums.reshape(len(values), self.n_categories, -1)


def has_weighted_score(model: ItemModel) -> bool:
    """Whether a likelihood is that of scores of 0, tilted by the sum of scores times slopes."""
    if not isinstance(model, Sloped):
        return model.is_rasch
    return not model.has_guessing and isinstance(model.link, Adjacent)


def _is_dense(cells: ScoreMatrix) -> bool:
    return len(cells.items) > _DENSE_SHARE * cells.n_persons * cells.n_items


def _product(marks: Matrix, table: Floats) -> Floats:
    if isinstance(marks, np.ndarray):
        return np.asarray(table.T @ marks.astype(float).T)
    return np.ascontiguousarray((marks @ table).T)


def each_piece[Outcome](
    model: ItemModel,
    cells: ScoreMatrix,
    work: Callable[[Patterns, slice], Outcome],
    width: int = 1,
) -> Iterator[Outcome]:
    """The work on consecutive rows, few enough for it to hold `width` values for each."""
    if _is_dense(cells):
        width = max(width, model.categories.used.size)
    size = min(_PIECE_ROWS, max(_PIECE_VALUES // width, 1))

    def on_piece(first: int) -> Outcome:
        starts = cells.starts[first : first + size + 1]
        span = slice(starts[0], starts[-1])
        piece = ScoreMatrix(
            starts - starts[0], cells.items[span], cells.scores[span], cells.n_items
        )
        return work(Patterns(model, piece), slice(first, first + piece.n_persons))

    return in_threads(on_piece, range(0, cells.n_persons, size))


def panel_spacing(model: ItemModel) -> float:
    """The distance between the centres of panels. Each reaches to its neighbours' centres."""
    steepness = np.maximum(np.abs(model.slopes), 2 * np.sqrt(model.peak_information))
    return _PANEL_REACH / float(steepness.max(where=model.categories.active, initial=1))


class PanelCurves:
    """Smooth functions of the measure as polynomials. Panel n is centred on n * spacing.

    curves: for measures (points,), gives (functions, categories, items, points) if they depend on
        the answer, and otherwise (functions, items, points).
    """

    def __init__(self, curves: Callable[[Floats], Floats], spacing: float) -> None:
        self._curves, self._spacing = curves, spacing
        self._tables: dict[int, Floats] = {}

    def _table(self, panel: int) -> Floats:
        if panel not in self._tables:
            powers = self._curves((panel + _POINTS) * self._spacing) @ _TO_POWERS
            table = np.moveaxis(powers, 0, -1)
            self._tables[panel] = table.reshape(*table.shape[:-2], -1)
        return self._tables[panel]

    def sums(self, patterns: Patterns, rows: Ints, panels: Ints) -> Floats:
        """(powers, functions, rows): each row's polynomials on its panel. The panels must rise."""
        sums = np.empty((self._table(int(panels[0])).shape[-1], len(rows)))
        changes = (np.flatnonzero(np.diff(panels)) + 1).tolist()
        for first, last in pairwise([0, *changes, len(rows)]):
            table = self._table(int(panels[first]))
            summed = patterns.answer_sums if table.ndim == 3 else patterns.item_sums
            sums[:, first:last] = summed(table, rows[first:last])
        return sums.reshape(_TERMS, -1, len(rows))

    def at(self, patterns: Patterns, measures: Floats) -> Floats:
        """(functions, rows): each row's sums at its own measure."""
        places = measures / self._spacing
        panels: Ints = np.rint(places).astype(np.int32)
        order: Ints = np.argsort(panels, kind="stable")
        powers = self.sums(patterns, order, panels[order])
        values = np.empty(powers.shape[1:])
        values[:, order] = evaluated(powers, (places - panels)[order])
        return values


def evaluated(powers: Floats, places: Floats) -> Floats:
    """Polynomials (powers, ..., rows) at each row's place on its panel, by Horner's rule."""
    values: Floats = powers[-1].copy()
    for coefficients in powers[-2::-1]:
        values *= places
        values += coefficients
    return values


def with_derivatives(powers: Floats, places: Floats) -> tuple[Floats, Floats]:
    """The same, and their derivatives in the place."""
    values, derivatives = powers[-1].copy(), np.zeros(powers.shape[1:])
    for coefficients in powers[-2::-1]:
        derivatives *= places
        derivatives += values
        values *= places
        values += coefficients
    return values, derivatives
