"""The tables that reporting reads: forms, subscores, and persons who have been scored."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ogive.banks.reporting.form_tables import item_positions
from ogive.banks.reporting.impact import ScoredSitting
from ogive.core.advice import option
from ogive.core.errors import InputError, counted, listing
from ogive.core.names import numbered
from ogive.core.options.values import FilePath, SideSource
from ogive.data.naming import match_names, repeats, split_patterns
from ogive.io.files import split_part
from ogive.io.side_tables.common import named_table, read_item_sets
from ogive.io.side_tables.spare_columns import refuse_spare_columns
from ogive.io.tables.sources import NamedTable
from ogive.irt.bank import Bank
from ogive.irt.reporting_scale import ReportingScale
from ogive.numerics.arrays import Floats, Ints

_BLANK = "(blank)"


def read_forms(source: SideSource) -> dict[str, list[str]]:
    """Each form's items, from a table of form, item."""
    table = named_table(source, "the forms", ("form", "item"), 2)
    refuse_spare_columns(table, ("form", "item", "position"), "anchor")
    forms: dict[str, list[str]] = {}
    for form, item in zip(_labels(table, "form", required=True), table.texts("item"), strict=True):
        forms.setdefault(form, []).append(item)
    for form, items in forms.items():
        if twice := repeats(items):
            raise table.table.error(f"form {form} has {listing(twice)} more than once.")
    return forms


def read_subscores(source: str | SideSource, bank: Bank) -> dict[str, Ints]:
    """Each subscore's items by position, from a property's name or a table of item, subscore."""
    if isinstance(source, str | os.PathLike) and not os.path.lexists(split_part(source)[0]):
        known = list(dict.fromkeys(name for item in bank.items for name in item.properties))
        if (name := match_names([str(source)], known).get(str(source))) is None:
            raise InputError(
                f"{option('subscores')} names {source}, which is neither a file nor a property of "
                f"the bank's items. They have {listing(known) if known else 'none'}."
            )
        source = {item.name: item.properties.get(name, "") for item in bank.items}
    return {
        name: item_positions(bank, split_patterns(items, bank.names))
        for name, items in read_item_sets(source, "the subscores", "subscore").items()
    }


def persons_file(source: FilePath) -> Path:
    """A folder of results stands for its `persons.csv`."""
    return Path(source, "persons.csv") if Path(source).is_dir() else Path(source)


def named_sittings(
    sources: Sequence[FilePath | pd.DataFrame],
) -> Mapping[str, FilePath | pd.DataFrame]:
    """Each table under the name of its file or folder, or else its number."""
    names = []
    for number, source in enumerate(sources, 1):
        if isinstance(source, pd.DataFrame):
            names.append(str(number))
        else:
            path = persons_file(source).resolve()
            names.append(path.parent.name if path.stem == "persons" else path.stem)
    return dict(zip(numbered(names), sources, strict=True))


def read_sittings(
    sources: Mapping[str, FilePath | pd.DataFrame],
    scale: ReportingScale,
    *,
    by: str | Sequence[str],
    year: str | None,
    weights: str | None,
) -> tuple[list[ScoredSitting], list[str]]:
    """The sittings in tables of scored persons, and notes on them."""
    sittings, notes = [], []
    for name, source in sources.items():
        found = source if isinstance(source, pd.DataFrame) else persons_file(source)
        table = NamedTable(found, f"sitting {name}", (), header_has=["scale_score"])
        scores = _scale_scores(table, scale)
        # `score` writes these two only if it was given weights.
        usual = next(filter(table.has, ("frequency", "weight")), None)
        column = _column(table, weights, "weights") if weights else usual
        weighted = _weights(table, column) if column else np.ones(len(scores))
        if column and not weights:
            notes.append(f"{name} is weighted by its column {column}.")
        kept = ~np.isnan(scores) & (weighted > 0)
        if lacking := int((~kept).sum()):
            notes.append(f"Left out of {name}, with no score or weight: {counted(lacking, 'row')}.")
        if moved := _moved(table, scale, scores):
            notes.append(
                f"In {name}, this bank gives {counted(moved, 'person')} another level than the "
                "table does. The bank's levels are counted, which is right only on the same scale."
            )
        groups = {
            field: pd.Series(_labels(table, _column(table, field, "by")))
            for field in split_patterns(by, table.table.names)
        }
        years = np.array(_labels(table, _column(table, year, "year")) if year else [""] * len(kept))
        for label in np.unique(years[kept]).tolist():
            rows: Ints = np.flatnonzero(kept & (years == label))
            sittings.append(
                ScoredSitting(
                    name=label if year and len(sources) == 1 else f"{name} {label}".strip(),
                    scores=scores[rows],
                    weights=weighted[rows],
                    groups={field: labels.iloc[rows] for field, labels in groups.items()},
                    weights_are_counts=column == "frequency" and not weights,
                )
            )
    if not sittings:
        raise InputError("Nobody in these tables has a scale score.")
    return sittings, notes


def _scale_scores(table: NamedTable, scale: ReportingScale) -> Floats:
    if not table.has("scale_score"):
        raise table.table.error(
            "there is no column scale_score. Give what `ogive score` wrote on a bank that has a "
            "reporting scale."
        )
    scores = table.numbers("scale_score")
    possible = scale.scores((scores - scale.intercept) / scale.slope)
    if (foreign := np.abs(possible - scores) > 1e-6).any():
        raise table.error(
            int(foreign.argmax()),
            "has a scale score that this bank cannot give. Score the sitting again on this bank.",
        )
    return scores


def _moved(table: NamedTable, scale: ReportingScale, scores: Floats) -> int:
    """How many persons have another level in the table than their score has on this scale."""
    if not table.has("level"):
        return 0
    names = np.array([*(level.name for level in scale.levels), ""])
    return int((names[scale.level_numbers(scores)] != table.texts("level", required=False)).sum())


def _column(table: NamedTable, name: str, option_name: str) -> str:
    """The column of a person field, which is renamed if a column of results has its name."""
    for column in (f"{name} (field)", name):
        if table.has(column):
            return column
    raise table.table.error(f"{option(option_name)} names {name}, and there is no such column.")


def _weights(table: NamedTable, column: str) -> Floats:
    weights = table.numbers(column)
    if (faulty := ~(weights >= 0)).any():
        raise table.error(int(faulty.argmax()), f"needs a {column} of 0 or more.")
    return weights


def _labels(table: NamedTable, column: str, required: bool = False) -> list[str]:
    """Labels that differ only in letter case are one, under their first spelling."""
    spelling: dict[str, str] = {"": _BLANK}
    return [spelling.setdefault(text.casefold(), text) for text in table.texts(column, required)]
