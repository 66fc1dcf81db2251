"""Signing in and out, and a test's life: shown, opened, closed, copied and deleted."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from ogive.server.entry.access import SIGN_IN_SECONDS
from ogive.server.routes.class_pages import running_page
from ogive.server.routes.draft_pages import draft_id, draft_page
from ogive.server.routes.pages import go_to, page, with_cookie
from ogive.server.routes.teacher_forms import Fields, teacher_router
from ogive.server.services import TEACHER_COOKIE, Id, Server, Teacher
from ogive.server.storage.catalogue import DRAFT

entrance = APIRouter(include_in_schema=False)
router = teacher_router()


@entrance.get("/sign-in")
def sign_in_page() -> Response:
    return page("sign_in")


@entrance.post("/sign-in")
def sign_in(request: Request, server: Server, secret: Annotated[str, Form()] = "") -> Response:
    if not server.access.is_secret(secret.strip()):
        return page("sign_in", 401, error="That is not the secret.")
    return with_cookie(
        go_to("/teacher"), request, TEACHER_COOKIE, server.access.sign_in(), SIGN_IN_SECONDS
    )


@router.post("/sign-out")
def sign_out(request: Request, server: Server) -> Response:
    server.access.sign_out(request.cookies[TEACHER_COOKIE])
    return with_cookie(go_to("/sign-in"), request, TEACHER_COOKIE, "", 0)


@router.get("/tests/{test}")
def show(test: Id, request: Request, server: Server) -> Response:
    details = server.tests.details(test)
    if details.status == DRAFT:
        return draft_page(request, server, details)
    return running_page(request, server, details)


@router.post("/tests/{test}/open")
def reopen(test: Id, request: Request, server: Server) -> Response:
    server.tests.open(test, server.address(request))
    return go_to(f"/teacher/tests/{test}")


@router.post("/tests/{test}/close")
def close(test: Id, server: Server) -> Response:
    server.tests.close(test)
    return go_to(f"/teacher/tests/{test}")


@router.post("/tests/{test}/copy")
def copy(test: Id, server: Server, form: Fields, account: Teacher) -> Response:
    return go_to(f"/teacher/tests/{server.tests.copy(account.id, test, draft_id(form, test))}")


@router.post("/tests/{test}/delete")
def delete(test: Id, server: Server) -> Response:
    server.tests.delete(test)
    return go_to("/teacher")
