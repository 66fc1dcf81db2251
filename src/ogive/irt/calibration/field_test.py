"""Field-test items: calibrated in a second step, with all the others held at their values."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.errors import InputError, counted, listing
from ogive.core.options.values import Names
from ogive.data.naming import match_names, matching_names, select_names
from ogive.data.repairs import Repairs
from ogive.data.responses import Responses
from ogive.irt.bank import Bank
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.design.anchors import Anchors
from ogive.irt.design.settings import Settings, stopping_for
from ogive.irt.estimators.methods import METHODS
from ogive.irt.scoring.measuring import score
from ogive.numerics.arrays import Floats, ratio

type Fit = Callable[[Settings], Estimates]

_LEAST_CORRELATION = 0.1


def field_test_columns(data: Responses, names: Names | None, bank: Bank | None) -> list[str]:
    """The columns that were named, and those whose items the bank has in their field test."""
    chosen = set(select_names(names or (), data.items, "field_test", data.source))
    if bank:
        stored = [item.name for item in bank.items if item.status == "field test"]
        columns = [column for name in stored for column in bank.rules.repairs.sources(name)]
        chosen.update(match_names(columns, data.items).values())
    return [name for name in data.items if name in chosen]


def without_field_test(data: Responses, settings: Settings, columns: Collection[str]) -> Settings:
    """The settings of the first step, which never sees these columns. With none, the same."""
    repairs = settings.repairs
    aside = [name for name in columns if name not in repairs.dropped]
    if not aside:
        return settings
    if {*aside, *repairs.dropped}.issuperset(data.items):
        raise data.error(
            f"every item is in its field test, but some must set the scale. Name fewer in "
            f"{option('field_test')}, or activate some with `ogive bank edit`."
        )
    gone = set(aside)
    for name, parts in repairs.testlets.items():
        if gone.issuperset(parts):
            gone.add(name)
        elif gone.intersection(parts):
            raise data.error(f"{option('field_test')} needs all of the testlet {name}, or none.")
    remaining = replace(
        repairs,
        dropped=(*repairs.dropped, *aside),
        collapsed={n: codes for n, codes in repairs.collapsed.items() if n not in gone},
        testlets={n: parts for n, parts in repairs.testlets.items() if n not in gone},
        splits={n: split for n, split in repairs.splits.items() if n not in gone},
    )
    scales = settings.scales and {
        scale: _without(patterns, data.items, gone) for scale, patterns in settings.scales.items()
    }
    return replace(settings, repairs=remaining, scales=scales)


def _without(patterns: Names, items: Sequence[str], gone: Collection[str]) -> list[str]:
    """The items that the patterns pick, but those that are gone; and any pattern left idle."""
    chosen, idle = matching_names(patterns, items)
    return [name for name in (*chosen, *idle) if name not in gone]


def with_field_test(first: Estimates, fit: Fit, settings: Settings, data: Responses) -> Estimates:
    """The first step's estimates, with the field-test items in their bank and in a table.

    The second step has every response, so it is unbiased even if earlier answers chose the items.
    """
    try:
        second = fit(_holding_still(first, settings))
    except InputError as error:
        raise InputError(
            f"The field-test items cannot be calibrated. {error}", fixes=error.fixes
        ) from None
    operational = set(first.problem.data.items)
    table = second.items[~second.items["item"].isin(operational)].reset_index(drop=True)
    correlations = _correlations(first, data, settings.repairs)[table["item"]].to_numpy()
    table = table.assign(rest_correlation=correlations, doubtful=correlations < _LEAST_CORRELATION)
    tried = [
        replace(item, status="field test")
        for item in second.bank.items
        if item.name not in operational and second.converged
    ]
    found = with_table(first, table, settings.repairs)
    bank = replace(found.bank, items=(*found.bank.items, *tried))
    notes = _notes(table, second)
    return replace(found, bank=bank, scored_bank=found.bank).with_notes(notes)


def with_table(first: Estimates, table: pd.DataFrame, repairs: Repairs) -> Estimates:
    """The first step with the field test's table, and no longer calling its items dropped."""
    return replace(
        first,
        field_test=table,
        bank=replace(first.bank, rules=replace(first.bank.rules, repairs=repairs)),
        data_used=replace(first.data_used, repairs=repairs.describe()),
    )


def _holding_still(first: Estimates, settings: Settings) -> Settings:
    method, stopping = first.estimation.method, settings.stopping
    if "anchors" not in METHODS[method].options:
        method, stopping = "jmle", stopping_for("jmle", stopping.max_iterations, None)
    return replace(
        settings,
        method=method,
        stopping=stopping,
        anchors=Anchors.from_bank(first.bank, "the other items"),
        check_drift=False,
        # Who had the other items no longer matters, since those are held.
        assignment=settings.assignment or "random",
        origin=None,
        estimator=None,
        plausible_values=None,
        history=False,
    )


def _correlations(first: Estimates, as_read: Responses, repairs: Repairs) -> pd.Series:
    """Each item's correlation with the measures of the first step; if streamed, in the sample."""
    data, scored = repairs.apply(as_read, as_read.scored())
    bank = replace(first.bank, rules=replace(first.bank.rules, coding=as_read.coding))
    persons = score(as_read, bank, "eap", None, 0).persons if first.inputs else first.persons
    measures: Floats = np.sign(bank.units.unit) * persons["eap"].to_numpy()
    weights = np.ones(len(data)) if data.weights is None else data.weights
    found = dict.fromkeys(data.items, np.nan)
    for name, (rows, scores) in zip(data.items, scored.calibration.columns(), strict=True):
        known = np.isfinite(measures[rows]) & (weights[rows] > 0)
        if name not in bank.names and known.any():
            pairs = [scores[known], measures[rows][known]]
            moments = np.cov(pairs, aweights=weights[rows][known], ddof=0)
            found[name] = float(ratio(moments[0, 1], np.sqrt(moments[0, 0] * moments[1, 1])))
    return pd.Series(found)


def _notes(table: pd.DataFrame, second: Estimates) -> list[str]:
    if not second.converged:
        return [
            f"The field-test items did not converge ({second.estimation.stop_reason}), so the bank "
            "does not take them. Do not rely on their values."
        ]
    lists = {
        f"{counted(len(table), 'field-test item')} calibrated, and in no score": table["item"],
        "Field-test items that abler persons do little or no better on (check their keys)": (
            table["item"][table["doubtful"]]
        ),
        "Field-test items whose responses are too few or too alike to place them": (
            table["item"][~table["status"].isin(["estimated", "steadied"])]
        ),
    }
    return [f"{words}: {listing(items)}." for words, items in lists.items() if len(items)]
