"""Which item follows a sitting's answers, and what they come to. Nothing here is stored."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ogive.adaptive.design import AnyBank, Design
from ogive.adaptive.engine import Engine
from ogive.adaptive.exposure import Exposure
from ogive.adaptive.live import AdaptiveTest, Sitting
from ogive.adaptive.standings import standings
from ogive.api.adaptive import simulate
from ogive.banks.kinds import trait_of
from ogive.core.errors import InputError, counted, refuse_options
from ogive.data.answers.numerals import DecimalMark, infer_decimal_mark
from ogive.data.answers.questions import EXTERNAL, RATING, Question
from ogive.numerics.random_numbers import uniform
from ogive.server.authoring.material import Material
from ogive.server.schemas import LONGEST_TEST, Settings

# Each item with its score, or None if it has none.
type Scores = tuple[tuple[str, int | None], ...]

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
    """What follows a sitting's answers: an item, or else the reason for stopping."""

    item: str | None
    stop_reason: str | None


class Course(NamedTuple):
    """What, besides its answers, decides which items a sitting gets.

    barred: the items that were dropped before it came to them.
    """

    seed: int
    barred: tuple[str, ...] = ()


def without_nan(figures: Mapping[Any, Any]) -> dict[str, Any]:
    """The figures with None for NaN, which JSON cannot hold."""
    return {
        name: None if isinstance(value, float) and math.isnan(value) else value
        for name, value in figures.items()
    }


class Delivery(ABC):
    """A test's way of choosing items and adding up answers.

    Attributes:
        longest: The most items that a sitting can have.
        capped: Whether it needs the test's `Exposure`.
        has_opinions: Whether it has ratings that stay out of the score.
        decimal_mark: The one in force: the settings', or else the one that the items use.
        questions: With the keys that the test opened with; `Marking` has today's.
        unscored: The names of the questions that are in their field test.
    """

    longest: int
    is_fixed_length = True
    capped = False
    has_opinions = False
    is_adaptive = False
    skills: tuple[str, ...] = ()
    unscored: Collection[str] = ()

    def __init__(self, material: Material, settings: Settings) -> None:
        self.material, self.settings = material, settings
        self.decimal_mark: DecimalMark = settings.decimal_mark or infer_decimal_mark(
            text
            for question in material.questions
            for text in (question.text, *question.options, *question.key)
        )
        on_trial = material.on_trial if settings.field_test_slots else ()
        self.questions = {
            question.name: replace(question, decimal_mark=self.decimal_mark)
            for question in (*material.questions, *on_trial)
        }
        self.has_content = material.questions[0].type != EXTERNAL

    @property
    def bank(self) -> AnyBank | None:
        """The bank that the test is pinned to, calibrated or presumed."""
        return self.material.bank or self.material.presumed

    @property
    def length(self) -> int:
        """The number of items that the settings govern."""
        return self.longest

    def score_of_skip(self, question: Question) -> int | None:
        # An item that is marked elsewhere may be a rating if it has more than two scores.
        unclear = question.type == EXTERNAL and question.highest - question.lowest > 1
        skips = self.settings.skips or ("missing" if unclear else "wrong")
        reversed_items = getattr(self.material.bank, "reversed", ())
        is_rating = question.type == RATING or question.name in reversed_items
        return None if is_rating or skips == "missing" else question.lowest

    @abstractmethod
    def without(self, dropped: Collection[str], course: Course, scores: Scores) -> Course:
        """The course from here on, kept clear of the dropped items where it can be."""

    def longest_for(self, course: Course) -> int:
        return self.longest

    @abstractmethod
    def after(self, course: Course, scores: Scores, exposure: Exposure | None) -> Next:
        """Choose what follows these scores, and count the item in `exposure`."""

    @abstractmethod
    def result(self, course: Course, scores: Scores, dropped: Collection[str]) -> dict[str, Any]:
        """What these scores come to. A dropped item's score must be None already."""

    def prepare_results(self, runs: Iterable[Scores]) -> None:  # noqa: B027
        """Work out together the results that will be asked for, where that is quicker."""

    @abstractmethod
    def replay(self, course: Course, scores: Scores, last: Next) -> dict[str, Any]:
        """Choose every item again; raise `InputError` if the record departs from that."""

    @abstractmethod
    def accuracy(self) -> dict[str, Any]: ...

    @abstractmethod
    def in_words(self) -> str: ...


class Form(Delivery):
    """A test without a bank: the items in their order, or in a random one for each learner."""

    def __init__(self, material: Material, settings: Settings) -> None:
        super().__init__(material, settings)
        options, self._names = settings.design_options(), list(self.questions)
        kinds = {question.type == RATING for question in material.questions}
        self.has_opinions = kinds == {True, False}
        self.longest = min(options.pop("length", LONGEST_TEST), len(self._names))
        refuse_options("a test without a bank", **options)
        self._drawn = lru_cache(_REMEMBERED_ANSWERS // self.longest)(self._draw)

    def _draw(self, seed: int) -> list[str]:
        draws = uniform(np.array([seed], np.uint64), np.arange(len(self._names)))
        return [self._names[n] for n in np.argsort(draws)[: self.longest]]

    def items_of(self, course: Course) -> list[str]:
        """A sitting's items, in the order that they are asked."""
        is_random = self.settings.order == "random"
        names = self._drawn(course.seed) if is_random else self._names[: self.longest]
        return [name for name in names if name not in course.barred]

    def without(self, dropped: Collection[str], course: Course, scores: Scores) -> Course:
        ahead = self.items_of(course)[len(scores) :]
        return Course(course.seed, (*course.barred, *(name for name in ahead if name in dropped)))

    def longest_for(self, course: Course) -> int:
        return self.longest - len(course.barred)

    def after(self, course: Course, scores: Scores, exposure: Exposure | None) -> Next:
        ahead = self.items_of(course)[len(scores) :]
        return Next(ahead[0], None) if ahead else Next(None, "fixed length")

    def result(self, course: Course, scores: Scores, dropped: Collection[str]) -> dict[str, Any]:
        """The score and its maximum, towards which items that were not reached count.

        Beside keyed items, ratings are opinions, and have totals of their own.
        """
        given = dict(scores)
        counting = [
            self.questions[name]
            for name in self.items_of(course)
            if name not in dropped and given.get(name, 0) is not None
        ]
        ratings: list[Question] = []
        marked: list[Question] = []
        for question in counting:
            is_opinion = self.has_opinions and question.type == RATING
            (ratings if is_opinion else marked).append(question)
        totals = {
            "raw_score": sum(given.get(question.name) or 0 for question in marked),
            "max_score": sum(question.highest for question in marked),
        }
        if self.has_opinions:
            rated = [question for question in ratings if question.name in given]
            totals["rating_score"] = sum(given[question.name] or 0 for question in rated)
            totals["max_rating_score"] = sum(question.highest for question in rated)
        return totals

    def replay(self, course: Course, scores: Scores, last: Next) -> dict[str, Any]:
        chosen = [*self.items_of(course), None][: len(scores) + 1]
        if chosen != [*(name for name, _ in scores), last.item]:
            raise InputError("The record has other items than this form gives.")
        return {}

    def accuracy(self) -> dict[str, Any]:
        return {}

    def in_words(self) -> str:
        order = "drawn at random" if self.settings.order == "random" else "in a fixed order"
        return f"{counted(self.longest, 'item')} {order}"


class Adaptive(Delivery):
    """A test on a calibrated bank, whose items the adaptive engine chooses."""

    is_adaptive = True

    def __init__(self, material: Material, settings: Settings) -> None:
        super().__init__(material, settings)
        refuse_options("an adaptive test", order=settings.order)
        bank = material.bank
        assert bank is not None
        # Skips are scored before the engine sees them, as ratings and keyed items differ in that.
        self.options: dict[str, Any] = settings.design_options() | {"skips": "missing"}
        trait = trait_of(bank)
        if trait.skills:
            self.skills = trait.skills
            self.options = {"cover_skills": True} | self.options
        on_trial = {
            question.name: (question.lowest, question.highest) for question in material.on_trial
        }
        engine = Engine(trait, Design(**self.options), material.required, on_trial)
        self.test = AdaptiveTest(engine)
        design, self._codes = self.test.design, trait.offered_codes() | on_trial
        self.unscored = self.test.on_trial.keys()
        self.longest = self.length + (design.field_test_slots or 0)
        self.is_fixed_length = bool(design.length)
        self.capped, self._lock = bool(design.max_exposure), threading.Lock()
        # A class gives the same few runs of answers again and again.
        self._known_next = lru_cache(_REMEMBERED_ANSWERS // self.longest)(self._next)
        self._known_results: dict[Scores, dict[str, Any]] = {}

    @property
    def length(self) -> int:
        return min(self.test.design.longest, len(self.material.questions))

    def longest_for(self, course: Course) -> int:
        left = sum(name not in course.barred for name in self.unscored)
        return min(self.longest, self.length + left)

    def _calibrated(self, scores: Scores) -> Scores:
        """The scores, with a rating that the bank's sample never gave as the nearest it did."""
        nearest: list[tuple[str, int | None]] = []
        for name, score in scores:
            if score is not None:
                lowest, highest = self._codes[name]
                score = min(max(score, lowest), highest)
            nearest.append((name, score))
        return tuple(nearest)

    def _sitting(self, course: Course, scores: Scores, exposure: Exposure | None = None) -> Sitting:
        test, seen = self.test.counting_in(exposure), list(course.barred)
        return test.resume(test.state_of(course.seed, self._calibrated(scores), seen=seen))

    def without(self, dropped: Collection[str], course: Course, scores: Scores) -> Course:
        """The course without the dropped items, if the sitting has only just begun.

        Otherwise a replay could not tell from which item on they were barred.
        """
        if scores or not dropped:
            return course
        clear = Course(course.seed, tuple(sorted(dropped)))
        try:
            self._next(clear, ())
        except InputError:  # the blueprint needs them, so they are asked, and do not count
            return course
        return clear

    def _next(self, course: Course, scores: Scores, exposure: Exposure | None = None) -> Next:
        with self._lock:
            sitting = self._sitting(course, scores, exposure)
            return Next(sitting.next_item(), sitting.stop_reason)

    def after(self, course: Course, scores: Scores, exposure: Exposure | None) -> Next:
        if exposure or self.test.design.is_random or self.unscored:
            return self._next(course, scores, exposure)
        return self._known_next(Course(0, course.barred), scores)

    def _results(self, runs: Collection[Scores]) -> list[dict[str, Any]]:
        with self._lock:
            known = self._known_results
            if new := [scores for scores in dict.fromkeys(runs) if scores not in known]:
                if len(known) > _REMEMBERED_ANSWERS // self.longest:
                    known = self._known_results = {
                        scores: known[scores] for scores in runs if scores in known
                    }
                results = standings(self.test, [self._calibrated(scores) for scores in new])
                known.update(zip(new, map(without_nan, results), strict=True))
            return [known[scores] for scores in runs]

    def prepare_results(self, runs: Iterable[Scores]) -> None:
        self._results(list(runs))

    def result(self, course: Course, scores: Scores, dropped: Collection[str]) -> dict[str, Any]:
        return self._results([scores])[0]

    def replay(self, course: Course, scores: Scores, last: Next) -> dict[str, Any]:
        state = self.test.state_of(
            course.seed, self._calibrated(scores), *last, seen=list(course.barred)
        )
        with self._lock:
            self.test.replay(state)
        return {"design": self.options, "state": state}

    def accuracy(self) -> dict[str, Any]:
        simulation = simulate(self.test, examinees=EXAMINEES, seed=0)
        summary, skills = simulation.summary, []
        figures = {name: summary[name] for name in _SHOWN_FIGURES if name in summary}
        if simulation.skills is not None:
            skills = simulation.skills.drop(columns="rule").to_dict("records")
        return without_nan(figures) | {
            "skills": [without_nan(row) for row in skills],
            "notes": simulation.notes,
            "left_out": [name for name in self.material.left_out if name not in self.unscored],
        }

    def in_words(self) -> str:
        return self.test.design.in_words()
