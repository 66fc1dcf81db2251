"""Alembic runs this, on the connection that `Database.migrate` gives it."""

from alembic import context

context.configure(context.config.attributes["connection"], version_table="ogive_version")
with context.begin_transaction():
    context.run_migrations()
