"""Choosing the next item and deciding to stop, for any number of tests at once."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ogive.adaptive import look_ahead
from ogive.adaptive.blueprint import Blueprint, Requirements
from ogive.adaptive.blueprint_solver import BlueprintSolver
from ogive.adaptive.design import AnyBank, Design
from ogive.adaptive.exposure import EVERY_ROW, Exposure, last_served
from ogive.adaptive.field_test import FieldTest, ItemCodes
from ogive.adaptive.paths import NO_ITEM, Paths, best_few, best_open
from ogive.adaptive.rules import at_random, selection_index
from ogive.adaptive.trait import Trait
from ogive.core.advice import option
from ogive.core.errors import InputError
from ogive.numerics.arrays import Flags, Floats, Ints
from ogive.numerics.random_numbers import Keys

STOPPED_BY_CAP = "exposure cap allows no more"
# The three reasons from "bank exhausted" on must stay together, and in this order.
STOP_REASONS = (
    "",
    "profile probability",
    "every skill decided",
    "standard error",
    "decided at the cut",
    "fixed length",
    "maximum length",
    "bank exhausted",
    "blueprint allows no more",
    STOPPED_BY_CAP,
)
# Blocks of rows whose indices stay in the processor's cache.
_BLOCK_VALUES = 1 << 16


@dataclass(frozen=True, eq=False)
class Step:
    """What happens next in each row: an item, or the end of the test.

    Attributes:
        items: (rows,) NO_ITEM where the test ends.
        reasons: (rows,) positions in STOP_REASONS.
        overexposed: (rows,) the item was at its cap.
    """

    items: Ints
    reasons: Ints
    overexposed: Flags


class Engine:
    """A bank's trait, a design and a blueprint. It keeps nothing about any examinee.

    Attributes:
        field_test: What fills the design's unscored slots. No step of the engine depends on it.
        item_names: The bank's, and then those of any new items in the field test.
    """

    def __init__(
        self,
        trait: Trait[Any],
        design: Design,
        required: Requirements | None = None,
        on_trial: ItemCodes | None = None,
    ) -> None:
        """on_trial: the items for field-test slots, if not just those that the bank marks so."""
        self.trait = trait
        self.bank: AnyBank = trait.bank
        self.design = design = design.checked(len(self.bank.items))
        trait.check_design(design)
        self.required = required = required or Requirements()
        self.states = self.trait.states(design)
        self.n_usable = int(self.states.usable.sum())
        shortest = min(design.shortest, self.n_usable)
        if (design.max_exposure or 1) * self.n_usable < shortest - 1e-9:
            raise InputError(
                f"With {self.n_usable:,} items and tests of {shortest}, the average item goes to "
                f"{shortest / self.n_usable:.3g} of the examinees, so {option('max_exposure')} "
                f"{design.max_exposure:g} cannot hold. Raise it, shorten the test, or add items."
            )
        on_trial = trait.field_test_codes() if on_trial is None else on_trial
        self.field_test = FieldTest.of(design, on_trial, self.n_usable)
        self.item_names = tuple(dict.fromkeys([*self.bank.names, *on_trial]))
        if design.cover_skills:
            cover = self.trait.cover_constraints()
            required = replace(required, constraints=[*required.constraints, *cover])
        self.solver = None
        if required:
            blueprint = Blueprint(required, self.states.usable, design.shortest, design.longest)
            self.solver = BlueprintSolver(blueprint)

    def for_priors(self, priors: Floats | None) -> Self:
        """An engine whose states serve these examinees' own priors."""
        if priors is None or not self.trait.states_depend_on_priors:
            return self
        other = copy(self)
        other.states = self.trait.states(self.design, priors)
        return other

    def without_stopping(self, longest: int) -> Self:
        """An engine whose tests go on to this length wherever they can."""
        other = copy(self)
        other.design = replace(
            self.design, stop_probability=None, stop_decided=None, stop_se=None, max_length=longest
        )
        return other

    def start(self, keys: Keys, priors: Floats | None = None, barred: Flags | None = None) -> Paths:
        states, nothing = self.states, np.zeros((0, len(keys)), np.intp)
        logs = (
            np.broadcast_to(states.log_prior, (len(keys), len(states.log_prior)))
            if priors is None
            else states.own_log_priors(priors)
        )
        return Paths(
            logs=logs,
            items=nothing,
            scores=nothing,
            position_keys=keys,
            keys=keys,
            began_alike=priors is None and barred is None,
            barred=barred,
        )

    def planned(self, paths: Paths) -> Paths:
        """The paths with the forms that a blueprint needs before `step`."""
        if self.solver is None or paths.forms is not None:
            return paths
        forms, least = self.solver.first_forms(paths)
        return replace(paths, forms=forms, least=least)

    def step(self, paths: Paths, exposure: Exposure | None = None) -> Step:
        """What happens next in each row. It updates the rows' forms and the exposure."""
        reasons = self.stop_reasons(paths)
        items, overexposed = np.full(len(paths), NO_ITEM), np.zeros(len(paths), bool)
        if not (going := reasons == 0).any():
            return Step(items, reasons, overexposed)
        rest = paths if going.all() else paths.take(going)
        items[going], overexposed[going] = self._choose(rest, exposure)
        if paths.forms is not None and rest.forms is not None:
            paths.forms[going] = rest.forms
        if (stuck := going & (items == NO_ITEM)).any():
            some = paths.take(stuck)
            left = some.close(np.zeros((len(some), len(self.states.names))), self.states.usable)
            causes = (left.max(axis=1) == 0).astype(int) + overexposed[stuck]
            reasons[stuck], overexposed[stuck] = (
                STOP_REASONS.index("bank exhausted") + causes,
                False,
            )
        return Step(items, reasons, overexposed)

    def stop_reasons(self, paths: Paths) -> Ints:
        design, reasons = self.design, np.zeros(len(paths), np.int8)
        if paths.answered >= self.n_usable:
            reasons[:] = STOP_REASONS.index("bank exhausted")
        if paths.answered >= design.longest:
            reasons[:] = STOP_REASONS.index("fixed length" if design.length else "maximum length")
        if design.has_stopping_rule and (allowed := self._may_stop(paths)).any():
            for reason, met in self.states.rules_met(
                paths.posterior, paths.items, paths.scores
            ).items():
                reasons[met & allowed] = STOP_REASONS.index(reason)
        return reasons

    def _may_stop(self, paths: Paths) -> Flags:
        if paths.answered < self.design.shortest or not self.solver or paths.least is None:
            return np.full(len(paths), paths.answered >= self.design.shortest)
        blueprint = self.solver.blueprint
        return np.asarray((blueprint.used(paths.items) >= paths.least).all(axis=1))

    def priorities(self, paths: Paths) -> Floats:
        """(rows, items): each row's order of preference, -inf for what it cannot be offered."""
        design, states = self.design, self.states
        index = selection_index(design.rule, states, paths)
        if design.progressive:
            top = paths.close(index.copy(), states.usable).max(axis=1, keepdims=True).clip(1e-9)
            share = paths.answered / max(design.longest - 1, 1)
            index = share * index + (1 - share) * top * at_random(states, paths, 1)
        if self.solver and paths.least is not None:
            blueprint = self.solver.blueprint
            used = blueprint.used(paths.items)
            index *= blueprint.weights(used, paths.least, paths.answered)
            hopeless = blueprint.hopeless(used, paths.least, paths.answered)
            if (clashes := blueprint.clashes(paths.items)) is not None:
                hopeless |= clashes[:, :-1] > 0
            np.putmask(index, hopeless, -np.inf)
        paths.close(index, states.usable)
        if design.rule == "look-ahead":
            rows, items = best_few(index, look_ahead.SHORTLIST)
            shared = not (design.is_random or design.max_exposure or paths.barred is not None)
            depth = look_ahead.horizon(states, paths.answered, shared)
            merits = look_ahead.final_merit(states, paths, rows, items, depth)
            index /= 1 + index.max(axis=1, keepdims=True).clip(0)
            # Above all the rest. The index settles equal merits.
            index[rows, items] = 1 + 1000 * merits + 1e-3 * index[rows, items]
        if (design.randomesque or 1) > 1:
            rows, items = best_few(index, design.randomesque or 1)
            index[rows, items] = (1 + index.max(axis=1)[rows]) * (
                1 + at_random(states, paths, 2)[rows, items]
            )
        return index

    def _choose(self, paths: Paths, exposure: Exposure | None) -> tuple[Ints, Flags | bool]:
        if self.solver is None and exposure is None:
            return np.concatenate(
                [best_open(self.priorities(b)) for b in self._blocks(paths)]
            ), False
        # Under a cap each examinee needs a row, but those with the same answers rank items alike.
        distinct, of_row = paths, np.arange(len(paths))
        if exposure and paths.began_alike and not self.design.is_random:
            _, first, of_row, _ = np.unique_all(paths.position_keys - paths.keys)
            distinct = paths.take(first)
        priorities = np.concatenate([self.priorities(block) for block in self._blocks(distinct)])
        return self._allot(paths, priorities, of_row, exposure)

    def _blocks(self, paths: Paths) -> Iterator[Paths]:
        size = max(_BLOCK_VALUES // max(len(self.states.names), paths.logs.shape[1] // 4), 1)
        for first in range(0, len(paths), size):
            yield paths if len(paths) <= size else paths.take(slice(first, first + size))

    def _allot(
        self, paths: Paths, priorities: Floats, of_row: Ints, exposure: Exposure | None
    ) -> tuple[Ints, Flags]:
        """Each row in turn takes its best item that is under the cap and leaves a way to finish."""
        wanted, every_row = np.full(len(paths), NO_ITEM), np.arange(len(paths))
        forms = None if paths.forms is None else paths.forms.copy()

        def settle(rows: Ints, preferences: Floats) -> None:
            while len(rows):
                wanted[rows] = items = best_open(preferences)
                if self.solver is None or forms is None:
                    return
                trying = np.flatnonzero(items != NO_ITEM)
                found, works = self.solver.with_next(paths, rows[trying], items[trying])
                forms[rows[trying[works]]] = found[works]
                rows, preferences = rows[trying[~works]], preferences[trying[~works]]
                alike = self.solver.kinds == self.solver.kinds[wanted[rows], None]
                preferences[alike] = -np.inf
                priorities[of_row[rows]] = np.where(alike, -np.inf, priorities[of_row[rows]])

        overexposed = np.zeros(len(paths), bool)
        if exposure is None:
            settle(every_row, priorities)
        else:
            room = exposure.room(self.design.max_exposure or 1)
            last, rows = np.where(room > 0, EVERY_ROW, -1), every_row
            while len(rows):  # a row that an earlier one displaces chooses again
                preferences = priorities[of_row[rows]]
                capped = np.flatnonzero(last < rows[-1])
                preferences[:, capped] += np.where(rows[:, None] > last[capped], -np.inf, 0)
                settle(rows, preferences)
                last_served(wanted, room, last)
                rows = np.flatnonzero((every_row > last[wanted]) & (wanted != NO_ITEM))
            exposure.counts += np.bincount(wanted + 1, minlength=len(room) + 1)[1:]
            # The minimum length and the blueprint outrank the cap; the least used item bears that.
            is_long_enough = paths.answered >= self.design.length_before_cap(self.n_usable)
            may_stop = self._may_stop(paths) & is_long_enough
            for row in np.flatnonzero(wanted == NO_ITEM)[:, None]:
                ranking = priorities[of_row[row]]
                settle(
                    row,
                    ranking / (2 * ranking.max(initial=1e-300))
                    - (exposure.counts - exposure.counts.min()),
                )
                overexposed[row] = wanted[row] != NO_ITEM
                wanted[row[may_stop[row]]] = NO_ITEM
                exposure.counts[wanted[row]] += wanted[row] != NO_ITEM
        if paths.forms is not None and forms is not None:
            paths.forms[:] = forms
        return wanted, overexposed
