"""The sections of a report on the fit of a model with slopes."""

from collections.abc import Iterator

import numpy as np

from ogive.core.columns import calibration, checks
from ogive.irt.checks.overall_fit import CLOSE_RMSEA
from ogive.irt.checks.review import Review
from ogive.irt.checks.summed_score_fit import FALSE_ALARM_RATE, SMALLEST_EFFECT
from ogive.present.calibration import check_charts, item_charts
from ogive.present.page import Figure, Part, Section, Table

_MEAN_SQUARES = ("infit", "outfit")


def overall_section(review: Review) -> Iterator[Section]:
    table = review["overall_fit"]
    name, value, note = table.iloc[0][["statistic", "value", "note"]]
    parts: list[Part] = [f"{name} was not computed. {note}"]
    if not np.isnan(value):
        parts = [
            f"{name} asks whether the items go together as the model says. In a large sample even "
            "slight misfit gives a small p, so judge by RMSEA, shown with its 90% interval, and by "
            "SRMSR, the typical error in a correlation between two items. A close fit has both "
            f"below {CLOSE_RMSEA}, though chance alone raises SRMSR in a small sample. {note}",
            Table.of(table, checks.OVERALL_FIT, marked=table["flagged"]),
        ]
    yield Section("Overall fit", parts, ["overall fit"])


def sloped_items_section(review: Review) -> Iterator[Section]:
    result, fit = review.result, review["s_x2"]
    items = result.items.drop(columns=list(_MEAN_SQUARES))
    if not result.item_model.guesses.any():
        items = items.drop(columns=["guess", "guess_se"], errors="ignore")
    if items["model"].nunique() == 1:
        items = items.drop(columns="model")
    status = items["status"].replace("estimated", "")
    items = items.assign(
        flag=status.where(~fit["flagged"], "misfit"),
        **{column.name: review["classical"][column.name] for column in checks.CLASSICAL.shown()},
    )
    columns = [*calibration.ITEMS.shown(), *checks.CLASSICAL.shown(), checks.ITEM_FIT["flag"]]
    parts: list[Part] = [
        "An item's slope says how sharply it tells persons apart, and so how much it counts in "
        "their measures. Its measure is where it lies on the scale, which means little if its "
        "slope is near 0.",
        Table(items, columns, "items.csv, classical.csv", marked=fit["flagged"]),
        Figure(
            item_charts.expected_scores(result, observed=review["observed_scores"]),
            "The line is the model; the points are groups of persons, with 95% intervals."
            + (" It opens on the item that fits worst." if fit["p"].notna().any() else ""),
        ),
    ]
    if fit["s_x2"].notna().any():
        worst_first = fit.sort_values(["flagged", "p"], ascending=[False, True], kind="stable")
        parts += [
            "S-X² sets each item's answers against the model's, among persons with the same summed "
            f"score. An item is flagged if its adjusted p is below {FALSE_ALARM_RATE} and its "
            f"effect is at least {SMALLEST_EFFECT}. At that size, the chances of a middling item "
            "are off by about 0.05.",
            Figure(
                check_charts.fit_map(result),
                "Above the line, misfit is large enough to matter. In a small sample, chance alone "
                "can put an item there.",
            ),
            Table.of(worst_first, checks.S_X2, marked=fit["flagged"]),
        ]
    else:
        parts.append(f"S-X² was not computed. {fit['note'].mode()[0]}")
    yield Section("Items", parts, ["item fit"])
