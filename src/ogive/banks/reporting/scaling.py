"""Setting a bank's reporting scale."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.banks.reporting.form_tables import form_measures
from ogive.core.advice import option
from ogive.core.errors import InputError
from ogive.core.options.reporting import ScaleOptions
from ogive.core.options.values import Cuts, Names
from ogive.irt.bank import WIDEST_LOGIT, Bank, is_at_floor
from ogive.irt.reporting_scale import Level, ReportingScale


def reporting_scale(bank: Bank, options: ScaleOptions) -> ReportingScale:
    """A new scale if the options set one, and otherwise the bank's with their changes."""
    base = _new_scale(bank, options) or bank.reporting
    if base is None:
        raise InputError(f"The bank has no reporting scale yet. Set one by {_ways()}.")
    scale = replace(
        base,
        rounding=options["rounding"] or base.rounding,
        lowest=base.lowest if options["lowest"] is None else options["lowest"],
        highest=base.highest if options["highest"] is None else options["highest"],
        basis=options["basis"] or base.basis,
        levels=(),
    )
    if options["levels"] is None and options["cuts"] is None:
        return replace(scale, levels=base.levels)
    return replace(scale, levels=_levels(bank, scale, options["levels"] or (), options["cuts"]))


def level_table(bank: Bank, scale: ReportingScale) -> pd.DataFrame:
    ends = [round(start - scale.rounding, scale.decimals) for start in scale.starts]
    table = pd.DataFrame(
        {
            "lowest": [scale.lowest, *scale.starts],
            "highest": [*ends, scale.highest],
            "measure": [None, *map(bank.units.measure, scale.cuts)],
        },
        dtype=float,
    )
    table.insert(0, "level", pd.Series([level.name for level in scale.levels]))
    return table


def _ways() -> str:
    mean, sd, points, whole = map(option, ("mean", "sd", "fixed_points", "zero_to_100"))
    return f"{mean} with {sd}, by {points}, or by {whole}"


def _new_scale(bank: Bank, options: ScaleOptions) -> ReportingScale | None:
    mean, sd, points = options["mean"], options["sd"], options["fixed_points"]
    ways = [(mean, sd) != (None, None), points is not None, bool(options["zero_to_100"])]
    if sum(ways) > 1 or (mean is None) != (sd is None):
        raise InputError(f"Set the scale in one way: by {_ways()}.")
    if mean is not None and sd is not None:
        if bank.population is None or is_at_floor(bank.population.variance):
            raise InputError(
                "The bank has no population with a spread, to give that mean and SD to. Use "
                f"{option('fixed_points')}."
            )
        centre = bank.population.mean
        return _through((centre, mean), (centre + math.sqrt(bank.population.variance), mean + sd))
    if points is not None:
        pairs = [entry.split("=") for entry in _entries(points)]
        if [len(pair) for pair in pairs] != [2, 2]:
            raise InputError(
                f"{option('fixed_points')} takes two of MEASURE=SCORE, such as 0.4=70,2=90."
            )
        first, second = (
            (_logit(bank, measure, "fixed_points"), _number(score, "fixed_points"))
            for measure, score in pairs
        )
        return _through(first, second)
    if options["zero_to_100"]:
        if bank.rules.repairs.splits:
            raise InputError(
                "The bank has items that are split by group, so no one test has its lowest and "
                "highest scores. The calibration's conversion.csv has 0 to 100 for every group; "
                f"give its ends as {option('fixed_points')}."
            )
        in_use = [name for name, used in zip(bank.names, bank.for_everyone, strict=True) if used]
        ends = form_measures(bank, in_use)[1].values
        return replace(_through((ends[0], 0), (ends[-1], 100)), lowest=0, highest=100)
    return None


def _through(first: tuple[float, float], second: tuple[float, float]) -> ReportingScale:
    """The scale through two pairs of a logit and its score."""
    run, rise = second[0] - first[0], second[1] - first[1]
    if run * rise <= 0:
        raise InputError(
            f"In {option('fixed_points')}, the abler of the two measures needs the higher score."
        )
    return ReportingScale(
        intercept=float(first[1] - rise / run * first[0]), slope=float(rise / run)
    )


def _levels(
    bank: Bank, scale: ReportingScale, named: Names, cuts: Cuts | None
) -> tuple[Level, ...]:
    entries = [entry.partition("=") for entry in _entries(named)]
    names = [name.strip() for name, _, _ in entries]
    starts = [_number(start, "levels") if sign else None for _, sign, start in entries]
    if len(names) < 2 or "" in names:
        raise InputError(
            f"{option('levels')} needs two names or more, from the bottom up: Fail,Pass=500."
        )
    if cuts is not None:
        logits = [_logit(bank, cut, "cuts") for cut in _entries(cuts)]
        if len(logits) != len(names) - 1 or any(start is not None for start in starts):
            raise InputError(
                f"With {option('cuts')}, {option('levels')} takes names alone, and one more than "
                "there are cuts."
            )
        starts = [None, *scale.scores(np.array(logits)).tolist()]
    return tuple(map(Level, names, starts, strict=True))


def _entries(given: Names | Cuts) -> list[str]:
    if isinstance(given, Iterable) and not isinstance(given, str | dict):
        return [str(entry) for entry in given]
    if isinstance(given, dict):
        return [str(key) if value is None else f"{key}={value}" for key, value in given.items()]
    return str(given).split(",")


def _number(text: str, name: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{option(name)} has {text.strip()!r}, which is not a number.")
    return number


def _logit(bank: Bank, text: str, name: str) -> float:
    logit = bank.units.logit(_number(text, name))
    if abs(logit) > WIDEST_LOGIT:
        raise InputError(
            f"{option(name)} has the measure {text.strip()}, which is {abs(logit):.0f} logits from "
            "0. Give a measure in the bank's units there, and not a scale score."
        )
    return logit
