"""What makes a form good: information at cuts, or over a population."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self, override

import numpy as np
from scipy import sparse

from ogive.irt.bank import Population
from ogive.numerics.arrays import Floats, Ints
from ogive.numerics.integer_programs import Program

# A population is 13 points, half an SD apart, out to 3 SDs.
_DEVIATES = np.linspace(-3, 3, 13)
_WEIGHTS = np.exp(-(_DEVIATES**2) / 2) / np.exp(-(_DEVIATES**2) / 2).sum()
_FIRST_TANGENTS = 2.0 ** np.arange(11)
_NEARBY_TANGENTS = 1.05 ** np.array([-8, -5, -3, -2, -1, 0, 1, 2, 3, 5, 8])
# Keeps a variance well above the solver's absolute tolerances.
_VARIANCE_UNITS = 1000


@dataclass(frozen=True, eq=False)
class Goal(ABC):
    """A form's precision, which follows from its information at `measures`, in logits.

    A program works with a *merit*, which rises with the precision and never understates it.
    """

    measures: Floats

    @abstractmethod
    def precision(self, information: Floats) -> Floats:
        """(forms,) from the information (forms, measures)."""

    @abstractmethod
    def limit(self, program: Program, merit: Ints, information: Ints) -> None:
        """Keep the variable `merit` to that of a form with this information."""

    @abstractmethod
    def precision_of(self, merit: float) -> float: ...

    def sharpened(self, information: Floats) -> Self:
        """The goal with a merit that is exact for forms with this information (forms, measures)."""
        return self


class AtCuts(Goal):
    """The information at the cut where there is least."""

    @override
    def precision(self, information: Floats) -> Floats:
        return np.asarray(information.min(axis=1))

    @override
    def limit(self, program: Program, merit: Ints, information: Ints) -> None:
        count = len(information)
        program.require((merit, np.ones((count, 1))), (information, -np.eye(count)), most=0)

    @override
    def precision_of(self, merit: float) -> float:
        return merit


@dataclass(frozen=True, eq=False)
class OverPopulation(Goal):
    """One over the mean error variance, which at each measure is 1 / (information + the prior's).

    The mean information would be simpler, but would heap the items at the centre of a wide
    population. The variance is convex, so its tangents bound it from below.

    Attributes:
        variance: The population's.
        tangents: (tangents, measures) where they touch: at these ratios of the prior's variance
            to the error variance.
    """

    variance: float
    tangents: Floats

    @classmethod
    def of(cls, population: Population) -> Self:
        measures = population.mean + population.variance**0.5 * _DEVIATES
        return cls(measures, population.variance, np.outer(_FIRST_TANGENTS, np.ones(len(measures))))

    @override
    def precision(self, information: Floats) -> Floats:
        return np.asarray(1 / ((1 / (information + 1 / self.variance)) @ _WEIGHTS))

    @override
    def limit(self, program: Program, merit: Ints, information: Ints) -> None:
        errors, ratios = program.variables(len(information)), self.tangents.ravel()
        each = sparse.vstack([sparse.eye_array(len(information))] * len(self.tangents))
        slopes = sparse.diags_array(_VARIANCE_UNITS * self.variance / ratios**2)
        program.require(
            (errors, each),
            (information, slopes @ each),
            least=_VARIANCE_UNITS * (2 / ratios - 1 / ratios**2),
        )
        program.require((merit, [[1]]), (errors, _WEIGHTS[None]), most=0)

    @override
    def precision_of(self, merit: float) -> float:
        return -_VARIANCE_UNITS / (merit * self.variance) if merit < 0 else np.inf

    @override
    def sharpened(self, information: Floats) -> Self:
        ratios = 1 + self.variance * information
        if len(self.tangents) == len(_FIRST_TANGENTS):
            ratios = np.vstack([ratios[1:], np.outer(_NEARBY_TANGENTS, ratios[0])])
        return replace(self, tangents=np.vstack([self.tangents, ratios]))
