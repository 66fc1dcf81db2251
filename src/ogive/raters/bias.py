"""Bias terms, as in Facets: how far each combination of elements is from what the model expects."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ogive.irt.models.categories import central_moments
from ogive.irt.scoring.fit_statistics import Expectations
from ogive.numerics.arrays import Ints, one_of_each, ratio
from ogive.raters.fitting import FacetFit
from ogive.raters.ratings import Facet, combined

_EXTREME_ADJUSTMENT = 0.5


def bias_table(fit: FacetFit, facets: Sequence[Facet]) -> pd.DataFrame:
    """A row for each combination that occurs, in logits, with all the estimates held fixed.

    A positive `size` means higher ratings than expected. The facets need not be in the model.
    The first columns are numbered from 0, and hold each facet's element.
    """
    cells, layout, chosen = combined(facets), fit.layout, fit.layout.taking_part
    sizes, information = fit.shifts(cells, chosen, _EXTREME_ADJUSTMENT)
    logits = np.nan_to_num(fit.persons[fit.ratings.persons.of_rating] + sizes[cells.of_rating])
    biased = Expectations(fit.items, layout.item, logits)
    squares = (layout.scores - biased.mean) ** 2 * chosen
    counts, lowest = cells.sums(chosen), layout.categories.lowest[layout.item]
    member: Ints = one_of_each(cells.of_rating, len(cells))
    elements = {
        n: np.asarray(facet.elements, object)[facet.of_rating[member]]
        for n, facet in enumerate(facets)
    }
    table = pd.DataFrame(elements).assign(
        ratings=counts.astype(np.int64),
        observed=cells.sums((layout.scores + lowest) * chosen),
        expected=cells.sums((central_moments(fit.chances, 1)[0] + lowest) * chosen),
        size=sizes,
        se=information**-0.5,
        t=sizes * information**0.5,
        infit=ratio(cells.sums(squares), cells.sums(biased.variance * chosen)),
        outfit=ratio(cells.sums(squares / biased.variance), counts),
    )
    return table[counts > 0].reset_index(drop=True)
