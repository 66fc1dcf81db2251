"""One stored sitting, and what follows from it."""

import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from sqlalchemy import Row

from ogive.adaptive.exposure import Exposure
from ogive.server.catalogue import OPEN
from ogive.server.delivery import Delivery, Next, Scores
from ogive.server.schemas import Item, SittingView


class Given(NamedTuple):
    """response: None if the item was skipped, or marked elsewhere."""

    item: str
    response: str | None
    score: int | None
    skipped: bool
    time: str


@dataclass(frozen=True, eq=False)
class Record:
    """result: that of a finished sitting, as it was worked out then."""

    id: str
    test: str
    title: str
    is_open: bool
    name: str
    seed: int
    started: str
    answers: list[Given]
    next: Next
    result: dict[str, Any] | None
    delivery: Delivery

    @classmethod
    def of(cls, row: Row[Any], delivery: Delivery) -> Self:
        answers = [Given(*own) for own in json.loads(row.answers)]
        following, result = Next(row.offered, row.stop_reason), json.loads(row.result or "null")
        return cls(
            row.id,
            row.test,
            row.title,
            row.status == OPEN,
            row.name,
            row.seed,
            row.started,
            answers,
            following,
            result,
            delivery,
        )

    @property
    def scores(self) -> Scores:
        return tuple((own.item, own.score) for own in self.answers)

    @property
    def status(self) -> str:
        return "finished" if self.next.item is None else "under way" if self.is_open else "closed"

    def standing(self) -> dict[str, Any]:
        """Before any answer there is only the prior, which says nothing of this learner."""
        if all(own.score is None for own in self.answers):
            return {}
        return self.result or self.delivery.result(self.scores)

    def view(self, for_teacher: bool) -> SittingView:
        item, may_see = None, for_teacher or self.delivery.settings.show_results
        if self.next.item is not None and self.is_open:
            question = self.delivery.questions[self.next.item]
            item = Item.model_construct(
                position=len(self.answers) + 1,
                type=question.type,
                text=question.text,
                options=question.lettered,
                name=question.name if for_teacher else None,
            )
        result = self.standing() if may_see and self.next.item is None else None
        return SittingView.model_construct(
            id=self.id,
            name=self.name,
            status=self.status,
            answered=len(self.answers),
            item=item,
            result=result,
        )

    def with_answers(self, answers: list[Given], exposure: Exposure | None) -> Self:
        longer = replace(self, answers=answers)
        following = self.delivery.after(self.seed, longer.scores, exposure)
        return replace(
            longer,
            next=following,
            result=None if following.item else self.delivery.result(longer.scores),
        )

    def progress(self) -> dict[str, Any]:
        """The columns that an answer changes."""
        return {
            "answered": len(self.answers),
            "answers": json.dumps(self.answers),
            "offered": self.next.item,
            "stop_reason": self.next.stop_reason,
            "result": self.result and json.dumps(self.result),
        }
