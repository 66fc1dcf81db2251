"""What `ogive.change` returns."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from ogive.core.errors import counted, listing
from ogive.core.results import figure
from ogive.data.responses import Responses, data_overview
from ogive.results.reviewed import Reported
lazy from ogive.present.change.charts import before_and_after
lazy from ogive.present.change.report import scale_change_report
lazy from ogive.present.skills.report_change import change_report

SITTINGS = ("before", "after")


@dataclass(frozen=True, eq=False, repr=False)
class Change(Reported):
    """The result of `ogive.change`.

    Attributes:
        persons: Those who answered at both sittings.
        unmatched: Everyone else, with the reason.
        paired: The later responses of those in `persons`.
        group: The person field that holds the class.
        skills: On a bank of skills, the shares who gained, kept, lost and still lack each.
        findings: On a bank of skills, the problems of either sitting.
    """

    command: ClassVar[str] = "change"

    persons: pd.DataFrame
    unmatched: pd.DataFrame
    summary: dict[str, Any]
    paired: Responses
    group: str | None = None
    skills: pd.DataFrame | None = None
    findings: pd.DataFrame | None = None

    @property
    def effect_sizes(self) -> pd.DataFrame | None:
        """On a scale, the group's change with its intervals. The first row is the effect size."""
        return None if self.skills is not None else pd.DataFrame(self.summary["effect_sizes"])

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("persons", "effect_sizes", "skills", "unmatched", "findings")
        return {name: table for name in names if (table := getattr(self, name)) is not None}

    def overview(self) -> list[tuple[str, str]]:
        summary = self.summary
        lines = [(when.capitalize(), data_overview(summary[when])[0][1]) for when in SITTINGS]
        lines.append(("Matched", counted(summary["persons"], "person")))
        for reason, names in self.unmatched.groupby("reason")["person"]:
            lines.append(("Left out", f"{len(names):,} {reason}: {listing(names.fillna(''))}"))
        if self.skills is None:
            mean, error = (figure(summary[name]) for name in ("mean_change", "mean_change_se"))
            counts = f"{summary['rose']:,} rose and {summary['fell']:,} fell reliably"
            lines.append(("Change", f"mean {mean} (standard error {error}); {counts}"))
            return [*lines, ("Effect size", _effect_words(summary["effect_sizes"][0]))]
        tested = self.skills[self.skills["persons"] > 0]
        shares = (f"{row.skill} {row.before:.0%} to {row.after:.0%}" for row in tested.itertuples())
        return [*lines, ("Mastery", listing(shares, 20))]

    def finding_lines(self) -> list[tuple[str, str]]:
        return [] if self.findings is None else [("Problem", t) for t in self.findings["title"]]

    def preview(self) -> pd.DataFrame:
        if self.skills is None:
            return self.persons[["person", "change", "se", "reliable"]]
        return self.skills[["skill", "gained", "kept", "lost", "lacking"]]

    def report(self) -> str:
        if self.skills is None:
            return scale_change_report(self, before_and_after(self), self.paired, self.group)
        return change_report(self, self.paired, self.group, self.findings)


def _effect_words(effect: dict[str, Any]) -> str:
    if pd.isna(effect["estimate"]):
        return "undefined: too few persons, too little true spread, or everyone at one end"
    estimate, low, high = (figure(effect[name]) for name in ("estimate", "low", "high"))
    return f"{estimate} (95% interval {low} to {high}), in true SDs of the first sitting"
