"""A whole calibration: from responses and settings to tables, a bank and a summary."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.core.records import DataUsed
from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.data.scoring.blanks import Scored
from ogive.irt.bank import Population
from ogive.irt.calibration import item_tables
from ogive.irt.calibration.clustered import without_naive_errors
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.calibration.linking import Link, check_link
from ogive.irt.calibration.notes import item_notes
from ogive.irt.calibration.records import Estimation
from ogive.irt.calibration.reported_persons import measures_with
from ogive.irt.design.problem import Problem, prepare
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.design.settings import Settings
from ogive.irt.estimators.running import estimate
from ogive.irt.estimators.solution import Solution
from ogive.irt.population.plausible_values import plausible_columns
from ogive.irt.scoring.equations import Measures
from ogive.irt.scoring.fit_statistics import correlations_at, person_fit
from ogive.irt.scoring.person_measures import extreme_ends, posterior_means, usual_estimator
from ogive.irt.scoring.person_table import (
    held_mles,
    measure_columns,
    person_table,
    with_judgment_columns,
)
from ogive.irt.scoring.roots import ItemSets
from ogive.irt.scoring.separation import alpha, person_reliabilities, reliability_table, separation
from ogive.numerics.arrays import Flags


def calibrate(as_read: Responses, settings: Settings) -> Estimates:
    """The calibration of these responses, once they are scored and repaired."""
    before = as_read.scored()
    data, scored = settings.repairs.apply(as_read, before)
    found = calibrate_scored(data, scored, settings, before.responses_by_item(as_read.items))
    found = without_naive_errors(found, as_read.fields.columns, settings.plausible_values)
    used = ~np.isin(as_read.items, settings.repairs.dropped)
    return replace(
        found,
        bank=replace(found.bank, rules=replace(found.bank.rules, coding=as_read.coding)),
        persons=as_read.with_fields(with_judgment_columns(found.persons, before, used)),
    )


def calibrate_scored(
    data: Responses,
    scored: Scored,
    settings: Settings,
    had: Mapping[str, int],
    problem: Problem | None = None,
) -> Estimates:
    """The calibration of responses that are already scored and repaired.

    had: each item's count of responses before the repairs. problem: if it is prepared already.
    """
    problem = problem or prepare(data, scored.calibration, settings)
    solution = estimate(problem)
    link = check_link(problem, solution)
    estimator = settings.estimator or usual_estimator(
        solution.model, problem.plan.estimation.estimator
    )

    same = scored.scoring is scored.calibration
    groups = problem.groups if same else problem.group_scores(scored.scoring)
    measures, persons = _persons(problem, solution, groups, scored.scoring, estimator)

    # Persons count with their reported measure, but only for the items that they reached.
    by_group = measures[estimator].values
    reached = groups if same else _regrouped(problem, groups)
    by_group = by_group if same else by_group[groups.of_person[reached.member]]
    correlations = correlations_at(solution.model, reached, by_group)
    items = item_tables.item_table(problem, solution, correlations)

    active, units = problem.structure.categories.active, settings.units
    of_items = Measures(
        solution.model.locations[active], items["se"].to_numpy()[active] / abs(units.unit)
    )
    posteriors = measures["eap"]
    if solution.scale_error or solution.populations.prior_sds is not None:
        priors = solution.priors(problem, groups)
        if solution.scale_error:
            posteriors = posterior_means(solution.model, groups, priors.for_measuring())
        # Reliability describes the population and the items as they were fitted.
        measures = measures | {"eap": posterior_means(solution.model, groups, priors)}
    reliabilities = person_reliabilities(groups.weight, groups.extreme, measures) | {
        "alpha": alpha(scored.scoring, problem.weights),
        "items": separation(of_items, np.ones(active.sum()), "item", 0),
    }
    lost = settings.repairs.lost_responses(had, scored.responses_by_item(data.items))
    notes = [*_notes(problem, solution, link), *lost]
    if not reliabilities["WLE"].value >= 0:
        notes.append(f"WLE reliability. {reliabilities['WLE'].note}")
    return Estimates(
        items=items,
        steps=item_tables.step_table(problem, solution),
        persons=persons,
        reliability=reliability_table(reliabilities, units),
        populations=item_tables.population_table(problem, solution),
        link=link.table,
        bank=item_tables.make_bank(problem, solution, scored.rules),
        data_used=DataUsed.from_summary(data.describe(scored, settings.repairs.describe())),
        estimation=estimation_record(
            problem,
            solution,
            population=item_tables.pooled_population(problem, solution),
            linking_error=link.error,
            estimator=estimator,
            reliability={name: row.value for name, row in reliabilities.items()},
            lost_responses=lost,
            notes=notes,
        ),
        problem=problem,
        solution=solution,
        person_groups=groups,
        scoring=scored.scoring,
        posteriors=posteriors,
    )


def _regrouped(problem: Problem, scoring: ScoreGroups) -> ScoreGroups:
    calibration = problem.groups
    return ScoreGroups(
        calibration.matrix, problem.structure.categories, problem.weights, scoring.of_person
    )


def _persons(
    problem: Problem, solution: Solution, groups: ScoreGroups, coded: ScoreMatrix, estimator: str
) -> tuple[dict[str, Measures], pd.DataFrame]:
    factor, units = solution.person_factor, problem.settings.units
    fit_model = solution.uncorrected
    priors, settings = solution.priors(problem, groups), problem.settings
    measures, at = measures_with(estimator, solution, groups, priors)
    ends = extreme_ends(solution.model, groups)
    anchors = problem.anchors_of(groups)
    anchored: Flags = ~np.isnan(anchors)
    extra = {}
    if anchored.any():
        extra["displacement"] = units.unit * (measures["mle"].values - anchors)
        at = np.where(anchored, anchors / factor, at)
        sets = ItemSets(
            fit_model.cumulative.take(groups.design.items, axis=1), groups.design.lengths
        )
        measures["mle"].values[anchored] = anchors[anchored]
        measures["mle"].errors[anchored] = sets.cumulants(at[anchored], anchored, 2)[1] ** -0.5
    table = person_table(
        problem.data,
        coded,
        item_tables.valid_codes(problem, solution)[1],
        groups,
        measure_columns(measures, estimator, units) | extra,
        person_fit(fit_model, groups, at, (ends == 0) | anchored),
        ends=ends,
        held=held_mles(solution.model, measures),
        anchored=anchored,
    )
    if problem.plan.population is not None:
        labels = np.where(coded.lengths > 0, problem.plan.population, -1)
        table["group"] = pd.Categorical.from_codes(labels, pd.Index(problem.plan.population_names))
    drawn = plausible_columns(
        solution.model,
        groups,
        priors,
        problem.data,
        items=problem.data.items,
        count=settings.plausible_values,
        seed=settings.seed,
        units=units,
    )
    return measures, pd.concat([table, pd.DataFrame(drawn)], axis=1) if drawn else table


def _notes(problem: Problem, solution: Solution, link: Link) -> list[str]:
    notes = [*problem.notes, *solution.notes, *item_notes(problem, solution), *link.notes]
    if not (record := solution.convergence).converged:
        notes.insert(
            0, f"The estimation did not converge: {record.reason}. Do not rely on these values."
        )
    return notes


def estimation_record(
    problem: Problem,
    solution: Solution,
    *,
    population: Population,
    linking_error: float,
    estimator: str,
    reliability: dict[str, float],
    lost_responses: list[str],
    notes: list[str],
) -> Estimation:
    """How an estimation went. The population and the linking error are given in logits."""
    settings, record, units = problem.settings, solution.convergence, problem.settings.units
    deviance, count = -2 * record.log_likelihoods[-1], solution.n_parameters
    # JMLE has a parameter for every person, so information criteria do not apply to it.
    penalised = deviance if problem.plan.estimation.is_consistent else np.nan
    return Estimation(
        model="rsm" if settings.scales else settings.model,
        method=problem.plan.method,
        bias_correction=problem.plan.bias_correction,
        assignment=settings.assignment,
        origin=problem.origin,
        scale_mean=units.mean,
        scale_unit=units.unit,
        converged=record.converged,
        stop_reason=record.reason,
        iterations=len(record.log_likelihoods) - 1,
        largest_change=record.largest_change,
        log_likelihood=record.log_likelihoods[-1],
        log_likelihood_history=list(record.log_likelihoods),
        deviance=deviance,
        parameters=count,
        aic=penalised + 2 * count,
        bic=penalised + count * float(np.log(problem.population_sizes.sum())),
        standard_errors=solution.errors.kind,
        design_effect=problem.design_effect,
        population_mean=units.mean + units.unit * population.mean,
        population_variance=units.unit**2 * population.variance,
        anchored_items=int(problem.anchored_items.sum()),
        unused_anchors=problem.unused_anchors,
        linking_error=abs(units.unit) * linking_error,
        notes=notes,
        estimator=estimator,
        lost_responses=lost_responses,
        reliability=reliability,
    )
