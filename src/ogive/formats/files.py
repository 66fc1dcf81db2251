"""Reading a user's file, within a limit on its size."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import charset_normalizer

from ogive.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

LARGEST_FILE = 4 * 2**30


@contextmanager
def reading(path: Path) -> Iterator[None]:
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
    with reading(path):
        return path.read_bytes()


def split_part(source: FilePath) -> tuple[Path, str | None]:
    """A file, and the part of it that is named after "#", such as a sheet."""
    name, mark, part = os.fspath(source).rpartition("#")
    return (
        (Path(name), part)
        if mark and not os.path.lexists(source) and os.path.lexists(name)
        else (Path(source), None)
    )


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """Only line ends part them, and not the other characters that `splitlines` takes for such."""
    return list(enumerate(re.split(r"\r\n|\r|\n", text.rstrip("\x1a")), 1))


def read_text(
    path: Path,
    encoding: str | None = None,
    largest: int = LARGEST_FILE,
    code_page: str | None = None,
) -> str:
    return decoded(read_bytes(path, largest), path, encoding, code_page)


def decoded(content: bytes, path: Path, encoding: str | None, code_page: str | None = None) -> str:
    """code_page: the encoding if it is not Unicode."""
    legacy = code_page if code_page and "utf" not in code_page.casefold() else "cp1252"
    named = [encoding] if encoding else ["utf_8", "utf_16", legacy]
    allowed = [re.sub(r"(?i)[-_]sig$", "", name) for name in named]
    matches = charset_normalizer.from_bytes(content, cp_isolation=allowed, threshold=math.inf)
    # Valid UTF-8 is never an accident, however odd its text looks to the library.
    best = max(matches, key=lambda match: match.encoding == "utf_8", default=None)
    if best is None or "\0" in str(best):
        raise InputError(
            f"{path}: this is not text in {' or '.join(allowed)}. Save it as CSV in UTF-8 or, "
            "for responses, name the encoding with --encoding."
        )
    return str(best)
