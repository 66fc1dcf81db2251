"""What the design of the marking means for the results: weak links, and shared luck."""

from collections.abc import Iterator

import pandas as pd

from ogive.core.advice import option
from ogive.core.columns.marking import DEPENDENCE, WEAK_LINKS
from ogive.core.errors import counted, listing
from ogive.core.results import figure
from ogive.present.findings import CAUTION, PROBLEM, Finding, named
from ogive.present.page import Part, Section, Table
from ogive.raters.precision import Precision

# A smaller growth of the errors shows in the figures, but is no finding.
_NOTABLE_GROWTH = 1.1
# A link's error is a problem once it passes this share of a person's own.
_GRAVE_SHARE = 0.5
_MOST_LINKS = 3
_ENOUGH_LINKS = 10


def design_findings(precision: Precision) -> Iterator[Finding]:
    yield from _weak_links(precision)
    yield from _shared_luck(precision)


def _weak_links(precision: Precision) -> Iterator[Finding]:
    links, usual = precision.weak_links, precision.summary["se"]
    for number, link in enumerate(links.head(_MOST_LINKS).to_dict("records"), 1):
        part = f"{link['facet']} {named(link['elements'].split(', '))}"
        grounds = (
            f"Only the ratings of person {link['through']} compare them with the rest. That "
            f"comparison has an error of {figure(link['se'])}, which "
            f"{counted(link['persons'], 'person')} share and which their own errors, of about "
            f"{figure(usual)}, leave out."
        )
        if precision.fit.population:
            grounds += " So the fit leans on their being like the other persons."
        if number == _MOST_LINKS < len(links):
            grounds += f" {WEAK_LINKS.file} has {len(links) - number:,} more such links."
        yield Finding(
            PROBLEM if link["se"] > _GRAVE_SHARE * usual else CAUTION,
            "links",
            f"The link to {part} hangs by a thread",
            grounds,
            t"Have {_ENOUGH_LINKS} more essays marked on both sides of the link, and calibrate "
            t"again. To check the plan first, run inspect with {option('facets')}.",
        )


def _shared_luck(precision: Precision) -> Iterator[Finding]:
    summary = precision.summary
    if (growth := summary["se"] / summary["se_if_independent"]) >= _NOTABLE_GROWTH:
        yield Finding(
            CAUTION,
            "dependence",
            "A person's ratings are not independent",
            f"They share the effect of {listing(_effects(precision))}. So the errors are "
            f"{growth - 1:.0%} larger than the model says, and the reliability is "
            f"{figure(summary['reliability'])}, not "
            f"{figure(summary['reliability_if_independent'])}.",
            t"Quote the lower reliability and the larger errors, which allow for this.",
        )


def _effects(precision: Precision) -> pd.Series:
    effects = precision.components.sort_values("variance", ascending=False)
    return effects["effect"][effects["status"] == "allowed for"]


def reliability_in_words(precision: Precision) -> str:
    """Both figures, and what they are about."""
    summary = precision.summary
    words = f"{figure(summary['reliability'])}"
    if len(effects := _effects(precision)):
        words += (
            f", allowing for {listing(effects)}; "
            f"{figure(summary['reliability_if_independent'])} if ratings were independent"
        )
    elif precision.components["variance"].notna().any():
        words += "; the ratings show no dependence beyond chance"
    return f"{words}. {_scope(precision)}"


def _scope(precision: Precision) -> str:
    ratings, varied = precision.fit.ratings, precision.dependence.varied
    others = [name for name in varied if name not in (ratings.rater, ratings.criterion)]
    if others:
        words = f"It holds for another {' or '.join(others)} like these."
    elif ratings.criterion in varied:
        words = (
            "Unless the items are separate tasks, it is only about this essay: how a person would "
            "do on another cannot be told."
        )
    else:
        words = "It is only about this essay: how a person would do on another cannot be told."
    if ratings.rater and ratings.rater not in varied:
        words += f" Too few persons had a second {ratings.rater} to tell how far one would agree."
    return words


def design_sections(precision: Precision) -> Iterator[Section]:
    parts: list[Part] = [
        f"The reliability is {reliability_in_words(precision)}",
        "Two ratings of one essay are not two essays: if the essay is better than its writer "
        "usually is, both are too high. Each effect below is such luck, shared by some of a "
        "person's ratings. One that all of them share is part of the person's measure.",
        Table.of(precision.components, DEPENDENCE),
    ]
    yield Section("What a person's ratings share", parts, ["dependence"])
    if len(precision.weak_links):
        words = "Without the persons who link them, these could not be compared with the rest."
        yield Section("Weak links", [words, Table.of(precision.weak_links, WEAK_LINKS)], ["links"])
