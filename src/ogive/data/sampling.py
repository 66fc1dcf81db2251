"""A sample of a long table that stands in for it: random rows, and one with each value of a column.

What is found in the sample (which columns are items, their codes, the groups) then holds for all.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ogive.arrays import Flags, Ints
from ogive.data.table import Table
from ogive.errors import InputError, listing

# A column with more values than this is an id or a free number, and needs no witnesses.
_MOST_VALUES = 1000


def is_indexed(frame: pd.DataFrame) -> bool:
    """Whether its index names the rows, and does not only count them."""
    index = frame.index
    return not (
        isinstance(index, pd.RangeIndex) and (index.start, index.step, index.name) == (0, 1, None)
    )


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Of one chunk. rows: where they were. witnesses: by column and value, a row of `frame`."""

    source: str
    size: int
    frame: pd.DataFrame
    rows: Ints
    drawn: Flags
    witnesses: dict[str, dict[str, int]]
    is_indexed: bool

    @classmethod
    def of(cls, table: Table, share: float, rng: np.random.Generator) -> Self:
        drawn, firsts = rng.random(len(table.frame)) < share, {}
        for name, cells in table.columns.items():
            numbers, values = pd.factorize(
                cells.array.codes if cells.dtype == "category" else cells, use_na_sentinel=False
            )
            if len(values) <= min(_MOST_VALUES, max(len(cells) // 2, 20)):
                # Values are numbered as they first appear.
                firsts[name] = np.searchsorted(
                    np.maximum.accumulate(numbers), np.arange(len(values))
                )
        rows = np.unique(np.concatenate([np.flatnonzero(drawn), *firsts.values()]))
        frame = table.frame.set_axis(table.names, axis=1).iloc[rows]
        for name in frame.columns[frame.dtypes == "category"]:
            if len(frame[name].cat.categories) > _MOST_VALUES:
                frame[name] = frame[name].cat.remove_unused_categories()
        witnesses = {}
        for name, own in firsts.items():
            places = np.searchsorted(rows, own)
            witnesses[name] = dict(
                zip(map(str, frame[name].array[places]), places.tolist(), strict=True)
            )
        return cls(
            table.source,
            len(table.frame),
            frame,
            rows,
            drawn[rows],
            witnesses,
            is_indexed(table.frame),
        )


class Sample:
    """origins: for each of its rows, the number of its chunk and its row there."""

    def __init__(self) -> None:
        self._parts: list[pa.Table] = []
        self._persons: list[object] = []
        self._seen: dict[str, set[str]] = defaultdict(set)
        self.origins: list[tuple[int, int]] = []
        self.sizes: list[int] = []
        self.columns: list[str] = []

    def add(self, excerpt: Excerpt) -> None:
        kept, names = (
            excerpt.drawn.copy(),
            [n for n in excerpt.frame if not str(n).startswith("Unnamed: ")],
        )
        self.columns = self.columns or list(map(str, names))
        if odd := set(names) ^ set(self.columns):
            raise InputError(
                f"{excerpt.source}: its columns differ from the first file's in "
                f"{listing(sorted(map(str, odd)))}. Give every file the same ones."
            )
        for name, witnesses in excerpt.witnesses.items():
            if len(seen := self._seen[name]) <= _MOST_VALUES:
                kept[[row for value, row in witnesses.items() if value not in seen]] = True
                seen.update(witnesses)
        self.origins += [(len(self.sizes), row) for row in excerpt.rows[kept].tolist()]
        self.sizes.append(excerpt.size)
        frame, before = excerpt.frame[kept], sum(self.sizes[:-1])
        self._persons += (
            frame.index.to_flat_index() if excerpt.is_indexed else before + 1 + excerpt.rows[kept]
        ).tolist()
        self._parts.append(pa.Table.from_pandas(frame, preserve_index=False))

    def frame(self) -> pd.DataFrame:
        """A column whose type differs between the files becomes text, which is read as any is."""
        types = defaultdict(set)
        for column in (column for part in self._parts for column in part.schema):
            types[column.name].add(
                pa.dictionary(pa.int32(), pa.string())
                if pa.types.is_dictionary(column.type)
                else column.type
            )
        mixed = {name for name, own in types.items() if len(own) > 1}
        parts = (
            part.cast(
                pa.schema(
                    (own.name, pa.string() if own.name in mixed else own.type)
                    for own in part.schema
                )
            )
            for part in self._parts
        )
        frame: pd.DataFrame = pa.concat_tables(parts, promote_options="permissive").to_pandas()
        return frame.set_axis(pd.Index(self._persons, tupleize_cols=False))
