"""The files that several commands work on, and their options for saving the results."""

from pathlib import Path
from typing import Annotated, TypedDict

import typer

from ogive.core.options.declaring import Option, heading

BANK_HELP = "A bank.json, a table of items, or a file from mirt, flexMIRT, BILOG-MG or PARSCALE."

ResponsesFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="CSV, Excel, SPSS, Stata, Parquet or JSON Lines. Usually a row for each person.",
    ),
]
BankFile = Annotated[Path, typer.Argument(metavar="BANK", help=BANK_HELP)]

Overwrite = Annotated[bool, Option("Replace files there that this command did not write.")]
# Every command takes --no-report, so that a script can pass it without knowing which write one.
NoReport = Annotated[bool, Option("", negatable=True, hidden=True)]


@heading("Output")
class Folder(TypedDict, total=False):
    """Where the tables go."""

    out: Annotated[
        Path | None, Option("The folder for the results. Default: named after the input.", "DIR")
    ]
    overwrite: Overwrite
    xlsx: Annotated[bool, Option("Also write all the tables as results.xlsx.")]


@heading("Output")
class Report(TypedDict, total=False):
    """Whether there is a report."""

    report: Annotated[bool, Option("Write report.html.", negatable=True)]


@heading("Output")
class Diagnostics(TypedDict, total=False):
    """Whether the diagnostics are worked out."""

    diagnostics: Annotated[bool, Option("Without them there is no report either.", negatable=True)]


class Tables(Folder, total=False):
    """The output of a command that has no report."""

    report: NoReport


class TablesAndReport(Folder, Report, total=False):
    """The output of a command that has a report."""


class TablesAndDiagnostics(Folder, Report, Diagnostics, total=False):
    """The output of a command whose report rests on diagnostics."""
