"""The tables that constrain an adaptive test or a form: item content and blueprints."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ogive.adaptive.blueprint import Constraint, Requirements, check_size
from ogive.adaptive.design import AnyBank
from ogive.banks.kinds import trait_of
from ogive.core.advice import is_offered, option
from ogive.core.errors import InputError, listing
from ogive.core.options.values import SideSource
from ogive.data.columns import BLANKS, parse_value
from ogive.data.naming import match_names, repeats
from ogive.data.table import Table
from ogive.io.side_tables.common import named_table
from ogive.io.side_tables.spare_columns import (
    holds_settings,
    how_to_set_aside,
    is_remark,
    plain_label,
    values_in,
)
from ogive.io.tables.sources import NamedTable
from ogive.irt.bank import Bank
from ogive.numerics.arrays import Floats
from ogive.skills.bank import SkillBank

_EACH, _TOTAL = ("EACH", "*", "ALL"), ("TOTAL", "SUM")
ENEMIES = "enemies"
_NOTHING = ("", "-", ".")
_SEVERAL = re.compile(r"\s*[|;]\s*")


def _enemy_columns(names: Sequence[str]) -> list[str]:
    return [name for name in names if name.casefold().startswith(("enemy", ENEMIES))]


def _enemy_names(cell: Sequence[str], known: Container[str]) -> Iterator[str]:
    """The names in a cell. Commas part them too, unless the whole is a known name."""
    for text in cell:
        parts = [text] if text.casefold() in known else text.split(",")
        yield from map(str.strip, parts)


def lists_enemies(content: SideSource | Table | None) -> bool:
    if content is None:
        return False
    table = named_table(content, "the content", ("item", "area"), 1)
    return any(
        text not in _NOTHING
        for column in _enemy_columns(table.table.names)
        for text in table.texts(column, required=False)
    )


@dataclass(frozen=True, eq=False)
class _Sheet:
    """A table of items' properties.

    Attributes:
        rows: That of each of the bank's items.
        is_stored: It came with the bank, which may since have lost an item that it names.
    """

    table: NamedTable
    rows: Sequence[int]
    is_stored: bool = False

    def values(self, name: str) -> list[Sequence[str]]:
        texts = self.table.texts(name, required=False)
        return [[v for v in _SEVERAL.split(texts[row]) if v not in _NOTHING] for row in self.rows]

    def enemies(self, names: Sequence[str]) -> Iterator[tuple[int, int]]:
        """The pairs of positions among the bank's `names`, the lower first."""
        columns = _enemy_columns(self.table.table.names)
        # An item that is listed, but is not in the bank, has the position -1.
        position = {name.casefold(): -1 for name in self.table.texts("item")}
        position |= {name.casefold(): item for item, name in enumerate(names)}
        position |= {name: item for item, name in enumerate(names)}
        for item, cell in chain.from_iterable(enumerate(self.values(name)) for name in columns):
            for name in _enemy_names(cell, position):
                if (other := position.get(name, position.get(name.casefold()))) is None:
                    if self.is_stored or parse_value(name) in BLANKS:
                        continue
                    raise self.table.error(
                        self.rows[item],
                        f"has the enemy {name!r}, which is no item. List enemies by name, parted "
                        "by |.",
                    )
                if other not in (-1, item):
                    yield min(item, other), max(item, other)


def _given_sheet(source: SideSource | Table, bank: AnyBank) -> _Sheet:
    table = named_table(source, "the content", ("item", "area"), 1)
    listed = table.texts("item")
    if twice := repeats(listed):
        raise table.table.error(f"{listing(twice)} has more than one row.", twice)
    found = match_names(bank.names, listed)
    row_of = {name: row for row, name in enumerate(listed)}
    if absent := [name for name in bank.names if name not in found]:
        raise table.table.error(
            f"it has no row for the bank's items {listing(absent)}. Items are matched by name.",
            absent,
        )
    return _Sheet(table, [row_of[found[name]] for name in bank.names])


def _stored_sheet(bank: Bank) -> _Sheet:
    frame = pd.DataFrame([{**item.properties, "item": item.name} for item in bank.items])
    table = NamedTable(frame, "the bank's item properties", ("item",))
    return _Sheet(table, range(len(frame)), is_stored=True)


class Content:
    """What is known of each of a bank's items, in the bank's order.

    A property comes from the table that is given, or else from the bank. Enemies come from both.
    """

    def __init__(self, source: SideSource | Table | None, bank: AnyBank) -> None:
        self.bank, self.is_given = bank, source is not None
        self.sheets = [] if source is None else [_given_sheet(source, bank)]
        if isinstance(bank, Bank) and any(item.properties for item in bank.items):
            self.sheets.append(_stored_sheet(bank))
        self.properties: list[str] = []
        built_in = ["item", "skill"] if trait_of(bank).skills else ["item"]
        for names in (*(sheet.table.table.names for sheet in self.sheets), built_in):
            known = match_names(names, self.properties)
            self.properties += [name for name in names if name not in known]

    def _sheet_with(self, name: str) -> _Sheet | None:
        return next((sheet for sheet in self.sheets if sheet.table.has(name)), None)

    def values(self, name: str) -> list[Sequence[str]]:
        """Each item's values of a property: none, one, or several parted by | or ;."""
        if name.casefold() == "item":
            return [[item] for item in self.bank.names]
        if sheet := self._sheet_with(name):
            return sheet.values(name)
        assert isinstance(self.bank, SkillBank)
        return [item.skills for item in self.bank.items]

    def amounts(self, name: str) -> Floats:
        """Each item's amount of a property that is added up, such as its minutes."""
        if (sheet := self._sheet_with(name)) is None:
            raise InputError(f"The blueprint asks for a total of {name}, which is not a number.")
        amounts: Floats = sheet.table.numbers(name)[list(sheet.rows)]
        if isinstance(self.bank, Bank):  # an item that goes on no test needs no amount
            amounts[np.isnan(amounts) & ~self.bank.for_everyone] = 0
        if odd := np.flatnonzero(~(amounts >= 0)).tolist():
            raise sheet.table.error(
                sheet.rows[odd[0]],
                f"needs a number of 0 or more under {name}, to add up. It is the item "
                f"{self.bank.names[odd[0]]}.",
            )
        return amounts

    def enemies(self) -> list[tuple[int, int]]:
        """The pairs of items, by position, that may not be in one test."""
        return sorted({pair for sheet in self.sheets for pair in sheet.enemies(self.bank.names)})


def read_constraints(
    bank: AnyBank, blueprint: SideSource | None, content: SideSource | Table | None
) -> Requirements:
    """What a blueprint, and the items' enemies, require of every test."""
    known = Content(content, bank)
    required = Requirements(
        [] if blueprint is None else list(_read_blueprint(blueprint, known)), known.enemies()
    )
    if content is not None and blueprint is None and not any(known.sheets[0].enemies(bank.names)):
        raise InputError(
            f"{option('content')} has no effect without a {option('blueprint')}, or a column named "
            "enemies."
        )
    return required


def _as_rows(bounds: Mapping[Any, Any]) -> pd.DataFrame:
    """A blueprint's table, from {property: {value: (min, max)}}.

    A pair alone has no value, and a number is exact.
    """
    rows = []
    for name, by_value in bounds.items():
        if not isinstance(by_value, Mapping):
            by_value = {None: by_value}
        for value, ends in by_value.items():
            pair = tuple(ends) if pd.api.types.is_list_like(ends) else (ends, ends)
            if len(pair) != 2:
                raise InputError(
                    f"the blueprint: the bounds of {name} must be (min, max), not {ends!r}."
                )
            rows.append((name, value, *pair))
    return pd.DataFrame(rows, columns=["property", "value", "min", "max"], dtype=object)


def _is_remark(table: NamedTable, column: str) -> bool:
    if is_remark(column) and not column.startswith("Unnamed"):
        return True
    has_numbers = any(isinstance(value, float) for value in values_in(table, column))
    return not (column.casefold().startswith("val") or has_numbers or holds_settings(table, column))


def _code(text: str) -> str:
    """A value as it is compared: 1.0 is 1, as a spreadsheet may write it, but 1.10 is not 1.1."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", plain_label(text)).upper()


def _read_blueprint(source: SideSource, content: Content) -> Iterator[Constraint]:
    table = named_table(
        _as_rows(source) if isinstance(source, Mapping) else source,
        "the blueprint",
        ("property",),
        1,
    )
    known = ("property", "value", "min", "max")
    if odd := [
        n for n in table.table.names if n.casefold() not in known and not _is_remark(table, n)
    ]:
        raise table.table.error(
            f"its columns must be named {', '.join(known)}, not {listing(odd)}. If that is "
            f"only a remark, {how_to_set_aside(odd[0])}."
        )
    values = table.texts("value", required=False) if table.has("value") else [""] * len(table.rows)
    rows = zip(
        table.texts("property"), values, table.numbers("min"), table.numbers("max"), strict=True
    )
    for row, (given, value, least, most) in enumerate(rows):
        name = match_names([given], content.properties).get(given)
        if name is None:
            if content.is_given:
                hint = "Check its spelling."
            elif is_offered("content"):
                hint = f"Give the items' properties with {option('content')}."
            else:
                hint = "Give it a column in the table of items."
            raise table.error(
                row,
                f"has the property {given!r}, but the items have "
                f"{listing(content.properties, 12)}. {hint}",
            )
        if np.isnan(least) and np.isnan(most):
            raise table.error(row, "has neither a min nor a max.")
        least, most = float(np.nan_to_num(least)), np.inf if np.isnan(most) else float(most)
        if not 0 <= least <= most:
            raise table.error(row, "needs a min of 0 or more that is not above its max.")
        for label, amounts in _amounts(table, row, content, name, value):
            if not label.startswith("total ") and (least % 1 or (most < np.inf and most % 1)):
                raise table.error(
                    row, "counts items, so its min and max must be whole numbers, not shares."
                )
            yield Constraint(name, label, amounts, least, most)


def _amounts(
    table: NamedTable, row: int, content: Content, name: str, value: str
) -> Iterator[tuple[str, Floats]]:
    """What each item adds to each of the sums that one row of a blueprint bounds."""
    members: dict[Any, tuple[str, list[int]]] = {}
    for item, texts in enumerate(content.values(name)):
        for text in texts:
            members.setdefault(_code(text), (text, []))[1].append(item)
    wanted = _code(value)
    if wanted in members:
        members = {wanted: members[wanted]}
    elif wanted in _TOTAL:
        yield f"total {name}", content.amounts(name)
        return
    elif not value and all(isinstance(parse_value(key), float) for key in members):
        raise table.error(
            row,
            f"has no value, and {name} holds numbers. Write total to bound their sum, or each to "
            "bound the count of each one.",
        )
    elif value and wanted not in _EACH:
        choices = listing(text for text, _ in members.values())
        raise table.error(row, f"has the {name} {value!r}, which no item has. They have {choices}.")
    elif unclear := [text for text, _ in members.values() if parse_value(text) in BLANKS]:
        raise table.error(
            row,
            f"bounds each {name}, but {listing(unclear)} may be a value or a blank. Clear those "
            "cells, or give each value its own row.",
        )
    check_size(len(members), len(content.bank.names))
    for text, items in members.values():
        yield f"{name} {text}", np.isin(np.arange(len(content.bank.names)), items).astype(float)
