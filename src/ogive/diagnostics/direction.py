"""Items that run against the rest. With many of them the measures are noise, so none are used."""

import numpy as np
import pandas as pd

from ogive.arrays import ratio
from ogive.diagnostics.residuals import paired_items
from ogive.diagnostics.simulation import sample_persons
from ogive.rasch.model import ItemModel
from ogive.rasch.problem import Problem

_PER_ITEM = 1000
_MOST_PERSONS = 5000
_SURE_Z = 3.3


def backward_items(problem: Problem, model: ItemModel) -> pd.Series:
    """By item: the correlation with the trait of the other items, where it is surely negative.

    The trait is the first principal component of the scores, turned the way most items point.
    """
    items = paired_items(model, problem.groups)
    # Where ability chose the items, a score says little without its item's measure.
    if len(items) < 3 or problem.settings.assignment in ("adaptive", "targeted"):
        return pd.Series(dtype=float)
    rows = sample_persons(problem, _PER_ITEM, np.random.default_rng(0))[:_MOST_PERSONS]
    numbers = np.full(len(problem.data.items), -1)
    numbers[items] = np.arange(len(items))
    scores, given = problem.groups.matrix.take(rows).renumber(numbers, len(items)).to_dense()
    counts = given.sum(axis=0)
    centred = given * (scores - scores.sum(axis=0) / np.maximum(counts, 1))
    standard = np.nan_to_num(ratio(centred, np.sqrt((centred**2).sum(axis=0))))
    weights = np.linalg.eigh(standard.T @ standard)[1][:, -1]
    weights *= np.sign(np.sign(weights).sum()) or np.sign(weights[0])
    rest = given * ((standard @ weights)[:, None] - standard * weights)
    rest -= given * rest.sum(axis=0) / np.maximum(counts, 1)
    r = np.nan_to_num(ratio((standard * rest).sum(axis=0), np.sqrt((rest**2).sum(axis=0))))
    surely = np.arctanh(r.clip(-0.999, 0.999)) * np.sqrt(np.maximum(counts - 3, 0)) < -_SURE_Z
    return pd.Series(r[surely], np.array(problem.data.items)[items[surely]])
