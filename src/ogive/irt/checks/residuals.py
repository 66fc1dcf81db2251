"""What is left of the responses once the measures are taken out, summed over pairs of items.

Residuals are taken at the maximum likelihood measures of the non-extreme persons, as in Winsteps.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ogive.irt.design.score_groups import Block, ScoreGroups
from ogive.irt.models.item_model import ItemModel
from ogive.irt.scoring.fit_statistics import Expectations
from ogive.numerics.arrays import Floats, Ints, Matrix, add_up, ratio

LEAST_PER_PAIR = 25
_SPARSE_SHARE = 0.02
# Far from a steep item, one slip would otherwise outweigh every other standardised residual.
_LEAST_SLOPED_VARIANCE = 1e-3


@dataclass(frozen=True, eq=False)
class PairSums:
    """Sums over persons, (items, items). Row i of `counts` and `squares` covers those who also
    answered the column's item."""

    counts: Floats
    products: Floats
    squares: Floats
    standardised_products: Floats
    standardised_sums: Floats

    @cached_property
    def correlations(self) -> Floats:
        """Of the standardised residuals. A missing one counts as 0, so sparse pairs count less."""
        sums = self.standardised_sums
        means = np.nan_to_num(ratio(sums, self.counts.diagonal()))
        centred = self.standardised_products - self.counts * np.outer(means, means)
        spreads = np.sqrt(centred.diagonal().clip(0))
        return np.nan_to_num(ratio(centred, np.outer(spreads, spreads)))

    def contrasts(self, count: int) -> tuple[Floats, Floats]:
        """The largest eigenvalues, and loadings (items, contrasts) whose largest is positive."""
        values, vectors = np.linalg.eigh(self.correlations)
        values, vectors = values[::-1][:count].clip(0), vectors[:, ::-1][:, :count]
        largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]
        return values, vectors * np.sign(largest) * np.sqrt(values)

    def eigenvalues(self, count: int) -> Floats:
        return np.asarray(np.linalg.eigvalsh(self.correlations)[::-1][:count])

    def q3(self) -> tuple[Ints, Ints, Floats, Floats, Floats]:
        """For each pair seen often enough: its items, its persons, Q3, and Q3 less its mean."""
        spreads = np.sqrt(self.squares * self.squares.T)
        first, second = np.nonzero(np.triu((self.counts >= LEAST_PER_PAIR) & (spreads > 0), 1))
        persons, q3 = (
            self.counts[first, second],
            self.products[first, second] / spreads[first, second],
        )
        return first, second, persons, q3, q3 - (np.average(q3, weights=persons) if len(q3) else 0)


def pair_sums(model: ItemModel, groups: ScoreGroups, measures: Floats, items: Ints) -> PairSums:
    """The sums for each pair of these items. measures: each group's MLE."""
    size, complete = len(items), groups.matrix.is_complete and len(items) == groups.matrix.n_items
    column = np.full(groups.matrix.n_items, size)
    column[items] = np.arange(size)
    paired = groups.matrix.code_counts[items].sum()
    is_sparse = paired < _SPARSE_SHARE * size * groups.matrix.n_persons
    roots = np.sqrt(groups.person_weights * ~np.append(groups.extreme, True)[groups.of_person])

    def of_piece(
        persons: Ints, slots: Ints, starts: Ints, block: Block, expect: Expectations
    ) -> tuple[Floats, ...]:
        cells = slots % len(block.items)
        rows, columns = (
            np.repeat(np.arange(len(persons)), np.diff(starts)),
            column[block.items[cells]],
        )
        root = roots[persons].astype(np.float32)

        def laid_out(values: Floats) -> Matrix:
            if complete:
                return np.asarray(values.astype(np.float32).reshape(-1, size) * root[:, None])
            if is_sparse:
                is_paired = columns < size
                places = rows[is_paired], columns[is_paired]
                weighted = values[is_paired] * root[places[0]]
                return sparse.csr_array((weighted, places), (len(persons), size))
            table = np.zeros((len(persons), size + 1), np.float32)
            table[rows, columns] = values * root[rows]
            return np.asarray(table[:, :size])

        residuals = expect.residuals.take(slots)
        variances = expect.variance.clip(0 if model.is_rasch else _LEAST_SLOPED_VARIANCE)
        raw, standard = laid_out(residuals), laid_out(residuals * (variances**-0.5)[cells])
        products = raw.T @ raw
        if complete:
            counts, squares = (
                np.full((size, size), root @ root),
                np.outer(products.diagonal(), np.ones(size)),
            )
        else:
            given = laid_out(np.ones(len(slots)))
            counts, squares = given.T @ given, laid_out(residuals**2).T @ given
        return tuple(
            part.astype(float)
            for part in (counts, products, squares, standard.T @ standard, root @ standard)
        )

    def of_block(block: Block) -> tuple[Floats, ...]:
        expect = Expectations(model, block.items, block.spread(measures[block.groups]))
        pieces = block.responses
        return add_up(
            of_piece(who, rows.indices, rows.indptr, block, expect) for who, rows in pieces
        )

    sums = [*np.zeros((4, size, size)), np.zeros(size)]
    for parts in groups.each_block(of_block):
        for total, part in zip(sums, parts, strict=True):
            if sparse.issparse(part):  # a sparse sum would be copied whole for each block
                entries: Matrix = sparse.coo_array(part)
                total[entries.coords] += entries.data
            else:
                total += part
    return PairSums(*sums)
