"""Item fit given each person's raw score, which needs no estimate of a person's measure.

The usual mean squares put estimates in place of the measures, so their tests reject too often in
large samples (Müller, 2020). Given the raw score, the chances of an answer are exact.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc, gammainc, gammaincc, ndtri

from ogive.core.errors import InputError
from ogive.irt.checks.view import Fitted, FitView, once_per_fit
from ogive.irt.design.score_groups import ScoreGroups, item_sums
from ogive.irt.scoring.fit_statistics import Points
from ogive.numerics.arrays import Flags, Floats, Ints, holm, ratio

# The chance that any item of a test that fits is flagged.
LEVEL = 0.05
_LEAST_RESPONSES = 20
# Given the raw score, each of two items only mirrors the other.
_LEAST_ITEMS = 3
# A larger sample is stood in for by a part with about this many responses, within these sizes.
_RESPONSES, _PERSONS = 150_000, (2000, 20_000)
_NOTHING = 1e-9
_LEAST_SKEW = 1e-3
_ITEM_COLUMNS = ["item", "responses", "infit", "outfit", "z", "p", "p_adjusted", "flag"]


@dataclass(frozen=True, eq=False)
class _Tests:
    """The tests of the items, and the one row of the test of them all."""

    items: pd.DataFrame
    overall: pd.DataFrame


def conditional_fit(result: Fitted) -> pd.DataFrame:
    """Each item's conditional infit and outfit, and a test of the infit with Holm's correction.

    `flag` is "underfit" (too erratic), "overfit" (too predictable) or empty. The items are
    estimated by CML for this, whatever the method was. It needs a Rasch model.
    """
    return _tests(result).items.copy()


def item_trait(result: Fitted) -> pd.DataFrame:
    """One chi-square for the tests of `conditional_fit` together; or a `note` on why not."""
    return _tests(result).overall.copy()


def _untested(note: str) -> _Tests:
    overall = {"chi_square": np.nan, "df": np.nan, "p": np.nan, "persons": 0, "note": note}
    return _Tests(pd.DataFrame(columns=_ITEM_COLUMNS), pd.DataFrame([overall]))


@once_per_fit
def _tests(fit: FitView) -> _Tests:
    if not fit.model.is_rasch:
        return _untested("It needs a Rasch model.")
    if fit.settings.assignment == "adaptive":
        return _untested("Earlier answers chose the items.")
    most = int(np.clip(_RESPONSES // fit.matrix.lengths.max(), *_PERSONS))
    try:
        groups, points = fit.conditional_points(most)
    except InputError:
        return _untested("CML cannot estimate the items, as when a category is hardly used.")

    items: Ints = np.concatenate([part.items for part in points])
    counts = np.hstack([part.counts for part in points])
    expectations = [part.expectations(fit.model) for part in points]
    chances = np.hstack([expect.chances for expect in expectations])
    squares = np.hstack([expect.residuals**2 for expect in expectations])
    variances = np.concatenate([expect.variance for expect in expectations])
    persons, n_items = counts.sum(axis=0), len(fit.items)

    def by_item(values: Floats) -> Floats:
        return item_sums(values, items, n_items)

    terms = _net_of_steps(squares - variances, chances, persons, items, n_items)
    variance, third = (by_item(persons * (chances * terms**k).sum(axis=0)) for k in (2, 3))
    responses = by_item(persons)
    tested: Flags = (responses >= _LEAST_RESPONSES) & (variance > _NOTHING * responses)
    if tested.sum() < _LEAST_ITEMS:
        return _untested("There are too few persons or items.")
    sd = np.sqrt(variance[tested])
    z = _normalised(by_item((counts * terms).sum(axis=0))[tested] / sd, third[tested] / sd**3)
    p = chdtrc(1, z**2)
    squared, adjusted = (counts * squares).sum(axis=0), holm(p)
    tests = pd.DataFrame(
        {
            "z": z,
            "p": p,
            "p_adjusted": adjusted,
            "flag": np.select([adjusted >= LEVEL, z > 0], ["", "underfit"], "overfit"),
        },
        np.flatnonzero(tested),
    )
    table = pd.DataFrame(
        {
            "item": fit.items["item"].to_numpy(),
            "responses": responses.round().astype(int),
            "infit": ratio(by_item(squared), by_item(persons * variances)),
            "outfit": ratio(by_item(squared / variances), responses),
        }
    ).join(tests)

    # Satterthwaite's scaling, for squares that are correlated through the raw score.
    scale = _squared_correlations(_person_terms(groups, points, terms)[:, tested]) / len(z)
    chi_square, freedom = z @ z / scale, len(z) / scale
    overall = {
        "chi_square": chi_square,
        "df": freedom,
        "p": chdtrc(freedom, chi_square),
        "persons": round(groups.weight @ ~groups.extreme),
        "note": "",
    }
    return _Tests(table.fillna({"flag": ""}), pd.DataFrame([overall]))


def _net_of_steps(
    terms: Floats, chances: Floats, persons: Floats, items: Ints, n_items: int
) -> Floats:
    """The terms (scores, cells), less their regression on which score the item got.

    Estimating the steps fixes how often each score occurs, so that part of a sum cannot vary.
    """
    weighted = chances * persons
    covariances = -np.array([item_sums(row * chances, items, n_items) for row in weighted]).T
    scores = np.arange(len(chances))
    covariances[:, scores, scores] += item_sums(weighted, items, n_items).T
    inverses = np.linalg.pinv(covariances, rtol=_NOTHING, hermitian=True)
    slopes = np.einsum("ijk,ki->ji", inverses, item_sums(weighted * terms, items, n_items))
    fitted = slopes[:, items]
    return np.asarray(terms - fitted + (chances * fitted).sum(axis=0))


def _normalised(standard: Floats, skews: Floats) -> Floats:
    """The normal deviates of standardised sums, by gamma distributions with the same skews."""
    signs = np.where(skews < 0, -1, 1)
    shapes = 4 / np.maximum(np.abs(skews), _LEAST_SKEW) ** 2
    values = (shapes + signs * standard * np.sqrt(shapes)).clip(0)
    below, above = gammainc(shapes, values), gammaincc(shapes, values)
    sizes = -ndtri(np.minimum(below, above))
    # A gamma's short tail ends, which a sum's need not; and its long one may underflow.
    sizes = np.where(signs * standard < 0, np.minimum(sizes, 1.25 * np.abs(standard) + 0.5), sizes)
    sizes = np.where(np.isfinite(sizes), sizes, np.abs(standard))
    return np.asarray(signs * np.where(below < above, -sizes, sizes))


def _person_terms(groups: ScoreGroups, points: list[Points], terms: Floats) -> sparse.csr_array:
    """(persons, items): what each response adds to its item's sum."""
    ends = np.cumsum([len(part.items) for part in points])[:-1]
    pieces = []
    for block, part, table in zip(groups.blocks, points, np.split(terms, ends, 1), strict=True):
        places = np.arange(table.size), np.tile(part.items, len(table))
        shape = table.size, groups.matrix.n_items
        by_slot = sparse.csr_array((np.where(part.counts > 0, table, 0).ravel(), places), shape)
        pieces += [responses @ by_slot for _, responses in block.responses]
    return sparse.csr_array(sparse.vstack(pieces))


def _squared_correlations(terms: sparse.csr_array) -> float:
    """The sum of the squared correlations of all pairs of columns, less what sampling adds."""
    squares = terms.power(2)
    products, noise = (terms.T @ terms).toarray(), (squares.T @ squares).toarray()
    spreads = products.diagonal()
    pairs = np.nan_to_num(ratio(products**2 - noise, np.outer(spreads, spreads)))
    return len(pairs) + max(float(pairs.sum() - pairs.trace()), 0)
