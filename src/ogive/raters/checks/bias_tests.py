"""Tests of bias terms that allow for the measures having been estimated from the same ratings."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtr

from ogive.numerics.arrays import Floats, Ints, one_of_each, ratio, totals
from ogive.raters.checks.sheets import Sheets
from ogive.raters.ratings import Facet, crossed

# In logits.
LARGE_BIAS = 0.5
BIAS_LEVEL = 0.02
_LEAST_UNITS = 5


def bias_tests(sheets: Sheets, raters: Facet, by: Facet) -> pd.DataFrame:
    """For each `first` and `second` element that meet, the `contrast` in logits, `se` and `p`.

    It is the score test of that one term, with the persons', the rater's and the element's
    effects projected out. Criteria are compared within a sheet, where no partner bears on them.
    raters, by: over the ratings of the sheets. Another facet may stand in the raters' place.
    """
    is_criterion = (raters.name, by.name) == (sheets.raters.name, sheets.ratings.criterion)
    block: Ints = sheets.of_rating if is_criterion else sheets.ratings.persons.of_rating
    residual, variance = sheets.residuals
    of_block = totals(block, variance).clip(1e-12)
    residual = residual - variance * (totals(block, residual) / of_block)[block]
    cell, member = crossed([raters, by])
    rater: Ints = raters.of_rating[member]
    element: Ints = by.of_rating[member]

    def in_blocks(numbers: Ints, count: int) -> sparse.csr_array:
        shares = variance / np.sqrt(of_block)[block]
        return sparse.csr_array((shares, (block, numbers)), (len(of_block), count))

    cells = in_blocks(cell, len(member))
    mains = [in_blocks(facet.of_rating, len(facet)) for facet in (raters, by)]
    whole = totals(cell, variance)
    alone = whole - cells.power(2).sum(axis=0)
    # Of the two main effects: covariances with the cell and with each other, and their scores.
    with_cell, among, scores = np.empty((len(member), 2)), np.empty((len(member), 2, 2)), []
    for n, (facet, numbers) in enumerate(((raters, rater), (by, element))):
        with_cell[:, n] = whole - (cells.T @ mains[n])[np.arange(len(member)), numbers]
        among[:, n, n] = (facet.sums(variance) - mains[n].power(2).sum(axis=0))[numbers]
        scores.append(facet.sums(residual)[numbers])
    among[:, 0, 1] = among[:, 1, 0] = whole - (mains[0].T @ mains[1])[rater, element]
    weights = np.linalg.solve(among + 1e-6 * np.eye(2), with_cell[:, :, None])[:, :, 0]
    information = alone - np.vecdot(weights, with_cell)
    score = totals(cell, residual) - np.vecdot(weights, np.column_stack(scores))

    # Ratings of one piece of work go together, and some raters are noisier than the model says.
    unit, distinct = pd.factorize(block.astype(np.int64) * len(member) + cell)
    first: Ints = one_of_each(unit, len(distinct))
    of_unit: Ints = cell[first]
    size, sums = totals(unit, variance), totals(unit, residual)
    left = size * (1 - size / of_block[block[first]])
    sums -= left * np.nan_to_num(ratio(totals(cell, residual), alone))[of_unit]
    units = totals(of_unit, (left > 1e-6).astype(float))
    kept = alone * (1 - 1 / units.clip(1))
    noise = ratio(totals(rater[of_unit], sums**2), totals(rater, kept))[rater]
    freedom = totals(rater, (units - 1).clip(0))[rater]

    is_testable = (units >= _LEAST_UNITS) & (information > 0.01 * whole)
    known: Floats = np.where(is_testable, information, np.nan)
    contrast, error = score / known, np.sqrt(np.maximum(noise, 1) / known)
    return pd.DataFrame(
        {
            "first": np.asarray(raters.elements, object)[rater],
            "second": np.asarray(by.elements, object)[element],
            "contrast": contrast,
            "se": error,
            "p": 2 * stdtr(freedom, -abs(contrast) / error),
        }
    )
