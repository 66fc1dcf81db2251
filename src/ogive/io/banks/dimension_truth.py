"""Persons' true measures on each of a bank's dimensions."""

import os
from typing import Any

import numpy as np
import pandas as pd

from ogive.banks.dimensions.bank import DimensionBank
from ogive.core.advice import option
from ogive.core.errors import InputError, listing
from ogive.io.banks.result_tables import units_of_persons
from ogive.io.side_tables.common import logits_of, named_table
from ogive.io.side_tables.person_tables import for_each_person


def read_dimension_truth(bank: DimensionBank, source: Any) -> pd.DataFrame:
    """Logits by person and dimension, from a table with `measure_NAME` for each."""
    columns = [f"measure_{name}" for name in bank.dimensions]
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise InputError(f"{option('persons')} needs a number, or a table of {listing(columns)}.")
    table = named_table(
        source, "the measures", tuple(name.casefold() for name in columns), len(columns)
    )
    units = units_of_persons(table, bank.units)
    logits = np.column_stack([logits_of(table, name.casefold(), units) for name in columns])
    if (blank := np.isnan(logits).any(axis=1)).any():
        raise table.error(int(blank.argmax()), "needs a measure on every dimension.")
    rows = for_each_person(table, pd.Series(np.arange(len(logits)), table.persons()))
    return pd.DataFrame(logits[rows.to_numpy(int)], rows.index, pd.Index(list(bank.dimensions)))
