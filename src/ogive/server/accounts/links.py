"""Links that work once: to choose a password, or to be signed in on one's own computer."""

import secrets
import time
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert

from ogive.server.accounts.account import ACCOUNTS, Account
from ogive.server.entry.access import digest
from ogive.server.refusals import RefusalError
from ogive.server.storage.database import Database
from ogive.server.storage.tables import one_time_links

_LINKS = one_time_links.c
PASSWORD_DAYS = 3


class Purpose(NamedTuple):
    """What a link is for: its `name` begins its path. `advice` is for when it no longer works."""

    name: str
    seconds: int
    advice: str

    def refusal(self) -> RefusalError:
        return RefusalError(403, f"This link has been used, or is too old. {self.advice}")


PASSWORD = Purpose("password", PASSWORD_DAYS * 86400, "Ask whoever gave it to you for a new one.")
ENTER = Purpose("enter", 300, "Sign in, or start the server again.")


def _is_live(purpose: Purpose, token: str) -> ColumnElement[bool]:
    is_it = (_LINKS.token_hash == digest(token)) & (_LINKS.purpose == purpose.name)
    return is_it & (_LINKS.expires > time.time())


def new_link(database: Database, purpose: Purpose, account: str) -> str:
    """The path of a link, which replaces the account's last one for that purpose."""
    token, time_now = secrets.token_hex(24), int(time.time())
    is_last = (_LINKS.account == account) & (_LINKS.purpose == purpose.name)
    with database.writing() as connection:
        connection.execute(delete(one_time_links).where(is_last | (_LINKS.expires < time_now)))
        connection.execute(
            insert(one_time_links).values(
                token_hash=digest(token),
                purpose=purpose.name,
                expires=time_now + purpose.seconds,
                account=account,
            )
        )
    return f"/{purpose.name}/{token}"


def holder(database: Database, purpose: Purpose, token: str) -> Account:
    """Whose link it is. Looking does not use it up, as mail programs open links too."""
    row = database.row(ACCOUNTS.join(one_time_links).where(_is_live(purpose, token)))
    if row is None:
        raise purpose.refusal()
    return Account._make(row)


def use_up(connection: Connection, purpose: Purpose, token: str) -> None:
    if not connection.execute(delete(one_time_links).where(_is_live(purpose, token))).rowcount:
        raise purpose.refusal()
