"""A table of cells as the user gave it, and the names by which options point into it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property
from typing import TypeAlias

import pandas as pd

from ogive.errors import InputError, listing

Names: TypeAlias = str | Iterable[str]


@dataclass(frozen=True, eq=False)
class Table:
    """Cells, and where they came from, so that a message can point at one."""

    frame: pd.DataFrame
    source: str = "the data"
    line_of_row: Callable[[int], int] | None = None

    @cached_property
    def names(self) -> list[str]:
        return [clean_name(name) for name in self.frame.columns]

    @cached_property
    def columns(self) -> dict[str, pd.Series]:
        repeated = repeats(self.names)
        if repeated:
            raise self.error(
                f"more than one column is named {listing(repeated)}. Give each column its own "
                "name or, if the first row holds responses, pass --no-header.",
                repeated,
            )
        return dict(zip(self.names, (cells for _, cells in self.frame.items()), strict=True))

    def error(self, message: str, items: Iterable[str] = ()) -> InputError:
        return InputError(f"{self.source}: {message}", items=items)

    def place(self, row: int) -> str:
        """Words for the row at this position, counted from 1."""
        line = f" (line {self.line_of_row(row)})" if self.line_of_row else ""
        return f"row {row + 1}{line}"


def clean_name(name: object) -> str:
    return unicodedata.normalize("NFC", str(name)).strip()


def listed_names(names: Names) -> list[str]:
    """The choices in "a,b" or in a list, in lower case and once each."""
    listed = names.split(",") if isinstance(names, str) else list(names)
    return list(dict.fromkeys(str(name).strip().casefold() for name in listed or [""]))


def repeats(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def match_names(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """Each wanted name that is among `names`, exactly or else in another letter case."""
    wanted = list(wanted)
    exact = set(names).intersection(wanted)
    others: dict[str, list[str]] = {}
    for name in names:
        if name not in exact:
            others.setdefault(name.casefold(), []).append(name)
    found = {}
    for name in wanted:
        if name in exact:
            found[name] = name
        elif len(others.get(name.casefold(), ())) == 1:
            found[name] = others.pop(name.casefold())[0]
    return found


def matching_names(patterns: Names, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """What these names or globs pick, in the order of `names`; and those that pick nothing."""
    if isinstance(patterns, str):
        patterns = [patterns] if patterns in names else patterns.split(",")
    wanted = [clean_name(pattern) for pattern in patterns if clean_name(pattern)]
    literal = match_names(wanted, names)
    chosen, idle = set(literal.values()), []
    for pattern in (pattern for pattern in dict.fromkeys(wanted) if pattern not in literal):
        matches = list(filter(re.compile(translate(pattern), re.IGNORECASE).match, names))
        chosen.update(matches)
        idle += [pattern] * (not matches)
    return [name for name in names if name in chosen], idle


def select_names(patterns: Names, names: Sequence[str], option: str, source: str) -> list[str]:
    """The names that an option picks by names or globs, in the order of `names`."""
    chosen, idle = matching_names(patterns, names)
    if idle:
        raise InputError(
            f"{source}: --{option} names {listing(map(repr, idle))}, which matches nothing. "
            f"The choices are {listing(names, 12)}.",
            items=idle,
        )
    return chosen


def select_name(name: str, names: Sequence[str], option: str, source: str) -> str:
    """The one name that an option picks."""
    matches = select_names([name], names, option, source)
    if len(matches) != 1:
        raise InputError(f"{source}: --{option} takes one column, not {listing(matches)}.")
    return matches[0]
