"""How well the test suits these persons, and how sure decisions at cut scores are."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.errors import InputError
from ogive.core.options.values import Cuts
from ogive.irt.bank import WIDEST_LOGIT, Units
from ogive.irt.checks.view import Fitted, FitView
from ogive.irt.scoring.score_table import expected_and_information
from ogive.numerics.arrays import Flags, Floats, Ints, ratio

MOST_CUTS = 20
# Simulated sittings: enough for a standard error near 0.002, unless the test is very long.
_SITTINGS = 30_000
_MOST_RESPONSES = 1_500_000


def targeting(result: Fitted) -> pd.DataFrame:
    """Where the persons lie against the items, and how many are at the floor or the ceiling."""
    fit = result.view
    groups, model, units = fit.groups, fit.model, fit.units
    weights = groups.person_weights * fit.persons["measure"].notna().to_numpy()
    logits = np.nan_to_num(units.logit(fit.persons["measure"].to_numpy()))
    # An item counts as its information does. One with next to no slope can lie anywhere.
    shares, active = model.slopes**2, model.categories.active
    given = groups.design.as_sparse(np.ones(len(groups.design.items)))
    means = (given @ (shares * model.locations)) / (given @ shares)
    item_mean = np.average(means, weights=groups.weight)
    places = units.error(model.locations[active])
    deviations = places - np.average(places, weights=shares[active])
    thresholds = units.logit(
        fit.steps["thurstone"][fit.steps["status"] != "extrapolated"].dropna().to_numpy()
    )
    status = fit.persons["status"]
    ends = {
        "share_below_thresholds": logits < thresholds.min(),
        "share_above_thresholds": logits > thresholds.max(),
        "share_at_floor": (status == "minimum score").to_numpy(),
        "share_at_ceiling": (status == "maximum score").to_numpy(),
    }
    person_mean = fit.estimation.population_mean
    values = {
        "person_mean": person_mean,
        "person_sd": fit.estimation.population_variance**0.5,
        "item_mean": units.mean + units.unit * item_mean,
        "item_sd": np.sqrt(np.average(deviations**2, weights=shares[active])),
        "offset_logits": units.logit(person_mean) - item_mean,
        **{name: np.average(flags, weights=weights) for name, flags in ends.items()},
    }
    return pd.DataFrame(
        {"statistic": list(values), "value": np.array(list(values.values()), float)}
    )


def parse_cuts(cuts: Cuts, units: Units) -> Floats:
    """The cut scores in order, from a list, a number or a text such as "0,1"."""
    try:
        if isinstance(cuts, str):
            given: list[str] | list[float] = cuts.split(",")
        else:
            given = list(cuts) if isinstance(cuts, Iterable) else [cuts]
        values = np.unique(np.array(given, float))
    except ValueError, TypeError:
        values = np.empty(0)
    if (
        not 0 < len(values) <= MOST_CUTS
        or not (np.abs(values - units.mean) <= WIDEST_LOGIT * abs(units.unit)).all()
    ):
        raise InputError(
            f"{option('cuts')} takes 1 to {MOST_CUTS} measures in the reported units (not raw "
            f"scores), as in {units.mean - units.unit / 2:g},{units.mean + units.unit:g}; "
            f"{cuts!r} is not that."
        )
    return values


def levels(measures: pd.Series, cuts: Floats) -> pd.Series:
    """1 below the first cut, 2 from there to the next, and so on."""
    found = pd.Series(1 + np.searchsorted(cuts, measures, "right"), measures.index, dtype="Int64")
    return found.where(measures.notna())


def decisions(result: Fitted, cuts: Cuts) -> pd.DataFrame:
    """A row for each cut score, and with several, a last row for the levels as a whole.

    Accuracy is agreement with the true level, and consistency agreement between two sittings.
    Both come from simulating persons like these on the items that they had.
    """
    fit = result.view
    units, matrix = fit.units, fit.person_groups.matrix
    values, rng = parse_cuts(cuts, units), np.random.default_rng(fit.seed)
    weights = fit.groups.person_weights * (matrix.lengths > 0)
    count = max(
        2000, min(_SITTINGS, int(_MOST_RESPONSES / np.average(matrix.lengths, weights=weights)))
    )
    rows = rng.choice(len(weights), count, p=weights / weights.sum())
    true, pattern = fit.draw_measures(rows, rng), matrix.take(rows)
    sittings = [fit.sit_again(rows, pattern, true, rng) for _ in range(2)]
    truth, first, second = (
        np.searchsorted(values, units.measure(logits), "right") for logits in (true, *sittings)
    )
    measures, errors = (
        fit.persons["measure"].to_numpy(),
        _errors_at(fit, units.logit(values)),
    )
    table = [
        {
            "cut": cut,
            "sem": error,
            "share_at_or_above": np.average(measures >= cut, weights=weights),
            **_agreement(truth > n, first > n, second > n),
        }
        for n, (cut, error) in enumerate(zip(values, units.error(errors), strict=True))
    ]
    if len(values) > 1:
        table.append(_agreement(truth, first, second))
    return pd.DataFrame(table)


def _agreement(truth: Ints | Flags, first: Ints | Flags, second: Ints | Flags) -> dict[str, float]:
    both = np.array([first, second], int)
    consistency, by_chance = (
        (first == second).mean(),
        ((np.bincount(both.ravel()) / both.size) ** 2).sum(),
    )
    return {
        "accuracy": (both == truth).mean(),
        "too_high": (both > truth).mean(),
        "too_low": (both < truth).mean(),
        "consistency": consistency,
        "kappa": float(ratio(consistency - by_chance, 1 - by_chance)),
    }


def _errors_at(fit: FitView, logits: Floats) -> Floats:
    """The standard error at each point, on the items of the persons who may be near it."""
    groups, units = fit.person_groups, fit.units
    by_item = expected_and_information(fit.model, logits)[1]
    information = groups.design.as_sparse(np.ones(len(groups.design.items))) @ by_item
    means, errors = (
        fit.persons[name].to_numpy()[groups.member, None] for name in ("eap", "eap_se")
    )
    nearness = -(((units.measure(logits) - means) / errors) ** 2) / 2 - np.log(errors)
    weights = groups.weight[:, None] * np.exp((nearness - nearness.max(axis=0)).clip(-200))
    return np.asarray(np.sqrt(ratio(weights.sum(axis=0), (weights * information).sum(axis=0))))
