"""All the persons of a calibration, where its problem holds only a sample of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from ogive.numerics.arrays import Floats


class Persons(Protocol):
    """Those whose likelihood is maximised, whether they are in memory or with the workers.

    sizes: (populations,) their weight.
    """

    sizes: Floats

    def summed(self, work: Callable[[Any], tuple[Any, ...]]) -> tuple[Any, ...]:
        """The sum of what the work gives for each part of them, which is a `Sample`."""
        ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Everyone:
    """The totals that a calibration reports, named as in `Problem`.

    persons: None once the estimation is over, and the workers have let them go.
    """

    persons: Persons | None
    population_sizes: Floats
    item_totals: tuple[Floats, Floats]
    design_effect: float
