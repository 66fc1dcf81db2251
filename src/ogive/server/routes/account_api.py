"""The API for an account, and for sharing and exporting whatever has an owner."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, ConfigDict, Field

from ogive.core.errors import InputError
from ogive.server.accounts.archives import account_files, archive
from ogive.server.accounts.ownership import Kind
from ogive.server.refusals import RefusalError
from ogive.server.schemas import Name, Problem
from ogive.server.services import Id, Server, Teacher
from ogive.server.storage.labels import name_key

router = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}})


class Shares(BaseModel):
    """The colleagues who may use a thing, besides its owner."""

    model_config = ConfigDict(extra="forbid")
    shared_with: list[Name] = Field(description="The names of their accounts.")


class Sharing(Shares):
    """Who may use a thing."""

    owner: str


def _kind_of_visible(sort: str, thing: Id, server: Server, account: Teacher) -> Kind:
    if sort not in server.ownership.kinds:
        raise RefusalError(404, f"What can be shared is: {', '.join(server.ownership.kinds)}.")
    server.ownership.require(sort, thing, account.id)
    return server.ownership.kinds[sort]


# The kind of the thing in the path, once the teacher is known to have access to it.
Visible = Annotated[Kind, Depends(_kind_of_visible)]


@router.get("/account/export.zip", response_class=Response)
def export_account(server: Server, account: Teacher) -> Response:
    """All that the account owns."""
    return archive("ogive-account", account_files(server.ownership, account))


@router.get("/sharing/{sort}/{thing}")
def get_sharing(kind: Visible, thing: Id, server: Server) -> Sharing:
    """Who may use a thing. For a test, `sort` is `test`."""
    colleagues = server.ownership.shared_with(kind.name, thing)
    owner = server.ownership.owner(kind.name, thing)
    return Sharing(owner=owner.name, shared_with=[colleague.name for colleague in colleagues])


@router.put("/sharing/{sort}/{thing}")
def set_sharing(
    kind: Visible, thing: Id, given: Shares, server: Server, account: Teacher
) -> Sharing:
    """Share a thing with these colleagues, and with no others."""
    server.ownership.require(kind.name, thing, account.id, as_owner=True)
    ids = {name_key(colleague.name): colleague.id for colleague in server.roster.listed()}
    for name in given.shared_with:
        if name_key(name) not in ids:
            raise InputError(f"There is no account named {name}.")
    wanted = {ids[name_key(name)] for name in given.shared_with}
    server.ownership.share_only_with(kind.name, thing, wanted)
    return get_sharing(kind, thing, server)


@router.get("/sharing/{sort}/{thing}/export.zip", response_class=Response)
def export(kind: Visible, thing: Id) -> Response:
    return archive(f"{kind.name}-{thing}", kind.export(thing))
