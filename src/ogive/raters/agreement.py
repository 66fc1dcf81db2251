"""How often two raters give the same rating, against how often the model expects them to."""

import numpy as np
import pandas as pd

from ogive.numerics.arrays import Flags, Floats, Ints, totals
from ogive.raters.fitting import FacetFit
from ogive.raters.ratings import Facet, crossed


def agreement_table(fit: FacetFit, raters: Facet, chosen: Flags) -> pd.DataFrame:
    """For each rater, the `opportunities`, and the `exact` and `expected` agreements among them.

    An opportunity is another rater's rating, of those chosen, under the same elements of every
    other facet. Each counts for both raters, so the whole test's are half the sums.
    """
    ratings = fit.ratings
    others = [facet for facet in (ratings.persons, *ratings.facets) if facet is not raters]
    cell = crossed(others)[0]
    cell_of_rater = crossed([*others, raters])[0]

    def with_others(values: Floats) -> Floats:
        """For each rater, the sum of each value times those of the other raters in its cell."""
        values = values * chosen
        rest = totals(cell, values)[cell] - totals(cell_of_rater, values)[cell_of_rater]
        return raters.sums(values * rest)

    lowest: Ints = fit.layout.categories.lowest[fit.layout.item]
    exact, expected = np.zeros((2, len(raters)))
    first = int(min(ratings.scores.min(), lowest.min()))
    last = int(max(ratings.scores.max(), lowest.max() + len(fit.chances) - 1))
    for code in range(first, last + 1):
        score: Ints = code - lowest
        is_modelled = (score >= 0) & (score < len(fit.chances))
        chances = np.take_along_axis(fit.chances, (score * is_modelled)[None], axis=0)[0]
        exact += with_others((ratings.scores == code).astype(float))
        expected += with_others(chances * is_modelled)
    return pd.DataFrame(
        {
            "rater": raters.elements,
            "opportunities": with_others(np.ones(len(ratings))).round().astype(np.int64),
            "exact": exact.round().astype(np.int64),
            "expected": expected,
        }
    )
