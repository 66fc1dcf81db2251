"""One stored sitting, and what follows from it."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from sqlalchemy import Row

from ogive.adaptive.exposure import Exposure
from ogive.server.delivery.amendments import Marking
from ogive.server.delivery.deliveries import Course, Delivery, Next, Scores
from ogive.server.delivery.timing import OUT_OF_TIME, Timing, clock_of_test
from ogive.server.entry.codes import as_shown
from ogive.server.schemas import Item, SittingView
from ogive.server.storage.catalogue import OPEN


class Given(NamedTuple):
    """One stored answer. Its `response` is None if the item was skipped, or marked elsewhere."""

    item: str
    response: str | None
    score: int | None
    skipped: bool
    time: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    """One learner's sitting.

    Attributes:
        label: The name, made unlike any other in the test.
        code: The learner's personal one, as it is stored.
        visit: How often they have pressed Leave.
        answers: With the scores that they got when they were given, which chose the next items.
        next: What follows the answers. A timed-out sitting keeps its item, for any extra time.
        result: That of a finished sitting, as it was worked out then.
        in_class: Without a calibrated bank: gives the verdicts in the light of the whole class.
    """

    id: str
    test: str
    title: str
    is_open: bool
    name: str
    label: str
    code: str
    visit: int
    timing: Timing
    course: Course
    started: str
    answers: list[Given]
    next: Next
    result: dict[str, Any] | None
    delivery: Delivery
    marking: Marking
    in_class: Callable[[Scores], dict[str, Any]] | None = None

    @classmethod
    def of(cls, row: Row[Any], delivery: Delivery, marking: Marking) -> Self:
        return cls(
            id=row.id,
            test=row.test,
            title=row.title,
            is_open=row.status == OPEN,
            name=row.name,
            label=row.label,
            code=row.code,
            visit=row.visit,
            timing=Timing(
                now=clock_of_test(row.closed_seconds, row.closed_at),
                started=row.clock_started,
                answered=row.clock_answered,
                minutes=delivery.settings.minutes,
                extra_minutes=row.extra_minutes,
            ),
            course=Course(row.seed, tuple(json.loads(row.barred)) if row.barred else ()),
            started=row.started,
            answers=[Given(*fields) for fields in json.loads(row.answers)],
            next=Next(row.offered, row.stop_reason),
            result=json.loads(row.result or "null"),
            delivery=delivery,
            marking=marking,
        )

    @property
    def path(self) -> Scores:
        """The items with their first scores. No amendment changes it, so a sitting replays."""
        return tuple((given.item, given.score) for given in self.answers)

    @cached_property
    def marked(self) -> list[Given]:
        """The answers with the scores that count now."""
        if not self.marking.amendments:
            return self.answers
        score = self.marking.score
        return [
            given._replace(score=score(self.id, given.item, given.response, given.score))
            for given in self.answers
        ]

    @property
    def scores(self) -> Scores:
        return tuple((given.item, given.score) for given in self.marked)

    @property
    def personal_code(self) -> str:
        return as_shown(self.code)

    @property
    def is_timed_out(self) -> bool:
        return self.next.item is not None and self.timing.is_up

    @property
    def stop_reason(self) -> str | None:
        return OUT_OF_TIME if self.is_timed_out else self.next.stop_reason

    @property
    def status(self) -> str:
        if self.next.item is None or self.is_timed_out:
            return "finished"
        return "under way" if self.is_open else "closed"

    @property
    def seconds_left(self) -> int | None:
        if self.timing.minutes is None or self.status == "finished":
            return None
        return math.ceil(self.timing.deadline - self.timing.now)

    def standing(self) -> dict[str, Any]:
        """The sitting's result so far, with the class's verdicts if it has any."""
        standing = self._standing_alone()
        if standing and self.in_class:
            return standing | self.in_class(self.scores)
        return standing

    def _standing_alone(self) -> dict[str, Any]:
        """The result from this sitting alone.

        It is empty before any answer, since the prior says nothing of this learner.
        """
        scores_nothing = self.is_timed_out and not self.delivery.is_adaptive
        counting = (given for given in self.marked if given.item not in self.delivery.unscored)
        if all(given.score is None for given in counting) and not scores_nothing:
            return {}
        if self.result and not self.marking.amendments:
            return self.result
        return self._worked_out()

    def _worked_out(self) -> dict[str, Any]:
        return self.delivery.result(self.course, self.scores, self.marking.dropped)

    def is_marked_by_old_rules(self) -> bool:
        """Whether today's rules give it another score than an earlier release stored."""
        for item, response, score, *_ in self.marked:
            if response is None or score is None or (self.id, item) in self.marking.overrides:
                continue
            if self.marking.mark(item, response) != score:
                return True
        return self.delivery.has_opinions and self._standing_alone() not in ({}, self._worked_out())

    def view(self, for_teacher: bool) -> SittingView:
        item, may_see = None, for_teacher or self.delivery.settings.show_results
        status = self.status
        if self.next.item is not None and status == "under way":
            question = self.delivery.questions[self.next.item]
            item = Item.model_construct(
                position=len(self.answers) + 1,
                type=question.type,
                text=question.text,
                options=question.lettered,
                name=question.name if for_teacher else None,
            )
        result = self.standing() if may_see and status == "finished" else None
        return SittingView.model_construct(
            id=self.id,
            name=self.name,
            status=status,
            answered=len(self.answers),
            item=item,
            result=result,
            seconds_left=self.seconds_left,
            is_timed_out=self.is_timed_out,
        )

    def with_answers(self, answers: list[Given], exposure: Exposure | None) -> Self:
        longer = replace(self, answers=answers)
        course = self.delivery.without(self.marking.dropped, self.course, longer.path)
        longer = replace(
            longer, course=course, next=self.delivery.after(course, longer.path, exposure)
        )
        return longer if longer.next.item else replace(longer, result=longer._worked_out())

    def progress(self) -> dict[str, Any]:
        """The columns that an answer changes."""
        return {
            "answered": len(self.answers),
            "answers": json.dumps(self.answers),
            "clock_answered": self.timing.now,
            "barred": json.dumps(self.course.barred) if self.course.barred else None,
            "offered": self.next.item,
            "stop_reason": self.next.stop_reason,
            "result": self.result and json.dumps(self.result),
        }
