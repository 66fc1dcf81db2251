"""Telling items from the columns that describe persons, where the user has not said."""

import re
from collections import Counter
from collections.abc import Sequence
from shlex import quote
from statistics import median_low

import numpy as np
import pandas as pd

from ogive.data.codes import LARGEST_CODE, MOST_CATEGORIES
from ogive.data.columns import Column, parse_value, read_labels, show_value
from ogive.data.table import Table
from ogive.errors import listing

_PERSON = "person|student|pupil|respondent|subject|participant|candidate|examinee|learner|case|user"
_ID_NAME = re.compile(rf"[ps]?id|name|unnamed0|({_PERSON})(id|no|nr|number|code|name)?|idstud")
_BOOKLET_NAME = re.compile(r"(id|test)?(book|booklet|form|version)(id|no|nr|number)?")
_FIELD_NAME = re.compile(
    r"(it)?sexe?|gender|geschlecht|finished|female|male|age(group|years)?|(birth)?year|grade|wave|cohort|condition|"
    r"(id)?(group|class|school|country|cntry|region|site|teacher)(id|no|nr|code)?|"
    r"(case|sample|sampling)?weight|\w*wgt|total|sum|(total|raw|sum)?score|ethnicity|race|ses"
)
_SAMPLE = 2000
_ENOUGH_TO_JUDGE = 10


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(_letters(name)) is not None


def is_booklet_name(name: str) -> bool:
    return _BOOKLET_NAME.fullmatch(_letters(name)) is not None


def is_class_name(name: str) -> bool:
    return _letters(name) in ("class", "classroom", "group", "school", "classid", "idclass")


def is_field_name(name: str) -> bool:
    """Whether this is a usual name for a fact about a person."""
    return is_id_name(name) or is_booklet_name(name) or bool(_FIELD_NAME.fullmatch(_letters(name)))


def is_long_identifier(cells: pd.Series) -> bool:
    """A quick verdict on a long column of ids or free text, which spares parsing all of it."""
    if len(cells) <= _SAMPLE or len(set(map(str, cells.array[:30].tolist()))) < 30:
        return False
    sample = cells.iloc[:_SAMPLE].astype("str")
    return sample.is_unique and all(
        isinstance(value, str) or value % 1 == 0 for value in map(parse_value, sample)
    )


def is_identifier(column: Column, n_rows: int) -> bool:
    """Whether a column is called an id, or gives every row a number of its own."""
    numbers = list(column.numbers)
    # "Subject" or "case" may also be an item, which would repeat a few codes.
    surely = _letters(column.name).endswith("id") or 2 * len(column.used) > len(column.rows)
    if is_id_name(column.name) and surely:
        return True
    if len(numbers) < n_rows or any(number % 1 for number in numbers):
        return False
    consecutive = n_rows >= _ENOUGH_TO_JUDGE and numbers[-1] - numbers[0] + 1 == n_rows
    return consecutive or (n_rows > 2 and numbers[1] >= MOST_CATEGORIES) or n_rows > MOST_CATEGORIES


def choose_id(table: Table, fields: Sequence[str]) -> str | None:
    """The field that names the persons: one called so, else a first column without repeats."""
    called = sorted(filter(is_id_name, fields), key=lambda name: "name" in _letters(name))
    if called:
        return called[0]
    first = table.names[0]
    if first in fields and not is_field_name(first) and read_labels(table.columns[first]).is_unique:
        return first
    return None


def number_columns(columns: Sequence[Column]) -> list[Column]:
    """Those that are not text. Words among an item's usual scores do not make it text."""
    scores = {number for column in columns if not column.is_text for number in column.numbers}

    def holds_numbers(column: Column) -> bool:
        if is_field_name(column.name):
            return 0 < len(column.numbers) == len(column.used)
        words = len(column.used) - len(column.numbers)
        return not column.is_text or (words <= 3 and len(scores.intersection(column.numbers)) > 1)

    return list(filter(holds_numbers, columns))


def refuse_non_items(table: Table, columns: Sequence[Column]) -> None:
    """Stop at number columns that are plainly not items, and name them all."""
    reasons = {column.name: "by its name" for column in columns if is_field_name(column.name)}
    judged = [
        column
        for column in columns
        if column.name not in reasons and column.numbers and len(column.rows) >= _ENOUGH_TO_JUDGE
    ]
    if len(judged) >= 3:
        ranges = [(min(column.numbers), max(column.numbers)) for column in judged]
        usual = median_low(low for low, _ in ranges), median_low(high for _, high in ranges)
        sharing = Counter(ranges)
        for column, (low, high) in zip(judged, ranges, strict=True):
            if _is_far_out(column, usual, alone=sharing[low, high] == 1):
                reasons[column.name] = f"it runs from {show_value(low)} to {show_value(high)}"
        widest = max(judged, key=lambda column: max(column.numbers))
        others = [column for column in judged if column is not widest]
        if max(widest.numbers) > usual[1] and _is_total(widest, others, len(table.frame)):
            reasons[widest.name] = "it is the sum of the other columns"
    if reasons:
        named = listing(f"{name} ({reason})" for name, reason in reasons.items())
        raise table.error(
            f"these columns do not look like items: {named}. Leave them out with "
            f"--exclude {quote(','.join(reasons))}, or say which columns are items with --items.",
            reasons,
        )


def _is_far_out(column: Column, usual: tuple[float, float], alone: bool) -> bool:
    usual_low, usual_high = usual
    low, high = min(column.numbers), max(column.numbers)
    beyond = sum(not usual_low <= number <= usual_high for number in column.numbers)
    span = max(usual_high - usual_low, 1)
    if beyond > max(12, 3 * span) or low > LARGEST_CODE:
        return True
    if low > usual_high:
        return beyond > 1
    outside = sum(count for number, count in column.numbers.items() if number > usual_high)
    if (
        alone
        and low > usual_low
        and span == 1
        and 5 * outside > len(column.rows) >= 30
        and high == low + 1
    ):
        return True  # 1 and 2 among items of 0 and 1
    # One or two odd values in an ordinary column are stray codes, which have their own message.
    return alone and beyond > 2 and low != usual_low and high > usual_high + 2 * span


def _is_total(column: Column, others: Sequence[Column], n_rows: int) -> bool:
    def first_rows(source: Column) -> np.ndarray:
        numbers = np.array([0 if isinstance(value, str) else value for value in source.values])
        early = slice(np.searchsorted(source.rows, _SAMPLE))
        return np.bincount(source.rows[early], numbers[source.index[early]], min(n_rows, _SAMPLE))

    return bool((first_rows(column) == sum(map(first_rows, others))).all())
