"""How far anchored items have drifted, and the error that this leaves in the link."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ogive.core.advice import option
from ogive.core.errors import InputError, counted, listing
from ogive.irt.calibration.item_tables import pooled_population
from ogive.irt.design.problem import Problem, prepare
from ogive.irt.estimators.running import estimate
from ogive.irt.estimators.solution import Solution
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Flags, Floats, Ints

_LARGE_DRIFT = 0.3
_LARGE_Z = 2.5
_LARGE_RATIO = 1.3
# Higher, since it is each anchor's second test.
_LARGE_SLOPE_Z = 3
_QUANTILES = ndtri((np.arange(21) + 0.5) / 21)
_NUDGE = 1e-3


@dataclass(frozen=True, eq=False)
class Link:
    """The anchors set against their free values.

    Attributes:
        table: A row for each anchor. None if drift is unknown.
        error: The standard error of the link that comes from the choice of anchors, in logits.
        notes: On anchors that drifted, or on why that is unknown.
    """

    table: pd.DataFrame | None
    error: float
    notes: list[str]


def check_link(problem: Problem, anchored: Solution) -> Link:
    """Calibrate again with no anchors, and compare the anchored items with their free values."""
    if problem.anchored_items.sum() < 2 or not problem.settings.check_drift:
        return Link(None, np.nan, [])
    settings = replace(
        problem.settings,
        anchors=None,
        history=False,
        person_anchors=None,
        population_mean=None,
        assignment=problem.settings.assignment or "random",
    )
    if not anchored.model.is_rasch:
        models = dict(zip(problem.data.items, problem.item_models, strict=True))
        settings = replace(settings, item_models=models)
    try:
        free = estimate(prepare(problem.data, problem.matrix, settings))
    except InputError:
        free = None
    if free is None or not free.convergence.converged:
        return Link(
            None, np.nan, ["Drift is unknown: the data cannot be calibrated without anchors."]
        )

    before, after = anchored.model, free.model
    fixed = problem.index.unflatten(problem.anchored_steps.astype(float)) > 0
    rows = []
    for i in np.flatnonzero(problem.anchored_items & after.categories.active).tolist():
        now = _steps_by_codes(free, i)
        pairs = [
            (value, now[codes])
            for codes, value in _steps_by_codes(anchored, i).items()
            if codes in now and fixed[codes[1] - before.categories.lowest[i] - 1, i]
        ]
        if pairs:
            both_errors = (free.errors.measures[i], problem.anchors[i].se or 0)
            rows.append((i, *np.mean(pairs, axis=0), *both_errors))
    if len(rows) < 2:
        return Link(
            None, np.nan, ["Drift is unknown: fewer than two anchors can be estimated freely."]
        )
    items, anchors, values, errors, anchor_errors = map(np.array, zip(*rows, strict=True))
    slopes = None if before.is_rasch else _compare_slopes(problem, anchored, free, items)
    if slopes:
        values, errors = slopes.stretch * values, slopes.stretch * errors
        # An error in the unit moves an item by more, the further out it lies.
        errors = np.hypot(errors, slopes.stretch_error * (values - np.median(values)))
    errors = np.hypot(errors, anchor_errors)
    # The median, so that one item that has moved does not make the others seem to.
    shift = -float(np.median(values - anchors))
    values += shift
    drift, units = values - anchors, problem.settings.units
    moved = has_drifted(drift, errors)
    names = np.array(problem.data.items)[items]
    table = pd.DataFrame(
        {
            "item": names,
            "anchor": units.measure(anchors),
            "free": units.measure(values),
            "drift": units.unit * drift,
            "se": units.error(errors),
            "z": drift / errors,
            "drifted": moved,
        }
    )
    changes = {f"drifted by {_LARGE_DRIFT} logit or more": moved}
    error = float(drift.std(ddof=1) / np.sqrt(len(drift)))
    if slopes:
        changes["changed in slope"] = tilted = has_tilted(slopes.ratios, slopes.errors)
        table = table.drop(columns="drifted").assign(
            slope_ratio=slopes.ratios, slope_ratio_se=slopes.errors, drifted=moved | tilted
        )
        error = _error_of_curves(problem, anchored, free, items, slopes.stretch, shift)
    notes = [
        f"{counted(flags.sum(), 'anchor')} {change}: {listing(names[flags])}. Consider releasing "
        f"them with {option('unanchor')}."
        for change, flags in changes.items()
        if flags.any()
    ]
    return Link(table, error, notes)


def has_drifted(drift: Floats | float, errors: Floats | float) -> Flags:
    """Whether a change of difficulty, in logits, is both large and beyond chance."""
    return np.asarray(np.abs(drift) >= np.maximum(_LARGE_DRIFT, _LARGE_Z * errors))


def has_tilted(ratios: Floats | float, errors: Floats | float) -> Flags:
    """Likewise for a new slope over the old."""
    is_large = (ratios >= _LARGE_RATIO) | (ratios <= 1 / _LARGE_RATIO)
    return np.asarray(is_large & (np.abs(ratios - 1) >= _LARGE_SLOPE_Z * errors))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Slopes:
    """The free slopes set against the anchors'.

    stretch: the anchors' logits in one unit of the free scale. stretch_error: as a share of that.
    ratios, errors: each free slope over its anchor's, once both are in one unit.
    """

    stretch: float
    stretch_error: float
    ratios: Floats
    errors: Floats


def _compare_slopes(problem: Problem, anchored: Solution, free: Solution, items: Ints) -> _Slopes:
    given: Floats = anchored.model.shapes[0, items]
    ratios: Floats = free.model.shapes[0, items] / given
    stretch = abs(float(np.median(ratios)))
    errors = np.hypot(
        np.nan_to_num(free.errors.shapes[0, items]) / np.abs(stretch * given),
        [problem.anchors[i].slope_error or 0 for i in items.tolist()],
    )
    of_median = float(np.median(errors) * np.sqrt(np.pi / 2 / len(items)))
    return _Slopes(stretch=stretch, stretch_error=of_median, ratios=ratios / stretch, errors=errors)


def _error_of_curves(
    problem: Problem, anchored: Solution, free: Solution, items: Ints, stretch: float, shift: float
) -> float:
    """The linking error at these persons' mean, where items have slopes.

    A flat item's difficulty is unsure but hardly moves the link. So each anchor's drift is taken
    as the shift that would restore its mean score, and weighs as it does in the likelihood.
    """
    population = pooled_population(problem, anchored)
    measures = population.mean + np.sqrt(population.variance) * _QUANTILES

    def mean_scores(model: ItemModel, at: Floats) -> Floats:
        chances = np.mean([model.chances(items, np.full(len(items), x)) for x in at], axis=0)
        scores: Floats = np.arange(len(chances)) @ chances + model.categories.lowest[items]
        return scores

    given = mean_scores(anchored.model, measures)
    rises = (mean_scores(anchored.model, measures + _NUDGE) - given) / _NUDGE
    gaps = given - mean_scores(free.model, (measures - shift) / stretch)
    pulls: Floats = problem.item_totals[0][items] * anchored.model.shapes[0, items]
    information = float(pulls @ rises)
    residuals = pulls * (gaps - rises * (pulls @ gaps) / information)
    return float(np.sqrt(len(items)) * residuals.std(ddof=1) / information)


def _steps_by_codes(solution: Solution, item: int) -> dict[tuple[int, int], float]:
    codes, steps = solution.model.item_steps(item)
    return dict(zip(pairwise(codes), steps, strict=True))
