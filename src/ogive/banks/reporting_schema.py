"""The reporting scale in a `bank.json`."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ogive.banks.schema import Entry
from ogive.irt.reporting_scale import Level, ReportingScale


class LevelEntry(Entry):
    name: str = Field(min_length=1)
    lowest: float | None = None


class ReportingEntry(Entry):
    """A scale score is intercept + slope * logit, rounded and kept within its ends."""

    intercept: float
    slope: float = Field(gt=0)
    rounding: float = Field(1, ge=1e-6)
    lowest: float | None = None
    highest: float | None = None
    levels: tuple[LevelEntry, ...] = ()
    basis: Literal["raw-score", "pattern"] = "raw-score"

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.as_scale()
        return self

    def as_scale(self) -> ReportingScale:
        fields: dict[str, Any] = dict(self)
        fields["levels"] = tuple(Level(**dict(level)) for level in self.levels)
        return ReportingScale(**fields)
