"""The command `ogive equate`."""

from pathlib import Path
from typing import Annotated

import typer

import ogive
from ogive.cli.arguments import BANK_HELP, TablesAndReport
from ogive.cli.options import Call, takes
from ogive.cli.running import run
from ogive.core.options.equating import EquateOptions


@takes(EquateOptions, output=TablesAndReport, output_before="scale_mean")
def equate(
    call: Call,
    new: Annotated[Path, typer.Argument(metavar="NEW", help=BANK_HELP)],
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The bank whose scale is kept.")],
) -> None:
    """Put a bank on the scale of an older one, through their common items."""
    run(call, lambda: ogive.equate(new, old, **call.options), new)
