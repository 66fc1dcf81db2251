"""The report of a reliability study: as administered, then projected, then why."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import pandas as pd

from ogive.core.columns.declaring import Column
from ogive.core.columns.reliability import CONSTRUCT, CONSTRUCTS, LENGTHS, RELIABILITY
from ogive.core.errors import counted, listing
from ogive.core.progress import announce
from ogive.core.results import figure
from ogive.irt.models.table import MODELS
from ogive.present.page import Figure, Part, Report, Section, Table, run_section
from ogive.present.reliability import charts
from ogive.studies.reliability.results import DESIGN_NAMES, ReliabilityResults
from ogive.version import __version__

_MOST_LEADING = 8
_SOURCES_ROWS = (
    "analytic",
    "analytic.empirical",
    "orig.EAP",
    "orig.MLE",
    "orig.WLE",
    "sim.EAP",
    "sim.MLE",
    "sim.WLE",
)
_MEANINGS = {
    "orig": "The test as administered.",
    "analytic": (
        "All the items, from the test information averaged over the normal population; "
        "analytic.empirical averages over the WLEs instead."
    ),
    "corrected": "All the items, simulated from measures drawn from each person's posterior.",
    "sim": "All the items, simulated from the WLEs as if they were true. This is inflated.",
    "EAP.conquest": (
        "ConQuest's formula, var(EAP) over the model's variance. Ours divides by var(EAP) plus "
        "the mean posterior variance."
    ),
    "r2": "The squared correlation between the generating measures and the recovered EAPs.",
}


def reliability_report(result: ReliabilityResults, findings: pd.DataFrame) -> str:
    announce("Drawing the report")
    several = len(result.summary["constructs"]) > 1
    lead = [
        (name if several else "Reliability", _two_figures(study.headline))
        for name, study in result.studies.items()
    ]
    return Report(
        f"Reliability of {PurePath(result.summary['source']).name}",
        "The projection describes a complete test that nobody sat",
        findings,
        {},
        [
            *_estimates(result),
            *_recovery(result),
            *_planning(result),
            run_section(result),
            Section("Methods", [" ".join(_methods(result))]),
        ],
        result.notes,
        lead[:_MOST_LEADING],
    ).html()


def _two_figures(headline: Mapping[str, Any]) -> dict[str, str]:
    def stated(name: str) -> str:
        interval = f" ({figure(headline[f'{name}_low'])} to {figure(headline[f'{name}_high'])})"
        return figure(headline[name]) + (interval if headline[f"{name}_low"] >= 0 else "")

    each = (
        f", {headline['responses_each']:.3g} items each" if headline["responses_each"] > 0 else ""
    )
    return {
        f"As administered{each}": stated("administered")
        if headline["administered_by"]
        else "unknown",
        f"Projected, if everyone took all {headline['items']:,} items": stated("projected"),
    }


def _estimates(result: ReliabilityResults) -> Iterator[Section]:
    words = (
        "The figures at the top are EAP reliabilities, where responses or EAPs are at hand. "
        "Their 95% intervals allow for the uncertainty of the population's variance."
    )
    wide = (
        result.reliability.pivot(index="construct", columns="estimate", values="value")
        .loc[list(result.studies)]
        .reset_index()
    )
    estimates = [Column(name, label=name.replace(".", ". ")) for name in _SOURCES_ROWS]
    caption = (
        "A further replication would fall on the line 95 times in 100. Values beyond "
        "-1 or 2.5 are drawn at the edge."
    )
    parts: list[Part] = [
        words,
        Table.of(result.constructs, CONSTRUCTS),
        Figure(charts.reliability_by_construct(result), caption),
        _MEANINGS,
        Table(wide, [CONSTRUCT, *estimates], RELIABILITY.file),
        Table(result.reliability, RELIABILITY.shown(), RELIABILITY.file, longest_cell=500),
    ]
    yield Section("The estimates", parts, ["estimates"])


def _recovery(result: ReliabilityResults) -> Iterator[Section]:
    captions = (
        "One replication. WLEs from a short test take few values, and spread further than the "
        "persons do.",
        "Over all the corrected replications. The EAP leans towards the mean, which costs it at "
        "both ends.",
        "An interval is the measure plus or minus 1.96 standard errors.",
        "The simulated errors lie on the analytic curve, since both are 1 / sqrt(information) of "
        "the complete test.",
    )
    drawn = (
        charts.measure_recovery(result),
        charts.recovery_along_scale(result),
        charts.recovery_along_scale(result, "coverage"),
        charts.standard_errors(result),
    )
    yield Section("Recovery", list(map(Figure, drawn, captions, strict=True)))


def _length_in_words(items: int, is_extrapolated: bool) -> str:
    if pd.isna(items):
        return ""
    return f"about {items:,}" if is_extrapolated else f"{items:,}"


def _planning(result: ReliabilityResults) -> Iterator[Section]:
    lengths = result.lengths
    texts = list(map(_length_in_words, lengths["items"], lengths["extrapolated"], strict=True))
    wide = (
        lengths.assign(text=texts)
        .pivot(index="construct", columns="design", values="text")
        .loc[list(result.studies)]
        .reset_index()
    )
    designs = [Column(design, label=words.capitalize()) for design, words in DESIGN_NAMES.items()]
    words = (
        "An approximate length lies beyond the curve, and assumes more items like these. "
        "items.csv lists the best fixed form."
    )
    caption = (
        "The band holds 80% of random forms. Choosing the best items on the same data that "
        "calibrated them flatters them a little."
    )
    parts: list[Part] = [
        Table(wide, [CONSTRUCT, *designs], LENGTHS.file),
        words,
        Figure(charts.reliability_by_length(result), caption),
    ]
    yield Section(f"How many items for {result.summary['target']:.3g}?", parts, ["planning"])


def _calibration(summary: Mapping[str, Any]) -> Iterator[str]:
    if summary["calibration"] in MODELS:
        population = "a normal population"
        if summary["group"]:
            population += f" for each {summary['group']}"
        if summary["regress"]:
            population += f", with a latent regression on {listing(summary['regress'], 20)}"
        yield (
            f"Each construct was calibrated in Ogive {__version__} with the "
            f"{MODELS[summary['calibration']].title}, by marginal maximum likelihood, assuming "
            f"{population}."
        )
        if summary["group"] or summary["regress"]:
            yield "The leading figures give everyone one prior, the population as a whole."
    else:
        yield f"The item parameters of an existing calibration were used in Ogive {__version__}."
        yield f"The population was normal; {summary['population']}."


def _methods(result: ReliabilityResults) -> Iterator[str]:
    summary = result.summary
    yield from _calibration(summary)
    yield "EAP reliability is var(EAP) / (var(EAP) + mean posterior variance)."
    given = {study.headline["administered_by"] for study in result.studies.values()}
    for name in sorted(given & {"orig.WLE", "orig.MLE"}):
        yield (
            f"As administered, reliability is that of the {name.removeprefix('orig.')}s: 1 - mean "
            "error variance / observed variance."
        )
    drawn = "each person's posterior" if summary["responses"] else "the normal population"
    yield (
        f"To project it to the complete test, measures were drawn from {drawn}, scores on all the "
        "items were simulated, and the persons were measured again with the items, mean and "
        f"variance anchored. This was done in {counted(summary['replications'], 'replication')} "
        f"(seed {summary['seed']})."
    )
    yield (
        f"The lengths for a reliability of {summary['target']:.3g} are those of random forms, of "
        "a form built from the best item in turn, and of simulated adaptive tests of fixed length "
        "with selection by mutual information."
    )
