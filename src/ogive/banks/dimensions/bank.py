"""A bank of items that each measure one of several correlated dimensions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ogive.core.errors import InputError, counted, listing
from ogive.data.repairs import Repairs
from ogive.data.scoring_rules import ScoringRules
from ogive.irt.bank import Bank, BankItem, Population, Regression, Units
from ogive.numerics.arrays import Floats, Ints

type Matrix = tuple[tuple[float, ...], ...]


@dataclass(frozen=True, kw_only=True)
class Dimension:
    """One dimension: the names of its items, and its persons as an ordinary bank has them."""

    items: tuple[str, ...]
    population: Population
    groups: tuple[Population, ...] = ()
    regression: Regression | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class DimensionBank:
    """Items calibrated on several correlated dimensions. All values are in logits.

    Attributes:
        correlations: Of the dimensions, in the whole population.
        group_correlations: Within a group, if there are groups.
        residual_correlations: Of what the groups and the regression leave, if there is one.
    """

    items: tuple[BankItem, ...]
    dimensions: Mapping[str, Dimension]
    correlations: Matrix
    group_correlations: Matrix | None = None
    residual_correlations: Matrix | None = None
    group_field: str | None = None
    units: Units = field(default_factory=Units)
    rules: ScoringRules = field(default_factory=ScoringRules)
    persons: float | None = None

    def __repr__(self) -> str:
        return f"DimensionBank({counted(len(self.items), 'item')}: {listing(self.dimensions)})"

    @cached_property
    def pooled(self) -> Bank:
        """All the items, for their curves and their rules. They share no scale."""
        return Bank(
            self.items,
            group_field=self.group_field,
            units=self.units,
            rules=self.rules,
            method="mml",
            persons=self.persons,
        )

    @property
    def column_codes(self) -> dict[str, tuple[int, int]]:
        return self.pooled.column_codes

    @cached_property
    def dimension_of_items(self) -> Ints:
        """(items,) each one's number among the dimensions."""
        members = (dimension.items for dimension in self.dimensions.values())
        numbers = {item: n for n, items in enumerate(members) for item in items}
        return np.array([numbers[item.name] for item in self.items])

    @property
    def means(self) -> Floats:
        """Of the whole population."""
        return np.array([each.population.mean for each in self.dimensions.values()])

    @property
    def covariance(self) -> Floats:
        """Of the whole population."""
        sds = np.sqrt([each.population.variance for each in self.dimensions.values()])
        return np.asarray(np.array(self.correlations) * np.outer(sds, sds))

    def with_persons_of(self, name: str) -> Bank:
        """All the items, with one dimension's populations and regression."""
        dimension = self.dimensions[name]
        return replace(
            self.pooled,
            population=dimension.population,
            groups=dimension.groups,
            regression=dimension.regression,
        )

    def dimension(self, name: str) -> Bank:
        """One dimension as an ordinary bank. Its measures borrow nothing from the others."""
        alike = [each for each in self.dimensions if each.casefold() == name.strip().casefold()]
        if name not in self.dimensions and len(alike) != 1:
            raise InputError(
                f"The bank has no dimension {name!r}. It has {listing(self.dimensions, 12)}."
            )
        name = name if name in self.dimensions else alike[0]
        members = set(self.dimensions[name].items)
        return replace(
            self.with_persons_of(name),
            items=tuple(item for item in self.items if item.name in members),
            rules=_rules_for(self.rules, members),
        )

    def refusal(self, user: str, source: str = "bank.json") -> InputError:
        """The error for whatever needs a single scale. user: what that is."""
        first = next(iter(self.dimensions))
        return InputError(
            f"{user} needs one scale, and this is a bank of dimensions: "
            f'{listing(self.dimensions, 12)}. Take one of them, as "{source}#{first}", or in '
            f"Python as bank.dimension({first!r})."
        )


def _rules_for(rules: ScoringRules, items: Collection[str]) -> ScoringRules:
    """The rules that bear on these items, and on the columns that they were made from."""
    repairs = rules.repairs
    names = {n for item in items for n in (item, repairs.unsplit(item), *repairs.sources(item))}

    def among[Rule](by_name: Mapping[str, Rule]) -> dict[str, Rule]:
        return {name: rule for name, rule in by_name.items() if name in names}

    keyed = tuple(name for name in rules.coding.keyed if name in names)
    return replace(
        rules,
        coding=replace(rules.coding, scales=among(rules.coding.scales), keyed=keyed),
        reversed=among(rules.reversed),
        repairs=Repairs(
            collapsed=among(repairs.collapsed),
            testlets=among(repairs.testlets),
            splits=among(repairs.splits),
            codes=among(repairs.codes),
        ),
    )
