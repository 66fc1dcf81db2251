"""A link with its tables: all that the charts and the report are drawn from."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from ogive.banks.equating.linking import Linking
from ogive.core.results import Result
from ogive.irt.bank import Bank


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Equated(Result):
    """The values of an equating. `ogive.Equating` extends it, and describes them."""

    command: ClassVar[str] = "equate"

    bank: Bank
    link: pd.DataFrame
    constants: pd.DataFrame
    removals: pd.DataFrame
    impact: pd.DataFrame | None
    conversion: pd.DataFrame | None
    summary: dict[str, Any]
    linking: Linking

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("link", "constants", "removals", "impact", "conversion")
        return {name: table for name in names if (table := getattr(self, name)) is not None}
