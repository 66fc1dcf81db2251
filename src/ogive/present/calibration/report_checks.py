"""The sections of a calibration's report that hold the evidence on items and persons."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ogive.core.columns import calibration, checks
from ogive.core.columns.declaring import Column, ResultTable
from ogive.core.errors import counted
from ogive.irt.checks import evidence
from ogive.irt.checks.chance_limits import ERRATIC_MEAN_SQUARE, ERRATIC_Z
from ogive.irt.checks.misfit import SMALLEST_EFFECTS, erratic_persons
from ogive.irt.checks.review import Review
from ogive.present.calibration import check_charts, item_charts
from ogive.present.calibration.report_dif import dif_section
from ogive.present.calibration.report_fit import overall_section, sloped_items_section
from ogive.present.calibration.report_validation import conditional_section, dimensionality_parts
from ogive.present.page import Figure, Part, Section, Table, inserted

_SHORT_LIST = 15


def _fit(review: Review) -> Iterator[Section]:
    if review.is_rasch:
        yield from _rasch_items(review)
    else:
        yield from overall_section(review)
        yield from sloped_items_section(review)


def _rasch_items(review: Review) -> Iterator[Section]:
    result, fit = review.result, review["item_fit"]
    classical = checks.CLASSICAL.shown()
    table = result.items.assign(
        flag=fit["flag"].where(fit["flag"] != "", result.items["status"].replace("estimated", "")),
        infit_high=fit["infit_high"],
        **{column.name: review["classical"][column.name] for column in classical},
    )
    table = table.iloc[
        np.argsort(
            pd.Index(["underfit", "outliers", "overfit", ""]).get_indexer(pd.Index(fit["flag"])),
            kind="stable",
        )
    ]
    columns = inserted(
        calibration.ITEMS.shown(), infit=[checks.ITEM_FIT["infit_high"]], outfit=classical
    )
    columns.append(checks.ITEM_FIT["flag"])
    count = len(evidence.replicates(result).infit)
    parts: list[Part] = [
        "A mean square near 1 is as the model expects; a higher one means noise. Each item's "
        f"limits come from {count} simulated samples of this design, so they narrow as a sample "
        f"grows, but never to less than {SMALLEST_EFFECTS['infit'] - 1:.0%} for infit or "
        f"{SMALLEST_EFFECTS['outfit'] - 1:.0%} for outfit.",
        Figure(
            check_charts.fit_map(result),
            "The grey bars are the limits. Infit stresses the persons near the item.",
        ),
        Figure(
            check_charts.fit_map(result, "outfit"),
            "Outfit stresses surprises from persons far from the item.",
        ),
        Figure(
            item_charts.expected_scores(result, observed=review["observed_scores"]),
            "The line is the model; the points are groups of persons, with 95% intervals. Points "
            "flatter than the line mean underfit. It opens on the item with the highest infit.",
        ),
        Table(
            table,
            columns,
            "items.csv, item_fit.csv, classical.csv",
            marked=fit["flag"].isin(["underfit", "outliers"]),
        ),
    ]
    yield Section("Items", parts, ["item fit"])


def _slopes(review: Review) -> Iterator[Section]:
    if review.has_misfit():
        table = review["discrimination"].sort_values("slope")
        words = (
            "The model gives every item the slope 1. These are the slopes that the items take "
            "when each may have its own, over their mean, the flattest first. They explain "
            "misfit, and play no part in the measures."
        )
        parts: list[Part] = [words, Table.of(table, checks.DISCRIMINATION)]
        yield Section("Discrimination", parts, ["discrimination"])


def _options(review: Review) -> Iterator[Section]:
    table = review["options"]
    if len(table):
        doubtful = table.groupby("item")["likely_key"].transform("any")
        table = table.loc[(~doubtful).sort_values(kind="stable").index]
        words = (
            "The key should draw the ablest persons. Measures here leave out the item itself, "
            "and doubtful items come first."
        )
        yield Section(
            "Answer options",
            [words, Table.of(table, checks.OPTIONS, most=400, marked=table["likely_key"])],
            ["options"],
        )


def _categories(review: Review) -> Iterator[Section]:
    table = review["categories"]
    table = table[table.groupby("scale")["category"].transform("size") > 2]
    caption = "Each category should be the likeliest somewhere along the scale."
    words = (
        "Average measures and thresholds (tau) should rise with the category. On a shared scale, "
        "averages are relative to the item."
    )
    if not review.is_rasch:
        caption = "The chance of each score along the scale."
        words = _on_sloped_categories(review)
        table = table.drop(columns=["infit", "outfit"])
    curves = Figure(item_charts.category_curves(review.result), caption)
    if table.empty:
        yield Section("Categories", [curves])
        return
    marked = table["disordered_threshold"] | table["disordered_average"]
    remarks = np.select(
        [table["disordered_average"], table["disordered_threshold"]], ["average", "threshold"], ""
    )
    columns = [*checks.CATEGORIES.shown(), Column("disordered", label="Disordered")]
    yield Section(
        "Categories",
        [
            words,
            curves,
            Table(table.assign(disordered=remarks), columns, checks.CATEGORIES.file, 400, marked),
        ],
        ["categories"],
    )


def _on_sloped_categories(review: Review) -> str:
    categories = review.result.item_model.categories
    graded = categories.is_graded[categories.active & (categories.top > 1)]
    words = "Average measures should rise with the category."
    if graded.any():
        words += " A graded item's thresholds (tau) are always in order, so they show no fault."
    if not graded.all():
        words += (
            " Where a partial credit item's steps (tau) do not rise, a category is never the "
            "likeliest."
        )
    return words


def _structure(review: Review) -> Iterator[Section]:
    contrasts, pairs = review["dimensionality"], review["local_dependence"]
    causes = (
        "a second dimension, dependent items, or unequal slopes"
        if review.is_rasch
        else "a second dimension, or dependent items"
    )
    parts: list[Part] = [
        "If the test measures one thing, what the measures leave unexplained is noise. A "
        f"contrast above its critical value is a pattern in that noise: {causes}. The findings "
        "say which.",
        Table.of(contrasts, checks.DIMENSIONALITY, marked=contrasts["flagged"]),
        Figure(
            check_charts.residual_contrast(review.result),
            "If the contrast is above its critical value, ask what the items at the top share "
            "that those at the bottom lack.",
        ),
        *dimensionality_parts(review),
    ]
    yield Section("Dimensionality", parts, ["dimensionality"])
    words = (
        "Q3 is the correlation of two items' residuals. These pairs come nearest to their "
        "critical value, or pass it."
        if len(pairs)
        else "No two items have enough persons in common to be compared."
    )
    if len(pairs) and not review.is_rasch:
        words += " The mean is that of the same pair in samples simulated from the model."
    most = int(np.clip(pairs["flagged"].sum(), 8, 100))
    yield Section(
        "Local dependence",
        [words, Table.of(pairs, checks.LOCAL_DEPENDENCE, most=most, marked=pairs["flagged"])],
        ["local dependence"],
    )


def _numbered(table: pd.DataFrame, declared: ResultTable) -> Table:
    """The table with row numbers in place of persons' names, since a report gets passed on."""
    columns = [Column("row", label="Row"), *declared.shown()]
    return Table(table.assign(row=range(1, len(table) + 1)), columns, declared.file, _SHORT_LIST)


def _persons(review: Review) -> Iterator[Section]:
    misfits, (count, judged, by_chance) = review["person_misfit"], erratic_persons(review.result)
    surprises = review["unexpected_responses"]
    parts: list[Part] = [
        f"{count:,.0f} of {counted(judged, 'person')} have a mean square above "
        f"{ERRATIC_MEAN_SQUARE} with z above {ERRATIC_Z}. Chance alone would give about "
        f"{by_chance * judged:,.0f}. Their names are in "
        "the same rows of person_misfit.csv and unexpected_responses.csv.",
        _numbered(misfits, checks.PERSON_MISFIT),
        "The most unexpected responses:"
        if len(surprises)
        else "No single response is very unexpected.",
        _numbered(surprises, checks.UNEXPECTED_RESPONSES),
    ]
    yield Section("Unexpected answers", parts, ["person fit"])


CHECKS = (
    _fit,
    conditional_section,
    _slopes,
    _options,
    _categories,
    _structure,
    dif_section,
    _persons,
)
