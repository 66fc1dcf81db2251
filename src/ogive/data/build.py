"""From a table of cells to checked `Responses`. Every input passes through here."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ogive.arrays import Floats
from ogive.data import roles
from ogive.data.blanks import JUDGMENT, BlankRules
from ogive.data.codes import (
    check_stray_codes,
    check_whole_numbers,
    parse_categories,
)
from ogive.data.columns import (
    Column,
    grouped_number,
    read_labels,
    read_numbers,
    thousands_or_decimals,
)
from ogive.data.item_columns import item_columns, missing_codes
from ogive.data.keys import KeyedItem, check_right_answers, match_key
from ogive.data.layout import Layout
from ogive.data.matrix import ScoreMatrix
from ogive.data.ranges import code_ranges
from ogive.data.ratings import Scale
from ogive.data.responses import Responses, check_width
from ogive.data.table import Names, Table, match_names, select_name, select_names, with_labels
from ogive.errors import InputError, listing, refuse_options, require_choice

MOST_RESPONSES = 2**31 - 1


def build_responses(table: Table, layout: Layout) -> Responses:
    check_width(len(table.frame.columns), table.source)
    named = {
        option: select_name(name, list(table.columns), option, table.source)
        for option in ("id", "weights", "frequencies", "booklet")
        if (name := getattr(layout, option)) is not None
    }
    if table.frame.empty:
        raise table.error("there are no rows of responses.")
    key = match_key(table, layout.key) if layout.key else {}
    categories = None if layout.categories is None else parse_categories(layout.categories)
    set_aside = {*named.values(), *match_names(layout.fields, table.names).values()}
    columns, scales = item_columns(table, layout, key, set_aside)
    if (
        categories is None
        and len(scales) == len(columns)
        and len(sizes := set(map(len, scales.values()))) == 1
    ):
        categories = 0, sizes.pop() - 1

    several = len(set(map(tuple, scales.values()))) > 1
    keyed = {name: KeyedItem(column, key[name]) for name, column in columns.items() if name in key}
    scored = [column for name, column in columns.items() if name not in key]
    is_chunk = layout.pivots is not None
    if not is_chunk:
        check_right_answers(table, keyed)
    for column in scored:
        check_whole_numbers(table, column, categories)
    if categories is None and layout.known_items is None and not is_chunk:
        check_stray_codes(table, [column for column in scored if column.name not in scales])

    by_judgment = JUDGMENT in (layout.scoring, layout.omitted)
    if by_judgment and keyed and scored:
        raise table.error(
            "--scoring judgment needs a key for every item, and "
            f"{listing(c.name for c in scored)} has none."
        )
    if (pivots := layout.pivots) is None:
        pivots = _pivots(table, scored, layout.reverse, categories)
        pivots = pivots | {name: len(scales[name]) - 1 for name in pivots if name in scales}
    fields = [name for name in table.columns if name not in columns]
    if table.listed:
        named.setdefault("id", table.listed.id_field)
    if (id_field := named.get("id")) is None and not is_chunk:
        id_field = roles.choose_id(table, [f for f in fields if f not in set_aside])
    fields = [name for name in fields if name != id_field]
    return Responses(
        answers=_matrix(table, columns, keyed, pivots),
        items=tuple(columns),
        persons=_person_names(table, id_field),
        fields=_fields(table, fields),
        source=table.source,
        place=table.place,
        id_field=id_field,
        excluded=tuple(
            fields
            if layout.items is not None
            else select_names(layout.exclude or (), table.names, "exclude", table.source)
        ),
        items_were_inferred=layout.items is None
        and layout.known_items is None
        and table.items is None,
        weights=_weights(table, named, is_chunk),
        weights_are_counts="frequencies" in named,
        categories=categories,
        reversed=pivots,
        is_chunk=is_chunk,
        missing_codes=missing_codes(layout.missing),
        keyed=keyed,
        own_scales=dict.fromkeys(keyed, "0..2" if by_judgment else "0..1")
        | {name: f"{own[0]}..{own[-1]}" for name, own in scales.items() if several},
        blank_rules=_blank_rules(table, layout, named.get("booklet"), fields),
        labels={name: table.labels[name] for name in columns if name in table.labels},
        category_labels=_category_labels(table, columns, scales, pivots),
    )


def _fields(table: Table, names: list[str]) -> pd.DataFrame:
    fields = table.frame.set_axis(list(table.columns), axis=1)[names].reset_index(drop=True)
    for name in table.value_labels.keys() & set(names):
        fields[name] = with_labels(fields[name], table.value_labels[name])
    return fields


def _category_labels(
    table: Table,
    columns: Mapping[str, Column],
    scales: Mapping[str, Scale],
    pivots: Mapping[str, int],
) -> dict[str, Mapping[int, str]]:
    """By score, so after any reversal."""
    found: dict[str, Mapping[int, str]] = {}
    for name in columns.keys() & {*scales, *table.value_labels}:
        own = dict(enumerate(scales[name])) if name in scales else table.value_labels[name]
        codes = {
            int(code): label
            for code, label in own.items()
            if not isinstance(code, str) and code % 1 == 0
        }
        found[name] = (
            {pivots[name] - code: label for code, label in codes.items()}
            if name in pivots
            else codes
        )
    return found


def _pivots(
    table: Table,
    scored: Sequence[Column],
    reverse: Names | None,
    categories: tuple[int, int] | None,
) -> dict[str, int]:
    """For each reversed item, the sum of the ends of its rating scale."""
    if reverse is None:
        return {}
    names = select_names(reverse, [column.name for column in scored], "reverse", table.source)
    if categories:
        return dict.fromkeys(names, sum(categories))
    used = [column for column in scored if column.numbers]
    ranges = code_ranges([column.numbers for column in used]) if used else []
    return {c.name: sum(ends) for c, ends in zip(used, ranges, strict=True) if c.name in names}


def _matrix(
    table: Table,
    columns: Mapping[str, Column],
    keyed: Mapping[str, KeyedItem],
    pivots: Mapping[str, int],
) -> ScoreMatrix:
    rows = [column.rows for column in columns.values()]
    if sum(map(len, rows)) > MOST_RESPONSES:
        raise table.error(f"there are more than {MOST_RESPONSES:,} responses. Split the file.")
    scores = [
        keyed[name].scores()
        if name in keyed
        else column.recode(value if value in column.numbers else 0 for value in column.values)
        for name, column in columns.items()
    ]
    matrix = ScoreMatrix.from_columns(rows, scores, len(table.frame))
    return matrix.reverse({i: pivots[name] for i, name in enumerate(columns) if name in pivots})


def _person_names(table: Table, id_field: str | None) -> pd.Index:
    names = table.frame.index.to_flat_index()
    if id_field is not None:
        cells = table.columns[id_field]
        names = pd.Index(cells if cells.dtype.kind in "iu" else read_labels(cells))
    elif names.equals(pd.RangeIndex(len(names))) and names.name is None:
        names = pd.RangeIndex(1, len(names) + 1)
    return names.set_names("person")


def _weights(table: Table, named: Mapping[str, str], is_chunk: bool) -> Floats | None:
    if "weights" in named and "frequencies" in named:
        raise InputError("Give --weights or --frequencies, not both.")
    name = named.get("weights") or named.get("frequencies")
    if name is None:
        return None
    cells = table.columns[name]
    weights, is_count = read_numbers(cells), "frequencies" in named
    # Sampling weights are only relative, so it does no harm if all are read 1,000 times too small.
    odd = not is_chunk and grouped_number(cells, ",." if is_count else ",")
    if odd and (is_count or not cells.astype("str").str.count(",").eq(1).all()):
        raise table.error(thousands_or_decimals(name, odd))
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        row = int(bad.argmax())
        raise table.error(
            f"the weight {name} in {table.place(row)} is {cells.iloc[row]!r}. "
            "Every row needs a number that is 0 or more."
        )
    if not weights.any() and not is_chunk:
        raise table.error(f"every weight in {name} is 0.")
    return weights


def _blank_rules(
    table: Table, layout: Layout, booklet: str | None, fields: Sequence[str]
) -> BlankRules | None:
    require_choice("scoring", layout.scoring, (JUDGMENT,))
    if layout.scoring:
        refuse_options("--scoring judgment", omitted=layout.omitted)
    rules = (layout.scoring or layout.omitted, layout.not_reached, layout.outside_booklet)
    if layout.key and table.listed:
        refuse_options(
            "long data",
            scoring=layout.scoring,
            not_reached=layout.not_reached,
            outside_booklet=layout.outside_booklet,
            booklet=booklet,
        )
        require_choice("omitted", layout.omitted, ("wrong", "missing"))
        return None
    if layout.key:
        return BlankRules(
            *rules,
            booklet or next(filter(roles.is_booklet_name, fields), None),
            layout.booklets or {},
        )
    if any(rules) or booklet:
        raise InputError(
            "--scoring, --omitted, --not-reached, --outside-booklet and --booklet apply to raw "
            "answers with --key. In scored data a blank means that the item was not given; for a "
            "population per booklet, use --group."
        )
    return None
