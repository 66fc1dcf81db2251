"""The command for Rasch models. Each option is a keyword of the function of the same name."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ogive
from ogive.cli.options import (
    MODEL_PANEL,
    Assignment,
    Diagnostics,
    Group,
    Model,
    Out,
    Overwrite,
    PlausibleValues,
    Regress,
    Report,
    ResponsesFile,
    ScaleMean,
    ScaleUnit,
    Xlsx,
    library_options,
    option,
    reads_responses,
)
from ogive.cli.running import run

_MODEL, _ANCHORS = MODEL_PANEL, "Anchors"
_CHECKS, _REPAIRS = "Diagnostics", "Repairs"


@reads_responses()
def calibrate(
    context: typer.Context,
    file: ResponsesFile,
    out: Out = None,
    overwrite: Overwrite = False,
    xlsx: Xlsx = False,
    model: Model = None,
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
    assignment: Assignment = None,
    group: Group = None,
    regress: Regress = None,
    plausible_values: PlausibleValues = None,
    bias_correction: Annotated[
        bool | None, option("With jmle, shrink the measures as Winsteps' STBIAS does.", _MODEL)
    ] = None,
    max_iterations: Annotated[
        int | None, option("Stop here, unconverged. Default: 500.", _MODEL, "N")
    ] = None,
    tolerance: Annotated[
        float | None, option("The largest remaining change, in logits. Default: 1e-7.", _MODEL, "X")
    ] = None,
    anchors: Annotated[
        Path | None, option("A bank.json, or a table of item, step, difficulty.", _ANCHORS, "FILE")
    ] = None,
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
        int | None, option("For simulated cut-offs and plausible values. Default: 0.", _CHECKS, "N")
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
    report: Report = True,
    diagnostics: Diagnostics = True,
    **reading: Any,
) -> None:
    """Calibrate a test with a Rasch model, and measure the persons."""
    run(context, lambda: ogive.calibrate(file, **library_options(context)), file)
