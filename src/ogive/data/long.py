"""Long data: a row for each response. No table of persons by items is ever made."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, counted, listing, require_choice
from ogive.data.columns import read_labels
from ogive.data.naming import clean_name, spelled_names
from ogive.data.persons import REPEATS
from ogive.data.responses import MOST_ITEMS
from ogive.data.table import Listed, Table
from ogive.numerics.arrays import Ints, starts_of

NAMES_THE_ITEMS = "it names the items"
# When a response was given, in what order, and in what words does not bear on its score.
_HARMLESS = re.compile(
    r"(?i).*(time|date|stamp|duration|latency|elapsed|second|order|position|seq|answer|response"
    r"|choice|option|comment).*|(.*[\W_])?(rt|ms|trial|row|index|resp)([\W_].*)?"
)


def _numbered(table: Table, name: str) -> tuple[Ints, pd.Index]:
    """Each row's number among a column's labels, and those labels.

    In order of first appearance. Outer spaces make no difference.
    """
    numbers, distinct = pd.factorize(table.columns[name])
    labels = read_labels(
        pd.Series(np.asarray(distinct, object) if distinct.dtype == "category" else distinct)
    )
    merged, names = pd.factorize(labels.where(labels != ""))
    positions = np.append(merged, -1).astype(np.int32)[numbers]
    if positions.min() < 0:
        raise table.error(
            f"{table.place(int(positions.argmin()))} has no {name}. Fill it in, or remove the row."
        )
    return positions, pd.Index(names)


def _folded(numbers: Ints, names: pd.Index) -> tuple[Ints, pd.Index]:
    """The same numbering, where labels that differ only in letter case are one."""
    merged, plain = pd.factorize(names.str.lower())
    if len(plain) == len(names):
        return numbers, names
    return merged.astype(np.int32)[numbers], names[np.unique(merged, return_index=True)[1]]


def from_long(
    table: Table,
    columns: Sequence[str],
    repeats: str | None,
    excluded: Collection[str],
    superseded: Collection[str] = (),
) -> Table:
    """The table with a row for each person.

    Args:
        columns: The person, the item and the score.
        superseded: Columns of marks, where a key marks afresh.
    """
    require_choice("repeats", repeats, REPEATS[:2])
    person, item, score = columns
    if not (filled := table.frame.notna().any(axis=1).to_numpy()).all():
        table = table.take(np.flatnonzero(filled))
    if table.frame.empty:
        raise table.error("there are no rows of responses.")
    exact = _numbered(table, person), _numbered(table, item)
    if len(exact[1][1]) > MOST_ITEMS:
        raise table.error(
            f"{item} has more than {MOST_ITEMS:,} values. Are the person and the item swapped?"
        )
    # Letter case makes no difference, unless it is all that keeps two rows apart.
    for fold in (_folded, lambda *same: same):
        (persons, ids), (items, names) = (fold(*numbering) for numbering in exact)
        keys = items.astype(np.int64) * len(ids) + persons
        order = np.argsort(keys, kind="stable" if repeats else None)
        if not (again := np.diff(keys[order]) == 0).any() or repeats:
            break
    else:
        raise _repeated(table, order[1:][again], ids[persons], names[items])
    del keys
    notes = list(table.notes)
    if again.any():
        order = order[np.append(True, ~again) if repeats == "first" else np.append(~again, True)]
        notes.append(
            f"Only each person's {repeats} row for an item is used, which leaves out "
            f"{counted(again.sum(), 'row')}."
        )
        position = np.cumsum(np.bincount(order, minlength=len(persons))) - 1
        kept, order = np.sort(order), position[order]
        table, persons, items = table.take(kept), persons[kept], items[kept]
    clean = [clean_name(name) for name in names]
    others = _FurtherColumns(table, persons, items, excluded)
    for name in (name for name in table.names if name not in columns):
        others.add(name, name in superseded)
    others.refuse_unexplained()
    if shared := {person, *others.of_persons} & set(clean):
        raise table.error(f"{listing(shared)} names both a column and an item. Rename the column.")
    cells, values = pd.factorize(table.columns[score], use_na_sentinel=False)
    rows, codes = persons[order], cells.astype(np.int32)[order]
    spans = [slice(*ends) for ends in pairwise(starts_of(np.bincount(items)).tolist())]
    listed = Listed(
        {name: (rows[span], codes[span]) for name, span in zip(clean, spans, strict=True)},
        ["" if pd.isna(value) else value for value in values],
        person,
    )
    if others.unused:
        notes.append(f"Not used, as they differ between a person's rows: {listing(others.unused)}.")
    return Table(
        pd.DataFrame({person: ids, **others.of_persons}),
        table.source,
        lambda row: f"person {ids[row]}",
        items=clean,
        listed=listed,
        labels=dict(zip(clean, others.item_labels(), strict=False)),
        notes=notes,
        absorbed={item: NAMES_THE_ITEMS, score: "it holds the responses"}
        | dict.fromkeys(others.of_items, "it describes the items, so it is in their labels")
        | others.unused,
    )


def _repeated(table: Table, rows: Ints, persons: pd.Index, items: pd.Index) -> InputError:
    pairs = dict.fromkeys(f"{persons[row]} on {items[row]}" for row in rows[:1000])
    first, last = Fix(repeats="first"), Fix(repeats="last")
    return table.error(
        f"a person has more than one row for an item: {listing(pairs, 5)} (see "
        f"{table.place(int(rows[0]))}). Pass {first} or {last} to keep one of the tries, by the "
        "order of the rows; or give repeated sittings ids of their own.",
        dict.fromkeys(items[rows]),
        [first, last],
    )


@dataclass(eq=False)
class _FurtherColumns:
    """The further columns, by what they describe. persons, items: each row's number."""

    table: Table
    persons: Ints
    items: Ints
    excluded: Collection[str]
    of_persons: dict[str, pd.Index] = field(default_factory=dict)
    of_items: dict[str, pd.Index] = field(default_factory=dict)
    unused: dict[str, str] = field(default_factory=dict)
    unexplained: list[str] = field(default_factory=list)

    def add(self, name: str, is_superseded: bool) -> None:
        cells = self.table.columns[name]
        numbers, distinct = pd.factorize(cells)
        known = np.flatnonzero(numbers >= 0)
        for owners, found in ((self.persons, self.of_persons), (self.items, self.of_items)):
            some = np.empty(owners.max() + 1, np.intp)
            some[owners], some[owners[known]] = np.arange(len(owners)), known
            if (numbers[some][owners[known]] == numbers[known]).all():
                found[name] = pd.Index(cells.iloc[some])
                return
        if name in self.excluded:
            self.unused[name] = f"{option('exclude')} names it"
        elif is_superseded:
            self.unused[name] = "the key marks the answers afresh"
        elif _HARMLESS.fullmatch(name) or len(distinct) == len(cells):
            self.unused[name] = "it says when or how a response was given"
        else:
            self.unexplained.append(name)

    def refuse_unexplained(self) -> None:
        if self.unexplained:
            fix = Fix(exclude=spelled_names(self.unexplained, self.table.names))
            raise self.table.error(
                f"{listing(self.unexplained)} belongs to neither the person nor the item, so it "
                f"may bear on the scores, as a rater does. Pass {fix} if it does not.",
                self.unexplained,
                [fix],
            )

    def item_labels(self) -> list[str]:
        parts = []
        for name, cells in self.of_items.items():
            heading = f"{name} " if len(self.of_items) > 1 else ""
            parts.append((heading + read_labels(pd.Series(cells))).tolist())
        return ["; ".join(of_item) for of_item in zip(*parts, strict=True)]
