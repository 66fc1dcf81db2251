"""The columns of a survey's file, as numbers, levels and variables."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, option
from ogive.core.errors import counted, listing
from ogive.core.options.values import Names
from ogive.data.columns import (
    BLANKS,
    grouped_number,
    parse_value,
    read_labels,
    read_numbers,
    thousands_or_decimals,
)
from ogive.data.naming import match_names, named_fields, select_name, select_names, split_patterns
from ogive.data.table import Table, with_labels
from ogive.numerics.arrays import Floats
from ogive.studies.surveys.estimating import Field, Variable

MOST_VARIABLES, MOST_GROUPS, MOST_TERMS = 40, 5000, 20
_PLAUSIBLE_VALUES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"pv(?P<number>\d+)_?(?P<name>(\D.*|(?<=_).+)?)",  # Ogive's pv1_NAME, and PISA's PV1MATH
        r"(?P<name>[abmp]s[msr](?!ibm)[a-z]{3})(?P<number>0?[1-5])",  # TIMSS's and PIRLS's
        r"(?P<name>pv[a-z]+)(?P<number>\d+)",  # PIAAC's PVLIT1
    )
]
_SHRUNK_ESTIMATE = re.compile(r"(?i)(measure|eap|map)(_.+)?")
_POINT_ESTIMATE = re.compile(r"(?i)(measure|eap|map|wle|mle)(_.+)?")
_NOT_ASSESSED = [10**digits - below for digits in range(3, 8) for below in (1, 2, 3)]


def numbers_in(table: Table, name: str) -> Floats:
    """A column's numbers, with NaN for a blank."""
    cells = table.columns[name]
    if odd := grouped_number(cells):
        raise table.error(thousands_or_decimals(name, odd))
    numbers = read_numbers(cells)
    for row in np.flatnonzero(~np.isfinite(numbers) & cells.notna().to_numpy()).tolist():
        if parse_value(cells.iloc[row]) not in BLANKS:
            raise table.error(
                f"{name} is {str(cells.iloc[row])!r} in {table.place(row)}, which is not a number."
            )
    return numbers


def levels_in(table: Table, name: str) -> Field:
    """A column's levels, numbers first. Letter case makes no difference."""
    index, distinct = pd.factorize(table.columns[name])
    cells = pd.Series(distinct)
    values = [parse_value(cell) for cell in cells]
    labels = read_labels(with_labels(cells, table.value_labels.get(name, {}))).tolist()
    spelling = dict(zip(reversed(values), reversed(labels), strict=True))
    # "None" is an answer, to a question on books or qualifications.
    levels = sorted(set(values) - (BLANKS - {"NONE"}), key=lambda v: (isinstance(v, str), v))
    place = {level: number for number, level in enumerate(levels)}
    numbers = np.array([*(place.get(value, -1) for value in values), -1])[index]
    return Field(name, numbers, [spelling[level] for level in levels])


def read_groups(table: Table, by: Names | None) -> tuple[list[Field], list[str]]:
    """The fields in the order given, and notes on their blanks."""
    fields = [
        levels_in(table, select_name(name, table.names, "by", table.source))
        for name in dict.fromkeys(split_patterns(by or (), table.names))
    ]
    combinations = pd.DataFrame({field.name: field.numbers for field in fields}).drop_duplicates()
    if len(combinations) > MOST_GROUPS:
        raise table.error(
            f"{option('by')} makes {len(combinations):,} groups, and takes up to {MOST_GROUPS:,}."
        )
    notes = [
        f"{field.name} is blank for {counted(blanks, 'person')}, who are in none of its groups."
        for field in fields
        if (blanks := (field.numbers < 0).sum())
    ]
    return fields, notes


def read_predictors(table: Table, specs: Names | None) -> dict[str, Floats]:
    """A term for a column of numbers, and one for each level of another but the reference."""
    terms = {}
    for given, reference in named_fields(specs).items():
        name = select_name(given, table.names, "regress", table.source)
        cells = table.columns[name]
        if reference is None and 2 * np.isfinite(read_numbers(cells)).sum() > cells.count():
            terms[name] = numbers_in(table, name)
            continue
        _, numbers, labels = levels_in(table, name)
        if not 1 < len(labels) <= MOST_TERMS + 1:
            raise table.error(
                f"{option('regress')} names {name}, which has {counted(len(labels), 'level')}. It "
                f"takes 2 to {MOST_TERMS + 1}."
            )
        first = select_name(reference or labels[0], labels, "regress", table.source)
        for number, label in enumerate(labels):
            if label != first:
                terms[f"{name}={label}"] = np.where(numbers < 0, np.nan, numbers == number)
    if len(terms) > MOST_TERMS:
        raise table.error(f"{option('regress')} makes {len(terms)} terms, and takes {MOST_TERMS}.")
    return terms


def plausible_sets(names: Sequence[str]) -> dict[str, list[str]]:
    """The columns of each scale's plausible values, in the order of their numbers."""
    numbered: dict[str, list[tuple[int, str]]] = {}
    spelling: dict[str, str] = {}
    for name in names:
        if match := next(filter(None, (p.fullmatch(name) for p in _PLAUSIBLE_VALUES)), None):
            scale = spelling.setdefault(match["name"].casefold(), match["name"] or "pv")
            numbered.setdefault(scale, []).append((int(match["number"]), name))
    return {scale: [name for _, name in sorted(found)] for scale, found in numbered.items()}


def _chosen_sets(table: Table, values: Names, known: dict[str, list[str]]) -> dict[str, list[str]]:
    scale_of = {column: scale for scale, columns in known.items() for column in columns}
    chosen: dict[str, list[str]] = {}
    for pattern in split_patterns(values, table.names):
        if scale := match_names([pattern], list(known)).get(pattern):
            columns = known[scale]
        else:
            columns = select_names([pattern], table.names, "values", table.source)
        for column in columns:
            # Of other columns, those that one pattern picks and a number tells apart are draws.
            stem = re.sub(r"\d+", "", column).strip("_. ") if len(columns) > 1 else ""
            chosen.setdefault(scale_of.get(column) or stem or column, []).append(column)
    return {
        scale: [n for n in known[scale] if n in columns]
        if scale in known
        else list(dict.fromkeys(columns))
        for scale, columns in chosen.items()
    }


def _notes_on_choice(
    table: Table, chosen: dict[str, list[str]], known: dict[str, list[str]]
) -> list[str]:
    notes = []
    for scale, columns in chosen.items():
        if scale in known and len(columns) == 1:
            notes.append(f"{columns[0]} is one plausible value, so its errors are too small.")
        elif known and scale not in known and _SHRUNK_ESTIMATE.fullmatch(scale):
            fix = Fix(values=",".join(known))
            raise table.error(
                f"{scale} is an estimate for each person, which misstates a population's spread "
                f"and differences. The file has plausible values: pass {fix}.",
                fixes=[fix],
            )
        elif scale not in known and _POINT_ESTIMATE.fullmatch(scale):
            notes.append(
                f"{scale} is an estimate for each person, so its SD, percentiles, levels and "
                "correlations are not the population's. Those of plausible values are."
            )
    return notes


def read_variables(table: Table, values: Names | None) -> tuple[list[Variable], list[str]]:
    """The variables that were named, or else all scales with plausible values; and notes."""
    known = plausible_sets(table.names)
    chosen = known if values is None else _chosen_sets(table, values, known)
    if not chosen:
        raise table.error(
            f"no column is named like a plausible value (pv1, PV1MATH, ASMMAT01). Calibrate or "
            f"score with {Fix(plausible_values=5)}, or name the columns with {option('values')}. "
            f"The file has {listing(table.names)}."
        )
    if len(chosen) > MOST_VARIABLES:
        raise table.error(
            f"there are {len(chosen)} variables. Name up to {MOST_VARIABLES} with "
            f"{option('values')}."
        )
    variables, notes = [], _notes_on_choice(table, chosen, known)
    for scale, columns in chosen.items():
        drawn = np.array([numbers_in(table, name) for name in columns])
        if len(columns) > 1:
            is_code = np.isin(drawn[0], _NOT_ASSESSED) & (drawn == drawn[0]).all(axis=0)
            drawn[:, is_code] = np.nan
        lacking = np.isnan(drawn).any(axis=0)
        if lacking.all():
            raise table.error(f"nobody has a value in each of {listing(columns)}.")
        if lacking.any():
            notes.append(f"{scale} leaves out {counted(lacking.sum(), 'person')} with no value.")
        variables.append(Variable(scale, columns, drawn))
    return variables, notes
