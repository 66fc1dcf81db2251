"""`ogive.read`, and the same reading for the verbs that take raw data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack, cast

from ogive.core.advice import option
from ogive.core.errors import InputError, listing, refuse_options
from ogive.core.options import declaring
from ogive.core.options.functions import with_options
from ogive.core.options.reading import ReadOptions as ReadOptions
from ogive.core.options.values import Names
from ogive.core.progress import announce
from ogive.data.build import build_responses
from ogive.data.choosing.item_columns import check_wildcards
from ogive.data.coding import Coding
from ogive.data.layout import Layout
from ogive.data.long import from_long
from ogive.data.long_layout import earlier_marks, long_columns, refuse_transposed
from ogive.data.naming import matching_names, split_patterns
from ogive.data.rated_rows import as_occasions, with_advice_on_raters
from ogive.data.responses import Responses
from ogive.data.table import Table, only_rows
from ogive.io.side_tables.key_table import read_key
from ogive.io.stops import with_further_stops
from ogive.io.tables.decoding import takes_encoding
from ogive.io.tables.fixed_width import split_strings
from ogive.io.tables.outline import Dialect
from ogive.io.tables.sources import TableSource, load_table

type Data = Responses | TableSource

# A larger table is not read again only to see what else would stop it.
_MOST_CELLS_TO_TRY = 5_000_000


@takes_encoding
@with_options
def read(source: TableSource, **options: Unpack[ReadOptions]) -> Responses:
    """Read and check responses: one row for each person, one column for each item.

    The items are the columns that plainly belong together, and the others become person fields.
    Anything doubtful raises `InputError`, whose `fixes` hold the options that settle it.

    Args:
        source: A CSV, Excel, SPSS, Stata, Parquet or JSON Lines file; a DataFrame; or a 2-D array.
    """
    return as_responses(source, options)


def reading_options(options: Mapping[str, Any]) -> ReadOptions:
    """Those of a verb's options that were given for reading."""
    return cast(ReadOptions, declaring.given(options, ReadOptions))


def _given(options: ReadOptions) -> dict[str, Any]:
    if unknown := options.keys() - declaring.declarations(ReadOptions).keys():
        raise TypeError(f"Unknown option: {listing(sorted(unknown))}.")
    return declaring.given(options, ReadOptions)


def refuse_reading(options: ReadOptions, needed: str) -> None:
    """Refuse any reading option, for a verb that was given no responses to read."""
    refuse_options(f"a run without {option(needed)}", **_given(options))


def split_options(options: ReadOptions) -> tuple[Dialect, dict[str, Any]]:
    """The options on the file, and the others that were given, with any key read."""
    given = _given(options)
    if "key" in given:
        given["key"] = read_key(given["key"])
    return Dialect(*(given.pop(name, None) for name in Dialect.__annotations__)), given


def columns_if_long(
    table: Table, long: Names | None, items: Names | None, has_key: bool = False
) -> list[str] | None:
    """The person, item and score columns, if the table has a row for each response.

    Items that are columns show that the table is not long, unless the user says that it is.
    """
    is_wide = (
        table.items is not None or matching_names(() if items is None else items, table.names)[0]
    )
    return None if is_wide and long is None else long_columns(table, long, has_key)


@dataclass(frozen=True, kw_only=True)
class Purpose:
    """What a verb knows about the responses that it is about to read.

    Attributes:
        fields: Columns that its other options name.
        split: Its option `split`, as a list.
        known_items: A bank's. No other column is then an item.
        coding: The rules by which a bank's responses were scored.
        wanted: Lists of names or globs that pick the items, unless the options do.
        facets: The columns of a table of ratings, whose persons have a row for each occasion.
        offers_facets: The verb has that option, but it was not given.
    """

    fields: Sequence[str | None] = ()
    split: Sequence[str] = ()
    known_items: Sequence[str] | None = None
    coding: Coding | None = None
    wanted: Iterable[Names] | None = None
    facets: Sequence[str] = ()
    offers_facets: bool = False

    def completed(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The options, with a bank's rules for any that were not given."""
        stored = self.coding or Coding()
        rules = {"repeats": stored.repeats, "versions": stored.versions}
        return {name: rule for name, rule in rules.items() if rule} | dict(given)

    def layout(self, given: Mapping[str, Any]) -> Layout:
        return Layout(
            **given,
            fields=[name for name in self.fields if name],
            split=self.split,
            known_items=self.known_items,
            coding=self.coding or Coding(),
        )


def _as_named(table: Table, given: dict[str, Any]) -> Table:
    """The rows that were asked for, with any string of responses as columns."""
    table = table.with_distinct_names()
    if "rows" in given:
        table = only_rows(table, given.pop("rows"))
    if "string" in given:
        table = split_strings(table, given.pop("string"))
    return table


def prepared_table(table: Table, given: dict[str, Any]) -> Table:
    """The table with a row for each person and a column for each item.

    The options that this uses up are removed from `given`.
    """
    table = _as_named(table, given)
    has_key = bool(given.get("key"))
    if columns := columns_if_long(table, given.pop("long", None), given.get("items"), has_key):
        excluded = matching_names(given.get("exclude", ()), table.names)[0]
        superseded = earlier_marks(table) if has_key else []
        table = from_long(table, columns, given.get("repeats"), excluded, superseded)
    elif table.items is None and not given.keys() & {"items", "key", "id"}:
        refuse_transposed(table)
    return table


def as_responses(data: Data, options: ReadOptions, purpose: Purpose | None = None) -> Responses:
    """Read the data, unless they are read already."""
    dialect, given = split_options(options)
    if isinstance(data, Responses):
        if named := [name for name, value in options.items() if value is not None]:
            raise InputError(
                f"The data are read already: give {listing(named)} to ogive.read instead."
            )
        return data
    announce("Reading")
    table, purpose = load_table(data, dialect), purpose or Purpose()
    try:
        return responses_of(table, given, purpose)
    except InputError as stop:
        whole = stop
        if stop.fixes and table.frame.size <= _MOST_CELLS_TO_TRY:
            whole = with_further_stops(stop, options, partial(_read_again, table, purpose))
        if purpose.offers_facets and "repeats" not in given:
            whole = with_advice_on_raters(whole, table, given.get("id"))
        raise whole from None


def _read_again(table: Table, purpose: Purpose, options: ReadOptions) -> Responses:
    return responses_of(table, split_options(options)[1], purpose)


def responses_of(table: Table, given: dict[str, Any], purpose: Purpose) -> Responses:
    """The responses in a table that is loaded already.

    given: the options that are not about the file, with any key read.
    """
    given = purpose.completed(given)
    if purpose.facets:
        table, long = _as_named(table, given), given.pop("long", None)
        return build_responses(*as_occasions(table, purpose.layout(given), purpose.facets, long))
    table = prepared_table(table, given)
    if purpose.wanted is not None and "items" not in given:
        patterns = [
            pattern for names in purpose.wanted for pattern in split_patterns(names, table.names)
        ]
        given["items"] = matching_names(patterns, table.items or table.names)[0] or None
        check_wildcards(table, patterns, given["items"] or ())
    return build_responses(table, purpose.layout(given))
