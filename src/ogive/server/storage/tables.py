"""The database's tables as they are today. `migrations` is what creates them."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

schema = MetaData()


def _of_account(primary_key: bool = False) -> Column[str]:
    account = ForeignKey("accounts.id", ondelete="CASCADE")
    return Column("account", Text, account, nullable=False, index=True, primary_key=primary_key)


# The first account has no password until it chooses one.
accounts = Table(
    "accounts",
    schema,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False, unique=True),
    Column("password_hash", Text),
    Column("created", Text, nullable=False),
)
api_tokens = Table(
    "api_tokens",
    schema,
    Column("id", Text, primary_key=True),
    Column("token_hash", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("created", Text, nullable=False),
    _of_account(),
)
# Links that choose an account's password, or sign it in.
one_time_links = Table(
    "one_time_links",
    schema,
    Column("token_hash", Text, primary_key=True),
    Column("purpose", Text, nullable=False),
    Column("expires", BigInteger, nullable=False),
    _of_account(),
)
# An account cannot be deleted while it owns anything, so nothing is left without an owner.
owners = Table(
    "owners",
    schema,
    Column("kind", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("account", Text, ForeignKey("accounts.id"), nullable=False, index=True),
)
shares = Table(
    "shares",
    schema,
    Column("kind", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    _of_account(primary_key=True),
    ForeignKeyConstraint(["kind", "id"], ["owners.kind", "owners.id"], ondelete="CASCADE"),
)
# The hash of the first account's secret, and the key that signs learners' tokens.
secrets = Table(
    "secrets",
    schema,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
sign_ins = Table(
    "sign_ins",
    schema,
    Column("token_hash", Text, primary_key=True),
    Column("expires", BigInteger, nullable=False),
    _of_account(),
)
wrong_codes = Table(
    "wrong_codes",
    schema,
    Column("address", Text, nullable=False, index=True),
    Column("expires", BigInteger, nullable=False, index=True),
)
# What changes while a test runs. `exposure` is JSON: how often each item was offered.
# `revision` rises with each amendment, so that every worker knows when its marks are out of date.
# `closed_at` and `closed_seconds` stop the test's clock while it is closed.
tests = Table(
    "tests",
    schema,
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("code", Text, nullable=False, unique=True),
    Column("link", Text, nullable=False, unique=True),
    Column("created", Text, nullable=False),
    Column("opened_from", Text),
    Column("started", Integer, nullable=False),
    Column("exposure", Text),
    Column("revision", Integer, nullable=False, server_default="0"),
    Column("closed_at", Double),
    Column("closed_seconds", Double, nullable=False, server_default="0"),
)
# What never changes once a test has been opened. All are JSON.
definitions = Table(
    "definitions",
    schema,
    Column("test", Text, ForeignKey("tests.id", ondelete="CASCADE"), primary_key=True),
    Column("settings", Text, nullable=False),
    Column("accuracy", Text, nullable=False),
    Column("material", Text, nullable=False),
)
# A sitting is one row, so that one conditional update stores an answer and the next item.
# `answers` and `result` are as they were marked then. `barred` lists the items that were dropped
# before it came to them. `code` is the learner's personal one. `visit` rises at each Leave, which
# ends the tokens given out before it. `clock_started` and `clock_answered` are on the test's clock.
sittings = Table(
    "sittings",
    schema,
    Column("id", Text, primary_key=True),
    Column("test", Text, ForeignKey("tests.id", ondelete="CASCADE"), nullable=False, index=True),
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
    Column("label", Text, nullable=False, server_default=""),
    Column("name_key", Text, nullable=False, server_default=""),
    Column("barred", Text),
    Column("code", Text, nullable=False, server_default=""),
    Column("visit", Integer, nullable=False, server_default="0"),
    Column("extra_minutes", Integer, nullable=False, server_default="0"),
    Column("clock_started", Double, nullable=False, server_default="0"),
    Column("clock_answered", Double, nullable=False, server_default="0"),
    Index("ix_sittings_name", "test", "name_key"),
    Index("ix_sittings_code", "test", "code", unique=True),
)
# The class lists. Once a sitting has been started from a place, its own `extra_minutes` count.
places = Table(
    "places",
    schema,
    Column("test", Text, ForeignKey("tests.id", ondelete="CASCADE"), primary_key=True),
    Column("code", Text, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("name_key", Text, nullable=False),
    Column("extra_minutes", Integer, nullable=False),
)
# How often each name or label has been given out.
names = Table(
    "names",
    schema,
    Column("test", Text, ForeignKey("tests.id", ondelete="CASCADE"), primary_key=True),
    Column("name_key", Text, primary_key=True),
    Column("uses", Integer, nullable=False),
)
# What the teacher has mended, in order. `change` is an `Amendment` as JSON.
amendments = Table(
    "amendments",
    schema,
    Column("test", Text, ForeignKey("tests.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("time", Text, nullable=False),
    Column("sitting", Text, ForeignKey("sittings.id", ondelete="CASCADE"), index=True),
    Column("change", Text, nullable=False),
)
# Each test has its own rows, so that a copy keeps its pictures when the original goes.
pictures = Table(
    "pictures",
    schema,
    Column("test", Text, ForeignKey("tests.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True, index=True),
    Column("content", LargeBinary, nullable=False),
)
# The files of a form that was refused, until it is sent again.
held_files = Table(
    "held_files",
    schema,
    Column("id", Text, primary_key=True),
    Column("field", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
    Column("expires", BigInteger, nullable=False),
    Column("account", Text, nullable=False, server_default="first"),
)
# `runs` counts those that it has ever had. The uploads themselves are on disk.
data_sets = Table(
    "data_sets",
    schema,
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("file", Text, nullable=False),
    Column("created", Text, nullable=False),
    Column("runs", Integer, nullable=False),
)
data_files = Table(
    "data_files",
    schema,
    Column("data_set", Text, ForeignKey("data_sets.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("size", BigInteger, nullable=False),
)
# `options` and `outcome` are JSON. `claim` names the latest attempt, which its worker last
# vouched for when it was `renewed`. A running job holds a `slot`, so there are never too many.
runs = Table(
    "runs",
    schema,
    Column("id", Text, primary_key=True),
    Column(
        "data_set", Text, ForeignKey("data_sets.id", ondelete="CASCADE"), nullable=False, index=True
    ),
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
