"""What every request passes before any route, and before its body is read."""

import re
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ogive.core.advice import speaking
from ogive.server.accounts.account import Account
from ogive.server.authoring.pictures import STORED_PATH
from ogive.server.refusals import RefusalError
from ogive.server.routes.pages import EXPECTED, refusal
from ogive.server.routes.wording import is_api, wording_for
from ogive.server.services import LEARNER_COOKIE, TEACHER_COOKIE, Services, bearer
from ogive.server.storage.catalogue import TEST

LARGEST_BODY, LARGEST_UPLOAD = 16 * 2**10, 20 * 2**20
# These bodies are not held in memory: their routes read them as they arrive.
STREAMED, LARGEST_STREAM = ("/api/analyses", "/teacher/data"), 500 * 2**20
_UPLOADS = re.compile(r"/api/tests(/\w+/list)?|/teacher/(tests|write|tests/\w+/(items|list))")
# Everything else needs the teacher, so a new route is closed until it is listed here.
_PUBLIC = re.compile(
    r"/(|join(/\w+)?|resume/[\w.]+|sign-in|(password|enter)/\w+|static/[\w.-]+"
    r"|api/join|api/openapi\.json)"
)
_SITTING_PATHS = re.compile(r"/(?:sitting/(\w+)(?:/leave)?|api/sittings/(\w+)(?:/answers)?)")
# Whatever lies under a test or a sitting is for those who have that test, on any route.
_OF_A_TEST = re.compile(r"/(?:api|teacher)/(tests|sittings)/([^/]+)")
# A route may send a policy in place of this one.
_POLICY = (
    b"content-security-policy",
    b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
)
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def _refuse_cross_site(request: Request) -> None:
    """Refuse a change that another site asks for.

    Browsers say where a request comes from; other programs send neither header.
    """
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is None and origin is not None:
        is_same_host = origin.partition("://")[2] == request.headers.get("host")
        site = "same-origin" if is_same_host else "other"
    if request.method not in ("GET", "HEAD") and site not in (None, "none", "same-origin"):
        raise RefusalError(403, "This request came from another site.")


def _check_size(size: int, largest: int) -> None:
    if size > largest:
        limit = f"{largest >> 20} MB" if largest >> 20 else f"{largest >> 10} KB"
        raise RefusalError(413, f"The request is over the limit of {limit}.")


def _streamed(request: Request) -> Receive:
    """The body as it arrives. Reading past the limit raises the refusal in the route."""
    if re.fullmatch(r"[0-9]{1,30}", declared := request.headers.get("content-length", "")):
        _check_size(int(declared), LARGEST_STREAM)
    size = 0

    async def receive_counted() -> Message:
        nonlocal size
        message = await request.receive()
        _check_size(size := size + len(message.get("body", b"")), LARGEST_STREAM)
        return message

    return receive_counted


async def _read_whole(request: Request) -> Receive:
    largest = LARGEST_UPLOAD if _UPLOADS.fullmatch(request.scope["path"]) else LARGEST_BODY
    pieces, size = [], 0
    async for piece in request.stream():
        _check_size(size := size + len(piece), largest)
        pieces.append(piece)
    waiting: list[Message] = [{"type": "http.request", "body": b"".join(pieces)}]

    async def receive_again() -> Message:
        return waiting.pop() if waiting else await request.receive()

    return receive_again


class Gate:
    """Middleware that checks who is asking, limits the body's size and chooses the wording.

    It leaves `is_teacher`, a teacher's `account` and a learner's `visit` in `request.state`.
    A learner's route passes `visit` to `Sittings`, whose one read tells whether it is over.
    """

    def __init__(self, app: ASGIApp, services: Services) -> None:
        self.app, self.access, self.services = app, services.access, services

    def _teacher(self, given: str, path: str) -> Account | None:
        """Whose credentials these are. One who does not have the path's test is refused."""
        account = self.access.bearer_of(given) if is_api(path) else self.access.signed_in(given)
        if account is not None and (named := _OF_A_TEST.match(path)):
            wanted = named[2].replace("\0", " ")  # which PostgreSQL cannot compare
            if named[1] == "tests":
                self.services.ownership.require(TEST, wanted, account.id)
            else:
                self.services.sittings.require(wanted, account.id)
        return account

    async def _admit(self, request: Request) -> None:
        path = request.scope["path"]
        request.state.is_teacher, request.state.account, request.state.visit = False, None, None
        if _PUBLIC.fullmatch(path) or STORED_PATH.fullmatch(path):
            return
        by_api, sitting_path = is_api(path), _SITTING_PATHS.fullmatch(path)
        cookie = LEARNER_COOKIE if sitting_path else TEACHER_COOKIE
        given = bearer(request) if by_api else request.cookies.get(cookie, "")
        if sitting_path and request.method != "DELETE":
            request.state.visit = self.access.visit_of(given, sitting_path[1] or sitting_path[2])
            if request.state.visit is not None:
                return
        if sitting_path and not by_api:
            raise RefusalError(
                403,
                "This browser is not in that test. Come back with your personal code, or ask your "
                "teacher for it.",
            )
        account = await run_in_threadpool(self._teacher, given, path) if given else None
        if account is None:
            raise RefusalError(
                401,
                "Send an API token, the secret or the sitting's token as Authorization: Bearer."
                if by_api
                else "Sign in first.",
            )
        request.state.is_teacher, request.state.account = True, account

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        elif scope["type"] == "http":
            # The threads in which routes run are given a copy of this context.
            with speaking(wording_for(scope["path"])):
                await self._answer(scope, receive, send)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = [*message.get("headers", ()), *_HEADERS]
                has_policy = any(name == _POLICY[0] for name, _ in headers)
                message["headers"] = headers if has_policy else [*headers, _POLICY]
            await send(message)

        request = Request(scope, receive)
        with suppress(ClientDisconnect):
            try:
                _refuse_cross_site(request)
                await self._admit(request)
                is_streamed = request.method == "POST" and scope["path"] in STREAMED
                body = _streamed(request) if is_streamed else await _read_whole(request)
            except EXPECTED as error:
                await refusal(request, error)(scope, receive, send_with_headers)
            else:
                await self.app(scope, body, send_with_headers)
