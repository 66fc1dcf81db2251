"""The table of how each column was read, and the options that its corrections come to."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ogive.data.naming import matching_names, spelled_names
from ogive.io.output.csv_files import unescape
from ogive.server.workbench.wording import Options, reworded

MOST_SHOWN = 200  # each has two fields, of the 500 that a form may send
ROLES = frozendict(
    item="Item",
    id="Names the person",
    field="Not an item",
    facet="Rater or task",
    weights="Sampling weight",
    frequencies="Count of persons",
    booklet="Booklet",
)
# These roles are options that name one column.
_SINGLE = ("id", "weights", "frequencies", "booklet")


@dataclass(frozen=True, kw_only=True)
class Column:
    """A row of `inspect`'s columns.csv, with its right answer if the key is typed out."""

    name: str
    label: str
    role: str
    reason: str
    codes: str
    blanks: str
    key: str


def _typed_key(options: Options, names: Sequence[str]) -> dict[str, str]:
    """The key by column, if it is text that says no more than that."""
    parts = [part.partition("=") for part in str(options.get("key", "")).split(",")]
    key = {name: right for name, _, right in parts if right and name in names}
    return key if len(key) == len(parts) else {}


def read_columns(path: Path, options: Options) -> list[Column]:
    """The columns that `inspect` wrote, having read the file with these options."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [{k: unescape(cell) for k, cell in row.items()} for row in csv.DictReader(file)]
    names = [row["column"] for row in rows]
    key, (facets, _) = _typed_key(options, names), matching_names(options.get("facets", ()), names)
    return [
        Column(
            name=row["column"],
            label=row.get("label", ""),
            role="facet" if row["column"] in facets else row["role"],
            reason=reworded(row["reason"]),
            codes=row["codes"],
            blanks=row["blanks"],
            key=key.get(row["column"], ""),
        )
        for row in rows
    ]


def corrected(
    options: Options, columns: Sequence[Column], sent: Mapping[str, list[str]]
) -> dict[str, Any]:
    """The options, with the roles and right answers that the form sent for each column."""

    def typed(field: str, place: int, shown: str) -> str:
        return sent.get(f"{field}-{place}", [shown])[0].strip()

    mended, names = dict(options), [column.name for column in columns]
    roles = {column.name: typed("role", n, column.role) for n, column in enumerate(columns)}
    changed = [c for c in columns if roles[c.name] != c.role and roles[c.name] in ROLES]

    def picked(name: str) -> set[str]:
        return set(matching_names(",".join(options.get(name, ())), names)[0])

    for column in changed:
        if column.role in _SINGLE:
            mended.pop(column.role, None)
    for column in changed:
        if roles[column.name] in _SINGLE:
            mended[roles[column.name]] = column.name
    moved = {column.name for column in changed}
    for name, role in (("exclude", "field"), ("facets", "facet")):
        wanted = picked(name) - moved | {column for column in moved if roles[column] == role}
        if wanted != picked(name):
            mended[name] = spelled_names(wanted, names)
    # A column that Ogive would not take by itself becomes an item only by naming them all.
    if any(roles[name] == "item" for name in moved) or (moved and "items" in options):
        mended["items"] = spelled_names([n for n in names if roles[n] == "item"], names)
    key = {name: typed("key", place, "") for place, name in enumerate(names)}
    if any(key.values()) and "key" not in options:
        mended["key"] = ",".join(
            f"{name}={right}" for name, right in key.items() if right and roles[name] == "item"
        )
    return mended
