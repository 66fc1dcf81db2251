"""The ways in, which need no sign-in: a password, the secret, and links that work once."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.concurrency import run_in_threadpool

from ogive.core.errors import InputError
from ogive.server.accounts import links
from ogive.server.accounts.account import FIRST
from ogive.server.accounts.passwords import SHORTEST, in_turn
from ogive.server.accounts.signing_in import SignIn
from ogive.server.entry.access import SIGN_IN_SECONDS
from ogive.server.refusals import RefusalError
from ogive.server.routes.pages import go_to, is_local, is_loopback, page, with_cookie
from ogive.server.services import TEACHER_COOKIE, Server, Services

# It opens nothing. It holds a mark for each account that has signed in with this browser.
KNOWN_COOKIE, _MOST_MARKS, _KNOWN_SECONDS = "ogive_known", 20, 365 * 86400
Typed = Annotated[str, Form()]
router = APIRouter(include_in_schema=False)


def _marks(request: Request) -> list[str]:
    marks = request.cookies.get(KNOWN_COOKIE, "").split(".")[:_MOST_MARKS]
    return [mark for mark in marks if mark.isascii() and mark.isalnum()]


def _entering(request: Request, token: str, path: str = "/teacher") -> Response:
    return with_cookie(go_to(path), request, TEACHER_COOKIE, token, SIGN_IN_SECONDS)


def entering_known(request: Request, sign_in: SignIn, path: str = "/teacher") -> Response:
    marks = ".".join(dict.fromkeys([sign_in.mark, *_marks(request)]))
    response = _entering(request, sign_in.token, path)
    return with_cookie(response, request, KNOWN_COOKIE, marks, _KNOWN_SECONDS)


@router.get("/sign-in")
def sign_in_page() -> Response:
    return page("sign_in")


def _with_secret(request: Request, server: Services, secret: str) -> Response:
    """The secret is past guessing, so tries at it need no limit."""
    if not server.access.is_secret(secret.strip()):
        return page("sign_in", 401, error="That is not the secret.")
    return _entering(request, server.access.sign_in(FIRST))


@router.post("/sign-in")
async def sign_in(
    request: Request, server: Server, secret: Typed = "", name: Typed = "", password: Typed = ""
) -> Response:
    if not name:
        return await run_in_threadpool(_with_secret, request, server, secret)

    def attempt() -> SignIn:
        address = server.address(request)
        return server.signing_in.with_password(name, password, address, _marks(request))

    try:
        return entering_known(request, await in_turn(attempt))
    except RefusalError as error:
        return page("sign_in", error.status, error=str(error), name=name)


def _password_page(server: Services, token: str, error: str = "") -> Response:
    name = links.holder(server.database, links.PASSWORD, token).name
    return page("choose_password", 422 if error else 200, error=error, name=name, shortest=SHORTEST)


@router.get("/password/{token}")
def password_page(token: str, server: Server) -> Response:
    return _password_page(server, token)


@router.post("/password/{token}")
async def choose_password(
    token: str, request: Request, server: Server, password: Typed = ""
) -> Response:
    try:
        sign_in = await in_turn(server.signing_in.choose_password, token, password)
    except InputError as error:
        return await run_in_threadpool(_password_page, server, token, str(error))
    return entering_known(request, sign_in)


@router.get("/enter/{token}")
def enter(token: str, request: Request, server: Server) -> Response:
    """Sign in the browser that the server opened. A proxy on this computer does not count."""
    is_proxied = "x-forwarded-for" in request.headers or "forwarded" in request.headers
    is_here = request.client is not None and is_loopback(request.client.host)
    if is_proxied or not is_here or not is_local(request):
        raise RefusalError(403, "This link works only on the computer that runs the server.")
    return _entering(request, server.signing_in.by_link(token))
