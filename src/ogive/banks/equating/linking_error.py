"""How much a link depends on which items happen to be its anchors, by the jackknife."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ogive.banks.equating.anchors import Anchors
from ogive.banks.equating.transformation import Transformation
from ogive.numerics.arrays import Floats, Ints

# Beyond this, units are left out in groups, so that the work grows only as the anchors do.
_MOST_REPLICATES = 100


@dataclass(frozen=True, eq=False)
class Jackknife:
    """The constants with each unit, an anchor or a testlet, left out in turn."""

    slopes: Floats
    intercepts: Floats

    @property
    def slope_error(self) -> float:
        return _standard_error(self.slopes)

    def error_at(self, measure: float) -> float:
        """The standard error, in old logits, of where this measure of the new scale lands."""
        return _standard_error(self.slopes * measure + self.intercepts)

    def margin_at(self, measure: float) -> float:
        """Half the width of its 95% interval. Few units give a rough error, so it takes t."""
        return float(stdtrit(len(self.slopes) - 1, 0.975)) * self.error_at(measure)


def _standard_error(replicates: Floats) -> float:
    return float(np.sqrt((len(replicates) - 1) * replicates.var()))


def units_of(anchors: Anchors, testlets: Mapping[str, str]) -> Ints:
    """A number for each anchor, shared within a testlet. An item in none stands alone."""
    numbers: dict[tuple[bool, str], int] = {}
    keys = [(name in testlets, testlets.get(name, name)) for name in anchors.names]
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def jackknife(
    anchors: Anchors, find_link: Callable[[Anchors], Transformation], units: Ints
) -> Jackknife:
    groups: Ints = units % _MOST_REPLICATES
    links = [
        find_link(anchors.take(np.flatnonzero(groups != group)))
        for group in range(int(groups.max()) + 1)
    ]
    return Jackknife(
        np.array([link.slope for link in links]), np.array([link.intercept for link in links])
    )
