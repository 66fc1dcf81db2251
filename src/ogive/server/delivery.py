"""Which item follows a sitting's answers, and what they come to. Nothing here is stored."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ogive.adaptive.design import Design
from ogive.adaptive.engine import Engine
from ogive.adaptive.exposure import Exposure
from ogive.adaptive.live import AdaptiveTest, Sitting
from ogive.api.adaptive import simulate
from ogive.chance import uniform
from ogive.data.questions import EXTERNAL, RATING, Question
from ogive.diagnosis.bank import SkillBank
from ogive.errors import InputError, counted, refuse_options
from ogive.formats.question_tables import offered_codes
from ogive.server.material import Material
from ogive.server.schemas import LONGEST_TEST, Settings

# Each item with its score, or None if it has none.
Scores: TypeAlias = tuple[tuple[str, int | None], ...]

EXAMINEES = 2000
_REMEMBERED_ANSWERS = 100_000
_SHOWN_FIGURES = (
    "mean_length",
    "pattern_recovery",
    "attribute_recovery",
    "rmse",
    "reliability",
    "cut_accuracy",
)


class Next(NamedTuple):
    item: str | None
    stop_reason: str | None


def _plain(figures: Mapping[Any, Any]) -> dict[str, Any]:
    """As JSON can hold them."""
    return {
        name: None if isinstance(value, float) and math.isnan(value) else value
        for name, value in figures.items()
    }


class Delivery(ABC):
    """longest: the most items that a sitting can have. capped: it needs the test's `Exposure`."""

    longest: int
    is_fixed_length = True
    capped = False
    skills: tuple[str, ...] = ()

    def __init__(self, material: Material, settings: Settings) -> None:
        self.material, self.settings = material, settings
        self.questions = {question.name: question for question in material.questions}
        self.has_content = material.questions[0].type != EXTERNAL

    def score_of_skip(self, question: Question) -> int | None:
        # An item that is marked elsewhere may be a rating if it has more than two scores.
        unclear = question.type == EXTERNAL and question.highest - question.lowest > 1
        skips = self.settings.skips or ("missing" if unclear else "wrong")
        is_rating = question.type == RATING or question.name in getattr(
            self.material.bank, "reversed", ()
        )
        return None if is_rating or skips == "missing" else question.lowest

    @abstractmethod
    def after(self, seed: int, scores: Scores, exposure: Exposure | None) -> Next:
        """It counts the item in `exposure`."""

    @abstractmethod
    def result(self, scores: Scores) -> dict[str, Any]: ...

    @abstractmethod
    def replay(self, seed: int, scores: Scores, last: Next) -> dict[str, Any]:
        """Choose every item again; raise `InputError` if the record departs from that."""

    @abstractmethod
    def accuracy(self) -> dict[str, Any]: ...

    @abstractmethod
    def in_words(self) -> str: ...


class Form(Delivery):
    """With no calibration yet: the items in their order, or in one of each learner's own."""

    def __init__(self, material: Material, settings: Settings) -> None:
        super().__init__(material, settings)
        options, self._names = settings.design_options(), list(self.questions)
        self.longest = min(options.pop("length", LONGEST_TEST), len(self._names))
        refuse_options("a test without a bank", **options)

    def after(self, seed: int, scores: Scores, exposure: Exposure | None) -> Next:
        if (position := len(scores)) >= self.longest:
            return Next(None, "fixed length")
        if self.settings.order == "random":
            draws = uniform(np.array([seed], np.uint64), np.arange(len(self._names)))
            position = int(np.argpartition(draws, position)[position])
        return Next(self._names[position], None)

    def result(self, scores: Scores) -> dict[str, Any]:
        given = {name: score for name, score in scores if score is not None}
        return {
            "raw_score": sum(given.values()),
            "max_score": sum(self.questions[name].highest for name in given),
        }

    def replay(self, seed: int, scores: Scores, last: Next) -> dict[str, Any]:
        chosen = [self.after(seed, scores[:n], None).item for n in range(len(scores) + 1)]
        if chosen != [*(name for name, _ in scores), last.item]:
            raise InputError("The record has other items than this form gives.")
        return {}

    def accuracy(self) -> dict[str, Any]:
        return {}

    def in_words(self) -> str:
        order = "drawn at random" if self.settings.order == "random" else "in a fixed order"
        return f"{counted(self.longest, 'item')} {order}"


class Adaptive(Delivery):
    def __init__(self, material: Material, settings: Settings) -> None:
        super().__init__(material, settings)
        refuse_options("an adaptive test", order=settings.order)
        bank = material.bank
        assert bank is not None
        # Skips are scored before the engine sees them, as ratings and keyed items differ in that.
        self.options: dict[str, Any] = settings.design_options() | {"skips": "missing"}
        if isinstance(bank, SkillBank):
            self.skills, self.options = bank.skills, {"cover_skills": True} | self.options
        self.test = AdaptiveTest(Engine(bank, Design(**self.options), material.required))
        design, self._codes = self.test.design, offered_codes(bank)
        self.longest, self.is_fixed_length = (
            min(design.longest, len(self.questions)),
            bool(design.length),
        )
        self.capped, self._lock = bool(design.max_exposure), threading.Lock()
        # A class gives the same few runs of answers again and again.
        remember = lru_cache(_REMEMBERED_ANSWERS // self.longest)
        self._known_next, self._known_result = remember(self._next), remember(self._result)

    def _calibrated(self, scores: Scores) -> Scores:
        """A rating that the bank's sample never gave counts as the nearest that it did."""
        return tuple(
            (name, own if own is None else sorted((*self._codes[name], own))[1])
            for name, own in scores
        )

    def _sitting(self, seed: int, scores: Scores, exposure: Exposure | None = None) -> Sitting:
        test = self.test.counting_in(exposure)
        return test.resume(test.state_of(seed, self._calibrated(scores)))

    def _next(self, seed: int, scores: Scores, exposure: Exposure | None = None) -> Next:
        with self._lock:
            sitting = self._sitting(seed, scores, exposure)
            return Next(sitting.next_item(), sitting.stop_reason)

    def after(self, seed: int, scores: Scores, exposure: Exposure | None) -> Next:
        if exposure or self.test.design.is_random:
            return self._next(seed, scores, exposure)
        return self._known_next(0, scores)

    def _result(self, scores: Scores) -> dict[str, Any]:
        with self._lock:
            return _plain(self._sitting(0, scores).standing())

    def result(self, scores: Scores) -> dict[str, Any]:
        return self._known_result(scores)

    def replay(self, seed: int, scores: Scores, last: Next) -> dict[str, Any]:
        state = self.test.state_of(seed, self._calibrated(scores), *last)
        with self._lock:
            self.test.replay(state)
        return {"design": self.options, "state": state}

    def accuracy(self) -> dict[str, Any]:
        found = simulate(self.test, examinees=EXAMINEES, seed=0)
        figures = {name: found.summary[name] for name in _SHOWN_FIGURES if name in found.summary}
        skills = (
            [] if found.skills is None else found.skills.drop(columns="rule").to_dict("records")
        )
        return _plain(figures) | {
            "skills": [_plain(row) for row in skills],
            "notes": found.notes,
            "left_out": list(self.material.left_out),
        }

    def in_words(self) -> str:
        return self.test.design.in_words()


def delivery_of(material: Material, settings: Settings) -> Delivery:
    return (Form if material.bank is None else Adaptive)(material, settings)
