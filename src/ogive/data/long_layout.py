"""Telling that a table has a row for each response, and which of its columns say what."""

import re

import pandas as pd

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, listing
from ogive.core.options.values import Names
from ogive.data.choosing import roles
from ogive.data.naming import select_name, split_patterns
from ogive.data.table import Table

_ITEM_NAMES = ("item", "itemid", "itemname", "question", "questionid")
_SCORE_NAMES = ("score", "itemscore", "response", "resp", "answer", "value", "rating", "correct")
_LIKE_AN_ITEM = re.compile(
    r"(?i)(test|quiz)?[\W_]*(item|question|problem|task|exercise|skill|stimulus|variable)[\W_]*"
    r"(id|no|nr|num|number|name|code|text)?|qid"
)
# The likelier names for a score come first.
_LIKE_A_SCORE = [
    re.compile(rf"(?i)(\w+[\W_])?({words})([\W_]\w+)?")
    for words in (
        "(is|answered)?correct(ness)?|accuracy|earned|score|points|marks?|outcome|result|grade",
        "resp(onse)?|answer|rating|value",
    )
]
_JUDGED_ROWS, _MOST_COLUMNS = 5000, 60
_LEAST_ROWS_EACH = 3


def long_columns(table: Table, given: Names | None, has_key: bool = False) -> list[str] | None:
    """The person, item and score columns, if the user names them or their names say so."""
    if given is not None:
        names = split_patterns(given, table.names)
        found = [select_name(name, table.names, "long", table.source) for name in names]
        if len(set(found)) != 3 or len(found) != 3:
            raise InputError(
                f"{option('long')} names three columns: the person, the item and the score."
            )
        return found
    plain = {name: name.casefold().replace("_", "").replace(" ", "") for name in table.names}
    items, scores = (
        [name for name in plain if plain[name] in known] for known in (_ITEM_NAMES, _SCORE_NAMES)
    )
    persons = [n for n in table.names if roles.is_id_name(n) and not n.startswith("Unnamed")]
    by_name = bool(items and scores) and not table.columns[items[0]].is_unique
    answers = [name for name in scores if plain[name] in ("response", "resp", "answer")]
    if has_key and by_name and len(persons) == len(items) == len(answers) == 1:
        return persons + items + answers
    # Beside the answer that was given may stand what it earned.
    if (
        by_name
        and len(persons) == len(items) == len(scores) == 1
        and (
            _LIKE_A_SCORE[0].fullmatch(scores[0])
            or not any(map(_LIKE_A_SCORE[0].fullmatch, table.names))
            or _likely_columns(table) in (None, persons + items + scores)
        )
    ):
        return persons + items + scores
    likely = _likely_columns(table)
    if not (by_name or likely):
        return None
    fix = Fix(long=",".join(likely or ["PERSON", "ITEM", "SCORE"]))
    raise table.error(
        "it seems to have a row for each response. Name the person, item and score among "
        f"{listing(table.names, 20)}, as in {fix} or else name the item columns with "
        f"{option('items')}.",
        fixes=[fix] if likely else [],
    )


def earlier_marks(table: Table) -> list[str]:
    """The columns that say what an answer once earned, which a key works out afresh."""
    return [name for name in table.names if _LIKE_A_SCORE[0].fullmatch(name) or name == "skipped"]


def score_columns(table: Table) -> list[str]:
    """The columns whose names speak of a score, the likelier first."""
    names = (name for like in _LIKE_A_SCORE for name in table.names if like.fullmatch(name))
    return list(dict.fromkeys(names))


def _likely_columns(table: Table) -> list[str] | None:
    """The person, item and score columns of an event log, if the table seems to be one.

    There a person and an item both recur, and seldom together.
    """
    scores = score_columns(table)
    if not scores or len(table.names) > _MOST_COLUMNS:
        return None
    series = roles.families(table.names, table.labels)
    if 2 * len(series) > len(table.names):
        return None
    numbers = {
        name: pd.factorize(cells.iloc[:_JUDGED_ROWS].astype("str"))[0]
        for name, cells in table.columns.items()
    }
    rows = len(numbers[scores[0]])
    sizes = {name: int(by_row.max(initial=0)) + 1 for name, by_row in numbers.items()}
    recurring = [
        n for n in table.names if n not in scores and 2 < sizes[n] <= rows / _LEAST_ROWS_EACH
    ]
    called = [name for name in recurring if roles.is_id_name(name)]
    items = list(filter(_LIKE_AN_ITEM.fullmatch, recurring))

    def pairs(first: str, second: str) -> int:
        return len(pd.unique(numbers[first] * (rows + 1) + numbers[second]))

    if called and not items:
        items = [n for n in recurring if n not in called and pairs(called[0], n) > 0.9 * rows]
    persons = called or [name for name in recurring if name not in items]
    if not (items and persons):
        return None
    item = max(items, key=lambda name: pairs(persons[0], name))
    person = max(persons, key=lambda name: pairs(name, item))
    # What an item is worth, and a person's total, are not the score of a response.
    varying = (
        n for n in scores if pairs(n, item) > sizes[item] and pairs(n, person) > sizes[person]
    )
    score = next((name for name in varying if sizes[name] <= rows / 2), None)
    is_likely = called or pairs(person, item) > 0.8 * rows
    return [person, item, score] if score and is_likely else None


def refuse_transposed(table: Table) -> None:
    """Stop at a table with a row for each item, which would be read as if persons were items."""
    first, names = table.names[0], table.names
    numbered = sum(name.isdigit() and int(name[:18]) > len(names) for name in names[-50:])
    by_heading = _LIKE_AN_ITEM.fullmatch(first) and table.columns[first].is_unique
    by_ids = numbered > 45 and len(names) > len(table.frame)
    if (
        by_heading and len(table.frame) > 2 and first not in roles.families(names[:5], {})
    ) or by_ids:
        raise table.error(
            "it seems to have a row for each item and a column for each person. Turn it round (in "
            "Excel: copy, then Paste Special, Transpose); or else name the items with "
            f"{option('items')}."
        )
