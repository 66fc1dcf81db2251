"""The command that gives live tests."""

from contextlib import suppress
from typing import Annotated

import ogive
from ogive.cli.options import option


def serve(
    database: Annotated[
        str | None,
        option(
            "A SQLite file or a PostgreSQL URL. Default: $OGIVE_DATABASE, or ogive.db.",
            None,
            "FILE|URL",
        ),
    ] = None,
    host: Annotated[
        str,
        option("Default: 127.0.0.1, this computer only. 0.0.0.0 lets others in.", None, "ADDRESS"),
    ] = "127.0.0.1",
    port: Annotated[int, option("Default: 8000.", None, "N")] = 8000,
    workers: Annotated[
        int, option("How many processes answer requests. Default: 1.", None, "N")
    ] = 1,
    demo: Annotated[
        bool, option("Open a small quiz on subtracting fractions.", None, None, "--demo")
    ] = False,
    new_secret: Annotated[
        bool, option("Replace the teacher's secret.", None, None, "--new-secret")
    ] = False,
) -> None:
    """Give live tests, with pages for teachers and learners, and an API."""
    with suppress(KeyboardInterrupt):
        ogive.serve(
            database=database,
            host=host,
            port=port,
            workers=workers,
            demo=demo,
            new_secret=new_secret,
        )
