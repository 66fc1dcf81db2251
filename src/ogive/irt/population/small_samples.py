"""What a calibration does not know of its population and its items, and how EAPs allow for that.

The estimates stay as they are. Taken as exact, a variance near 0 would give everyone the mean,
whatever they answered, and the steps of one class would pass for the truth.
"""

from dataclasses import replace

import numpy as np

from ogive.core.errors import listing
from ogive.irt.bank import LEAST_VARIANCE, STAND_IN_VARIANCE, ScaleError
from ogive.irt.calibration.item_tables import pooled_population, valid_codes
from ogive.irt.design.problem import Problem
from ogive.irt.estimators.solution import Solution
from ogive.numerics.arrays import Floats, ratio, run_sums, totals

# With so many persons the allowances are a few percent of an error. They end there, so that EAPs
# are those of other programs.
_LARGE_SAMPLE = 200
# A variance so many of its standard errors above 0 needs no stand-in.
_CLEAR_OF_ZERO = 4
# Two sizes from simulated classes: the unit's relative error times the root of the sample size, and
# the error in logits of a threshold that an item's respondents never reached.
_UNIT_ERROR = 0.5
_UNSEEN_STEP_ERROR = 1.25
# Slopes need more persons before their errors are as small.
_LARGE_SAMPLE_WITH_SLOPES = 600
# From simulated samples: the share that the items' errors add to a person's error variance, times
# the sample size; and what is added to that where every item has a guess.
_SLOPES_ERROR = 16
_GUESSES_ERROR = 20


def with_allowances(problem: Problem, solution: Solution) -> Solution:
    """The solution, with the priors that measuring takes and the error of its scale."""
    if problem.settings.allow_for_sample:
        error = _error_with_slopes if solution.model.has_free_slopes else _scale_error
        solution = replace(solution, scale_error=error(problem, solution))
    return _with_priors(problem, solution)


def _fading(progress: Floats | float) -> Floats:
    """From 1 at 0 to 0 at 1 and beyond, with no jump and no corner."""
    return np.asarray((1 - np.clip(progress, 0, 1) ** 2) ** 2)


def _with_priors(problem: Problem, solution: Solution) -> Solution:
    variances, regression = solution.populations.sds**2, solution.regression
    residuals = regression.regression.residuals if regression else ()
    # What the priors have: under a regression, the variance that it leaves.
    narrowest = np.array([residual.variance for residual in residuals]) if residuals else variances
    labels = problem.populations_of(problem.groups)
    sizes = totals(labels, problem.group_sizes, len(variances)) / problem.design_effect
    stretch = 1 + (solution.scale_error.spread if solution.scale_error else 0)
    if narrowest.min() >= STAND_IN_VARIANCE and sizes.min() >= _LARGE_SAMPLE and stretch == 1:
        return solution
    information, chance = _information(problem, solution)
    n_terms = len(regression.rows) if regression else 0
    widening = _widening(sizes, n_terms) * problem.settings.allow_for_sample
    is_free = np.ones(len(variances), bool)
    is_free[0] = problem.fixed_variance is None

    def stand_in_share(variance: Floats) -> Floats:
        clearance = (variance - LEAST_VARIANCE) / (_CLEAR_OF_ZERO * chance)
        return np.asarray(_fading(clearance) * _fading(variance / STAND_IN_VARIANCE) * is_free)

    def as_prior(variance: Floats) -> Floats:
        wider = np.where(
            is_free, (variance + widening * (variance + 1 / information)) / stretch**2, variance
        )
        return np.asarray(wider + stand_in_share(variance) * (STAND_IN_VARIANCE - wider).clip(0))

    priors = as_prior(narrowest)
    if (priors == narrowest).all():
        return solution
    if regression:
        residuals = tuple(
            replace(residual, prior_variance=None if prior == residual.variance else prior)
            for residual, prior in zip(residuals, priors.tolist(), strict=True)
        )
        regression = replace(
            regression, regression=replace(regression.regression, residuals=residuals)
        )
    notes, names = solution.notes, problem.plan.population_names
    if len(flat := np.flatnonzero(stand_in_share(narrowest) > 0.5)):
        where = f" in {listing(names[p] for p in flat)}" if names else ""
        variance_name = "residual variance" if regression else "variance"
        sds = listing(f"{sd:.2f}" for sd in np.sqrt(priors[flat]))
        notes = [
            *notes,
            f"The {variance_name}{where} cannot be told from 0, so EAPs "
            f"and adaptive tests take a prior SD of {sds} logits.",
        ]
    populations = replace(solution.populations, prior_sds=np.sqrt(as_prior(variances)))
    return replace(solution, populations=populations, regression=regression, notes=notes)


def _widening(sizes: Floats, n_terms: int) -> Floats:
    """By what share a new person varies more than a normal sample did: Student's t, less 1."""
    terms = n_terms * sizes / sizes.sum()
    share = (4 + 2 * terms) / np.maximum(sizes - 3 - terms, 2 + terms)
    return np.asarray(share * _fading(sizes / _LARGE_SAMPLE))


def _information(problem: Problem, solution: Solution) -> tuple[Floats, Floats]:
    """By population: a person's information, and the error of a variance that is really 0."""
    groups, sizes = problem.groups, problem.group_sizes
    labels, count = problem.populations_of(groups), len(solution.populations.sds)
    mean = np.average(solution.populations.means[labels], weights=groups.weight, keepdims=True)
    by_item = solution.model.information(solution.model.every_item, mean)
    information = run_sums(by_item[groups.design.items], groups.design.starts)
    persons, first, second = (totals(labels, sizes * information**n, count) for n in range(3))
    return ratio(first, persons), np.sqrt(ratio(2 * problem.design_effect, second))


def _scale_error(problem: Problem, solution: Solution) -> ScaleError | None:
    active = problem.structure.categories.active
    responses = float(problem.group_sizes @ problem.groups.design.lengths) / problem.design_effect
    per_item, n_free = responses / active.sum(), len(problem.parameters.start)
    if per_item >= _LARGE_SAMPLE or not n_free:
        return None
    # Each parameter takes up one response's worth of information, and spreads the steps as much.
    spent = n_free / responses
    free_share = 1 - problem.anchored_steps.mean()
    weight = float(_fading(per_item / _LARGE_SAMPLE))
    # Anchors must stay where they are, so beside them the spread counts as error.
    spread, left = (0, spent) if free_share < 1 else (spent, spent / 2)
    return ScaleError(
        centre=pooled_population(problem, solution).mean,
        origin=float(np.sqrt(weight * free_share * _origin_variance(problem, solution))),
        spread=weight * spread,
        unit=float(np.sqrt(weight * (left**2 + free_share * _UNIT_ERROR**2 / per_item))),
        steps=weight * spent,
    )


def _error_with_slopes(problem: Problem, solution: Solution) -> ScaleError | None:
    """The origin and the unit are a sample's mean and SD, and have the errors of those."""
    model, groups = solution.model, problem.groups
    active, is_free = model.categories.active, model.categories.active & ~problem.anchored_items
    responses = float(problem.group_sizes @ groups.design.lengths) / problem.design_effect
    per_item = responses / active.sum()
    if per_item >= _LARGE_SAMPLE_WITH_SLOPES or not is_free.any():
        return None
    weight = float(_fading(per_item / _LARGE_SAMPLE_WITH_SLOPES) * is_free.sum() / active.sum())
    persons = float(problem.group_sizes.sum()) / problem.design_effect
    population = pooled_population(problem, solution)
    of_items = _SLOPES_ERROR + _GUESSES_ERROR * float((model.guesses[is_free] > 0).mean())
    return ScaleError(
        centre=population.mean,
        origin=float(np.sqrt(weight * population.variance / persons)),
        unit=float(np.sqrt(weight / (2 * persons))),
        steps=float(weight * of_items / per_item),
    )


def _origin_variance(problem: Problem, solution: Solution) -> float:
    """Of the zero of the scale, as seen from the items that were estimated."""
    categories, information = problem.structure.categories, solution.fit.sums.information
    if problem.anchored_items.any():
        return problem.design_effect / float(information[problem.anchored_items].sum())
    if problem.origin != "items":
        persons = problem.group_sizes.sum() / problem.design_effect
        of_items = problem.design_effect / information[categories.active].sum()
        return float(pooled_population(problem, solution).variance / persons + of_items)
    variances = solution.errors.measures**2
    variances = np.where(np.isnan(variances), ratio(problem.design_effect, information), variances)
    lowest, highest = valid_codes(problem, solution)
    unseen = (1 - categories.top / np.maximum(highest - lowest, 1)) * (solution.model.offsets != 0)
    # Items borrow their unseen steps from the same few others, so those errors do not average out.
    shared = _UNSEEN_STEP_ERROR * unseen[categories.active].mean()
    return float(variances[categories.active].mean() / categories.active.sum() + shared**2)
