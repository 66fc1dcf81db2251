"""What the teacher's pages share: a router that checks each form's token, and their frame."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import FormData

from ogive.server.routes.pages import check_form_token, form_token, page
from ogive.server.services import TEACHER_COOKIE


async def _checked_form(request: Request) -> AsyncIterator[FormData]:
    async with request.form() as form:
        if request.method == "POST":
            check_form_token(request, TEACHER_COOKIE, form.get("token"))
        yield form


Fields = Annotated[FormData, Depends(_checked_form)]


def teacher_router() -> APIRouter:
    """A router under /teacher that checks each form's token. `gate.py` keeps others out."""
    return APIRouter(
        prefix="/teacher", include_in_schema=False, dependencies=[Depends(_checked_form)]
    )


def teacher_page(request: Request, template: str, error: str = "", **values: Any) -> Response:
    return page(
        template,
        422 if error else 200,
        error=error,
        account=request.state.account,
        form_token=form_token(request, TEACHER_COOKIE),
        **values,
    )
