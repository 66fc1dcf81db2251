"""Signing in with a password or a link, and changing a password, within limits on guessing.

Whatever takes a password is slow, and is to be called through `passwords.in_turn`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from ogive.core.errors import InputError
from ogive.server.accounts import links, passwords
from ogive.server.accounts.account import Account
from ogive.server.entry.access import WRONG_CODE_MINUTES, Access, same, store_sign_in
from ogive.server.refusals import RefusalError
from ogive.server.storage.labels import name_key
from ogive.server.storage.tables import accounts, one_time_links, sign_ins

# The wrong passwords that may be tried in `WRONG_CODE_MINUTES`.
MOST_FOR_A_NAME, MOST_FROM_AN_ADDRESS = 10, 30
_WRONG = "The name or the password is wrong."


class SignIn(NamedTuple):
    """A sign-in's `token`, and the `mark` by which its browser is known the next time."""

    token: str
    mark: str


class SigningIn:
    """The ways to a sign-in, other than the secret."""

    def __init__(self, access: Access) -> None:
        self.access, self.database = access, access.database

    def _mark(self, account: str, password_hash: str | None) -> str:
        return self.access.signed("known browser", account, password_hash or "")

    def _is_right(self, password: str, stored: str | None, limits: dict[str, int]) -> bool:
        """Try a password. A refused try is not counted, so it does not lengthen the wait."""
        if any(self.access.guessed_too_often(count, most) for count, most in limits.items()):
            raise RefusalError(
                429, f"Too many wrong passwords have been tried. Wait {WRONG_CODE_MINUTES} minutes."
            )
        if passwords.matches(password, stored):
            return True
        for count in limits:
            self.access.note_wrong_code(count)
        return False

    def with_password(self, name: str, password: str, address: str, marks: Sequence[str]) -> SignIn:
        """Sign in. A name is counted and timed alike whether or not it has an account.

        Browsers in which the account has signed in have their own count, so that nobody else's
        guesses can shut them out.
        """
        key = name_key(name.replace("\0", ""))
        row = self.database.row(select(accounts).where(accounts.c.name_key == key))
        account, stored = (row.id, row.password_hash) if row else ("", None)
        mark = self._mark(account, stored)
        if any(same(mark, given) for given in marks):
            limits = {self.access.signed("passwords of a browser", mark): MOST_FOR_A_NAME}
        else:
            limits = {
                self.access.signed("passwords for a name", key): MOST_FOR_A_NAME,
                self.access.signed("passwords from an address", address): MOST_FROM_AN_ADDRESS,
            }
        if not self._is_right(password, stored, limits):
            raise RefusalError(401, _WRONG)
        is_unchanged = (accounts.c.id == account) & (accounts.c.password_hash == stored)
        with self.database.writing() as connection:
            # Another worker may have changed the password while this one hashed.
            lock = update(accounts).where(is_unchanged).values(password_hash=stored)
            if not connection.execute(lock).rowcount:
                raise RefusalError(401, _WRONG)
            return SignIn(store_sign_in(connection, account), mark)

    def confirm(self, account: Account, password: str) -> None:
        """Refuse a grave step to whoever has only found a browser signed in."""
        if account.is_first and self.access.is_secret(password.strip()):
            return
        row = self.database.row(select(accounts).where(accounts.c.id == account.id))
        limits = {self.access.signed("passwords of an account", account.id): MOST_FOR_A_NAME}
        if not self._is_right(password, row.password_hash if row else None, limits):
            either = " or the secret" if account.is_first else ""
            raise InputError(f"That is not your present password{either}.")

    def change_password(self, account: Account, present: str, new: str) -> SignIn:
        passwords.check_new(new, account.name)
        self.confirm(account, present)
        return self._set_password(account, new)

    def choose_password(self, token: str, new: str) -> SignIn:
        account = links.holder(self.database, links.PASSWORD, token)
        passwords.check_new(new, account.name)
        return self._set_password(account, new, token)

    def _set_password(self, account: Account, new: str, token: str | None = None) -> SignIn:
        password_hash = passwords.hashed(new)
        mark = self._mark(account.id, password_hash)
        with self.database.writing() as connection:
            connection.execute(
                update(accounts).where(accounts.c.id == account.id),
                {"password_hash": password_hash},
            )
            if token is not None:
                links.use_up(connection, links.PASSWORD, token)
            _sign_out_everywhere(connection, account.id)
            return SignIn(store_sign_in(connection, account.id), mark)

    def by_link(self, token: str) -> str:
        account = links.holder(self.database, links.ENTER, token)
        with self.database.writing() as connection:
            links.use_up(connection, links.ENTER, token)
            return store_sign_in(connection, account.id)


def _sign_out_everywhere(connection: Connection, account: str) -> None:
    for table in (sign_ins, one_time_links):
        connection.execute(delete(table).where(table.c.account == account))
