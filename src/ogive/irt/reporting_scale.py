"""The scale on which a programme reports: scale scores, and the levels that they fall into."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Level:
    """A named band of scale scores. lowest: the first that is in it, or None for the bottom one."""

    name: str
    lowest: float | None = None


@dataclass(frozen=True, kw_only=True)
class ReportingScale:
    """A scale score is intercept + slope * logit, rounded and kept within its ends."""

    intercept: float
    slope: float
    rounding: float = 1
    lowest: float | None = None
    highest: float | None = None
    levels: tuple[Level, ...] = ()

    @property
    def cuts(self) -> list[float]:
        """Where each level but the bottom one begins, in logits."""
        starts = [level.lowest for level in self.levels if level.lowest is not None]
        return [(start - self.intercept) / self.slope for start in starts]
