"""What `ogive.calibrate` returns with `facets`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from ogive.core.errors import counted
from ogive.core.results import WithPersons
from ogive.irt.bank import Units
from ogive.raters.elements import element_table, threshold_table
from ogive.raters.fitting import FacetFit
from ogive.raters.persons import rated_persons
from ogive.results.rater_review import RaterReview


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RaterCalibration(RaterReview, WithPersons):
    """A many-facet calibration. Tables are in the reported units.

    Attributes:
        fit: The estimates, in logits.
        cuts: The cut scores, in the reported units.
        bias_by: The bias terms that were asked for. Each names facets, or columns of the data.
        time: The column that says when each rating was given.
    """

    command: ClassVar[str] = "calibrate"

    fit: FacetFit
    units: Units
    estimator: str
    cuts: tuple[float, ...] = ()
    seed: int = 0
    bias_by: tuple[tuple[str, ...], ...] = ()
    time: str | None = None

    @cached_property
    def facets(self) -> pd.DataFrame:
        """Each element's measure, fit and averages. A higher measure is more severe."""
        tables = [element_table(self.fit, facet, self.units) for facet in self.fit.ratings.facets]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """Those of each rating scale."""
        return threshold_table(self.fit, self.units)

    @cached_property
    def persons(self) -> pd.DataFrame:  # type: ignore[override]
        """Each person's measure and fair score."""
        return rated_persons(self.fit, self.estimator, self.units)

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        ratings = self.fit.ratings
        return {"source": ratings.source, "ratings": len(ratings), "notes": list(ratings.notes)}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"facets": self.facets, "thresholds": self.thresholds, "persons": self.persons}

    def overview(self) -> list[tuple[str, str]]:
        return [("Data", f"{self.fit.ratings.source}: {counted(len(self.fit.ratings), 'rating')}")]
