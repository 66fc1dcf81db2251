"""Normal populations, and integration over them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats, Ints, Matrix

# Nodes first reach this many standard deviations, and further if a posterior touches the edge.
FIRST_REACH = 7.0
WIDENING = 1.5
NEGLIGIBLE_AT_EDGE = 1e-9


@dataclass(frozen=True, eq=False)
class Populations:
    """One normal distribution of measures for each label.

    prior_sds: for measuring persons, where a population is not well known. None means `sds`.
    """

    means: Floats
    sds: Floats
    prior_sds: Floats | None = None

    def as_priors(self) -> Populations:
        return self if self.prior_sds is None else Populations(self.means, self.prior_sds)

    def standardise(self, nodes: Floats) -> Floats:
        """(populations, nodes)"""
        return (nodes - self.means[:, None]) / self.sds[:, None]

    def spacing(self, test_information: Floats | float, item_information: float) -> Floats:
        """A node spacing that integrates a posterior to about 1 part in 10^8.

        Evenly spaced nodes do that once they are no further apart than the posterior's standard
        deviation, and well inside the width of the steepest item.
        """
        return np.asarray(
            1
            / np.sqrt(
                np.maximum(test_information, 12 * item_information) + 1.5 / self.sds.min() ** 2
            )
        )

    def nodes(self, spacing: float, reach: float) -> Floats:
        low, high = (self.means - reach * self.sds).min(), (self.means + reach * self.sds).max()
        half = np.ceil((high - low) / (2 * spacing))
        return np.asarray((low + high) / 2 + spacing * np.arange(-half, half + 1))

    def log_weights(self, nodes: Floats) -> Floats:
        """(populations, nodes): the log of the probability that each node stands for."""
        scale = (nodes[1] - nodes[0]) / (np.sqrt(2 * np.pi) * self.sds[:, None])
        return np.asarray(np.log(scale) - self.standardise(nodes) ** 2 / 2)


@dataclass(frozen=True, eq=False)
class Priors:
    """For each row, a population, and how far a regression moves its mean."""

    populations: Populations
    labels: Ints
    shifts: Floats | None = None

    @classmethod
    def alike(cls, population: Populations, count: int) -> Self:
        return cls(population, np.zeros(count, np.intp))

    def __getitem__(self, rows: slice | Ints) -> Self:
        return type(self)(
            self.populations, self.labels[rows], None if self.shifts is None else self.shifts[rows]
        )

    def for_measuring(self) -> Self:
        """For EAPs. Plausible values and reliability describe the population as it was fitted."""
        return replace(self, populations=self.populations.as_priors())

    @property
    def means(self) -> Floats:
        return self.populations.means[self.labels] + (0 if self.shifts is None else self.shifts)

    @property
    def sds(self) -> Floats:
        return self.populations.sds[self.labels]

    @property
    def tilts(self) -> Floats | None:
        """Moving a normal prior adds this, times the measure, to its logarithm."""
        return None if self.shifts is None else self.shifts / self.sds**2

    @property
    def log_factors(self) -> Floats | float:
        """And this, whatever the measure."""
        if self.shifts is None:
            return 0.0
        return self.shifts / self.sds**2 * (self.shifts / 2 - self.means)


@dataclass(frozen=True, eq=False)
class Grid:
    """Nodes on the scale, with what a posterior needs at each.

    table: from the model's `on_grid`. log_weights: (populations, nodes).
    """

    model: ItemModel
    nodes: Floats
    table: Floats
    log_weights: Floats

    def within(self, window: slice) -> Grid:
        """The same with only these nodes."""
        return Grid(
            self.model, self.nodes[window], self.table[:, window], self.log_weights[:, window]
        )

    def posterior(
        self, cells: ScoreMatrix, incidence: Matrix, priors: Priors
    ) -> tuple[Floats, Floats]:
        """Posteriors (rows, nodes), and each row's marginal of the model's `log_likelihoods`."""
        logs = self.model.log_likelihoods(self.nodes, self.table, cells, incidence, priors.tilts)
        return self._weighed(logs, priors, self.log_weights)

    def posterior_from(
        self, logs: Floats, priors: Priors, shared: Floats | float = 0
    ) -> tuple[Floats, Floats]:
        """The same from log-likelihoods, which it overwrites. shared: a part that all rows have."""
        if (tilts := priors.tilts) is not None:
            logs += np.multiply(tilts[:, None], self.nodes, out=np.empty_like(logs))
        return self._weighed(logs, priors, self.log_weights + shared)

    @staticmethod
    def _weighed(logs: Floats, priors: Priors, log_weights: Floats) -> tuple[Floats, Floats]:
        logs += log_weights if len(log_weights) == 1 else log_weights[priors.labels]
        largest = logs.max(axis=1)
        logs -= largest[:, None]
        # Subnormal numbers would slow every later product a hundredfold.
        weights = np.exp(np.maximum(logs, -100, out=logs), out=logs)
        totals = weights.sum(axis=1)
        weights /= totals[:, None]
        return weights, largest + np.log(totals) + priors.log_factors


def at_edge(posterior: Floats) -> Floats:
    """The share of each posterior on the outermost nodes."""
    return posterior[:, 0] + posterior[:, -1]
