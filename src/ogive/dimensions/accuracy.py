"""The error of the integration, measured by integrating some persons again in a better way."""

from dataclasses import dataclass

import numpy as np

from ogive.core.records import Record
from ogive.core.results import figure
from ogive.dimensions.grid import on_grid
from ogive.dimensions.sampling import by_importance
from ogive.dimensions.scoring import JointMeasures
from ogive.numerics.arrays import Floats, Ints
from ogive.numerics.random_numbers import tags, uniform

_PERSONS, _AT_ONCE = 192, 64
_FINER_GRID, _FINER_NODES = 1.4, 3


@dataclass(frozen=True, kw_only=True)
class Accuracy(Record):
    """How the measures were integrated out, and how well.

    Attributes:
        integration: "grid" or "expectation propagation".
        deviance_error: The deviance less what exact integration would give, as estimated.
        deviance_error_se: The standard error of that estimate.
        measure_error: The root mean square error of the EAPs, in the reported units.
    """

    integration: str
    deviance_error: float
    deviance_error_se: float
    measure_error: float

    def phrase(self) -> str:
        return (
            f"by {self.integration}; error {figure(self.deviance_error)} "
            f"(SE {figure(self.deviance_error_se)}) in the deviance, and "
            f"{figure(self.measure_error, 4)} in a measure"
        )


def accuracy_of(measures: JointMeasures, unit: float) -> Accuracy:
    """A grid is set against a finer one, and propagation against importance sampling."""
    integration, (marginals, means, covariances) = measures.integration, measures.of_rows
    weights, keys = integration.rows.weights, tags(_PERSONS)
    shares = (np.arange(_PERSONS) + uniform(tags(2 * _PERSONS)[_PERSONS:], 0)) / _PERSONS
    chosen: Ints = np.searchsorted(weights.cumsum(), shares * weights.sum())
    evidence = measures.evidence(_FINER_GRID if integration.uses_grid else _FINER_NODES)

    def again(places: Ints) -> tuple[Floats, Floats]:
        rows = chosen[places]
        if not integration.uses_grid:
            return by_importance(evidence(rows), means[rows], covariances[rows], keys[places])
        posterior = on_grid(evidence(rows))
        return posterior.marginals, posterior.means

    found = map(again, np.arange(_PERSONS).reshape(-1, _AT_ONCE))
    better_marginals, better_means = map(np.concatenate, zip(*found, strict=True))
    errors = 2 * weights.sum() * (better_marginals - marginals[chosen])
    return Accuracy(
        integration="grid" if integration.uses_grid else "expectation propagation",
        deviance_error=float(errors.mean()),
        deviance_error_se=float(errors.std(ddof=1) / _PERSONS**0.5),
        measure_error=abs(unit) * float(np.mean((better_means - means[chosen]) ** 2) ** 0.5),
    )
