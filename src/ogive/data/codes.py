"""Checks that the values in the item columns can be scores."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from shlex import quote

import numpy as np

from ogive.data.columns import Column, Value, show_value
from ogive.data.table import Table
from ogive.errors import InputError

MOST_CATEGORIES = 101
LARGEST_CODE = 1000

_USUAL_MISSING_CODES = frozenset({7, 8, 9, 66, 77, 88, 96, 97, 98, 99, -7, -8, -9, -98, -99})
_SUSPICIOUS_GAP = 3
_FEW_RESPONSES = 20


def parse_categories(categories: str | Sequence[int]) -> tuple[int, int]:
    """The lowest and highest code, from "1..5" or a sequence of codes."""
    try:
        parts = (
            categories.replace("..", ",").split(",") if isinstance(categories, str) else categories
        )
        lowest, highest = int(parts[0]), int(parts[-1])
    except (ValueError, IndexError, TypeError):
        lowest = highest = 0
    if not 0 < highest - lowest < MOST_CATEGORIES or max(-lowest, highest) > LARGEST_CODE:
        raise InputError(
            f"--categories takes the lowest and the highest code, as in 1..5, with at most "
            f"{MOST_CATEGORIES} categories; {categories!r} is not that."
        )
    return lowest, highest


def check_whole_numbers(table: Table, column: Column, categories: tuple[int, int] | None) -> None:
    """Refuse text, fractions, and codes outside the declared categories or the limits."""
    lowest, highest = categories or (-LARGEST_CODE, LARGEST_CODE)
    for value in column.used:
        if isinstance(value, str):
            raise _bad_value(
                table,
                column,
                value,
                f"which is not a number. Correct it, or pass --missing {quote(value)} if it means "
                "no answer, --key if these are raw answers, or --order with every rating.",
            )
        if not lowest <= value <= highest:
            raise _bad_value(
                table,
                column,
                value,
                f"outside the categories {lowest}..{highest}. Correct it, or pass "
                f"--missing {show_value(value)} if it means no answer.",
            )
        if value % 1:
            raise _bad_value(
                table,
                column,
                value,
                "but scores must be whole numbers. Recode half points by doubling them (0, 0.5, 1 "
                f"becomes 0, 1, 2), or pass --exclude {quote(column.name)} if this is not an item.",
            )


def check_stray_codes(table: Table, columns: Sequence[Column]) -> None:
    """Refuse a code that stands apart from an item's others, as a missing-data code does."""
    items_using = Counter(code for column in columns for code in column.numbers)
    common = {code for code, items in items_using.items() if 3 * items >= len(columns)}
    ranges = Counter((min(c.numbers), max(c.numbers)) for c in columns if c.numbers)
    for column in columns:
        # In a handful of responses a gap is no surprise, if other items fill it.
        ordinary = common if len(column.rows) >= _FEW_RESPONSES else set(items_using)
        stray = _stray_code(column.numbers, ordinary)
        if stray is None:
            stray = _rare_end(column.numbers, ranges, items_using)
        if stray is None and len(column.numbers) == 1:  # an item that holds nothing but the code
            (only,) = column.numbers
            stray = only if only == _stray_code(items_using, set()) else None
        if stray is None and -1 in column.numbers and min(items_using) == -1:
            stray = -1
        if stray is not None:
            span = f"{min(items_using):.0f}..{max(items_using):.0f}"
            raise _bad_value(
                table,
                column,
                stray,
                f"which stands apart from its other scores. If it means no answer, pass --missing "
                f"{stray:.0f}; if it is a real score, pass --categories {span}.",
            )
        if column.numbers and max(column.numbers) - min(column.numbers) >= MOST_CATEGORIES:
            raise table.error(
                f"item {column.name} has more than {MOST_CATEGORIES} categories. Group its scores, "
                f"or pass --exclude {quote(column.name)}.",
                [column.name],
            )


def _stray_code(counts: dict[float, int], ordinary: set[float]) -> float | None:
    codes = sorted(counts)
    for position, (below, above) in enumerate(pairwise(codes), 1):
        skipped = sum(code not in ordinary for code in range(int(below) + 1, int(above)))
        lower, upper = codes[:position], codes[position:]
        if skipped and below < 0 and _USUAL_MISSING_CODES.issuperset(lower):
            return below
        if skipped and _USUAL_MISSING_CODES.issuperset(upper):
            return above
        if skipped >= _SUSPICIOUS_GAP:
            rarer_below = sum(map(counts.__getitem__, lower)) < sum(map(counts.__getitem__, upper))
            return below if below < 0 or rarer_below else above
    return None


def _rare_end(
    counts: dict[float, int], ranges: Counter[tuple[float, float]], items_using: Counter[float]
) -> float | None:
    """A rare code at one end of an item that, without it, has the range of several other items."""
    codes, total = sorted(counts), sum(counts.values())
    if len(codes) < 3 or total < _FEW_RESPONSES:
        return None
    for end, inner, rest in ((codes[-1], codes[-2], codes[:-1]), (codes[0], codes[1], codes[1:])):
        gap, alone = abs(end - inner) - 1, items_using[end] == 1
        rare = counts[end] <= max(1, total // 100) and counts[inner] >= 5 * counts[end]
        odd = gap >= _SUSPICIOUS_GAP or (alone and (gap > 0 or (end == 0 and total >= 100)))
        if rare and odd and ranges[rest[0], rest[-1]] >= 2:
            return end
    return None


def check_outer_rows(table: Table, columns: Sequence[Column]) -> None:
    """Refuse a row of question texts below the header, or of totals at the foot."""
    n_rows = len(table.frame)
    if n_rows < 10:
        return
    for row in (0, 1, n_rows - 2, n_rows - 1):
        odd = sum(_is_unlike_the_rest(column, row) for column in columns[:50])
        if odd >= max(2, 0.6 * len(columns[:50])):
            raise table.error(
                f"{table.place(row)} is unlike the other rows in most columns, as a row of labels "
                "or totals is. Remove it."
            )


def _is_unlike_the_rest(column: Column, row: int) -> bool:
    position = int(column.rows.searchsorted(np.int32(row)))
    if (
        position == len(column.rows)
        or column.rows[position] != row
        or column.counts[column.index[position]] > 1
    ):
        return False
    value = column.values[column.index[position]]
    if isinstance(value, str):
        return not column.is_text
    others = [number for number in column.numbers if number != value]
    return bool(others) and (value % 1 > 0 or value > others[-1] + 5)


def _bad_value(table: Table, column: Column, value: Value, cause: str) -> InputError:
    shown = repr(value) if isinstance(value, str) else show_value(value)
    place = table.place(column.first_row(value))
    return table.error(f"item {column.name}, {place} holds {shown}, {cause}", [column.name])
