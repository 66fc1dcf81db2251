"""The report of several dimensions: findings, how the dimensions differ, and then each in turn."""

from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.columns import calibration, dimension_checks
from ogive.core.columns.declaring import ResultTable
from ogive.core.progress import announce
from ogive.irt.checks.discrimination import SAME_TRAIT
from ogive.irt.checks.review import Review
from ogive.present.calibration.report import link_section, scale_section
from ogive.present.calibration.report_checks import CHECKS
from ogive.present.calibration.report_dif import dif_section
from ogive.present.dimensions.charts import dimension_correlations
from ogive.present.dimensions.findings import APART, PLACEMENT, DimensionFindings, verdict
from ogive.present.dimensions.report_methods import methods_paragraph
from ogive.present.page import Figure, Part, Report, Section, Table, run_section
from ogive.studies.subscales.checks import DimensionChecks

# With more dimensions, each has only its map, its table of items and the evidence for its findings.
_MOST_IN_FULL = 4
_FEWEST_PLACED, _MOST_PLACED = 8, 100


def dimension_report(found: DimensionFindings) -> str:
    announce("Drawing the report")
    joint, checks = found.joint, found.checks
    data_used, model = joint.data_used, joint.model_name
    figures = {
        "Persons": f"{data_used.persons:,}",
        "Items": f"{data_used.items:,}",
        "Dimensions": str(len(joint.names)),
    }
    notes = [f"Repair: {line}." for line in data_used.repairs] + list(joint.notes)
    sections = [run_section(joint)]
    if joint.converged:
        figures["Uneven profiles"] = f"{checks.uneven_profiles:.0%}"
        sections = [
            _apart(found),
            _dimensions(checks),
            _placement(checks),
            *(part for name in checks.reviews for part in _one_dimension(found, name)),
            *sections,
            Section("Methods", [methods_paragraph(checks)]),
        ]
    return Report(
        f"Calibration of {PurePath(data_used.source).name}",
        f"{model[0].upper()}{model[1:]} of {len(joint.names)} dimensions, estimated by MML",
        found.table(for_links=True),
        figures,
        sections,
        notes,
    ).html()


def _apart(found: DimensionFindings) -> Section:
    checks, pairs = found.checks, found.checks.pairs
    caption = (
        "Free of measurement error, with 95% intervals. A pair is distinct if its whole interval "
        f"lies short of the line at {SAME_TRAIT:.2f}, and alike if it lies beyond."
    )
    if len(checks.joint.reported.coefficients) > 1:
        caption += " These are among persons with the same group and predictors."
    single, several = checks.models["bic"]
    fit = "On one dimension, the estimation did not converge."
    if not np.isnan(single):
        fit = (
            f"By BIC, {'several dimensions fit' if several < single else 'one dimension fits'} "
            "better. In a large sample a slight difference is enough to favour several, as is a "
            "mere difference in spread, so the verdict rests on the correlations."
        )
    parts: list[Part] = [
        f"{verdict(found).capitalize()}.",
        Figure(dimension_correlations(checks.joint), caption),
        "A person differs on a pair if the 95% interval of the gap between their two standard "
        f"scores leaves out 0. Allowing for the number of pairs, {checks.uneven_profiles:.0%} have "
        "an uneven profile: they differ on at least one. Where few do, the dimensions may serve "
        "to compare groups, but say little of one person's strengths.",
        Table.of(pairs, dimension_checks.PAIRS, marked=pairs["verdict"] == "alike"),
        fit,
        Table.of(checks.models, dimension_checks.MODELS),
    ]
    return Section("Report them apart?", parts, [APART])


def _by_dimension(table: pd.DataFrame, declared: ResultTable) -> Table:
    columns = [column for column in declared.shown() if column.name != "dimension"]
    return Table(table, [dimension_checks.DIMENSION, *columns], declared.file)


def _dimensions(checks: DimensionChecks) -> Section:
    joint = checks.joint
    parts: list[Part] = [
        "A person's measure on one dimension borrows from the others, so it is more reliable than "
        "from that dimension's items alone. A raw subscore adds value if it predicts the true "
        "subscore better than the raw total does (Haberman's test, which needs 50 persons with "
        "the same items).",
        Table.of(checks.subscales, dimension_checks.SUBSCALES),
        "Each dimension has its own origin, so their means cannot be compared.",
        _by_dimension(joint.populations, calibration.POPULATIONS),
    ]
    if joint.regression is not None:
        parts.append(_by_dimension(joint.regression, calibration.REGRESSION))
    how = (
        "Below, the measures of items and persons are the joint ones. Fit, categories and "
        "residuals come from each dimension's items fitted alone, so the mean squares are those "
        "of item_fit.csv, not of items.csv. Limits and p values allow for the number of dimensions."
    )
    if len(joint.names) > _MOST_IN_FULL:
        how += " Checks that found nothing are left to the CSV files."
    if all(review["dif"].empty for review in checks.reviews.values()):
        how += f" No groups were compared: name a person field with `{option('dif')}`."
    return Section("The dimensions", [*parts, how])


def _placement(checks: DimensionChecks) -> Section:
    table = checks.placement.sort_values(["flagged", "lead"], ascending=False)
    words = (
        "An item should correlate most with its own dimension. These come nearest to another."
        if len(table)
        else "This was not checked, since ability had a part in who was given which items."
    )
    most = int(np.clip(table["flagged"].sum(), _FEWEST_PLACED, _MOST_PLACED))
    listed = Table.of(table, dimension_checks.PLACEMENT, most=most, marked=table["flagged"])
    return Section("Items in their places", [words, listed], [PLACEMENT])


def _precision(review: Review) -> Iterator[Section]:
    words = "From this dimension's items alone, without what the other dimensions add."
    table = Table(review.result.reliability, calibration.RELIABILITY.shown(), "")
    yield Section("Precision", [words, table], ["precision"])


def _one_dimension(found: DimensionFindings, name: str) -> Iterator[Section]:
    review = found.checks.reviews[name]
    topics = {finding.topic for names, finding in found.placed if name in names}
    in_full = len(found.joint.names) <= _MOST_IN_FULL
    makers = [make for make in CHECKS if make is not dif_section or len(review["dif"])]
    brief: list[Part] = []
    evidence = []
    for make in (scale_section, *makers, _precision, link_section):
        for section in make(review):
            has_finding = not topics.isdisjoint(section.topics)
            if make is scale_section:
                brief += section.parts[:2]
            elif has_finding or (in_full and make is not _precision):
                linked = [f"{name}: {topic}" for topic in section.topics]
                evidence.append(Section(f"{name}: {section.title}", section.parts, linked))
            elif "item fit" in section.topics:
                brief += [part for part in section.parts if isinstance(part, Table)][:1]
    yield Section(f"{name}: Persons and items", brief, [f"{name}: targeting"])
    yield from evidence
