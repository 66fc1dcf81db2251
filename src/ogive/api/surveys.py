"""The verb that describes a survey's population: summarise."""

import os
from collections.abc import Iterable
from typing import Unpack

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.errors import InputError, counted, listing
from ogive.core.options.functions import with_options
from ogive.core.options.surveys import USUAL_PERCENTILES, SummariseOptions
from ogive.core.options.values import Cuts, FilePath
from ogive.core.progress import announce
from ogive.core.results import WithPersons
from ogive.data.table import Table
from ogive.io.surveys.columns import read_groups, read_predictors, read_variables
from ogive.io.surveys.design import read_design, read_weights
from ogive.io.tables.decoding import takes_encoding
from ogive.io.tables.outline import Dialect
from ogive.io.tables.sources import read_table
from ogive.numerics.arrays import Floats
from ogive.results.surveys import SurveySummary
from ogive.studies.surveys.estimating import Survey, estimates_table

_MOST_POINTS = 99
_LEAST_PERSONS = 30


@takes_encoding
@with_options
def summarise(
    data: FilePath | pd.DataFrame | WithPersons, **options: Unpack[SummariseOptions]
) -> SurveySummary:
    """Estimate a population's means, spreads and differences, with the errors of its sample.

    Args:
        data: A file or DataFrame with a row for each person, or a result that has `persons`.
    """
    cuts = _points("cuts", options["cuts"], np.inf)
    given = options["percentiles"]
    percentiles = _points("percentiles", USUAL_PERCENTILES if given is None else given, 100)
    table = _table(data)
    variables, notes = read_variables(table, options["values"])
    by, on_groups = read_groups(table, options["by"])
    predictors = read_predictors(table, options["regress"])
    asked_for = [*(v.name for v in variables), *(field.name for field in by), *predictors]
    weights, weighted_by = read_weights(table, options["weights"], asked_for)
    read = read_design(table, weights, options)
    if not any((weights[~np.isnan(v.values).any(axis=0)] > 0).any() for v in variables):
        raise table.error("nobody has both a value and a weight above 0.")

    announce("Estimating")
    survey = Survey(
        design=read.design,
        variables=variables,
        by=by,
        percentiles=percentiles,
        cuts=cuts,
        predictors=predictors,
        from_first_value=read.from_first_value,
    )
    estimates = estimates_table(survey)
    summary = {
        "source": table.source,
        "persons": len(weights),
        "values": {variable.name: list(variable.columns) for variable in variables},
        "by": [field.name for field in by],
        "weights": weighted_by,
        "design": read.words,
        "notes": [*table.notes, *read.notes, *notes, *on_groups, *_cautions(survey, estimates)],
    }
    return SurveySummary(estimates, summary)


def _table(data: FilePath | pd.DataFrame | WithPersons) -> Table:
    if isinstance(data, str | os.PathLike):
        table = read_table(data, Dialect())
    elif isinstance(data, pd.DataFrame | WithPersons):
        frame = data.persons if isinstance(data, WithPersons) else data
        table = Table(frame.reset_index() if all(frame.index.names) else frame)
    else:
        raise InputError("The data must be a file name, a DataFrame, or a result with persons.")
    filled = np.flatnonzero(table.frame.notna().any(axis=1))
    if not len(filled):
        raise table.error("the table has no rows.")
    return table if len(filled) == len(table.frame) else table.take(filled)


def _points(name: str, given: Cuts | None, below: float) -> Floats:
    """Numbers in order, from a list, a number or a text. Under a finite limit they are above 0."""
    if given is None:
        return np.empty(0)
    listed = given.split(",") if isinstance(given, str) else given
    try:
        points = np.unique(
            np.array(list(listed) if isinstance(listed, Iterable) else listed, float)
        )
    except ValueError, TypeError:
        points = np.array([np.nan])
    above, within = (0, f" between 0 and {below}") if np.isfinite(below) else (-np.inf, "")
    if len(points) > _MOST_POINTS or not ((above < points) & (points < below)).all():
        raise InputError(
            f"{option(name)} takes up to {_MOST_POINTS} numbers{within}, with commas between "
            f"them; {given!r} is not that."
        )
    return points


def _cautions(survey: Survey, estimates: pd.DataFrame) -> list[str]:
    notes, means = [], estimates[estimates["statistic"] == "mean"]
    if len(unknown := means["group"][means["se"].isna()].unique()):
        notes.append(f"No error is given for a group in too few clusters: {listing(unknown)}.")
    if len(small := means["group"][means["persons"] < _LEAST_PERSONS].unique()):
        notes.append(
            f"With fewer than {_LEAST_PERSONS} persons, percentiles and errors are rough: "
            f"{listing(small)}."
        )
    if survey.predictors:
        if lacking := np.isnan(np.array([*survey.predictors.values()])).any(axis=0).sum():
            notes.append(f"The regression leaves out {counted(lacking, 'person')} with a blank.")
        slopes = estimates[estimates["statistic"].str.startswith("coefficient_")]
        if len(singular := slopes["group"][slopes["se"].isna()].unique()):
            notes.append(
                "A term of the regression hardly varies, or follows from the others, in "
                f"{listing(singular)}."
            )
    return notes
