"""Ogive's own result tables as input: the units and coding that their values rest on."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from ogive.banks.rasch_schema import PopulationEntry
from ogive.core.errors import InputError, listing
from ogive.data.scoring.codes import LARGEST_CODE
from ogive.io.banks.bank_file import read_bank_file
from ogive.io.files import read_bytes
from ogive.io.output.folders import SUMMARY
from ogive.io.tables.sources import NamedTable
from ogive.irt.bank import Bank, Population, Units
from ogive.irt.calibration.item_tables import code_ranges, coding_columns

CODING_COLUMNS = ("scale_mean", "scale_unit", "reversed_from", "repair", "codes")
POPULATION_COLUMNS = ("population_mean", "population_variance")
_ROUNDING = 1e-5


@dataclass(frozen=True, kw_only=True)
class TableCoding:
    """What a table of items says about the calibration that it came from.

    Attributes:
        units: Those of its values, if it names them.
        reversed: By item, the number from which a response is subtracted.
        codes: By item, the lowest and highest code, where the table names them.
    """

    units: Units | None
    reversed: dict[str, int]
    codes: dict[str, tuple[int, int]]


def is_own_item_table(table: NamedTable) -> bool:
    """Whether it has headings that only `items.csv` or `steps.csv` has."""
    return any(map(table.has, ("point_measure", "infit_z", "tau_se", "thurstone")))


def is_own_person_table(table: NamedTable) -> bool:
    """Whether it has the headings of `persons.csv`, which any person fields may follow."""
    return all(map(table.has, ("person", "raw_score", "responses")))


def read_coding(table: NamedTable) -> TableCoding:
    """The coding in a table's columns. An `items.csv` or `steps.csv` may predate those."""
    if is_own_item_table(table) and not any(map(table.has, CODING_COLUMNS)):
        table = _with_coding_of_bank(table)
    names = table.texts("item")
    if table.has("repair"):
        repairs = zip(names, table.texts("repair", required=False), strict=True)
        if repaired := {name: f"{name} ({repair})" for name, repair in repairs if repair}:
            raise table.table.error(
                f"a table cannot repeat what the calibration did to {listing(repaired.values())}. "
                "Give that calibration's bank.json in its place.",
                repaired,
            )
    return TableCoding(
        units=_units(table), reversed=_pivots(table, names), codes=_codes(table, names)
    )


def read_population(table: NamedTable, units: Units) -> Population | None:
    """The population that a table's columns give, in these units."""
    moments = _constants(table, POPULATION_COLUMNS, "A bank has one population.")
    if not moments:
        return None
    try:
        mean, variance = (moments[column] for column in POPULATION_COLUMNS)
        entry = PopulationEntry(mean=units.logit(mean), variance=variance / units.unit**2)
    except KeyError, ValidationError:
        raise table.table.error(
            "its population needs a mean and a variance above 0, both on the scale of its items."
        ) from None
    return Population(entry.mean, entry.variance)


def _bank_beside(table: NamedTable) -> Bank | None:
    """The `bank.json` in the table's folder, if that has its values."""
    path = Path(table.table.source)
    if not (path.is_file() and path.with_name("bank.json").is_file()):
        return None
    bank = read_bank_file(path.with_name("bank.json"))
    return bank if isinstance(bank, Bank) and _shares_values(table, bank) else None


def with_slopes_of_bank(table: NamedTable) -> NamedTable:
    """A `steps.csv` without slopes, with any that the `bank.json` beside it has."""
    lacks_slopes = table.has("thurstone") and not table.has("slope")
    if not lacks_slopes or (bank := _bank_beside(table)) is None or bank.is_rasch:
        return table
    items = dict(zip(bank.names, bank.items, strict=True))
    found = [items.get(name) for name in table.texts("item")]
    frame = table.table.frame.iloc[table.rows].assign(
        slope=[item.slope if item else np.nan for item in found],
        guess=[item.guess if item else np.nan for item in found],
        model=[item.model if item else "" for item in found],
    )
    return NamedTable(replace(table.table, frame=frame), table.table.source, ())


def _with_coding_of_bank(table: NamedTable) -> NamedTable:
    """The table with its coding columns, if the `bank.json` beside it has its values."""
    if (bank := _bank_beside(table)) is None:
        return table
    names = table.texts("item")
    columns = coding_columns(names, bank.units, bank.rules.reversed, bank.rules.repairs)
    if not table.has("step"):
        columns |= code_ranges(names, {item.name: item.codes for item in bank.items})
    frame = table.table.frame.iloc[table.rows].assign(**columns)
    return NamedTable(replace(table.table, frame=frame), table.table.source, ())


def _shares_values(table: NamedTable, bank: Bank) -> bool:
    logits = {
        item.name: np.array([*item.steps, measure])
        for item, measure in zip(bank.items, bank.model.locations, strict=True)
    }
    values = table.numbers("difficulty" if table.has("difficulty") else "measure")
    return any(
        name in logits and (np.abs(bank.units.measure(logits[name]) - value) < _ROUNDING).any()
        for name, value in zip(table.texts("item"), values, strict=True)
    )


def _constants(table: NamedTable, columns: tuple[str, ...], advice: str) -> dict[str, float]:
    """The number that each of these columns has in every row, unless it is absent or empty."""
    named: dict[str, float] = {}
    for column in columns:
        numbers = table.numbers(column)
        if np.isnan(numbers).all():
            continue
        if (odd := numbers != numbers[0]).any():
            raise table.error(
                int(odd.argmax()), f"has no {column}, or another than the first row. {advice}"
            )
        named[column] = float(numbers[0])
    return named


def _units(table: NamedTable) -> Units | None:
    advice = "Put all the items on one scale, and give every row its units."
    named = _constants(table, ("scale_mean", "scale_unit"), advice)
    if named.get("scale_unit") == 0:
        raise table.table.error("its scale_unit is 0, but must be the units per logit.")
    return Units().replaced(named.get("scale_mean"), named.get("scale_unit")) if named else None


def _pivots(table: NamedTable, names: list[str]) -> dict[str, int]:
    pivots: dict[str, int] = {}
    for row, (name, pivot) in enumerate(zip(names, table.numbers("reversed_from"), strict=True)):
        if np.isnan(pivot):
            continue
        is_code = pivot % 1 == 0 and abs(pivot) <= 2 * LARGEST_CODE
        if not is_code or pivots.setdefault(name, int(pivot)) != pivot:
            raise table.error(
                row, "needs as reversed_from the sum of the item's lowest and highest code."
            )
    return pivots


def _codes(table: NamedTable, names: list[str]) -> dict[str, tuple[int, int]]:
    if not table.has("codes"):
        return {}
    codes = {}
    for row, (name, text) in enumerate(zip(names, table.texts("codes", False), strict=True)):
        if ends := re.fullmatch(r"(-?\d{1,4})\.\.(-?\d{1,4})", text):
            codes[name] = (int(ends[1]), int(ends[2]))
        elif text:
            raise table.error(
                row, f"has the codes {text!r}. Write the lowest and the highest, as in 1..5."
            )
    return codes


def units_of_persons(table: NamedTable, default: Units) -> Units:
    """The units in the `summary.json` that was written with this table; or else the default."""
    path = Path(table.table.source)
    if not is_own_person_table(table) or not path.is_file():
        return default
    try:
        summary = json.loads(read_bytes(path.with_name(SUMMARY)))
        if path.name in summary["files"]:
            return Units(float(summary["scale_mean"]), float(summary["scale_unit"]))
    except OSError, ValueError, LookupError, TypeError, InputError:
        pass  # it was moved, or the summary is not of a scale
    return default
