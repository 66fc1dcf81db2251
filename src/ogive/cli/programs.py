"""The command that runs other programs' files."""

from pathlib import Path
from typing import Annotated

import typer

import ogive
from ogive.cli import running
from ogive.cli.options import Diagnostics, Out, Overwrite, Report, Xlsx, library_options, option


def run(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A Winsteps control file, or a ConQuest command file."),
    ],
    encoding: Annotated[
        str | None, option("If it is not UTF-8, UTF-16 or Windows-1252.", None, "NAME")
    ] = None,
    out: Out = None,
    overwrite: Overwrite = False,
    xlsx: Xlsx = False,
    report: Report = True,
    diagnostics: Diagnostics = True,
) -> None:
    """Run a Winsteps or ConQuest file, and write its output files beside Ogive's own."""
    running.run(context, lambda: ogive.run(file, **library_options(context)), file)
