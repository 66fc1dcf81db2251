"""The `bank.json` of raters."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ogive.banks.rasch_schema import PopulationEntry, UnitsEntry
from ogive.banks.schema import BankFile, Code, Entry
from ogive.data.scoring.codes import MOST_CATEGORIES

_Logit = Annotated[float, Field(ge=-200, le=200)]


class FacetEntry(Entry):
    """A facet's measures, in logits. A higher one is more severe."""

    measures: dict[str, _Logit]
    mean: _Logit = Field(description="That of an average element, for fair scores.")
    extreme: tuple[str, ...] = Field(default=(), description="Their ratings measure nobody.")


class RatingScaleEntry(Entry):
    """Categories from the lowest code up, and the thresholds between them."""

    lowest: Code
    thresholds: tuple[_Logit, ...] = Field(min_length=1, max_length=MOST_CATEGORIES)
    share: float = Field(ge=0, le=1, description="Its weight in a fair score.")
    unused: tuple[Code, ...] = ()

    @model_validator(mode="after")
    def _ends_are_used(self) -> Self:
        if not all(0 < code - self.lowest < len(self.thresholds) for code in self.unused):
            raise ValueError("an unused code must lie within the scale")
        return self


class CriterionEntry(Entry):
    """A criterion's rating scale, and its lowest and highest valid rating."""

    scale: str
    codes: tuple[Code, Code]


class InteractionEntry(Entry):
    """The terms of two facets, under names such as "ann x style"."""

    facets: tuple[str, str]
    measures: dict[str, _Logit]


class RaterBankFile(BankFile):
    """A many-facet calibration."""

    kind: Literal["raters"]
    facets: dict[str, FacetEntry] = Field(min_length=2)
    criterion: str = Field(description="The facet whose elements are the items.")
    items: dict[str, CriterionEntry] = Field(min_length=1)
    scales: dict[str, RatingScaleEntry] = Field(min_length=1)
    population: PopulationEntry
    thresholds: tuple[str, ...] = Field(
        default=(), description='Facets whose elements have their own scales, as in "0..3 x ann".'
    )
    interactions: tuple[InteractionEntry, ...] = ()
    estimator: Literal["wle", "mle", "eap", "map"] = "wle"
    error_factor: float = Field(1, ge=1, le=1e3, description="For dependence among ratings.")
    units: UnitsEntry = Field(default_factory=UnitsEntry)
    reversed: dict[str, Code] = Field(
        default={}, description="Scored as this number less the code."
    )

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        paired = (name for interaction in self.interactions for name in interaction.facets)
        if unknown := {self.criterion, *self.thresholds, *paired} - self.facets.keys():
            raise ValueError(f"there is no facet {min(unknown)}")
        if abs(sum(scale.share for scale in self.scales.values()) - 1) > 1e-6:
            raise ValueError("the shares of the scales must add up to 1")
        return self
