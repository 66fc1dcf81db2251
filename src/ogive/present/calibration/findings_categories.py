"""Findings on the categories of rating scales, each with the merges that mend it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ogive.core.advice import Fix
from ogive.irt.checks.review import Review
from ogive.present.advice import Advice, name_list
from ogive.present.calibration.repair_advice import columns_of
from ogive.present.findings import CAUTION, Finding, named

_RARE_CATEGORY = 10
_SURE_Z = 2.5
# A fault that shows in this share of the items, and in this many, is taken to be in all of them.
_COMMON_SHARE, _COMMON_COUNT = 1 / 3, 3

# For each scale, the categories that join the one below.
Merges = dict[str, set[int]]


def categories(review: Review) -> Iterator[Finding]:
    """Findings on rating scales. Each is named for its first fault, since a merge changes all."""
    table = _rating_categories(review)
    below, sign = table.groupby("scale").shift(), np.sign(review.result.bank.units.unit)

    def surely_lower(value: str, error: str) -> pd.Series:
        fall: pd.Series = (below[value] - table[value]) * sign
        return fall.gt(_SURE_Z * np.hypot(table[error], below[error]))

    unordered = table[surely_lower("average_measure", "average_se")]
    crossed = surely_lower("tau", "tau_se") & table["disordered_threshold"]
    narrow = table[crossed.shift(-1, fill_value=False)]
    faults = [
        (
            unordered,
            "Higher categories do not always go with higher measures",
            "Chosen by less able persons than the category below",
        ),
        (narrow, "Some thresholds are disordered", "Never the likeliest answer, at any measure"),
    ]
    # An erratic item's categories are out of order because it is erratic.
    mended: set[str] = set(review.erratic_items())
    for rows, title, meaning in faults:
        if len(rows := rows[~rows["scale"].isin(mended)]):
            faulty = {
                str(s): set(codes) for s, codes in rows.groupby("scale", sort=False)["category"]
            }
            merges = _with_common(table, faulty)
            mended |= set(merges)
            yield _finding(review, rows, title, meaning, _merging(review, merges))
    if len(rare := table[(table["count"] < _RARE_CATEGORY) & ~table["scale"].isin(mended)]):
        yield _finding(
            review,
            rare,
            "Some categories are too rare to estimate well",
            f"Used fewer than {_RARE_CATEGORY} times",
            _for_rare(review, table, list(dict.fromkeys(rare["scale"]))),
        )


def _rating_categories(review: Review) -> pd.DataFrame:
    table = review["categories"]
    # A testlet's totals are not categories that anyone chose.
    table = table[~table["scale"].isin(review.result.form_bank.rules.repairs.testlets)]
    return table[table.groupby("scale")["category"].transform("size") > 2]


def _members(review: Review, scales: list[str]) -> pd.Series:
    items = review.result.items
    return items["item"][items["item"].isin(scales) | items["scale"].isin(scales)]


def _finding(
    review: Review, rows: pd.DataFrame, title: str, meaning: str, advice: Advice
) -> Finding:
    places = named(
        f"category {code} of {scale}"
        for scale, code in zip(rows["scale"], rows["category"], strict=True)
    )
    items = tuple(_members(review, list(rows["scale"])))
    return Finding(CAUTION, "categories", title, f"{meaning}: {places}.", advice, items)


def _with_common(table: pd.DataFrame, merges: Merges) -> Merges:
    """The merges, with any that many need spread to all scales of its codes, to keep them alike."""
    ends = table.groupby("scale", sort=False)["category"].agg(["min", "max"])
    spread: Merges = {}
    for _, alike in ends.groupby(["min", "max"]):
        times = Counter(code for scale in alike.index for code in merges.get(scale, ()))
        least = max(_COMMON_COUNT, _COMMON_SHARE * len(alike))
        common = {code for code, count in times.items() if count >= least}
        for scale, steps in (alike["max"] - alike["min"]).items():
            needed = merges.get(str(scale), set())
            # At least one step must be left.
            if codes := next((c for c in (needed | common, needed) if len(c) < steps), None):
                spread[str(scale)] = codes
    return spread


def _for_rare(review: Review, table: pd.DataFrame, scales: list[str]) -> Advice:
    fit, pooled = review.result.view, table.groupby("category")["count"].sum()
    if (
        len(scales) >= max(_COMMON_COUNT, len(fit.items) / 2)
        and fit.settings.model == "pcm"
        and not fit.settings.item_models
        and not (fit.settings.scales or fit.data.own_scales)
        and not fit.anchored_items.any()
        and table["scale"].nunique() == fit.categories.active.sum()
        and len(set(fit.data.ranges.values())) == 1
        and pooled.min() >= _RARE_CATEGORY
    ):
        shared = Fix(model="rsm")
        return t"If the items have the same answer options, let them share a scale: {shared}."
    counts = table.set_index("category").groupby("scale")["count"]
    merges = {scale: _until_frequent(counts.get_group(scale)) for scale in scales}
    return _merging(review, _with_common(table, merges))


def _until_frequent(counts: pd.Series) -> set[int]:
    """The rarest category joins its rarer neighbour, until none is rare or two are left."""
    codes, sizes, merged = list(counts.index), list(counts), set()
    while len(sizes) > 2 and min(sizes) < _RARE_CATEGORY:
        rarest = int(np.argmin(sizes))
        steps = [step for step in (rarest, rarest + 1) if 0 < step < len(sizes)]
        upper = min(steps, key=lambda step: sizes[step - 1] + sizes[step])
        sizes[upper - 1] += sizes.pop(upper)
        merged.add(int(codes.pop(upper)))
    return merged


def _merging(review: Review, merges: Merges) -> Advice:
    """The options for these merges, in the file's own codes."""
    result, repairs = review.result, review.result.form_bank.rules.repairs
    # An anchor holds for the categories that it was calibrated with.
    anchored = set(result.items["item"][result.view.anchored_items])
    by_spec: dict[str, list[str]] = {}
    for scale, codes in merges.items():
        for item in (item for item in _members(review, [scale]) if item not in anchored):
            given = np.sort(repairs.uncollapse(repairs.unsplit(item), np.array(list(codes))))
            for run in np.split(given, np.flatnonzero(np.diff(given) > 1) + 1):
                by_spec.setdefault("=".join(map(str, [run[0] - 1, *run])), []).append(item)
    if not by_spec:
        return "Collect more responses, or reword the categories for the next sitting."
    # Without names, `collapse` passes over keyed items.
    needs_names = result.view.data.keyed or repairs.testlets
    specs = [
        f"{name_list(columns_of(review, items))}:{spec}"
        if needs_names or len(items) != len(result.items)
        else spec
        for spec, items in by_spec.items()
    ]
    return t"If neighbouring categories mean much the same, try {Fix(collapse=specs)}."
