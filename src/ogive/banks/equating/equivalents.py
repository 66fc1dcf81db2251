"""The score on the old form that each raw score on the new form is worth."""

import numpy as np
import pandas as pd

from ogive.banks.equating.grids import Grid
from ogive.banks.equating.methods import total_curve
from ogive.banks.equating.transformation import Transformation
from ogive.irt.bank import Units
from ogive.irt.models.item_model import ItemModel
from ogive.irt.scoring.summed_scores import summed_score_chances
from ogive.numerics.arrays import Floats

# The recursion takes the square of this. Anything longer is a pool, which nobody sits.
LONGEST_FORM = 1000
# From -45 to 45 logits, and closest where persons are.
_DISTANCES = np.sinh(np.linspace(-4.5, 4.5, 4001))


def top_score(form: ItemModel) -> int:
    return int(form.categories.top.sum())


def lowest_score(form: ItemModel) -> int:
    """The raw score of someone who gives every item its lowest code."""
    return int(form.categories.lowest.sum())


def conversion(
    new: ItemModel, old: ItemModel, link: Transformation, persons: Grid, units: Units
) -> pd.DataFrame:
    """A row for each raw score on the new form. Each form is on its own bank's scale."""
    true_scores, measures = _true_scores(new, old, link)
    on_new, on_old = score_distributions(new, old, link, persons)
    return pd.DataFrame(
        {
            "raw_score": lowest_score(new) + np.arange(len(on_new)),
            "true_score": lowest_score(old) + true_scores,
            "observed_score": lowest_score(old) + _equipercentile(on_new, on_old),
            "measure": units.measure(measures),
            "share": on_new,
        }
    )


def _true_scores(new: ItemModel, old: ItemModel, link: Transformation) -> tuple[Floats, Floats]:
    """The equivalents, and the old measures at which the raw scores are expected."""
    measures = float(np.median(new.measures)) + _DISTANCES
    on_new, on_old = total_curve(new, measures), total_curve(old, link.to_old(measures))
    # An item with a negative slope turns the curve back at its ends, where it has no inverse.
    rising = slice(int(on_new.argmin()), int(on_new.argmax()) + 1)
    measures, on_new, on_old = measures[rising], on_new[rising], on_old[rising]
    raw = np.arange(top_score(new) + 1.0)
    # No measure expects a score below chance, so there a line runs to 0 (Kolen and Brennan).
    scores = np.interp(raw, [0, *on_new, raw[-1]], [0, *on_old, top_score(old)])
    scores[[0, -1]] = 0, top_score(old)
    has_measure = (raw > on_new[0] + 1e-9) & (raw < on_new[-1] - 1e-9)
    return scores, np.where(has_measure, link.to_old(np.interp(raw, on_new, measures)), np.nan)


def score_distributions(
    new: ItemModel, old: ItemModel, link: Transformation, persons: Grid
) -> tuple[Floats, Floats]:
    """The share of the new persons who would have each summed score, on each form."""
    on_new = summed_score_chances(new, persons.nodes, new.every_item)
    on_old = summed_score_chances(old, link.to_old(persons.nodes), old.every_item)
    return on_new @ persons.weights, on_old @ persons.weights


def _equipercentile(on_new: Floats, on_old: Floats) -> Floats:
    """Scores of equal percentile rank, with each score spread over half a point either side."""

    def from_below(new: Floats, old: Floats) -> Floats:
        edges = np.arange(len(old) + 1) - 0.5
        return np.asarray(np.interp(new.cumsum() - new / 2, [0, *old.cumsum()], edges))

    # Ranks near 1 have lost their digits, so the upper half is counted from the top.
    from_above = len(on_old) - 1 - from_below(on_new[::-1], on_old[::-1])[::-1]
    return np.where(on_new.cumsum() < 0.5, from_below(on_new, on_old), from_above)
