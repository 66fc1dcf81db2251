"""What `ogive.summarise` returns."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from ogive.core.errors import counted, listing
from ogive.core.results import Result, figure
from ogive.studies.surveys.estimating import EVERYONE

_MOST_SHOWN_VARIABLES, _MOST_SHOWN_GROUPS = 12, 6
_HEADLINES = {
    "mean": "Mean",
    "mean_difference": "Difference",
    "correlation": "Correlation",
}


def _with_error(estimate: float, se: float) -> str:
    """To the error's second figure, at least."""
    decimals = 3 if se < 0.1 else 2
    return f"{figure(estimate, decimals)} (SE {figure(se, decimals)})"


@dataclass(frozen=True, eq=False, repr=False)
class SurveySummary(Result):
    """The result of `ogive.summarise`.

    Attributes:
        estimates: A row for each variable, group and statistic, with its standard error.
    """

    command: ClassVar[str] = "summarise"

    estimates: pd.DataFrame
    summary: dict[str, Any]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"estimates": self.estimates}

    def overview(self) -> list[tuple[str, str]]:
        summary = self.summary
        values = (
            f"{name} ({len(columns)} plausible values: {columns[0]}..{columns[-1]})"
            if len(columns) > 1
            else name
            for name, columns in summary["values"].items()
        )
        lines = [
            ("Data", f"{summary['source']}: {counted(summary['persons'], 'person')}"),
            ("Values", listing(values, _MOST_SHOWN_VARIABLES)),
            ("Weights", summary["weights"]),
            ("Design", summary["design"]),
        ]
        if summary["by"]:
            lines.append(("Groups", listing(summary["by"])))
        for statistic, label in _HEADLINES.items():
            chosen = self.estimates[self.estimates["statistic"] == statistic]
            for name, rows in list(chosen.groupby("variable", sort=False))[:_MOST_SHOWN_VARIABLES]:
                figures = (
                    f"{group}: {_with_error(estimate, se)}"
                    for group, estimate, se in rows[["group", "estimate", "se"]].to_numpy()
                )
                lines.append((label, f"{name}, {listing(figures, _MOST_SHOWN_GROUPS)}"))
        slopes = self.estimates[self.estimates["statistic"].str.startswith("coefficient_")]
        of_everyone = slopes[slopes["group"] == EVERYONE].groupby("variable", sort=False)
        for name, rows in list(of_everyone)[:_MOST_SHOWN_VARIABLES]:
            figures = (
                f"{term.removeprefix('coefficient_')}: {_with_error(estimate, se)}"
                for term, estimate, se in rows[["statistic", "estimate", "se"]].to_numpy()
            )
            lines.append(("Regression", f"{name}, {listing(figures)}"))
        return lines

    def preview(self) -> pd.DataFrame:
        return self.estimates[["variable", "group", "statistic", "estimate", "se"]]
