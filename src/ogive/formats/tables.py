"""Any source of a table, whether a file, a DataFrame or an array, as a `Table`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ogive.arrays import Floats
from ogive.data.columns import BLANKS, parse_value, read_labels, read_numbers
from ogive.data.table import Table, clean_name, match_names
from ogive.errors import InputError, listing
from ogive.formats.delimited import Dialect, read_delimited

FilePath: TypeAlias = str | os.PathLike[str]
TableSource: TypeAlias = FilePath | pd.DataFrame | NDArray[Any] | Sequence[Sequence[Any]]


def load_table(source: TableSource, dialect: Dialect, called: str = "the data") -> Table:
    if isinstance(source, str | os.PathLike):
        return read_delimited(Path(source), dialect)
    if dialect != Dialect():
        raise InputError("header, separator and encoding apply to files only.")
    if isinstance(source, pd.DataFrame):
        return Table(source, called)
    try:
        array = source if isinstance(source, np.ndarray) else np.array(source, dtype=object)
    except ValueError:
        array = np.empty(0)
    if array.ndim != 2:
        raise InputError(
            "The data must be a file name, a DataFrame, or a 2-D array with a row for each person."
        )
    names = [f"i{n}" for n in range(1, array.shape[1] + 1)]
    if not isinstance(array, np.ma.MaskedArray):
        array = np.asfortranarray(array)
    return Table(pd.DataFrame(array, columns=names, copy=False), called)


class NamedTable:
    """A small table with known column names, in any letter case: a key, anchors, measures."""

    def __init__(
        self,
        source: FilePath | pd.DataFrame,
        called: str,
        needs: Sequence[str],
        header_has: Sequence[str] = (),
    ) -> None:
        if isinstance(source, pd.DataFrame):
            by_name = source.index.name is not None and source.index.name not in source.columns
            table = Table(source.reset_index() if by_name else source, called)
        else:
            table = read_delimited(
                Path(source), Dialect(), [name.casefold() for name in (*needs, *header_has)]
            )
        self.table, self._needs = table, {name.casefold() for name in needs}
        if not all(map(self.has, needs)):
            raise table.error(
                f"the table needs the columns {', '.join(needs)}, but it has "
                f"{listing(table.names)}."
            )
        self.rows = np.flatnonzero(table.frame.notna().any(axis=1))
        if not len(self.rows):
            raise table.error("the table has no rows.")

    def has(self, name: str) -> bool:
        return bool(match_names([name], self.table.names))

    def _cells(self, name: str) -> pd.Series:
        return self.table.columns[match_names([name], self.table.names)[name]].iloc[self.rows]

    def error(self, row: int, cause: str) -> InputError:
        return self.table.error(f"{self.table.place(int(self.rows[row]))} {cause}")

    def texts(self, name: str, required: bool = True) -> list[str]:
        texts = [clean_name(text) for text in read_labels(self._cells(name)).tolist()]
        if required and "" in texts:
            raise self.error(texts.index(""), f"has no {name}. Fill it in, or remove the row.")
        return texts

    def persons(self) -> pd.Index:
        """From a column named person or id, or a first column of ids; or else the row numbers."""
        for name in filter(self.has, ("person", "id")):
            return pd.Index(self.texts(name))
        first = self.table.names[0]
        names = self.texts(first, required=False)
        is_value = first.casefold() in self._needs or any(
            isinstance(v, float) and v % 1 for v in map(parse_value, names)
        )
        if is_value or "" in names or len(set(names)) < len(names):
            return pd.RangeIndex(1, len(self.rows) + 1)
        return pd.Index(names)

    def numbers(self, name: str) -> Floats:
        """NaN for a blank cell, and throughout if the column is absent."""
        if not self.has(name):
            return np.full(len(self.rows), np.nan)
        cells = self._cells(name)
        numbers = read_numbers(cells)
        for row in np.flatnonzero(~np.isfinite(numbers) & cells.notna().to_numpy()).tolist():
            if parse_value(cells.iloc[row]) not in BLANKS:
                raise self.error(row, f"has the {name} {cells.iloc[row]!r}, which is not a number.")
        return numbers
