"""Tests' pictures in the database."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import CompoundSelect, Connection, Select, delete, func, insert, select

from ogive.core.errors import InputError
from ogive.data.answers.questions import Question
from ogive.server.authoring.pictures import STORED_PATH, names_in
from ogive.server.refusals import RefusalError
from ogive.server.storage.database import Database
from ogive.server.storage.tables import pictures

MOST_BYTES = 100 * 2**20


def store_pictures(
    connection: Connection,
    test: str,
    questions: Iterable[Question],
    new: Mapping[str, bytes],
    sources: CompoundSelect[Any],
) -> None:
    """Leave the test with exactly the pictures that its items show.

    An item's text may have been pasted from another test, if that is among the ids of `sources`.
    """
    shown, of_test = names_in(questions), pictures.c.test == test
    stored = set(connection.scalars(select(pictures.c.name).where(of_test)))
    connection.execute(delete(pictures).where(of_test, pictures.c.name.in_(stored - shown)))
    for name in shown - stored:
        elsewhere = _content(name).where(pictures.c.test.in_(sources))
        if (content := new.get(name) or connection.scalar(elsewhere)) is None:
            raise InputError("An item shows a picture that is no longer stored. Add it again.")
        connection.execute(insert(pictures).values(test=test, name=name, content=content))
    size = connection.scalar(select(func.sum(func.length(pictures.c.content))).where(of_test))
    if (size or 0) > MOST_BYTES:
        raise InputError(f"A test's pictures may take {MOST_BYTES >> 20} MB. Use smaller ones.")


def _content(name: str) -> Select[Any]:
    return select(pictures.c.content).where(pictures.c.name == name).limit(1)


def stored_picture(database: Database, name: str) -> bytes:
    row = database.row(_content(name)) if STORED_PATH.fullmatch(f"/pictures/{name}") else None
    if row is None:
        raise RefusalError(404, "There is no such picture. Its test may have been deleted.")
    return bytes(row.content)
