"""Skill profiles, and how items sort them.

A profile is a number whose binary digits are its skills, the first skill highest. An item sorts
the profiles into *groups*, each with one chance of success. Profiles that every item puts in the
same group form a *class*: no responses can tell them apart, so a class is worked out once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from ogive.arrays import Flags, Floats, Ints, starts_of, totals
from ogive.errors import InputError

MODELS = ("gdina", "dina", "dino", "acdm", "llm", "rrum", "nida")
MODEL_NAMES = dict(
    zip(MODELS, ("G-DINA", "DINA", "DINO", "A-CDM", "LLM", "reduced RUM", "NIDA"), strict=True)
)
# Any model but DINA and DINO has a chance for each combination of an item's skills.
MOST_SKILLS_PER_ITEM = 8
_MOST_CELLS = 50_000_000


@cache
def all_profiles(n_skills: int) -> Flags:
    """(profiles, skills)"""
    return np.asarray((np.arange(2**n_skills)[:, None] >> np.arange(n_skills)[::-1]) & 1, bool)


def profile_numbers(mastery: Flags) -> Ints:
    return np.asarray(mastery @ (1 << np.arange(mastery.shape[-1])[::-1]))


def possible_profiles(n_skills: int, hierarchy: Sequence[tuple[int, int]]) -> Flags:
    """Those in which no skill lacks a prerequisite."""
    profiles, possible = all_profiles(n_skills), np.ones(2**n_skills, bool)
    for first, then in hierarchy:
        possible &= profiles[:, first] | ~profiles[:, then]
    return possible


def spell(mastery: Flags, unknown: Flags | None = None) -> list[str]:
    """Each row as text such as "10?1"."""
    marks = mastery.astype(np.uint8) + ord("0")
    marks = marks if unknown is None else np.where(unknown, np.uint8(ord("?")), marks)
    return [row.tobytes().decode() for row in marks]


@dataclass(frozen=True)
class Rule:
    """An item's model, and the positions of the skills that it needs."""

    model: str
    skills: tuple[int, ...]

    @property
    def is_two_way(self) -> bool:
        return self.model in ("dina", "dino")

    @property
    def n_groups(self) -> int:
        return 2 if self.is_two_way else 1 << len(self.skills)

    def groups(self, mastery: Flags) -> Ints:
        """The group of each row of (profiles, skills)."""
        own = mastery[:, self.skills]
        if self.is_two_way:
            return np.asarray(own.all(axis=1) if self.model == "dina" else own.any(axis=1), int)
        return profile_numbers(own)

    def labels(self) -> list[str]:
        if self.is_two_way:
            return (
                ["lacks a skill", "has all"]
                if self.model == "dina"
                else ["has none", "has a skill"]
            )
        return spell(all_profiles(len(self.skills)))


class Classes:
    """of_profile: (profiles,). group: (items, classes), numbered through all the items."""

    def __init__(self, rules: Sequence[Rule], n_skills: int, possible: Flags | None = None) -> None:
        if len(rules) << n_skills > _MOST_CELLS:
            raise InputError(
                f"{len(rules):,} items times {2**n_skills:,} profiles is over the limit of "
                f"{_MOST_CELLS:,}. Merge skills, or split the test."
            )
        self.rules, self.profiles = rules, all_profiles(n_skills)
        self.possible = np.ones(2**n_skills, bool) if possible is None else possible
        self.starts = starts_of(np.array([rule.n_groups for rule in rules]))
        numbers = np.zeros(2**n_skills, np.int64)
        for rule in dict.fromkeys(rules):
            numbers = pd.factorize(numbers * rule.n_groups + rule.groups(self.profiles))[0]
        self.of_profile: Ints = numbers
        members = self.profiles[np.unique(numbers, return_index=True)[1]]
        self.group: Ints = (
            np.array([rule.groups(members) for rule in rules]) + self.starts[:-1, None]
        )

    def __len__(self) -> int:
        return int(self.group.shape[1])

    def of_item(self, item: int) -> slice:
        """Where an item's groups lie among all the groups."""
        return slice(int(self.starts[item]), int(self.starts[item + 1]))

    def class_sums(self, by_profile: Floats) -> Floats:
        return totals(self.of_profile, by_profile, len(self))

    def group_sums(self, by_item_and_class: Floats) -> Floats:
        return totals(self.group.ravel(), by_item_and_class.ravel(), int(self.starts[-1]))

    @cached_property
    def sizes(self) -> Floats:
        """The number of possible profiles in each class."""
        return self.class_sums(self.possible.astype(float))

    @cached_property
    def mixed(self) -> Flags:
        """(classes, skills): whether the class's possible profiles differ in the skill."""
        masters = np.column_stack(
            [self.class_sums(1.0 * (own & self.possible)) for own in self.profiles.T]
        )
        return np.asarray((masters > 0) & (masters < self.sizes[:, None]))

    @cached_property
    def occurring(self) -> Flags:
        """For each group: whether any possible profile is in it."""
        return self.group_sums(np.broadcast_to(self.sizes, self.group.shape)) > 0

    @cached_property
    def twins(self) -> Flags:
        """(skills, skills): needed by the very same items, so that their names could be swapped."""
        needs = np.array(
            [[k in rule.skills for rule in self.rules] for k in range(self.profiles.shape[1])]
        )
        return np.asarray((needs[:, None] == needs).all(axis=2))

    @property
    def doubtful_skills(self) -> Flags:
        """Those that no answers can decide for some learners."""
        return np.asarray((self.mixed.sum(axis=0) > 0) | (self.twins.sum(axis=0) > 1))
