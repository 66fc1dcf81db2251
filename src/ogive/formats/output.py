"""Writing results, so that a failure leaves nothing partial and no file of the user's is lost."""

import json
import math
import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ogive.errors import InputError, listing
from ogive.version import __version__

Writer: TypeAlias = Callable[[Path], object]

SUMMARY = "summary.json"


def text_writer(text: str) -> Writer:
    return lambda path: path.write_text(text, "utf-8")


def write_files(folder: Path, files: Mapping[str, Writer]) -> None:
    """Write all the files aside, and only then move each into place."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".ogive-") as scratch:
            for name, write in files.items():
                write(Path(scratch, name))
                with Path(scratch, name).open("r+b") as written:
                    os.fsync(written.fileno())
            for name in files:
                Path(scratch, name).replace(folder / name)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write there ({error.strerror or error}). Close any program that has "
            "the files open, or choose another place."
        ) from None


def write_results(
    folder: Path,
    command: str,
    files: Mapping[str, Writer],
    summary: Mapping[str, Any],
    overwrite: bool,
    inputs: Iterable[Path],
) -> list[str]:
    """Replace the same command's earlier results, but nothing else unless told to."""
    names = [*files, SUMMARY]
    earlier = _earlier_files(folder, command)
    _protect(folder, {*names, *earlier}, inputs)
    foreign = [name for name in names if (folder / name).exists() and name not in earlier]
    if foreign and not overwrite:
        raise InputError(
            f"{folder} already has {listing(foreign)}, which `ogive {command}` did not write. "
            "Choose another --out, or pass --overwrite."
        )
    record = {"command": command, "ogive_version": __version__, **summary, "files": names}
    text = json.dumps(_without_nan(record), indent=1, ensure_ascii=False, allow_nan=False)
    write_files(folder, {**files, SUMMARY: text_writer(text + "\n")})
    for name in earlier.difference(names):  # it would pass for a part of these results
        (folder / name).unlink(missing_ok=True)
    return names


def _earlier_files(folder: Path, command: str) -> set[str]:
    try:
        record = json.loads((folder / SUMMARY).read_bytes())
        listed = set(record["files"]) if record["command"] == command else set()
        return {path.name for path in folder.iterdir() if path.name in listed and path.is_file()}
    except (OSError, ValueError, LookupError, TypeError):
        return set()


def _protect(folder: Path, names: Collection[str], inputs: Iterable[Path]) -> None:
    # An option may be a file or plain text, and text can be too long for Path to ask about.
    for source in filter(os.path.isfile, inputs):
        if any((folder / name).exists() and (folder / name).samefile(source) for name in names):
            raise InputError(
                f"{source} is an input, and the results would replace it. Choose another --out."
            )


def _without_nan(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_nan(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
