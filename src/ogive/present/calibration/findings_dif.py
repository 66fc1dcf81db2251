"""Findings on items that work differently between groups."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from string.templatelib import Template
from typing import Any

import pandas as pd

from ogive.core.advice import Fix
from ogive.irt.checks.dif_tests import is_flagged, within_sets
from ogive.irt.checks.review import Review
from ogive.irt.models.table import MODELS
from ogive.present.advice import joined, name_list
from ogive.present.calibration.repair_advice import dropping
from ogive.present.findings import PROBLEM, Finding, named, subject


def differences(review: Review, second_trait: Collection[str]) -> Iterator[Finding]:
    """For each field, a finding for each kind of DIF. An item with both counts as non-uniform."""
    table = review["dif"]
    if second_trait and len(table):
        table = within_sets(table, second_trait)
    flagged = table[is_flagged(table)]
    if flagged.empty:
        return
    genuine = flagged[~flagged["artificial"]]
    unsplittable = _unsplittable(review, genuine)
    for field, rows in genuine.groupby("field", sort=False):
        sloped = rows[rows["nonuniform_class"] != "A"]
        shifted = rows[~rows["item"].isin(sloped["item"])]
        mirrors = flagged[(flagged["field"] == field) & ~flagged["item"].isin(rows["item"])]
        aside = ""
        if len(mirrors) and "anchor" in mirrors:
            aside = doubts_on_anchors(mirrors)
        elif len(mirrors):
            others = dict.fromkeys(mirrors["item"])
            aside = f" {subject(others, 'is', 'are')} flagged too, but may only mirror that."
        if len(shifted):
            yield _uniform(review, str(field), shifted, unsplittable, aside)
        if len(sloped):
            yield _nonuniform(
                review, str(field), sloped, unsplittable, aside if shifted.empty else ""
            )


def doubts_on_anchors(rows: pd.DataFrame) -> str:
    """What to add if any of these rows are flagged anchors, which only a model with slopes has."""
    if "anchor" not in rows or not rows["artificial"].any():
        return ""
    items = dict.fromkeys(rows["item"][rows["artificial"]])
    return (
        f" {subject(items, 'is', 'are')} flagged too, but had to help match the persons. With so "
        "few items free of DIF, it is uncertain which are at fault, and how the groups compare."
    )


def gaps_between_sets(review: Review, first: Collection[str]) -> str:
    """For the finding of two traits, the DIF that it holds back. first: the items of one set."""
    if (table := review["dif"]).empty:
        return ""
    within, cases = within_sets(table, first), []
    held = within.assign(held=within["class"] != table["class"])
    for _, rows in held.groupby(["field", "focal"], sort=False):
        shifts = rows.groupby(rows["item"].isin(first))["set_contrast"].first()
        if rows["held"].any() and len(shifts) == 2:
            gap = shifts.iloc[1] - shifts.iloc[0]
            cases.append(_harder(review, gap, rows.to_dict("records")[0]))
    if not cases:
        return ""
    return (
        f" Beside the second set, the first is {named(cases)}. DIF that goes no further than an "
        "item's set is not reported yet."
    )


def _harder(review: Review, contrast: float, row: Mapping[Hashable, Any]) -> str:
    way = "harder" if contrast / review.result.bank.units.unit > 0 else "easier"
    return f"{abs(contrast):.2f} {way} for {_pair(row)}"


def _with_slopes(review: Review) -> set[str]:
    """The items that would have a slope for each group, once split."""
    return {item.name for item in review.result.form_bank.items if MODELS[item.model].has("slope")}


def _remedies(review: Review, field: str, items: Sequence[str], unsplittable: set[str]) -> Template:
    remedies = []
    if to_split := [item for item in items if item not in unsplittable]:
        split = Fix(split=f"{name_list(to_split)}:{field}")
        freed = "slope and difficulty" if _with_slopes(review) >= set(to_split) else "difficulty"
        remedies.append(t"give each group its own {freed} with {split}")
    if to_drop := [item for item in items if item in unsplittable]:
        remedies.append(t"leave out what no split can mend with {dropping(review, to_drop)}")
    return t"Have the content reviewed for fairness. Then {joined(remedies, ', and ')}."


def _unsplittable(review: Review, rows: pd.DataFrame) -> set[str]:
    """The items whose DIF a split by the groups of one field would not mend."""
    unsplit = review.result.form_bank.rules.repairs.unsplit
    beyond = (
        ((rows["nonuniform_class"] != "A") & ~rows["item"].isin(_with_slopes(review)))
        | rows["trend"]
        | (rows.groupby("item")["field"].transform("nunique") > 1)
        | (rows["item"].map(unsplit) != rows["item"])
        | rows["field"].str.contains("[:`]")
    )
    return set(rows["item"][beyond])


def _uniform(
    review: Review, field: str, rows: pd.DataFrame, unsplittable: set[str], aside: str
) -> Finding:
    rows = rows.sort_values("contrast", key=abs, ascending=False)
    items = tuple(dict.fromkeys(rows["item"]))
    cases = (
        f"{row['item']} is {_harder(review, row['contrast'], row)} (class {row['class']})"
        for row in rows.to_dict("records")
    )
    return Finding(
        PROBLEM,
        "dif",
        subject(items, f"works differently by {field}", f"work differently by {field}"),
        f"At the same ability, {named(cases)}. {effect_on_totals(rows)}{aside}",
        _remedies(review, field, items, unsplittable),
        items,
    )


def _nonuniform(
    review: Review, field: str, rows: pd.DataFrame, unsplittable: set[str], aside: str
) -> Finding:
    rows = rows.sort_values("nonuniform", key=abs, ascending=False)
    items = tuple(dict.fromkeys(rows["item"]))
    cases = (
        f"{row['item']} separates abilities {'less' if row['nonuniform'] > 0 else 'more'} sharply "
        f"for {_pair(row)} ({_change_of_slope(row)}, class {row['nonuniform_class']})"
        for row in rows.to_dict("records")
    )
    advice = _remedies(review, field, items, unsplittable)
    if _with_slopes(review).isdisjoint(items):
        advice = (
            t"Have the content reviewed for fairness. A difficulty for each group would not mend a "
            t"difference in slope, so use {dropping(review, items)}."
        )
    return Finding(
        PROBLEM,
        "dif",
        subject(items, f"has non-uniform DIF by {field}", f"have non-uniform DIF by {field}"),
        f"The gap between the groups changes with ability: {named(cases)}. "
        f"{effect_on_totals(rows)}{aside}",
        advice,
        items,
    )


def _change_of_slope(row: Mapping[Hashable, Any]) -> str:
    if "focal_slope" in row:
        return f"a slope of {row['focal_slope']:.2f} against {row['reference_slope']:.2f}"
    return f"the log odds ratio moves by {abs(row['nonuniform']):.2f} for each SD of ability"


def effect_on_totals(rows: pd.DataFrame) -> str:
    """What these flagged rows of one field do to raw scores, between persons of equal ability."""
    totals = rows.groupby("focal", sort=False)["score_effect"].sum(min_count=1).dropna()
    if totals.empty:
        return ""
    field, reference = rows["field"].iloc[0], rows["reference"].iloc[0]
    effects = named(
        f"{round(points, 2) + 0:+.2f} points for {_group(field, focal)}"
        for focal, points in totals.items()
    )
    return f"The mean effect on total scores is {effects}, against {_group(field, reference)}."


def _pair(row: Mapping[Hashable, Any]) -> str:
    return " than for ".join(_group(row["field"], row[side]) for side in ("focal", "reference"))


def _group(field: str, label: object) -> str:
    """A group in words. A bare code, as in "harder for 1", would read as a count."""
    return f"{field} {label}" if str(label).isdigit() else str(label)
