"""Who owns each test or data set, and whom it is shared with. An `account` here is an id."""

from collections.abc import Callable, Iterable, Sequence
from collections.abc import Set as AbstractSet
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import CompoundSelect, Connection, delete, insert, select
from sqlalchemy.exc import IntegrityError

from ogive.server.accounts.account import ACCOUNTS, Account
from ogive.server.refusals import RefusalError
from ogive.server.storage.database import Database
from ogive.server.storage.tables import accounts, owners, shares

# Each file's path in an archive, and its content, whole or in pieces.
type Files = Iterable[tuple[str, bytes | Iterable[bytes]]]


@dataclass(frozen=True, kw_only=True)
class Kind:
    """A kind of thing that has an owner. Each function takes a thing's id.

    A thing's page is `{pages}/{id}`. Its page of sharing, export and deletion comes with
    registering: `/teacher/sharing/{name}/{id}`. `delete` calls `forget`.
    """

    name: str
    noun: str
    pages: str
    title: Callable[[str], str]
    export: Callable[[str], Files]
    delete: Callable[[str], None]


def record_owner(connection: Connection, kind: str, thing: str, account: str) -> None:
    """Give a thing its owner, in the transaction that stores it."""
    connection.execute(insert(owners).values(kind=kind, id=thing, account=account))


def forget(connection: Connection, kind: str, thing: str) -> None:
    """Drop a thing's owner and shares, in the transaction that deletes it."""
    connection.execute(delete(owners).where(owners.c.kind == kind, owners.c.id == thing))


def visible(kind: str, account: str) -> CompoundSelect[Any]:
    """The ids that an account owns or has been given, for `column.in_(...)`."""
    owned, given = (
        select(table.c.id).where(table.c.kind == kind, table.c.account == account)
        for table in (owners, shares)
    )
    return owned.union_all(given)


class Ownership:
    """The kinds of things, and the checks of who may use one."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.kinds: dict[str, Kind] = {}

    def register(self, kind: Kind) -> None:
        self.kinds[kind.name] = kind

    def require(self, kind: str, thing: str, account: str, *, as_owner: bool = False) -> None:
        """Refuse whoever may not use a thing, just as if there were none.

        Only its owner may delete or share it, which is what `as_owner` checks.
        """
        noun, ids = self.kinds[kind].noun, visible(kind, account).subquery()
        if self.database.row(select(ids).where(ids.c.id == thing)) is None:
            raise RefusalError(404, f"There is no such {noun}. It may have been deleted.")
        if as_owner and (owner := self.owner(kind, thing)).id != account:
            raise RefusalError(403, f"Only {owner.name}, who owns this {noun}, may do that.")

    def owner(self, kind: str, thing: str) -> Account:
        row = self.database.row(
            ACCOUNTS.join(owners).where(owners.c.kind == kind, owners.c.id == thing)
        )
        if row is None:
            raise RefusalError(404, f"This {self.kinds[kind].noun} has been deleted.")
        return Account._make(row)

    def owned(self, account: str) -> Sequence[tuple[Kind, str]]:
        rows = self.database.rows(
            select(owners).where(owners.c.account == account).order_by(owners.c.kind, owners.c.id)
        )
        return [(self.kinds[row.kind], row.id) for row in rows]

    def shared_with(self, kind: str, thing: str) -> Sequence[Account]:
        rows = self.database.rows(
            ACCOUNTS.join(shares)
            .where(shares.c.kind == kind, shares.c.id == thing)
            .order_by(accounts.c.name_key)
        )
        return [Account._make(row) for row in rows]

    def share(self, kind: str, thing: str, colleague: str) -> None:
        with suppress(IntegrityError):  # it is shared already, or one of the two has just gone
            self.database.write(insert(shares).values(kind=kind, id=thing, account=colleague))

    def share_only_with(self, kind: str, thing: str, colleagues: AbstractSet[str]) -> None:
        present = {account.id for account in self.shared_with(kind, thing)}
        for colleague in present - colleagues:
            self.unshare(kind, thing, colleague)
        for colleague in colleagues - present - {self.owner(kind, thing).id}:
            self.share(kind, thing, colleague)

    def sharers(self, kind: str, account: str) -> dict[str, str]:
        """The owner's name, by id, of each thing that has been shared with an account."""
        is_share = (shares.c.kind == owners.c.kind) & (shares.c.id == owners.c.id)
        given = (
            select(owners.c.id, accounts.c.name).join_from(owners, accounts).join(shares, is_share)
        )
        rows = self.database.rows(given.where(shares.c.kind == kind, shares.c.account == account))
        return {row.id: row.name for row in rows}

    def unshare(self, kind: str, thing: str, colleague: str) -> None:
        self.database.write(
            delete(shares).where(
                shares.c.kind == kind, shares.c.id == thing, shares.c.account == colleague
            )
        )
