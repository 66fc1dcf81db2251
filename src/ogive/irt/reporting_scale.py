"""The scale on which a programme reports: scale scores, and the levels that they fall into."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from ogive.core.errors import InputError
from ogive.numerics.arrays import Floats, Ints

# Noise from arithmetic lies beyond this, and must not decide which way a half is rounded.
_DECIMALS = 8


@dataclass(frozen=True)
class Level:
    """A named band of scale scores. lowest: the first that is in it, or None for the bottom one."""

    name: str
    lowest: float | None = None


@dataclass(frozen=True, kw_only=True)
class ReportingScale:
    """A scale score is intercept + slope * logit, rounded and kept within its ends.

    It is stated in logits, so a bank's units never move it.

    Attributes:
        rounding: Scores are multiples of it. A half goes up.
        levels: From the bottom up. A level follows from the score as it is printed.
        basis: What a score rests on where items have slopes. For Rasch items the two agree.
    """

    intercept: float
    slope: float
    rounding: float = 1
    lowest: float | None = None
    highest: float | None = None
    levels: tuple[Level, ...] = ()
    basis: Literal["raw-score", "pattern"] = "raw-score"

    def __post_init__(self) -> None:
        lowest = -math.inf if self.lowest is None else self.lowest
        highest = math.inf if self.highest is None else self.highest
        if lowest >= highest:
            raise InputError("The lowest scale score must be below the highest.")
        if len({level.name.casefold() for level in self.levels}) < len(self.levels):
            raise InputError("Two levels have the same name.")
        if self.levels and (
            self.levels[0].lowest is not None or len(self.starts) != len(self.levels) - 1
        ):
            raise InputError(
                "Each level but the first needs the score at which it begins, as in Fail,Pass=500."
            )
        for score in (self.lowest, self.highest, *self.starts):
            if score is not None and round(score / self.rounding, _DECIMALS) % 1:
                raise InputError(
                    f"Scale scores are multiples of {self.rounding:g}, so nobody can get "
                    f"{score:g}. Give a multiple, or change the rounding."
                )
        if any(below >= above for below, above in pairwise(self.starts)):
            raise InputError("The levels must rise, each beginning above the one before.")
        for start in self.starts:
            if not lowest < start <= highest:
                raise InputError(
                    f"A level begins at {start:g}, but scale scores run from {lowest:g} to "
                    f"{highest:g}, so nobody could be on one side of it."
                )

    @property
    def starts(self) -> list[float]:
        """The scale score at which each level but the bottom one begins."""
        return [level.lowest for level in self.levels if level.lowest is not None]

    @property
    def cuts(self) -> list[float]:
        """The same in logits: the least that rounds up to each."""
        return [(start - self.rounding / 2 - self.intercept) / self.slope for start in self.starts]

    @cached_property
    def decimals(self) -> int:
        """How many a printed score has."""
        return len(f"{self.rounding:.{_DECIMALS}f}".rstrip("0").partition(".")[2])

    def printed(self, score: float) -> str:
        return f"{score:.{self.decimals}f}"

    def scores(self, logits: Floats) -> Floats:
        steps = np.round((self.intercept + self.slope * logits) / self.rounding, _DECIMALS)
        rounded = np.round(np.floor(steps + 0.5) * self.rounding, self.decimals)
        return np.asarray(np.clip(rounded, self.lowest, self.highest))

    def level_numbers(self, scores: Floats) -> Ints:
        """Each scale score's place in `levels`; -1 where there is no score."""
        return np.where(np.isnan(scores), -1, np.searchsorted(self.starts, scores, "right"))
