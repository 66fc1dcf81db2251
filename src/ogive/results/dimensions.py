"""What `ogive.calibrate` returns with the option `dimensions`."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

from ogive.banks.dimensions.bank import DimensionBank
from ogive.banks.dimensions.making import bank_of
from ogive.core.options.values import Names
from ogive.dimensions.estimates import DimensionEstimates
from ogive.results.dimension_review import DimensionReview


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DimensionCalibration(DimensionEstimates, DimensionReview):
    """The result of `ogive.calibrate` with several dimensions. Each table is an attribute.

    Attributes:
        dif_by: The person fields that were asked for as `dif`. None stands for the usual ones.
    """

    dif_by: Names | None = None

    @classmethod
    def of(cls, estimates: DimensionEstimates, dif: Names | None) -> Self:
        """These estimates, to be checked across these person fields."""
        parts = {field.name: getattr(estimates, field.name) for field in fields(DimensionEstimates)}
        return cls(**parts, dif_by=dif)

    @cached_property
    def bank(self) -> DimensionBank:
        """For measuring new persons on all the dimensions, or on one of them."""
        return bank_of(self)
