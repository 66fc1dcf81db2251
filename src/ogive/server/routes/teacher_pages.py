"""A test's life: shown, opened, closed, copied and deleted."""

from fastapi import Request, Response

from ogive.server.routes.class_pages import running_page
from ogive.server.routes.draft_pages import draft_id, draft_page
from ogive.server.routes.json_api import delete_test
from ogive.server.routes.pages import go_to
from ogive.server.routes.teacher_forms import Fields, teacher_router
from ogive.server.services import Id, Server, Teacher
from ogive.server.storage.catalogue import DRAFT

router = teacher_router()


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
def delete(test: Id, server: Server, account: Teacher) -> Response:
    delete_test(test, server, account)
    return go_to("/teacher")
