"""The commands for Rasch models. Each option is a keyword of the function of the same name."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ogive
from ogive.cli.finish import finish
from ogive.cli.options import (
    BANK_HELP,
    Out,
    Overwrite,
    ResponsesFile,
    ScaleMean,
    ScaleUnit,
    library_options,
    option,
    reads_responses,
)

_MODEL, _ANCHORS = "Model and estimation", "Anchors"


@reads_responses()
def calibrate(
    context: typer.Context,
    file: ResponsesFile,
    out: Out = None,
    overwrite: Overwrite = False,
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
    **reading: Any,
) -> None:
    """Calibrate a test with a Rasch model, and measure the persons."""
    finish(context, ogive.calibrate(file, **library_options(context, "file")), file)


@reads_responses("weights", "frequencies")
def score(
    context: typer.Context,
    file: ResponsesFile,
    bank: Annotated[Path, option(BANK_HELP, None, "FILE")],
    estimator: Annotated[str | None, option("wle (default), mle or eap.", None, "NAME")] = None,
    out: Out = None,
    overwrite: Overwrite = False,
    scale_mean: ScaleMean = None,
    scale_unit: ScaleUnit = None,
    **reading: Any,
) -> None:
    """Measure persons on a stored bank."""
    finish(context, ogive.score(file, **library_options(context, "file")), file)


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
    scale_mean: ScaleMean = None,
    scale_unit: ScaleUnit = None,
    **reading: Any,
) -> None:
    """Simulate responses to a bank's items."""
    options = library_options(context)
    if persons is not None and persons.removeprefix("-").isdecimal():
        options["persons"] = int(persons)
    finish(context, ogive.generate(**options), bank)
