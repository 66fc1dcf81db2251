"""Sampling designs, each as the way in which its replicates move a set of weighted totals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ogive.numerics.arrays import Floats, Ints

# A replicate that adds this share to one cluster's weights gives a statistic's derivative.
_NUDGE = 1e-6


class Changes(NamedTuple):
    """The replicates that bear on some persons. No other moves their totals.

    numbers: (replicates,) rising, and the same for any set of persons.
    totals: (replicates, columns) what each adds to the weighted totals.
    factors: (replicates,) by which its squared deviation counts in a sampling variance.
    """

    numbers: Ints
    totals: Floats
    factors: Floats


@dataclass(frozen=True, eq=False)
class Design(ABC):
    """How the persons were sampled.

    Attributes:
        weights: (persons,) the sampling weights.
    """

    weights: Floats

    @abstractmethod
    def changes(self, rows: Ints, columns: Floats) -> Changes:
        """For the totals of these columns, (rows, columns), over these persons."""

    def degrees_of_freedom(self, replicates: int) -> int:
        """Of a variance on which so many replicates bear."""
        return replicates


def _unit_totals(units: Ints, weights: Floats, columns: Floats) -> tuple[Ints, Floats]:
    numbers, places = np.unique_inverse(units)
    summing = sparse.csc_array((weights, places, np.arange(len(units) + 1)))
    return numbers, summing @ columns


@dataclass(frozen=True, eq=False)
class Zones(Design):
    """The paired jackknife: a replicate doubles one half of a zone, and drops the other.

    Attributes:
        zones: (persons,) numbered from 0.
        signs: (persons,) 1 in the half that is doubled, and -1 in the other.
        both_halves: Each zone has a second replicate, the other way round.
    """

    zones: Ints
    signs: Floats
    both_halves: bool

    def changes(self, rows: Ints, columns: Floats) -> Changes:
        signed = self.weights[rows] * self.signs[rows]
        zones, totals = _unit_totals(self.zones[rows], signed, columns)
        if not self.both_halves:
            return Changes(zones, totals, np.ones(len(zones)))
        numbers = (2 * zones[:, None] + np.arange(2)).ravel()
        both = np.stack([totals, -totals], axis=1).reshape(len(numbers), -1)
        return Changes(numbers, both, np.full(len(numbers), 0.5))

    def degrees_of_freedom(self, replicates: int) -> int:
        return replicates // 2 if self.both_halves else replicates


@dataclass(frozen=True, eq=False)
class ReplicateWeights(Design):
    """Replicates that the file gives as columns of weights.

    Attributes:
        excess: (persons, replicates) a replicate's weight less the sampling weight.
        factor: Of the sum of squared deviations.
        samples: (persons,) the countries, whose replicates have nothing to do with each other's.
    """

    excess: Floats
    factor: float
    samples: Ints

    def changes(self, rows: Ints, columns: Floats) -> Changes:
        samples, count = self.samples[rows], self.excess.shape[1]
        order = np.argsort(samples, kind="stable")
        present, starts = np.unique(samples[order], return_index=True)
        totals = [self.excess[rows[part]].T @ columns[part] for part in np.split(order, starts[1:])]
        numbers = (count * present[:, None] + np.arange(count)).ravel()
        return Changes(numbers, np.concat(totals), np.full(len(numbers), self.factor))


@dataclass(frozen=True, eq=False)
class Clusters(Design):
    """Clusters drawn with replacement. The errors are those of Taylor linearisation.

    Attributes:
        clusters: (persons,) numbered from 0. In a simple sample each person is one.
        drawn: (clusters,) how many clusters there are in the sample of each.
    """

    clusters: Ints
    drawn: Ints

    def changes(self, rows: Ints, columns: Floats) -> Changes:
        numbers, totals = _unit_totals(self.clusters[rows], _NUDGE * self.weights[rows], columns)
        drawn = self.drawn[numbers]
        return Changes(numbers, totals, drawn / np.maximum(drawn - 1, 1) / _NUDGE**2)

    def degrees_of_freedom(self, replicates: int) -> int:
        return replicates - 1
