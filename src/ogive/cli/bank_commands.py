"""The group `ogive bank`: the commands that work on banks themselves."""

import typer

import ogive
from ogive.cli.arguments import BankFile, Tables
from ogive.cli.options import Call, Command, takes
from ogive.cli.running import run
from ogive.core.options.bank_tables import LoadBankOptions

group = typer.Typer(name="bank", help="Work on banks themselves.", no_args_is_help=True)


@group.command(cls=Command, no_args_is_help=True)
@takes(LoadBankOptions, output=Tables)
def export(call: Call, bank: BankFile) -> None:
    """Write any bank as bank.json, as a plain table, and for mirt and catR."""
    run(call, lambda: ogive.export_bank(bank, **call.options), bank)
