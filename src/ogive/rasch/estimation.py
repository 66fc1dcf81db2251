"""Running an estimator on a prepared problem, and putting its solution on the reported origin."""

from dataclasses import dataclass, replace

import numpy as np

from ogive.arrays import totals
from ogive.errors import listing
from ogive.rasch.connectivity import describe, unlinked_populations
from ogive.rasch.extreme_items import with_extreme_items
from ogive.rasch.fit import ItemFit, Points, item_fit, points_at
from ogive.rasch.groups import ScoreGroups
from ogive.rasch.information import MOST_DENSE_TERMS
from ogive.rasch.jmle import JointLikelihood, bias_factors
from ogive.rasch.mml import LEAST_VARIANCE, MarginalLikelihood, fit_marginal, fit_population
from ogive.rasch.model import ItemModel
from ogive.rasch.optimise import Convergence, maximise
from ogive.rasch.parameters import Parameters
from ogive.rasch.persons import posterior_means
from ogive.rasch.population import Populations, Priors
from ogive.rasch.problem import Problem
from ogive.rasch.regression import FittedRegression
from ogive.rasch.uncertainty import Errors, errors_from_curvature, model_errors


@dataclass(frozen=True, eq=False)
class Correction:
    """JMLE's bias correction: a person's measure on `model` becomes shift + factor * measure."""

    model: ItemModel
    factor: float
    shift: float


@dataclass(frozen=True, eq=False)
class Solution:
    """In logits. points: the responses where item fit is judged, on the scale of `fit_model`.

    populations: with their whole variance, even where a regression explains part of it.
    """

    model: ItemModel
    populations: Populations
    errors: Errors
    fit: ItemFit
    fit_model: ItemModel
    points: list[Points]
    convergence: Convergence
    n_parameters: int
    notes: list[str]
    correction: Correction | None = None
    regression: FittedRegression | None = None

    def priors(self, problem: Problem, groups: ScoreGroups) -> Priors:
        labels = problem.populations_of(groups)
        return (
            self.regression.priors(labels, groups.member)
            if self.regression
            else Priors(self.populations, labels)
        )

    @property
    def uncorrected(self) -> ItemModel:
        """Persons' fit and residuals are judged before any bias correction."""
        return self.correction.model if self.correction else self.model


def estimate(problem: Problem) -> Solution:
    return _marginal(problem) if problem.plan.method == "mml" else _joint(problem)


def _marginal(problem: Problem) -> Solution:
    settings, groups, index = problem.settings, problem.groups, problem.index
    labels = problem.populations_of(groups)
    notes, predictors = _check_populations(problem), problem.plan.predictors
    likelihood = MarginalLikelihood(
        groups,
        labels,
        index,
        problem.observed,
        len(problem.parameters.varying),
        covariates=predictors.standard[groups.member] if predictors else None,
    )
    count = len(likelihood.sizes)
    start = Populations(np.full(count, problem.centre), np.ones(count))
    if settings.population_mean is not None:
        start.means[0] = settings.population_mean
    if settings.population_variance is not None:
        start.sds[0] = np.sqrt(settings.population_variance)
    optimum, parameters = fit_marginal(
        likelihood,
        problem.parameters,
        start,
        fixed_mean=settings.population_mean is not None or not problem.anchored_items.any(),
        fixed_variance=settings.population_variance is not None,
        stopping=settings.stopping,
    )
    origin = np.zeros(len(optimum.terms))
    if problem.origin == "items":
        origin[: len(index)] = 1 / (
            index.categories.top[index.item] * index.categories.active.sum()
        )
    elif problem.origin == "persons":
        origin[len(index) : len(index) + count] = likelihood.sizes / likelihood.sizes.sum()
    terms = optimum.terms.copy()
    terms[: len(index) + count] -= origin @ terms
    model, priors = index.model(terms), likelihood.priors(terms)
    populations = priors.populations

    kind, inflation = "full information", problem.design_effect
    if len(parameters.varying) > MOST_DENSE_TERMS:
        # Not knowing the measures costs about one item's worth of each person's information.
        length = max(float(np.average(groups.design.lengths, weights=groups.weight)), 2)
        kind, inflation = "approximate", inflation * length / (length - 1)
    if not optimum.curvature.regular:
        kind, inflation = "unavailable", np.nan
    errors = errors_from_curvature(
        kind, optimum.curvature, parameters, index, origin, inflation, likelihood.n_slopes
    )
    if kind == "approximate":
        errors = replace(errors, means=errors.means * np.nan, log_sds=errors.log_sds * np.nan)
    if (populations.sds**2 < LEAST_VARIANCE * 1.001).any() and settings.population_variance is None:
        notes.append(
            "The persons of a population differ no more than chance would make them, so its "
            f"variance was held at the floor of {LEAST_VARIANCE} squared logits."
        )
    points = [likelihood.points(model, priors)]
    fit = item_fit(model, points)
    if problem.structure.extreme.any():
        means = posterior_means(model, groups, priors).values
        model, errors = with_extreme_items(problem, model, errors, means, groups.weight > 0)
    regression = None
    if predictors and priors.shifts is not None:
        regression = predictors.fitted(
            likelihood.slopes(terms), errors, populations, problem.plan.population_names
        )
        explained = totals(labels, groups.weight * priors.shifts**2) / likelihood.sizes
        populations = Populations(populations.means, np.sqrt(populations.sds**2 + explained))
        errors = replace(errors, log_sds=errors.log_sds * np.nan)
    return Solution(
        model,
        populations,
        errors,
        fit,
        model,
        points,
        optimum.convergence,
        len(parameters.start),
        notes,
        regression=regression,
    )


def _check_populations(problem: Problem) -> list[str]:
    """Refuse populations that the data cannot place; return a note on any that they only assume."""
    groups, data, names = problem.groups, problem.data, problem.plan.population_names
    labels = problem.populations_of(groups)
    inner = np.bincount(labels, groups.weight * ~groups.extreme)
    if not names and not inner[0] and problem.settings.population_variance is None:
        raise data.error(
            "every person has the lowest or the highest possible score, so the spread of the "
            "persons cannot be estimated. More items per person are needed."
        )
    if names and not inner.all():
        raise data.error(
            f"in group {listing(names[p] for p in np.flatnonzero(inner == 0))} nobody has a score "
            "between the lowest and the highest, so it has no finite mean and variance. Merge it "
            "with another group."
        )
    if names and len(apart := unlinked_populations(groups, labels, problem.anchored_items)):
        raise data.error(
            f"no common items or anchors tie {listing(names[p] for p in apart)} to the rest, so "
            "their ability cannot be told from their items' difficulty. Add common items or "
            "anchors, or calibrate them separately."
        )
    subsets = [subset for subset in problem.subsets(by_threshold=False) if subset.persons]
    if len(subsets) < 2:
        return []
    return [
        f"The responses fall into {len(subsets)} subsets that they do not tie together "
        f"({describe(subsets)}). MML links them only by assuming one population."
    ]


def _joint(problem: Problem) -> Solution:
    groups, index, categories = problem.groups, problem.index, problem.structure.categories
    if subsets := problem.subsets(by_threshold=False) or problem.subsets(by_threshold=True):
        raise problem.data.error(
            f"JMLE has no solution: the responses fall into {len(subsets)} subsets that share no "
            f"items, or are perfectly ordered ({describe(subsets)}). Add common items or anchors, "
            "calibrate them separately, or use --method mml, which assumes one population.",
            [item for subset in subsets for item in subset.items],
        )
    likelihood = JointLikelihood(groups, problem.anchors_of(groups), index, problem.observed)
    for_items = for_persons = 1.0
    if problem.plan.bias_correction:
        for_items, for_persons = bias_factors(groups, likelihood.weight, categories)
    # Anchors count as corrected already: undo the correction, estimate, and apply it again.
    parameters = _stretched(problem.parameters, 1 / for_items)
    likelihood.anchored = likelihood.anchored / for_persons
    if problem.origin != "anchors":
        balance = np.minimum(
            problem.observed, problem.structure.counts.sum(0)[index.item] - problem.observed
        )
        parameters = parameters.with_origin_at(int(balance.argmax()))
    optimum = maximise(
        likelihood.evaluate, parameters, problem.settings.stopping, likelihood.curvature_cost
    )
    found = index.model(optimum.terms)
    measures = likelihood.measures(found)
    points = list(points_at(groups, measures, likelihood.weight > 0))
    fit = item_fit(found, points)
    errors = model_errors(fit, index, problem.structure.scales.of_item, problem.design_effect)

    # The correction shrinks towards the mean item, unless anchored persons fix its centre at 0.
    mean_item = float(found.measures[categories.active].mean())
    person_shift = 0 if problem.plan.anchored is not None else mean_item * (for_items - for_persons)
    zero = {
        "anchors": 0.0,
        "items": for_items * mean_item,
        "persons": person_shift
        + for_persons * float(np.average(measures, weights=likelihood.weight)),
    }[problem.origin]
    found, errors = with_extreme_items(problem, found, errors, measures, likelihood.weight > 0)
    model = found.moved(-zero, for_items)
    estimated = (likelihood.weight > 0) & np.isnan(likelihood.anchored)
    n_persons = round(problem.headcount @ np.append(estimated, False)[groups.of_person])
    return Solution(
        model,
        fit_population(model, groups, measures * for_items - zero)[0],
        errors,
        fit,
        found,
        points,
        optimum.convergence,
        len(parameters.start) + n_persons,
        [],
        Correction(found, for_persons, person_shift - zero)
        if problem.plan.bias_correction
        else None,
    )


def _stretched(parameters: Parameters, factor: float) -> Parameters:
    moved = parameters.start * (factor - 1)
    return Parameters(
        parameters.design,
        parameters.offset * factor,
        parameters.start + moved,
        parameters.lower + moved,
        parameters.upper + moved,
    )
