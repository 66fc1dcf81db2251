"""The terms that person fields make in a latent regression, and their values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.errors import counted, listing
from ogive.data.columns import (
    BLANKS,
    grouped_number,
    parse_value,
    read_numbers,
    thousands_or_decimals,
)
from ogive.data.responses import Responses
from ogive.irt.bank import BLANK_LEVEL, Term
from ogive.numerics.arrays import Flags, Floats

# Fewer blanks would give a term that is mostly chance, or with extreme scores, infinite.
LEAST_BLANKS = 10


def _blanks(cells: pd.Series) -> Flags:
    if pd.api.types.is_numeric_dtype(cells):
        return cells.isna().to_numpy()
    index, distinct = pd.factorize(cells)
    return np.array([*(parse_value(cell) in BLANKS for cell in distinct), True])[index]


def _field_values(data: Responses, name: str, terms: Sequence[Term]) -> tuple[Floats, Flags]:
    """(persons, terms) of one field, with NaN for what they do not know; and who is blank."""
    cells = data.fields[name]
    if terms[0].level is None:
        if not data.is_chunk and (odd := grouped_number(cells)):
            raise data.error(thousands_or_decimals(name, odd))
        values = np.zeros((len(data), len(terms)))
        values[:, 0] = read_numbers(cells)
        return values, _blanks(cells)
    numbers, labels = data.classes(name)
    levels = np.array([str(term.level).casefold() for term in terms])
    marks = np.array([label.casefold() for label in [*labels, BLANK_LEVEL]])[:, None] == levels
    return np.where(marks.any(axis=1, keepdims=True), marks, np.nan)[numbers], numbers < 0


def term_values(data: Responses, terms: Sequence[Term]) -> Floats:
    """(persons, terms), with a term's `fill` for a blank.

    NaN where a field is absent, has a level that no term has, or is blank and has no fill.
    """
    values = np.full((len(data), len(terms)), np.nan, order="F")
    positions_of: dict[str, list[int]] = {}
    for position, term in enumerate(terms):
        positions_of.setdefault(term.field, []).append(position)
    for given, positions in positions_of.items():
        if (name := data.find_field(given)) is not None:
            of_field = [terms[n] for n in positions]
            found, blank = _field_values(data, name, of_field)
            found[blank] = [np.nan if term.fill is None else term.fill for term in of_field]
            values[:, positions] = np.where(np.isfinite(found), found, np.nan)
    return values


def _refuse_missing_codes(data: Responses, name: str, values: Floats) -> None:
    """Refuse a code of `missing` far from the other values. Nearby it may be true, as grade 9."""
    coded = np.isin(values, [code for code in data.missing_codes if isinstance(code, float)])
    if not coded.any() or coded.all():
        return
    low, high = values[~coded].min(), values[~coded].max()
    if len(far := values[np.abs(values - (low + high) / 2) > high - low + 1]):
        raise data.error(
            f"{name} holds {far[0]:g}, a code of {option('missing')}, in "
            f"{counted(len(far), 'row')}. For {option('regress')}, make those cells blank, or "
            f"treat the numbers as levels with {name}={low:g}."
        )


def _known_terms(data: Responses, name: str, reference: str | None, answering: Flags) -> list[Term]:
    cells = data.fields[name]
    numbers, filled = read_numbers(cells), answering & ~_blanks(cells)
    numeric = filled & np.isfinite(numbers)
    if not reference and 2 * numeric.sum() >= filled.sum():
        if len(odd := np.flatnonzero(filled & ~numeric)):
            raise data.error(
                f"{name} is {cells.iloc[odd[0]]!r}, not a number, in {data.place(int(odd[0]))} "
                f"({counted(len(odd), 'such row')}). For {option('regress')}, make those cells "
                "blank, or treat all the values as levels by naming a reference, as FIELD=LEVEL."
            )
        _refuse_missing_codes(data, name, numbers[numeric])
        return [Term(name)]
    classes, labels = data.classes(name)
    present = [labels[n] for n in np.unique(classes[answering]) if n >= 0]
    first = [level for level in present if level.casefold() == (reference or present[0]).casefold()]
    if not first:
        raise data.error(
            f"{option('regress')} names {name}={reference}, but {name} has {listing(present)}."
        )
    return [Term(name, level) for level in dict.fromkeys(first + present)]


def terms_of(
    data: Responses, name: str, reference: str | None, weights: Floats
) -> tuple[list[Term], int]:
    """A field's terms, and its count of blanks. weights: 0 for a person who takes no part.

    A number is one term. A field of words has one for each level, the reference first. A blank
    counts as the mean of each, and enough blanks have a further term for how they differ.
    """
    terms = _known_terms(data, name, reference, weights > 0)
    blank = _blanks(data.fields[name]) if terms[0].level is None else data.classes(name)[0] < 0
    heads = weights if data.weights_are_counts else data.answers.heads * (weights > 0)
    if not (count := round(float(heads[blank].sum()))):
        return terms, 0
    known = ~blank & (weights > 0)
    means = np.zeros(len(terms))
    if known.any():
        means = np.average(term_values(data, terms)[known], axis=0, weights=weights[known])
    terms = [replace(term, fill=mean) for term, mean in zip(terms, means.tolist(), strict=True)]
    if count >= LEAST_BLANKS:
        terms.append(Term(name, BLANK_LEVEL, fill=1.0))
    return terms, count
