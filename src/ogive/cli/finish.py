"""The end of every command: save the result, and say in a few lines what happened."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

import ogive

if TYPE_CHECKING:
    from ogive.results import Result

_FILE_OPTIONS = ("file", "bank", "key", "anchors", "person_anchors", "scales", "persons", "like")


def finish(context: typer.Context, result: "Result", named_after: Path) -> None:
    from ogive.results import format_lines  # it loads pandas, which --help must not

    params = context.params
    out = Path(params["out"] or f"{named_after.stem}-{result.command}")
    inputs = [params[name] for name in _FILE_OPTIONS if params.get(name)]
    written = ogive.save(result, out, overwrite=params["overwrite"], inputs=inputs)
    typer.echo(format_lines([*result.lines(), ("Wrote", f"{out}: {', '.join(written)}")]))
