"""The pieces in which an E-step goes through the persons.

`ScorePiece` serves a Rasch model, and `PatternPiece` any model. Posteriors are (groups, nodes).
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.design.score_groups import DENSE_SHARE, Block
from ogive.irt.estimators.weighted_scores import by_weighted_score
from ogive.irt.population.normal import NEGLIGIBLE_AT_EDGE, Grid, Priors
from ogive.irt.scoring.patterns import has_weighted_score
from ogive.numerics.arrays import Flags, Floats, Ints, Matrix
from ogive.numerics.threads import in_threads

_PIECE_CELLS = 1 << 18
_PIECE_GROUPS = (256, 4096)
_WORTH_TWO_THREADS = 3000
# A piece's window holds every node where one of its posteriors exceeds this.
_WORTH_A_NODE = 1e-12
_EVERY_NODE = slice(None)


class Mixture(NamedTuple):
    """Posteriors as `shares` (groups, few) of a few others. Without shares, those are the groups'.

    window: the nodes that matter. marginals: each group's log-likelihood.
    """

    shares: Floats | None
    window: slice
    posteriors: Floats
    marginals: Floats

    def means(self, by_node: Floats) -> Floats:
        """(rows, groups): the posterior means of these rows of values at the window's nodes."""
        means: Floats = by_node @ self.posteriors.T
        return means if self.shares is None else means @ self.shares.T


class Window:
    """The part of the scale in which a piece's posteriors lay last time.

    Among groups with like raw scores it is a small part of the grid.
    """

    def __init__(self) -> None:
        self._ends: tuple[float, float] | None = None

    def posterior(
        self, grid: Grid, work_out: Callable[[Grid], tuple[Floats, Floats]]
    ) -> tuple[slice, Floats, Floats]:
        """The posteriors within the window. If they have left it, it is found again."""
        last = len(grid.nodes)
        if self._ends:
            low, high = np.searchsorted(grid.nodes, self._ends).tolist()
            window = slice(max(low - 1, 0), min(high + 1, last))
            posterior, marginals = work_out(grid.within(window))
            inner_ends = posterior[:, [0, -1]][:, [window.start > 0, window.stop < last]]
            if inner_ends.max(initial=0) < NEGLIGIBLE_AT_EDGE:
                self._aim(grid.nodes[window], posterior)
                return window, posterior, marginals
        posterior, marginals = work_out(grid)
        window = self._aim(grid.nodes, posterior)
        return window, posterior[:, window], marginals

    def _aim(self, nodes: Floats, posterior: Floats) -> slice:
        worthy = np.flatnonzero(posterior.max(axis=0) > _WORTH_A_NODE)
        self._ends = float(nodes[worthy[0]]), float(nodes[worthy[-1]])
        return slice(int(worthy[0]), int(worthy[-1]) + 1)


@dataclass(frozen=True, eq=False)
class ScorePiece:
    """A block of groups that share their items and raw score. window: if they have like scores."""

    block: Block
    window: Window | None = None

    @property
    def groups(self) -> slice:
        return self.block.groups

    @property
    def filled_share(self) -> float:
        return self.block.filled_share

    def most(self, by_item: Floats) -> float:
        """The largest sum of a column of these values (items, columns) over one group's items."""
        return float((self.block.incidence @ by_item).max())

    def posterior(self, grid: Grid, priors: Priors) -> tuple[slice, Floats, Floats]:
        """The nodes that matter, the posteriors there, and the marginal log-likelihoods."""

        def work_out(part: Grid) -> tuple[Floats, Floats]:
            return part.posterior(self.block.cells, self.block.incidence, priors)

        if self.window:
            return self.window.posterior(grid, work_out)
        return _EVERY_NODE, *work_out(grid)

    def mixture(self, grid: Grid, priors: Priors) -> Mixture:
        """The same in the form that is quickest to sum over."""
        return Mixture(None, *self.posterior(grid, priors))

    def tally(self, posterior: Floats) -> Floats:
        """(items, nodes): the weighted posteriors of those who answered each item."""
        return np.asarray(self.block.incidence.T @ posterior)

    def counts(self, posterior: Floats, weights: Floats) -> Floats:
        """(categories, items, nodes): the responses, spread over the nodes by the posteriors."""
        return np.array([self.block.matrix(by_cell).T @ posterior for by_cell in self.block.counts])

    def answered(self, items: Ints) -> Flags | None:
        """(groups, these items) where there is a response. None stands for everywhere."""
        cells = self.block.cells
        if cells.is_complete:
            return None
        answered = np.zeros((cells.n_persons, cells.n_items), bool)
        answered[cells.persons_of_responses(), cells.items] = True
        return answered.take(items, axis=1)


class PatternPiece:
    """Response patterns, with the methods of `ScorePiece`.

    They are held as marks: a row for each item and score, with a bit for each pattern. Where every
    item was answered, the rows of score 0 follow from the others and are left out.

    Arrays run along the patterns, since a window's nodes are too few to vectorise over.
    """

    def __init__(self, groups: slice, cells: ScoreMatrix, n_categories: int) -> None:
        self.groups, self.n_patterns = groups, cells.n_persons
        self.n_categories, self.n_items = n_categories, cells.n_items
        self.is_complete = cells.is_complete
        self.filled_share = len(cells.items) / (cells.n_persons * cells.n_items)
        self._window = Window()
        self._packed: Matrix
        if self.filled_share > DENSE_SHARE:
            scores = np.arange(int(self.is_complete), n_categories, dtype=np.int16)[:, None, None]
            marks: Flags = np.ascontiguousarray(cells.padded(-1).T) == scores
            self._packed = np.packbits(marks.reshape(-1, self.n_patterns), axis=1)
        else:
            slots = cells.scores.astype(np.int32) * cells.n_items + cells.items
            entries = (np.ones(len(slots), np.uint8), slots, cells.starts.astype(np.int32))
            self._packed = sparse.csc_array(entries, (n_categories * self.n_items, self.n_patterns))

    def _marks(self, dtype: type) -> Matrix:
        if isinstance(self._packed, np.ndarray):
            bits = np.unpackbits(self._packed, axis=1, count=self.n_patterns)
            return bits.view(bool).astype(dtype, copy=False)
        return self._packed.astype(dtype)

    def most(self, by_item: Floats) -> float:
        if self.is_complete:
            return float(by_item.sum(axis=0).max())
        return float((self._marks(float).T @ np.tile(by_item, (self.n_categories, 1))).max())

    def posterior(self, grid: Grid, priors: Priors) -> tuple[slice, Floats, Floats]:
        marks = self._marks(float)
        return self._window.posterior(grid, lambda part: self._posterior(marks, part, priors))

    def mixture(self, grid: Grid, priors: Priors) -> Mixture:
        if self.is_complete and len(grid.log_weights) == 1 and has_weighted_score(grid.model):
            table = grid.table.reshape(self.n_categories, self.n_items, -1)
            gains = (table[1:] - table[0]).reshape(-1, len(grid.nodes))
            # Each answer's gain is a straight line in the measure.
            slopes, levels = np.polyfit(grid.nodes, gains.T, 1) @ self._marks(float)
            shared = table[0].sum(axis=0)
            if found := by_weighted_score(grid, priors, slopes, shared):
                shares, posteriors, marginals = found
                return Mixture(shares, _EVERY_NODE, posteriors, marginals + levels)
        return Mixture(None, *self.posterior(grid, priors))

    def _posterior(self, marks: Matrix, grid: Grid, priors: Priors) -> tuple[Floats, Floats]:
        table = grid.table.reshape(self.n_categories, self.n_items, -1)
        if not self.is_complete:
            return grid.posterior_from(np.asfortranarray(marks.T @ grid.table), priors)
        gains = (table[1:] - table[0]).reshape(len(marks), -1)
        return grid.posterior_from((gains.T @ marks).T, priors, table[0].sum(axis=0))

    def tally(self, posterior: Floats) -> Floats:
        """(categories, items, nodes): the weighted posteriors of those who gave each score."""
        sums = np.reshape(self._marks(float) @ posterior, (-1, self.n_items, posterior.shape[1]))
        if not self.is_complete:
            return sums
        return np.concatenate([(posterior.sum(axis=0) - sums.sum(axis=0))[None], sums])

    def counts(self, posterior: Floats, weights: Floats) -> Floats:
        return self.tally(posterior * weights[:, None])

    def given(self) -> Flags:
        """(categories, items, patterns): which score was given."""
        marks = self._marks(bool)
        marks = marks if isinstance(marks, np.ndarray) else marks.toarray()
        given: Flags = marks.reshape(-1, self.n_items, self.n_patterns)
        return np.concatenate([~given.any(axis=0)[None], given]) if self.is_complete else given


type Piece = ScorePiece | PatternPiece


def pattern_pieces(patterns: ScoreMatrix, n_categories: int) -> Iterator[PatternPiece]:
    size = int(np.clip(_PIECE_CELLS / (patterns.n_items * (n_categories - 1)), *_PIECE_GROUPS))
    if patterns.n_persons > _WORTH_TWO_THREADS:
        size = math.ceil(patterns.n_persons / (2 * math.ceil(patterns.n_persons / (2 * size))))
    spans = [
        slice(first, min(first + size, patterns.n_persons))
        for first in range(0, patterns.n_persons, size)
    ]
    return in_threads(lambda span: PatternPiece(span, patterns.rows(span), n_categories), spans)
