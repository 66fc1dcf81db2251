"""The options of `ogive.serve`."""

import os
from typing import Annotated, TypedDict

from ogive.core.options.declaring import Bounds, Option, heading


@heading("Analyses")
class AnalysisOptions(TypedDict, total=False):
    """Where analyses keep their files and run, and their limits."""

    files: Annotated[
        str | os.PathLike[str] | None,
        Option(
            "The folder for uploads and results. Default: $OGIVE_FILES, or one beside a SQLite "
            "file, or ogive-files.",
            "DIR",
        ),
    ]
    scheduler: Annotated[
        str | None, Option("A Dask scheduler to run analyses on, as tcp://HOST:8786.", "ADDRESS")
    ]
    jobs: Annotated[
        int,
        Option(
            "How many analyses run at once. Default: {default}.",
            "N",
            default=2,
            bounds=Bounds(least=1, most=256),
        ),
    ]
    job_minutes: Annotated[
        float,
        Option(
            "The time that an analysis may take. Default: {default}.",
            "X",
            default=30,
            bounds=Bounds(above=0, must="be above 0"),
        ),
    ]
    job_megabytes: Annotated[
        int,
        Option(
            "The memory that an analysis may take, on Linux. Default: {default}.",
            "N",
            default=4000,
            bounds=Bounds(least=1),
        ),
    ]
    upload_megabytes: Annotated[
        int,
        Option(
            "The largest upload for an analysis. Default: {default}.",
            "N",
            default=200,
            bounds=Bounds(least=1, most=500),
        ),
    ]
    quota_megabytes: Annotated[
        int,
        Option(
            "Each account's room for uploads and results. Default: {default}.",
            "N",
            default=2000,
            bounds=Bounds(least=1),
        ),
    ]


class ServeOptions(AnalysisOptions, total=False):
    """Where the server keeps its data and listens, and how it starts."""

    database: Annotated[
        str | os.PathLike[str] | None,
        Option(
            "A SQLite file or a PostgreSQL URL. Default: $OGIVE_DATABASE, or ogive.db.", "FILE|URL"
        ),
    ]
    host: Annotated[
        str,
        Option(
            "Default: {default}, this computer only. 0.0.0.0 lets others in.",
            "ADDRESS",
            default="127.0.0.1",
        ),
    ]
    port: Annotated[
        int, Option("Default: {default}.", "N", more="0 takes any that is free.", default=8000)
    ]
    workers: Annotated[
        int,
        Option(
            "How many processes answer requests. Default: {default}.",
            "N",
            default=1,
            bounds=Bounds(least=1, most=64),
        ),
    ]
    demo: Annotated[bool, Option("Open a small quiz on subtracting fractions.", default=False)]
    open: Annotated[
        bool,
        Option(
            "Open the browser, signed in as the first account.",
            more="Only on a server that no other computer can reach.",
            default=False,
        ),
    ]
    new_secret: Annotated[
        bool,
        Option("Replace the first account's secret.", more="It signs everyone out.", default=False),
    ]
    reset_password: Annotated[
        bool,
        Option("Print a link at which the first account chooses a password.", default=False),
    ]
