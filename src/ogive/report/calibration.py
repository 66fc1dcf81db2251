"""The report of a calibration: findings first, then the evidence, then the methods."""

from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd

from ogive import charts
from ogive.diagnostics import evidence
from ogive.diagnostics.differential import MODERATE
from ogive.diagnostics.findings import PROBLEM
from ogive.diagnostics.review import Review
from ogive.errors import counted
from ogive.progress import announce
from ogive.report.methods import methods_paragraph
from ogive.report.page import Figure, Part, Report, Section, Table
from ogive.results import figure

_SHORT_LIST = 15
_MOST_DIF_CHARTS = 6


def calibration_report(review: Review, findings: pd.DataFrame) -> str:
    announce("Drawing the report")
    result, summary = review.result, review.result.summary
    problems = int((findings["level"] == PROBLEM).sum())
    verdict = f"{counted(problems, 'problem')} found" if problems else "No problems found"
    if len(findings) > problems:
        verdict += (
            f", {'and' if problems else 'but'} {counted(len(findings) - problems, 'caution')}"
        )
    figures = {
        "Persons": f"{summary['persons']:,}",
        "Items": f"{summary['items']:,}",
        "Reliability (WLE)": figure(summary["reliability"]["WLE"]),
        "Person mean": figure(summary["population_mean"]),
        "Person SD": figure(summary["population_variance"] ** 0.5),
        "Median SE": figure(result.persons["se"].median()),
    }
    parts = (
        _scale,
        _precision,
        _decisions,
        _items,
        _options,
        _categories,
        _structure,
        _dif,
        _persons,
        _link,
        _run,
    )
    source = PurePath(summary["source"]).name
    return Report(
        f"Calibration of {source}",
        f"{result.model_name[0].upper()}{result.model_name[1:]}, estimated by "
        f"{summary['method'].upper()}",
        verdict,
        findings,
        figures,
        [section for part in parts for section in part(review)],
        [f"Repair: {line}." for line in summary["repairs"]] + result.notes,
    ).html()


def _scale(review: Review) -> Iterator[Section]:
    result, of = review.result, review["targeting"].set_index("statistic")["value"]
    side = "above" if of["offset_logits"] > 0 else "below"
    words = (
        f"The persons average {abs(of['offset_logits']):.2f} logits {side} the items that they "
        f"were given. {of['share_below_thresholds']:.1%} lie below the lowest threshold and "
        f"{of['share_above_thresholds']:.1%} above the highest; {of['share_at_floor']:.1%} have "
        f"the lowest possible score and {of['share_at_ceiling']:.1%} the highest."
    )
    caption = (
        "A person level with a dot has an even chance of reaching that category or a higher one. "
        "Where persons have no dots beside them, the test measures poorly."
    )
    columns = {
        "group": "Group",
        "persons": "Persons|,.0f",
        "mean": "Mean",
        "mean_se": "SE",
        "sd": "SD",
    }
    groups = [Table(result.populations, columns, "populations.csv")] * (len(result.populations) > 1)
    yield Section(
        "Persons and items",
        [words, Figure(charts.wright_map(result), caption), *groups],
        ["targeting"],
    )


def _precision(review: Review) -> Iterator[Section]:
    result = review.result
    caption = (
        "The bars are the persons. A measure is within two standard errors of the truth about 95 "
        "times in 100."
    )
    columns = {
        "estimate": "Estimate",
        "value": "Reliability",
        "separation": "Separation",
        "strata": "Strata",
        "note": "Note",
    }
    parts: list[Part] = [
        Figure(charts.information(result), caption),
        Table(result.reliability, columns, "reliability.csv"),
    ]
    yield Section("Precision", parts, ["precision"])


def _decisions(review: Review) -> Iterator[Section]:
    if review.cuts is None:
        return
    table = review["decisions"]
    table = table.assign(cut=[f"{cut:g}" if cut == cut else "All levels" for cut in table["cut"]])
    columns = {
        "cut": "Cut",
        "sem": "SEM",
        "share_at_or_above": "At or above|.1%",
        "accuracy": "Accuracy|.1%",
        "too_high": "Placed too high|.1%",
        "too_low": "Placed too low|.1%",
        "consistency": "Consistency|.1%",
        "kappa": "Kappa",
    }
    words = (
        "Accuracy is how often a person is placed on the true side of a cut. Consistency is how "
        "often two sittings would agree. Each person's level is in persons.csv."
    )
    yield Section("Decisions at the cut scores", [words, Table(table, columns, "decisions.csv")])


def _items(review: Review) -> Iterator[Section]:
    result, fit = review.result, review["item_fit"]
    table = result.items.assign(
        flag=fit["flag"].where(fit["flag"] != "", result.items["status"].replace("estimated", "")),
        limit=fit["infit_high"],
        **{name: review["classical"][name] for name in ("facility", "item_rest")},
    )
    table = table.loc[(fit["flag"] == "").sort_values(kind="stable").index]
    columns = {
        "item": "Item",
        "responses": "N|,",
        "measure": "Measure",
        "se": "SE",
        "infit": "Infit",
        "limit": "Infit limit",
        "outfit": "Outfit",
        "facility": "Facility",
        "item_rest": "Item-rest r",
        "displacement": "Displacement",
        "flag": "Flag",
    }
    count = len(evidence.replicates(result).infit)
    parts: list[Part] = [
        "A mean square near 1 is as the model expects; a higher one means noise. Each item's "
        f"limits come from {count} simulated samples of this design, so they narrow as a sample "
        "grows, but never to less than 10% for infit or 25% for outfit.",
        Figure(
            charts.fit_map(result),
            "The grey bars are the limits. Infit stresses the persons near the item.",
        ),
        Figure(
            charts.fit_map(result, "outfit"),
            "Outfit stresses surprises from persons far from the item.",
        ),
        Figure(
            charts.expected_scores(result, observed=review["observed_scores"]),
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


def _options(review: Review) -> Iterator[Section]:
    table = review["options"]
    if len(table):
        doubtful = table.groupby("item")["likely_key"].transform("any")
        table = table.loc[(~doubtful).sort_values(kind="stable").index]
        columns = {
            "item": "Item",
            "option": "Option",
            "keyed": "Key",
            "count": "N|,",
            "share": "Share|.1%",
            "mean_measure": "Mean measure",
            "correlation": "Correlation",
            "likely_key": "Likely key",
        }
        words = (
            "The key should draw the ablest persons. Measures here leave out the item itself, "
            "and doubtful items come first."
        )
        yield Section(
            "Answer options",
            [words, Table(table, columns, "options.csv", 400, table["likely_key"])],
            ["options"],
        )


def _categories(review: Review) -> Iterator[Section]:
    table = review["categories"]
    table = table[table.groupby("scale")["category"].transform("size") > 2]
    curves = Figure(
        charts.category_curves(review.result),
        "Each category should be the likeliest somewhere along the scale.",
    )
    if table.empty:
        yield Section("Categories", [curves])
        return
    marked = table["disordered_threshold"] | table["disordered_average"]
    remarks = np.select(
        [table["disordered_average"], table["disordered_threshold"]], ["average", "threshold"], ""
    )
    columns = {
        "scale": "Scale or item",
        "category": "Category",
        "count": "N|,",
        "share": "Share|.1%",
        "average_measure": "Average measure",
        "expected_average": "Expected",
        "infit": "Infit",
        "outfit": "Outfit",
        "tau": "Tau",
        "disordered": "Disordered",
    }
    words = (
        "Average measures and thresholds (tau) should rise with the category. On a shared scale, "
        "averages are relative to the item."
    )
    yield Section(
        "Categories",
        [
            words,
            curves,
            Table(table.assign(disordered=remarks), columns, "categories.csv", 400, marked),
        ],
        ["categories"],
    )


def _structure(review: Review) -> Iterator[Section]:
    contrasts, pairs = review["dimensionality"], review["local_dependence"]
    columns = {
        "contrast": "Contrast",
        "eigenvalue": "Strength in items",
        "expected": "Expected by chance",
        "critical": "Critical value",
        "share_of_residuals": "Share of residuals|.1%",
    }
    parts: list[Part] = [
        "If the test measures one thing, what the measures leave unexplained is noise. A "
        "contrast above its critical value is a pattern in that noise.",
        Table(contrasts, columns, "dimensionality.csv", marked=contrasts["flagged"]),
        Figure(
            charts.residual_contrast(review.result),
            "If the contrast is above its critical value, ask what the items at the top share "
            "that those at the bottom lack.",
        ),
    ]
    yield Section("Dimensionality", parts, ["dimensionality"])
    columns = {
        "item": "Item",
        "other": "With",
        "persons": "N|,",
        "q3": "Q3",
        "excess": "Above the mean",
        "critical": "Critical value",
    }
    words = (
        "Q3 is the correlation of two items' residuals. These pairs come nearest to their "
        "critical value, or pass it."
        if len(pairs)
        else "No two items have enough persons in common to be compared."
    )
    most = int(np.clip(pairs["flagged"].sum(), 8, 100))
    yield Section(
        "Local dependence",
        [words, Table(pairs, columns, "local_dependence.csv", most, pairs["flagged"])],
        ["local dependence"],
    )


def _dif(review: Review) -> Iterator[Section]:
    table = review["dif"]
    if table.empty:
        yield Section(
            "Differences between groups",
            [
                "No groups were compared. Name a person field with `--dif`; each group needs 10 "
                "responses to an item."
            ],
        )
        return
    caption = (
        f"Bars are 95% intervals. Differences inside the band, under {MODERATE} logit, are "
        "negligible."
    )
    figures = [
        Figure(charts.dif(review.result, rows), caption)
        for _, rows in list(table.groupby("field", sort=False))[:_MOST_DIF_CHARTS]
    ]
    table = table.sort_values(["class", "p"], ascending=[False, True], kind="stable")
    columns = {
        "item": "Item",
        "field": "Field",
        "focal": "Group",
        "reference": "Against",
        "contrast": "Contrast",
        "low": "From",
        "high": "To",
        "mh_chi_square": "Mantel χ²|,.1f",
        "p_adjusted": "Adjusted p|p",
        "class": "Class",
    }
    words = (
        "Does an item favour one group among persons of the same ability? Class A is negligible "
        "or unproven, B moderate and C large. The p values allow for the number of tests."
    )
    most = int(np.clip((table["class"] != "A").sum(), 10, 200))
    yield Section(
        "Differences between groups",
        [words, *figures, Table(table, columns, "dif.csv", most, table["class"] != "A")],
        ["dif"],
    )


def _persons(review: Review) -> Iterator[Section]:
    misfits, judged = review["person_misfit"], int(review.result.persons["infit"].notna().sum())
    by_chance = np.nan_to_num(evidence.replicates(review.result).misfitting_persons).mean()
    persons = {
        "person": "Person",
        "raw_score": "Raw score",
        "measure": "Measure",
        "infit": "Infit",
        "infit_z": "z|.1f",
        "outfit": "Outfit",
        "outfit_z": "z|.1f",
    }
    responses = {
        "person": "Person",
        "item": "Item",
        "score": "Score",
        "expected": "Expected",
        "z": "z|.1f",
    }
    surprises = review["unexpected_responses"]
    parts: list[Part] = [
        f"{len(misfits):,} of {counted(judged, 'person')} have a mean square above 1.5 with z "
        f"above 2. Chance alone would give about {by_chance * judged:,.0f}.",
        Table(misfits.astype({"person": "str"}), persons, "person_misfit.csv", _SHORT_LIST),
        "The most unexpected responses:"
        if len(surprises)
        else "No single response is very unexpected.",
        Table(
            surprises.astype({"person": "str"}), responses, "unexpected_responses.csv", _SHORT_LIST
        ),
    ]
    yield Section("Unexpected answers", parts, ["person fit"])


def _link(review: Review) -> Iterator[Section]:
    if (link := review.result.link) is not None:
        words = (
            "Each anchor beside its value in a free calibration. The linking error is "
            f"{review.result.summary['linking_error']:.3f}."
        )
        columns = {
            "item": "Item",
            "anchor": "Anchor",
            "free": "Free",
            "drift": "Drift",
            "se": "SE",
            "z": "z|.1f",
        }
        table = link.sort_values("drift", key=abs, ascending=False)
        yield Section(
            "Link to the anchors",
            [words, Table(table, columns, "link.csv", 200, link["drifted"])],
            ["link"],
        )


def _run(review: Review) -> Iterator[Section]:
    source = review.result.summary["source"]
    # A report travels, and the folders on its author's machine should not travel with it.
    facts = {
        label: text.replace(source, PurePath(source).name, label == "Data")
        for label, text in review.result.overview()
    }
    yield Section("This run", [facts], ["estimation"])
    yield Section("Methods", [methods_paragraph(review)])
