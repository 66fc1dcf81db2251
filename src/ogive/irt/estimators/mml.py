"""A calibration by MML."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ogive.core.advice import Fix, option
from ogive.core.errors import listing
from ogive.irt.bank import LEAST_VARIANCE, is_at_floor
from ogive.irt.design.connectivity import describe, has_separate_forms, unlinked_populations
from ogive.irt.design.parameters import Parameters
from ogive.irt.design.problem import Problem
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.extreme_items import with_extreme_items
from ogive.irt.estimators.mml_likelihood import MarginalLikelihood, fit_marginal
from ogive.irt.estimators.optimise import Optimum, Stopping
from ogive.irt.estimators.penalty import Penalty
from ogive.irt.estimators.refitting import Refit, passed_steps
from ogive.irt.estimators.solution import Iteration, Solution
from ogive.irt.estimators.standard_errors import errors_of_optimum
from ogive.irt.estimators.starting import starting_parameters
from ogive.irt.estimators.steadying import runaway_slopes, steadied, steadied_items
from ogive.irt.estimators.unused_ends import with_unused_ends
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.normal import Populations, Priors
from ogive.irt.scoring.fit_statistics import item_fit
from ogive.irt.scoring.person_measures import posterior_means
from ogive.numerics.arrays import Floats


def marginal(problem: Problem) -> Solution:
    settings, groups, index = problem.settings, problem.groups, problem.index
    labels = problem.populations_of(groups)
    notes, predictors = check_populations(problem), problem.plan.predictors
    if predictors:
        predictors.refuse_extreme_levels(problem.data, problem.groups)
    items, variance = problem.item_parameters, problem.fixed_variance
    likelihood = MarginalLikelihood(
        groups,
        labels,
        index,
        problem.observed,
        n_free_steps=len(items.varying),
        penalty=Penalty.of_shapes(index, items, settings.shape_priors),
        everyone=problem.everyone.persons if problem.everyone else None,
        covariates=predictors.standard[groups.member] if predictors else None,
    )
    count = len(likelihood.sizes)
    optimum, parameters = _steady_optimum(problem, likelihood)
    origin, of_means = np.zeros(len(optimum.terms)), slice(index.n_terms, index.n_terms + count)
    if problem.origin == "items":
        origin[: len(index)] = index.mean_weights
    elif problem.origin == "persons" and not index.curves.has_free_slopes:
        # With slopes the first population stays at 0, as it also sets the unit.
        origin[of_means] = likelihood.sizes / likelihood.sizes.sum()

    offsets = with_unused_ends(problem, index.model(optimum.terms)).offsets
    active = index.categories.active
    mean_offset = (
        float(np.mean(offsets * active, where=active)) if problem.origin == "items" else 0.0
    )

    def on_origin(unmoved: Floats) -> Floats:
        zero, moved = float(origin @ unmoved) + mean_offset, unmoved.copy()
        moved[: len(index)] -= zero
        moved[of_means] -= zero
        return moved

    terms = on_origin(optimum.terms)
    model, priors = replace(index.model(terms), offsets=offsets), likelihood.priors(terms)
    populations, history = priors.populations, []
    for n, (then, _, log_likelihood) in enumerate(optimum.path if settings.history else ()):
        model_then, priors_then = index.model(on_origin(then)), likelihood.priors(on_origin(then))
        history.append(
            Iteration(
                stage="MML",
                number=n,
                model=replace(model_then, offsets=offsets),
                persons=posterior_means(model_then, groups, priors_then).values,
                residuals=optimum.residuals(n, index),
                log_likelihood=log_likelihood,
            )
        )
    # Not knowing the measures costs about one item's worth of each person's information.
    length = max(float(np.average(groups.design.lengths, weights=groups.weight)), 2)
    errors = errors_of_optimum(
        optimum,
        parameters,
        index,
        origin=origin,
        inflation=problem.design_effect,
        if_approximate=length / (length - 1),
        n_slopes=likelihood.n_slopes,
        sensitivities=None if model.is_rasch else model.sensitivities(),
    )
    if is_at_floor(populations.sds**2).any() and variance is None:
        notes.append(
            "The persons of a population differ no more than chance would make them, so its "
            f"variance was held at the floor of {LEAST_VARIANCE} squared logits."
        )
    points = likelihood.points(terms)
    fit = item_fit(model, points)
    if problem.structure.extreme.any():
        means = posterior_means(model, groups, priors).values
        model, errors = with_extreme_items(problem, model, errors, means, groups.weight > 0)
    regression = None
    if predictors and priors.shifts is not None:
        regression = predictors.fitted(
            likelihood.slopes(terms), errors, populations, problem.plan.population_names
        )
        explained = likelihood.explained(terms)
        populations = Populations(populations.means, np.sqrt(populations.sds**2 + explained))
        errors = replace(errors, log_sds=errors.log_sds * np.nan)

    def contrast_errors(weights: Floats) -> Floats:
        by_step = sparse.csr_array(weights[:, index.item] / index.categories.top[index.item])
        return np.sqrt(
            optimum.curvature.variances(by_step @ parameters.design[: len(index)])
            * problem.design_effect
        )

    return Solution(
        model=model,
        populations=populations,
        errors=errors,
        fit=fit,
        fit_model=model,
        points=points,
        convergence=likelihood.penalty.taken_out(optimum),
        n_parameters=len(parameters.start),
        notes=notes,
        history=history,
        regression=regression,
        contrast_errors=contrast_errors if settings.contrasts else None,
        penalty=likelihood.penalty,
        steadied=tuple(steadied_items(likelihood.penalty, index).tolist()),
    )


def _steady_optimum(problem: Problem, likelihood: MarginalLikelihood) -> tuple[Optimum, Parameters]:
    """The optimum, once every slope that runs away has a prior in the likelihood's penalty."""
    settings, index, count = problem.settings, problem.index, len(likelihood.sizes)
    start = Populations(np.full(count, problem.centre), np.ones(count))
    if settings.population_mean is not None:
        start.means[0] = settings.population_mean
    if problem.fixed_variance is not None:
        start.sds[0] = np.sqrt(problem.fixed_variance)
    items = starting_parameters(problem)
    while True:
        optimum, parameters = fit_marginal(
            likelihood,
            items,
            start,
            fixed_mean=settings.population_mean is not None or not problem.anchored_items.any(),
            fixed_variance=problem.fixed_variance is not None,
            stopping=settings.stopping,
        )
        sd = float(np.average(likelihood.populations(optimum.terms).sds, weights=likelihood.sizes))
        runaway = runaway_slopes(optimum, parameters, index, likelihood.penalty, sd)
        if not len(runaway):
            return optimum, parameters
        likelihood.penalty = steadied(likelihood.penalty, runaway, optimum, index, sd)


def refit(problem: Problem, solution: Solution) -> Refit:
    """A few steps on the marginal likelihood, for simulated responses."""
    index, populations = problem.index, solution.populations

    def likelihood_of(groups: ScoreGroups) -> MarginalLikelihood:
        observed, count = passed_steps(groups, index), len(populations.means)
        return MarginalLikelihood(
            groups,
            groups.label,
            index,
            observed,
            n_free_steps=0,
            n_populations=count,
            penalty=solution.penalty,
        )

    values = np.append(populations.means, np.log(populations.sds))
    return Refit(
        index=index,
        parameters=problem.item_parameters.extended(values, values - np.inf, values + np.inf),
        start=np.append(index.terms(solution.fit_model), values),
        likelihood_of=likelihood_of,
    )


def rough_marginal(problem: Problem) -> tuple[ItemModel, Priors]:
    """Items and one population near the marginal optimum, for a problem of another method."""
    groups, index = problem.groups, problem.index
    likelihood = MarginalLikelihood(
        groups,
        problem.populations_of(groups),
        index,
        passed_steps(groups, index),
        n_free_steps=len(problem.parameters.varying),
        penalty=Penalty.of_shapes(index, problem.item_parameters, problem.settings.shape_priors),
    )
    optimum, _ = fit_marginal(
        likelihood,
        problem.item_parameters,
        Populations(np.array([problem.centre]), np.ones(1)),
        fixed_mean=not problem.anchored_items.any(),
        fixed_variance=problem.persons_set_unit,
        stopping=Stopping(max_iterations=30, tolerance=1e-3),
    )
    return index.model(optimum.terms), likelihood.priors(optimum.terms)


def check_populations(problem: Problem) -> list[str]:
    """Refuse populations that the data cannot place; return a note on any that they only assume."""
    groups, data, names = problem.groups, problem.data, problem.plan.population_names
    labels = problem.populations_of(groups)
    inner = np.bincount(labels, groups.weight * ~groups.extreme)
    if not names and not inner[0] and problem.fixed_variance is None:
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
    # Splitting every item is the user's own word that the groups are alike.
    repairs = problem.settings.repairs
    is_all_split = all(repairs.unsplit(name) != name for name in data.items)
    is_settled = is_all_split or problem.settings.assignment == "random"
    if not is_settled and has_separate_forms(groups, problem.anchored_items):
        raise data.error(
            f"the forms have no items in common ({describe(subsets)}), so abler persons cannot be "
            f"told from easier items. Pass {Fix(assignment='random')} if the forms were dealt by "
            "lot. Otherwise add common items or anchors, or calibrate each form alone with "
            f"{option('items')}.",
            fixes=[Fix(assignment="random")],
        )
    return [
        f"The responses fall into {len(subsets)} subsets that they do not tie together "
        f"({describe(subsets)}). MML links them only by assuming one population."
    ]
