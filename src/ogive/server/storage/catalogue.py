"""The stored tests: drafts, open ones and closed ones."""

import json
import re
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Row, delete, exists, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from ogive.server.accounts.ownership import forget, record_owner, visible
from ogive.server.authoring.material import Material
from ogive.server.authoring.reach import check_reach
from ogive.server.delivery.amendments import Marking
from ogive.server.delivery.deliveries import Delivery
from ogive.server.delivery.diagnoses import delivery_of, still_suitable
from ogive.server.entry.access import WRONG_CODE_MINUTES, Access
from ogive.server.entry.codes import TEST_CODE_LENGTH, as_stored, new_code
from ogive.server.refusals import AlreadyOpenedError, RefusalError
from ogive.server.schemas import RecordedAmendment, Settings, TestDetails, TestSummary
from ogive.server.storage.database import Database, now
from ogive.server.storage.picture_store import store_pictures
from ogive.server.storage.tables import amendments, definitions, sittings, tests

TEST = "test"  # its kind, among the things that have owners
DRAFT, OPEN, CLOSED = "draft", "open", "closed"
_TESTS_IN_MEMORY = 64
_NO_TEST = "There is no such test. It may have been deleted."
_SUMMARY = select(*(tests.c[name] for name in TestSummary.model_fields))


def _summary(row: Row[Any]) -> dict[str, Any]:
    return row._asdict() | {
        "code": "-".join(re.findall("...", row.code)),
        "link": f"/join/{row.link}",
    }


def _lock_draft(connection: Connection, test: str, **changes: str) -> None:
    if not connection.execute(
        update(tests)
        .where(tests.c.id == test, tests.c.status == DRAFT)
        .values(status=DRAFT, **changes)
    ).rowcount:
        raise AlreadyOpenedError


class Catalogue:
    """The stored tests, with the deliveries and markings of opened ones kept in memory."""

    def __init__(self, database: Database, access: Access) -> None:
        self.database, self.access = database, access
        # Only for tests that have been opened, since a draft can still change.
        self.pinned = lru_cache(_TESTS_IN_MEMORY)(self.delivery)
        self.marking = lru_cache(_TESTS_IN_MEMORY)(self._marking)

    def delivery(self, test: str) -> Delivery:
        row = self.database.row(select(definitions).where(definitions.c.test == test))
        if row is None:
            raise RefusalError(404, _NO_TEST)
        return delivery_of(
            Material.from_json(row.material), Settings.model_validate_json(row.settings)
        )

    def _marking(self, test: str, revision: int) -> Marking:
        rows = self.database.rows(
            select(amendments)
            .where(amendments.c.test == test, amendments.c.number <= revision)
            .order_by(amendments.c.number)
        )
        return Marking(
            self.pinned(test).questions,
            (RecordedAmendment(time=row.time, **json.loads(row.change)) for row in rows),
        )

    def current_marking(self, test: str) -> Marking:
        row = self.database.row(select(tests.c.revision, tests.c.status).where(tests.c.id == test))
        if row is None:
            raise RefusalError(404, _NO_TEST)
        if row.status == DRAFT:
            return Marking(self.delivery(test).questions)
        return self.marking(test, row.revision)

    def delivery_for(self, test: TestSummary) -> Delivery:
        return self.delivery(test.id) if test.status == DRAFT else self.pinned(test.id)

    def has(self, test: str) -> bool:
        return self.database.row(select(tests.c.id).where(tests.c.id == test)) is not None

    def create(
        self,
        owner: str,
        title: str,
        material: Material,
        settings: Settings,
        test: str | None = None,
    ) -> str:
        """Store a draft and give its id. With the id `test`, a repeated request makes one."""
        check_reach(delivery := delivery_of(material, settings))
        return self._create_once(owner, test or secrets.token_hex(8), title, delivery)

    def _create_once(self, owner: str, test: str, title: str, delivery: Delivery) -> str:
        try:
            self._insert(owner, test, title, delivery)
        except IntegrityError:
            if not self.has(test):
                raise
        return test

    def _insert(self, owner: str, test: str, title: str, delivery: Delivery) -> None:
        material, settings, accuracy = delivery.material, delivery.settings, delivery.accuracy()
        code = new_code(TEST_CODE_LENGTH)
        with self.database.writing() as connection:
            connection.execute(
                insert(tests).values(
                    id=test,
                    title=title,
                    status=DRAFT,
                    code=code,
                    link=secrets.token_hex(16),
                    created=now(),
                    started=0,
                )
            )
            connection.execute(
                insert(definitions).values(
                    test=test,
                    settings=settings.model_dump_json(exclude_none=True),
                    accuracy=json.dumps(accuracy),
                    material=material.to_json(),
                )
            )
            record_owner(connection, TEST, test, owner)
            store_pictures(
                connection, test, material.every_question, material.pictures, visible(TEST, owner)
            )

    def copy(self, owner: str, test: str, new: str | None = None) -> str:
        """A draft with the keys as they were mended, and without the dropped items."""
        delivery, marking = self.delivery(test), self.current_marking(test)
        material = delivery.material.mended(list(marking.questions.values()), marking.dropped)
        material = replace(material, notes=())
        title = f"{self.details(test).title[:93]} (copy)"
        return self._create_once(
            owner, new or secrets.token_hex(8), title, delivery_of(material, delivery.settings)
        )

    def edit(
        self,
        editor: str,
        test: str,
        change: Callable[[Material], Material],
        pictures: Mapping[str, bytes] | None = None,
    ) -> Material:
        """Change a draft's items. A form that asked them all goes on asking them all."""
        of_test = definitions.c.test == test
        with self.database.writing() as connection:
            _lock_draft(connection, test)
            row = connection.execute(select(definitions).where(of_test)).one()
            material = change(old := Material.from_json(row.material))
            settings = Settings.model_validate_json(row.settings)
            if old.bank is None and (settings.length or 0) >= len(old.questions):
                settings.length = None
            settings = still_suitable(settings, material)
            connection.execute(
                update(definitions)
                .where(of_test)
                .values(
                    material=material.to_json(),
                    settings=settings.model_dump_json(exclude_none=True),
                )
            )
            store_pictures(
                connection, test, material.every_question, pictures or {}, visible(TEST, editor)
            )
        if material.presumed or old.presumed:
            self._simulate_again(test, delivery_of(material, settings))
        return material

    def _simulate_again(self, test: str, delivery: Delivery) -> None:
        """Store a new accuracy, outside the edit's transaction, which holds up answers."""
        self.database.write(
            update(definitions)
            .where(
                definitions.c.test == test,
                definitions.c.material == delivery.material.to_json(),
                definitions.c.settings == delivery.settings.model_dump_json(exclude_none=True),
            )
            .values(accuracy=json.dumps(delivery.accuracy()))
        )

    def change(self, test: str, settings: Settings, title: str | None = None) -> None:
        check_reach(delivery := delivery_of(self.delivery(test).material, settings))
        accuracy = delivery.accuracy()
        with self.database.writing() as connection:
            _lock_draft(connection, test, **({"title": title} if title else {}))
            connection.execute(
                update(definitions)
                .where(definitions.c.test == test)
                .values(
                    settings=settings.model_dump_json(exclude_none=True),
                    accuracy=json.dumps(accuracy),
                )
            )

    def open(self, test: str, address: str | None) -> None:
        closed_seconds = tests.c.closed_seconds + func.coalesce(time.time() - tests.c.closed_at, 0)
        self.database.write(
            update(tests)
            .where(tests.c.id == test)
            .values(status=OPEN, opened_from=address, closed_at=None, closed_seconds=closed_seconds)
        )

    def close(self, test: str) -> None:
        self.database.write(
            update(tests)
            .where(tests.c.id == test, tests.c.status == OPEN)
            .values(status=CLOSED, closed_at=time.time())
        )

    def delete(self, test: str) -> None:
        with self.database.erasing() as connection:
            if not connection.execute(delete(tests).where(tests.c.id == test)).rowcount:
                raise RefusalError(404, _NO_TEST)
            forget(connection, TEST, test)

    def listed(self, account: str) -> Sequence[TestSummary]:
        wanted = _SUMMARY.where(tests.c.id.in_(visible(TEST, account)))
        return [
            TestSummary(**_summary(row))
            for row in self.database.rows(wanted.order_by(tests.c.created.desc()))
        ]

    def details(self, test: str) -> TestDetails:
        statement = _SUMMARY.add_columns(definitions.c.settings, definitions.c.accuracy).join(
            definitions
        )
        if (row := self.database.row(statement.where(tests.c.id == test))) is None:
            raise RefusalError(404, _NO_TEST)
        return TestDetails(
            **_summary(row)
            | {name: json.loads(getattr(row, name)) for name in ("settings", "accuracy")}
        )

    def to_join(self, code: str, address: str) -> TestSummary:
        """The test of a typed code, or of the long one in a link, which is past guessing.

        An address that has guessed too often keeps the tests that were opened or joined from it, so
        one pupil cannot shut out a class. Any other code, right or wrong, gets the same refusal.
        """
        typed = as_stored(code)
        is_link = len(typed) > 2 * TEST_CODE_LENGTH
        wanted = [tests.c.link == typed.lower() if is_link else tests.c.code == typed]
        if suspect := not is_link and self.access.guessed_too_often(address):
            joined = exists().where(sittings.c.test == tests.c.id, sittings.c.address == address)
            wanted.append((tests.c.opened_from == address) | joined)
        if (row := self.database.row(_SUMMARY.where(*wanted, tests.c.status != DRAFT))) is not None:
            return TestSummary(**_summary(row))
        if suspect:
            raise RefusalError(
                429,
                "Too many wrong codes have come from here. Check yours, use the teacher's link, "
                f"or wait {WRONG_CODE_MINUTES} minutes.",
            )
        if not is_link:
            self.access.note_wrong_code(address)
        raise RefusalError(
            404,
            f"No open test has this {'link' if is_link else 'code'}. Check it with your teacher.",
        )
