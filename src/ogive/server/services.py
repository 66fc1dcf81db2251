"""What every route works with."""

from typing import Annotated

from fastapi import Depends, Path, Request

from ogive.server.accounts.account import Account
from ogive.server.accounts.api_tokens import ApiTokens
from ogive.server.accounts.ownership import Ownership
from ogive.server.accounts.roster import Roster
from ogive.server.accounts.signing_in import SigningIn
from ogive.server.analyses.service import Analyses
from ogive.server.entry.access import Access
from ogive.server.storage.catalogue import Catalogue
from ogive.server.storage.class_lists import ClassLists
from ogive.server.storage.database import Database
from ogive.server.storage.sittings import Sittings
from ogive.server.storage.whole_tests import kind_of_tests

TEACHER_COOKIE, LEARNER_COOKIE = "ogive_teacher", "ogive_learner"
# It is random, opens nothing, and changes at each Leave.
BROWSER_COOKIE = "ogive_browser"
Id = Annotated[str, Path(pattern=r"^[a-z0-9]{1,40}$")]
Number = Annotated[int, Path(ge=1)]


class Services:
    """The stores and the access rules of one worker, on one database."""

    def __init__(self, database: Database) -> None:
        self.database, self.access = database, Access(database)
        self.signing_in, self.api_tokens = SigningIn(self.access), ApiTokens(database)
        self.tests = Catalogue(database, self.access)
        self.sittings = Sittings(self.tests)
        self.class_lists = ClassLists(database)
        self.ownership = Ownership(database)
        self.roster = Roster(self.ownership)
        self.ownership.register(kind_of_tests(self.sittings, self.class_lists))
        self.analyses = Analyses(database)
        self.ownership.register(self.analyses.kind)

    def address(self, request: Request) -> str:
        return self.access.address(request.client.host if request.client else "")


def bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _account(request: Request) -> Account:
    account: Account = request.state.account
    return account


Server = Annotated[Services, Depends(_services)]
Teacher = Annotated[Account, Depends(_account)]
