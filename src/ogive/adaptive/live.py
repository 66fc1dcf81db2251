"""A test given one item at a time. To the engine, it is a batch of one."""

import secrets
import threading
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from copy import copy
from dataclasses import asdict, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from ogive.adaptive.blueprint import WITHOUT_COVER
from ogive.adaptive.engine import STOP_REASONS, STOPPED_BY_CAP, Engine
from ogive.adaptive.exposure import Exposure
from ogive.adaptive.paths import NO_ANSWER, NO_ITEM
from ogive.adaptive.priors import prior_values
from ogive.adaptive.sitting_result import SittingResult
from ogive.adaptive.stored_states import STATE_VERSION, TestContent
from ogive.core.errors import InputError, counted, listing
from ogive.data.naming import match_names
from ogive.numerics.random_numbers import settled_seed

# The only ending that does not follow from a sitting's own answers.
_BY_CAP = STOP_REASONS.index(STOPPED_BY_CAP)


class AdaptiveTest:
    """A test for real examinees. Its sittings share nothing but `exposure`, under a cap."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.bank, self.design = engine, engine.bank, engine.design
        self.names = engine.item_names
        self.positions = {name: i for i, name in enumerate(self.names)}
        self.on_trial = engine.field_test.codes if engine.field_test else {}
        self.exposure = (
            Exposure(0, np.zeros(len(self.bank.names), int)) if self.design.max_exposure else None
        )
        self.lock, self.exposure_id = threading.Lock(), secrets.token_hex(4)

    def __repr__(self) -> str:
        return f"AdaptiveTest({self.design.rule}; {self.design.in_words()}; {self.bank!r})"

    def _content(self) -> TestContent:
        return TestContent(
            bank=self.engine.trait.content(),
            options=asdict(self.design),
            skips_are_wrong=[self.skip_is_wrong(item) for item in range(len(self.bank.names))],
            required=self.engine.required,
            on_trial=list(self.on_trial.items()),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash that changes with anything that could change a sitting."""
        return self._content().fingerprint()

    @cached_property
    def _version_1_fingerprints(self) -> set[str]:
        return self._content().version_1_fingerprints()

    def _is_test_of(self, state: Mapping[str, Any]) -> bool:
        if state["version"] == 1:
            return state["test"] in self._version_1_fingerprints
        return bool(state["version"] == STATE_VERSION and state["test"] == self.fingerprint)

    def skip_is_wrong(self, item: int) -> bool:
        """Whether a skip scores 0 on this item. Otherwise it counts as missing."""
        if self.design.skips:
            return self.design.skips == "wrong"
        return not self.engine.trait.may_be_rating(item)

    def start(
        self,
        *,
        prior: Mapping[str, float] | None = None,
        seen: Iterable[str] | str | None = None,
        seed: int | None = None,
    ) -> Sitting:
        """Begin one examinee's test.

        Args:
            prior: {skill: probability} or {"measure": x, "se": y}, in place of the design's.
            seen: Items that this examinee must not be offered.
            seed: For a design with random selection. The state records one that was drawn.
        """
        if isinstance(seen, str):
            seen = [seen]
        sitting = self._begin(prior, () if seen is None else seen, seed)
        if self.exposure:
            with self.lock:
                self.exposure.started += 1
        return sitting

    def _begin(
        self, prior: Mapping[str, float] | None, seen: Iterable[str], seed: int | None
    ) -> Sitting:
        values = None if prior is None else prior_values(self.engine.trait, prior)
        sitting = Sitting(self, values, self.named(seen), settled_seed(seed))
        if sitting.seen and sitting.lacks_blueprint():
            raise InputError("Without the items already seen, no test can meet the blueprint.")
        return sitting

    def counting_in(self, exposure: Exposure | None) -> Self:
        """This test with counts that are kept elsewhere, as several processes need."""
        other = copy(self)
        other.exposure, other.fingerprint = exposure, self.fingerprint
        return other

    def state_of(
        self,
        seed: int,
        answers: Iterable[tuple[str, int | None]],
        offered: str | None = None,
        stop_reason: str | None = None,
        **optional: Any,
    ) -> dict[str, Any]:
        """The state of a sitting that is counted in this test's exposure."""
        optional["counted_in"] = self.exposure_id if self.exposure else None
        optional["stopped_by_cap"] = stop_reason == STOPPED_BY_CAP
        return {
            "version": STATE_VERSION,
            "test": self.fingerprint,
            "seed": seed,
            **{name: value for name, value in optional.items() if value},
            "answers": [list(answer) for answer in answers],
            "offered": offered,
        }

    def named(self, items: Iterable[str]) -> list[str]:
        """These items' names in the bank's spelling."""
        names = list(dict.fromkeys(map(str, items)))
        found = match_names(names, self.names) if names else {}
        if unknown := [name for name in names if name not in found]:
            raise InputError(f"The bank has no item {listing(unknown)}.", items=unknown)
        return [found[name] for name in names]

    def resume(self, state: Mapping[str, Any]) -> Sitting:
        """Carry on from `Sitting.state()`, in this process or another."""
        sitting = self._restore(state, replaying=False)
        if self.exposure and state.get("counted_in") != self.exposure_id:  # it began elsewhere
            offered = [name for name, _ in sitting.answers] + [state["offered"]]
            offered = [name for name in offered if name not in self.on_trial]
            with self.lock:
                self.exposure.started += 1
                self.exposure.counts[[self.positions[name] for name in offered if name]] += 1
        return sitting

    def replay(self, state: Mapping[str, Any]) -> Sitting:
        """Like `resume`, but choose every item again, and refuse a record that departs from that.

        Under an exposure cap the choices depended on other sittings, and are taken as recorded.
        """
        return self._restore(state, replaying=not self.exposure)

    def _restore(self, state: Mapping[str, Any], replaying: bool) -> Sitting:
        try:
            if not self._is_test_of(state):
                raise InputError(
                    "This state is from a test with another bank, design or blueprint."
                )
            sitting = self._begin(state.get("prior"), state.get("seen", ()), state["seed"])
            for name, code in state["answers"]:
                sitting.restore_offer(name, replaying)
                if code is None:
                    sitting.skip()
                else:
                    sitting.answer(code)
            if state["offered"] is not None:
                sitting.restore_offer(state["offered"], replaying)
            if state.get("stopped_by_cap") and self.exposure:
                sitting.restore_stop_by_cap()
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"This is not the state of a sitting ({error!r}).") from None
        return sitting


class Sitting:
    """One examinee's test. `answers` lists each item with its score, or None if it was skipped.

    Field-test items are among them, in their turn.
    """

    def __init__(
        self, test: AdaptiveTest, prior: dict[str, float] | None, seen: list[str], seed: int
    ) -> None:
        self.test, self.prior, self.seen, self.seed = test, prior, seen, seed
        self.answers: list[tuple[str, int | None]] = []
        self.overexposed: list[str] = []
        self._offered: int | None = None
        self._reason = 0
        priors = None
        if prior is not None:
            trait = test.engine.trait
            row = [prior.get(name, np.nan) for name in trait.prior_columns]
            priors = trait.checked_priors(np.array([row]))
        self._engine = test.engine.for_priors(priors)
        barred = np.isin(test.bank.names, seen)[None] if seen else None
        self._paths = self._engine.start(np.array([seed], np.uint64), priors, barred)
        self._slots = self._drawn_slots()

    def _drawn_slots(self) -> list[tuple[int, int]]:
        """Each field-test item still to come, and how many scored items come before it."""
        if (field_test := self._engine.field_test) is None:
            return []
        barred = np.isin(field_test.names, self.seen)[None] if self.seen else None
        (items,), (after,) = field_test.drawn(np.array([self.seed], np.uint64), barred)
        return [
            (self.test.positions[field_test.names[item]], scored)
            for item, scored in zip(items.tolist(), after.tolist(), strict=True)
            if item != NO_ITEM
        ]

    def __repr__(self) -> str:
        return f"Sitting({counted(len(self.answers), 'answer')}; {self.stop_reason or 'under way'})"

    def lacks_blueprint(self) -> bool:
        self._paths = self._engine.planned(self._paths)
        solver, least = self._engine.solver, self._paths.least
        if not self._engine.required or solver is None or least is None:
            return False
        return bool((least < solver.blueprint.least[WITHOUT_COVER]).any())

    def next_item(self) -> str | None:
        """The item to show, or None if the test is over. It stays the same until it is answered."""
        is_slot_due = bool(self._slots) and self._slots[0][1] <= self._paths.answered
        if self._offered is None and not self._reason and not is_slot_due:
            self._paths, exposure = self._engine.planned(self._paths), self.test.exposure
            with self.test.lock if exposure else nullcontext():
                step = self._engine.step(self._paths, exposure)
            self._reason = int(step.reasons[0])
            self._offered = None if step.items[0] == NO_ITEM else int(step.items[0])
            self.overexposed += [self.test.bank.names[i] for i in step.items[step.overexposed]]
        if self._offered is None and self._slots:
            self._offered = self._slots[0][0]
        return None if self._offered is None else self.test.names[self._offered]

    def restore_offer(self, name: str, choose_again: bool) -> None:
        paths, item = self._paths, self.test.positions[name]
        if choose_again and (chosen := self.next_item()) != name:
            raise InputError(
                f"The record has {name} as item {len(self.answers) + 1}, but the test "
                f"{'has ended' if chosen is None else f'chooses {chosen}'}."
            )
        if name in self.test.on_trial:
            if not self._slots or self._slots[0][0] != item:
                raise InputError(f"The record has {name}, which is not the next field-test item.")
            self._offered = item
            return
        if item in paths.items or paths.answered >= self.test.design.longest:
            raise InputError(f"The record repeats {name}, or is longer than the test.")
        if not choose_again:
            self._offered, self._paths = item, replace(paths, forms=None, least=None)

    def restore_stop_by_cap(self) -> None:
        self._reason = _BY_CAP

    def answer(self, score: int, item: str | None = None) -> None:
        """Record the score on the item that was offered, in the codes of the calibration data.

        Naming the item guards against an answer that arrives twice, or late.
        """
        offered = self._awaiting(item)
        if not isinstance(score, Real | np.bool_) or float(score) % 1 != 0:
            raise InputError(
                f"A score is a whole number, not {score!r}. For no answer, call skip()."
            )
        name, code = self.test.names[offered], int(score)
        if name in self.test.on_trial:
            lowest, highest = self.test.on_trial[name]
            if not lowest <= code <= highest:
                raise InputError(f"Item {name} is scored {lowest} to {highest}, not {code}.")
            self._fill_slot(name, code)
        else:
            self._record(offered, self._engine.states.score_of(offered, code), code)

    def skip(self, item: str | None = None) -> None:
        """Pass over the item. It counts towards the length, and is not offered again."""
        offered = self._awaiting(item)
        if (name := self.test.names[offered]) in self.test.on_trial:
            self._fill_slot(name, None)
        else:
            self._record(offered, 0 if self.test.skip_is_wrong(offered) else NO_ANSWER, None)

    def _awaiting(self, item: str | None) -> int:
        if self._offered is None:
            raise InputError(
                "The test is over."
                if self._reason and not self._slots
                else "No item awaits an answer. Call next_item() first."
            )
        if item is not None and item != (name := self.test.names[self._offered]):
            raise InputError(f"The item that awaits an answer is {name}, not {item}.")
        return self._offered

    def _record(self, item: int, score: int, code: int | None) -> None:
        self._paths = self._paths.extended(
            self._engine.states, slice(None), np.array([item]), np.array([score])
        )
        self.answers.append((self.test.bank.names[item], code))
        self._offered = None

    def _fill_slot(self, name: str, code: int | None) -> None:
        self.answers.append((name, code))
        del self._slots[0]
        self._offered = None

    @property
    def stop_reason(self) -> str | None:
        """Why the test ended; None while it goes on."""
        if self._slots:
            return None
        if self._offered is None and not self._reason:  # without offering, or counting, an item
            self._paths = self._engine.planned(self._paths)
            self._reason = int(self._engine.step(self._paths.take(np.zeros(1, int))).reasons[0])
        return STOP_REASONS[self._reason] or None

    def state(self) -> dict[str, Any]:
        """All that `resume` and `replay` need, as plain values for JSON."""
        offered = None if self._offered is None else self.test.names[self._offered]
        given = {"prior": self.prior and dict(self.prior), "seen": list(self.seen)}
        return self.test.state_of(
            self.seed, self.answers, offered, STOP_REASONS[self._reason], **given
        )

    def standing(self) -> dict[str, Any]:
        """The profile and verdicts, or the measure, from the answers so far."""
        states, paths = self._engine.states, self._paths
        outcome = states.outcome(paths.posterior, paths.items, paths.scores)
        return {
            name: column[0].item() if isinstance(column, np.ndarray) else column[0]
            for name, column in states.columns([outcome], np.zeros(1, int)).items()
        }

    def result(self) -> SittingResult:
        """Where the examinee stands now, whether or not the test is over."""
        notes = []
        if self.overexposed:
            notes.append(
                "Offered beyond the exposure cap, as nothing else would do: "
                f"{listing(self.overexposed)}."
            )
        summary = {
            "length": self._paths.answered,
            "stop_reason": self.stop_reason,
            **self.standing(),
            "notes": notes,
        }
        if on_trial := self.test.on_trial:
            summary["field_test_items"] = [name for name, _ in self.answers if name in on_trial]
        return SittingResult(summary, tuple(self.answers), self._engine.trait.skills)
