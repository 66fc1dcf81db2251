"""What `ogive.assemble` returns."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ogive.assembly.forms import AssembledForms
from ogive.banks.reporting.form_tables import form_table
from ogive.results.reviewed import Reported
lazy from ogive.present.assembly.report import assembly_report


@dataclass(frozen=True, eq=False, repr=False)
class Assembly(AssembledForms, Reported):
    """The result of `ogive.assemble`. Each table that `ogive.save` writes is an attribute."""

    @cached_property
    def score_table(self) -> pd.DataFrame:
        tables = {n: form_table(self.wanted.bank, names) for n, names in self.item_names.items()}
        return pd.concat(tables, names=["form"]).reset_index(0).reset_index(drop=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"forms": self.forms, "score_table": self.score_table} | super().tables()

    def report(self) -> str:
        return assembly_report(self)
