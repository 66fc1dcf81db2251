"""The table of a survey's estimates: every variable in every group, pooled over its values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ogive.numerics.arrays import Flags, Floats, Ints
from ogive.studies.surveys.replicates import Design
from ogive.studies.surveys.statistics import Replicated, correlate, describe, regress

EVERYONE = "all"
# With more levels only the means are compared; and with more still, only with the first level's.
FEW_LEVELS, MOST_PAIRED_LEVELS = 12, 100
_TESTED = r"_difference$|^correlation$|^coefficient_"


class Variable(NamedTuple):
    """One thing that is known of each person. values: (plausible values or 1, persons)."""

    name: str
    columns: Sequence[str]
    values: Floats


class Field(NamedTuple):
    """A column that sorts persons into levels. numbers: (persons,), -1 for a blank."""

    name: str
    numbers: Ints
    labels: Sequence[str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Survey:
    """A sample, and what is asked of it.

    Attributes:
        variables: NaN for a person who lacks one.
        by: The levels of the last are compared, within each combination of the others.
        predictors: By the term's name, (persons,) with NaN for a blank.
        from_first_value: The sampling variance is the first plausible value's, not the mean.
    """

    design: Design
    variables: Sequence[Variable]
    by: Sequence[Field]
    percentiles: Floats
    cuts: Floats
    predictors: Mapping[str, Floats]
    from_first_value: bool


class _Group(NamedTuple):
    """Some persons. within: the levels of all fields but the last, as the start of a label."""

    within: str
    level: str
    rows: Ints


def _families(survey: Survey) -> Iterator[list[_Group]]:
    """Sets of groups that are compared with each other, beginning with everyone alone."""
    rows = np.flatnonzero(survey.design.weights > 0)
    parents = [_Group("", EVERYONE, rows)]
    yield parents
    for depth, field in enumerate(survey.by):
        children = []
        for parent in parents:
            within = f"{parent.within}{parent.level}, " if depth else ""
            numbers: Ints = field.numbers[parent.rows]
            family = [
                _Group(within, _label(survey, field, number), parent.rows[numbers == number])
                for number in np.unique(numbers[numbers >= 0]).tolist()
            ]
            children += family
            if depth == len(survey.by) - 1:
                yield family
            else:
                yield from ([group] for group in family)
        parents = children


def _label(survey: Survey, field: Field, number: int) -> str:
    label = field.labels[number]
    return f"{field.name}={label}" if len(survey.by) > 1 or label == EVERYONE else label


def _known(values: Floats) -> Flags:
    return np.asarray(~np.isnan(values).any(axis=0))


def _descriptions(survey: Survey, variable: Variable) -> Iterator[tuple[str, Replicated]]:
    known, design = _known(variable.values), survey.design
    terms = list(survey.predictors)
    predictors = np.array(list(survey.predictors.values())).reshape(len(terms), len(known))
    complete = known & _known(predictors)
    for family in _families(survey):
        compared = []
        for group in family:
            if not len(rows := group.rows[known[group.rows]]):
                continue
            values = variable.values.take(rows, axis=1)
            found = describe(design, rows, values, survey.percentiles, survey.cuts)
            compared.append((group, found if len(family) <= FEW_LEVELS else found.first(1)))
            yield group.within + group.level, found
            if terms and len(rows := rows[complete[rows]]):
                slopes = regress(design, rows, variable.values[:, rows], predictors[:, rows], terms)
                yield group.within + group.level, slopes
        for n, (earlier, of_earlier) in enumerate(compared):
            for later, of_later in compared[n + 1 :]:
                yield f"{later.within}{later.level} - {earlier.level}", of_later.minus(of_earlier)
            if len(family) > MOST_PAIRED_LEVELS:
                break


def _correlations(
    survey: Survey, first: Variable, second: Variable
) -> Iterator[tuple[str, Replicated]]:
    known = _known(first.values) & _known(second.values)
    counts = [len(variable.values) for variable in (first, second)]
    count = min(counts) if min(counts) > 1 else max(counts)
    for family in _families(survey):
        for group in family:
            if len(rows := group.rows[known[group.rows]]):
                xs, ys = (variable.values[:count].take(rows, 1) for variable in (first, second))
                yield group.within + group.level, correlate(survey.design, rows, xs, ys)


def _pooled(variable: str, group: str, found: Replicated, from_first: bool) -> dict[str, Any]:
    """Rubin's rules, as columns of the table."""
    variances, (size, count) = found.variances, found.estimates.shape
    between = (1 + 1 / count) * found.estimates.var(axis=1, ddof=1) if count > 1 else np.zeros(size)
    sampling = variances[:, 0] if from_first else variances.mean(axis=1)
    # Satterthwaite's, for the sum of two variances that are both estimated.
    doubt = between**2 / max(count - 1, 1) + sampling**2 / max(found.degrees_of_freedom, 1)
    return {
        "variable": [variable] * size,
        "group": [group] * size,
        "statistic": found.names,
        "estimate": found.estimates.mean(axis=1),
        "se": np.sqrt(sampling + between),
        "persons": [found.persons] * size,
        "df": (sampling + between) ** 2 / np.where(doubt > 0, doubt, np.nan),
        "sampling_variance": sampling,
        "imputation_variance": between,
    }


def estimates_table(survey: Survey) -> pd.DataFrame:
    """A row for each variable, group and statistic."""
    sources = [(variable.name, _descriptions(survey, variable)) for variable in survey.variables]
    sources += [
        (f"{first.name} with {second.name}", _correlations(survey, first, second))
        for first, second in combinations(survey.variables, 2)
    ]
    parts = [
        _pooled(name, group, found, survey.from_first_value)
        for name, source in sources
        for group, found in source
    ]
    table = pd.DataFrame({name: np.concat([part[name] for part in parts]) for name in parts[0]})
    estimate, se, df = (table[name] for name in ("estimate", "se", "df"))
    margin = stdtrit(df, 0.975) * se
    table.insert(5, "low", estimate - margin)
    table.insert(6, "high", estimate + margin)
    is_tested = table["statistic"].str.contains(_TESTED)
    table.insert(7, "p", (2 * stdtr(df, -(estimate / se).abs())).where(is_tested))
    return table
