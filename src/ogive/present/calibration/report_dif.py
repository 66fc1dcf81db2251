"""The report's section on items that work differently between groups."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.columns.checks import DIF
from ogive.core.errors import listing
from ogive.irt.checks.dif_tests import is_flagged
from ogive.irt.checks.review import Review
from ogive.present.calibration import check_charts
from ogive.present.calibration.findings_dif import doubts_on_anchors, effect_on_totals
from ogive.present.page import Figure, Section, Table

_MOST_DIF_CHARTS = 6


def dif_section(review: Review) -> Iterator[Section]:
    table = review["dif"]
    if table.empty:
        common = "" if review.result.item_model.is_rasch else ", and four items in common"
        yield Section(
            "Differences between groups",
            [
                f"No groups were compared. Name a person field with `{option('dif')}`; each group "
                f"needs 10 responses to an item{common}.{_untested(review, table)}"
            ],
        )
        return
    caption = (
        "Bars are 95% intervals, and contrasts inside the band are negligible. An item with "
        "non-uniform DIF may lie inside it: its gap changes with ability."
    )
    figures = [
        Figure(check_charts.dif(review.result, rows), caption)
        for _, rows in list(table.groupby("field", sort=False))[:_MOST_DIF_CHARTS]
    ]
    tested = " ".join(_verdict(rows) for _, rows in table.groupby("field", sort=False))
    table = table.assign(
        worst=np.maximum(table["class"].map(ord), table["nonuniform_class"].map(ord))
    ).sort_values(["worst", "p"], ascending=[False, True], kind="stable")
    words = (
        "Does an item favour one group among persons of the same ability, or does the gap change "
        "with ability (non-uniform DIF)? Class A is negligible or unproven, B moderate and C "
        "large. The p values allow for the number of tests. Points are what the item adds to the "
        "group's total score."
    )
    if "anchor" in table:
        words += (
            " Ability is judged by the items with least DIF, with a mean and a variance for each "
            "group. The contrast tests an item's location, and non-uniform DIF its slope."
        )
    flagged = is_flagged(table)
    listed = Table.of(table, DIF, most=int(np.clip(flagged.sum(), 10, 200)), marked=flagged)
    yield Section(
        "Differences between groups",
        [words, tested + _untested(review, table), *figures, listed],
        ["dif"],
    )


def dif_method(table: pd.DataFrame) -> str:
    """For a paper's methods: how these rows of `dif` were tested."""
    tests = (
        "with the Mantel-Haenszel or Mantel statistic, and non-uniform DIF with its trend over the "
        "measures"
    )
    if "anchor" in table:
        tests = (
            "in location and in slope on the marginal likelihood, with purified anchors and a mean "
            "and variance for each group (score tests for the anchors, Wald tests for other items)"
        )
    return (
        f"Differential item functioning by {listing(dict.fromkeys(table['field']))} was tested "
        f"{tests}, each with Holm's correction. Both were classified by ETS's limits on the "
        "cumulative log odds ratio."
    )


def _verdict(rows: pd.DataFrame) -> str:
    """A sentence on the DIF by one field."""
    first, flagged = rows.iloc[0], rows[is_flagged(rows) & ~rows["artificial"]]
    tested = f"Tested {'along' if first['trend'] else 'by'} {first['field']}"
    if flagged.empty:
        return f"{tested}: no item is flagged."
    return (
        f"{tested}: DIF in {listing(dict.fromkeys(flagged['item']))}. {effect_on_totals(flagged)}"
        f"{doubts_on_anchors(rows)}"
    )


def _untested(review: Review, table: pd.DataFrame) -> str:
    tested = set(table["field"])
    others = [name for name in review.result.view.data.fields.columns if name not in tested]
    return f" Person fields not tested: {listing(others, 10)}." if others else ""
