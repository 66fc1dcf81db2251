"""Whether a rater grew harsher or kinder than the other raters of the same work."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from ogive.numerics.arrays import Flags, Floats, ratio
from ogive.raters.checks.habits import LEAST_SHEETS, cleared_of_partners, limit_of_z
from ogive.raters.checks.sheets import Sheets

# In logits, from a rater's first sheet to their last.
LARGE_DRIFT = 0.5
HARSHER, KINDER = "harsher", "kinder"


def drift_table(sheets: Sheets, times: Floats) -> pd.DataFrame:
    """Each rater's `drift` in logits, its error and the `trend`. times: (sheets,), or NaN.

    Only differences between raters of one person count, so better work late on is no drift.
    """
    # Ranks, so that one mistyped year does not decide the line.
    by_rater = pd.Series(times).groupby(sheets.rater)
    ranks = by_rater.rank().groupby(sheets.rater)
    first, last = ranks.transform("min").to_numpy(), ranks.transform("max").to_numpy()
    progress = ratio(by_rater.rank().to_numpy() - first, last - first)
    residual, information = map(sheets.sums, sheets.residuals)

    def lines(trusted: Flags) -> tuple[Floats, Floats, Floats]:
        """The slopes, their errors, and the size of z where it is a fault."""
        others = sheets.of_partners(information, trusted)
        usable = (others > 1e-9) & np.isfinite(progress)
        gap = ratio(sheets.of_partners(residual, trusted), others) - ratio(residual, information)
        weight = np.where(usable, ratio(information * others, information + others), 0)

        def centred(values: Floats) -> Floats:
            values = np.where(usable, values, 0)
            means = ratio(sheets.by_rater(weight * values), sheets.by_rater(weight))
            return np.asarray(values - np.nan_to_num(means)[sheets.rater])

        x, y, counts = centred(progress), centred(gap), sheets.by_rater(usable)
        squares = sheets.by_rater(weight * x**2)
        squares = np.where((counts >= LEAST_SHEETS) & (squares > 1e-9), squares, np.nan)
        slope = sheets.by_rater(weight * x * y) / squares
        left = sheets.by_rater(weight * y**2) - slope**2 * squares
        error = np.sqrt(np.maximum(ratio(left, counts - 2), 1) / squares)
        z = -ndtri(stdtr(counts - 2, -abs(slope) / error).clip(1e-300))
        is_fault = (z > limit_of_z(int(np.isfinite(z).sum()))) & (abs(slope) >= LARGE_DRIFT)
        return slope, error, np.where(is_fault, z, 0)

    everyone = np.ones(len(sheets.raters), bool)
    cleared = lines(cleared_of_partners(sheets, everyone, lambda who: lines(who)[2]))
    # Of two raters who only ever mark together, nobody can say which one moved, so both are named.
    slope, error, z = np.where(np.isnan(cleared[0]), lines(everyone), cleared)
    trend = np.select([z == 0, slope > 0], ["", HARSHER], KINDER)
    return pd.DataFrame({"drift": slope, "drift_se": error, "trend": trend})
