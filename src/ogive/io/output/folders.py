"""Folders of results: which one a run gets, and what it may replace there."""

import hashlib
import json
import math
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, listing
from ogive.io.files import split_part
from ogive.io.output.run_records import RECORD, RecordWriter, way_to
from ogive.io.replacing import Writer, holding, write_files
from ogive.version import __version__

SUMMARY = "summary.json"


def text_writer(text: str) -> Writer:
    return lambda path: path.write_text(text, "utf-8")


def usual_folder(source: Path, command: str) -> Path:
    return Path(f"{source.stem}-{command}")


def default_folder(source: Path, command: str) -> Path:
    """The folder that has this input's results, or else the first that has no other input's.

    After responses-calibrate come 2026-responses-calibrate, by the input's own folder, and then
    responses-calibrate-2 and so on.
    """
    usual = usual_folder(source, command)
    folders = [usual]
    if (parent := source.resolve().parent) != Path.cwd() and parent.name:
        folders.append(Path(f"{parent.name}-{usual}"))
    for number in count(2):
        folders.append(Path(f"{usual}-{number}"))
        if not folders[-1].exists():
            break
    inputs = [_earlier_input(folder) for folder in folders]
    return folders[inputs.index(source.resolve() if source.resolve() in inputs else None)]


@contextmanager
def holding_default_folder(source: Path, command: str) -> Iterator[Path]:
    """The default folder, held. Runs side by side may choose the same, so it is checked again."""
    while True:
        with holding(folder := default_folder(source, command)):
            if _earlier_input(folder) in (None, source.resolve()):
                yield folder
                return


def write_results(
    folder: Path,
    command: str,
    files: Mapping[str, Writer],
    summary: Mapping[str, Any],
    overwrite: bool,
    inputs: Sequence[Path],
    recording: RecordWriter | None = None,
) -> list[str]:
    """Replace the same command's earlier results, but nothing else unless told to.

    inputs: never replaced. The first is the one that the results are of.
    """
    names = [*files, RECORD, SUMMARY] if recording else [*files, SUMMARY]
    record = {"command": command, "ogive_version": __version__, **summary, "files": names}
    if inputs and os.path.lexists(split_part(inputs[0])[0]):
        record["input"] = way_to(inputs[0].resolve(), folder)
    text = _as_json(record)
    with holding(folder):
        earlier = _earlier_files(folder, command)
        _protect(folder, {*names, *earlier}, (split_part(source)[0] for source in inputs))
        foreign = [name for name in names if (folder / name).exists() and name not in earlier]
        if foreign and not overwrite:
            fix = Fix(overwrite=True)
            raise InputError(
                f"{folder} already has {listing(foreign)}, which `ogive {command}` did not write. "
                f"Choose another {option('out')}, or pass {fix}.",
                fixes=[fix],
            )
        # Files that only the earlier run wrote would pass for a part of these results.
        outdated = earlier.difference(names)
        if recording:
            files = {**files, RECORD: _record_writer(recording, names, outdated, text, summary)}
        # As bytes, so that it has the recorded hash whatever ends a line on this system.
        files = {**files, SUMMARY: lambda path: path.write_bytes(text)}
        write_files(folder, files, outdated)
    return names


def _as_json(summary: Mapping[str, Any]) -> bytes:
    text = json.dumps(_without_nan(summary), indent=1, ensure_ascii=False, allow_nan=False)
    return f"{text}\n".encode()


def _record_writer(
    recording: RecordWriter,
    names: Sequence[str],
    outdated: Collection[str],
    summary_file: bytes,
    summary: Mapping[str, Any],
) -> Writer:
    """The writer of the record, which finds the other new files beside it, but for the summary."""

    def write(path: Path) -> None:
        results = [name for name in names if name not in (RECORD, SUMMARY)]
        outputs = {name: recording.output(path.parent / name, names) for name in results}
        hashed = hashlib.sha256(summary_file).hexdigest()
        outputs[SUMMARY] = recording.output_of(_as_json(summary), hashed, names)
        path.write_text(recording.text(outputs, {*names, *outdated}), "utf-8")

    return write


def _earlier_input(folder: Path) -> Path | None:
    """The file that the folder's results are of; the folder itself if they do not say."""
    try:
        record = json.loads((folder / SUMMARY).read_bytes())
        # Earlier releases recorded only the name as it was typed.
        named = folder / record["input"] if "input" in record else record.get("source", folder)
        return Path(named).resolve()
    except OSError, ValueError, AttributeError, TypeError:
        return None


def _earlier_files(folder: Path, command: str) -> set[str]:
    try:
        record = json.loads((folder / SUMMARY).read_bytes())
        listed = set(record["files"]) if record["command"] == command else set()
        return {path.name for path in folder.iterdir() if path.name in listed and path.is_file()}
    except OSError, ValueError, LookupError, TypeError:
        return set()


def _protect(folder: Path, names: Collection[str], inputs: Iterable[Path]) -> None:
    # An option may be a file or plain text, and text can be too long for Path to ask about.
    for source in filter(os.path.isfile, inputs):
        if any((folder / name).exists() and (folder / name).samefile(source) for name in names):
            raise InputError(
                f"{source} is an input, and the results would replace it. "
                f"Choose another {option('out')}."
            )


def _without_nan(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_nan(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
