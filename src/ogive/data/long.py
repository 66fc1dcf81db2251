"""Long data: a row for each response. No table of persons by items is ever made."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ogive.arrays import Ints, starts_of
from ogive.data.columns import read_labels
from ogive.data.responses import MOST_ITEMS
from ogive.data.roles import is_id_name
from ogive.data.table import Listed, Names, Table, clean_name, select_name
from ogive.errors import InputError, listing

_ITEM_NAMES = ("item", "itemid", "itemname", "question", "questionid")
_SCORE_NAMES = ("score", "itemscore", "response", "resp", "answer", "value", "rating", "correct")


def long_columns(table: Table, given: Names | None) -> list[str] | None:
    """The person, item and score columns, if the user names them or their names say so."""
    if given is not None:
        names = given.split(",") if isinstance(given, str) else list(given)
        found = [select_name(name, table.names, "long", table.source) for name in names]
        if len(set(found)) != 3 or len(found) != 3:
            raise InputError("--long names three columns: the person, the item and the score.")
        return found
    plain = {name: name.casefold().replace("_", "").replace(" ", "") for name in table.names}
    items, scores = (
        [name for name in plain if plain[name] in known] for known in (_ITEM_NAMES, _SCORE_NAMES)
    )
    persons = [name for name in table.names if is_id_name(name) and not name.startswith("Unnamed")]
    if not items or not scores or table.columns[items[0]].is_unique:
        return None
    if len(persons) == len(items) == len(scores) == 1:
        return persons + items + scores
    raise table.error(
        "it seems to have a row for each response. Name the person, item and score among "
        f"{listing(table.names)}, as --long PERSON,ITEM,SCORE; or else name the item columns with "
        "--items."
    )


def _numbered(table: Table, name: str) -> tuple[Ints, pd.Index]:
    """In order of first appearance. Outer spaces make no difference."""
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
    merged, plain = pd.factorize(names.str.lower())
    if len(plain) == len(names):
        return numbers, names
    return merged.astype(np.int32)[numbers], names[np.unique(merged, return_index=True)[1]]


def from_long(table: Table, person: str, item: str, score: str) -> Table:
    """A row for each person, with the columns that are constant for each as fields."""
    if not (filled := table.frame.notna().any(axis=1).to_numpy()).all():
        kept, whole = np.flatnonzero(filled), table
        table = Table(table.frame[filled], table.source, lambda row: whole.place(int(kept[row])))
    if table.frame.empty:
        raise table.error("there are no rows of responses.")
    exact = _numbered(table, person), _numbered(table, item)
    if len(exact[1][1]) > MOST_ITEMS:
        raise table.error(
            f"{item} has more than {MOST_ITEMS:,} values. Are the person and the item swapped?"
        )
    # Letter case makes no difference, unless it is all that keeps two rows apart.
    for fold in (_folded, lambda *same: same):
        (persons, ids), (items, names) = (fold(*own) for own in exact)
        keys = items.astype(np.int64) * len(ids) + persons
        order = np.argsort(keys)
        if not len(twice := order[1:][np.diff(keys[order]) == 0]):
            break
    else:
        pairs = (f"{ids[persons[row]]} on {names[items[row]]}" for row in twice[:1000])
        raise table.error(
            f"a person has more than one row for an item: {listing(dict.fromkeys(pairs), 5)} (see "
            f"{table.place(int(twice[0]))}). Keep one, or give repeated sittings ids of their own.",
            dict.fromkeys(names[items[twice]]),
        )
    del keys
    fields = {person: ids}
    for name in (name for name in table.names if name not in (person, item, score)):
        numbers = pd.factorize(table.columns[name])[0]
        some, known = np.empty(len(ids), np.intp), np.flatnonzero(numbers >= 0)
        some[persons], some[persons[known]] = np.arange(len(persons)), known
        if (numbers[some][persons[known]] == numbers[known]).all():
            fields[name] = pd.Index(table.columns[name].iloc[some])
    cells, values = pd.factorize(table.columns[score], use_na_sentinel=False)
    rows, codes = persons[order], cells.astype(np.int32)[order]
    spans = [slice(*ends) for ends in pairwise(starts_of(np.bincount(items)).tolist())]
    clean = [clean_name(name) for name in names]
    listed = Listed(
        {name: (rows[span], codes[span]) for name, span in zip(clean, spans, strict=True)},
        ["" if pd.isna(value) else value for value in values],
        person,
    )
    if shared := set(fields) & set(clean):
        raise table.error(f"{listing(shared)} names both a column and an item. Rename the column.")
    return Table(
        pd.DataFrame(fields),
        table.source,
        lambda row: f"person {ids[row]}",
        items=clean,
        listed=listed,
    )
