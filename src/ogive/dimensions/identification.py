"""The refusals of dimensions whose means, variances or correlations the responses cannot give."""

from collections.abc import Sequence

import numpy as np

from ogive.core.advice import option
from ogive.core.errors import InputError, listing
from ogive.irt.design.problem import Problem
from ogive.irt.estimators.mml import check_populations
from ogive.numerics.arrays import Floats

# The information of the means is a full matrix of this order.
_MOST_COEFFICIENTS = 2000


def check_dimensions(problem: Problem, names: Sequence[str], parts: Sequence[Problem]) -> list[str]:
    """Refuse what cannot be estimated; return notes on what is only assumed.

    parts: the problem with only each dimension's responses.
    """
    data, plan, active = problem.data, problem.plan, problem.structure.categories.active
    if not plan.estimation.assumes_population:
        raise data.error(
            f"with targeted items, {option('dimensions')} needs a population for each booklet, and "
            f"these data have no booklets. Name the basis of the targeting with {option('group')}."
        )
    n_populations = len(plan.population_names) or 1
    n_predictors = n_populations + (plan.predictors.standard.shape[1] if plan.predictors else 0)
    if n_predictors * len(names) > _MOST_COEFFICIENTS:
        raise data.error(
            f"{option('group')} and {option('regress')} make {n_predictors:,} terms. With "
            f"{len(names)} dimensions, the limit is {_MOST_COEFFICIENTS // len(names):,}."
        )
    lengths: Floats = np.column_stack([part.matrix.keep_items(active).lengths for part in parts])
    if problem.weights is not None:
        lengths = np.where(problem.weights[:, None] > 0, lengths, 0)
    if short := [name for name, most in zip(names, lengths.max(axis=0), strict=True) if most < 2]:
        raise data.error(
            f"nobody answered two items of {listing(short)} whose scores vary, so true differences "
            "there cannot be told from chance. Put such a dimension's items into another one, or "
            f"take them out of {option('dimensions')} and leave them out with {option('drop')}."
        )
    answered = (lengths > 0).astype(float)
    if apart := np.argwhere(np.triu(answered.T @ answered == 0)).tolist():
        pairs = listing(f"{names[first]} and {names[second]}" for first, second in apart)
        raise data.error(
            f"nobody answered both {pairs}, so their correlation cannot be estimated. Calibrate "
            "them in separate runs."
        )
    populations, notes = problem.populations_at(np.arange(len(data))), []
    for name, part, took_it in zip(names, parts, answered.T, strict=True):
        if len(absent := np.flatnonzero(np.bincount(populations, took_it, n_populations) == 0)):
            raise data.error(
                f"nobody of {listing(plan.population_names[n] for n in absent)} answered {name}, "
                "so their mean on it cannot be estimated. Merge them with another group."
            )
        try:
            notes += [f"Dimension {name}. {note}" for note in check_populations(part)]
            if plan.predictors:
                plan.predictors.refuse_extreme_levels(data, part.groups)
        except InputError as error:
            raise InputError(
                f"Dimension {name}. {error}", items=error.items, fixes=error.fixes
            ) from None
    return notes
