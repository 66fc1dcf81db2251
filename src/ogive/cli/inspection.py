"""The command that shows how a file is read."""

import typer

import ogive
from ogive.cli.arguments import ResponsesFile, Tables
from ogive.cli.options import Call, takes
from ogive.cli.running import run
from ogive.core.options.reading import InspectOptions


@takes(InspectOptions, output=Tables, output_before="id")
def inspect(call: Call, file: ResponsesFile) -> None:
    """Show each column's role, codes and blanks, and the command to run next. Nothing is fitted."""
    result = run(call, lambda: ogive.inspect(file, **call.options), file)
    typer.echo(f"\n{result.column_lines()}\n\n{result.advice()}")
