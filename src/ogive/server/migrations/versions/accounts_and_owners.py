"""Version 5: an account for each teacher. The first has the secret, and all that there was."""

from alembic import op
from sqlalchemy import BigInteger, Column, ForeignKey, ForeignKeyConstraint, Text, text

from ogive.server.storage.database import now

revision = "5"
down_revision = "4"


def _of_account(primary_key: bool = False) -> Column[str]:
    account = ForeignKey("accounts.id", ondelete="CASCADE")
    return Column("account", Text, account, nullable=False, index=True, primary_key=primary_key)


def _give_sign_ins_an_account() -> None:
    """SQLite cannot add a foreign key to a table, so it is made again."""
    connection = op.get_bind()
    rows = connection.execute(text("SELECT token_hash, expires FROM sign_ins")).mappings().all()
    op.drop_table("sign_ins")
    sign_ins = op.create_table(
        "sign_ins",
        Column("token_hash", Text, primary_key=True),
        Column("expires", BigInteger, nullable=False),
        _of_account(),
    )
    op.bulk_insert(sign_ins, [{**row, "account": "first"} for row in rows])


def upgrade() -> None:
    accounts = op.create_table(
        "accounts",
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("name_key", Text, nullable=False, unique=True),
        Column("password_hash", Text),
        Column("created", Text, nullable=False),
    )
    op.bulk_insert(
        accounts, [{"id": "first", "name": "Teacher", "name_key": "teacher", "created": now()}]
    )
    _give_sign_ins_an_account()
    op.create_table(
        "api_tokens",
        Column("id", Text, primary_key=True),
        Column("token_hash", Text, nullable=False, unique=True),
        Column("name", Text, nullable=False),
        Column("created", Text, nullable=False),
        _of_account(),
    )
    op.create_table(
        "one_time_links",
        Column("token_hash", Text, primary_key=True),
        Column("purpose", Text, nullable=False),
        Column("expires", BigInteger, nullable=False),
        _of_account(),
    )
    op.create_table(
        "owners",
        Column("kind", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("account", Text, ForeignKey("accounts.id"), nullable=False, index=True),
    )
    op.create_table(
        "shares",
        Column("kind", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        _of_account(primary_key=True),
        ForeignKeyConstraint(["kind", "id"], ["owners.kind", "owners.id"], ondelete="CASCADE"),
    )
    op.execute("INSERT INTO owners (kind, id, account) SELECT 'test', id, 'first' FROM tests")
    op.add_column("held_files", Column("account", Text, nullable=False, server_default="first"))
