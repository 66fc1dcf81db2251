"""Findings on raters and on the rating scale."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ogive.core.errors import counted, listing
from ogive.present.findings import CAUTION, PROBLEM, Finding, named, not_converged
from ogive.raters.checks.categories import DISORDERED, LEAST_RATINGS, RARE
from ogive.raters.checks.drift import HARSHER
from ogive.raters.checks.habits import CENTRAL, ERRATIC, HALO
from ogive.raters.checks.review import LENIENT, SEVERE, RaterChecks

_MOST_DESCRIBED = 4


def rater_findings(checks: RaterChecks) -> list[Finding]:
    """All that the checks find. If the estimation did not converge, only that."""
    convergence = checks.fit.convergence
    if not convergence.converged:
        remedy = t"look for raters who share no persons with the rest, or fit a simpler model"
        return [not_converged(convergence.reason, len(convergence.log_likelihoods), remedy)]
    kinds = (_extremes, _habits, _drift, _biases, _standards, _categories)
    return [finding for kind in kinds for finding in kind(checks)]


def _who(names: Iterable[str], singular: str, plural: str) -> str:
    """ "Rater a is ...", "Raters a, b are ..." or "12 raters are ..."."""
    names = list(names)
    if len(names) == 1:
        return f"Rater {names[0]} {singular}"
    who = f"Raters {named(names)}" if len(names) <= 3 else counted(len(names), "rater")
    return f"{who} {plural}"


def _each(rows: pd.DataFrame, describe: Callable[[Any], str]) -> str:
    """A sentence on each of the first rows."""
    text = " ".join(map(describe, rows[:_MOST_DESCRIBED].itertuples()))
    more = len(rows) - _MOST_DESCRIBED
    return f"{text} The table has {more:,} more." if more > 0 else text


def _extremes(checks: RaterChecks) -> Iterator[Finding]:
    facet = checks.rater_facet
    extreme = checks.fit.layout.extreme[facet.name]
    if names := np.asarray(facet.elements, object)[extreme != 0].tolist():
        yield Finding(
            PROBLEM,
            "raters",
            f"{_who(names, 'gave', 'gave')} only the top or only the bottom rating",
            f"The ratings by {named(names)} tell nobody apart, so they do not count towards "
            "anyone's measure, and the severity shown is only a bound.",
            "Check that these ratings were entered rightly. If so, have that work rated again.",
            tuple(names),
        )


def _habits(checks: RaterChecks) -> Iterator[Finding]:
    table = checks.raters
    if len(rows := table[table["habit"] == ERRATIC]):
        rows = rows.assign(worst=rows[["scatter", "discord"]].max(axis=1))
        yield Finding(
            PROBLEM,
            "raters",
            f"{_who(rows['rater'], 'is', 'are')} erratic",
            _each(rows.sort_values("worst", ascending=False), _erratic_words),
            "Allowing for severity does not mend this. Have that work rated again by someone "
            "else, starting with the persons near a cut score.",
            tuple(rows["rater"]),
        )
    if len(rows := table[table["habit"] == CENTRAL].sort_values("spread")):
        yield Finding(
            PROBLEM,
            "raters",
            f"{_who(rows['rater'], 'keeps', 'keep')} to the middle of the scale",
            _each(rows, lambda r: f"{r.rater}'s totals vary {r.spread:.0%} as much as expected.")
            + " So strong work gets too little, and weak work too much.",
            "Go through examples of the top and bottom categories with them, and have the best "
            "and weakest of that work rated again.",
            tuple(rows["rater"]),
        )
    if len(rows := table[table["habit"] == HALO].sort_values("scatter")):
        yield Finding(
            PROBLEM,
            "raters",
            f"{_who(rows['rater'], 'shows', 'show')} halo: one impression colours every criterion",
            _each(
                rows,
                lambda r: (
                    f"Within one piece of work, {r.rater}'s ratings vary {r.scatter:.0%} as "
                    "much as expected."
                ),
            ),
            "Have that work rated again, one criterion at a time.",
            tuple(rows["rater"]),
        )


def _erratic_words(row: Any) -> str:
    if row.worst == row.scatter:
        return (
            f"Within one piece of work, {row.rater}'s ratings vary {row.scatter:.1f} times as "
            "much as expected."
        )
    return (
        f"{row.rater} disagrees with other raters of the same work {row.discord:.1f} times as "
        "much as expected."
    )


def _drift(checks: RaterChecks) -> Iterator[Finding]:
    table = checks.raters
    if checks.times and len(rows := table[table["trend"] != ""]):
        yield Finding(
            PROBLEM,
            "raters",
            f"{_who(rows['rater'], 'has', 'have')} drifted over time",
            f"In the order of {checks.times.name}, and against other raters of the same work: "
            + _each(
                rows.sort_values("drift", key=abs, ascending=False),
                lambda r: (
                    f"{r.rater} grew {'harsher' if r.trend == HARSHER else 'kinder'} by "
                    f"{abs(r.drift):.2f} (SE {r.drift_se:.2f}) from first to last."
                ),
            ),
            "One severity cannot allow for this. Give their early and late ratings different "
            "rater names, or have that work rated again. Where two raters always mark together, "
            "it takes a third to tell which one moved.",
            tuple(rows["rater"]),
        )


def _biases(checks: RaterChecks) -> Iterator[Finding]:
    for term, rows in checks.biases_found.groupby("term", sort=False):
        first, second = checks.bias_terms[str(term)]
        by_criterion = second.name == checks.fit.ratings.criterion
        yield Finding(
            CAUTION if by_criterion else PROBLEM,
            "bias",
            f"Signs of bias by {'criterion' if by_criterion else second.name} in "
            f"{first.name} {listing(rows['first'], 3)}",
            _each(
                rows,
                lambda r: (
                    f"With {r.second}, the ratings of {r.first} are {r.flag} by "
                    f"{abs(r.contrast):.2f} (SE {r.se:.2f}) than their others would suggest."
                ),
            ),
            "Go through that part of the rubric with them, and have a sample of that work rated "
            "again by someone else.",
            tuple(rows["first"]),
        )


def _standards(checks: RaterChecks) -> Iterator[Finding]:
    table = checks.raters.sort_values("severity", key=abs, ascending=False)
    for standard, way in ((SEVERE, "less"), (LENIENT, "more")):
        if len(rows := table[table["standard"] == standard].assign(way=way)):
            yield Finding(
                CAUTION,
                "raters",
                f"{_who(rows['rater'], 'is', 'are')} {standard}",
                _each(
                    rows,
                    lambda r: (
                        f"{r.rater} gives {abs(r.points):.2f} points {r.way} on each rating "
                        "than the median rater would."
                    ),
                ),
                "The measures and fair averages allow for this, and raw scores do not. Base "
                "decisions on the former.",
                tuple(rows["rater"]),
            )


def _categories(checks: RaterChecks) -> Iterator[Finding]:
    table = checks.categories
    place = table["category"].astype("str")
    if table["scale"].nunique() > 1:
        place += " of " + table["scale"]
    if (rare := table["flag"] == RARE).any():
        yield Finding(
            CAUTION,
            "categories",
            "Some categories are too rare to place",
            f"These have under {LEAST_RATINGS} ratings, so their thresholds are unsteady: "
            f"{named(place[rare])}.",
            "Gather more ratings, or join each to a neighbouring category.",
        )
    if (disordered := table["flag"] == DISORDERED).any():
        yield Finding(
            CAUTION,
            "categories",
            "The rating scale has disordered thresholds",
            f"These categories are never the likeliest rating: {named(place[disordered])}.",
            "See whether raters can tell each from its neighbours. If not, join it to one of them.",
        )
