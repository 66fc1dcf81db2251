"""What `ogive.show_bank`, `ogive.merge_banks` and `ogive.edit_bank` return."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ogive.core.columns.banks import USES
from ogive.core.errors import counted, listing
from ogive.core.results import Result, figure
from ogive.io.banks.bank_file import dump_bank
from ogive.io.banks.exported_tables import plain_table
from ogive.io.banks.item_content import property_columns
from ogive.irt.bank import Bank


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BankContents(Result):
    """A bank, with tables of its items and their uses. `ogive.save` writes it and them."""

    command: ClassVar[str] = "bank"

    bank: Bank
    summary: dict[str, Any]

    @cached_property
    def uses(self) -> pd.DataFrame:
        """Each item in each administration, in the reported units."""
        rows = [
            {"item": item.name, "mean_score": use.raw_score / use.responses, **asdict(use)}
            for item in self.bank.items
            for use in item.uses
        ]
        numbers = dict.fromkeys(("drift", "drift_se", "slope_ratio", "slope_ratio_se"), float)
        table = pd.DataFrame(rows, columns=[c.name for c in USES.columns]).astype(numbers)
        table["drift"] *= self.bank.units.unit
        table["drift_se"] *= abs(self.bank.units.unit)
        return table.drop(columns=["slope_ratio", "slope_ratio_se"] if self.bank.is_rasch else [])

    @cached_property
    def contents(self) -> pd.DataFrame:
        """Each item's status, measure, counts, latest drift and properties."""
        bank, items = self.bank, self.bank.items
        known = self.uses.dropna(subset="drift").drop_duplicates("item", keep="last")
        latest = known.set_index("item").reindex(bank.names)
        shapes = {"slope": [item.slope for item in items], "guess": [item.guess for item in items]}
        return pd.DataFrame(
            {
                "item": bank.names,
                "status": [item.status for item in items],
                "measure": bank.units.measure(np.array([item.measure for item in items])),
                "se": bank.units.error(np.array([item.se for item in items], float)),
                **({} if bank.is_rasch else shapes),
                "uses": [len(item.uses) for item in items],
                "responses": [sum(use.responses for use in item.uses) for item in items],
                "drift": latest["drift"].to_numpy(),
                "drift_se": latest["drift_se"].to_numpy(),
                "drifted": latest["drifted"].eq(True).to_numpy(),
                **property_columns(items),
            }
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"items": plain_table(self.bank), "contents": self.contents, "uses": self.uses}

    def texts(self) -> Mapping[str, str]:
        return {"bank.json": dump_bank(self.bank)}

    def overview(self) -> list[tuple[str, str]]:
        bank, table = self.bank, self.contents
        statuses = ", ".join(f"{n:,} {status}" for status, n in Counter(table["status"]).items())
        lines = [
            ("Bank", f"{bank.fingerprint}, with {counted(len(table), 'item')}: {statuses}"),
            ("Scale", self._scale_phrase()),
        ]
        lists = {
            "Used in": list(dict.fromkeys(self.uses["administration"])),
            "Properties": list(dict.fromkeys(n for item in bank.items for n in item.properties)),
            "Drifted": list(table["item"][table["drifted"]]),
        }
        return lines + [(label, listing(names, 12)) for label, names in lists.items() if names]

    def _scale_phrase(self) -> str:
        bank, lineage = self.bank, self.bank.known_lineage
        if lineage.parent is None:
            source = "its own calibration" if bank.method else "values from elsewhere"
            return f"{lineage.scale}, set by {source}"
        error = figure(abs(bank.units.unit) * lineage.linking_error, 3)
        return f"{lineage.scale}, from the bank {lineage.parent}; linking error {error} in all"

    def preview(self) -> pd.DataFrame:
        table = self.contents.assign(drifted=np.where(self.contents["drifted"], "yes", ""))
        return table.rename(columns=lambda name: name.removeprefix("property_"))
