"""The accounts that there are: adding, renaming and deleting one."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from ogive.core.errors import InputError
from ogive.server.accounts.account import ACCOUNTS, Account
from ogive.server.accounts.ownership import Ownership
from ogive.server.refusals import RefusalError
from ogive.server.schemas import Name
from ogive.server.storage.database import now
from ogive.server.storage.labels import name_key
from ogive.server.storage.tables import accounts, held_files

_NAME = TypeAdapter[str](Name)


def checked_name(typed: str) -> str:
    try:
        return _NAME.validate_python(typed)
    except ValidationError:
        raise InputError("Give a name of up to 100 letters.") from None


@contextmanager
def _naming(typed: str) -> Iterator[dict[str, str]]:
    """The columns of a name, for a statement that fails if the name is taken."""
    name = checked_name(typed)
    try:
        yield {"name": name, "name_key": name_key(name)}
    except IntegrityError:
        raise InputError(f"There is already an account named {name}.") from None


class Roster:
    """The accounts. One that has been invited has no password until it follows its link."""

    def __init__(self, ownership: Ownership) -> None:
        self.database, self.ownership = ownership.database, ownership

    def listed(self) -> Sequence[Account]:
        return [Account._make(row) for row in self.database.rows(ACCOUNTS.order_by("name_key"))]

    def with_passwords(self) -> set[str]:
        chosen = select(accounts.c.id).where(accounts.c.password_hash.is_not(None))
        return {row.id for row in self.database.rows(chosen)}

    def get(self, account: str) -> Account:
        if (row := self.database.row(ACCOUNTS.where(accounts.c.id == account))) is None:
            raise RefusalError(404, "There is no such account. It may have been deleted.")
        return Account._make(row)

    def add(self, name: str) -> Account:
        account = secrets.token_hex(8)
        with _naming(name) as columns:
            self.database.write(insert(accounts).values(id=account, created=now(), **columns))
        return self.get(account)

    def rename(self, account: Account, name: str) -> None:
        with _naming(name) as columns:
            self.database.write(update(accounts).where(accounts.c.id == account.id).values(columns))

    def delete(self, account: Account) -> None:
        """Delete all that it owns, and then itself. If that is cut short, it can be repeated."""
        if account.is_first:
            raise RefusalError(409, "The first account cannot be deleted: it invites the others.")
        for kind, thing in self.ownership.owned(account.id):
            kind.delete(thing)
        try:
            with self.database.erasing() as connection:
                connection.execute(delete(held_files).where(held_files.c.account == account.id))
                connection.execute(delete(accounts).where(accounts.c.id == account.id))
        except IntegrityError:
            raise RefusalError(409, "The account has just made something. Try again.") from None
