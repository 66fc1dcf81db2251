"""Picking the item columns out of a table, and reading their cells."""

from collections.abc import Iterable

import pandas as pd

from ogive.data import roles
from ogive.data.codes import (
    check_outer_rows,
)
from ogive.data.columns import (
    BLANKS,
    Column,
    Value,
    parse_value,
    read_column,
    read_listed,
)
from ogive.data.keys import Key, KeyedItem, refuse_unkeyed
from ogive.data.layout import Layout
from ogive.data.ratings import Scale, parse_orders, rated, words_of
from ogive.data.table import Table, match_names, select_names
from ogive.errors import listing


def item_columns(
    table: Table, layout: Layout, key: Key, set_aside: set[str]
) -> tuple[dict[str, Column], dict[str, Scale]]:
    """The items, and the scale of each that is rated in words."""
    names = list(table.items or table.names)
    if layout.items is not None:
        names = select_names(layout.items, names, "items", table.source)
    if layout.exclude is not None:
        set_aside = {
            *set_aside,
            *select_names(layout.exclude, table.names, "exclude", table.source),
        }
    names = [name for name in names if name not in set_aside]
    if layout.known_items is not None:
        known = set(match_names(layout.known_items, names).values())
        if not known:
            raise table.error(
                f"none of the columns ({listing(names)}) is an item of the bank "
                f"({listing(layout.known_items)}). Items are matched by name."
            )
        names = [name for name in names if name in known]
    stated = any(own is not None for own in (layout.items, layout.known_items, table.items))
    if not stated:
        names = [
            name
            for name in names
            if name in key
            or not (
                (key and roles.is_field_name(name)) or roles.is_long_identifier(table.columns[name])
            )
        ]
    missing, orders = missing_codes(layout.missing), parse_orders(layout.order)
    columns, scales, blanks = dict[str, Column](), dict[str, Scale](), BLANKS - words_of(orders)
    for name in names:
        own_blanks = (blanks - key[name] if name in key else blanks) | missing
        labelled = table.value_labels.get(name, {})
        own_blanks |= {
            parse_value(code) for code in labelled if parse_value(labelled[code]) in missing
        }
        if table.listed:  # a row without an answer shows that the item was given, and omitted
            omits = name in key and layout.omitted != "missing"
            columns[name], own_orders = (
                read_listed(name, table.listed, () if omits else own_blanks),
                orders,
            )
        else:
            cells = table.columns[name]
            columns[name] = read_column(name, cells, own_blanks)
            in_order = (
                isinstance(cells.dtype, pd.CategoricalDtype)
                and cells.dtype.ordered
                and columns[name].is_text
            )
            own_orders = orders or (
                [list(map(str, cells.cat.categories))]
                if in_order and not roles.is_field_name(name)
                else []
            )
        if words := (layout.words or {}).get(name):
            own_orders = [
                own for own in own_orders if set(own) == set(words.values())
            ] or own_orders
        if own_orders and name not in key:
            columns[name], scale = rated(columns[name], own_orders)
            scales |= {name: scale} if scale else {}
    if layout.pivots is not None:
        return columns, scales
    if not table.listed:
        check_outer_rows(table, list(columns.values()))
    if not stated:
        columns = _without_fields(table, columns, key)
    if not columns and len(table.names) == 1:
        raise table.error("the table has only one column. Name its separator with --separator.")
    if not any(len(column.rows) for column in columns.values()):
        raise table.error(
            f"no column holds scores (the columns are {listing(table.names)}). Raw answers need "
            "--key, and ratings in words need --order."
        )
    if orders and not scales:
        raise table.error(f"no column holds the words of --order ({listing(orders[0])}).")
    return columns, {name: scales[name] for name in columns if name in scales}


def _without_fields(table: Table, columns: dict[str, Column], key: Key) -> dict[str, Column]:
    others = [
        column
        for name, column in columns.items()
        if name not in key and not roles.is_identifier(column, len(table.frame))
    ]
    if key:
        keyed = {name: KeyedItem(columns[name], key[name]) for name in columns if name in key}
        refuse_unkeyed(table, keyed, others)
        return {name: item.answers for name, item in keyed.items()}
    numeric = roles.number_columns(others)
    roles.refuse_non_items(table, numeric)
    return {column.name: column for column in numeric}


def missing_codes(missing: object) -> frozenset[Value]:
    if missing is None:
        return frozenset()
    if isinstance(missing, str):
        missing = missing.split(",")
    return frozenset(map(parse_value, missing if isinstance(missing, Iterable) else [missing]))
