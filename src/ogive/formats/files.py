"""Reading a user's file, within a limit on its size."""

import math
import os
import re
from pathlib import Path
from typing import TypeAlias

import charset_normalizer

from ogive.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

LARGEST_FILE = 4 * 2**30
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def check_size(path: Path, largest: int = LARGEST_FILE) -> None:
    try:
        size = path.stat().st_size
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read it ({getattr(error, 'strerror', error)}).") from None
    if size > largest:
        raise InputError(f"{path}: the file is over the limit of {largest / 2**20:,.0f} MB.")


def read_bytes(path: Path, largest: int = LARGEST_FILE) -> bytes:
    check_size(path, largest)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}).") from None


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


def read_text(path: Path, encoding: str | None = None, largest: int = LARGEST_FILE) -> str:
    allowed = [encoding] if encoding else _USUAL_ENCODINGS
    matches = charset_normalizer.from_bytes(
        read_bytes(path, largest), cp_isolation=allowed, threshold=math.inf
    )
    # Valid UTF-8 is never an accident, however odd its text looks to the library.
    decoded = max(matches, key=lambda match: match.encoding == "utf_8", default=None)
    if decoded is None or "\0" in str(decoded):
        raise InputError(
            f"{path}: this is not text in {' or '.join(allowed)}. Save it as CSV, or name its "
            "encoding with --encoding."
        )
    return str(decoded)
