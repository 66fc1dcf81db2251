"""A page for each rater. It names no other rater and no person, and needs no chart library."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ogive.core.columns.declaring import Column
from ogive.core.results import figure
from ogive.numerics.arrays import Floats, ratio
from ogive.present.page import Part, Report, Section, Table
from ogive.present.raters.rated import Rated, rater_rows
from ogive.present.scores.file_names import page_names
from ogive.raters.checks.drift import HARSHER, KINDER
from ogive.raters.checks.habits import CENTRAL, ERRATIC, HALO, LEAST_SHEETS
from ogive.raters.checks.review import LENIENT, SEVERE, RaterChecks

_WORDS = {
    SEVERE: "You rate more severely than most. Compare your ratings with the agreed examples.",
    LENIENT: "You rate more leniently than most. Compare your ratings with the agreed examples.",
    ERRATIC: "Your ratings are harder to predict than others'. Check each one against the rubric.",
    CENTRAL: "You keep to the middle of the scale. Use its ends when the work earns them.",
    HALO: "Your ratings of one piece of work are more alike than others' are. Judge each criterion "
    "apart from the rest.",
    HARSHER: "You grew harsher as the marking went on. Return to the agreed examples now and then.",
    KINDER: "You grew kinder as the marking went on. Return to the agreed examples now and then.",
}
_USE = [
    Column("category", label="Rating"),
    Column("given", label="You gave", format=".0%"),
    Column("expected", label="Expected", format=".0%"),
]
_CRITERIA = [
    Column("second", label="Criterion"),
    Column("given", label="Your average"),
    Column("expected", label="Expected"),
    Column("flag", label="Clearly"),
]
_EXPECTED = "What is expected allows for the work that you saw, and for your overall severity."


def feedback_pages(result: Rated) -> Iterator[tuple[str, str]]:
    """The name of each rater's file, and its HTML. None if the estimation did not converge."""
    checks = result.checks
    if not checks.fit.convergence.converged:
        return
    table, (codes, given, expected) = rater_rows(result), _category_shares(checks)
    bias = checks.bias
    bias = bias[bias["term"] == f"{checks.rater_facet.name} x {checks.fit.ratings.criterion}"]
    bias = bias.assign(flag=bias["flag"].where(bias.index.isin(checks.biases_found.index), ""))
    by_rater = {str(rater): terms for rater, terms in bias.groupby("first")}
    rows = zip(page_names(list(table["rater"])), table.itertuples(), strict=True)
    for n, (file, row) in enumerate(rows):
        use = pd.DataFrame({"category": codes, "given": given[n], "expected": expected[n]})
        yield file, _page(row, use, by_rater.get(str(row.rater)))


def _category_shares(checks: RaterChecks) -> tuple[list[int], Floats, Floats]:
    """The codes, and (raters, codes) the shares that were given and that are expected."""
    fit, raters = checks.fit, checks.rater_facet
    scores, known = fit.ratings.scores, fit.has_expectation
    codes = list(range(int(scores.min()), int(scores.max()) + 1))
    given = np.column_stack([raters.sums(known & (scores == code)) for code in codes])
    expected = np.zeros((len(raters), len(codes) + len(fit.chances)))
    lowest = (fit.layout.categories.lowest[fit.layout.item] - codes[0]).clip(0)
    slots = raters.of_rating * expected.shape[1] + lowest
    for score, chances in enumerate(fit.chances):
        sums = np.bincount(slots[known] + score, chances[known], expected.size)
        expected += sums.reshape(expected.shape)
    counts = given.sum(axis=1, keepdims=True)
    return codes, ratio(given, counts), ratio(expected[:, : len(codes)], counts)


def _page(row: Any, use: pd.DataFrame, criteria: pd.DataFrame | None) -> str:
    said: list[Part] = [_WORDS[fault] for fault in row.faults.split(", ") if fault]
    sections = [Section("How you used the scale", [_EXPECTED, Table(use, _USE, "")])]
    if criteria is not None:
        counts, flagged = criteria["ratings"], criteria["flag"] != ""
        averages = criteria.assign(
            given=criteria["observed"] / counts, expected=criteria["expected"] / counts
        )
        sections.append(Section("Each criterion", [Table(averages, _CRITERIA, "", marked=flagged)]))
        said += [
            f"You rate {term.second} {term.flag} than your other ratings would suggest."
            for term in criteria[flagged].itertuples()
        ]
    figures = {"Your average rating": figure(row.observed_average)}
    if row.sheets:
        figures["Pieces of work"] = f"{row.sheets:,}"
        figures["Points against a typical rater"] = f"{round(row.points, 2) + 0.0:+.2f}"
    if not row.sheets:
        said = ["Your ratings could not be compared with others', as they tell no work apart."]
    elif row.sheets < LEAST_SHEETS:
        said.append("You rated too few pieces of work for a check of your habits.")
    advice = Section("What your ratings show", said or ["Nothing in your ratings stands out."])
    title = f"Feedback for rater {row.rater}"
    subtitle = "Your ratings, beside others' ratings of the same work"
    return Report(title, subtitle, None, figures, [advice, *sections]).html()
