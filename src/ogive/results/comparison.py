"""What `ogive.compare` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ogive.present.comparison.findings import statements
from ogive.present.comparison.models_findings import model_statements
from ogive.results.reviewed import Reported
from ogive.studies.comparison.models import ComparedModels
from ogive.studies.comparison.results import ComparisonResults
lazy from ogive.present.comparison.models_report import models_report
lazy from ogive.present.comparison.report import comparison_report


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(ComparisonResults, Reported):
    """The result of `ogive.compare`: one set of responses, calibrated by several methods."""

    @cached_property
    def statements(self) -> dict[str, str]:
        """Where and why the methods differ."""
        return statements(self)

    def _summary(self) -> dict[str, Any]:
        return super()._summary() | {"statements": dict(self.statements)}

    def lines(self) -> list[tuple[str, str]]:
        return [
            *self.overview(),
            *self.statements.items(),
            *(("Note", note) for note in self.notes),
        ]

    def report(self) -> str:
        return comparison_report(self, self.statements)


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(ComparedModels, Reported):
    """The result of `ogive.compare` with `models`: one set of responses under several models."""

    @cached_property
    def statements(self) -> dict[str, str]:
        """The verdict, and the evidence on each model."""
        return model_statements(self)

    def _summary(self) -> dict[str, Any]:
        return super()._summary() | {"statements": dict(self.statements)}

    def lines(self) -> list[tuple[str, str]]:
        notes = (("Note", note) for note in self.notes)
        return [*self.overview(), *self.statements.items(), *notes]

    def report(self) -> str:
        return models_report(self, self.statements)
