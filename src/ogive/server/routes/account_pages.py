"""A teacher's own account: its name, password and API tokens, its export and its deletion."""

from collections import Counter
from typing import Any

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from ogive.core.errors import InputError, counted
from ogive.server.accounts.passwords import SHORTEST, in_turn
from ogive.server.routes import account_api
from ogive.server.routes.pages import go_to, site_address, with_cookie
from ogive.server.routes.sign_in_pages import entering_known
from ogive.server.routes.teacher_forms import Fields, teacher_page, teacher_router
from ogive.server.services import TEACHER_COOKIE, Id, Server, Services, Teacher

_DONE = {
    "name": "Your name is changed. Sign in with it from now on.",
    "password": "Your password is changed, and your other browsers are signed out.",
    "revoked": "The token is revoked.",
}
router = teacher_router()


def belongings(server: Services, account: str) -> str:
    """What an account owns, in words: 2 tests and 1 data set."""
    nouns = Counter(kind.noun for kind, _ in server.ownership.owned(account))
    return " and ".join(counted(count, noun) for noun, count in nouns.items())


def _page(request: Request, server: Services, error: str = "", **values: Any) -> Response:
    account = request.state.account.id
    return teacher_page(
        request,
        "account",
        error,
        done=_DONE.get(request.query_params.get("done", "")),
        has_password=account in server.roster.with_passwords(),
        shortest=SHORTEST,
        tokens=server.api_tokens.listed(account),
        belongings=belongings(server, account),
        site=site_address(request),
        **values,
    )


@router.get("/account")
def show(request: Request, server: Server) -> Response:
    return _page(request, server)


@router.post("/sign-out")
def sign_out(request: Request, server: Server) -> Response:
    server.access.sign_out(request.cookies[TEACHER_COOKIE])
    return with_cookie(go_to("/sign-in"), request, TEACHER_COOKIE, "", 0)


@router.post("/account/name")
def rename(request: Request, server: Server, account: Teacher, form: Fields) -> Response:
    try:
        server.roster.rename(account, str(form.get("name", "")))
    except InputError as error:
        return _page(request, server, str(error))
    return go_to("/teacher/account?done=name")


@router.post("/account/password")
async def change_password(
    request: Request, server: Server, account: Teacher, form: Fields
) -> Response:
    present, new = (str(form.get(field, "")) for field in ("present", "password"))
    try:
        sign_in = await in_turn(server.signing_in.change_password, account, present, new)
    except InputError as error:
        return await run_in_threadpool(_page, request, server, str(error))
    return entering_known(request, sign_in, "/teacher/account?done=password")


@router.post("/account/tokens")
def make_token(request: Request, server: Server, account: Teacher, form: Fields) -> Response:
    try:
        token = server.api_tokens.make(account.id, str(form.get("name", "")))
    except InputError as error:
        return _page(request, server, str(error))
    return _page(request, server, new_token=token)


@router.post("/account/tokens/{api_token}/revoke")
def revoke_token(api_token: Id, server: Server, account: Teacher) -> Response:
    server.api_tokens.revoke(account.id, api_token)
    return go_to("/teacher/account?done=revoked")


@router.get("/account/export.zip")
def export(server: Server, account: Teacher) -> Response:
    return account_api.export_account(server, account)


@router.post("/account/delete")
async def delete(request: Request, server: Server, account: Teacher, form: Fields) -> Response:
    try:
        await in_turn(server.signing_in.confirm, account, str(form.get("present", "")))
    except InputError as error:
        return await run_in_threadpool(_page, request, server, str(error))
    await run_in_threadpool(server.roster.delete, account)
    return with_cookie(go_to("/sign-in"), request, TEACHER_COOKIE, "", 0)
