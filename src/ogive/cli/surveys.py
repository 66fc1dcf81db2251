"""The command `ogive summarise`."""

from pathlib import Path
from typing import Annotated

import typer

import ogive
from ogive.cli.arguments import Tables
from ogive.cli.options import Call, takes
from ogive.cli.running import run
from ogive.core.options.surveys import SummariseOptions

_FILE_HELP = "A row for each person: a persons.csv, or a student file of TIMSS, PIRLS or PISA."


@takes(SummariseOptions, output=Tables)
def summarise(
    call: Call, file: Annotated[Path, typer.Argument(metavar="FILE", help=_FILE_HELP)]
) -> None:
    """Estimate a population from plausible values, with the errors of its sampling design."""
    run(call, lambda: ogive.summarise(file, **call.options), file)
