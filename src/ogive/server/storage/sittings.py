"""The stored sittings. A method returns only once what it did is committed."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, bindparam, delete, exists, insert, select, update
from sqlalchemy.exc import IntegrityError

from ogive.adaptive.exposure import Exposure
from ogive.server.accounts.ownership import visible
from ogive.server.delivery.deliveries import Course, Next
from ogive.server.delivery.records import Given, Record
from ogive.server.delivery.timing import Timing, clock_of_test
from ogive.server.refusals import NameTakenError, NotListedError, RefusalError
from ogive.server.schemas import Answer
from ogive.server.storage import class_lists, labels
from ogive.server.storage.catalogue import OPEN, TEST, Catalogue
from ogive.server.storage.class_banks import ClassBanks
from ogive.server.storage.class_lists import Place
from ogive.server.storage.database import now
from ogive.server.storage.tables import places, sittings, tests

MOST_SITTINGS = 100_000
_NO_SITTING = "There is no such sitting. The teacher may have deleted it."
_NOT_OPEN = "This test is not open."
_WITH_TEST = select(
    sittings,
    tests.c.status,
    tests.c.title,
    tests.c.revision,
    tests.c.closed_at,
    tests.c.closed_seconds,
).join(tests)
_ONE = _WITH_TEST.where(sittings.c.id == bindparam("sitting"))
# Of two answers to one item, only the first finds the count that it expects.
_ADVANCE = update(sittings).where(
    sittings.c.id == bindparam("sitting"),
    sittings.c.answered == bindparam("before"),
    exists().where(tests.c.id == sittings.c.test, tests.c.status == OPEN),
)
_LOCK_TEST = (
    update(tests)
    .where(tests.c.id == bindparam("test"), tests.c.status == OPEN)
    .values(started=tests.c.started + bindparam("starting"))
    .returning(tests.c.started, tests.c.exposure, tests.c.closed_seconds)
)
_STORE_EXPOSURE = update(tests).where(tests.c.id == bindparam("test"))


class _OvertakenError(Exception):
    """Another request changed the sitting first."""


class Sittings:
    """The stored sittings of every test: starting, answering, reading and deleting them."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.database = catalogue, catalogue.database
        self.class_banks = ClassBanks(catalogue)

    def _record(self, row: Row[Any]) -> Record:
        marking = self.catalogue.marking(row.test, row.revision)
        return Record.of(row, self.catalogue.pinned(row.test), marking)

    def find(self, sitting: str) -> Record | None:
        row = self.database.row(_ONE, sitting=sitting)
        return None if row is None else self.class_banks.judging([self._record(row)])[0]

    def get(self, sitting: str, visit: int | None = None) -> Record:
        """The sitting, or a refusal. `visit` is that of the token, if a learner is asking."""
        if (record := self.find(sitting)) is None:
            raise RefusalError(404, _NO_SITTING)
        if visit is not None and visit != record.visit:
            raise RefusalError(
                403, "This visit ended with Leave. Come back with your personal code."
            )
        return record

    def require(self, sitting: str, account: str) -> None:
        """Refuse a teacher who does not have the sitting's test, just as if there were none."""
        wanted = (sittings.c.id == sitting, sittings.c.test.in_(visible(TEST, account)))
        if self.database.row(select(sittings.c.id).where(*wanted)) is None:
            raise RefusalError(404, _NO_SITTING)

    def with_code(self, test: str, code: str) -> Record | None:
        row = self.database.row(_WITH_TEST.where(sittings.c.test == test, sittings.c.code == code))
        return None if row is None else self.class_banks.judging([self._record(row)])[0]

    def of_test(self, test: str, most: int | None = None) -> list[Record]:
        rows = self.database.rows(
            _WITH_TEST.where(sittings.c.test == test).order_by(sittings.c.number).limit(most)
        )
        return self.class_banks.judging([self._record(row) for row in rows])

    def delete(self, sitting: str) -> None:
        record = self.get(sitting)
        with self.database.erasing() as connection:
            # Its overrides go with it, so the workers' marks are out of date.
            connection.execute(
                update(tests).where(tests.c.id == record.test).values(revision=tests.c.revision + 1)
            )
            connection.execute(delete(sittings).where(sittings.c.id == sitting))
            labels.forget(connection, record.test, record.name, record.label)

    def leave(self, sitting: str, visit: int) -> None:
        """End every token of this visit. Sent again, it leaves a later visit alone."""
        self.database.write(
            update(sittings)
            .where(sittings.c.id == sitting, sittings.c.visit == visit)
            .values(visit=visit + 1)
        )

    def give_extra_time(self, test: str, code: str, extra_minutes: int) -> None:
        """Set the extra minutes of the learner with this personal code, joined or not."""
        # The place comes first, so that a sitting that starts meanwhile cannot miss the time.
        with self.database.writing() as connection:
            class_lists.lock(connection, test)
            connection.execute(
                update(places)
                .where(places.c.test == test, places.c.code == code)
                .values(extra_minutes=extra_minutes)
            )
        if record := self.with_code(test, code):
            started = record.timing.with_extra(extra_minutes).started
            self.database.write(
                update(sittings)
                .where(sittings.c.id == record.id)
                .values(extra_minutes=extra_minutes, clock_started=started)
            )

    @contextmanager
    def _test_locked(
        self, test: str, starting: int
    ) -> Iterator[tuple[Connection, Row[Any], Exposure | None]]:
        """A transaction that locks the test's row, so that workers choose from true counts."""
        delivery = self.catalogue.pinned(test)
        with self.database.writing() as connection:
            row = connection.execute(_LOCK_TEST, {"test": test, "starting": starting}).first()
            if row is None:
                raise RefusalError(409, _NOT_OPEN)
            exposure, bank = None, delivery.bank
            if delivery.capped and bank:
                exposure = Exposure(
                    row.started,
                    np.array(json.loads(row.exposure) if row.exposure else [0] * len(bank.items)),
                )
            yield connection, row, exposure
            if exposure:
                connection.execute(
                    _STORE_EXPOSURE,
                    {"test": test, "exposure": json.dumps(exposure.counts.tolist())},
                )

    def start(
        self,
        test: str,
        name: str,
        request_id: str | None,
        address: str | None,
        may_share_name: bool = True,
    ) -> Record:
        """Start a sitting of an opened test. `address` is a learner's who joined by themselves."""
        who = "platform" if address is None else "learner"
        sitting = self.catalogue.access.signed(
            "sitting", who, test, name, request_id or secrets.token_hex(16)
        )[:20]

        def place_for(connection: Connection) -> Place:
            if class_lists.has_list(connection, test):
                if address is not None:
                    raise NotListedError
                if listed := class_lists.unused_place(connection, test, name):
                    return listed._replace(name=name)
            if not may_share_name and labels.is_taken(connection, test, name):
                raise NameTakenError
            return class_lists.new_place(connection, test, name)

        try:
            return self._insert(test, sitting, address, place_for)
        except IntegrityError, RefusalError:
            if (earlier := self.find(sitting)) is None:
                raise
            return earlier

    def start_from(self, test: str, place: Place, address: str) -> Record:
        """Start the one sitting of a place on the class list, however many ask at once."""
        try:
            return self._insert(test, secrets.token_hex(10), address, lambda _: place)
        except IntegrityError:
            if (earlier := self.with_code(test, place.code)) is None:
                raise
            return earlier

    def _insert(
        self, test: str, sitting: str, address: str | None, place_for: Callable[[Connection], Place]
    ) -> Record:
        delivery, marking = self.catalogue.pinned(test), self.catalogue.current_marking(test)
        with self._test_locked(test, starting=1) as (connection, locked, exposure):
            if locked.started > MOST_SITTINGS:
                raise RefusalError(409, f"A test may have {MOST_SITTINGS:,} sittings.")
            place, clock = place_for(connection), clock_of_test(locked.closed_seconds, None)
            record = Record(
                id=sitting,
                test=test,
                title="",
                is_open=True,
                name=place.name,
                label=labels.new_label(connection, test, place.name),
                code=place.code,
                visit=0,
                timing=Timing(
                    now=clock,
                    started=clock,
                    answered=clock,
                    minutes=delivery.settings.minutes,
                    extra_minutes=place.extra_minutes,
                ),
                course=Course(secrets.randbits(48)),
                started=now(),
                answers=[],
                next=Next(None, None),
                result=None,
                delivery=delivery,
                marking=marking,
            ).with_answers([], exposure)
            known = {
                "id": sitting,
                "test": test,
                "number": locked.started,
                "address": address,
                "label": record.label,
                "name_key": labels.name_key(place.name),
                "seed": record.course.seed,
                "started": record.started,
                "clock_started": clock,
            }
            connection.execute(insert(sittings), known | place._asdict() | record.progress())
        return record

    def answer(self, sitting: str, answer: Answer, visit: int | None = None) -> Record:
        record = self.get(sitting, visit)
        if record.in_class:  # no answer waits for the class to be worked out
            record = replace(record, in_class=None)
        if answer.position <= len(record.answers):
            stored = record.answers[answer.position - 1]
            if not _is_repeat(stored, _marked(record, stored.item, answer)):
                raise RefusalError(409, f"Item {answer.position} has another answer already.")
            return record
        if record.next.item is None or not record.is_open:
            raise RefusalError(409, _NOT_OPEN if record.next.item else "This sitting is finished.")
        if not record.timing.takes_an_answer:
            raise RefusalError(409, "The time is up.")
        if answer.position != len(record.answers) + 1:
            raise RefusalError(
                409, f"The item that awaits an answer is number {len(record.answers) + 1}."
            )
        answers = [*record.answers, _marked(record, record.next.item, answer)]
        try:
            if record.delivery.capped:
                with self._test_locked(record.test, starting=0) as (connection, _, exposure):
                    return _advance(connection, record.with_answers(answers, exposure))
            later = record.with_answers(answers, None)
            with self.database.writing() as connection:
                return _advance(connection, later)
        except _OvertakenError:
            return self.answer(sitting, answer, visit)


def _is_repeat(stored: Given, sent: Given) -> bool:
    """Whether this answer was sent before, even if its key has been mended in between."""
    same_score = sent.response is not None or stored.score == sent.score
    return same_score and (stored.response, stored.skipped) == (sent.response, sent.skipped)


def _marked(record: Record, item: str, answer: Answer) -> Given:
    question, response = record.marking.questions[item], answer.response
    if response is not None:
        score: int | None = question.mark(response)
        stored = response.upper() if question.options else response
        return Given(item, stored, score, skipped=False, time=now())
    if answer.score is None:
        score = record.delivery.score_of_skip(question)
    else:
        score = question.check_score(answer.score)
    return Given(item, None, score, skipped=answer.skip, time=now())


def _advance(connection: Connection, record: Record) -> Record:
    expected = {"sitting": record.id, "before": len(record.answers) - 1}
    if not connection.execute(_ADVANCE, expected | record.progress()).rowcount:
        raise _OvertakenError
    return record
