"""The report of a calibration: findings first, then the evidence, then the methods."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath

import numpy as np
import pandas as pd

from ogive.core.columns import calibration, checks
from ogive.core.columns.declaring import Column
from ogive.core.progress import announce
from ogive.core.results import figure
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.checks.review import Review
from ogive.present.calibration import scale_charts
from ogive.present.calibration.report_checks import CHECKS
from ogive.present.calibration.report_methods import methods_paragraph
from ogive.present.calibration.report_validation import conversion_section
from ogive.present.calibration.scale_charts import MOST_DRAWN_FORMS
from ogive.present.calibration.scale_words import model_words, offset_words, quoted_estimator
from ogive.present.comparison import charts
from ogive.present.page import Figure, Part, Report, Section, Table, run_section
from ogive.studies.comparison.results import ComparisonResults


def _median_error(result: Estimates) -> float:
    errors, weights = result.persons["se"].to_numpy(), result.person_groups.person_weights
    known = ~np.isnan(errors)
    return float(np.quantile(errors[known], 0.5, weights=weights[known], method="inverted_cdf"))


def calibration_report(
    review: Review, findings: pd.DataFrame, conversion: Mapping[str, pd.DataFrame]
) -> str:
    announce("Drawing the report")
    result = review.result
    data_used, estimation = result.data_used, result.estimation
    estimator, model = quoted_estimator(result), model_words(result)
    figures = {
        "Persons": f"{data_used.persons:,}",
        "Items": f"{data_used.items:,}",
        f"Reliability ({estimator})": figure(estimation.reliability[estimator]),
        "Person mean": figure(estimation.population_mean),
        "Person SD": figure(estimation.population_variance**0.5),
        "Median SE": figure(_median_error(result)),
    }
    parts = (
        scale_section,
        _precision,
        _score_table,
        _decisions,
        *CHECKS,
        _andersen,
        link_section,
        _field_test,
        lambda _: conversion_section(conversion),
        _history,
        _run,
    )
    source = PurePath(data_used.source).name
    return Report(
        f"Calibration of {source}",
        f"{model[0].upper()}{model[1:]}, estimated by {result.method_name}",
        findings,
        figures,
        [section for part in parts for section in part(review)],
        [f"Repair: {line}." for line in data_used.repairs] + result.notes,
    ).html()


def scale_section(review: Review) -> Iterator[Section]:
    result, of = review.result, review["targeting"].set_index("statistic")["value"]
    words = (
        f"The persons average {offset_words(result, of, 2)} the items that they "
        f"were given. {of['share_below_thresholds']:.1%} lie below the lowest threshold and "
        f"{of['share_above_thresholds']:.1%} above the highest; {of['share_at_floor']:.1%} have "
        f"the lowest possible score and {of['share_at_ceiling']:.1%} the highest."
    )
    caption = (
        "A person level with a dot has an even chance of reaching that category or a higher one. "
        "Where persons have no dots beside them, the test measures poorly."
    )
    if not review.is_rasch:
        caption += (
            " A steep item measures better than a flat one in the same place. A dot far off the "
            "scale is left out."
        )
    groups = []
    if len(result.populations) > 1:
        groups.append(Table.of(result.populations, calibration.POPULATIONS))
    if result.regression is not None:
        groups.append(Table.of(result.regression, calibration.REGRESSION))
    yield Section(
        "Persons and items",
        [words, Figure(scale_charts.wright_map(result), caption), *groups],
        ["targeting"],
    )


def _precision(review: Review) -> Iterator[Section]:
    result = review.result
    caption = (
        "The bars are the persons. A measure is within two standard errors of the truth about 95 "
        "times in 100."
    )
    if not 0 < len(result.forms_sat) <= MOST_DRAWN_FORMS:
        caption += " The lines are for the items that each person answered."
    elif len(result.forms_sat) > 1:
        caption += " Each form has a pair of lines."
    parts: list[Part] = [
        Figure(scale_charts.information(result), caption),
        Table.of(result.reliability, calibration.RELIABILITY),
    ]
    yield Section("Precision", parts, ["precision"])


def _score_table(review: Review) -> Iterator[Section]:
    result, title = review.result, "From raw score to measure"
    if not (forms := result.forms_sat):
        words = (
            "The persons had too many different sets of items for a raw score to have one measure. "
            "Each person's is in persons.csv."
        )
        yield Section(title, [words])
    if not result.is_tabulated or (table := result.score_table) is None:
        return
    words = "A row holds for someone with a score on every item"
    words += " of that form." if len(forms) > 1 else "."
    if result.regression is not None and result.estimation.estimator == "eap":
        words += " It leaves out the regression, which moves each person's own EAP."
    if review.is_rasch:
        words += " Anyone with a blank has a measure of their own in persons.csv."
    else:
        words += (
            " With slopes it matters which items earned the score, so a row is only what the raw "
            "score alone can say. The measures in persons.csv use each answer."
        )
    parts: list[Part] = [words]
    if len(forms) > 1:
        sizes = pd.DataFrame(
            [(form.name, len(form.items), form.complete) for form in forms],
            columns=["form", "items", "complete"],
        )
        columns = [
            Column("form", label="Form"),
            Column("items", label="Items"),
            Column("complete", label="Persons with no blank", format=",.0f"),
        ]
        parts.append(Table(sizes, columns, calibration.FORMS.file))
    yield Section(title, [*parts, Table.of(table, calibration.SCORE_TABLE)])


def _decisions(review: Review) -> Iterator[Section]:
    if review.cuts is None:
        return
    table = review["decisions"]
    table = table.assign(cut=[f"{cut:g}" if cut == cut else "All levels" for cut in table["cut"]])
    words = (
        "Accuracy is how often a person is placed on the true side of a cut. Consistency is how "
        "often two sittings would agree. Each person's level is in persons.csv."
    )
    yield Section("Decisions at the cut scores", [words, Table.of(table, checks.DECISIONS)])


def _andersen(review: Review) -> Iterator[Section]:
    if len(table := review["andersen"]):
        words = (
            "Under the Rasch model the items lie in the same places for every group of persons. "
            "A small p says that they do not; in a large sample, a slight difference is enough "
            "for that."
        )
        yield Section("Andersen's test", [words, Table.of(table, checks.ANDERSEN)])


def _history(review: Review) -> Iterator[Section]:
    if review.result.history is not None:
        yield Section("Iterations", history_parts(review.result, review.result.history))


def history_parts(result: Estimates | ComparisonResults, history: pd.DataFrame) -> list[Part]:
    has_slopes = isinstance(result, Estimates) and not result.item_model.is_rasch
    alike = "pattern of answers" if has_slopes else "raw score"
    caption = (
        f"Each line is an item, or the persons with one {alike}. A range is from the five "
        "lowest measures to the five highest."
    )
    return [
        Figure(charts.iteration_paths(result), caption),
        Table.of(history, calibration.HISTORY, most=60),
    ]


def link_section(review: Review) -> Iterator[Section]:
    if (link := review.result.link) is not None:
        words = (
            "Each anchor beside its value in a free calibration. The linking error is "
            f"{review.result.estimation.linking_error:.3f}."
        )
        table = link.sort_values("drift", key=abs, ascending=False)
        yield Section(
            "Link to the anchors",
            [words, Table.of(table, calibration.LINK, most=200, marked=link["drifted"])],
            ["link"],
        )


def _field_test(review: Review) -> Iterator[Section]:
    if (table := review.result.field_test) is not None:
        words = (
            "These items were calibrated with all the others held still. They count in no score, "
            "and in nothing else on this page. Those in doubt are marked."
        )
        yield Section(
            "Field-test items",
            [words, Table.of(table, calibration.FIELD_TEST, most=200, marked=table["doubtful"])],
        )


def _run(review: Review) -> Iterator[Section]:
    yield run_section(review.result)
    yield Section("Methods", [methods_paragraph(review)])
