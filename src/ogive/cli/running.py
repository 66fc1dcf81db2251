"""What every command does around its function: show progress, save, and say what happened."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import typer
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TimeElapsedColumn

import ogive
from ogive.cli.options import Call
from ogive.core import progress
lazy from ogive.core.results import Result
lazy from ogive.io.output.folders import holding_default_folder, usual_folder


def run[R: Result](call: Call, work: Callable[[], R], named_after: Path) -> R:
    """Do the work, save its result and print a summary. named_after: names the default folder."""
    with _progress_bar():
        result = work()
        folder = (
            nullcontext(call.out)
            if call.out
            else holding_default_folder(named_after, result.command)
        )
        with _tidy_if_terminated(), folder as out:
            written = ogive.save(result, out, inputs=[named_after, *call.inputs], **call.saving)
    lines = result.lines()
    if call.saving.get("diagnostics", True):
        lines += result.finding_lines()
    if not call.out and out != (usual := usual_folder(named_after, result.command)):
        lines.append(("Note", f"The results of {named_after} are in {out}, and not in {usual}."))
    main = [name for name in written if not name.endswith(".csv")]
    tables = [name for name in written if name.endswith(".csv")]
    shown = tables if len(tables) < 4 else [*tables[:3], f"{len(tables) - 3} more tables"]
    typer.echo(result.format_lines([*lines, ("Wrote", f"{out}: {', '.join(main + shown)}")]))
    return result


@contextmanager
def _tidy_if_terminated() -> Iterator[None]:
    """`kill` and a closed terminal act like Ctrl+C, so that half-written files are removed."""
    is_main = threading.current_thread() is threading.main_thread()
    # A signal that is ignored, as under nohup, stays so.
    caught = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and is_main
        and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in caught:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def _progress_bar() -> Iterator[None]:
    """On a terminal only, and gone once the work is done."""
    if not sys.stderr.isatty():
        yield
        return
    columns = ("{task.description:<20}", BarColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def show(doing: str, done: int, total: int | None) -> None:
            bar.tasks[0].total = total
            bar.update(task, description=doing, completed=done, refresh=True)

        token = progress.listener.set(show)
        try:
            yield
        finally:
            progress.listener.reset(token)
