"""The command that assembles forms."""

import ogive
from ogive.cli.arguments import BankFile, TablesAndReport
from ogive.cli.options import Call, takes
from ogive.cli.running import run
from ogive.core.options.assembly import AssembleOptions


@takes(AssembleOptions, output=TablesAndReport, output_before="scale_mean")
def assemble(call: Call, bank: BankFile) -> None:
    """Assemble a form, or parallel forms, from a bank and a blueprint."""
    run(call, lambda: ogive.assemble(bank, **call.options), bank)
