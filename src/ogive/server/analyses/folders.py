"""Where uploads and results lie on disk. The database says which of them count.

incoming/RANDOM                  an upload as it arrives
sets/SET/uploads/NAME
sets/SET/runs/RUN/CLAIM/         one attempt at a run: see `orders.py`
"""

import os
import re
import secrets
import shutil
import sys
import time
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePath

_LONGEST_STEM, _LONGEST_SUFFIX = 100, 16
_ABANDONED_SECONDS = 3600
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


@dataclass(frozen=True)
class Upload:
    """A file that has arrived but belongs to no data set yet, with the name that it was sent by."""

    name: str
    path: Path


def safe_name(sent: str, taken: Collection[str] = ()) -> str:
    """A free name for an upload, which no system, shell or reader takes for more than a name."""
    name = unicodedata.normalize("NFC", re.split(r"[\\/]", sent)[-1])
    name = "".join(c if unicodedata.category(c)[0] in "LMN" or c in " ._()-" else "_" for c in name)
    path = PurePath(name.lstrip(" ._-").rstrip(" .") or "data")
    stem = path.stem.encode()[:_LONGEST_STEM].decode(errors="ignore")
    stem = f"data-{stem}" if _DEVICES.match(path.name) else stem
    suffix, used = path.suffix[:_LONGEST_SUFFIX], {name.casefold() for name in taken}
    names = (f"{stem}-{n}{suffix}" if n > 1 else f"{stem}{suffix}" for n in count(1))
    return next(name for name in names if name.casefold() not in used)


def make_durable(*paths: Path) -> None:
    """Wait until these files, and these folders' lists of names, are on the disk."""
    for path in paths:
        if sys.platform == "win32" and path.is_dir():  # where a folder cannot be opened
            continue
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


class Folders:
    """The places under one root, which only the server's user may enter."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def of_set(self, data_set: str) -> Path:
        return self.root / "sets" / data_set

    def uploads(self, data_set: str) -> Path:
        return self.of_set(data_set) / "uploads"

    def of_run(self, data_set: str, run: str) -> Path:
        return self.of_set(data_set) / "runs" / run

    def incoming(self) -> Path:
        """A new place for a file that is about to arrive."""
        self.root.mkdir(0o700, parents=True, exist_ok=True)
        (self.root / "incoming").mkdir(exist_ok=True)
        return self.root / "incoming" / secrets.token_hex(16)

    def keep(self, upload: Upload, data_set: str, name: str) -> None:
        """Move an upload into a data set, for good."""
        target = self.uploads(data_set) / name
        target.parent.mkdir(parents=True, exist_ok=True)
        upload.path.replace(target)
        make_durable(target, *target.parents[:5])

    def sweep(self) -> None:
        """Remove the uploads that a crash cut short."""
        for path in self.root.glob("incoming/*"):
            with suppress(OSError):
                if time.time() - path.stat().st_ctime > _ABANDONED_SECONDS:
                    path.unlink()
