"""Persons' joint posteriors on known items and a known population."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.data.score_matrix import ScoreMatrix
from ogive.dimensions.integration import Integration, Nodes, fits_grid
from ogive.dimensions.persons import JointRows
from ogive.dimensions.posterior import Posterior
from ogive.irt.bank import Units
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class JointMeasures:
    """Each person's posterior, in logits. A person without any response has NaN.

    Attributes:
        prior_means: (rows, dimensions), for the rows of the integration.
    """

    integration: Integration
    model: ItemModel
    prior_means: Floats
    covariance: Floats

    @cached_property
    def nodes(self) -> Nodes:
        return self.integration.nodes(self.model, self.prior_means, self.covariance)

    @cached_property
    def of_rows(self) -> tuple[Floats, Floats, Floats]:
        """The rows' log-likelihoods, means and covariances."""

        def moments(_: slice, posterior: Posterior) -> tuple[Floats, Floats, Floats]:
            return posterior.marginals, posterior.means, posterior.covariances

        found = self.integration.each(
            moments, self.model, self.nodes, self.prior_means, self.covariance
        )
        count = len(self.covariance)
        nobody = np.empty(0), np.empty((0, count)), np.empty((0, count, count))
        marginals, means, covariances = map(np.concatenate, zip(nobody, *found, strict=True))
        return marginals, means, covariances

    def _for_persons(self, by_row: Floats) -> Floats:
        padded = np.vstack([by_row, np.full(by_row.shape[1], np.nan)])
        return padded[self.integration.rows.of_person]

    @property
    def values(self) -> Floats:
        """(persons, dimensions) the EAPs."""
        return self._for_persons(self.of_rows[1])

    @property
    def errors(self) -> Floats:
        """(persons, dimensions) the posterior SDs."""
        return self._for_persons(np.sqrt(self.of_rows[2].diagonal(axis1=1, axis2=2)))

    def reliabilities(self) -> Floats:
        """(dimensions,) the variance of the EAPs over that plus their mean squared error."""
        weights, (_, means, covariances) = self.integration.rows.weights, self.of_rows
        away = means - np.average(means, axis=0, weights=weights)
        between = weights @ away**2
        return np.asarray(between / (between + weights @ covariances.diagonal(axis1=1, axis2=2)))

    def columns(self, names: Sequence[str], units: Units) -> dict[str, Floats]:
        """`measure_NAME` and `se_NAME`, in the reported units."""
        columns = {}
        for name, values, errors in zip(names, self.values.T, self.errors.T, strict=True):
            columns[f"measure_{name}"] = units.measure(values)
            columns[f"se_{name}"] = units.error(errors)
        return columns


def measure_jointly(
    model: ItemModel,
    dimension: Ints,
    matrix: ScoreMatrix,
    means: Floats,
    covariance: Floats,
    weights: Floats | None = None,
) -> JointMeasures:
    """The posteriors of these persons.

    Args:
        model: The items, in logits.
        dimension: (items,) the number of the dimension that each measures.
        matrix: The responses, as `model.categories.recode` gives them.
        means: Of the priors: (dimensions,), or (persons, dimensions).
        covariance: Of the priors.
        weights: (persons,) for the reliabilities.
    """
    count = len(covariance)
    means = np.broadcast_to(means, (matrix.n_persons, count))
    rows = JointRows(matrix, model.categories, dimension, count, means, weights)
    integration = Integration(rows, fits_grid(count, len(rows)))
    return JointMeasures(integration, model, rows.predictors, covariance)
