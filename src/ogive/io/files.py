"""Reading a user's file, within a limit on its size. The record of a run learns of it here."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ogive.core.errors import InputError
from ogive.core.invocations import Contents, note_input
from ogive.core.options.values import FilePath
from ogive.io.tables.decoding import decode, given_encoding

LARGEST_FILE = 4 * 2**30


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Around the reading of an input: a file, or a folder of them."""
    with explaining_errors(path):
        _note(path)
        yield


def _note(path: Path) -> None:
    members = _members(path) if path.is_dir() else []
    for source in (path, *members):
        if source.is_file() or source.is_dir():
            note_input(source, partial(contents_of, source))
        else:  # a pipe can be read only once
            note_input(source, None)


def _members(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "_")))


def contents_of(path: Path) -> Contents:
    with explaining_errors(path):
        if path.is_dir():
            names = b"/".join(os.fsencode(entry.name) for entry in _members(path))
            return Contents(hashlib.sha256(names).hexdigest(), None)
        with path.open("rb") as file:
            return Contents(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())


@contextmanager
def explaining_errors(path: Path) -> Iterator[None]:
    """Turn the system's errors in reading this file into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror or error}).") from None


def check_size(path: Path, largest: int = LARGEST_FILE) -> None:
    if "\0" in str(path):
        raise InputError(f"{str(path)!r}: cannot read it (that is no file name).")
    with reading(path):
        if path.stat().st_size > largest:
            raise InputError(f"{path}: the file is over the limit of {largest / 2**20:,.0f} MB.")


def read_bytes(path: Path, largest: int = LARGEST_FILE) -> bytes:
    check_size(path, largest)
    with explaining_errors(path):
        content = path.read_bytes()
    note_input(
        path, lambda: Contents(hashlib.sha256(content).hexdigest(), len(content)), at_once=True
    )
    return content


def split_part(source: FilePath) -> tuple[Path, str | None]:
    """A file, and the part of it that is named after "#", such as a sheet."""
    name, mark, part = os.fspath(source).rpartition("#")
    if mark and not os.path.lexists(source) and os.path.lexists(name):
        return Path(name), part
    return Path(source), None


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines, each after its number from 1.

    Only line ends part them, and not the other characters that `splitlines` takes for such.
    """
    return list(enumerate(re.split(r"\r\n|\r|\n", text.rstrip("\x1a")), 1))


def read_text(path: Path, encoding: str | None = None, largest: int = LARGEST_FILE) -> str:
    """A file's text.

    encoding: to use exactly. Without it, the verb's own serves for text that is not Unicode.
    """
    content = read_bytes(path, largest)
    return decode(content, path, encoding or given_encoding.get(), exactly=bool(encoding)).text
