"""The commands of reporting: `bank scale`, `bank table`, `impact` and `reports`."""

from pathlib import Path
from typing import Annotated

import typer

import ogive
from ogive.cli.arguments import BankFile, ResponsesFile, Tables
from ogive.cli.bank_commands import group
from ogive.cli.options import Call, Command, takes
from ogive.cli.running import run
from ogive.core.options.reporting import (
    FormTableOptions,
    ImpactOptions,
    ScaleOptions,
    ScoreReportOptions,
)

_ScaledBank = Annotated[
    Path,
    typer.Option(help="A bank.json with a reporting scale.", metavar="FILE", show_default=False),
]


@group.command(cls=Command, no_args_is_help=True)
@takes(ScaleOptions, output=Tables, output_before="scale_mean")
def scale(call: Call, bank: BankFile) -> None:
    """Give a bank its reporting scale: scale scores and named levels."""
    run(call, lambda: ogive.scale_bank(bank, **call.options), bank)


@group.command(cls=Command, no_args_is_help=True)
@takes(FormTableOptions, output=Tables, output_before="scale_mean")
def table(call: Call, bank: BankFile) -> None:
    """Write each form's scale score, error and level for every raw score."""
    run(call, lambda: ogive.form_tables(bank, **call.options), bank)


@takes(ImpactOptions, output=Tables)
def impact(
    call: Call,
    scores: Annotated[
        list[Path],
        typer.Argument(
            metavar="SCORES...", help="What score wrote: folders, or their persons.csv."
        ),
    ],
    bank: _ScaledBank,
) -> None:
    """Count the persons at each level, by sitting and subgroup."""
    run(call, lambda: ogive.impact(scores, bank, **call.options), scores[-1])


@takes(
    ScoreReportOptions,
    output=Tables,
    output_before="scale_mean",
    without=("weights", "frequencies"),
)
def reports(call: Call, file: ResponsesFile, bank: _ScaledBank) -> None:
    """Write a printable score report for each candidate."""
    run(call, lambda: ogive.score_reports(file, bank, **call.options), file)
