"""What a verb was asked to do, and which files it read. Its result carries this to be saved."""

import inspect
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

from ogive.core.advice import SHELL, option
from ogive.core.errors import InputError
lazy from ogive.core.digests import kept
lazy from ogive.core.results import Result

# These say where the work is done, and change no result. An address may hold a password, and a
# checkpoint is written to, so no record has them.
UNRECORDED_OPTIONS = ("scheduler", "checkpoint")


@dataclass(frozen=True)
class Contents:
    """The SHA-256 and size of a file; or, without a size, the SHA-256 of a folder's names."""

    sha256: str
    size: int | None


@dataclass(eq=False, kw_only=True)
class Invocation:
    """One call of a verb.

    Attributes:
        arguments: By name, as `digests.kept` gives them. Only those that were given are here.
        words: The arguments that are only text, such as a column, even if a file is named so.
        in_shell: Whether advice was worded for the command line.
        contents: Of each file and folder that was read, by its absolute path.
        spellings: The absolute path for each name by which a file was opened.
        drawn_seed: The one that the verb chose, having been given none.
    """

    verb: str
    arguments: dict[str, Any]
    words: Collection[str]
    in_shell: bool
    contents: dict[Path, Contents] = field(default_factory=dict)
    spellings: dict[Path, Path] = field(default_factory=dict)
    drawn_seed: int | None = None


type _Unhashed = dict[Path, Callable[[], Contents]]
_under_way: ContextVar[tuple[Invocation, _Unhashed] | None] = ContextVar("verb", default=None)
_permitted: ContextVar[Collection[Contents] | None] = ContextVar("permitted", default=None)


def recorded[**Arguments, Outcome](
    verb: Callable[Arguments, Outcome],
) -> Callable[Arguments, Outcome]:
    """Have the verb's result carry its `Invocation`. `with_options` applies this."""
    signature = inspect.signature(verb)
    words = [p.name for p in signature.parameters.values() if p.annotation in (str, str | None)]

    @wraps(verb)
    def recorded_verb(*arguments: Arguments.args, **options: Arguments.kwargs) -> Outcome:
        if _under_way.get() or not gives_result(verb):  # within a verb, it is a part of that one
            return verb(*arguments, **options)
        given = signature.bind_partial(*arguments).arguments | options
        invocation = Invocation(
            verb=verb.__name__,
            arguments=_to_record(given, signature),
            words=words,
            in_shell=option("seed") == SHELL.option("seed"),
        )
        unhashed: _Unhashed = {}
        token = _under_way.set((invocation, unhashed))
        try:
            result: Any = verb(*arguments, **options)
        finally:
            _under_way.reset(token)
        # Only now, so that a run which is refused does not wait for the hash of a large file.
        invocation.contents |= {path: contents() for path, contents in unhashed.items()}
        seed = signature.parameters.get("seed")
        if seed and seed.default is None and given.get("seed") is None:
            invocation.drawn_seed = result.summary.get("seed")
        vars(result)["_invocation"] = invocation
        outcome: Outcome = result
        return outcome

    vars(recorded_verb)["is_recorded"] = True
    return recorded_verb


def _to_record(given: Mapping[str, Any], signature: inspect.Signature) -> dict[str, Any]:
    arguments = {}
    for name, value in given.items():
        if name not in UNRECORDED_OPTIONS:
            parameter = signature.parameters.get(name)
            is_data = parameter is not None and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            arguments[name] = kept(value, is_data)
    if given.get("scheduler") and "stream" in signature.parameters:
        arguments["stream"] = True  # as a scheduler implies
    return arguments


def gives_result(verb: Callable[..., Any]) -> bool:
    """Whether the function is declared to return a `Result`."""
    declared = inspect.unwrap(verb).__annotations__.get("return")
    kinds = getattr(declared, "__args__", (declared,))
    return all(isinstance(kind, type) and issubclass(kind, Result) for kind in kinds)


def invocation_of(result: object) -> Invocation | None:
    """The call that gave this result, if a verb did."""
    return vars(result).get("_invocation")


def note_input(path: Path, contents: Callable[[], Contents] | None, at_once: bool = False) -> None:
    """Tell the verb under way, if there is one, that it reads this file or folder.

    contents: None where they cannot be had without using them up.
    """
    if (under_way := _under_way.get()) is None:
        return
    invocation, unhashed = under_way
    place = invocation.spellings[path] = located(path)
    permitted = _permitted.get()
    if place in invocation.contents:
        return
    found = contents() if contents and (at_once or permitted is not None) else None
    if permitted is not None and found not in permitted:
        raise InputError(f"The run would read {path}, which is not among the record's inputs.")
    if found:
        invocation.contents[place] = found
        unhashed.pop(place, None)
    elif contents:
        unhashed[place] = contents


def located(path: Path) -> Path:
    """The absolute path. A link keeps its own name, whose suffix says how it is read."""
    if path.name in ("", os.pardir):
        return path.resolve()
    return path.parent.resolve() / path.name


@contextmanager
def reading_only(permitted: Collection[Contents]) -> Iterator[None]:
    """Stop any verb that would read another file than these."""
    token = _permitted.set(permitted)
    try:
        yield
    finally:
        _permitted.reset(token)
