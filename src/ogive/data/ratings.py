"""Ratings given as words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

from ogive.data.codes import MOST_CATEGORIES
from ogive.data.columns import Column, Value, parse_value
from ogive.errors import InputError

Orders: TypeAlias = str | Iterable[str] | Iterable[Iterable[str]]
Scale: TypeAlias = Sequence[str]


def parse_orders(given: Orders | None) -> list[Scale]:
    """From "No,Yes" or "a, b|c", from a list of words, or from a list of either."""
    parts: list[Iterable[str]] = [given] if isinstance(given, str) else list(given or ())
    if (
        parts
        and all(isinstance(part, str) for part in parts)
        and not all(re.search("[,|<]", str(part)) for part in parts)
    ):
        parts = [[str(part) for part in parts]]
    scales: list[Scale] = []
    for part in parts:
        words = (
            part.split(next(mark for mark in "|<," if mark in part))
            if isinstance(part, str)
            else part
        )
        scales.append([str(word).strip() for word in words])
        if (
            not 2 <= len(scales[-1]) == len(set(map(_plain, scales[-1]))) <= MOST_CATEGORIES
            or "" in scales[-1]
        ):
            raise InputError(
                f"--order takes 2 to {MOST_CATEGORIES} different words from lowest to highest, as "
                "in Disagree,Neutral,Agree."
            )
    return scales


def _plain(word: Value) -> Value:
    value = parse_value(word)
    return " ".join(value.split()) if isinstance(value, str) else value


def words_of(scales: Sequence[Scale]) -> set[Value]:
    """These are ratings even where they look like blanks, as "None" does."""
    return {parse_value(word) for scale in scales for word in scale}


def rated(column: Column, scales: Sequence[Scale]) -> tuple[Column, Scale | None]:
    """Scored from 0 by the scale that holds most of its cells. A stray word is left as it is."""
    values = [_plain(value) for value in column.values]
    codes = [{_plain(word): float(code) for code, word in enumerate(scale)} for scale in scales]
    held = [
        sum(int(count) for value, count in zip(values, column.counts, strict=True) if value in own)
        for own in codes
    ]
    if not max(held, default=0):
        return column, None
    fitting = [n for n, count in enumerate(held) if count == max(held)]
    if len({tuple(codes[n].get(_plain(value)) for value in column.used) for n in fitting}) > 1:
        raise InputError(
            f"The ratings of {column.name} fit more than one --order, with different scores. "
            "Recode it, or leave it out.",
            items=[column.name],
        )
    own = codes[fitting[0]]
    return replace(
        column,
        values=[
            own.get(value, f"{value:g}" if isinstance(value, float) else value) for value in values
        ],
    ), scales[fitting[0]]
