"""The `bank.json` of items on a scale."""

from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ogive.banks.reporting_schema import ReportingEntry
from ogive.banks.schema import BankFile, Code, Entry, RepairsEntry
from ogive.core.errors import listing
from ogive.data.naming import repeats
from ogive.data.responses import MOST_ITEMS
from ogive.data.scoring.codes import MOST_CATEGORIES
from ogive.data.scoring_rules import ScoringRules
from ogive.irt.bank import BankItem, Role, Status, Use
from ogive.irt.models.table import MODELS

_WIDEST = 500
_Logit = Annotated[float, Field(ge=-_WIDEST, le=_WIDEST)]


class UseEntry(Entry):
    """An item's part in one administration."""

    administration: str = Field(min_length=1)
    role: Role
    responses: int = Field(ge=1)
    raw_score: int = Field(description="The sum of the responses.")
    drift: float | None = Field(None, description="How much harder it was than the bank had said.")
    drift_se: float | None = Field(None, ge=0)
    slope_ratio: float | None = Field(None, description="Its slope there over the bank's.")
    slope_ratio_se: float | None = Field(None, ge=0)
    drifted: bool = False


class ItemEntry(Entry):
    name: str = Field(min_length=1)
    categories: tuple[Code, ...] = Field(min_length=2, description="The codes in use, rising.")
    steps: tuple[float, ...] = Field(
        description="The logits where each category is as likely as the one before it. Under grm, "
        "where it and all the higher ones together have a chance of one half."
    )
    codes: tuple[Code, Code] = Field(description="The lowest and highest valid code.")
    se: float | None = Field(None, ge=0, description="The standard error of the item's measure.")
    scale: str | None = Field(None, description="The rating scale that the item shares.")
    extrapolated: bool = Field(False, description="Extreme when calibrated; not used for measures.")
    offset: _Logit = Field(
        0, description="The measure less the mean of the steps, if an end category was unused."
    )
    model: Literal["pcm", "2pl", "3pl", "gpcm", "grm"] = "pcm"
    slope: float = Field(1, ge=-50, le=50, description="A logit is slope * (measure - step).")
    guess: float = Field(0, ge=0, lt=1, description="Under 3pl, the lower asymptote.")
    status: Status = "active"
    properties: dict[str, str] = Field(default={}, description="Its content, for blueprints.")
    slope_error: float | None = Field(
        None, ge=0, description="The standard error of the slope, as a share of it."
    )
    uses: tuple[UseEntry, ...] = ()

    def as_item(self) -> BankItem:
        fields = dict(self)
        fields["uses"] = tuple(Use(**dict(use)) for use in self.uses)
        shapes = (fields.pop("slope"), fields.pop("guess"))
        return BankItem(**fields, shapes=() if MODELS[self.model].curves.is_rasch else shapes)

    @model_validator(mode="after")
    def _follows_its_model(self) -> Self:
        model, intercepts = MODELS[self.model], [self.slope * step for step in self.steps]
        if (self.slope != 1 and not model.has("slope")) or (self.guess and not model.has("guess")):
            raise ValueError(f"item {self.name} has a slope or a guess that {self.model} has not")
        if not self.slope or any(abs(intercept) > _WIDEST for intercept in intercepts):
            raise ValueError(
                f"item {self.name} needs a slope that is not 0, and logits within {_WIDEST} of 0"
            )
        if model.for_more_categories and self.categories[-1] - self.categories[0] > 1:
            raise ValueError(f"item {self.name} has more than the two categories of {self.model}")
        if model.is_graded and any(a >= b for a, b in pairwise(intercepts)):
            raise ValueError(f"the thresholds of the graded item {self.name} must be in order")
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        lowest, highest = self.categories[0], self.categories[-1]
        if len(self.steps) != len(self.categories) - 1:
            raise ValueError(f"item {self.name} needs one step fewer than it has categories")
        if any(a >= b for a, b in pairwise(self.categories)) or highest - lowest >= MOST_CATEGORIES:
            raise ValueError(
                f"the categories of {self.name} must rise, and span under {MOST_CATEGORIES}"
            )
        if self.codes[0] > lowest or self.codes[1] < highest:
            raise ValueError(f"the codes of {self.name} must include its categories")
        return self


class PopulationEntry(Entry):
    mean: _Logit
    variance: float = Field(ge=1e-4, le=1e4)
    group: str | None = None
    prior_variance: float | None = Field(
        default=None,
        ge=1e-4,
        le=1e5,
        description="For measuring, if the sample was small or the variance may be 0.",
    )


class ScaleErrorEntry(Entry):
    """For the EAPs of a small calibration. A step's distance from centre is divided by 1 + spread.

    The error variance is (1 + steps) * posterior variance + origin^2 + (unit * (EAP - centre))^2.
    """

    centre: _Logit = 0
    origin: float = Field(0, ge=0, le=1e4)
    spread: float = Field(0, ge=0, le=1e4)
    unit: float = Field(0, ge=0, le=1e4)
    steps: float = Field(0, ge=0, le=1e4)


class TermEntry(Entry):
    """x is the field's number, or 1 for this level. A prior moves by coefficient * (x - centre)."""

    field: str
    level: str | None = None
    centre: float = 0
    coefficient: float = 0
    fill: float | None = Field(None, description="x where the field is blank.")


class RegressionEntry(Entry):
    terms: tuple[TermEntry, ...] = Field(min_length=1)
    residuals: tuple[PopulationEntry, ...] = Field(
        min_length=1, description="For a person at the centre of every term."
    )


class UnitsEntry(Entry):
    """Reported measure = mean + unit * logit."""

    mean: float = 0
    unit: float = 1


class LineageEntry(Entry):
    scale: str = Field(min_length=1, description="Shared by all the banks on one scale.")
    parent: str | None = Field(None, description="A hash of the bank that this one was linked to.")
    linking_error: float = Field(0, ge=0, le=1e4, description="Since the scale was set.")


class RaschBankFile(BankFile):
    """An Ogive bank of items on a scale, with or without slopes. All values are in logits."""

    kind: Literal["rasch"]
    method: str | None = None
    units: UnitsEntry = Field(default_factory=UnitsEntry)
    population: PopulationEntry | None = None
    group_field: str | None = None
    groups: tuple[PopulationEntry, ...] = ()
    regression: RegressionEntry | None = None
    scale_error: ScaleErrorEntry | None = None
    lineage: LineageEntry | None = None
    reporting: ReportingEntry | None = None
    reversed: dict[str, Code] = Field(
        default={}, description="A score is this number minus the code."
    )
    repairs: RepairsEntry = Field(default_factory=RepairsEntry)
    items: tuple[ItemEntry, ...] = Field(min_length=1, max_length=MOST_ITEMS)

    def scoring_rules(self) -> ScoringRules:
        rules = super().scoring_rules()
        return replace(rules, reversed=self.reversed, repairs=self.repairs.as_repairs())

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if twice := repeats(item.name for item in self.items):
            raise ValueError(f"more than one item is named {listing(twice)}")
        if all(item.extrapolated for item in self.items):
            raise ValueError("every item is extrapolated")
        if all(item.extrapolated or item.status == "field test" for item in self.items):
            raise ValueError("every item that could measure is in its field test")
        if self.regression and len(self.regression.residuals) != max(len(self.groups), 1):
            raise ValueError("the regression needs a residual population for each group")
        if not self.units.unit:
            raise ValueError("the unit must not be 0")
        return self
