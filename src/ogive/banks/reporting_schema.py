"""The reporting scale in a `bank.json`."""

from typing import Any

from pydantic import Field

from ogive.banks.schema import Entry
from ogive.irt.reporting_scale import Level, ReportingScale


class LevelEntry(Entry):
    name: str = Field(min_length=1)
    lowest: float | None = None


class ReportingEntry(Entry):
    """A scale score is intercept + slope * logit, rounded and kept within its ends."""

    intercept: float
    slope: float = Field(gt=0)
    rounding: float = Field(1, gt=0)
    lowest: float | None = None
    highest: float | None = None
    levels: tuple[LevelEntry, ...] = ()

    def as_scale(self) -> ReportingScale:
        fields: dict[str, Any] = dict(self)
        fields["levels"] = tuple(Level(**dict(level)) for level in self.levels)
        return ReportingScale(**fields)
