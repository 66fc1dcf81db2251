"""The `bank.json` of several dimensions."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ogive.banks.dimensions.bank import Matrix
from ogive.banks.rasch_schema import ItemEntry, PopulationEntry, RegressionEntry, UnitsEntry
from ogive.banks.schema import BankFile, Code, Entry, RepairsEntry
from ogive.core.errors import listing
from ogive.data.naming import repeats
from ogive.data.responses import MOST_ITEMS
from ogive.data.scoring_rules import ScoringRules
from ogive.dimensions.membership import MOST_DIMENSIONS

_Rows = tuple[tuple[float, ...], ...]


class DimensionEntry(Entry):
    items: tuple[str, ...] = Field(min_length=1, description="Those that measure it.")
    population: PopulationEntry
    groups: tuple[PopulationEntry, ...] = ()
    regression: RegressionEntry | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        residuals = self.regression.residuals if self.regression else ()
        if residuals and len(residuals) != max(len(self.groups), 1):
            raise ValueError("the regression needs a residual population for each group")
        if any(len({each.variance for each in alike}) > 1 for alike in (self.groups, residuals)):
            raise ValueError("the groups must share one variance")
        return self

    def layout(self) -> object:
        """What all the dimensions have in common."""
        terms = self.regression.terms if self.regression else ()
        return tuple(g.group for g in self.groups), tuple((t.field, t.level) for t in terms)


class DimensionBankFile(BankFile):
    """An Ogive bank of several correlated dimensions. All values are in logits."""

    kind: Literal["dimensions"]
    format_version: Literal[3]
    units: UnitsEntry = Field(default_factory=UnitsEntry)
    group_field: str | None = None
    dimensions: dict[str, DimensionEntry] = Field(min_length=2, max_length=MOST_DIMENSIONS)
    correlations: _Rows = Field(description="In the whole population, in the dimensions' order.")
    group_correlations: _Rows | None = Field(None, description="Within a group.")
    residual_correlations: _Rows | None = Field(None, description="About the regression.")
    reversed: dict[str, Code] = Field(
        default={}, description="A score is this number minus the code."
    )
    repairs: RepairsEntry = Field(default_factory=RepairsEntry)
    items: tuple[ItemEntry, ...] = Field(min_length=2, max_length=MOST_ITEMS)

    def scoring_rules(self) -> ScoringRules:
        rules = super().scoring_rules()
        return replace(rules, reversed=self.reversed, repairs=self.repairs.as_repairs())

    @model_validator(mode="after")
    def _items_have_one_dimension(self) -> Self:
        names = [item.name for item in self.items]
        members = [name for each in self.dimensions.values() for name in each.items]
        if odd := [*repeats(names), *repeats(members), *sorted(set(names) ^ set(members))]:
            raise ValueError(f"{listing(odd)} must be one item of one dimension")
        measuring = {item.name for item in self.items if item.as_item().counts_in_scores}
        if idle := [n for n, each in self.dimensions.items() if measuring.isdisjoint(each.items)]:
            raise ValueError(f"no item measures {listing(idle)}")
        return self

    @model_validator(mode="after")
    def _persons_are_consistent(self) -> Self:
        if not self.units.unit:
            raise ValueError("the unit must not be 0")
        if len({each.layout() for each in self.dimensions.values()}) > 1:
            raise ValueError("every dimension needs the same groups and terms")
        first, count = next(iter(self.dimensions.values())), len(self.dimensions)
        needed = {
            "correlations": True,
            "group_correlations": bool(first.groups),
            "residual_correlations": first.regression is not None,
        }
        for name, is_needed in needed.items():
            if is_needed and not _are_correlations(getattr(self, name), count):
                raise ValueError(
                    f"{name} must be {count} by {count}, symmetric and positive definite, with 1 "
                    "on the diagonal"
                )
        return self


def _are_correlations(rows: Matrix | None, count: int) -> bool:
    if rows is None or [len(row) for row in rows] != [count] * count:
        return False
    values = np.array(rows)
    is_regular = np.allclose(values, values.T) and np.allclose(values.diagonal(), 1)
    return bool(is_regular and np.linalg.eigvalsh(values)[0] > 0)
