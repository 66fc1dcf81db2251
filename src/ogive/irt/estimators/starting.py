"""Starting values for slopes, from each item's correlation with the rest of the test."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from ogive.irt.design.parameters import Parameters
from ogive.irt.design.problem import Problem
from ogive.irt.models.categories import tails
from ogive.irt.models.sloped import Sloped
from ogive.numerics.arrays import Floats, Ints

_MOST_PATTERNS = 5000
# With fewer patterns a search is quick from anywhere. With emptier ones, raw scores mislead.
_LEAST_PATTERNS = 1000
_LEAST_FILLED = 0.7
_STRONGEST_LOADING = 0.9
# The logistic curve is near the normal one with this slope.
_D = 1.7


def starting_parameters(problem: Problem) -> Parameters:
    """The item parameters, starting where a normal ogive model would put them if it can."""
    parameters, index, design = problem.item_parameters, problem.index, problem.groups.design
    is_full = design.lengths.mean() > _LEAST_FILLED * design.n_items
    is_plain = index.curves is Sloped and problem.persons_set_unit and not problem.anchors
    if not (is_plain and is_full and design.n_persons >= _LEAST_PATTERNS):
        return parameters
    model, counts = index.model(parameters.terms(parameters.start)), problem.structure.counts
    passed = (tails(counts) + 0.5) / (counts.sum(axis=0) + 1)
    known = np.maximum((passed - model.guesses) / (1 - model.guesses), passed / 4)
    thresholds = -ndtri(known)
    densities = np.exp(-(thresholds**2) / 2) / np.sqrt(2 * np.pi) * model.categories.has_step
    loadings = _rest_covariances(problem) / np.maximum(densities.sum(axis=0), 1e-9)
    loadings = (loadings / (1 - model.guesses)).clip(-_STRONGEST_LOADING, _STRONGEST_LOADING)
    stretch = _D / np.sqrt(1 - loadings**2)
    # Partial credit steps are not thresholds, and keep their start.
    chosen = model.categories.is_graded | (model.categories.top == 1)
    working = model.working.copy()
    starts = np.vstack([thresholds, loadings]) * stretch
    working[: len(starts), chosen] = starts[:, chosen]
    return replace(parameters, start=parameters.nearest(working[index.places]))


def _rest_covariances(problem: Problem) -> Floats:
    """Of each item's score with the standardised sum of the others' deviations."""
    groups = problem.groups
    rows: Ints = np.arange(0, len(groups), 1 + len(groups) // _MOST_PATTERNS)
    scores, answered = groups.design.take(rows).to_dense()
    weights = groups.weight[rows]
    sizes = np.maximum(weights @ answered, 1e-9)
    deviations: Floats = (scores - weights @ scores / sizes) * answered
    rest: Floats = deviations.sum(axis=1, keepdims=True) - deviations
    spreads = np.sqrt(weights @ rest**2 / weights.sum())
    return np.asarray(weights @ (deviations * rest) / sizes / np.maximum(spreads, 1e-9))
