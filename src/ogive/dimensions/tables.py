"""The tables of a calibration of several dimensions, in the reported units."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.data.score_matrix import ScoreMatrix
from ogive.dimensions.covariance import correlations_of
from ogive.dimensions.reported import ReportedFit
from ogive.dimensions.scoring import JointMeasures
from ogive.irt.calibration import item_tables
from ogive.irt.population.normal import Populations
from ogive.irt.population.regression import FittedRegression
from ogive.irt.scoring.fit_statistics import correlation
from ogive.numerics.arrays import Floats, totals

STATUSES = ("dimension unanswered", "measured", "only extreme items", "no responses")


def total_covariance(reported: ReportedFit) -> Floats:
    """That of all the persons together, with what the populations and the regression explain."""
    measures = reported.measures
    weights = measures.integration.rows.weights
    return reported.covariance + np.cov(measures.prior_means.T, aweights=weights, ddof=0)


def dimension_table(reported: ReportedFit) -> pd.DataFrame:
    names, square = list(reported.fit.names), reported.problem.settings.units.unit**2
    of_covariances, of_correlations = reported.covariance_errors
    columns = {
        "covariance": square * reported.covariance,
        "covariance_se": square * of_covariances,
        "correlation": correlations_of(reported.covariance),
        "correlation_se": of_correlations,
    }
    if len(reported.coefficients) > 1:
        total = total_covariance(reported)
        columns |= {"total_covariance": square * total, "total_correlation": correlations_of(total)}
    pairs = {"dimension": np.repeat(names, len(names)), "other": names * len(names)}
    return pd.DataFrame(pairs | {name: values.ravel() for name, values in columns.items()})


def population_table(reported: ReportedFit) -> pd.DataFrame:
    """As with one dimension, a variance includes what a regression explains within the group."""
    problem, rows = reported.problem, reported.measures.integration.rows
    sizes, units = problem.population_sizes, problem.settings.units
    members, predictors = np.split(rows.predictors, [len(sizes)], axis=1)
    explained = (members.T * rows.weights) @ (predictors @ reported.slopes) ** 2 / sizes[:, None]
    variances = units.unit**2 * (reported.covariance.diagonal() + explained).T.ravel()
    errors = units.unit**2 * reported.covariance_errors[0].diagonal()
    return pd.DataFrame(
        {
            "dimension": np.repeat(reported.fit.names, len(sizes)),
            "group": (problem.plan.population_names or ["all"]) * reported.count,
            "persons": np.tile(sizes, reported.count),
            "mean": units.measure(reported.means.T.ravel()),
            "mean_se": units.error(reported.coefficient_errors[: len(sizes)].T.ravel()),
            "variance": variances,
            "variance_se": np.nan if len(reported.slopes) else np.repeat(errors, len(sizes)),
            "sd": np.sqrt(variances),
        }
    )


def regressions(reported: ReportedFit) -> list[FittedRegression]:
    """Each dimension's, if there are predictors."""
    plan, n_populations = reported.problem.plan, len(reported.means)
    if not plan.predictors:
        return []
    found = []
    for number, variance in enumerate(reported.covariance.diagonal()):
        of_log_sd = reported.covariance_errors[0][number, number] / (2 * variance)
        errors = replace(
            reported.solution.errors,
            slopes=reported.coefficient_errors[n_populations:, number],
            log_sds=np.full(n_populations, of_log_sd),
        )
        residuals = Populations(reported.means[:, number], np.full(n_populations, variance**0.5))
        slopes = reported.slopes[:, number]
        found.append(plan.predictors.fitted(slopes, errors, residuals, plan.population_names))
    return found


def regression_table(reported: ReportedFit) -> pd.DataFrame | None:
    if not (found := regressions(reported)):
        return None
    tables = [regression.table(reported.problem.settings.units) for regression in found]
    stacked = pd.concat(tables, keys=list(reported.fit.names), names=["dimension"])
    return stacked.reset_index("dimension").reset_index(drop=True)


def item_and_step_tables(
    reported: ReportedFit, measures: JointMeasures
) -> tuple[pd.DataFrame, pd.DataFrame]:
    problem, rows = reported.problem, reported.measures.integration.rows
    persons, item = rows.matrix.persons_of_responses(), rows.matrix.items
    scores, eaps = rows.matrix.scores.astype(float), measures.values[persons, rows.dimension[item]]
    weights, size = rows.person_weights[persons], len(rows.dimension)
    terms = (1, scores, scores**2, eaps, eaps**2, scores * eaps)
    correlations = correlation(*(totals(item, weights * term, size) for term in terms))
    items = item_tables.item_table(problem, reported.solution, correlations)
    steps = item_tables.step_table(problem, reported.solution)
    items.insert(1, "dimension", np.array(reported.fit.names)[rows.dimension])
    steps.insert(1, "dimension", steps["item"].map(items.set_index("item")["dimension"]))
    return items, steps


def person_table(
    reported: ReportedFit, measures: JointMeasures, coded: ScoreMatrix
) -> pd.DataFrame:
    """coded: the responses that measured the persons, in the user's codes."""
    data, plan, names = reported.problem.data, reported.problem.plan, reported.fit.names
    columns: dict[str, object] = {"person": data.persons, "responses": coded.lengths}
    columns |= measures.columns(names, reported.problem.settings.units)
    unanswered = np.zeros(len(data), bool)
    for number, name in enumerate(names):
        part = coded.keep_items(reported.dimension == number)
        unanswered |= part.lengths == 0
        raw = pd.arrays.IntegerArray(part.raw_scores.astype(np.int64), part.lengths == 0)
        columns |= {f"raw_score_{name}": raw, f"responses_{name}": part.lengths}
    is_measured = measures.integration.rows.of_person >= 0
    states = [is_measured & unanswered, is_measured, coded.lengths > 0]
    status = np.select(states, list(range(len(states))), len(states))
    columns["status"] = pd.Categorical.from_codes(status, pd.Index(STATUSES))
    if data.weights is not None:
        columns["frequency" if data.weights_are_counts else "weight"] = data.weights
    if plan.population is not None:
        labels = np.where(coded.lengths > 0, plan.population, -1)
        columns["group"] = pd.Categorical.from_codes(labels, pd.Index(plan.population_names))
    return pd.DataFrame(columns, index=pd.RangeIndex(len(data)))
