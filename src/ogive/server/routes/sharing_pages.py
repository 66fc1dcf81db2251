"""The page on which anything that has an owner is shared, exported and deleted."""

from fastapi import Request, Response

from ogive.server.routes import account_api
from ogive.server.routes.account_api import Visible
from ogive.server.routes.pages import go_to
from ogive.server.routes.teacher_forms import Fields, teacher_page, teacher_router
from ogive.server.services import Id, Server, Teacher

router = teacher_router()


@router.get("/sharing/{sort}/{thing}")
def show(kind: Visible, thing: Id, request: Request, server: Server) -> Response:
    owner = server.ownership.owner(kind.name, thing)
    return teacher_page(
        request,
        "sharing",
        kind=kind,
        thing=thing,
        title=kind.title(thing),
        owner=owner,
        colleagues=[account for account in server.roster.listed() if account != owner],
        shared_with=server.ownership.shared_with(kind.name, thing),
        is_saved="saved" in request.query_params,
    )


@router.post("/sharing/{sort}/{thing}")
def share(kind: Visible, thing: Id, server: Server, account: Teacher, form: Fields) -> Response:
    server.ownership.require(kind.name, thing, account.id, as_owner=True)
    ticked = form.getlist("colleague")
    wanted = {colleague.id for colleague in server.roster.listed() if colleague.id in ticked}
    server.ownership.share_only_with(kind.name, thing, wanted)
    return go_to(f"/teacher/sharing/{kind.name}/{thing}?saved=1")


@router.post("/sharing/{sort}/{thing}/leave")
def leave(kind: Visible, thing: Id, server: Server, account: Teacher) -> Response:
    server.ownership.unshare(kind.name, thing, account.id)
    return go_to("/teacher")


@router.get("/sharing/{sort}/{thing}/export.zip")
def export(kind: Visible, thing: Id) -> Response:
    return account_api.export(kind, thing)


@router.post("/sharing/{sort}/{thing}/delete")
def delete(kind: Visible, thing: Id, server: Server, account: Teacher) -> Response:
    server.ownership.require(kind.name, thing, account.id, as_owner=True)
    kind.delete(thing)
    return go_to("/teacher")
