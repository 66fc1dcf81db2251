"""The command that does a recorded run again."""

from pathlib import Path
from typing import Annotated

import typer

import ogive
from ogive.cli.running import progress_bar, tidy_if_terminated

_OUT = "A new folder for the results. Default: named after FOLDER."
_INPUTS = "A folder to search for inputs that are no longer in their places."


def repeat(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A folder of results, with its record.json.")
    ],
    out: Annotated[Path | None, typer.Option(help=_OUT, metavar="DIR")] = None,
    inputs: Annotated[Path | None, typer.Option(help=_INPUTS, metavar="DIR")] = None,
) -> None:
    """Check a run's inputs, do it again, and say whether each result agrees."""
    with progress_bar(), tidy_if_terminated():
        repetition = ogive.repeat(folder, out, inputs=inputs)
    typer.echo(repetition)
    if not repetition.agrees:
        raise typer.Exit(1)
