"""Calibrations of the same responses side by side: their fit, its tests, and what changes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ogive.core.errors import InputError, listing
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.calibration.agreement import Agreement
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.design.problem import Problem
from ogive.irt.estimators.methods import METHODS
from ogive.irt.models.table import MODELS
from ogive.numerics.arrays import Ints


def compare_calibrations(results: Sequence[Estimates]) -> pd.DataFrame:
    """A row for each: its test against the largest that it is nested in, and what it changes.

    Gains and changes are from the model with the fewest parameters.
    """
    _require_comparable(results)
    simplest = min(results, key=lambda result: result.estimation.parameters)
    table = pd.DataFrame(
        [result.estimation.as_summary() for result in results],
        columns=["method", "log_likelihood", "parameters", "aic", "bic"],
    )
    table.insert(0, "model", [result.model_name for result in results])
    table.insert(2, "populations", [len(result.populations) for result in results])
    tests = pd.DataFrame([_test(result, results) for result in results], dtype=float)
    effects = pd.DataFrame([_effects(simplest, result) for result in results])
    return pd.concat([table, tests.astype({"against": "Int64"}), effects], axis=1)


def gain_per_response(before: Estimates, after: Estimates) -> float:
    """The log-likelihood that each new response can expect to gain: AIC's, as a share."""
    groups, first, second = before.problem.groups, before.estimation, after.estimation
    by_chance = (second.parameters - first.parameters) * first.design_effect
    gain = second.log_likelihood - first.log_likelihood - by_chance
    return float(gain / (groups.weight @ groups.design.lengths))


def _test(result: Estimates, results: Sequence[Estimates]) -> dict[str, float]:
    """The likelihood ratio against the largest model that has this one nested in it."""
    small = result.estimation
    sizes = {
        row: other.estimation.parameters
        for row, other in enumerate(results)
        if other.estimation.parameters > small.parameters
        and _is_nested(result.problem, other.problem)
    }
    if not sizes:
        return dict.fromkeys(["chi_square", "df", "p", "against"], np.nan)
    row = max(sizes, key=sizes.__getitem__)
    large, freedom = results[row].estimation, sizes[row] - small.parameters
    statistic = max(small.deviance - large.deviance, 0) / large.design_effect
    return {"chi_square": statistic, "df": freedom, "p": chdtrc(freedom, statistic), "against": row}


def _effects(simplest: Estimates, result: Estimates) -> dict[str, float]:
    agreement = Agreement.of(simplest, result)
    return {
        "reliability": result.estimation.reliability["EAP"],
        "gain_per_response": gain_per_response(simplest, result),
        "correlation": agreement.correlation,
        "change": agreement.change,
        "change_over_error": agreement.change_over_error,
        "beyond_error": agreement.share_beyond_error,
    }


def _require_comparable(results: Sequence[Estimates]) -> None:
    methods = {result.estimation.method: result.method_name for result in results}
    if others := [name for method, name in methods.items() if not METHODS[method].is_consistent]:
        raise InputError(
            f"A calibration by {listing(others)} has no likelihood that models can be compared "
            'on. Calibrate each with method="mml", or each with method="cml".'
        )
    if len(methods) > 1:
        raise InputError(
            "MML and CML have different likelihoods, so they cannot be compared. Calibrate each "
            "model by the same method."
        )
    if not all(_same_responses(results[0].problem, result.problem) for result in results[1:]):
        raise InputError(
            "Models can be compared only on the same responses, with the same weights and repairs."
        )
    if stopped := [result.model_name for result in results if not result.converged]:
        raise InputError(
            f"The {listing(stopped)} did not converge, so its likelihood is not its best. Raise "
            "max_iterations."
        )


def _same_responses(one: Problem, other: Problem) -> bool:
    (names, matrix), (other_names, other_matrix) = _unsplit(one), _unsplit(other)
    return (
        names == other_names
        and np.array_equal(one.groups.person_weights, other.groups.person_weights)
        and all(
            np.array_equal(getattr(matrix, part), getattr(other_matrix, part))
            for part in ("starts", "items", "scores")
        )
    )


def _unsplit(problem: Problem) -> tuple[list[str], ScoreMatrix]:
    """The items and the responses, with the parts of each split item as one."""
    wholes = [problem.settings.repairs.unsplit(name) for name in problem.data.items]
    names, numbers = np.unique_inverse(wholes)
    return names.tolist(), problem.matrix.renumber(numbers, len(names))


def _is_nested(small: Problem, large: Problem) -> bool:
    """Whether the small model only ties together, or fixes, what the large one leaves free."""
    places = {name: place for place, name in enumerate(small.data.items)}
    unsplit = large.settings.repairs.unsplit
    # For each item of the large model, the same one in the small, or that which it is a part of.
    same: Ints = np.array([places.get(n, places.get(unsplit(n), -1)) for n in large.data.items])
    if (same < 0).any():
        return False
    everyone, categories = np.arange(small.matrix.n_persons), large.structure.categories
    # One anchor, or a fixed mean, only names the origin; more than that restricts a model.
    fixes_alike = not large.anchors or (
        {int(same[item]): anchor for item, anchor in large.anchors.items()} == small.anchors
        and large.settings.population_mean in (None, small.settings.population_mean)
    )
    # Where every slope is free, a fixed variance likewise only names the unit.
    spreads_alike = large.persons_set_unit or large.settings.population_variance in (
        None,
        small.settings.population_variance,
    )
    return (
        fixes_alike
        and spreads_alike
        and all(
            _includes(large.item_models[i], small.item_models[same[i]], categories.top[i] > 1)
            for i in np.flatnonzero(categories.active).tolist()
        )
        and _divides(large.structure.scales.of_item, small.structure.scales.of_item[same])
        and _divides(large.populations_at(everyone), small.populations_at(everyone))
        and _terms(small) <= _terms(large)
    )


def _includes(wider: str, narrower: str, has_several_steps: bool) -> bool:
    """Whether one item's model is a case of another, such that their ratio is chi-square.

    A guess of 0 is on a boundary, and a guess has a prior, so adding one gives no such test.
    """
    wide, narrow = MODELS[wider], MODELS[narrower]
    return (
        (wide.is_graded == narrow.is_graded or not has_several_steps)
        and wide.has("guess") == narrow.has("guess")
        and (wide.has("slope") or not narrow.has("slope"))
    )


def _divides(finer: Ints, coarser: Ints) -> bool:
    """Whether each class of the first lies within one class of the second."""
    return len(np.unique(finer * (coarser.max() + 1) + coarser)) == len(np.unique(finer))


def _terms(problem: Problem) -> set[str]:
    predictors = problem.plan.predictors
    return {term.name for term in predictors.terms} if predictors else set()
