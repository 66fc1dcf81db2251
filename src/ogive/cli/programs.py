"""The command that runs other programs' files."""

from pathlib import Path
from typing import Annotated

import typer

import ogive
from ogive.cli import running
from ogive.cli.arguments import TablesAndDiagnostics
from ogive.cli.options import Call, takes
from ogive.core.options.reading import RunOptions


@takes(RunOptions, output=TablesAndDiagnostics)
def run(
    call: Call,
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A control file of Winsteps, ConQuest or Facets."),
    ],
) -> None:
    """Run a Winsteps, ConQuest or Facets file, and write its output files beside Ogive's own."""
    running.run(call, lambda: ogive.run(file, **call.options), file)
