"""What `ogive.compare_runs` returns."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from ogive.results.reviewed import Reported
lazy from ogive.present.runs.report import run_phrase, runs_report


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RunComparison(Reported):
    """The result of `ogive.compare_runs`.

    Attributes:
        runs: A row for each: the action, and the fit and reliability after it.
    """

    command: ClassVar[str] = "compare-runs"

    runs: pd.DataFrame
    summary: dict[str, Any]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"runs": self.runs}

    def overview(self) -> list[tuple[str, str]]:
        lines = []
        for _, row in self.runs.iterrows():
            lines += [(row["run"], row["action"]), ("", run_phrase(row))]
        return lines

    def report(self) -> str:
        return runs_report(self.runs, self.notes)
