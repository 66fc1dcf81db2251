"""Rendering pages and refusals, and the cookies and tokens that forms rest on."""

import ipaddress
import logging
import secrets
from contextlib import suppress
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import ValidationError
from sqlalchemy import exc
from starlette.exceptions import HTTPException

from ogive.core.advice import is_offered, option
from ogive.core.errors import InputError, counted, first_fault
from ogive.core.results import figure
from ogive.server.authoring.item_text import flaws, item_html
from ogive.server.entry.access import WRONG_CODE_MINUTES, digest, same
from ogive.server.refusals import RefusalError
from ogive.server.routes.wording import capitalised, is_api

EXPECTED = (
    RefusalError,
    HTTPException,
    InputError,
    RequestValidationError,
    exc.OperationalError,
    exc.TimeoutError,
)
_TEMPLATES = Environment(
    loader=PackageLoader("ogive.server"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters["figure"] = figure
_TEMPLATES.filters["item_html"] = item_html
_TEMPLATES.filters["flaws"] = flaws
_TEMPLATES.filters["percent"] = lambda share: "" if share is None else f"{share:.0%}"
_TEMPLATES.globals["counted"] = counted
_TEMPLATES.globals["request_id"] = lambda: secrets.token_hex(16)


def page(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(
        _TEMPLATES.get_template(f"{template}.html").render(
            {"error": "", "form_token": ""} | values
        ),
        status,
    )


def site_address(request: Request) -> str:
    return str(request.base_url).rstrip("/")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def is_local(request: Request) -> bool:
    """Whether the address by which the page was opened is of no use on another computer."""
    return is_loopback(request.url.hostname or "")


def go_to(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


def with_cookie(
    response: Response, request: Request, name: str, value: str, seconds: int | None
) -> Response:
    response.set_cookie(
        name, value, seconds, httponly=True, samesite="lax", secure=request.url.scheme == "https"
    )
    return response


def form_token(request: Request, cookie: str) -> str:
    """The token for a form, which another site cannot work out from a cookie it cannot read."""
    return digest(f"form {request.cookies.get(cookie, '')}")


def check_form_token(request: Request, cookie: str, given: object) -> None:
    if not same(str(given), form_token(request, cookie)):
        raise RefusalError(403, "This form is out of date. Go back, reload the page and try again.")


def cause(error: Exception) -> str:
    """The message of a failed validation or an `InputError`, in the request's wording."""
    if not isinstance(error, ValidationError | RequestValidationError):
        return capitalised(str(error))
    place, words = first_fault(error.errors())
    if is_offered(place):
        place = option(place)
    return capitalised(f"{place}: {words}.") if place else f"{words}."


def _status_and_message(error: Exception) -> tuple[int, str]:
    if isinstance(error, RefusalError):
        return error.status, str(error)
    if isinstance(error, HTTPException):
        return error.status_code, f"{error.detail.rstrip('.')}."
    if isinstance(error, exc.SQLAlchemyError):
        logging.getLogger("uvicorn.error").error("The database failed: %s", error)
        return 503, "The database is not answering. It is safe to try again."
    return 422, cause(error)


def refusal(request: Request, error: Exception) -> Response:
    status, message = _status_and_message(error)
    message = message.encode(errors="replace").decode()
    if is_api(request.scope["path"]):
        seconds = str(60 * WRONG_CODE_MINUTES)
        headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": seconds}}.get(status)
        return JSONResponse({"detail": message}, status, headers)
    if status == 401:
        return page("sign_in", status)
    return page(
        "refusal",
        status,
        message=message,
        home="/teacher" if request.scope["path"].startswith("/teacher") else "/",
    )
