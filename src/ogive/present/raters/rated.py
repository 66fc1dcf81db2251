"""What findings, charts and pages need of a many-facet calibration."""

from typing import Protocol

import pandas as pd

from ogive.raters.checks.review import RaterChecks

FAULT_COLUMNS = ("standard", "habit", "trend")


class Rated(Protocol):
    """The result of `calibrate` with facets."""

    @property
    def checks(self) -> RaterChecks: ...
    @property
    def facets(self) -> pd.DataFrame: ...
    @property
    def persons(self) -> pd.DataFrame: ...


def rater_rows(result: Rated) -> pd.DataFrame:
    """Each rater's row of the facets and of the checks, with their `faults` in words."""
    checks = result.checks
    rows = result.facets[result.facets["facet"] == checks.rater_facet.name]
    rows = rows[["measure", "se", "infit", "outfit", "observed_average", "fair_average", "status"]]
    flags = checks.raters.filter(FAULT_COLUMNS).to_numpy()
    table = pd.concat([checks.raters, rows.reset_index(drop=True)], axis=1)
    return table.assign(faults=[", ".join(filter(None, row)) for row in flags])
