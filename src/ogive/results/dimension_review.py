"""The findings, evidence and report of a calibration of several dimensions."""

from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Self, cast

import pandas as pd

from ogive.core.columns.dimension_checks import REVISED
from ogive.core.options.values import Names
from ogive.dimensions.estimates import DimensionEstimates
from ogive.results.reviewed import Reviewed
lazy from ogive.present.dimensions.findings import DimensionFindings, verdict
lazy from ogive.present.dimensions.report import dimension_report
lazy from ogive.studies.subscales.checks import DimensionChecks


class DimensionReview(Reviewed):
    """The review of `DimensionEstimates` that have `dif_by`. It is worked out on demand."""

    dif_by: Names | None

    @cached_property
    def checks(self) -> DimensionChecks:
        """The evidence: `pairs`, `models`, `subscales`, `placement` and each one's `reviews`."""
        # With a copy there is no cycle, so a large result is freed as soon as it is dropped.
        return DimensionChecks(cast(DimensionEstimates, copy(self)), self.dif_by)

    @cached_property
    def _found(self) -> DimensionFindings:
        return DimensionFindings(self.checks, None)

    def saved_in(self, folder: Path) -> Self:
        found = DimensionFindings(self.checks, folder)
        saved = copy(self)
        vars(saved)["_found"] = found
        return saved

    @property
    def findings(self) -> pd.DataFrame:
        """What is wrong and what to do about it, problems first."""
        return self._found.table()

    @property
    def revised_dimensions(self) -> pd.DataFrame | None:
        """The table of dimensions as the findings would change it, if they would."""
        return self._found.revised

    def finding_lines(self) -> list[tuple[str, str]]:
        return [("Report apart", verdict(self._found)), *super().finding_lines()]

    def diagnostic_tables(self) -> dict[str, pd.DataFrame]:
        if not self.checks.joint.converged:
            return {}
        revised = self.revised_dimensions
        return self.checks.tables() | ({} if revised is None else {REVISED.name: revised})

    def report(self) -> str:
        return dimension_report(self._found)
