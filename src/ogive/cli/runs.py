"""The command that sets successive calibrations side by side."""

from pathlib import Path
from typing import Annotated

import typer

import ogive
from ogive.cli.arguments import TablesAndReport
from ogive.cli.options import Call, takes
from ogive.cli.running import run
from ogive.core.options.runs import RunsOptions


@takes(RunsOptions, output=TablesAndReport)
def compare_runs(
    call: Call,
    folders: Annotated[
        list[Path], typer.Argument(metavar="FOLDER...", help="What calibrate wrote, in order.")
    ],
) -> None:
    """Tabulate the runs of successive repairs: action, fit and reliability."""
    run(call, lambda: ogive.compare_runs(folders, **call.options), folders[-1])
