"""The group `ogive bank`: the commands that work on banks themselves."""

from pathlib import Path
from typing import Annotated

import typer

import ogive
from ogive.cli.arguments import BANK_HELP, BankFile, Tables
from ogive.cli.options import Call, Command, takes
from ogive.cli.running import run
from ogive.core.options.bank_tables import LoadBankOptions
from ogive.core.options.bank_upkeep import EditOptions, MergeOptions

group = typer.Typer(name="bank", help="Work on banks themselves.", no_args_is_help=True)


@group.command(cls=Command, no_args_is_help=True)
@takes(LoadBankOptions, output=Tables)
def export(call: Call, bank: BankFile) -> None:
    """Write any bank as bank.json, as a plain table, and for mirt and catR."""
    run(call, lambda: ogive.export_bank(bank, **call.options), bank)


@group.command(cls=Command, no_args_is_help=True)
@takes(LoadBankOptions, output=Tables)
def show(call: Call, bank: BankFile) -> None:
    """List a bank's lineage, and its items with their status, counts and drift."""
    if call.out or call.saving.get("xlsx"):
        run(call, lambda: ogive.show_bank(bank, **call.options), bank)
        return
    result = ogive.show_bank(bank, **call.options)
    table = result.preview().to_string(index=False, float_format="{:.2f}".format, na_rep="")
    typer.echo(f"{result.format_lines(result.lines())}\n\n{table}")


@group.command(cls=Command, no_args_is_help=True)
@takes(MergeOptions, output=Tables)
def merge(
    call: Call,
    banks: Annotated[list[Path], typer.Argument(metavar="A B ...", help=BANK_HELP)],
) -> None:
    """Join banks that are on one scale."""
    run(call, lambda: ogive.merge_banks(banks, **call.options), banks[0])


@group.command(cls=Command, no_args_is_help=True)
@takes(EditOptions, output=Tables)
def edit(call: Call, bank: BankFile) -> None:
    """Change the status or the properties of a bank's items."""
    run(call, lambda: ogive.edit_bank(bank, **call.options), bank)
