"""Scoring raw answers with an answer key."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from shlex import quote
from typing import TypeAlias

import numpy as np
import pandas as pd

from ogive.arrays import Ints
from ogive.data.columns import Column, Value, parse_value, read_column, show_value
from ogive.data.table import Table, clean_name, match_names
from ogive.errors import InputError, listing

Key: TypeAlias = dict[str, frozenset[Value]]

_MOST_OPTIONS = 12
_ENOUGH_ANSWERS = 10


@dataclass(frozen=True, eq=False)
class KeyedItem:
    """The answers as they were given, and the ones that count as right."""

    answers: Column
    right: frozenset[Value]

    def scores(self) -> Ints:
        return self.answers.recode(value in self.right for value in self.answers.values)


def keyed_items(
    items: Mapping[str, tuple[Ints, str]], codes: Sequence[str]
) -> dict[str, KeyedItem]:
    """From each item's answers, as positions in `codes` or -1, and its right answer."""
    numbers, distinct = pd.factorize(np.array(codes, object))
    return {
        name: KeyedItem(
            read_column(
                name,
                pd.Series(
                    pd.Categorical.from_codes(np.append(numbers, -1)[answers], pd.Index(distinct))
                ),
                (),
            ),
            frozenset([parse_value(right)]),
        )
        for name, (answers, right) in items.items()
    }


def make_key(entries: Iterable[tuple[object, object]], source: str = "the key") -> Key:
    """From (item, answer) pairs. Several right answers are a list, "A|C", or several pairs."""
    key: Key = {}
    for item, entry in entries:
        if isinstance(entry, str):
            entry = entry.split("|")
        answers = {parse_value(a) for a in (entry if isinstance(entry, Iterable) else [entry])}
        name = clean_name(item)
        if not answers or "" in answers:
            raise InputError(f"{source}: item {name} has no right answer. Add it.", items=[name])
        key[name] = key.get(name, frozenset()) | answers
    if not key:
        raise InputError(f"{source} lists no items.")
    return key


def match_key(table: Table, key: Key) -> Key:
    """The key under the table's own column names."""
    found = match_names(key, table.names)
    unmatched = [name for name in key if name not in found]
    if unmatched:
        keyed = set(found.values())
        spare = [name for name in table.names if name not in keyed]
        raise table.error(
            f"the key names items that are not columns: {listing(unmatched)}. Columns that are "
            f"not in the key: {listing(spare)}. Make the names agree.",
            unmatched,
        )
    return {found[name]: answers for name, answers in key.items()}


def check_right_answers(table: Table, keyed: Mapping[str, KeyedItem]) -> None:
    """Refuse a right answer that is not among the options of a multiple-choice test."""
    options = _options(keyed)
    if len(options) > _MOST_OPTIONS:
        return
    for name, item in keyed.items():
        if len(item.answers.rows) >= _ENOUGH_ANSWERS and not item.right & options:
            raise table.error(
                f"the key of item {name} is {listing(map(show_value, item.right))}, but the "
                "answers in the data are "
                f"{listing(sorted(map(show_value, options)), _MOST_OPTIONS)}. Use the same codes "
                "in both, and write several right answers as A|C.",
                [name],
            )


def refuse_unkeyed(table: Table, keyed: Mapping[str, KeyedItem], others: Sequence[Column]) -> None:
    """Stop at columns that may be items which the key forgot, or items that are already scored."""
    options = _options(keyed)
    doubtful = [
        c.name
        for c in others
        if c.used
        and (
            not c.is_text
            or 5 * sum(n for v, n in zip(c.values, c.counts, strict=True) if v in options)
            > 4 * len(c.rows)
        )
    ]
    if doubtful:
        raise table.error(
            f"these columns are not in the key: {listing(doubtful)}. Add them to it, leave them "
            f"out with --exclude {quote(','.join(doubtful))} or, if they hold scores already, "
            "list all the items with --items.",
            doubtful,
        )


def _options(keyed: Mapping[str, KeyedItem]) -> set[Value]:
    return {value for item in keyed.values() for value in item.answers.used}
