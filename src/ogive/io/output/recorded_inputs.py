"""Finding a record's inputs again, and turning its arguments back into a verb's."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ogive.core.advice import option
from ogive.core.digests import digest
from ogive.core.errors import InputError
from ogive.io.files import contents_of
from ogive.io.output.run_records import Input, RunRecord

_MOST_FAULTS_SHOWN = 10


def find_inputs(record: RunRecord, folder: Path, elsewhere: Path | None) -> dict[str, Path]:
    """Where each input is now, by its path in the record. Any that is not as it was is refused.

    elsewhere: a folder to search, for those that are not in their places.
    """
    if elsewhere is not None and not elsewhere.is_dir():
        raise InputError(f"{option('inputs')} must be a folder, and {elsewhere} is none.")
    found, faults = {}, []
    for entry in record.inputs:
        place = _short(folder.resolve() / entry.path)
        if _holds(place, entry):
            found[entry.path] = place
        elif copy := next(_copies(entry, elsewhere), None):
            found[entry.path] = copy
        else:
            faults.append(f"{str(place)!r} {_fault(place, entry)}")
    if faults:
        shown = "; ".join(faults[:_MOST_FAULTS_SHOWN])
        if len(faults) > _MOST_FAULTS_SHOWN:
            shown += f"; and {len(faults) - _MOST_FAULTS_SHOWN:,} more"
        raise InputError(
            f"The run cannot be repeated, as its inputs are not those of the record: {shown}. "
            f"If a folder has them as they were, give it as {option('inputs')}."
        )
    return found


def _short(path: Path) -> Path:
    """The path from the working folder if it lies within that, as a user would type it."""
    path = Path(os.path.normpath(path))
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _holds(path: Path, entry: Input) -> bool:
    if entry.size is None:
        is_alike = path.is_dir()
    else:
        is_alike = path.is_file() and path.stat().st_size == entry.size
    # A system file may claim to be empty, and yet never end.
    return is_alike and (entry.size == 0 or contents_of(path) == entry.contents)


def _copies(entry: Input, folder: Path | None) -> Iterator[Path]:
    """The files in the folder that are this input. Those of the same name come first."""
    if folder is None:
        return
    name = Path(entry.path)
    candidates = [folder, *folder.rglob("*")]
    for path in sorted(candidates, key=lambda path: (path.name != name.name, path)):
        if (entry.size is None or path.suffix == name.suffix) and _holds(path, entry):
            yield path


def _fault(place: Path, entry: Input) -> str:
    if entry.replaced:
        return "was replaced by this run's own results"
    if not place.exists():
        return "is missing"
    return "holds other files than it did" if entry.size is None else "has changed"


def arguments_of(
    record: RunRecord, places: Mapping[str, Path], given: Mapping[str, object]
) -> dict[str, Any]:
    """The verb's arguments. given: those that were in no file, by name."""
    objects = {
        name: value
        for name, value in record.arguments.items()
        if isinstance(value, dict) and "object" in value
    }
    if idle := given.keys() - objects.keys():
        raise InputError(f"The record has no {min(idle)} that was given from memory.")
    for name, stored in objects.items():
        was = f"The run's {name} was a {stored['object']!r} in Python"
        if stored.get("sha256") is None:
            raise InputError(f"{was}, which has no hash, so the run cannot be repeated.")
        if name not in given:
            raise InputError(
                f"{was}, of which the record has only the hash. Repeat it in Python: "
                f"ogive.repeat(folder, given={{{name!r}: ...}})."
            )
        if digest(given[name]) != stored["sha256"]:
            raise InputError(f"{was}, and the one that is given now is not the same.")
    arguments = {
        name: given[name] if name in objects else _value(stored, places)
        for name, stored in record.arguments.items()
    }
    if record.drawn_seed is not None:
        arguments["seed"] = record.drawn_seed
    return arguments


def _value(stored: Any, places: Mapping[str, Path]) -> Any:
    match stored:
        case list():
            return [_value(part, places) for part in stored]
        case {"input": str(path)} if path in places:
            return os.fspath(places[path])
        case {"joined": list(parts)}:
            return "".join(str(_value(part, places)) for part in parts)
        case dict():
            raise InputError(f"The record has an argument that is no input or value: {stored!r}.")
    return stored
