"""A file of finished pieces of work, from which an interrupted run resumes."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ogive.core.errors import InputError
from ogive.io.files import explaining_errors

_HEADING = b"ogive checkpoint\n"


def resumed(
    path: Path | None, fingerprint: str, work: Callable[[Sequence[int]], Iterator[Any]], count: int
) -> Iterator[Any]:
    """The outcomes of pieces 0, 1, ..., from the file where it has them for this fingerprint.

    work: gives the outcomes of these pieces in turn, as values that JSON can hold.
    """
    if path is None:
        yield from work(range(count))
        return
    with explaining_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+b")
    with file:
        file.seek(0)
        if (heading := file.read(len(_HEADING))) not in (b"", _HEADING):
            raise InputError(f"{path} is not a checkpoint. Name another file.")
        done: dict[int, Any] = {}
        for line in file:
            with suppress(ValueError):  # a line that the interruption cut short
                written_for, number, outcome = json.loads(line)
                if written_for == fingerprint:
                    done[number] = outcome
        file.write(b"\n" if heading else _HEADING)
        fresh = work([number for number in range(count) if number not in done])
        for number in range(count):
            if number not in done:
                done[number] = next(fresh)
                file.write(json.dumps([fingerprint, number, done[number]]).encode() + b"\n")
                file.flush()
            yield done.pop(number)
        next(fresh, None)  # so that its workers end
