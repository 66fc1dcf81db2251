"""The commands for measures on a scale."""

import ogive
from ogive.cli.arguments import ResponsesFile, TablesAndDiagnostics, TablesAndReport
from ogive.cli.options import Call, takes
from ogive.cli.running import run
from ogive.core.options.calibration import CalibrateOptions, CompareOptions


@takes(CalibrateOptions, output=TablesAndDiagnostics, output_before="model")
def calibrate(call: Call, file: ResponsesFile) -> None:
    """Calibrate a test with a Rasch model or with slopes, and measure the persons."""
    run(call, lambda: ogive.calibrate(file, **call.options), file)


@takes(CompareOptions, output=TablesAndReport, output_before="scale_mean")
def compare(call: Call, file: ResponsesFile) -> None:
    """Calibrate one file by every method, or under several models, and say how they differ."""
    run(call, lambda: ogive.compare(file, **call.options), file)
