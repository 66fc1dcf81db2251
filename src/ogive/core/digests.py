"""Hashes of values that are in no file, such as a DataFrame or a bank."""

import hashlib
import math
import os
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ogive.core.results import Result

_LONGEST_LIST = 10_000


class _UnhashableError(Exception):
    """A value whose content cannot be seen, such as an iterator."""


@dataclass(frozen=True, eq=False)
class InMemory:
    """An argument that a record cannot hold, and knows only by its hash.

    Attributes:
        kind: The name of its type.
        frozen: A value that cannot change, so that it need not be hashed unless it is saved.
    """

    kind: str
    hashed: str | None = None
    frozen: object = None

    @cached_property
    def sha256(self) -> str | None:
        return self.hashed if self.frozen is None else digest(self.frozen)


def kept(value: Any, is_data: bool = False) -> Any:
    """An argument as it is now: a plain value, a path, a list of those, or an `InMemory`.

    is_data: a list of numbers is then people's responses or measures, which no record may show.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, os.PathLike):
        return Path(value)
    is_list = isinstance(value, list | tuple | range | Set) or (
        isinstance(value, pd.Index) and not is_data
    )
    if is_list and is_data:
        is_list = all(isinstance(part, str | os.PathLike) for part in value)
    if is_list and len(value) <= _LONGEST_LIST:
        parts = [kept(part) for part in value]
        if not any(isinstance(part, InMemory) for part in parts):
            return parts
    if is_dataclass(value) and not isinstance(value, Result):
        return InMemory(type(value).__name__, frozen=value)
    return InMemory(type(value).__name__, digest(value))


def digest(value: object) -> str | None:
    """The SHA-256 of a value's content, or None if that cannot be seen."""
    hashed = hashlib.sha256()
    try:
        _feed(hashed.update, value)
    except _UnhashableError:
        return None
    return hashed.hexdigest()


def _feed(update: Callable[[Any], None], value: Any) -> None:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, pd.DataFrame):
        _feed(update, [value.columns, value.index, *(cells for _, cells in value.items())])
    elif isinstance(value, pd.RangeIndex):
        update(repr(value).encode())
    elif isinstance(value, pd.Series | pd.Index):
        _feed_cells(update, value)
    elif isinstance(value, np.ndarray):
        update(f"{value.dtype}{value.shape}".encode())
        if isinstance(value, np.ma.MaskedArray):
            _feed(update, np.ma.getmaskarray(value))
        cells = np.asarray(value).ravel()
        update(repr(cells.tolist()).encode() if cells.dtype.kind in "OT" else cells.view(np.uint8))
    elif isinstance(value, Mapping):
        _feed(update, list(value.items()))
    elif isinstance(value, Set):
        _feed(update, sorted(value, key=repr))
    elif isinstance(value, list | tuple | range):
        update(f"[{len(value)}".encode())
        for part in value:
            _feed(update, part)
    elif is_dataclass(value) and not isinstance(value, Result):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        _feed(update, {name: part for name, part in parts.items() if not callable(part)})
    elif value is None or value is pd.NA or isinstance(value, str | int | float | os.PathLike):
        update(f"{value!r},".encode())
    else:
        raise _UnhashableError


def _feed_cells(update: Callable[[Any], None], cells: pd.Series | pd.Index) -> None:
    _feed(update, str(cells.name))
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind != "O":
        _feed(update, cells.to_numpy())
        return
    try:
        codes, distinct = cells.factorize()
    except TypeError:  # cells that hold lists
        raise _UnhashableError from None
    _feed(update, codes.astype(np.min_scalar_type(len(distinct))))
    update(repr(distinct.tolist()).encode())
