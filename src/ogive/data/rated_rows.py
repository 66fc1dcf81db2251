"""A table of ratings, brought to a row for each person and rating occasion."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, listing
from ogive.core.options.values import Names
from ogive.data.build import id_column
from ogive.data.choosing import roles
from ogive.data.columns import read_labels
from ogive.data.layout import Layout
from ogive.data.long import from_long
from ogive.data.long_layout import score_columns
from ogive.data.naming import match_names, matching_names, select_name, split_patterns
from ogive.data.table import Listed, Table
from ogive.numerics.arrays import Ints, one_of_each

_NUMBER = r"[\W_]*(id|no|nr|number|name|code)?"
_LIKE_A_CRITERION = re.compile(
    rf"(?i)(item|criteri(on|a)|trait|category|dimension|aspect|domain|skill|question){_NUMBER}"
)
# In numbers, these could pass for ratings.
_LIKE_AN_OCCASION = re.compile(
    rf"(?i)(task|prompt|topic|essay|script|station|case|day|week|session|round|batch){_NUMBER}"
)
_LIKE_A_MAXIMUM = re.compile(r"(?i)(^|[\W_])(max|maximum|possible)($|[\W_])")
_OCCASION = "\0occasion"
_JUDGED_ROWS = 5000


def as_occasions(
    table: Table, layout: Layout, facets: Sequence[str], long: Names | None
) -> tuple[Table, Layout]:
    """The table with a column for each criterion, and the layout by which to read it."""
    _require_facets(table, facets)
    named = list(match_names([*facets, *layout.fields], table.names).values())
    columns = _named_long(table, long) if long is not None else _long_by_name(table, layout, named)
    if len(columns) == 3:
        table = _with_criteria_as_columns(table, layout, columns, named)
    elif columns:
        layout = replace(layout, items=columns[-1:])
    if len(columns) > 1:
        layout = replace(layout, id=columns[0])
    items = {*matching_names(layout.items or (), table.names)[0], *(layout.known_items or ())}
    items.update(table.items or ())
    occasions = [n for n in table.names if n not in items and _LIKE_AN_OCCASION.fullmatch(n)]
    if (person := id_column(table, replace(layout, fields=named))) is None:
        raise _without_id(table, [name for name in occasions if name not in named])
    fields = [*named, *(name for name in occasions if name != person)]
    return table, replace(layout, id=person, fields=fields, repeats="all")


def _require_facets(table: Table, facets: Sequence[str]) -> None:
    for facet in (name for name in facets if not match_names([name], table.names)):
        like = [n for n in table.names if facet.casefold() in n.casefold()]
        like = like if len(like) > 1 else list(filter(roles.is_rater_name, table.names))
        if len(like) > 1 and roles.is_rater_name(facet):
            raise table.error(
                f"there is no column {facet}, and the raters seem to stand side by side, in "
                f"{listing(like, 4)}. Give each rater's ratings of a person a row of their own, "
                f"under headings such as person, {facet}, score. The column {facet} must say who "
                "it was, and not whether they marked first or second."
            )
        raise table.error(
            f"the facet {facet} needs a column, but the columns are {listing(table.names, 12)}."
        )
    for facet in filter(roles.is_rater_name, facets):
        stem = re.sub(r"\d+", "1", facet.casefold())
        beside = [n for n in table.names if re.sub(r"\d+", "1", n.casefold()) == stem]
        if len(beside) > 1:
            raise table.error(
                f"the raters stand side by side, in {listing(beside, 4)}. Give each rater's "
                "ratings of a person a row of their own, under headings such as person, rater, "
                f"score; then pass {Fix(facets='rater')}."
            )


def _named_long(table: Table, long: Names) -> list[str]:
    names = split_patterns(long, table.names)
    found = [select_name(name, table.names, "long", table.source) for name in names]
    if len(set(found)) != len(found) or len(found) not in (2, 3):
        raise InputError(f"{option('long')} names the person, any criterion, and the rating.")
    return found


def _long_by_name(table: Table, layout: Layout, named: Sequence[str]) -> list[str]:
    """The person, criterion and rating columns; or the only column of ratings; or nothing."""
    excluded = matching_names(layout.exclude or (), table.names)[0]
    if table.items or matching_names(layout.items or (), table.names)[0]:
        return []
    person = id_column(table, replace(layout, fields=named))
    taken = {person, layout.weights, layout.frequencies, *excluded}
    taken.update(name for name in table.names if _LIKE_A_MAXIMUM.search(name))
    scores = [name for name in score_columns(table) if name not in {*taken, *named}]
    others = [name for name in table.names if name not in {*taken, *scores}]
    # Of two, the one that is no facet by name is the criterion.
    criteria = sorted(filter(_LIKE_A_CRITERION.fullmatch, others), key=lambda name: name in named)
    unnamed = [name for name in others if name not in {*named, *criteria}]
    is_long = False
    if person and criteria and scores:
        occasions, ratings = (
            _numbers(table, [person, *named, *more]).max(initial=0) for more in ([], criteria[:1])
        )
        is_long = bool(ratings > occasions)
    if is_long and len(scores) > 1:
        fixes = [Fix(long=f"{person},{criteria[0]},{score}") for score in scores]
        raise table.error(
            f"it has a row for each rating, but that may be any of {listing(scores)}. Name it, as "
            f"in {fixes[0]}; or name the criteria's columns with {option('items')}.",
            fixes=fixes,
        )
    if not is_long and (
        len(scores) != 1 or any(_may_hold_ratings(table, layout, name) for name in unnamed)
    ):
        return []
    if criteria and person is None:
        raise _without_id(table, [name for name in unnamed if _LIKE_AN_OCCASION.fullmatch(name)])
    return [person, criteria[0], *scores] if criteria and person else scores


def _may_hold_ratings(table: Table, layout: Layout, name: str) -> bool:
    if match_names([name], layout.known_items or ()):
        return True
    if roles.is_field_name(name) or _LIKE_AN_OCCASION.fullmatch(name):
        return False
    cells = read_labels(table.columns[name].iloc[:_JUDGED_ROWS])
    is_digits = cells[cells != ""].str.fullmatch(r"-?\d{1,2}([.,]\d+)?")
    return bool(len(is_digits) and is_digits.mean() > 0.5)


def _without_id(table: Table, likely: Sequence[str]) -> InputError:
    fixes = [Fix(id=name) for name in likely[:1]]
    return table.error(
        f"with {option('facets')} a person has several rows. Name the column that says whose they "
        f"are with {fixes[0] if fixes else option('id')}.",
        fixes=fixes,
    )


def _numbers(table: Table, names: Sequence[str]) -> Ints:
    """Each row's number among the combinations of these columns' labels."""
    keys: Ints = np.zeros(len(table.frame), np.int64)
    for name in names:
        numbers, distinct = pd.factorize(table.columns[name], use_na_sentinel=False)
        merged = pd.factorize(read_labels(pd.Series(np.asarray(distinct, object))))[0]
        keys = pd.factorize(keys * len(distinct) + merged[numbers])[0]
    return keys


def _with_criteria_as_columns(
    table: Table, layout: Layout, columns: Sequence[str], named: Sequence[str]
) -> Table:
    """An occasion stands where long data have their person. A repeated rating starts another."""
    person, criterion, score = columns
    table = table.take(np.flatnonzero(table.frame.notna().any(axis=1)))
    if table.frame.empty:
        raise table.error("there are no rows of responses.")
    keys = [person, *(name for name in named if name not in columns)]
    rating = _numbers(table, [*keys, criterion])
    copy = pd.Series(rating).groupby(rating).cumcount().to_numpy()
    occasion: Ints = pd.factorize(_numbers(table, keys) * (copy.max() + 1) + copy)[0]
    numbered = replace(table, frame=table.frame.assign(**{_OCCASION: occasion}))
    excluded = matching_names(layout.exclude or (), table.names)[0]
    wide = from_long(numbered, [_OCCASION, criterion, score], None, excluded)
    rows: Ints = one_of_each(occasion, int(occasion.max()) + 1)
    frame = wide.frame.drop(columns=_OCCASION)
    frame = frame.assign(**{name: table.columns[name].array[rows] for name in keys})
    assert wide.listed
    notes, criteria = list(wide.notes), list(wide.listed.items)
    if layout.known_items is not None:
        known = match_names(criteria, layout.known_items)
        if unknown := [name for name in criteria if name not in known]:
            notes.append(f"Not in the bank, and so not used: {listing(unknown)}.")
    return replace(
        wide,
        frame=frame,
        notes=notes,
        listed=Listed(wide.listed.items, wide.listed.values, person),
        place=lambda row: table.place(int(rows[row])),
        value_labels={name: table.value_labels[name] for name in table.value_labels.keys() & keys},
    )


def with_advice_on_raters(stop: InputError, table: Table, id_name: str | None) -> InputError:
    """The stop, led by the advice to name the facets if persons have several raters."""
    table = table.with_distinct_names()
    raters = list(filter(roles.is_rater_name, table.names))
    if not raters or (id_name and not match_names([id_name], table.names)):
        return stop
    if (person := id_column(table, Layout(id=id_name, fields=raters))) is None:
        return stop
    persons = _numbers(table, [person]).max(initial=0)
    for rater in raters:
        if _numbers(table, [person, rater]).max(initial=0) > persons:
            fix = Fix(facets=rater)
            return table.error(
                f"a person has rows under more than one {rater}. To measure the persons and allow "
                f"for each one's severity, pass {fix}.\n\n"
                f"Otherwise: {str(stop).removeprefix(f'{table.source}: ')}",
                stop.items,
                [fix, *stop.fixes],
            )
    return stop
