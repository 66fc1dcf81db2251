"""Items' statuses and properties, as the columns of a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ogive.core.errors import listing
from ogive.core.options.values import SideSource
from ogive.io.side_tables.common import named_table
from ogive.io.side_tables.spare_columns import is_remark, plain_heading
from ogive.io.tables.sources import NamedTable
from ogive.irt.bank import BankItem, Status

_PREFIX = "property_"
# These need no prefix in a table of parameters.
_CONTENT = r"area|domain|strand|topic|standard|passage|enem(y|ies)"
# Banks get shared, so they never take these in.
_KEYS = r"(answer)?key|(correct|right)?(answer|option|response)|correct"
_STATUSES: dict[str, Status] = {
    **dict.fromkeys(("active", "operational"), "active"),
    **dict.fromkeys(("fieldtest", "pretest", "pilot"), "field test"),
    **dict.fromkeys(("retired", "inactive"), "retired"),
}
# What a calibration says of an estimate, under the same heading.
_OF_ESTIMATES = (
    r"|estimated|anchored|steadied|extrapolated|notestimable|noresponses|m(in|ax)imumscore|"
    r"spansanunusedcategory"
)


def property_columns(items: Sequence[BankItem]) -> dict[str, list[str]]:
    """A column for each property that any of the items has."""
    names = dict.fromkeys(name for item in items for name in item.properties)
    return {_PREFIX + name: [item.properties.get(name, "") for item in items] for name in names}


def _has_prefix(heading: str) -> bool:
    return heading.casefold().startswith(_PREFIX) and len(heading) > len(_PREFIX)


def without_properties(table: NamedTable) -> NamedTable:
    """The table without the columns that call themselves properties, which may hold numbers."""
    kept = [n for n, heading in enumerate(table.table.names) if not _has_prefix(heading)]
    if len(kept) == len(table.table.names):
        return table
    frame = table.table.frame.iloc[:, kept]
    return NamedTable(replace(table.table, frame=frame), table.table.source, ["item"])


def _by_item(table: NamedTable, column: str, texts: Sequence[str]) -> dict[str, str]:
    """Each item's text, which may stand in any or all of its rows."""
    found: dict[str, str] = {}
    for row, (name, text) in enumerate(zip(table.texts("item"), texts, strict=True)):
        found[name] = found.get(name) or text
        if text and text != found[name]:
            raise table.error(row, f"has another {column} than the item's earlier row. Keep one.")
    return found


def read_statuses(table: NamedTable, *, is_strict: bool = False) -> dict[str, Status]:
    """By item. Unless strict, a column without any status is taken to be about something else."""
    if not table.has("status"):
        return {}
    texts = table.texts("status", required=False)
    statuses = [_STATUSES.get(plain_heading(text), "") for text in texts]
    if not (is_strict or any(statuses)):
        return {}
    for row, (text, status) in enumerate(zip(texts, statuses, strict=True)):
        if not status and not re.fullmatch(_OF_ESTIMATES, plain_heading(text)):
            raise table.error(row, f"has the status {text!r}. Write active, field test or retired.")
    found = _by_item(table, "status", statuses)
    return {name: _STATUSES[plain_heading(text)] for name, text in found.items() if text}


def read_properties(
    table: NamedTable, columns: Sequence[str] | None = None
) -> dict[str, dict[str, str]]:
    """By item, the texts of these columns; by default, of those that are plainly content."""
    if columns is None:
        names = table.table.names
        columns = [n for n in names if _has_prefix(n) or re.fullmatch(_CONTENT, plain_heading(n))]
    properties: dict[str, dict[str, str]] = {}
    for column in columns:
        heading = column[len(_PREFIX) :] if _has_prefix(column) else column
        for item, text in _by_item(table, heading, table.texts(column, required=False)).items():
            properties.setdefault(item, {})[heading] = text
    return properties


def read_content(
    source: SideSource,
) -> tuple[Mapping[str, Status], Mapping[str, Mapping[str, str]], list[str]]:
    """The statuses and properties in a table of content, and notes."""
    table = named_table(source, "the content", ("item", "area"), 1)
    names = [name for name in table.table.names if name.casefold() not in ("item", "status")]
    aside = [n for n in names if is_remark(n) or re.fullmatch(_KEYS, plain_heading(n))]
    statuses = read_statuses(table, is_strict=True)
    columns = [name for name in names if name not in aside]
    if not (statuses or columns):
        raise table.table.error("it has no column of content beside item, such as topic.")
    properties = read_properties(table, columns) or {name: {} for name in statuses}
    notes = [f"Keys and remarks stay out of a bank, since banks get shared: {listing(aside)}."]
    return statuses, properties, notes if aside else []
