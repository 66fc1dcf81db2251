"""Persons' joint posteriors on known items and a known population."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.dimensions.integration import Integration, Nodes
from ogive.dimensions.persons import JointRows
from ogive.dimensions.posterior import Evidence
from ogive.dimensions.sampling import draw
from ogive.irt.bank import Units
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.plausible_values import hashed
from ogive.numerics.arrays import Floats, Ints, run_sums
from ogive.numerics.random_numbers import Keys, derived
from ogive.numerics.threads import in_threads

_FINER_FOR_DRAWS = 2
_CHAINS_AT_ONCE = 4096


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
    def of_rows(self) -> tuple[Floats, Floats, Floats]:
        """The rows' log-likelihoods, means and covariances."""
        return self.integration.moments(self.model, self.prior_means, self.covariance)

    @cached_property
    def nodes(self) -> Nodes:
        return self._nodes(1)

    def _nodes(self, finer: float) -> Nodes:
        _ = self.of_rows  # working them out settles the reach
        return self.integration.nodes(self.model, self.prior_means, self.covariance, finer)

    def evidence(self, finer: float) -> Callable[[slice | Ints], Evidence]:
        """What is known of any of the rows, on nodes that lie so many times as close."""
        nodes = self._nodes(finer)
        return self.integration.evidence(self.model, nodes, self.prior_means, self.covariance)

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

    def draws(self, keys: Keys, count: int) -> Floats:
        """(persons, count, dimensions) from the joint posteriors. keys: one for each person."""
        of_person, (_, means, covariances) = self.integration.rows.of_person, self.of_rows
        evidence, answering = self.evidence(_FINER_FOR_DRAWS), np.flatnonzero(of_person >= 0)
        drawn = np.full((len(of_person), count, len(self.covariance)), np.nan)

        def fill(persons: Ints) -> None:
            rows: Ints = of_person[persons]
            chains = derived(keys[persons, None], np.arange(count))
            drawn[persons] = draw(evidence(rows), means[rows], covariances[rows], chains)

        size = _CHAINS_AT_ONCE // count
        list(in_threads(fill, [answering[n : n + size] for n in range(0, len(answering), size)]))
        return drawn

    def plausible_columns(
        self,
        names: Sequence[str],
        units: Units,
        data: Responses,
        *,
        items: Sequence[str],
        count: int | None,
        seed: int,
    ) -> dict[str, Floats]:
        """`pv1_NAME` and so on. They follow from the seed, a person's id and their responses."""
        if not count:
            return {}
        if data.weights is not None and data.weights_are_counts and data.weights.max() > 1:
            raise data.error(
                f"plausible values need a row for each person, and {option('frequencies')} makes "
                "one row stand for several. Repeat the rows instead."
            )
        persons, matrix = pd.Series(data.persons.astype("str")), self.integration.rows.matrix
        repeat = 0 if persons.is_unique else persons.groupby(persons).cumcount().to_numpy()
        marks = derived(hashed(items)[:, None], np.arange(len(self.model.categories.used)))
        answers = run_sums(marks[matrix.items, matrix.scores], matrix.starts, np.uint64)
        keys = derived(derived(hashed(persons), repeat) + answers, np.array([seed]))
        drawn = units.measure(self.draws(keys, count))
        return {
            f"pv{n + 1}_{name}": drawn[:, n, number]
            for number, name in enumerate(names)
            for n in range(count)
        }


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
    integration = Integration(rows, False).on_grid_if_cheap(model, rows.predictors, covariance)
    return JointMeasures(integration, model, rows.predictors, covariance)
