"""What is wrong with estimated slopes: a sign, next to none, or too few persons behind them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ogive.irt.checks.view import Fitted, FitView
from ogive.irt.models.table import MODELS
from ogive.numerics.arrays import Flags, Floats

_FALSE_ALARM_RATE, _LEAST_TESTS = 0.01, 20
# In log odds for each SD of the persons. Below the first a slope is next to none, and it must lie
# two standard errors below the second.
_FLAT, _WEAK = 0.3, 0.5
# The usual advice on the persons for each item.
PERSONS_FOR_SLOPES, PERSONS_FOR_GUESSES = 200, 500


def free_slopes(fit: FitView) -> Flags:
    """(items,) those whose slope was estimated."""
    has_slope = np.array([MODELS[name].has("slope") for name in fit.item_models])
    return has_slope & fit.categories.active & ~fit.anchored_items


def _slopes(fit: FitView) -> tuple[Floats, Floats]:
    """The estimated slopes and their errors, NaN for the other items."""
    errors = fit.items["slope_se"].to_numpy() if "slope_se" in fit.items else np.nan
    free = free_slopes(fit)
    return np.where(free, fit.model.slopes, np.nan), np.where(free, errors, np.nan)


def surely_negative(result: Fitted) -> Flags:
    """(items,) those on which abler persons score lower."""
    slopes, errors = _slopes(result.view)
    return np.asarray(slopes < errors * ndtri(_FALSE_ALARM_RATE / max(len(slopes), _LEAST_TESTS)))


def surely_flat(result: Fitted) -> Flags:
    """(items,) those whose scores hardly rise with the measure."""
    fit = result.view
    slopes, errors = _slopes(fit)
    # A partial credit slope counts once for each step between the lowest score and the highest.
    steps = np.where(fit.categories.is_graded, 1, fit.categories.top)
    scale = steps * np.sqrt(fit.estimation.population_variance) / abs(fit.units.unit)
    return np.asarray((slopes * scale < _FLAT) & ((slopes + 2 * errors) * scale < _WEAK))


@dataclass(frozen=True, kw_only=True)
class Shortfall:
    """The persons that a typical item had, after any design effect, and those that it needs."""

    persons: float
    needed: int


def shortfall(result: Fitted) -> Shortfall | None:
    """How far the sample falls short of what its guesses or slopes need, if it does."""
    fit = result.view
    free = free_slopes(fit)
    guessed = free & np.array([MODELS[name].has("guess") for name in fit.item_models])
    persons: Floats = fit.items["responses"].to_numpy() / fit.estimation.design_effect
    for items, needed in ((guessed, PERSONS_FOR_GUESSES), (free, PERSONS_FOR_SLOPES)):
        if items.any() and (typical := float(np.median(persons[items]))) < needed:
            return Shortfall(persons=typical, needed=needed)
    return None
