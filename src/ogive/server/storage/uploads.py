"""A form's files. A browser empties a file field, so those of a refused form are held here."""

import hashlib
import re
import secrets
import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete, insert, select
from starlette.datastructures import FormData

from ogive.core.errors import InputError
from ogive.server.storage.database import Database
from ogive.server.storage.tables import held_files

_HELD_SECONDS = 2 * 3600
_TAKES_SEVERAL = "pictures"


class Upload(NamedTuple):
    """One uploaded file, and the field of the form that it came in."""

    id: str
    field: str
    name: str
    content: bytes


class Uploads:
    """The files that came with a form, and those held for it that they do not replace."""

    def __init__(self, database: Database, account: str, form: FormData) -> None:
        self._database, self._account = database, account
        self._kept = [
            held_id for held_id in form.getlist("kept") if re.fullmatch(r"\w+", str(held_id))
        ]
        self._is_kept = held_files.c.id.in_(self._kept) & (held_files.c.account == account)
        self._new = [
            Upload(secrets.token_hex(16), field, file.filename.replace("\0", ""), file.file.read())
            for field, file in form.multi_items()
            if not isinstance(file, str) and file.filename and field.isidentifier()
        ]
        rows = database.rows(
            select(*(held_files.c[name] for name in Upload._fields)).where(self._is_kept)
        )
        self._held = [Upload._make(row) for row in rows]
        self.files = [*filter(self._still_counts, self._held), *self._new]

    def _still_counts(self, held: Upload) -> bool:
        return not any(
            upload.field == held.field
            and (held.field != _TAKES_SEVERAL or upload.name == held.name)
            for upload in self._new
        )

    def fingerprint(self) -> list[str]:
        """What identifies the files, alike for both halves of a double click."""
        digests = [hashlib.sha256(upload.content).hexdigest() for upload in self._new]
        return [*map(str, self._kept), *digests]

    def check_complete(self) -> None:
        if len(self._held) < len(set(self._kept)):
            raise InputError("The files that were kept have expired. Choose them again.")

    def under(self, field: str) -> list[Upload]:
        return [upload for upload in self.files if upload.field == field]

    def hold(self) -> Sequence[Upload]:
        """Store the new files, and give all that the form is to list under `kept`.

        Replaced ones stay, as Back can still name them.
        """
        time_now = int(time.time())
        with self._database.writing() as connection:
            connection.execute(delete(held_files).where(held_files.c.expires < time_now))
            for upload in self._new:
                connection.execute(
                    insert(held_files).values(
                        **upload._asdict(), account=self._account, expires=time_now + _HELD_SECONDS
                    )
                )
        return self.files

    def release(self) -> None:
        self._database.write(
            delete(held_files).where(self._is_kept | (held_files.c.expires < int(time.time())))
        )
