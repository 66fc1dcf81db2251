"""The command that assembles forms."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ogive
from ogive.cli.arguments import BankFile, TablesAndReport
from ogive.cli.options import Call, takes
from ogive.cli.running import run
from ogive.core.options.assembly import AssembleOptions

_OUTPUT = 1


@contextmanager
def _solver_silenced() -> Iterator[None]:
    """SciPy's solver prints traces from C, which none of its options turns off."""
    kept = os.dup(_OUTPUT)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), _OUTPUT)
            yield
    finally:
        os.dup2(kept, _OUTPUT)
        os.close(kept)


@takes(AssembleOptions, output=TablesAndReport, output_before="scale_mean")
def assemble(call: Call, bank: BankFile) -> None:
    """Assemble a form, or parallel forms, from a bank and a blueprint."""
    run(call, _solver_silenced()(lambda: ogive.assemble(bank, **call.options)), bank)
