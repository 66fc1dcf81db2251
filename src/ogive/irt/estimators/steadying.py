"""Slopes that run away: in a small sample, an item may divide the persons all but perfectly."""

import numpy as np

from ogive.irt.design.parameters import Parameters, StepIndex
from ogive.irt.estimators.optimise import Optimum
from ogive.irt.estimators.penalty import Penalty
from ogive.irt.models.sloped import SLOPE
from ogive.numerics.arrays import Ints

# Slopes here are per standard deviation of the persons. One has run away if it is steep and its
# error is over this share of it, or if it has reached its bound. Real health items reach 5 or 6.
STEEP = 4.0
_UNSURE = 0.3
PRIOR_SD = 1.0


def runaway_slopes(
    optimum: Optimum, parameters: Parameters, index: StepIndex, penalty: Penalty, sd: float
) -> Ints:
    """The terms of the slopes that ran away, and have no prior yet."""
    terms = _slope_terms(index)
    terms = terms[np.isin(terms, parameters.varying) & (penalty.precisions[terms] == 0)]
    terms = terms[np.abs(optimum.terms[terms]) * sd > STEEP]
    if not len(terms) or not optimum.curvature.regular:
        return terms
    sizes = np.abs(optimum.terms[terms])
    errors = np.sqrt(optimum.curvature.variances(parameters.design[terms]))
    return np.asarray(terms[(errors > _UNSURE * sizes) | (sizes >= SLOPE.upper)])


def steadied(
    penalty: Penalty, runaway: Ints, optimum: Optimum, index: StepIndex, sd: float
) -> Penalty:
    """The penalty, with a normal prior on each of these slopes about the test's median slope."""
    usual = min(float(np.median(np.abs(optimum.terms[_slope_terms(index)]))), STEEP / 2 / sd)
    means, precisions = penalty.means.copy(), penalty.precisions.copy()
    means[runaway] = usual * np.sign(optimum.terms[runaway])
    precisions[runaway] = (sd / PRIOR_SD) ** 2
    return Penalty(means, precisions)


def steadied_items(penalty: Penalty, index: StepIndex) -> Ints:
    terms = _slope_terms(index)
    return index.places[1][terms[penalty.precisions[terms] > 0]]


def _slope_terms(index: StepIndex) -> Ints:
    if SLOPE not in index.curves.shape_parameters:
        return np.empty(0, np.intp)
    row = len(index.categories.has_step) + index.curves.shape_parameters.index(SLOPE)
    return np.flatnonzero(index.places[0] == row)
