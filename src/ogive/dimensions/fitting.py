"""A calibration of several correlated dimensions, by MML."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.dimensions.covariance import angles_of
from ogive.dimensions.integration import Integration, fits_grid
from ogive.dimensions.likelihood import JointMarginal
from ogive.dimensions.persons import JointRows
from ogive.irt.bank import LEAST_VARIANCE
from ogive.irt.design.parameters import Parameters
from ogive.irt.design.problem import Problem
from ogive.irt.estimators.optimise import Optimum, maximise
from ogive.irt.estimators.penalty import Penalty
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.table import MODELS
from ogive.numerics.arrays import Flags, Floats, Ints, totals

_FARTHEST = 25.0
_GREATEST_SD = 15.0
# The integration is good to about this, in logits.
_LEAST_TOLERANCE = 1e-5
_STARTING_CORRELATION = 0.6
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
    predictors = predictors_of(problem)
    matrix = categories.recode(problem.matrix)
    rows = JointRows(matrix, categories, dimension, len(names), predictors, problem.weights)
    integration = Integration(rows, fits_grid(len(names), len(rows)))
    penalty = Penalty.of_shapes(index, problem.item_parameters, problem.settings.shape_priors)
    likelihood = JointMarginal(integration, index, problem.observed, penalty)
    parameters = _parameters(problem, dimension, len(names), predictors.shape[1])
    stopping = problem.settings.stopping
    stopping = replace(stopping, tolerance=max(stopping.tolerance, _LEAST_TOLERANCE))
    optimum = maximise(likelihood.evaluate, parameters, stopping, _CURVATURE_COST)
    return DimensionFit(
        problem=problem,
        names=names,
        parts=parts,
        likelihood=likelihood,
        parameters=parameters,
        optimum=optimum,
    )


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


def _parameters(problem: Problem, dimension: Ints, count: int, n_predictors: int) -> Parameters:
    """Where a dimension has no anchor, the persons set its origin; with free slopes, its unit too."""
    active = problem.structure.categories.active
    is_anchored = totals(dimension, problem.anchored_items.astype(float), count) > 0
    fixed_slopes = [not MODELS[name].curves.has_free_slopes for name in problem.item_models]
    has_unit = is_anchored | (totals(dimension, active * np.array(fixed_slopes, float), count) > 0)
    reach = np.full((n_predictors, count), _FARTHEST)
    reach[0] *= is_anchored
    alike = _STARTING_CORRELATION + (1 - _STARTING_CORRELATION) * np.eye(count)
    angles = angles_of(alike)
    lowest_sds = np.where(has_unit, np.log(LEAST_VARIANCE) / 2, 0)
    highest_sds = np.where(has_unit, np.log(_GREATEST_SD), 0)
    return problem.item_parameters.extended(
        np.concatenate([np.zeros(reach.size + count), angles]),
        np.concatenate([-reach.ravel(), lowest_sds, angles - _FARTHEST]),
        np.concatenate([reach.ravel(), highest_sds, angles + _FARTHEST]),
    )
