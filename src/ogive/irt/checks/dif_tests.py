"""Differential item functioning: items that work otherwise for one group at the same ability."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ogive.core.options.values import Names
from ogive.irt.checks.dif_fields import Comparison, comparisons
from ogive.irt.checks.dif_limits import ALPHA, LARGE, MODERATE, NONUNIFORM_ALPHA
from ogive.irt.checks.dif_rasch import RawScoreMatching
from ogive.irt.checks.dif_sloped import CurveMatching
from ogive.irt.checks.view import Fitted, FitView
from ogive.numerics.arrays import Flags, holm, ratio

# In a smaller set, one item's own DIF moves the median.
_LEAST_SET = 3
_COLUMNS = [
    *("field", "reference", "focal", "item", "reference_n", "focal_n"),
    *("contrast", "se", "low", "high", "mh_log_odds", "mh_chi_square", "p", "p_adjusted", "class"),
    *("negligible", "standardised_difference", "score_effect", "artificial"),
    *("nonuniform", "nonuniform_chi_square", "nonuniform_p", "nonuniform_p_adjusted"),
    *("nonuniform_class", "trend"),
]
_COLUMNS_WITH_SLOPES = [
    *(name.removeprefix("mh_") for name in _COLUMNS),
    *("reference_slope", "focal_slope", "overall_chi_square", "overall_df", "overall_p", "anchor"),
]


def dif(result: Fitted, by: Names | None = None) -> pd.DataFrame:
    """Each class against the reference class (the largest, unless given as "field=class").

    Along a number such as age, its highest third against its lowest. A positive `contrast` means
    harder for the focal class, and a positive `nonuniform` that the item separates its abilities
    less. `class` and `nonuniform_class` are A (negligible), B (moderate) or C (large).

    Persons are matched on raw scores under a Rasch model, and otherwise on their posteriors from
    the items without DIF.
    """
    fit = result.view
    wanted, is_rasch = comparisons(fit.data, by), fit.model.is_rasch
    columns = _COLUMNS if is_rasch else _COLUMNS_WITH_SLOPES
    parts = []
    if wanted:
        matching = RawScoreMatching(fit) if is_rasch else CurveMatching(fit)
        parts = [
            _labelled(fit, comparison, focal, rows)
            for comparison in wanted
            for focal, rows in matching.compare(comparison)
            if len(rows)
        ]
    if not parts:
        return pd.DataFrame(columns=columns, dtype=float)
    table = _classified(pd.concat(parts, ignore_index=True))
    pairs = table.groupby(["field", "focal"], sort=False)
    completed = _with_effects if is_rasch else _with_doubtful_anchors
    return pd.concat([completed(rows) for _, rows in pairs])[columns]


def _labelled(fit: FitView, comparison: Comparison, focal: str, rows: pd.DataFrame) -> pd.DataFrame:
    """One pair's rows, with their names and the columns that follow from the others."""
    return rows.assign(
        field=comparison.field,
        reference=comparison.labels[comparison.reference],
        focal=focal,
        item=fit.items["item"],
        low=rows["contrast"] - 1.96 * rows["se"],
        high=rows["contrast"] + 1.96 * rows["se"],
        nonuniform_p=chdtrc(1, rows["nonuniform_chi_square"]),
        trend=comparison.ranks is not None,
    )


def is_flagged(table: pd.DataFrame) -> pd.Series:
    """For each row of `dif`, whether it shows DIF of either kind."""
    return (table["class"] != "A") | (table["nonuniform_class"] != "A")


def within_sets(table: pd.DataFrame, one_set: Collection[str]) -> pd.DataFrame:
    """The rows of `dif`, where these items measure one trait and the rest another.

    Classes that differ more on one trait than on the other shift the contrasts of a whole set.
    `set_contrast` is that shift, and `class` is A for an item that does not stand out from it.
    """
    sets = table.groupby(["field", "focal", table["item"].isin(one_set)], sort=False)["contrast"]
    shift = sets.transform("median")
    apart = (table["contrast"] - shift).abs()
    sure = holm(chdtrc(1, (apart / table["se"]).to_numpy(float) ** 2)) < ALPHA
    stands_out = (sure & (apart >= table["negligible"])) | (sets.transform("size") < _LEAST_SET)
    return table.assign(set_contrast=shift, **{"class": table["class"].where(stands_out, "A")})


def _classified(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its adjusted p values and its classes A, B and C."""
    # Sizes are cumulative log odds ratios, which do not shrink as categories are added.
    adjusted = holm(table["p"].to_numpy(float))
    size, error = (MODERATE * table[n].abs() / table["negligible"] for n in ("contrast", "se"))
    if "mh_log_odds" in table:
        # An item's misfit can inflate its contrast, but not the comparison of matched persons.
        size = size.clip(upper=table["mh_log_odds"].abs())
    else:
        # The contrast's error includes that of the slope, which the odds do not depend on.
        error = size / np.sqrt(table["chi_square"])
    of_slopes = holm(table["nonuniform_p"].fillna(1).to_numpy(float))
    slope = table["nonuniform"].abs()
    slope_error = slope / np.sqrt(table["nonuniform_chi_square"])
    return table.assign(
        p_adjusted=adjusted,
        nonuniform_p_adjusted=np.where(table["nonuniform_p"].isna(), np.nan, of_slopes),
        nonuniform_class=_ets_class(of_slopes < NONUNIFORM_ALPHA, slope, slope_error),
        **{"class": _ets_class(adjusted < ALPHA, size, error)},
    )


def _ets_class(sure: Flags, size: pd.Series, error: pd.Series) -> list[str]:
    large = sure & (size >= LARGE) & (size - 1.645 * error > MODERATE)
    return list(np.select([large, sure & (size >= MODERATE)], ["C", "B"], "A").tolist())


def _with_effects(rows: pd.DataFrame) -> pd.DataFrame:
    """For one pair of classes: which flags only mirror others, and what each item does to scores.

    Matched persons have equal totals, so one item's bias shows as the opposite in all the rest.
    The median item, and then the items without DIF of their own, tell how large that is.
    """
    is_real = pd.Series(False, rows.index)
    for sizes, limit, grades in (
        (rows["contrast"], rows["negligible"], rows["class"]),
        (rows["nonuniform"], MODERATE, rows["nonuniform_class"]),
    ):
        if (flagged := grades != "A").any():
            apart = (sizes - sizes.median()).abs() / limit
            is_real |= flagged & (apart >= min(1, apart[flagged].max()))
    fair = rows[~is_real]
    mirrored = ratio(fair["score_difference"].sum(), fair["score_variance"].sum())
    return rows.assign(
        artificial=is_flagged(rows) & ~is_real,
        score_effect=rows["score_difference"] - mirrored * rows["score_variance"],
    )


def _with_doubtful_anchors(rows: pd.DataFrame) -> pd.DataFrame:
    """For one pair of classes. An anchor is flagged where worse items left too few to spare it."""
    flagged = is_flagged(rows)
    has_worse = bool((flagged & ~rows["anchor"]).any())
    return rows.assign(artificial=flagged & rows["anchor"] & has_worse)
