"""The findings, evidence, report and feedback pages of a many-facet calibration."""

from collections.abc import Iterator
from functools import cached_property
from typing import cast

import pandas as pd

from ogive.irt.bank import Units
from ogive.present.findings import Finding, as_table
from ogive.present.page import Section, run_section
from ogive.present.raters.feedback import feedback_pages
from ogive.present.raters.findings import rater_findings
from ogive.present.raters.rated import Rated
from ogive.present.raters.report import rater_report
from ogive.raters.checks.review import RaterChecks
from ogive.raters.fitting import FacetFit
from ogive.results.reviewed import Reviewed


class RaterReview(Reviewed):
    """The review of a result that has these attributes, and the tables `facets` and `persons`."""

    fit: FacetFit
    units: Units
    seed: int
    bias_by: tuple[tuple[str, ...], ...]
    time: str | None

    @cached_property
    def checks(self) -> RaterChecks:
        """The evidence on the raters: `raters`, `bias` and `categories`."""
        return RaterChecks(self.fit, self.units, self.bias_by, self.time, self.seed)

    def design_findings(self) -> list[Finding]:
        """Findings on who rated whom, which come before those on the raters."""
        return []

    def further_sections(self) -> list[Section]:
        """Sections of the report that follow the bias terms."""
        return []

    @cached_property
    def findings(self) -> pd.DataFrame:
        """What is wrong and what to do about it, problems first."""
        return as_table([*self.design_findings(), *rater_findings(self.checks)])

    def finding_lines(self) -> list[tuple[str, str]]:
        return [*super().finding_lines(), *(("Note", note) for note in self.checks.notes)]

    def diagnostic_tables(self) -> dict[str, pd.DataFrame]:
        if not self.fit.convergence.converged:
            return {}
        checks = self.checks
        bias = {"bias": checks.bias} if checks.bias_terms else {}
        return {"rater_checks": checks.raters, **bias, "rating_categories": checks.categories}

    def report(self) -> str:
        notes = [*self.notes, *self.checks.notes]
        closing = [*self.further_sections(), run_section(self)]
        return rater_report(cast(Rated, self), self.findings, notes, closing)

    def each_page(self) -> Iterator[tuple[str, str]]:
        """The name of each rater's feedback page, and its HTML."""
        return feedback_pages(cast(Rated, self))
