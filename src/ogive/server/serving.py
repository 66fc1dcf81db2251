"""`ogive.serve`."""

import os
from typing import Unpack

from ogive.core.errors import needing_extra
from ogive.core.options.functions import with_options
from ogive.core.options.server import ServeOptions
lazy from ogive.numerics.workers import workers_at


@with_options
def serve(**options: Unpack[ServeOptions]) -> None:
    """Give live tests until interrupted. The first start prints the first account's secret."""
    with needing_extra("server", "The server"):
        from ogive.server.analyses.settings import hand_to_workers
        from ogive.server.start import DATABASE_VARIABLE, start

    if options["scheduler"]:
        with workers_at(options["scheduler"]):
            pass  # a wrong address is told now, and not to the first teacher who runs something
    hand_to_workers(options)
    place = os.fspath(options["database"] or os.environ.get(DATABASE_VARIABLE) or "ogive.db")
    start(place, options)
