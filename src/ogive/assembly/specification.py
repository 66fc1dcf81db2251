"""All that a set of forms must meet, as arrays and as rules with names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from ogive.adaptive.blueprint import EVERYTHING, Blueprint, Constraint, Requirements
from ogive.assembly.goals import AtCuts, Goal, OverPopulation
from ogive.core.errors import InputError
from ogive.irt.bank import Bank
from ogive.numerics.arrays import Flags, Floats, Ints

# Forms are held parallel at the cuts, and at these distances in SDs from the population's mean.
_COMPARED_AT = np.linspace(-2, 2, 5)
_MOST_CHOICES = 1_000_000

type Kind = Literal[
    "constraint", "enemies", "anchor", "overlap", "score_tolerance", "information_tolerance"
]
# The rules between forms. Each is a field of the specification, and an option.
LIMITS: tuple[Kind, ...] = ("overlap", "score_tolerance", "information_tolerance")


class Rule(NamedTuple):
    """One thing that a user asked for. number: which constraint, pair of enemies or item."""

    kind: Kind
    number: int = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Specification:
    """The forms that are wanted from a bank. A limit of None is no limit.

    Attributes:
        least, most: (constraints,) the blueprint's bounds. The last is the length.
        enemies: (pairs, 2).
        anchors: (items,) those on every form.
        overlap: The most other items that two forms share.
        score_tolerance: How far two forms' expected scores may differ, in points.
        information_tolerance: How far one's information may fall short of another's, as a share.
        cuts: Those that the goal aims at, in logits.
        places: Where the forms are compared, in logits.
        at_goal: (the goal's measures, items) the information.
        information, expected: (places, items). One more row of `expected` is the highest score,
            which is that at the very top of the scale.
    """

    bank: Bank
    blueprint: Blueprint
    goal: Goal
    n_forms: int
    least: Floats
    most: Floats
    enemies: Ints
    anchors: Flags
    overlap: int | None
    score_tolerance: float | None
    information_tolerance: float | None
    cuts: Floats
    places: Floats
    at_goal: Floats
    information: Floats
    expected: Floats

    @property
    def length(self) -> int:
        return self.blueprint.longest

    def precision(self, forms: Flags) -> float:
        """That of the weakest of these forms (forms, items)."""
        return float(self.goal.precision(forms @ self.at_goal.T).min())

    def sharpened(self, forms: Flags | Floats) -> Self:
        return replace(self, goal=self.goal.sharpened(forms @ self.at_goal.T))

    def alone(self) -> Self:
        """The specification of just one such form."""
        return replace(self, n_forms=1)

    def rules(self) -> list[Rule]:
        rules = [Rule("constraint", c) for c in range(len(self.least))]
        rules += [Rule("anchor", item) for item in np.flatnonzero(self.anchors).tolist()]
        rules += [Rule("enemies", pair) for pair in range(len(self.enemies))]
        if self.n_forms > 1:
            rules += map(Rule, LIMITS)
        return rules

    def with_only(self, rules: Collection[Rule]) -> Self:
        """The specification without any other rules."""

        def kept(kind: Kind, count: int) -> Flags:
            return np.isin(np.arange(count), [rule.number for rule in rules if rule.kind == kind])

        constraints = kept("constraint", len(self.least))
        dropped: dict[str, Any] = {kind: None for kind in LIMITS if Rule(kind) not in rules}
        return replace(
            self,
            least=np.where(constraints, self.least, 0),
            most=np.where(constraints, self.most, np.inf),
            enemies=self.enemies[kept("enemies", len(self.enemies))],
            anchors=kept("anchor", len(self.anchors)),
            **dropped,
        )

    def constraint_of(self, rule: Rule) -> Constraint:
        return self.blueprint.constraints[rule.number]


def specify(
    bank: Bank,
    length: int,
    *,
    required: Requirements = Requirements(),  # noqa: B008
    cuts: Sequence[float] = (),
    n_forms: int = 1,
    anchors: Sequence[str] = (),
    overlap: int = 0,
    score_tolerance: float | None = None,
    information_tolerance: float | None = None,
) -> Specification:
    """The specification of forms that aim at these cuts, in logits, or else at the population."""
    usable, model, population = bank.for_everyone, bank.model, bank.known_population
    if n_forms * usable.sum() > _MOST_CHOICES:
        raise InputError(
            f"{n_forms} forms from {usable.sum():,} items are over the limit of {_MOST_CHOICES:,} "
            "forms times items."
        )
    blueprint = Blueprint(required, usable, length, length)
    goal = AtCuts(np.array(cuts, float)) if cuts else OverPopulation.of(population)
    places = np.union1d(population.mean + population.variance**0.5 * _COMPARED_AT, cuts)
    expected, information = model.expected_and_information(model.every_item[None], places[:, None])
    return Specification(
        bank=bank,
        blueprint=blueprint,
        goal=goal,
        n_forms=n_forms,
        least=blueprint.least[EVERYTHING],
        most=blueprint.most,
        enemies=blueprint.pairs,
        anchors=np.isin(bank.names, anchors),
        overlap=overlap,
        score_tolerance=score_tolerance,
        information_tolerance=information_tolerance,
        cuts=np.array(cuts, float),
        places=places,
        at_goal=model.information(model.every_item[None], goal.measures[:, None]),
        information=information,
        expected=np.vstack([expected, model.categories.top]) + model.categories.lowest,
    )
