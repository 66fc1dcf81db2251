"""The `ogive` command."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

import ogive
from ogive.cli import (
    adaptive,
    assembly,
    bank_commands,
    banks,
    calibration,
    diagnosis,
    equating,
    inspection,
    programs,
    reliability,
    repeating,
    reporting,
    runs,
    server,
    surveys,
)
from ogive.cli.options import Command
from ogive.core.advice import SHELL, speaking

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    inspection.inspect,
    calibration.calibrate,
    calibration.compare,
    runs.compare_runs,
    reliability.reliability,
    diagnosis.diagnose,
    diagnosis.check_q,
    banks.score,
    reporting.impact,
    reporting.reports,
    banks.change,
    surveys.summarise,
    banks.generate,
    equating.equate,
    assembly.assemble,
    adaptive.simulate,
    adaptive.study,
    programs.run,
    repeating.repeat,
):
    app.command(cls=Command, no_args_is_help=True)(command)
app.command(cls=Command)(server.serve)
app.add_typer(bank_commands.group)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"ogive {ogive.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Rasch measurement, skill diagnosis and adaptive testing for tests and questionnaires."""


@app.command(cls=Command)
def example(
    out: Annotated[
        Path,
        typer.Option(
            help="The folder for the files. Default: example.", metavar="DIR", show_default=False
        ),
    ] = Path("example"),
) -> None:
    """Copy the simulated example files, to try the other commands on."""
    names = ogive.copy_examples(out)
    typer.echo(f"Wrote {', '.join(names)} to {out}. The data are simulated. Try:")
    typer.echo(f"  ogive calibrate {out / 'simulated-survey.csv'}")


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a name that the terminal cannot show is no error
            stream.reconfigure(errors="replace")
    try:
        with speaking(SHELL):
            app(arguments, prog_name="ogive")
    except ogive.InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
