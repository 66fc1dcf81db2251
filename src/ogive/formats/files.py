"""Reading a user's file, within a limit on its size."""

import math
from pathlib import Path

import charset_normalizer

from ogive.errors import InputError

LARGEST_FILE = 4 * 2**30
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_bytes(path: Path, largest: int = LARGEST_FILE) -> bytes:
    try:
        if path.stat().st_size > largest:
            raise InputError(f"{path}: the file is over the limit of {largest / 2**20:,.0f} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}).") from None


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
