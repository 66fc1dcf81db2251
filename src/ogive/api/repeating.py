"""`ogive.repeat`: doing a recorded run again."""

import inspect
import os
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

from ogive.api.storage import save
from ogive.core.advice import PYTHON, SHELL, option, speaking
from ogive.core.errors import InputError, listing
from ogive.core.invocations import UNRECORDED_OPTIONS, gives_result, reading_only
from ogive.core.options.values import FilePath
from ogive.core.results import Result
from ogive.io.output.agreement import compare_runs
from ogive.io.output.recorded_inputs import arguments_of, find_inputs
from ogive.io.output.run_records import RECORD, RunRecord, read_record, versions
from ogive.results.repetition import Repetition


def repeat(
    folder: FilePath,
    out: FilePath | None = None,
    *,
    inputs: FilePath | None = None,
    given: Mapping[str, object] | None = None,
) -> Repetition:
    """Check a saved run's inputs, do the run again, and say whether each result agrees.

    Args:
        folder: The folder of results, or its `record.json`.
        out: A new folder for the repeat's results. The default is named after `folder`.
        inputs: A folder to search for inputs that are no longer in their places.
        given: The arguments that were in no file, such as {"data": frame}.
    """
    path = Path(folder) if Path(folder).is_file() else Path(folder, RECORD)
    if not path.is_file():
        raise InputError(f"{folder} has no {RECORD}. Give a folder of results that has one.")
    record, first_folder = read_record(path), path.parent
    verb = _analysis_for(record)
    new_folder = _new_folder(first_folder, out)
    places = find_inputs(record, first_folder, None if inputs is None else Path(inputs))
    arguments = arguments_of(record, places, given or {})
    # The wording of advice is a part of the findings.
    wording = SHELL if record.started_from == "command line" else PYTHON
    with speaking(wording), reading_only({entry.contents for entry in record.inputs}):
        save(_called(verb, arguments), new_folder, **dict(record.saving))
    repeated = read_record(new_folder / RECORD)
    return Repetition(
        verb=record.verb,
        out=new_folder,
        inputs=len(places) + len(given or ()),
        agreements=tuple(compare_runs(record, first_folder, repeated, new_folder)),
        notes=tuple(_notes(record)),
    )


def analyses() -> dict[str, Callable[..., Result]]:
    """The verbs that a record may name: those of this package that only return a result."""
    found = {}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        for name, verb in inspect.getmembers(import_module(module.name), inspect.isfunction):
            if verb.__module__ == module.name and "is_recorded" in vars(verb):
                found[name] = verb
    return {name: verb for name, verb in found.items() if gives_result(verb)}


def _analysis_for(record: RunRecord) -> Callable[..., Result]:
    if (verb := analyses().get(record.verb)) is None:
        raise InputError(f"The record names {record.verb!r}, which is no analysis of this Ogive.")
    known = inspect.signature(verb).parameters.keys() - UNRECORDED_OPTIONS
    if refused := sorted(record.arguments.keys() - known):
        raise InputError(
            f"The record gives {record.verb} {listing(refused)}, which a repeat does not take. "
            f"It says that it is from Ogive {record.versions.get('ogive')}."
        )
    return verb


def _called(verb: Callable[..., Result], arguments: dict[str, Any]) -> Result:
    parameters = inspect.signature(verb).parameters
    try:
        bound = inspect.BoundArguments(
            inspect.signature(verb),
            {name: arguments[name] for name in parameters if name in arguments},
        )
        return verb(*bound.args, **bound.kwargs)
    except InputError:
        raise
    except (TypeError, ValueError, AttributeError) as error:  # as a record that was edited gives
        raise InputError(f"The record's arguments do not suit its verb ({error}).") from error


def _new_folder(first: Path, out: FilePath | None) -> Path:
    if out is None:
        usual = f"{first.resolve().name}-repeat"
        beside = first.parent if first.name not in ("", os.pardir) else first.resolve().parent
        names = (usual if number == 1 else f"{usual}-{number}" for number in count(1))
        return next(beside / name for name in names if not os.path.lexists(beside / name))
    folder = Path(out)
    is_taken = os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir()))
    if is_taken or folder.resolve().is_relative_to(first.resolve()):
        raise InputError(
            f"A repeat goes into a new folder, outside the original. Choose another "
            f"{option('out')} than {folder}."
        )
    return folder


def _notes(record: RunRecord) -> Iterator[str]:
    if record.drawn_seed is not None:
        yield f"The run was given no seed. It took {record.drawn_seed}, and so did the repeat."
    changes = [
        f"{name} was {record.versions.get(name, 'not recorded')} and is {now}"
        for name, now in versions().items()
        if record.versions.get(name) != now
    ]
    if changes:
        yield (
            f"The software is not that of the first run: {'; '.join(changes)}. That can change "
            "results, and the wording of reports."
        )
