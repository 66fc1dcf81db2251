"""Tokens with which a program acts as an account. Only their hashes are stored."""

import secrets
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, delete, insert, select

from ogive.core.errors import InputError
from ogive.server.accounts.roster import checked_name
from ogive.server.entry.access import digest
from ogive.server.refusals import RefusalError
from ogive.server.storage.database import Database, now
from ogive.server.storage.tables import api_tokens

MOST_TOKENS = 50


class ApiTokens:
    """Each account's tokens. `Access` is what checks one."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def listed(self, account: str) -> Sequence[Row[Any]]:
        shown = select(api_tokens.c.id, api_tokens.c.name, api_tokens.c.created)
        return self.database.rows(shown.where(api_tokens.c.account == account).order_by("created"))

    def make(self, account: str, name: str) -> str:
        name, names = checked_name(name), [row.name for row in self.listed(account)]
        if name in names:
            raise InputError(f"You have a token named {name}. Revoke it, or choose another name.")
        if len(names) >= MOST_TOKENS:
            raise InputError(f"An account may have {MOST_TOKENS} tokens. Revoke one first.")
        token = f"ogive_{secrets.token_urlsafe(32)}"
        self.database.write(
            insert(api_tokens).values(
                id=secrets.token_hex(8),
                token_hash=digest(token),
                name=name,
                created=now(),
                account=account,
            )
        )
        return token

    def revoke(self, account: str, token_id: str) -> None:
        wanted = (api_tokens.c.id == token_id, api_tokens.c.account == account)
        if not self.database.write(delete(api_tokens).where(*wanted)):
            raise RefusalError(404, "There is no such token. It may have been revoked.")
