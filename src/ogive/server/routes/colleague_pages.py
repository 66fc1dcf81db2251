"""The first account's pages: inviting colleagues, resetting their passwords and deleting them."""

from typing import Any

from fastapi import Depends, Request, Response

from ogive.core.errors import InputError
from ogive.server.accounts.account import Account
from ogive.server.accounts.links import PASSWORD, PASSWORD_DAYS, new_link
from ogive.server.refusals import RefusalError
from ogive.server.routes.account_pages import belongings
from ogive.server.routes.pages import go_to, is_local, site_address
from ogive.server.routes.teacher_forms import Fields, teacher_page, teacher_router
from ogive.server.services import Id, Server, Services, Teacher
from ogive.server.storage.labels import name_key


async def _require_first(account: Teacher) -> None:
    if not account.is_first:
        raise RefusalError(403, "Only the first account looks after the others.")


router = teacher_router()
router.dependencies.append(Depends(_require_first))


def _page(request: Request, server: Services, error: str = "", **values: Any) -> Response:
    colleagues = [account for account in server.roster.listed() if not account.is_first]
    return teacher_page(
        request,
        "colleagues",
        error,
        colleagues={colleague: belongings(server, colleague.id) for colleague in colleagues},
        joined=server.roster.with_passwords(),
        days=PASSWORD_DAYS,
        is_local=is_local(request),
        **values,
    )


def _page_with_link(request: Request, server: Services, colleague: Account) -> Response:
    link = site_address(request) + new_link(server.database, PASSWORD, colleague.id)
    return _page(request, server, link=link, link_for=colleague.name)


def _other(server: Services, colleague: str) -> Account:
    """A link for the first account itself would get round the check of its present password."""
    if (account := server.roster.get(colleague)).is_first:
        raise RefusalError(409, "That is your own account, which has its own page.")
    return account


@router.get("/colleagues")
def show(request: Request, server: Server) -> Response:
    return _page(request, server)


@router.post("/colleagues")
def invite(request: Request, server: Server, form: Fields) -> Response:
    try:
        colleague = server.roster.add(str(form.get("name", "")))
    except InputError as error:
        return _page(request, server, str(error))
    return _page_with_link(request, server, colleague)


@router.post("/colleagues/{colleague}/link")
def reset(colleague: Id, request: Request, server: Server) -> Response:
    return _page_with_link(request, server, _other(server, colleague))


@router.post("/colleagues/{colleague}/delete")
def delete(colleague: Id, request: Request, server: Server, form: Fields) -> Response:
    account = _other(server, colleague)
    if name_key(str(form.get("name", ""))) != name_key(account.name):
        return _page(request, server, f"To delete the account, type its name: {account.name}.")
    server.roster.delete(account)
    return go_to("/teacher/colleagues")
