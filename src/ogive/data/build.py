"""From a table of cells to checked `Responses`. Every input passes through here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, listing, refuse_options, require_choice
from ogive.data import persons
from ogive.data.answers.questions import RATING
from ogive.data.choosing import roles
from ogive.data.choosing.belonging import ITEM_BY_CORRELATION
from ogive.data.choosing.candidates import missing_codes
from ogive.data.choosing.item_columns import item_columns
from ogive.data.choosing.roles import Role, RoleName, named_role
from ogive.data.columns import grouped_number, read_labels, read_numbers, thousands_or_decimals
from ogive.data.layout import Layout
from ogive.data.naming import match_names, matching_names, select_name, select_names, split_patterns
from ogive.data.responses import Responses, check_width
from ogive.data.scoring.blanks import JUDGMENT, BlankRules
from ogive.data.scoring.item_scores import score_items
from ogive.data.scoring.keys import (
    DROPPED,
    OPINION,
    Key,
    by_item,
    key_of_pairs,
    match_key,
    right_answers,
)
from ogive.data.scoring.points import check_totals
from ogive.data.scoring.versions import check_versions
from ogive.data.table import Table, with_labels
from ogive.numerics.arrays import Floats

_NAMING_A_COLUMN: tuple[RoleName, ...] = ("id", "weights", "frequencies", "booklet")


def build_responses(table: Table, layout: Layout) -> Responses:
    """The table's items as checked scores, with its other columns as person fields."""
    check_width(len(table.frame.columns), table.source)
    require_choice("repeats", layout.repeats, persons.REPEATS)
    require_choice("versions", layout.versions, ("same",))
    table, is_chunk = table.with_distinct_names(), layout.pivots is not None
    named = _named_columns(table, layout)
    if table.frame.empty:
        raise table.error("there are no rows of responses.")
    table, key = _with_key(table, layout)
    aside = _set_aside_by_key(layout, key)
    taken = aside | _taken_roles(table, layout, named)
    excluded = [name for name, role in taken.items() if role.is_excluded or name in aside]
    layout, key = _with_rules_of_key(layout, key, taken)
    if id_field := id_column(table, layout):
        table, of_persons = _with_one_row_each(table, layout, id_field)
        taken = of_persons | taken if "id" in named else taken | of_persons
    elif layout.repeats in ("first", "last") and layout.known_items is None:
        raise table.error(
            f"{Fix(repeats=layout.repeats)} needs the persons' ids. Name them with {option('id')}."
        )
    items, found = item_columns(table, layout, key, taken)
    fields = [name for name in table.columns if name not in items and name != id_field]
    version = named.get("booklet") or _version_field(table, fields)
    scores = score_items(table, layout, items, key, _forms(table, key, version))
    data = Responses(
        answers=scores.matrix,
        items=scores.names,
        persons=persons.person_names(table, id_field),
        fields=_fields(table, fields),
        source=table.source,
        place=table.place,
        id_field=id_field,
        excluded=tuple(excluded if layout.items is None else fields),
        items_were_inferred=layout.items is None
        and layout.known_items is None
        and table.items is None,
        weights=_weights(table, named, is_chunk),
        weights_are_counts="frequencies" in named,
        categories=scores.categories,
        reversed=scores.pivots,
        is_chunk=is_chunk,
        missing_codes=missing_codes(layout),
        keyed=scores.keyed,
        own_scales=scores.own_scales,
        coding=scores.coding,
        blank_rules=_blank_rules(table, layout, key, named.get("booklet"), version),
        labels={name: table.labels[name] for name in scores.names if name in table.labels},
        category_labels=scores.category_labels,
        roles=found | {name: Role("layout", what) for name, what in table.absorbed.items()},
        export=table.export.product if table.export else None,
        notes=_notes(table, layout, key, found, [*scores.notes, *_aside_notes(aside)]),
    )
    is_mapped = any(entry.question for entry in key)
    if version and not (is_chunk or is_mapped or layout.versions or _is_split(layout, version)):
        is_known = bool(table.export and table.export.version)
        if is_known or layout.known_items is None:
            check_versions(data, version, is_known)
    return data


def _named_columns(table: Table, layout: Layout) -> dict[RoleName, str]:
    """The columns that options such as `id` name, by the option."""
    named = {
        option_name: select_name(name, list(table.columns), option_name, table.source)
        for option_name in _NAMING_A_COLUMN
        if (name := getattr(layout, option_name)) is not None
    }
    if needed := [table.doubled[name] for name in named.values() if name in table.doubled]:
        raise table.doubled_error(needed)
    return named


def _taken_roles(table: Table, layout: Layout, named: Mapping[RoleName, str]) -> dict[str, Role]:
    """The roles that options give, by column."""
    every_name = [*table.names, *table.absorbed]
    excluded = select_names(layout.exclude or (), every_name, "exclude", table.source)
    taken = dict.fromkeys(excluded, named_role("field", "exclude"))
    asked_for = list(match_names(layout.fields, table.names).values())
    if layout.items is None and layout.known_items is None:  # else a pattern may take in items
        asked_for += matching_names([p for p in layout.fields if p != "*"], table.names)[0]
    for name in asked_for:
        taken[name] = Role("field", "an option names it")
    return taken | {name: named_role(role, role) for role, name in named.items()}


def id_column(table: Table, layout: Layout) -> str | None:
    """The column that names the persons."""
    named = _named_columns(table, layout)
    if "id" in named or layout.pivots is not None:
        return named.get("id")
    items = [
        *split_patterns(layout.items or (), table.names),
        *(layout.known_items or ()),
        *(entry.item for entry in layout.key or ()),
    ]
    others = {*named.values(), *match_names([*items, *layout.fields], table.names).values()}
    others.update(table.items or ())
    return persons.id_by_name(table, others) or persons.id_by_place(table, others)


def _with_one_row_each(
    table: Table, layout: Layout, id_field: str
) -> tuple[Table, dict[str, Role]]:
    """The rows that count; and the roles of the id, and of any column that numbers its repeats."""
    table = persons.without_empty_rows(table, id_field)
    found = {
        id_field: Role("id", "by its name" if roles.is_id_name(id_field) else "it names the rows")
    }
    if layout.pivots is not None:
        return table, found
    if layout.repeats:
        ids = persons.person_names(table, id_field)
        if numbering := persons.numbering_column(table, ids, id_field):
            found[numbering] = Role("field", "it tells each person's rows apart")
    if (rows := persons.rows_to_keep(table, id_field, layout.repeats_rule)) is None:
        return table, found
    note = persons.repeats_note(layout.repeats, len(table.frame) - len(rows))
    return replace(table.take(rows), notes=[*table.notes, note]), found


def _notes(
    table: Table, layout: Layout, key: Key, found: Mapping[str, Role], of_scores: Sequence[str]
) -> tuple[str, ...]:
    notes = [*table.notes, *of_scores]
    if unlike := [name for name, role in found.items() if role == ITEM_BY_CORRELATION]:
        notes.append(
            f"Set apart from the other items, but like them in the data: {listing(unlike)}."
        )
    totals = table.export and table.export.totals
    excluded = {name for name, role in found.items() if role.is_excluded}
    # Under the user's own key, the file's totals may rightly differ.
    if totals and not layout.key and totals.column not in excluded:
        notes += filter(None, [check_totals(table, right_answers(key))])
    return tuple(notes)


def _with_key(table: Table, layout: Layout) -> tuple[Table, Key]:
    """The user's key, or else the file's own. Under a key, a quiz's answers replace its marks."""
    export = table.export
    if not layout.key:
        pairs = export.key.items() if export and layout.key is None else ()
        return table, key_of_pairs(pairs, table.source)
    key = match_key(table, layout.key)
    if export and (raw := [name for name in right_answers(key) if name in export.answers]):
        frame = table.frame.set_axis(table.names, axis=1)
        frame = frame.assign(**{name: export.answers[name].array for name in raw})
        table = replace(table, frame=frame)
    return table, key


def _set_aside_by_key(layout: Layout, key: Key) -> dict[str, Role]:
    """The columns that the key leaves out of the score.

    An opinion is an item only if the user, or a bank, names it.
    """
    reasons = {DROPPED: "the key drops it"}
    if layout.items is None and layout.known_items is None:
        reasons[OPINION] = "the key calls it an opinion"
    return {
        entry.item: Role("field", reasons[entry.marking])
        for entry in key
        if entry.marking in reasons
    }


def _aside_notes(aside: Mapping[str, Role]) -> list[str]:
    named = listing(f"{name} ({role.reason})" for name, role in aside.items())
    return [f"Left out: {named}."] if aside else []


def _with_rules_of_key(layout: Layout, key: Key, taken: Mapping[str, Role]) -> tuple[Layout, Key]:
    """The layout with what the key adds to it, and the entries that mark answers.

    The key's ratings become scales, and its rule for skips the default. The rest is marked.
    """
    ratings = by_item([entry for entry in key if entry.marking in (RATING, OPINION)])
    scales = {
        item: {entry.text: entry.points for entry in entries}
        for item, entries in ratings.items()
        if item not in taken
    }
    coding = replace(layout.coding, scales={**scales, **layout.coding.scales})
    marked = [entry for entry in key if entry.marking not in (RATING, OPINION, DROPPED)]
    omitted = layout.omitted or (marked[0].omitted if marked and not layout.scoring else None)
    return replace(layout, coding=coding, omitted=omitted), marked


def _version_field(table: Table, fields: Sequence[str]) -> str | None:
    if table.export and table.export.version:
        return table.export.version
    return next(filter(roles.is_booklet_name, fields), None)


def _is_split(layout: Layout, version: str) -> bool:
    """Whether every item is calibrated version by version."""
    return any(
        spec.replace(" ", "").casefold() == f"*:{version}".replace(" ", "").casefold()
        for spec in layout.split
    )


def _forms(table: Table, key: Key, version: str | None) -> pd.Series | None:
    """Each row's form, if the key differs by form."""
    if not any(entry.form for entry in key):
        return None
    if version is None:
        raise table.error(
            "the key differs by form, so the data must say which form each person had. Name that "
            f"column with {option('booklet')}."
        )
    return read_labels(table.columns[version])


def _fields(table: Table, names: list[str]) -> pd.DataFrame:
    cells = {name: table.columns[name].array for name in names}
    fields = pd.DataFrame(cells, pd.RangeIndex(len(table.frame)), copy=False)
    for name in table.value_labels.keys() & set(names):
        fields[name] = with_labels(fields[name], table.value_labels[name])
    return fields


def _weights(table: Table, named: Mapping[RoleName, str], is_chunk: bool) -> Floats | None:
    if "weights" in named and "frequencies" in named:
        raise InputError(f"Give {option('weights')} or {option('frequencies')}, not both.")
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
    table: Table, layout: Layout, key: Key, booklet: str | None, version: str | None
) -> BlankRules | None:
    """How blanks among raw answers are to be scored; None if they are simply not given.

    booklet: the column that the user named. version: that, or one with such a name.
    """
    require_choice("scoring", layout.scoring, (JUDGMENT,))
    if layout.scoring:
        refuse_options(str(Fix(scoring=JUDGMENT)), omitted=layout.omitted)
    omitted, not_reached = layout.scoring or layout.omitted, layout.not_reached
    if not key:
        if omitted or not_reached or layout.outside_booklet or booklet:
            raise InputError(
                f"{option('scoring')}, {option('omitted')}, {option('not_reached')}, "
                f"{option('outside_booklet')} and {option('booklet')} apply to raw answers with "
                f"{option('key')}. In scored data a blank means that the item was not given; for "
                f"a population per booklet, use {option('group')}."
            )
        return None
    if table.listed:
        refuse_options(
            "long data",
            scoring=layout.scoring,
            not_reached=not_reached,
            outside_booklet=layout.outside_booklet,
            booklet=None if any(entry.form for entry in key) else booklet,
        )
        require_choice("omitted", layout.omitted, ("wrong", "missing"))
        return None
    if table.export and table.export.all_given:
        omitted = omitted or "wrong"
    if any(entry.question for entry in key):  # scrambled forms share no last item
        not_reached = not_reached or omitted or "wrong"
    return BlankRules(omitted, not_reached, layout.outside_booklet, version, layout.booklets or {})
