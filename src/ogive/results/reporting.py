"""What the verbs of reporting return."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from ogive.banks.reporting.impact import EVERYONE
from ogive.banks.reporting.scale_scores import scale_overview
from ogive.banks.reporting.scaling import level_table
from ogive.core.errors import counted, listing
from ogive.core.results import Result
from ogive.data.responses import data_overview
from ogive.io.banks.bank_file import dump_bank
from ogive.irt.bank import Bank
from ogive.irt.reporting_scale import ReportingScale
from ogive.present.scores.pages import Candidate, Pages

_MOST_LINES = 12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScaledBank(Result):
    """The result of `ogive.scale_bank`.

    Attributes:
        bank: With its reporting scale.
        scale: That scale.
    """

    command: ClassVar[str] = "scale"

    bank: Bank
    scale: ReportingScale
    summary: dict[str, Any]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"levels": level_table(self.bank, self.scale)} if self.scale.levels else {}

    def texts(self) -> Mapping[str, str]:
        return {"bank.json": dump_bank(self.bank)}

    def overview(self) -> list[tuple[str, str]]:
        scale = self.scale
        words = [f"{scale.intercept:.6g} + {scale.slope:.6g} x logit"]
        words.append(f"rounded to {scale.rounding:g}")
        for name, end in (("lowest", scale.lowest), ("highest", scale.highest)):
            if end is not None:
                words.append(f"{name} {scale.printed(end)}")
        lines = [("Scale score", ", ".join(words))]
        if scale.levels:
            levels = (
                one.name if one.lowest is None else f"{one.name} from {scale.printed(one.lowest)}"
                for one in scale.levels
            )
            lines.append(("Levels", ", ".join(levels)))
        if not self.bank.is_rasch:
            lines.append(("Rests on", f"the {scale.basis.replace('-', ' ')}"))
        return lines


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FormTables(Result):
    """The result of `ogive.form_tables`.

    Attributes:
        score_table: A row for each raw score on each form.
    """

    command: ClassVar[str] = "table"

    score_table: pd.DataFrame
    summary: dict[str, Any]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"score_table": self.score_table}

    def preview(self) -> pd.DataFrame:
        return self.score_table

    def overview(self) -> list[tuple[str, str]]:
        lines = []
        for form, table in self.score_table.groupby("form", sort=False):
            raw = table["raw_score"]
            words = [f"raw scores {raw.min()} to {raw.max()}"]
            if "level" in table:
                for number, name in list(enumerate(table["level"].cat.categories))[1:]:
                    at = raw[table["level"].cat.codes == number]
                    words.append(f"{name} from {at.min()}" if len(at) else f"none gives {name}")
            lines.append((f"Form {form}", "; ".join(words)))
        return _first_lines(lines, "score_table.csv")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Impact(Result):
    """The result of `ogive.impact`.

    Attributes:
        impact: A row for each level, in each group of each sitting.
    """

    command: ClassVar[str] = "impact"

    impact: pd.DataFrame
    summary: dict[str, Any]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"impact": self.impact}

    def overview(self) -> list[tuple[str, str]]:
        lines = []
        places = self.impact.groupby(["sitting", "field", "group"], sort=False)
        for (sitting, field, group), table in places:
            shares = ", ".join(f"{row.level} {row.share:.1%}" for row in table.itertuples())
            label = str(sitting) if field == EVERYONE else f"  {field} {group}"
            lines.append((label, f"{counted(table['persons'].iloc[0], 'person')}: {shares}"))
        if len(lines) > _MOST_LINES:
            lines = [line for line in lines if not line[0].startswith(" ")]
        return _first_lines(lines, "impact.csv")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScoreReports(Result):
    """The result of `ogive.score_reports`. `ogive.save` writes the pages as `pages.zip`.

    Attributes:
        persons: As `ogive.score` gives them.
        pages: Each person's file.
        subscore_tests: Haberman's test of each subscore; None if none were asked for.
        subscores: Those that are on the pages; likewise.
    """

    command: ClassVar[str] = "reports"

    persons: pd.DataFrame
    pages: pd.DataFrame
    subscore_tests: pd.DataFrame | None
    subscores: pd.DataFrame | None
    candidates: Sequence[Candidate]
    layout: Pages
    summary: dict[str, Any]

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("persons", "pages", "subscore_tests", "subscores")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def each_page(self) -> Iterator[tuple[str, str]]:
        """The name of each page's file, and its HTML."""
        return zip(self.pages["file"], map(self.layout.page, self.candidates), strict=True)

    def overview(self) -> list[tuple[str, str]]:
        lines = [*data_overview(self.summary), *scale_overview(self.persons)]
        lines.append(("Pages", f"{len(self.pages):,}, one for each candidate"))
        if self.subscore_tests is not None and len(self.subscore_tests):
            passed = self.subscore_tests.groupby("subscore", sort=False)["reported"].any()
            if passed.any():
                lines.append(("Subscores", listing(passed.index[passed])))
            if not passed.all():
                left_out = listing(passed.index[~passed])
                lines.append(("Left out", f"{left_out}: not shown to add to the total"))
        return lines


def _first_lines(lines: list[tuple[str, str]], file: str) -> list[tuple[str, str]]:
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[:_MOST_LINES], ("More", f"{len(lines) - _MOST_LINES:,} in {file}")]
