"""What `ogive.export_bank` returns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from ogive.adaptive.design import AnyBank
from ogive.core.errors import counted
from ogive.core.results import Result
from ogive.io.banks.bank_file import dump_bank


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ExportedBank(Result):
    """A bank in every layout that can hold it. `ogive.save` writes them, and `bank.json`.

    Attributes:
        bank: As it was read.
        layouts: The tables: "items", which is plain, "mirt" and "catr".
    """

    command: ClassVar[str] = "bank"

    bank: AnyBank
    layouts: Mapping[str, pd.DataFrame]
    summary: dict[str, Any]

    def tables(self) -> dict[str, pd.DataFrame]:
        return dict(self.layouts)

    def texts(self) -> Mapping[str, str]:
        return {"bank.json": dump_bank(self.bank)}

    def overview(self) -> list[tuple[str, str]]:
        models = Counter(item.model for item in self.bank.items)
        kinds = ", ".join(f"{count:,} {model}" for model, count in models.items())
        return [("Bank", f"{counted(len(self.bank.items), 'item')}: {kinds}")]

    def preview(self) -> pd.DataFrame | None:
        return self.layouts.get("items")
