"""Who is asking: the secret, teachers' sign-ins, learners' tokens, and guesses at codes."""

import hashlib
import hmac
import ipaddress
import re
import secrets
import time
from contextlib import suppress
from functools import cached_property

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from ogive.server.accounts.account import ACCOUNTS, FIRST, Account
from ogive.server.storage import tables
from ogive.server.storage.database import Database

SIGN_IN_SECONDS = 12 * 3600
MOST_WRONG_CODES, WRONG_CODE_MINUTES = 60, 5
_SECRET = select(tables.secrets.c.value).where(tables.secrets.c.name == bindparam("name"))


def digest(text: str) -> str:
    """A text's SHA-256. What is hashed is long and random, so a slow hash would add nothing."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def same(first: str, second: str) -> bool:
    return hmac.compare_digest(digest(first), digest(second))


def store_sign_in(connection: Connection, account: str) -> str:
    """Sign an account in, and give the token for its browser."""
    token, time_now = secrets.token_urlsafe(32), int(time.time())
    connection.execute(delete(tables.sign_ins).where(tables.sign_ins.c.expires < time_now))
    connection.execute(
        insert(tables.sign_ins).values(
            token_hash=digest(token), expires=time_now + SIGN_IN_SECONDS, account=account
        )
    )
    return token


class Access:
    """The checks of who is asking, and the secrets and counts that they rest on."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def first_secret(self) -> str | None:
        """The new secret, or None if the database has one already."""
        secret = secrets.token_urlsafe(24)
        rows = [
            {"name": "teacher", "value": digest(secret)},
            {"name": "signing", "value": secrets.token_hex(32)},
        ]
        try:
            self.database.write(insert(tables.secrets).values(rows))
        except IntegrityError:
            return None
        return secret

    def new_secret(self) -> str:
        """Replace the secret, end every sign-in and one-time link, and give the new one."""
        secret = secrets.token_urlsafe(24)
        with self.database.writing() as connection:
            connection.execute(
                update(tables.secrets)
                .where(tables.secrets.c.name == "teacher")
                .values(value=digest(secret))
            )
            connection.execute(delete(tables.sign_ins))
            connection.execute(delete(tables.one_time_links))
        return secret

    def is_secret(self, given: str) -> bool:
        return same(digest(given), self.database.rows(_SECRET, name="teacher")[0].value)

    def sign_in(self, account: str) -> str:
        with self.database.writing() as connection:
            return store_sign_in(connection, account)

    def signed_in(self, token: str) -> Account | None:
        sign_ins = tables.sign_ins.c
        row = self.database.row(
            ACCOUNTS.join(tables.sign_ins).where(
                sign_ins.token_hash == digest(token), sign_ins.expires > time.time()
            )
        )
        return None if row is None else Account._make(row)

    def bearer_of(self, token: str) -> Account | None:
        """The account of an API token, or of the secret."""
        if self.is_secret(token):
            wanted = ACCOUNTS.where(tables.accounts.c.id == FIRST)
        else:
            tokens = tables.api_tokens
            wanted = ACCOUNTS.join(tokens).where(tokens.c.token_hash == digest(token))
        row = self.database.row(wanted)
        return None if row is None else Account._make(row)

    def sign_out(self, token: str) -> None:
        self.database.write(
            delete(tables.sign_ins).where(tables.sign_ins.c.token_hash == digest(token))
        )

    @cached_property
    def _key(self) -> bytes:
        return bytes.fromhex(self.database.rows(_SECRET, name="signing")[0].value)

    def signed(self, *parts: str) -> str:
        """A mark that only this server can make. The first part says what it is for."""
        return hmac.digest(self._key, ascii(parts).encode(), "sha256").hex()[:32]

    def learner_token(self, sitting: str, visit: int) -> str:
        """The token that opens a sitting, after its learner has pressed Leave `visit` times."""
        parts = (sitting, str(visit)) if visit else (sitting,)
        return ".".join((*parts, self.signed("learner", *parts)))

    def visit_of(self, token: str, sitting: str) -> int | None:
        """The visit that a token is for, or None unless it is a token of this sitting.

        The sitting knows whether that visit is over.
        """
        numbered = re.fullmatch(r"\w+\.([0-9]{1,9})\.\w+", token)
        visit = int(numbered[1]) if numbered else 0
        return visit if same(token, self.learner_token(sitting, visit)) else None

    def address(self, host: str) -> str:
        """A stand-in for a client's address. Whoever has one in IPv6 has its whole network."""
        with suppress(ValueError):
            ipv6 = ipaddress.IPv6Address(host)
            host = str(ipv6.ipv4_mapped or ipv6.packed[:8].hex())
        return self.signed("address", host)

    def guessed_too_often(self, address: str, most: int = MOST_WRONG_CODES) -> bool:
        """Whether `most` wrong codes count against this address, or other signed stand-in."""
        wrong_codes = tables.wrong_codes.c
        count = select(func.count()).where(
            wrong_codes.address == address, wrong_codes.expires > time.time()
        )
        return bool(self.database.rows(count)[0][0] >= most)

    def note_wrong_code(self, address: str) -> None:
        time_now = int(time.time())
        with self.database.writing() as connection:
            connection.execute(
                delete(tables.wrong_codes).where(tables.wrong_codes.c.expires <= time_now)
            )
            connection.execute(
                insert(tables.wrong_codes).values(
                    address=address, expires=time_now + 60 * WRONG_CODE_MINUTES
                )
            )
