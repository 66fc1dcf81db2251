"""A calibration of several correlated dimensions, by MML."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.dimensions.covariance import correlations_of, root_terms
from ogive.dimensions.identification import check_dimensions
from ogive.dimensions.integration import Integration
from ogive.dimensions.likelihood import JointMarginal
from ogive.dimensions.persons import JointRows
from ogive.irt.bank import LEAST_VARIANCE
from ogive.irt.design.parameters import Parameters
from ogive.irt.design.problem import Problem
from ogive.irt.estimators.optimise import Optimum, Stopping, maximise
from ogive.irt.estimators.penalty import Penalty
from ogive.irt.estimators.steadying import runaway_slopes, steadied
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.table import MODELS
from ogive.numerics.arrays import Flags, Floats, Ints

_FARTHEST = 25.0
_GREATEST_SD = 15.0
# The integration is good to about this, in logits.
_LEAST_TOLERANCE = 1e-5
# The search starts from the correlations of separate EAPs, with this much more variance in each.
_STARTING_NOISE = 0.01
_CURVATURE_COST = 2.5


@dataclass(frozen=True, eq=False, kw_only=True)
class DimensionFit:
    """The optimum, in logits. Without anchors, the first population's means are 0.

    Attributes:
        names: Of the dimensions. `likelihood.rows.dimension` has each item's number among them.
        parts: The problem with only the responses of each dimension.
        parameters: Those of all the likelihood's terms. The optimum's curvature is over them.
    """

    problem: Problem
    names: Sequence[str]
    parts: Sequence[Problem]
    likelihood: JointMarginal
    parameters: Parameters
    optimum: Optimum
    notes: Sequence[str]

    @cached_property
    def model(self) -> ItemModel:
        return self.problem.index.model(self.optimum.terms)

    @property
    def coefficients(self) -> Floats:
        """(predictors, dimensions): each population's means, then the standardised regression's."""
        return self.likelihood.coefficients(self.optimum.terms)

    @property
    def covariance(self) -> Floats:
        """What the populations and the regression leave."""
        return self.likelihood.covariance(self.optimum.terms)


def fit_dimensions(problem: Problem, names: Sequence[str], dimension: Ints) -> DimensionFit:
    """dimension: (items,) each one's number among the names."""
    categories, index = problem.structure.categories, problem.index
    parts = [_part(problem, dimension == number) for number in range(len(names))]
    notes = check_dimensions(problem, names, parts)
    matrix, predictors = categories.recode(problem.matrix), predictors_of(problem)
    rows = JointRows(matrix, categories, dimension, len(names), predictors, problem.weights)
    penalty = Penalty.of_shapes(index, problem.item_parameters, problem.settings.shape_priors)
    likelihood = JointMarginal(Integration(rows, False), index, problem.observed, penalty)
    parameters = _parameters(problem, likelihood)
    return DimensionFit(
        problem=problem,
        names=names,
        parts=parts,
        likelihood=likelihood,
        parameters=parameters,
        optimum=_steady_optimum(likelihood, parameters, problem.settings.stopping),
        notes=notes,
    )


def _steady_optimum(
    likelihood: JointMarginal, parameters: Parameters, stopping: Stopping
) -> Optimum:
    """The optimum, once no slope runs away and the integration suits the posteriors there.

    The search begins by propagation, which is quick, and goes on from there after each change.
    """
    n_sds = int((parameters.varying >= len(parameters.offset) - likelihood.count).sum())
    tolerance = max(stopping.tolerance, _LEAST_TOLERANCE)
    start, path = parameters.start, []
    while True:
        left = Stopping(stopping.max_iterations - len(path), tolerance)
        optimum = maximise(
            likelihood.evaluate, replace(parameters, start=start), left, _CURVATURE_COST, n_sds
        )
        if not (_steady(likelihood, parameters, optimum) or _refine(likelihood, optimum)):
            break
        start = optimum.free
        path += optimum.path[:-1]
    path += optimum.path
    record = replace(optimum.convergence, log_likelihoods=tuple(total for *_, total in path))
    if not record.converged and len(path) > stopping.max_iterations:
        reason = f"the limit of {stopping.max_iterations} iterations was reached"
        record = replace(record, reason=reason)
    return replace(optimum, convergence=record, path=path)


def _steady(likelihood: JointMarginal, parameters: Parameters, optimum: Optimum) -> bool:
    """Give a prior to each slope that ran away, and say whether there was one."""
    index, before = likelihood.index, likelihood.penalty
    of_term = likelihood.rows.dimension[index.places[1]]
    for number, sd in enumerate(np.sqrt(likelihood.covariance(optimum.terms).diagonal())):
        runaway = runaway_slopes(optimum, parameters, index, before, sd)
        if len(runaway := runaway[of_term[runaway] == number]):
            likelihood.penalty = steadied(likelihood.penalty, runaway, optimum, index, sd)
    return likelihood.penalty is not before


def _refine(likelihood: JointMarginal, optimum: Optimum) -> bool:
    """Widen the nodes or move to a grid, and say whether either was done."""
    trial, before = likelihood.trial(optimum.terms), likelihood.integration
    reach = before.reach
    before.moments(*trial)
    likelihood.integration = before.on_grid_if_cheap(*trial)
    return likelihood.integration is not before or before.reach > reach


def predictors_of(problem: Problem) -> Floats:
    """(persons, predictors): marks of the populations, then the regression's standardised terms."""
    populations, regressed = (
        problem.populations_at(np.arange(len(problem.data))),
        problem.plan.predictors,
    )
    marks = np.eye(populations.max() + 1)[populations]
    return np.hstack([marks, regressed.standard]) if regressed else marks


def _part(problem: Problem, items: Flags) -> Problem:
    structure = replace(problem.structure, extreme=np.where(items, problem.structure.extreme, 0))
    return replace(problem, matrix=problem.matrix.keep_items(items), structure=structure)


def _parameters(problem: Problem, likelihood: JointMarginal) -> Parameters:
    """Without an anchor, the persons set a dimension's origin; with free slopes, its unit too."""
    rows, count, items = likelihood.rows, likelihood.count, problem.item_parameters
    fixed_slopes = [not MODELS[name].curves.has_free_slopes for name in problem.item_models]
    sets_unit = problem.structure.categories.active & np.array(fixed_slopes)
    is_anchored = np.isin(np.arange(count), rows.dimension[problem.anchored_items])
    has_unit = is_anchored | np.isin(np.arange(count), rows.dimension[sets_unit])
    means = np.zeros((rows.predictors.shape[1], count))
    means[: len(problem.population_sizes), is_anchored] = problem.centre
    reach = np.full(means.shape, _FARTHEST)
    reach[0, ~is_anchored] = 0

    model = problem.index.model(items.terms(items.start))
    apart = likelihood.integration.moments(model, rows.predictors @ means, np.eye(count))[1]
    products = np.cov(apart.T, aweights=rows.weights, ddof=0) + _STARTING_NOISE * np.eye(count)
    root = root_terms(correlations_of(products))
    lowest_sds = np.where(has_unit, np.log(LEAST_VARIANCE) / 2, 0)
    highest_sds = np.where(has_unit, np.log(_GREATEST_SD), 0)
    return items.extended(
        np.concatenate([means.ravel(), root, np.zeros(count)]),
        np.concatenate([(means - reach).ravel(), root - _FARTHEST, lowest_sds]),
        np.concatenate([(means + reach).ravel(), root + _FARTHEST, highest_sds]),
    )
