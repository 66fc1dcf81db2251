"""A fit on its reported origins, with the errors of what is reported."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ogive.dimensions.covariance import LEAST_UNIQUENESS, correlations_of, derivatives
from ogive.dimensions.fitting import DimensionFit
from ogive.dimensions.posterior import Posterior
from ogive.dimensions.scoring import JointMeasures
from ogive.irt.estimators.curvature import MOST_DENSE_TERMS
from ogive.irt.estimators.extreme_items import with_extreme_items
from ogive.irt.estimators.solution import Solution
from ogive.irt.estimators.standard_errors import Errors, errors_of_optimum
from ogive.irt.estimators.steadying import steadied_items
from ogive.irt.estimators.unused_ends import with_unused_ends
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.normal import Populations
from ogive.irt.scoring.fit_statistics import Points, item_fit
from ogive.numerics.arrays import Flags, Floats, Ints, add_up, ratio, totals

_FIXED = 1e-20
_NEAR_LIMIT = 1.1 * LEAST_UNIQUENESS


class ReportedFit:
    """All in logits. Each dimension has an origin of its own.

    Attributes:
        origins: For each dimension, "items", "persons" or "anchors".
        dimension: (items,) each one's number among `fit.names`.
        model: The items that took part. `solution.model` also places the extreme ones.
        means: (populations, dimensions). covariance: What populations and regression leave.
        slopes: (predictors, dimensions) of the regression, on `plan.predictors.standard`.
    """

    def __init__(self, fit: DimensionFit) -> None:
        self.fit, self.problem, self.count = fit, fit.problem, len(fit.names)
        problem, likelihood, index = fit.problem, fit.likelihood, fit.problem.index
        self.dimension: Ints = likelihood.rows.dimension
        sizes, active = problem.population_sizes, index.categories.active
        usual = "persons" if index.curves.has_free_slopes else problem.settings.origin or "items"
        anchored = set(self.dimension[problem.anchored_items].tolist())
        self.origins = ["anchors" if n in anchored else usual for n in range(self.count)]
        offsets = with_unused_ends(problem, fit.model).offsets

        # Each dimension's zero is a weighted sum of the terms, and some terms move with it.
        weights, moving = np.zeros((2, self.count, len(fit.optimum.terms)))
        mean_offsets = np.zeros(self.count)
        for number, origin in enumerate(self.origins):
            steps = np.flatnonzero(self.dimension[index.item] == number)
            means = likelihood.of_means.start + number + self.count * np.arange(len(sizes))
            moving[number, steps] = moving[number, means] = 1
            if origin == "items":
                weights[number, steps] = index.mean_weights[steps] / index.mean_weights[steps].sum()
                members = active & (self.dimension == number)
                mean_offsets[number] = np.mean(offsets * active, where=members)
            elif origin == "persons" and not index.curves.has_free_slopes:
                weights[number, means] = sizes / sizes.sum()
        terms = fit.optimum.terms - (weights @ fit.optimum.terms + mean_offsets) @ moving
        design = fit.parameters.design
        zeros = sparse.csr_array(weights) @ design
        self._design = sparse.csr_array(design - sparse.csr_array(moving.T) @ zeros)
        self.model = replace(index.model(terms), offsets=offsets)
        self.coefficients = likelihood.coefficients(terms)
        self.means, self.slopes = np.split(self.coefficients, [len(sizes)])
        self.covariance = fit.covariance

    @cached_property
    def measures(self) -> JointMeasures:
        """The persons' posteriors, on the responses that calibrated."""
        integration = self.fit.likelihood.integration
        prior_means = integration.rows.predictors @ self.coefficients
        return JointMeasures(integration, self.model, prior_means, self.covariance)

    def errors_of(self, weights: Floats, terms: slice) -> Floats:
        """The standard error of each row's weighted sum of these terms. NaN if fixed or unknown."""
        curvature = self.fit.optimum.curvature
        if not curvature.regular or self.fit.parameters.width > MOST_DENSE_TERMS:
            return np.full(len(weights), np.nan)
        variances = curvature.variances(sparse.csr_array(weights) @ self._design[terms])
        return np.sqrt(np.where(variances > _FIXED, variances * self.problem.design_effect, np.nan))

    @cached_property
    def coefficient_errors(self) -> Floats:
        each = np.eye(self.coefficients.size)
        return self.errors_of(each, self.fit.likelihood.of_means).reshape(-1, self.count)

    @cached_property
    def covariance_errors(self) -> tuple[Floats, Floats]:
        """Those of the covariances, and of the correlations, by the delta method."""
        terms, variances = self.fit.likelihood.of_covariance, self.covariance.diagonal()
        rises = derivatives(self.fit.optimum.terms[terms], self.count)
        growth = rises.diagonal(axis1=1, axis2=2) / (2 * variances)
        of_correlations = rises - self.covariance * (growth[:, :, None] + growth[:, None])
        of_correlations /= np.sqrt(np.outer(variances, variances))
        first, second = (
            self.errors_of(part.reshape(len(part), -1).T.round(8), terms).reshape(self.count, -1)
            for part in (rises, of_correlations)
        )
        return first, np.where(self.at_limit, np.nan, second)

    @property
    def at_limit(self) -> Flags:
        """(dimensions, dimensions) the pairs whose correlation could hardly be any stronger."""
        strengths = np.abs(correlations_of(self.covariance) - np.eye(self.count))
        return np.asarray(strengths > 1 - _NEAR_LIMIT)

    @property
    def is_singular(self) -> bool:
        """Whether some dimension follows from the others as nearly as the estimator allows."""
        return bool(np.linalg.eigvalsh(correlations_of(self.covariance))[0] < _NEAR_LIMIT)

    @cached_property
    def solution(self) -> Solution:
        """The items, as their usual tables take them. Its one population stands for nothing."""
        fit, model, points = self.fit, self.model, self._points()
        n_terms = self.problem.index.n_terms
        errors = errors_of_optimum(
            fit.optimum,
            replace(fit.parameters, design=self._design[:n_terms]),
            self.problem.index,
            origin=np.zeros(n_terms),
            inflation=self.problem.design_effect,
            sensitivities=None if model.is_rasch else model.sensitivities(),
        )
        if fit.parameters.width > MOST_DENSE_TERMS:
            errors = replace(errors, kind="approximate")
        placed, errors = self._with_extreme_items(model, errors)
        return Solution(
            model=placed,
            populations=Populations(np.zeros(1), np.ones(1)),
            errors=errors,
            fit=item_fit(model, points),
            fit_model=model,
            points=points,
            convergence=fit.likelihood.penalty.taken_out(fit.optimum),
            n_parameters=len(fit.parameters.start),
            penalty=fit.likelihood.penalty,
            steadied=tuple(steadied_items(fit.likelihood.penalty, self.problem.index).tolist()),
        )

    def _with_extreme_items(self, model: ItemModel, errors: Errors) -> tuple[ItemModel, Errors]:
        for number in np.unique(self.dimension[self.problem.structure.extreme != 0]).tolist():
            part = self.fit.parts[number]
            group, size = part.groups.of_person + 1, len(part.groups) + 1
            eaps = np.nan_to_num(self.measures.values[:, number])
            means = ratio(totals(group, eaps, size), np.bincount(group, minlength=size))[1:]
            model, errors = with_extreme_items(part, model, errors, means, part.groups.weight > 0)
        return model, errors

    def _points(self) -> list[Points]:
        """Every response, spread over its dimension's nodes by its person's posterior."""
        measures, categories = self.measures, self.model.categories
        rows, nodes = measures.integration.rows, measures.nodes
        matrix, n_items = rows.matrix, len(self.dimension)
        persons = matrix.persons_of_responses()
        cells = matrix.scores.astype(np.intp) * n_items + matrix.items
        given = sparse.csr_array(
            (rows.person_weights[persons], (rows.of_person[persons], cells)),
            (len(rows), len(categories.used) * n_items),
        )
        members = [np.flatnonzero(self.dimension == number) for number in range(self.count)]
        columns = [
            (n_items * np.arange(len(categories.used))[:, None] + m).ravel() for m in members
        ]

        def tally(span: slice, posterior: Posterior) -> tuple[Floats, ...]:
            piece = given[span]
            return tuple(piece[:, c].T @ s for c, s in zip(columns, posterior.shares, strict=True))

        tallies = add_up(
            measures.integration.each(
                tally, self.model, nodes, measures.prior_means, self.covariance
            )
        )
        return [
            Points(
                np.repeat(items, counts.shape[1]),
                np.tile(nodes.every[window], len(items)),
                counts.reshape(len(categories.used), -1),
            )
            for items, window, counts in zip(members, nodes.windows, tallies, strict=True)
        ]
