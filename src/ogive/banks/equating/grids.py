"""The measures at which two banks' curves are compared, and their weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ogive.irt.bank import Bank
from ogive.numerics.arrays import Floats

_REACH_IN_SDS = 4


@dataclass(frozen=True, eq=False)
class Grid:
    """Measures in logits on one bank's scale, with weights that add up to 1."""

    nodes: Floats
    weights: Floats

    @classmethod
    def weighted(cls, nodes: Floats, weights: Floats) -> Self:
        return cls(nodes, weights / weights.sum())

    @classmethod
    def over(cls, bank: Bank, points: int, is_uniform: bool = False) -> Self:
        """Evenly spaced over the bank's population."""
        population = bank.known_population.prior
        deviates = np.linspace(-_REACH_IN_SDS, _REACH_IN_SDS, points)
        weights = np.ones(points) if is_uniform else np.exp(-(deviates**2) / 2)
        return cls.weighted(population.mean + np.sqrt(population.variance) * deviates, weights)


@dataclass(frozen=True, kw_only=True)
class Grids:
    """All the grids of an equating.

    Attributes:
        old: Where the curves are matched, on the old scale.
        new: Where they are also matched on the new scale, if the criterion is symmetric.
        persons: The new bank's persons, on their own scale.
    """

    old: Grid
    new: Grid | None
    persons: Grid
