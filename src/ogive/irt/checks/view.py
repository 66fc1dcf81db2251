"""What a check, a report or another program's output may know of a calibration.

Only this file knows how an estimator lays out its problem and its solution.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logsumexp

from ogive.core.errors import InputError
from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Units
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.calibration.records import Estimation
from ogive.irt.calibration.reported_persons import measures_with
from ogive.irt.checks import chance_limits, direction
from ogive.irt.design.problem import Problem, prepare
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.design.settings import Settings
from ogive.irt.estimators.cml import fit_conditional
from ogive.irt.estimators.optimise import Stopping
from ogive.irt.generation import draw_scores
from ogive.irt.models.categories import Categories
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.normal import Priors
from ogive.irt.population.plausible_values import plausible_columns
from ogive.irt.population.regression import FittedRegression
from ogive.irt.scoring.equations import Measures
from ogive.irt.scoring.fit_statistics import FitSums, Points
from ogive.numerics.arrays import Flags, Floats, Ints, totals


class Fitted(Protocol):
    """A calibration, as a check takes it. The result of `ogive.calibrate` is one."""

    @property
    def view(self) -> FitView: ...


class FitView:
    """A narrow view of a fit. The tables are in the reported units, and all else is in logits.

    Attributes:
        items: The table of that name.
        steps: Likewise.
        persons: Likewise. It has a row for each row of `data`.
        estimation: The method, the population and the design effect, among others.
        units: The reported ones.
        cuts: The cut scores, in those units.
        settings: The options, as they were given.
        seed: For whatever a check draws.
        data: The responses and the person fields, after the repairs.
        matrix: The responses that calibrated the items, in the user's codes.
        model: The items as they are reported.
        uncorrected: The items free of any correction or approximation. Residuals rest on these.
        categories: The scores that each item has, and which items are active.
        scale_of_item: (items,) the number of each one's rating scale.
        person_groups: The persons who share a measure.
        posteriors: Of each of those groups, with the items taken as exact.
        fit_model: The items on which item fit was judged.
        fit_points: The responses, at the measures where it was judged.
        fit_sums: The sums behind each item's mean squares.
    """

    def __init__(self, result: Estimates) -> None:
        self._result, self._problem, self._solution = result, result.problem, result.solution
        self.items: pd.DataFrame = result.items
        self.steps: pd.DataFrame = result.steps
        self.persons: pd.DataFrame = result.persons
        self.estimation: Estimation = result.estimation
        self.units: Units = result.bank.units
        self.cuts: tuple[float, ...] = result.cuts
        self.settings: Settings = result.problem.settings
        self.seed: int = result.problem.settings.seed
        self.data: Responses = result.problem.data
        self.matrix: ScoreMatrix = result.problem.matrix
        self.model: ItemModel = result.solution.model
        self.uncorrected: ItemModel = result.solution.uncorrected
        self.categories: Categories = result.solution.model.categories
        self.scale_of_item: Ints = result.problem.structure.scales.of_item
        self.person_groups: ScoreGroups = result.person_groups
        self.posteriors: Measures = result.posteriors
        self.fit_model: ItemModel = result.solution.fit_model
        self.fit_points: list[Points] = result.solution.points
        self.fit_sums: FitSums = result.solution.fit.sums

    @property
    def groups(self) -> ScoreGroups:
        """The persons who are alike in the responses that calibrated the items."""
        return self._problem.groups

    @property
    def headcount(self) -> Floats:
        """(persons,) how many sampled persons each row stands for."""
        return self._problem.headcount

    @property
    def sampling_weights(self) -> Floats | None:
        """(persons,) they average 1. None if there are no weights, or if they are counts."""
        return None if self.data.weights_are_counts else self._problem.weights

    @property
    def anchored_items(self) -> Flags:
        """(items,) those with an anchor that says where they lie."""
        return self._problem.anchored_items

    @property
    def person_anchors(self) -> Floats:
        """(groups,) each one's anchor on the scale of `uncorrected`, or NaN."""
        return self._problem.anchors_of(self.groups) / self._solution.person_factor

    @property
    def placed_groups(self) -> Flags:
        """(groups,) those with a finite measure of their own: not extreme, or else anchored."""
        return self._problem.placed_groups

    @property
    def items_go_with_ability(self) -> bool:
        """Whether abler persons were given other items."""
        return self._problem.assignment_spread() is not None

    @property
    def recorded_iterations(self) -> int:
        """How many stages and iterations the history holds."""
        return len(self._solution.history)

    @property
    def code_ranges(self) -> Ints:
        """(2, items) each one's lowest code, and its highest."""
        return self._problem.structure.codes

    @property
    def item_totals(self) -> tuple[Floats, Floats]:
        """(items,) each one's weighted count of responses, and each one's raw score."""
        return self._problem.item_totals

    @property
    def group_field(self) -> str | None:
        """The person field whose groups each have a population."""
        return self._problem.plan.group_field

    @property
    def population_names(self) -> Sequence[str]:
        return self._problem.plan.population_names

    @property
    def regression(self) -> FittedRegression | None:
        return self._solution.regression

    @property
    def priors(self) -> Priors:
        """Of each of `groups`, as the populations and any regression were fitted."""
        return self._solution.priors(self._problem, self.groups)

    @property
    def covariates(self) -> Floats:
        """(persons, terms) of the regression. Without one there are no terms."""
        predictors = self._problem.plan.predictors
        return predictors.standard if predictors else np.empty((len(self.data), 0))

    @property
    def item_models(self) -> Sequence[str]:
        """Each item's name in `MODELS`."""
        return self._problem.item_models

    @property
    def item_terms(self) -> tuple[tuple[Ints, Ints], sparse.csr_array]:
        """Each term's row and item in `model.working`, and the design (terms, free parameters)."""
        return self._problem.index.places, self._problem.item_parameters.design

    @property
    def free_parameters(self) -> Floats:
        """(items,) how many were estimated for each. Items that share one have a share of it."""
        (_, owners), design = self.item_terms
        terms, parameters = design.nonzero()
        items, parameters = np.unique([owners[terms], parameters], axis=1)
        return totals(items, 1 / np.bincount(parameters)[parameters], len(self.items))

    @property
    def free_populations(self) -> tuple[Flags, Flags]:
        """(populations,) whether each one's mean was estimated, and whether its variance was."""
        means, variances = np.ones((2, len(self._solution.populations.means)), bool)
        means[0] = self.settings.population_mean is None and self.anchored_items.any()
        variances[0] = self._problem.fixed_variance is None
        return means, variances

    @property
    def persons_set_unit(self) -> bool:
        """Whether the unit comes from the first population's SD, as every slope is free."""
        return self._problem.persons_set_unit

    @property
    def threshold_errors(self) -> Floats:
        """(steps, items) the standard error of each step, from its item's measure."""
        return self._solution.errors.taus

    @property
    def allows_for_population_error(self) -> bool:
        """Whether the priors allow for the uncertainty of the population's mean and variance."""
        return self._solution.populations.prior_sds is not None

    @property
    def allows_for_item_error(self) -> bool:
        """Whether the errors of the EAPs include the sampling error of the items."""
        return self._solution.scale_error is not None

    def contrast_errors(self, weights: Floats) -> Floats:
        """The standard errors of rows of weights on the items. It needs the setting `contrasts`."""
        assert self._solution.contrast_errors is not None
        return self._solution.contrast_errors(weights)

    def backward_items(self) -> pd.Series:
        """By item: the correlation with the other items' trait, where it is surely negative."""
        return direction.backward_items(self._problem, self.uncorrected)

    def plausible_values(self, count: int, seed: int) -> Floats:
        """(persons, count) draws from each person's posterior, in the reported units."""
        drawn = plausible_columns(
            self.model,
            self.person_groups,
            self._solution.priors(self._problem, self.person_groups),
            self.data,
            items=self.data.items,
            count=count,
            seed=seed,
            units=self.units,
        )
        return np.column_stack(list(drawn.values()))

    def deviance_on_nodes(self, count: int) -> float:
        """The deviance of one population with no regression, on so many Gauss-Hermite nodes."""
        problem, populations, groups = self._problem, self._solution.populations, self.groups
        places, weights = np.polynomial.hermite_e.hermegauss(count)
        nodes = populations.means + populations.sds * places
        normalisers = self.model.on_grid(nodes)[1]
        logs = (
            np.outer(groups.raw, nodes)
            - groups.design.as_sparse(np.ones(len(groups.design.items))) @ normalisers
        )
        total = groups.weight @ logsumexp(logs, axis=1, b=weights / weights.sum())
        return float(-2 * (total - problem.observed @ problem.index.flatten(self.model.steps)))

    def sample_rows(self) -> Ints:
        """Enough random persons for a simulation or a costly fit. They are the same each time."""
        return chance_limits.sample_for_replicates(self._problem, np.random.default_rng(self.seed))

    def replicates(self, paired: Ints) -> chance_limits.Replicates:
        """The statistics of simulated data on which the model holds. paired: items, for Q3."""
        return chance_limits.simulate(self._result, paired, self.seed)

    def draw_measures(self, rows: Ints, rng: np.random.Generator) -> Floats:
        """A draw from the posterior of each of these persons."""
        return chance_limits.draw_measures(self._result, rows, rng)

    def sit_again(
        self, rows: Ints, pattern: ScoreMatrix, true: Floats, rng: np.random.Generator
    ) -> Floats:
        """The measures that these persons get from fresh answers to the items of `pattern`."""
        labels = self.person_groups.label[self.person_groups.of_person[rows]]
        answers = draw_scores(self.model, pattern, true, rng)
        groups = ScoreGroups(answers, self.categories, labels=labels)
        priors = self._solution.priors(self._problem, groups, rows)
        estimator = self.estimation.estimator
        by_estimator, _ = measures_with(estimator, self._solution, groups, priors)
        return groups.for_persons(by_estimator[estimator].values)

    def conditional_fit(self, rows: Ints) -> tuple[float, int]:
        """CML's log-likelihood for these persons alone, with no anchors, and its parameters."""
        problem = self._problem
        settings = replace(
            problem.settings,
            anchors=None,
            origin=None,
            assignment="random",
            stopping=Stopping(tolerance=1e-3),
        )
        part = prepare(problem.data.take(rows), problem.matrix.take(rows), settings)
        _, parameters, optimum = fit_conditional(part)
        if not optimum.convergence.converged:
            raise InputError("its estimation does not converge")
        # Each part's sampling weights average 1, and must regain their size in the whole.
        scale = problem.groups.person_weights[rows].sum() / part.groups.person_weights.sum()
        return scale * optimum.convergence.log_likelihoods[-1], len(parameters.start)

    def conditional_points(self, most: int) -> tuple[ScoreGroups, list[Points]]:
        """Up to so many persons, unweighted, with the chances that CML gives their responses.

        The items have no anchors. There is a `Points` for each block of the groups.
        """
        problem, given = self._problem, self.settings
        heads = (self.headcount * (self.groups.of_person >= 0)).round().astype(np.int64)
        size = min(int(heads.sum()), most)
        drawn = np.random.default_rng(self.seed).choice(heads.sum(), size, replace=False)
        rows: Ints = np.searchsorted(heads.cumsum(), np.sort(drawn), "right")
        data = replace(
            problem.data.take(rows), weights=None, weights_are_counts=False, squared_weights=None
        )
        settings = Settings(
            model=given.model,
            item_models=given.item_models,
            scales=given.scales,
            method="cml",
            assignment="random",
            repairs=given.repairs,
        )
        part = prepare(data, problem.matrix.take(rows), settings)
        likelihood, _, optimum = fit_conditional(part)
        if not optimum.convergence.converged:
            raise InputError("its estimation does not converge")
        return part.groups, likelihood.points(optimum.terms, np.zeros(len(part.groups)))

    @property
    def view(self) -> FitView:
        """Itself, so that a check can hand its view on to another."""
        return self


def once_per_fit[Value](compute: Callable[[FitView], Value]) -> Callable[[Fitted], Value]:
    """The same function, whose value is kept for as long as the calibration lives."""
    known: WeakKeyDictionary[Problem, Value] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(result: Fitted) -> Value:
        fit = result.view
        if fit._problem not in known:
            known[fit._problem] = compute(fit)
        return known[fit._problem]

    return remembered
