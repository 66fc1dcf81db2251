"""Tables of items with slopes: plain ones, mirt's, catR's and Ogive's own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import ValidationError

from ogive.banks.rasch_schema import ItemEntry
from ogive.core.advice import Fix, option
from ogive.core.errors import first_fault, listing
from ogive.core.options.bank_tables import SCALING_CONSTANT_BOUNDS
from ogive.data.columns import show_value
from ogive.data.naming import repeats
from ogive.io.banks.metric import Metric, about_codes, about_model, about_scaling, asking
from ogive.io.banks.parameter_columns import MODEL_HEADINGS, ROUNDING, headed, rasch_parameters
from ogive.io.banks.result_tables import (
    CODING_COLUMNS,
    POPULATION_COLUMNS,
    TableCoding,
    is_own_item_table,
)
from ogive.io.banks.slope_columns import SlopeColumns, slope_columns, stated_models
from ogive.io.banks.step_rows import read_step_rows
from ogive.io.side_tables.spare_columns import (
    ABOUT_ITEMS,
    how_to_set_aside,
    refuse_spare_columns,
    refuse_summary_row,
)
from ogive.io.tables.sources import NamedTable
from ogive.irt.bank import WIDEST_LOGIT, Units
from ogive.irt.design.anchors import Anchors, ItemAnchor, Step
from ogive.irt.models.table import DEFAULT_MODEL, MODELS
from ogive.numerics.arrays import Floats

_PARAMETER = r"(a|b|c|d|g|cb|alpha|slope|discrimination|guess(ing)?|location|threshold)\d*"
_ERRORS = rf"se{_PARAMETER}|{_PARAMETER}se"
_CATEGORY_COUNT = r"n(um)?cat(s|egories)?|cats|categories"
# catR's headings say which model a table is of.
_MODEL_OF_KIND = {"betaj": "grm", "deltaj": "gpcm"}


@dataclass(frozen=True, kw_only=True)
class _Item:
    """An item as its table gives it. None means that the table does not show that.

    Attributes:
        row: Its first row.
        anchor: Its steps, numbered from 1 unless the table has a row for each.
        lowest: The code of its lowest category.
    """

    row: int
    anchor: ItemAnchor
    slope: float
    guess: float
    constant: float | None
    model: str | None
    lowest: int | None

    @property
    def steps(self) -> list[float]:
        return [step.value for step in (self.anchor.steps or self.anchor.taus).values()]

    @property
    def is_rating(self) -> bool:
        return len(self.steps) > 1


def read_sloped_anchors(table: NamedTable, coding: TableCoding, metric: Metric) -> Anchors:
    """Every item's values and model, with D of 1. It stops to ask what the table does not show."""
    columns = slope_columns(table)
    has_step_rows = table.has("step") or is_own_item_table(table)
    read = _from_step_rows if has_step_rows else _from_item_rows
    items = read(table, columns, coding)
    _refuse_contradictions(table, items, metric, has_step_rows)
    _ask(table, columns, items, metric)
    anchors = {name: _settled(table, name, item, metric) for name, item in items.items()}
    if all(_is_rasch(anchor) for anchor in anchors.values()):
        anchors = {n: replace(a, model=DEFAULT_MODEL, shapes=()) for n, a in anchors.items()}
    return Anchors(anchors, table.table.source)


def _is_rasch(anchor: ItemAnchor) -> bool:
    return anchor.shapes in ((), (1, 0)) and not MODELS[anchor.model].is_graded


def _shapes(table: NamedTable, columns: SlopeColumns) -> tuple[Floats, Floats, Floats]:
    """Each row's slope, guess and D. D is NaN where the table does not show it."""
    slopes = table.numbers(columns.slope) if columns.slope else np.ones(len(table.rows))
    guesses = table.numbers(columns.guess) if columns.guess else np.zeros(len(table.rows))
    constants = table.numbers("scaling_constant")
    bounds = SCALING_CONSTANT_BOUNDS
    if (odd := (constants < bounds.least) | (constants > bounds.most)).any():
        raise table.error(int(odd.argmax()), f"has a scaling_constant that must {bounds.must}.")
    if columns.is_from_mirt or is_own_item_table(table):
        constants = np.nan_to_num(constants, nan=1)
    return slopes, np.nan_to_num(guesses), constants


def _from_step_rows(
    table: NamedTable, columns: SlopeColumns, coding: TableCoding
) -> dict[str, _Item]:
    """From Ogive's layouts: those of Rasch items, with more columns."""
    shapes, models = np.column_stack(_shapes(table, columns)), stated_models(table)
    extra = [columns.slope, columns.guess, *columns.harmless]
    extra += headed(table, f"{MODEL_HEADINGS}|{_ERRORS}|scalingconstant")
    kept = [name not in extra for name in table.table.names]
    plain = NamedTable(replace(table.table, frame=table.table.frame.loc[:, kept]), "", ())
    anchors = read_step_rows(
        rasch_parameters(plain), coding.units or Units(), has_slopes=True
    ).items
    first: dict[str, int] = {}
    for row, name in enumerate(table.texts("item")):
        top = first.setdefault(name, row)
        if models[row] != models[top] or not np.array_equal(shapes[row], shapes[top], True):
            raise table.error(
                row, f"has another slope, guess or model than the first row of {name}. Repeat them."
            )
    return {
        name: _Item(
            row=row,
            anchor=anchors[name],
            slope=float(shapes[row, 0]),
            guess=float(shapes[row, 1]),
            constant=None if np.isnan(shapes[row, 2]) else float(shapes[row, 2]),
            model=models[row],
            lowest=min(anchors[name].codes, default=0),
        )
        for name, row in first.items()
        if name in anchors
    }


def _from_item_rows(
    table: NamedTable, columns: SlopeColumns, coding: TableCoding
) -> dict[str, _Item]:
    """From a row for each item, with its values side by side."""
    names, counts = table.texts("item"), headed(table, _CATEGORY_COUNT)
    if twice := repeats(names):
        raise table.table.error(f"{listing(twice)} is listed more than once.", twice)
    settings = ("scaling_constant", "lowest_code", *CODING_COLUMNS, *POPULATION_COLUMNS)
    refuse_spare_columns(
        table, ["item", *columns.names, *counts, *settings], f"{ABOUT_ITEMS}|{_ERRORS}"
    )
    for column in filter(None, (columns.slope, columns.location)):
        refuse_summary_row(table, names, column)
    slopes, guesses, constants = _shapes(table, columns)
    if (odd := np.isnan(slopes) | (slopes == 0)).any():
        raise table.error(int(odd.argmax()), "has no slope, or one of 0. Mend it, or remove it.")
    steps, shown = _steps_side_by_side(table, columns, slopes)
    for column in counts:
        sizes = np.array([len(values) + 1 for values in steps])
        if (odd := np.abs(table.numbers(column) - sizes) > 0).any():
            raise table.error(int(odd.argmax()), f"needs one threshold fewer than its {column}.")
    units, models, lowest = coding.units or Units(), stated_models(table), _lowest_codes(table)
    items = {}
    for row, (name, values) in enumerate(zip(names, steps, strict=True)):
        if name in coding.codes:
            lowest[row], highest = coding.codes[name]
            if highest - coding.codes[name][0] != len(values):
                raise table.error(row, "needs one threshold fewer than it has codes.")
        if len(values) > 1 and shown[row] and models[row] not in (None, shown[row]):
            raise table.error(row, f"has the model {models[row]}, but the columns of {shown[row]}.")
        logits = units.logit(values).tolist()
        items[name] = _Item(
            row=row,
            anchor=ItemAnchor({n + 1: Step(n, value) for n, value in enumerate(logits)}),
            slope=float(slopes[row]),
            guess=float(guesses[row]),
            constant=None if np.isnan(constants[row]) else float(constants[row]),
            model=models[row] or (shown[row] if len(values) > 1 else None),
            lowest=lowest[row],
        )
    return items


def _lowest_codes(table: NamedTable) -> list[int | None]:
    codes = table.numbers("lowest_code")
    if (odd := codes % 1 > 0).any():
        raise table.error(int(odd.argmax()), "has a lowest_code that is not a whole number.")
    return [None if np.isnan(code) else int(code) for code in codes]


def _steps_side_by_side(
    table: NamedTable, columns: SlopeColumns, slopes: Floats
) -> tuple[list[Floats], list[str | None]]:
    """Each row's steps or thresholds, and the model that its columns show."""
    count = len(table.rows)
    locations = table.numbers(columns.location) if columns.location else np.full(count, np.nan)
    numbered = {number: table.numbers(name) for number, name in columns.numbered.items()}
    scores = {number: table.numbers(name) for number, name in columns.scores.items()}
    steps, models = [], []
    for row, location in enumerate(locations):
        filled = _filled(numbered, row)
        if any(score != number for number, score in _filled(scores, row).items()):
            raise table.error(
                row, "is a nominal item, whose categories are not scored 0, 1, 2, ... Remove it."
            )
        # Intercepts of partial credit begin with that of the lowest category, and add up.
        is_summed = columns.has_intercepts and 0 in filled
        if list(filled) != list(range(not is_summed, len(filled) + (not is_summed))):
            raise table.error(row, "lacks a threshold before its last one. Number them from 1.")
        values, model = np.array([*filled.values()]), _MODEL_OF_KIND.get(columns.kind or "")
        if columns.kind == "tau" and filled:
            values = values + location
        elif not filled:
            values = np.array([location])
        elif abs(values.mean() - location) > ROUNDING:
            raise table.error(
                row,
                f"has a {columns.location} that is not the mean of its thresholds. If they are "
                "added to it, rename them tau1, tau2, ...; otherwise keep one or the other.",
            )
        if columns.has_intercepts:
            values = -(np.diff(values) if is_summed else values) / slopes[row]
            model = "gpcm" if is_summed else "grm"
        if not len(values) or np.isnan(values).any():
            raise table.error(row, "has no difficulty. Fill it in, or remove the row.")
        steps.append(values)
        models.append(model)
    return steps, models


def _filled(columns: Mapping[int, Floats], row: int) -> dict[int, float]:
    return {n: float(cells[row]) for n, cells in columns.items() if not np.isnan(cells[row])}


def _refuse_contradictions(
    table: NamedTable, items: Mapping[str, _Item], metric: Metric, has_step_rows: bool
) -> None:
    """An option may repeat what a table shows, and fill in what it does not, but no more."""
    ratings = [item for item in items.values() if item.is_rating]
    if metric.bank_model and not ratings:
        raise table.table.error(
            f"{option('bank_model')} does not apply, since every item has only one difficulty."
        )
    if metric.lowest_code is not None and has_step_rows:
        raise table.table.error(
            f"{option('lowest_code')} does not apply, since the table shows its own codes."
        )
    shown: dict[str, list[Any]] = {
        "scaling_constant": [item.constant for item in items.values()],
        "bank_model": [item.model for item in ratings],
        "lowest_code": [item.lowest for item in items.values()],
    }
    for name, values in shown.items():
        said = getattr(metric, name)
        if said is not None and None not in values and set(values) != {said}:
            other = next(value for value in values if value != said)
            raise table.table.error(
                f"{Fix({name: said})} does not apply, since the file shows that it is "
                f"{show_value(other)}. Leave that option out."
            )


def _ask(
    table: NamedTable, columns: SlopeColumns, items: Mapping[str, _Item], metric: Metric
) -> None:
    questions, remark = [], ""
    ratings = {name: item for name, item in items.items() if item.is_rating}
    if metric.scaling_constant is None and any(item.constant is None for item in items.values()):
        questions.append(about_scaling())
        column = columns.slope or columns.guess
        if column and (table.has("measure") or table.has("difficulty")):
            remark = (
                f"If these are Rasch items, which {column} only describes, "
                f"{how_to_set_aside(column)}."
            )
    unnamed = {name: item for name, item in ratings.items() if item.model is None}
    if unnamed and metric.bank_model is None:
        are_ordered = all(
            item.slope * (above - below) > 0
            for item in unnamed.values()
            for below, above in pairwise(item.steps)
        )
        questions.append(about_model(list(unnamed), are_ordered))
    uncoded = [name for name, item in ratings.items() if item.lowest is None]
    if uncoded and metric.lowest_code is None:
        questions.append(about_codes(uncoded[0], len(items[uncoded[0]].steps)))
    if questions:
        raise asking(table.table, questions, remark)


def _settled(table: NamedTable, name: str, item: _Item, metric: Metric) -> ItemAnchor:
    """The item with all that was open filled in, once it is one that a bank can hold."""
    slope = item.slope * (item.constant or metric.scaling_constant or 1)
    model = item.model or (metric.bank_model if item.is_rating else None)
    model = model or ("3pl" if item.guess else "2pl")
    if np.isnan(slope):
        raise table.error(item.row, "has no slope. Fill it in, or remove the row.")
    if not 0 <= item.guess < 1:
        raise table.error(item.row, "has a guess that is not a chance from 0 to below 1.")
    # A flat item's difficulty may be very far out.
    if max(map(abs, [item.anchor.measure or 0, *item.steps])) * min(abs(slope), 1) > WIDEST_LOGIT:
        raise table.error(
            item.row,
            f"has a value more than {WIDEST_LOGIT} logits from 0. A table with slopes is in "
            "logits, unless it has columns named scale_mean and scale_unit.",
        )
    anchor = item.anchor
    if anchor.steps:
        lowest = (metric.lowest_code or 0) if item.lowest is None else item.lowest
        shift = lowest - min(anchor.codes)
        steps = {c + shift: Step(s.below + shift, s.value) for c, s in anchor.steps.items()}
        anchor = replace(anchor, steps=steps)
    values = item.steps or [0.0]
    entry = {"name": name, "steps": values, "model": model, "slope": slope, "guess": item.guess}
    try:
        checked = ItemEntry.model_validate(
            entry | {"categories": tuple(range(len(values) + 1)), "codes": (0, len(values))}
        )
    except ValidationError as error:
        place, cause = first_fault(error.errors())
        raise table.error(item.row, f"cannot be used: {f'{place} {cause}'.strip()}.") from None
    return replace(anchor, model=model, shapes=checked.as_item().shapes)
