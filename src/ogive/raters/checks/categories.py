"""How each category of each rating scale was used."""

import numpy as np
import pandas as pd

from ogive.irt.bank import Units
from ogive.numerics.arrays import Ints, ratio
from ogive.raters.elements import threshold_table
from ogive.raters.fitting import FacetFit

# Linacre's (2002) least number of ratings for a steady threshold.
LEAST_RATINGS = 10
RARE, DISORDERED = "rare", "disordered"
_SURE_Z = 2.5


def category_table(fit: FacetFit, units: Units) -> pd.DataFrame:
    """A row for each code, from a scale's lowest to its highest, with the threshold into it."""
    layout, lowest = fit.layout, int(fit.ratings.scores.min())
    width = int(fit.ratings.scores.max()) - lowest + 1
    slots: Ints = layout.scales.of_rating * width + (fit.ratings.scores - lowest)
    counts = np.bincount(slots, layout.taking_part, len(layout.scales) * width).reshape(-1, width)
    within = (counts.cumsum(axis=1) > 0) & (counts[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    scale, code = np.nonzero(within)
    table = pd.DataFrame(
        {
            "scale": np.asarray(layout.scales.elements, object)[scale].tolist(),
            "category": code + lowest,
            "ratings": counts[within].astype(np.int64),
            "share": ratio(counts, counts.sum(axis=1, keepdims=True))[within],
        }
    )
    thresholds = threshold_table(fit, units).rename(columns={"step": "category"})
    table = table.merge(thresholds, "left", ["scale", "category"])
    following = table.groupby("scale")[["threshold", "se"]].shift(-1)
    fall = (table["threshold"] - following["threshold"]) * np.sign(units.unit)
    # Neighbouring thresholds err in opposite ways, so their errors are added as they are.
    is_disordered = fall > _SURE_Z * (table["se"] + following["se"])
    flags = np.select([table["ratings"] < LEAST_RATINGS, is_disordered], [RARE, DISORDERED], "")
    return table.assign(flag=flags)
