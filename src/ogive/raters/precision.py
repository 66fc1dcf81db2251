"""The precision of a many-facet calibration, with what its design means for that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ogive.irt.bank import Units
from ogive.numerics.arrays import Floats
from ogive.raters.dependence import Dependence, estimate_dependence
from ogive.raters.fitting import FacetFit
from ogive.raters.links import weak_links

_WITH_PRIOR = ("eap", "map")


@dataclass(frozen=True, eq=False)
class Precision:
    """Errors and reliability that allow for dependence, in the reported units.

    independent: the table of persons, with the errors that the model gives.
    """

    fit: FacetFit
    independent: pd.DataFrame
    estimator: str
    units: Units

    @cached_property
    def dependence(self) -> Dependence:
        return estimate_dependence(self.fit)

    def _prior_variance(self, estimator: str) -> float | None:
        if estimator not in _WITH_PRIOR:
            return None
        population = self.fit.population
        sd = population.sds[0] if population else np.nanstd(self.fit.persons).clip(0.5)
        return float(sd**2)

    def _logits(self, column: str) -> Floats:
        values: Floats = self.independent[column].to_numpy(float)
        return values / abs(self.units.unit)

    @cached_property
    def persons(self) -> pd.DataFrame:
        """With every error corrected, and the model's own as `se_if_independent`."""
        table = self.independent.copy()
        table.insert(list(table).index("se") + 1, "se_if_independent", table["se"])
        estimators = {f"{name}_se": name for name in ("wle", "mle", *_WITH_PRIOR)}
        for column, estimator in ({"se": self.estimator} | estimators).items():
            if column in table:
                prior = self._prior_variance(estimator)
                table[column] = self.units.error(
                    self.dependence.errors(self._logits(column), prior)
                )
        return table

    def elements(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of facets' elements, with its errors corrected in the same way."""
        factors = table["facet"].map(self.dependence.of_facets).astype(float).fillna(1) ** 0.5
        table = table.copy()
        table.insert(list(table).index("se") + 1, "se_if_independent", table["se"])
        return table.assign(se=table["se"] * factors)

    @cached_property
    def summary(self) -> dict[str, float]:
        allowed, stated = self.dependence.reliabilities(
            self._logits("measure"),
            self._logits("se"),
            self._prior_variance(self.estimator),
            self.fit.ratings.weights,
        )
        summary = {"reliability": allowed, "reliability_if_independent": stated}
        return summary | {
            name: float((self.persons[name] ** 2).mean() ** 0.5)
            for name in ("se", "se_if_independent")
        }

    @cached_property
    def components(self) -> pd.DataFrame:
        """The variance of each effect that a person's ratings may share."""
        table, square = self.dependence.components, self.units.unit**2
        return table.assign(variance=table["variance"] * square, se=table["se"] * square)

    @cached_property
    def weak_links(self) -> pd.DataFrame:
        table = weak_links(self.fit, self.dependence)
        return table.assign(se=self.units.error(table["se"].to_numpy(float)))

    def tables(self) -> dict[str, pd.DataFrame]:
        links = {"weak_links": self.weak_links} if len(self.weak_links) else {}
        return {"dependence": self.components, **links}
