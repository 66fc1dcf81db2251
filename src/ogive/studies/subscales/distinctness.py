"""Whether the dimensions differ enough to be reported apart."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from ogive.banks.reporting.measures import persons_by_form
from ogive.banks.reporting.subscores import FEWEST_PERSONS, haberman
from ogive.dimensions.estimates import DimensionEstimates
from ogive.irt.checks.discrimination import SAME_TRAIT
from ogive.irt.estimators.running import estimate
from ogive.numerics.arrays import Flags, Floats, Ints

DISTINCT, ALIKE, UNSURE = "distinct", "alike", "unsure"
ALPHA = 0.05
_MOST_EXPANDED = 200_000


def pairs(joint: DimensionEstimates) -> pd.DataFrame:
    """Each pair's latent correlation and its interval, the persons who differ, and the verdict.

    A pair is distinct if the whole interval lies below `SAME_TRAIT` in size, and alike if above.
    """
    first, second = np.triu_indices(len(joint.names), 1)
    table = joint.dimensions.iloc[first * len(joint.names) + second].reset_index(drop=True)
    correlations: Floats = table["correlation"].to_numpy().clip(-1, 1)
    # Fisher's z has no end at 1, where these estimates often lie. The angle has one.
    angles = np.arccos(correlations)
    errors: Floats = table["correlation_se"].to_numpy() / np.maximum(np.sin(angles), 1e-12)
    reach = -ndtri(ALPHA / 2) * errors
    low, high = (np.cos((angles + sign * reach).clip(0, np.pi)) for sign in (1, -1))
    at_limit: Flags = joint.reported.at_limit[first, second]
    weakest = np.abs(correlations) + ndtri(ALPHA / 2) * _errors_at_limit(joint)[first, second]
    ends = np.sign(correlations) * np.stack([weakest.clip(-1), np.ones(len(weakest))])
    low, high = np.where(at_limit, np.sort(ends, axis=0), [low, high])
    is_distinct: Flags = np.maximum(-low, high) < SAME_TRAIT
    is_alike: Flags = np.maximum(low, -high) >= SAME_TRAIT
    sizes, weights = _differences(joint)
    return table[["dimension", "other", "correlation"]].assign(
        low=low,
        high=high,
        share_differing=np.average(sizes > -ndtri(ALPHA / 2), axis=0, weights=weights),
        verdict=np.select([is_distinct, is_alike], [DISTINCT, ALIKE], UNSURE),
    )


def _errors_at_limit(joint: DimensionEstimates) -> Floats:
    """(dimensions, dimensions) the errors of correlations of 1, where the curvature gives none.

    They are those of a correlation between two scores, corrected for their unreliability.
    """
    reported, rows = joint.reported, joint.measures.integration.rows
    posterior = np.average(joint.measures.of_rows[2], axis=0, weights=rows.weights)
    information = (np.linalg.inv(posterior) - np.linalg.inv(reported.covariance)).diagonal()
    signal = np.maximum(information * reported.covariance.diagonal(), 1e-9)
    shared = np.outer(signal / (1 + signal), signal / (1 + signal))
    answered = np.array([subtest.of_row >= 0 for subtest in rows.subtests], float)
    persons = (answered * rows.weights) @ answered.T / reported.problem.design_effect
    return np.asarray((1 - shared) / np.sqrt(shared * np.maximum(persons - 3, 1e-9)))


def uneven_profiles(joint: DimensionEstimates) -> float:
    """The share of persons who differ on any pair, allowing for the number of pairs."""
    sizes, weights = _differences(joint)
    limit = -ndtri(ALPHA / 2 / sizes.shape[1])
    return float(np.average(sizes.max(axis=1) > limit, weights=weights))


def _differences(joint: DimensionEstimates) -> tuple[Floats, Floats]:
    """(rows, pairs) each difference of standard scores, in its posterior SDs; and the weights."""
    _, means, covariances = joint.measures.of_rows
    weights = joint.measures.integration.rows.weights
    first, second = np.triu_indices(len(joint.names), 1)
    centred = means - np.average(means, axis=0, weights=weights)
    variances = covariances.diagonal(axis1=1, axis2=2)
    sds = np.sqrt(np.average(centred**2 + variances, axis=0, weights=weights))
    # Where two dimensions run against each other, high on one and low on the other is even.
    one, other = (
        1 / sds[first],
        np.copysign(1 / sds[second], joint.reported.covariance[first, second]),
    )
    errors = variances[:, first] * one**2 + variances[:, second] * other**2
    errors -= 2 * covariances[:, first, second] * one * other
    gaps = centred[:, first] * one - centred[:, second] * other
    return np.abs(gaps) / np.sqrt(np.maximum(errors, 1e-9)), weights


def model_comparison(joint: DimensionEstimates) -> pd.DataFrame:
    """The same items on one dimension, beside the joint model."""
    problem, several = joint.reported.problem, joint.estimation
    single = estimate(problem)
    deviance = -2 * single.convergence.log_likelihoods[-1]
    if not single.convergence.converged:
        deviance = np.nan
    table = pd.DataFrame(
        {
            "dimensions": [1, len(joint.names)],
            "deviance": [deviance, several.deviance],
            "parameters": [single.n_parameters, several.parameters],
        }
    )
    gain = np.maximum(deviance - several.deviance, 0) / problem.design_effect
    freedom = several.parameters - single.n_parameters
    # On one dimension each group has its own variance, and then neither model holds the other.
    is_nested = len(problem.population_sizes) == 1 and freedom > 0
    return table.assign(
        aic=table["deviance"] + 2 * table["parameters"],
        bic=table["deviance"] + np.log(problem.population_sizes.sum()) * table["parameters"],
        chi_square=[np.nan, gain if is_nested else np.nan],
        df=[np.nan, freedom if is_nested else np.nan],
        p=[np.nan, chdtrc(freedom, gain) if is_nested else np.nan],
    )


def added_value(joint: DimensionEstimates) -> pd.DataFrame:
    """Haberman's test of each dimension's raw score, on the commonest form that can show it."""
    problem, dimension = joint.reported.problem, joint.reported.dimension
    matrix = problem.matrix.keep_items(problem.structure.categories.active)
    if problem.data.weights_are_counts:
        counts = problem.headcount * min(1, _MOST_EXPANDED / problem.headcount.sum())
        matrix = matrix.take(np.repeat(np.arange(matrix.n_persons), counts.round().astype(int)))
    forms = [form for form in persons_by_form(matrix) if len(form) >= FEWEST_PERSONS]
    found = {}
    for persons in sorted(forms, key=len, reverse=True):
        sat = matrix.take(persons)
        cells, had = sat.to_dense()[0], sat.answered_items
        for number, name in enumerate(joint.names):
            items: Ints = np.flatnonzero(had & (dimension == number))
            if name not in found and 1 < len(items) < had.sum():
                figures = haberman(cells[:, items].astype(float), sat.raw_scores.astype(float))
                found[name] = (len(persons), *figures)
    table = pd.DataFrame(
        [found.get(name, (np.nan,) * 4) for name in joint.names],
        columns=["persons", "prmse_alone", "prmse_total", "prmse_se"],
    )
    lead, margin = table["prmse_alone"] - table["prmse_total"], -ndtri(ALPHA) * table["prmse_se"]
    return table.assign(
        adds_value=np.select([lead > margin, lead < -margin], ["yes", "no"], UNSURE)
    )
