"""The process that does the work: an `Order` on each line in, and an `Outcome` on each line out."""

import json
import os
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterable, Mapping
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

import ogive
from ogive.api.inspection import Inspection
from ogive.core import progress
from ogive.core.advice import SHELL, speaking
from ogive.core.errors import InputError
from ogive.core.invocations import reading_only
from ogive.core.options.declaring import given
from ogive.core.options.reading import ReadOptions
from ogive.core.results import Result
from ogive.io.files import contents_of
from ogive.io.output.run_records import versions
from ogive.results.reviewed import Reviewed
from ogive.server.analyses.folders import make_durable
from ogive.server.analyses.orders import PROGRESS, WORK, Order, failure
from ogive.server.analyses.records import Finding, Outcome, Progress, Stop
from ogive.server.analyses.verbs import VERBS, Verb

_PROGRESS_SECONDS = 0.2


def _plain(options: Mapping[str, Any]) -> dict[str, Any]:
    def simple(value: Any) -> Any:
        return value.item() if hasattr(value, "item") else str(value)

    plain: dict[str, Any] = json.loads(json.dumps(options, default=simple))
    return plain


def _usable(fixes: Iterable[Mapping[str, Any]], verb: Verb) -> list[dict[str, Any]]:
    """The fixes that a run here can take. Each run has a folder of its own, so `out` is moot."""
    without_out = ({name: value for name, value in fix.items() if name != "out"} for fix in fixes)
    return [_plain(fix) for fix in without_out if fix and fix.keys() <= verb.fields.keys()]


def _stop(error: InputError, verb: Verb) -> Stop:
    return Stop(message=str(error), fixes=_usable(error.fixes, verb))


def _findings(result: Result, verb: Verb, out: Path) -> list[Finding]:
    if not isinstance(result, Reviewed):
        return []
    rows: list[Any] = result.saved_in(out).findings.to_dict("records")
    return [
        Finding(**row, fixes=_usable(getattr(row["advice"], "fixes", ()), verb)) for row in rows
    ]


def _first_stop(inspection: Inspection, file: Path, options: Mapping[str, Any]) -> Stop:
    """An inspection keeps only its stops' messages, so reading again gives the fixes."""
    verb, reading = VERBS["inspect"], given(options, ReadOptions)
    if options.get("facets"):
        return Stop(message=inspection.stops[0], fixes=_usable([inspection.options], verb))
    try:
        ogive.read(file, **reading)
    except InputError as error:
        return _stop(error, verb)
    return Stop(message=inspection.stops[0])


def _run(order: Order) -> Outcome:
    verb = VERBS[order.verb]
    (file, *others), keywords, saving = verb.parted(order.options)
    out = Path(verb.folder(order.options))
    try:
        # An upload can name other files, as a bank from another program does.
        with reading_only({contents_of(Path(name)) for name in order.inputs}):
            result = getattr(ogive, verb.name)(Path(file), *map(Path, others), **keywords)
        files = ogive.save(result, out, inputs=[file, *order.inputs], **saving)
        outcome = Outcome(
            status="finished",
            files=files,
            lines=result.lines(),
            findings=_findings(result, verb, out),
        )
    except InputError as error:
        return Outcome(status="stopped", stop=_stop(error, verb))
    if isinstance(result, Inspection):
        outcome.next_options, outcome.stops = _plain(result.options), result.stops
        outcome.stop = _first_stop(result, Path(file), keywords) if result.stops else None
    make_durable(out, *(order.folder / WORK / out).parents[:5])
    return outcome


def carry_out(order: Order) -> Outcome:
    """Call the verb and save its result, in the command's words so that the files are the same."""
    last_shown = ("", 0.0)

    def show(doing: str, done: int, total: int | None) -> None:
        nonlocal last_shown
        if doing != last_shown[0] or time.monotonic() - last_shown[1] > _PROGRESS_SECONDS:
            last_shown, aside = (doing, time.monotonic()), order.folder / f"{PROGRESS}-next"
            with suppress(OSError):
                aside.write_text(Progress(doing=doing, done=done, total=total).model_dump_json())
                aside.replace(order.folder / PROGRESS)

    try:
        with chdir(order.folder / WORK), speaking(SHELL), progress.listener.set(show):
            return _run(order)
    except MemoryError:
        return failure("The server ran out of memory. Run the command on a larger computer.")
    except Exception as error:
        if order.is_wanted():
            traceback.print_exc()
        return failure(f"Ogive failed ({type(error).__name__}). The server's log says more.")


def _end() -> None:
    """End this process, and any that it started."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _listen(orders: queue.SimpleQueue[Order]) -> None:
    """The input ends when the server does, however it dies."""
    try:
        with os.fdopen(os.dup(0), "rb") as lines:
            for line in lines:
                orders.put(Order.model_validate_json(line))
    finally:
        _end()


def _watch(order: Order, done: threading.Event) -> None:
    """A server that hangs is still there, but another will take its run over."""
    while not done.wait(1):
        if not order.is_wanted():
            _end()


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints is taken for a reply
    orders = queue.SimpleQueue[Order]()
    threading.Thread(target=_listen, args=[orders], daemon=True).start()
    for name in (*VERBS, "save"):
        getattr(ogive, name)  # loaded before anyone waits for it
    versions()
    while True:
        order, done = orders.get(), threading.Event()
        threading.Thread(target=_watch, args=[order, done], daemon=True).start()
        outcome = carry_out(order)
        done.set()
        replies.write(outcome.model_dump_json().encode() + b"\n")
        replies.flush()
