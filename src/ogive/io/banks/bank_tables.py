"""Tables of item parameters, as anchors or as a plain bank."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ogive.core.errors import InputError, listing
from ogive.core.options.values import SideSource
from ogive.data.scoring.codes import MOST_CATEGORIES
from ogive.data.scoring_rules import ScoringRules
from ogive.data.table import Table
from ogive.io.banks.item_content import read_properties, read_statuses, without_properties
from ogive.io.banks.metric import UNSTATED, Metric
from ogive.io.banks.parameter_columns import headed, rasch_parameters
from ogive.io.banks.result_tables import (
    POPULATION_COLUMNS,
    TableCoding,
    is_own_item_table,
    read_coding,
    read_population,
    with_slopes_of_bank,
)
from ogive.io.banks.slope_columns import has_slopes
from ogive.io.banks.sloped_tables import read_sloped_anchors
from ogive.io.banks.step_rows import read_step_rows
from ogive.io.side_tables.common import named_table
from ogive.io.side_tables.spare_columns import holds_settings
from ogive.io.tables.sources import NamedTable
from ogive.irt.bank import Bank, BankItem, Units
from ogive.irt.design.anchors import Anchors, Step

# In logits. A smaller one is only the rounding of a table.
_LEAST_OFFSET = 0.01


def read_anchor_table(
    source: SideSource | Table, mean: float | None, unit: float | None, metric: Metric = UNSTATED
) -> tuple[Anchors, Units, dict[str, int]]:
    """The anchors, the units to report in, and the items that the table says were reversed.

    mean, unit: the units to report in, which are also a Rasch table's unless it names its own.
    """
    table = _item_rows(source, "the anchors")
    coding = read_coding(table)
    units = (coding.units or Units()).replaced(mean, unit)
    anchors, _ = _read_values(table, coding, units, metric)
    return anchors, units, coding.reversed


def table_units(source: SideSource | Table, metric: Metric) -> Units | None:
    """The units that a table of items is in, if it names them or has slopes."""
    table = _item_rows(source, "the bank")
    return read_coding(table).units or (Units() if has_slopes(table, metric) else None)


def _item_rows(source: SideSource | Table, called: str) -> NamedTable:
    """The table, with the items' names under item. R writes them under no heading."""
    if isinstance(source, Mapping) and any(map(pd.api.types.is_list_like, source.values())):
        rows = [
            (name, *step)
            for name, steps in source.items()
            for step in enumerate(np.ravel(steps), 1)
        ]
        source = pd.DataFrame(rows, columns=["item", "step", "difficulty"])
    table = named_table(source, called, ("item", "difficulty"), 0)
    frame, names = table.table.frame, table.table.names
    if not table.has("item"):
        if names[0] == "Unnamed: 0" and not holds_settings(table, names[0]):
            frame = frame.set_axis(["item", *names[1:]], axis=1)
        elif frame.index.inferred_type == "string":
            frame = frame.rename_axis("item")
        elif ids := headed(table, "item(id|name|code)"):
            frame = frame.set_axis(["item" if n == ids[0] else n for n in names], axis=1)
    frame = _with_population_named(frame)
    return with_slopes_of_bank(NamedTable(replace(table.table, frame=frame), called, ["item"]))


def _with_population_named(frame: pd.DataFrame) -> pd.DataFrame:
    """The whole of mirt's `coef` ends in the mean, and the variance under the factor's name."""
    names = list(frame.columns)
    for n, (before, name) in enumerate(pairwise(names[:-1]), 1):
        if str(before).casefold().startswith("items.") and str(name).casefold() == "means":
            return frame.set_axis([*names[:n], *POPULATION_COLUMNS, *names[n + 2 :]], axis=1)
    return frame


def _read_values(
    table: NamedTable, coding: TableCoding, units: Units, metric: Metric
) -> tuple[Anchors, Units]:
    """The items, and the units that the table is in. units: those to report in."""
    table = without_properties(table)
    if has_slopes(table, metric):
        return read_sloped_anchors(table, coding, metric), coding.units or Units()
    metric.refuse("a table of Rasch items")
    stored = coding.units or units
    return read_step_rows(rasch_parameters(table), stored), stored


def read_bank_table(
    source: SideSource | Table, mean: float | None, unit: float | None, metric: Metric = UNSTATED
) -> Bank:
    """A bank from a table of every item's steps. `mean` and `unit`: see `read_anchor_table`."""
    table = _item_rows(source, "the bank")
    coding = read_coding(table)
    units = (coding.units or Units()).replaced(mean, unit)
    anchors, stored = _read_values(table, coding, units, metric)
    if ratings := _ratings_without_steps(table, anchors, coding.codes):
        raise anchors.error(
            f"{listing(ratings)} can have more than two scores, but it has only one value for "
            "each. Give the calibration's bank.json or steps.csv in its place.",
            ratings,
        )
    items, statuses, properties = [], read_statuses(table), read_properties(table)
    for name, anchor in anchors.items.items():
        steps = anchor.steps
        if not steps and anchor.measure is not None:
            lowest, highest = coding.codes.get(name, (0, 1))
            taus = anchor.taus or {highest: Step(lowest, 0)}
            steps = {
                code: Step(tau.below, anchor.measure + tau.value) for code, tau in taus.items()
            }
        if not steps or any(steps[code].below != below for below, code in pairwise(steps)):
            raise anchors.error(
                f"item {name} lacks the difficulty of a step. A bank needs them all.", [name]
            )
        categories = (steps[min(steps)].below, *steps)
        if categories[-1] - categories[0] >= MOST_CATEGORIES:
            raise anchors.error(f"item {name} has more than {MOST_CATEGORIES} categories.", [name])
        values = tuple(step.value for step in steps.values())
        codes = (categories[0], categories[-1])
        item = BankItem(name, categories, values, codes, model=anchor.model, shapes=anchor.shapes)
        known = {heading: text for heading, text in properties.get(name, {}).items() if text}
        items.append(replace(item, status=statuses.get(name, "active"), properties=known))
    if not any(item.counts_in_scores for item in items):
        raise anchors.error("every item is in its field test, so none can measure. Activate some.")
    pivots = {name: pivot for name, pivot in coding.reversed.items() if name in anchors.items}
    bank = Bank(
        tuple(items),
        read_population(table, stored),
        units=units,
        rules=ScoringRules(reversed=pivots),
    )
    return _with_offsets(bank, table, stored)


def table_as_bank(
    source: SideSource | Table, mean: float | None, unit: float | None, metric: Metric
) -> Bank | None:
    """A table of anchors as a bank, unless it gives only some of its items' values."""
    read_statuses(_item_rows(source, "the anchors"))  # a fault in these is no reason to go on
    try:
        return read_bank_table(source, mean, unit, metric)
    except InputError:
        return None


def _with_offsets(bank: Bank, table: NamedTable, units: Units) -> Bank:
    """A step's difficulty less its tau is the item's measure, even beside an unused end."""
    if not all(map(table.has, ("step", "difficulty", "tau"))):
        return bank
    given = units.logit(table.numbers("difficulty") - table.numbers("tau"))
    locations = pd.Series(given).groupby(table.texts("item")).mean().reindex(bank.names)
    offsets = (locations.to_numpy() - bank.model.measures).tolist()
    items = (
        replace(item, offset=offset) if abs(offset) > _LEAST_OFFSET else item
        for item, offset in zip(bank.items, offsets, strict=True)
    )
    return replace(bank, items=tuple(items))


def _ratings_without_steps(
    table: NamedTable, anchors: Anchors, codes: Mapping[str, tuple[int, int]]
) -> list[str]:
    """The items that have one value, although their codes or their mean score need more."""
    ratings = {name for name, (lowest, highest) in codes.items() if highest - lowest != 1}
    if is_own_item_table(table):
        means = zip(table.texts("item"), table.numbers("mean_score"), strict=True)
        ratings |= {name for name, mean in means if name not in codes and (mean < 0 or mean > 1)}
    return [name for name, anchor in anchors.items.items() if name in ratings and not anchor.codes]
