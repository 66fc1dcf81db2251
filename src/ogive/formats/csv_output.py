"""Writing CSV files in which users' text stays text."""

import re
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

# A spreadsheet would run a cell that begins like this. An apostrophe in front keeps it text, and
# reading takes the apostrophe off again.
_FORMULA = r"'*[=+\-@\t\r]"
ESCAPED = f"'{_FORMULA}"
_PLAIN_NUMBER = r"[+-][0-9.]+$"


def unescape(text: str) -> str:
    return text[1:] if re.match(ESCAPED, text) else text


def escape(text: str) -> str:
    return f"'{text}" if re.match(_FORMULA, text) and not re.match(_PLAIN_NUMBER, text) else text


def _escape(texts: pa.Array) -> pa.Array:
    risky = pc.and_not(
        pc.match_substring_regex(texts, f"^{_FORMULA}"),
        pc.match_substring_regex(texts, f"^{_PLAIN_NUMBER}"),
    )
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def write_csv(frame: pd.DataFrame, path: Path | BinaryIO) -> None:
    """UTF-8, with numbers to six decimals."""
    columns = []
    for _, cells in frame.items():
        if cells.dtype.kind == "f":
            columns.append(pa.array(cells.to_numpy().round(6) + 0.0, from_pandas=True))
        elif cells.dtype.kind in "biu":
            columns.append(pa.array(cells))
        else:
            columns.append(_escape(pa.array(cells.astype("str")).cast(pa.string())))
    names = _escape(pa.array([str(name) for name in frame.columns], pa.string())).to_pylist()
    pyarrow.csv.write_csv(pa.table(columns, names), path)
