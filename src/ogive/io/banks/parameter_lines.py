"""What the readers of other programs' parameter files share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ogive.core.errors import InputError, listing
from ogive.data.table import Table

# An item, under the headings of a plain table.
type Row = dict[str, str | float]

_FIELD_WIDTH = 10


@dataclass(frozen=True, kw_only=True)
class ParameterFile:
    """A file of item parameters.

    Attributes:
        part: The group or subtest that was named after "#".
        lines: Those that are not empty, each after its number.
    """

    path: Path
    part: str | None
    lines: Sequence[tuple[int, str]]

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}: line {line} {cause}")

    def numbers(self, line: int, texts: Iterable[str]) -> list[float]:
        numbers = []
        for text in texts:
            try:
                numbers.append(float(text))
            except ValueError:
                numbers.append(math.nan)
            if not math.isfinite(numbers[-1]):
                raise self.error(line, f"has {text.strip()!r} where a number belongs.")
        return numbers

    def fixed_numbers(self, line: int, text: str) -> list[float]:
        """Fortran's fields of ten characters, which may touch."""
        starts = range(0, len(text), _FIELD_WIDTH)
        return self.numbers(line, (text[start : start + _FIELD_WIDTH] for start in starts))

    def chosen(self, parts: Sequence[str], called: str) -> str:
        """The one of the file's groups or subtests that is to be read."""
        if self.part is None and len(parts) == 1:
            return parts[0]
        if self.part is None or self.part not in parts:
            raise InputError(
                f"{self.path}: it has the {called} {listing(parts)}. Name one after the file, as "
                f"in {self.path}#{parts[0]}"
            )
        return self.part

    def check_count(self, found: int, stated: int) -> None:
        if found != stated:
            raise InputError(
                f"{self.path}: its heading says {stated:,} items, but it holds {found:,}. Give the "
                "whole file, as the program wrote it."
            )

    def table(self, rows: Mapping[int, Row]) -> Table:
        """rows: by the number of their line."""
        lines = list(rows)
        frame = pd.DataFrame(list(rows.values()))
        return Table(frame, str(self.path), lambda row: f"line {lines[row]}")


def side_by_side(values: Iterable[float]) -> Row:
    return {f"b{number}": value for number, value in enumerate(values, 1)}
