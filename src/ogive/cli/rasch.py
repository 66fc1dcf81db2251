"""The commands for Rasch models. Each option is a keyword of the function of the same name."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ogive
from ogive.cli.options import (
    BANK_HELP,
    NoReport,
    Out,
    Overwrite,
    ResponsesFile,
    ScaleMean,
    ScaleUnit,
    Xlsx,
    library_options,
    option,
    reads_responses,
)
from ogive.cli.running import run

_MODEL, _ANCHORS = "Model and estimation", "Anchors"
_CHECKS, _REPAIRS = "Diagnostics", "Repairs"


@reads_responses()
def calibrate(
    context: typer.Context,
    file: ResponsesFile,
    out: Out = None,
    overwrite: Overwrite = False,
    xlsx: Xlsx = False,
    model: Annotated[
        str | None,
        option(
            "pcm (default): each item has its own thresholds. rsm: they are shared.", _MODEL, "NAME"
        ),
    ] = None,
    scales: Annotated[
        Path | None, option("Several rating scales: a table of item, scale.", _MODEL, "FILE")
    ] = None,
    method: Annotated[str | None, option("mml (default) or jmle.", _MODEL, "NAME")] = None,
    estimator: Annotated[
        str | None,
        option(
            "The person measure: wle (default), mle (default with --method jmle) or eap.",
            _MODEL,
            "NAME",
        ),
    ] = None,
    assignment: Annotated[
        str | None,
        option("Why persons had different items: random, adaptive or targeted.", _MODEL, "WHY"),
    ] = None,
    group: Annotated[
        str | None,
        option("A column whose values each get their own mean and variance.", _MODEL, "NAME"),
    ] = None,
    bias_correction: Annotated[
        bool | None, option("With jmle, shrink the measures as Winsteps' STBIAS does.", _MODEL)
    ] = None,
    max_iterations: Annotated[
        int | None, option("Stop here, unconverged. Default: 500.", _MODEL, "N")
    ] = None,
    tolerance: Annotated[
        float | None, option("The largest remaining change, in logits. Default: 1e-7.", _MODEL, "X")
    ] = None,
    anchors: Annotated[Path | None, option(BANK_HELP, _ANCHORS, "FILE")] = None,
    unanchor: Annotated[
        list[str] | None,
        option("Items of the anchors to estimate all the same.", _ANCHORS, "NAMES"),
    ] = None,
    person_anchors: Annotated[
        Path | None, option("With jmle, a table of person, measure.", _ANCHORS, "FILE")
    ] = None,
    population_mean: Annotated[
        float | None, option("Fix the population's mean.", _ANCHORS, "X")
    ] = None,
    population_variance: Annotated[
        float | None, option("Fix the population's variance.", _ANCHORS, "X")
    ] = None,
    origin: Annotated[
        str | None, option("Whose mean is the origin: items (default) or persons.", "Scale", "WHO")
    ] = None,
    scale_mean: ScaleMean = None,
    scale_unit: ScaleUnit = None,
    dif: Annotated[
        list[str] | None,
        option(
            "Person fields to test the items across: gender, gender=male, or none. Default: "
            "fields that look like groups.",
            _CHECKS,
            "NAMES",
        ),
    ] = None,
    cuts: Annotated[
        list[str] | None, option("Cut scores in the reported units, comma-separated.", _CHECKS, "X")
    ] = None,
    seed: Annotated[
        int | None, option("For the simulated cut-offs. Default: 0.", _CHECKS, "N")
    ] = None,
    drop: Annotated[list[str] | None, option("Items to leave out.", _REPAIRS, "NAMES")] = None,
    collapse: Annotated[
        list[str] | None,
        option("Merge categories: 3=4, or q1,q2:3=4. Repeatable.", _REPAIRS, "SPEC"),
    ] = None,
    testlet: Annotated[
        list[str] | None, option("Sum items into one: q1,q2. Repeatable.", _REPAIRS, "NAMES")
    ] = None,
    split: Annotated[
        list[str] | None,
        option("Calibrate items by group: q5:gender. Repeatable.", _REPAIRS, "SPEC"),
    ] = None,
    report: Annotated[bool, option("Write report.html.", "Output")] = True,
    diagnostics: Annotated[
        bool, option("Without them there is no report either.", "Output")
    ] = True,
    **reading: Any,
) -> None:
    """Calibrate a test with a Rasch model, and measure the persons."""
    run(context, lambda: ogive.calibrate(file, **library_options(context)), file)


@reads_responses("weights", "frequencies")
def score(
    context: typer.Context,
    file: ResponsesFile,
    bank: Annotated[Path, option(BANK_HELP, None, "FILE")],
    estimator: Annotated[str | None, option("wle (default), mle or eap.", None, "NAME")] = None,
    out: Out = None,
    overwrite: Overwrite = False,
    xlsx: Xlsx = False,
    scale_mean: ScaleMean = None,
    scale_unit: ScaleUnit = None,
    report: NoReport = True,
    **reading: Any,
) -> None:
    """Measure persons on a stored bank."""
    run(context, lambda: ogive.score(file, **library_options(context)), file)


@reads_responses(
    "weights", "frequencies", "reverse", "booklet", "omitted", "not_reached", "outside_booklet"
)
def generate(
    context: typer.Context,
    bank: Annotated[Path, typer.Argument(metavar="BANK", help=BANK_HELP)],
    persons: Annotated[
        str | None, option("How many to draw, or a table of person, measure.", None, "N|FILE")
    ] = None,
    like: Annotated[
        Path | None, option("Copy this file's persons and missing responses.", None, "FILE")
    ] = None,
    seed: Annotated[
        int | None, option("The same seed gives the same responses.", None, "N")
    ] = None,
    population_mean: Annotated[float | None, option("Replaces the bank's.", None, "X")] = None,
    population_variance: Annotated[float | None, option("Replaces the bank's.", None, "X")] = None,
    out: Out = None,
    overwrite: Overwrite = False,
    xlsx: Xlsx = False,
    scale_mean: ScaleMean = None,
    scale_unit: ScaleUnit = None,
    report: NoReport = True,
    **reading: Any,
) -> None:
    """Simulate responses to a bank's items."""
    options = library_options(context)
    if persons is not None and persons.removeprefix("-").isdecimal():
        options["persons"] = int(persons)
    run(context, lambda: ogive.generate(**options), bank)
