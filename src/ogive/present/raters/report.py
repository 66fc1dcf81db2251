"""The report of a many-facet calibration."""

from collections.abc import Sequence
from pathlib import PurePath

import pandas as pd

from ogive.core.advice import option
from ogive.core.columns.common import MEASURE, SE
from ogive.core.columns.declaring import Column
from ogive.core.columns.rater_checks import BIAS, RATER_CHECKS, RATING_CATEGORIES
from ogive.core.errors import counted, listing
from ogive.core.progress import announce
from ogive.numerics.arrays import ratio
from ogive.present.page import Figure, Part, Report, Section, Table
from ogive.present.raters import charts
from ogive.present.raters.rated import Rated, rater_rows
from ogive.raters.agreement import agreement_table
from ogive.raters.checks.bias_tests import BIAS_LEVEL, LARGE_BIAS
from ogive.raters.checks.drift import LARGE_DRIFT
from ogive.raters.checks.habits import FALSE_ALARMS, LARGE_RATIO, LEAST_SHEETS
from ogive.raters.checks.review import LARGE_SEVERITY, RaterChecks
from ogive.version import __version__

_MOST_BIASES = 50
_ELEMENTS = [
    Column("element", label="Element"),
    Column("facet", label="Facet"),
    MEASURE,
    SE,
    Column("infit", label="Infit"),
    Column("outfit", label="Outfit"),
    Column("ratings", label="Ratings", format=","),
    Column("observed_average", label="Observed average"),
    Column("fair_average", label="Fair average"),
    Column("status", label="Status"),
]
_AGREEMENT = [
    Column("rater", label="Rater"),
    Column("opportunities", label="Pairs", format=","),
    Column("exact", label="The same", format=".1%"),
    Column("expected", label="Expected", format=".1%"),
]


def rater_report(
    result: Rated, findings: pd.DataFrame, notes: Sequence[str], closing: Sequence[Section]
) -> str:
    """The page. closing: the sections that come between the bias terms and the methods."""
    announce("Drawing the report")
    checks, ratings = result.checks, result.checks.fit.ratings
    figures = {
        "Persons": f"{len(ratings.persons):,}",
        "Raters": f"{len(checks.rater_facet):,}",
        "Ratings": f"{len(ratings):,}",
    }
    caption = "Higher up, a person is more able, a rater more severe and a criterion harder."
    sections = [
        Section("The variable map", [Figure(charts.facet_map(result), caption)]),
        Section("The facets", [Table(result.facets, _ELEMENTS, "facets.csv", 2000)]),
    ]
    if checks.fit.convergence.converged:
        sections.insert(1, _raters(result))
        sections += [_categories(checks), *_agreement(checks), *_bias(checks)]
    return Report(
        f"Raters in {PurePath(ratings.source).name}",
        f"Many-facet Rasch model, by {checks.fit.model.method.upper()}",
        findings,
        figures,
        [*sections, *closing, Section("Methods", [_methods(checks)])],
        notes,
    ).html()


def _raters(result: Rated) -> Section:
    table = rater_rows(result).sort_values("severity", ascending=False)
    table = table.sort_values("faults", key=lambda faults: faults == "", kind="stable")
    parts: list[Part] = [Figure(charts.rater_severity(result), "Lines are 95% intervals.")]
    if len(table.dropna(subset=["scatter", "spread"])):
        caption = (
            "Sound raters are near the crossing. Erratic ones are high up, those who keep to the "
            "middle are low and to the left, and those with halo are low and to the right."
        )
        parts.append(Figure(charts.rater_habits(result), caption))
    words = (
        "A sheet is one rater's ratings of one piece of work. Scatter is among its criteria, "
        "spread is among a rater's sheets, and discord is with other raters of the same work. "
        "Each is a variance over what the model expects, so 1 is usual."
    )
    if few := int((table["sheets"] < LEAST_SHEETS).sum()):
        words += f" Habits need {LEAST_SHEETS} sheets, which leaves out {counted(few, 'rater')}."
    if not result.checks.times and result.checks.fit.ratings.occasions is not None:
        words += f" Drift was not checked: name a column of dates with `{option('time')}`."
    parts += [words, Table.of(table, RATER_CHECKS, marked=table["faults"] != "")]
    return Section("The raters", parts, ["raters"])


def _categories(checks: RaterChecks) -> Section:
    table = checks.categories
    words = "At a threshold, a category is as likely as the one below. They should rise in order."
    shown = Table.of(table, RATING_CATEGORIES, marked=table["flag"] != "")
    return Section("The rating scale", [words, shown], ["categories"])


def _agreement(checks: RaterChecks) -> list[Section]:
    table = agreement_table(checks.fit, checks.rater_facet, checks.fit.has_expectation)
    pairs = table["opportunities"].to_numpy()
    if not pairs.any():
        return []
    words = (
        f"Two raters gave the same rating in {table['exact'].sum() / pairs.sum():.1%} of "
        f"{counted(pairs.sum() // 2, 'pair')}, where the model expects "
        f"{table['expected'].sum() / pairs.sum():.1%}. Far more than expected suggests that "
        "raters confer, or see each other's marks."
    )
    shares = {name: ratio(table[name].to_numpy(), pairs) for name in ("exact", "expected")}
    shown = Table(table.assign(**shares), _AGREEMENT, "agreement.csv")
    return [Section("Agreement", [words, shown], ["agreement"])]


def _bias(checks: RaterChecks) -> list[Section]:
    if checks.bias.empty:
        return []
    table = checks.bias.sort_values("p", kind="stable")
    table = table.sort_values("flag", key=lambda flags: flags == "", kind="stable")
    flagged = table["flag"] != ""
    words = (
        f"Of {counted(table['p'].count(), 'combination')} tested in {listing(checks.bias_terms)}, "
        f"{flagged.sum():,} passed the limits of size and chance. A contrast above 0 means higher "
        "ratings than the same rater's others would suggest."
    )
    shown = Table.of(table, BIAS, most=_MOST_BIASES, marked=flagged)
    return [Section("Bias", [words, shown], ["bias"])]


def _methods(checks: RaterChecks) -> str:
    fit, ratings = checks.fit, checks.fit.ratings
    facets = listing(f"{facet.name} ({counted(len(facet), 'element')})" for facet in ratings.facets)
    words = (
        f"A many-facet Rasch model (Linacre, 1989) with {counted(len(fit.layout.scales), 'scale')} "
        f"was fitted to {counted(len(ratings), 'rating')} of "
        f"{counted(len(ratings.persons), 'person')} by {'marginal' if fit.population else 'joint'} "
        f"maximum likelihood, in Ogive {__version__}. The facets were {facets}."
    )
    if not fit.convergence.converged:
        return f"{words} The estimation did not converge."
    words += (
        " Raters were checked under a marginal fit without anchors. One was called severe or "
        f"lenient if surely over {LARGE_SEVERITY} logits from the median rater. Habits were judged "
        f"against {counted(checks.replications, 'data set')} simulated with the same design (seed "
        f"{checks.seed}), at {FALSE_ALARMS:.0%} for each test over all raters, and a variance had "
        f"to be off by a factor of {LARGE_RATIO}."
    )
    if checks.times:
        words += f" Drift was a linear trend of {LARGE_DRIFT} logits or more, at the same level."
    if checks.bias_terms:
        words += (
            f" Bias was a contrast of {LARGE_BIAS} logits or more, by a score test at "
            f"{BIAS_LEVEL:.0%} after Holm's correction."
        )
    return words
