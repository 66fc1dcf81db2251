"""The curvature of a log-likelihood: Newton steps and standard errors both come from it.

Observed information = complete information - missing information. The first is what the steps
would have if every measure were known, and is block-diagonal by item. The second is the price of
not knowing the measures, and is dense.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from ogive.irt.design.parameters import Parameters, StepIndex
from ogive.irt.design.score_groups import ScoreGroups
from ogive.numerics.arrays import Flags, Floats, Ints, Matrix

# The dense matrix takes 8 bytes times the square of this, and its factor the cube in time.
MOST_DENSE_TERMS = 3000
# The observed information counts as costly from this many evaluations of the likelihood.
COSTLY = 3
_SINGULAR = 1e-10
_FULL_ROW = 100
_SPARSE_PRODUCT_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Entries:
    """Some entries of a symmetric matrix over the terms, each at most once."""

    rows: Ints
    columns: Ints
    values: Floats

    @classmethod
    def within_items(cls, index: StepIndex, expected: Floats, products: Floats) -> Self:
        """Complete information from the summed tails (steps, items) and their products."""
        first, second = index.pairs
        k, other, item = index.row[first], index.row[second], index.item[first]
        return cls(first, second, expected[np.maximum(k, other), item] - products[k, other, item])

    @classmethod
    def of_blocks(cls, index: StepIndex, blocks: Floats) -> Self:
        """The entries of one block for each item, given as (parameters, parameters, items)."""
        term = np.full(blocks.shape[1:], -1)
        term[index.places] = np.arange(index.n_terms)
        rows, columns = np.broadcast_arrays(term[:, None], term[None])
        kept = (rows >= 0) & (columns >= 0)
        return cls(rows[kept], columns[kept], blocks[kept])

    def plus_diagonal(self, values: Floats) -> Self:
        """With a value added for each term. Its place on the diagonal must be an entry."""
        added = np.where(self.rows == self.columns, values[self.rows], 0)
        return type(self)(self.rows, self.columns, self.values + added)

    def with_diagonal(self, first: int, values: Floats) -> Self:
        places = first + np.arange(len(values))
        rows, columns = np.append(self.rows, places), np.append(self.columns, places)
        return type(self)(rows, columns, np.append(self.values, values))

    def with_block(self, first: int, block: Floats) -> Self:
        rows, columns = first + np.indices(block.shape)
        return type(self)(
            np.append(self.rows, rows),
            np.append(self.columns, columns),
            np.append(self.values, block),
        )

    def over(self, design: sparse.csr_array) -> sparse.csr_array:
        """The matrix over a design's parameters."""
        size = design.shape[0]
        matrix = sparse.csr_array((self.values, (self.rows, self.columns)), (size, size))
        return design.T @ matrix @ design

    def add_to(self, matrix: Floats, terms: Ints, n_terms: int) -> None:
        """Add the entries to a matrix over only these terms."""
        position = np.full(n_terms, -1)
        position[terms] = np.arange(len(terms))
        rows, columns = position[self.rows], position[self.columns]
        inside = (rows >= 0) & (columns >= 0)
        matrix[rows[inside], columns[inside]] += self.values[inside]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A log-likelihood at one point.

    `missing(terms, exact)` covers the listed terms, and may err on the small side unless exact.
    `narrow_missing(design, exact)` is the same over the parameters of a narrow design.
    """

    log_likelihood: float
    gradient: Floats
    complete: Callable[[], Entries]
    missing: Callable[[Ints, bool], Floats]
    narrow_missing: Callable[[sparse.csr_array, bool], Floats] | None = None


class Curvature(Protocol):
    """An information matrix over the parameters that may move."""

    regular: bool

    def solve(self, gradient: Floats) -> Floats: ...

    def variances(self, combinations: sparse.csr_array) -> Floats:
        """The variance of each row's combination of the parameters."""
        ...


def cross_products(rows: Matrix, filled_share: float) -> Floats:
    """rows.T @ rows, by the quicker of the sparse and the dense product."""
    if filled_share < _SPARSE_PRODUCT_SHARE:
        filled = sparse.csr_array(rows, dtype=float)
        return np.asarray((filled.T @ filled).toarray())
    return np.asarray(rows.T @ rows, float)


def narrow_products(rows: sparse.csr_array) -> Floats:
    """rows.T @ rows, where a few rows may be full: those of an element that centres a facet."""
    is_full = np.diff(rows.indptr) > _FULL_ROW
    thin, full = rows[np.flatnonzero(~is_full)], rows[np.flatnonzero(is_full)].toarray()
    return np.asarray((thin.T @ thin).toarray() + full.T @ full)


def curvature_cost(groups: ScoreGroups, n_steps: int, work_per_cell: float) -> float:
    """Roughly what the observed information costs, in evaluations of the likelihood."""
    products = len(groups) * n_steps * (n_steps + 200) + n_steps**3 / 3
    return products / (work_per_cell * len(groups.design.items) + 2e7)


def product_type(cost: float) -> type[np.floating[Any]]:
    """Single precision halves a costly matrix's time, and leaves errors good to 5 digits."""
    return np.float64 if cost < COSTLY else np.float32


class ObservedCurvature:
    """The full matrix. Where it is not positive definite, it leans towards the complete one."""

    def __init__(
        self, point: Evaluation, parameters: Parameters, moving: Flags, exact: bool
    ) -> None:
        if parameters.is_narrow and point.narrow_missing:
            complete = point.complete().over(parameters.design).toarray()
            missing = point.narrow_missing(parameters.design, exact)
        else:  # for a short test, sparse products would cost more than all the rest
            varying, transposed = parameters.varying, parameters.varying_transposed
            over_terms = np.zeros((len(varying), len(varying)))
            point.complete().add_to(over_terms, varying, len(parameters.offset))
            complete = transposed @ (transposed @ over_terms).T
            missing = transposed @ (transposed @ point.missing(varying, exact)).T
        self._moving = moving
        for share in (1.0, 0.99, 0.9, 0.5, 0.0):
            matrix = complete - share * missing
            matrix[~moving] = matrix[:, ~moving] = 0
            matrix[np.diag_indices_from(matrix)] += ~moving + (share < 1) * _SINGULAR
            try:
                self._factor = np.linalg.cholesky(matrix)
            except np.linalg.LinAlgError:
                continue
            self.regular = share == 1 and bool((self._factor.diagonal() ** 2 > _SINGULAR).all())
            return
        self._factor, self.regular = np.eye(len(moving)), False

    def solve(self, gradient: Floats) -> Floats:
        step: Floats = linalg.cho_solve((self._factor.T, False), gradient, check_finite=False)
        return step * self._moving

    def variances(self, combinations: sparse.csr_array) -> Floats:
        whitened = combinations @ (np.linalg.inv(self._factor) * self._moving).T
        variances: Floats = np.einsum("ij,ij->i", whitened, whitened)
        return variances


class CompleteCurvature:
    """The block-diagonal part alone, which stays cheap however many items there are."""

    regular = True

    def __init__(self, point: Evaluation, parameters: Parameters, moving: Flags) -> None:
        matrix = point.complete().over(parameters.design)
        matrix += _SINGULAR * sparse.eye_array(len(moving))
        self._moving = moving
        # Offsets come before thresholds, so this order of elimination fills in nothing.
        self._factors = splu(matrix.tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0)

    def solve(self, gradient: Floats) -> Floats:
        step: Floats = self._factors.solve(gradient * self._moving)
        return step * self._moving

    def variances(self, combinations: sparse.csr_array) -> Floats:
        # The triangular factor is I - N with N nilpotent, so its inverse is a short series.
        strict = sparse.eye_array(len(self._moving)) - self._factors.L
        whitened = term = combinations[:, np.argsort(self._factors.perm_c)].T
        while (term := strict @ term).count_nonzero():
            whitened = whitened + term
        variances: Floats = whitened.power(2).T @ (1 / self._factors.U.diagonal())
        return variances
