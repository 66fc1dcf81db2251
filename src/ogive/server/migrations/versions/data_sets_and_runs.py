"""Version 6: uploaded data sets, and the runs of the verbs on them."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, ForeignKey, Integer, Text

revision = "6"
down_revision = "5"


def upgrade() -> None:
    op.create_table(
        "data_sets",
        Column("id", Text, primary_key=True),
        Column("title", Text, nullable=False),
        Column("file", Text, nullable=False),
        Column("created", Text, nullable=False),
        Column("runs", Integer, nullable=False),
    )
    op.create_table(
        "data_files",
        Column("data_set", Text, ForeignKey("data_sets.id", ondelete="CASCADE"), primary_key=True),
        Column("name", Text, primary_key=True),
        Column("size", BigInteger, nullable=False),
    )
    of_set = ForeignKey("data_sets.id", ondelete="CASCADE")
    op.create_table(
        "runs",
        Column("id", Text, primary_key=True),
        Column("data_set", Text, of_set, nullable=False, index=True),
        Column("number", Integer, nullable=False),
        Column("verb", Text, nullable=False),
        Column("options", Text, nullable=False),
        Column("mends", Text, ForeignKey("runs.id", ondelete="SET NULL"), index=True),
        Column("status", Text, nullable=False, index=True),
        Column("created", Text, nullable=False),
        Column("ended", Text),
        Column("outcome", Text),
        Column("size", BigInteger, nullable=False, server_default="0"),
        Column("attempts", Integer, nullable=False, server_default="0"),
        Column("claim", Text, index=True),
        Column("renewed", Double),
        Column("slot", Integer, unique=True),
    )
