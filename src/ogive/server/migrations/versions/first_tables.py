"""Version 1. A released migration is never edited: a change is a new file that revises it."""

from alembic import op
from sqlalchemy import BigInteger, Column, ForeignKey, Integer, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "secrets",
        Column("name", Text, primary_key=True),
        Column("value", Text, nullable=False),
    )
    op.create_table(
        "sign_ins",
        Column("token_hash", Text, primary_key=True),
        Column("expires", BigInteger, nullable=False),
    )
    op.create_table(
        "wrong_codes",
        Column("address", Text, nullable=False, index=True),
        Column("expires", BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "tests",
        Column("id", Text, primary_key=True),
        Column("title", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("code", Text, nullable=False, unique=True),
        Column("link", Text, nullable=False, unique=True),
        Column("created", Text, nullable=False),
        Column("opened_from", Text),
        Column("started", Integer, nullable=False),
        Column("exposure", Text),
    )
    op.create_table(
        "definitions",
        Column("test", Text, ForeignKey("tests.id", ondelete="CASCADE"), primary_key=True),
        Column("settings", Text, nullable=False),
        Column("accuracy", Text, nullable=False),
        Column("material", Text, nullable=False),
    )
    op.create_table(
        "sittings",
        Column("id", Text, primary_key=True),
        Column(
            "test", Text, ForeignKey("tests.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        Column("number", Integer, nullable=False),
        Column("name", Text, nullable=False),
        Column("address", Text),
        Column("seed", BigInteger, nullable=False),
        Column("started", Text, nullable=False),
        Column("answered", Integer, nullable=False),
        Column("answers", Text, nullable=False),
        Column("offered", Text),
        Column("stop_reason", Text),
        Column("result", Text),
    )
