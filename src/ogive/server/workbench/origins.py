"""Which test a data set was pooled from. The note lies in the set's folder, and goes with it."""

from contextlib import suppress

from ogive.server.analyses.folders import make_durable
from ogive.server.refusals import RefusalError
from ogive.server.schemas import TestDetails
from ogive.server.services import Services
from ogive.server.storage.catalogue import TEST

_NOTE = "test"


def note_origin(server: Services, data_set: str, test: str) -> None:
    path = server.analyses.folders.of_set(data_set) / _NOTE
    path.write_text(test, "ascii")
    make_durable(path, path.parent)


def origin(server: Services, account: str, data_set: str) -> TestDetails | None:
    """The test, if there is one that this account may still see."""
    with suppress(FileNotFoundError, RefusalError):
        test = (server.analyses.folders.of_set(data_set) / _NOTE).read_text("ascii")
        server.ownership.require(TEST, test, account)
        return server.tests.details(test)
    return None
