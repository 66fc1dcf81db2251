"""A bank of diagnostic items, with the population that serves as the prior for new learners."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Floats
from ogive.data.blanks import BlankRules
from ogive.diagnosis.patterns import EDGE
from ogive.diagnosis.profiles import Classes, Rule
from ogive.errors import counted, listing


@dataclass(frozen=True)
class SkillItem:
    """chances: of a right answer. Under DINA and DINO, guess and 1 - slip; otherwise one for each
    combination of the item's skills in binary order, none first."""

    name: str
    model: str
    skills: tuple[str, ...]
    chances: tuple[float, ...]


@dataclass(frozen=True, repr=False)
class SkillBank:
    """population: the profiles' probabilities in binary order, 0 if impossible; None for equal."""

    skills: tuple[str, ...]
    items: tuple[SkillItem, ...]
    population: tuple[float, ...] | None = None
    blank_rules: BlankRules | None = None
    persons: float | None = None

    def __repr__(self) -> str:
        return f"SkillBank({counted(len(self.items), 'item')} on {listing(self.skills, 16)})"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.items)

    @cached_property
    def prior(self) -> Floats:
        weights = (
            np.ones(2 ** len(self.skills)) if self.population is None else np.array(self.population)
        )
        return np.asarray(weights / weights.sum())

    @cached_property
    def classes(self) -> Classes:
        rules = [
            Rule(item.model, tuple(map(self.skills.index, item.skills))) for item in self.items
        ]
        return Classes(rules, len(self.skills), self.prior > 0)

    @cached_property
    def chances(self) -> Floats:
        """(items, classes)"""
        by_group = np.concatenate([item.chances for item in self.items]).clip(EDGE, 1 - EDGE)
        return np.asarray(by_group[self.classes.group])
