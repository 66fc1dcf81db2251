"""The teacher who is asking."""

from typing import NamedTuple

from sqlalchemy import select

from ogive.server.storage.tables import accounts

FIRST = "first"
ACCOUNTS = select(accounts.c.id, accounts.c.name)


class Account(NamedTuple):
    """A teacher. The `name` is what they sign in with, and what colleagues know them by."""

    id: str
    name: str

    @property
    def is_first(self) -> bool:
        """Whether it has the server's secret, and invites the others."""
        return self.id == FIRST
