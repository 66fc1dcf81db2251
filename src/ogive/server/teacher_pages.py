"""Signing in, making a test, and watching it. `gate.py` keeps others out of /teacher."""

import ipaddress
import re
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response, UploadFile
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import FormData

from ogive.errors import InputError
from ogive.server import exports, json_api
from ogive.server.access import SIGN_IN_SECONDS
from ogive.server.catalogue import DRAFT
from ogive.server.delivery import EXAMINEES
from ogive.server.material import Material
from ogive.server.pages import cause, check_form_token, form_token, go_to, page, with_cookie
from ogive.server.schemas import Length, Name, Settings
from ogive.server.services import TEACHER_COOKIE, Id, Server, Services

_MOST_SHOWN = 1000
_LABELS = {
    "stop_decided and certainty need a cut": "stopping at the cut needs a cut score",
    "max_exposure": "the largest share",
    "stop_se": "the standard error",
    "max_length": "the number of items",
}


async def _checked_form(request: Request) -> FormData:
    form = await request.form()
    if request.method == "POST":
        check_form_token(request, TEACHER_COOKIE, form.get("token"))
    return form


entrance = APIRouter(include_in_schema=False)
router = APIRouter(
    prefix="/teacher", include_in_schema=False, dependencies=[Depends(_checked_form)]
)
Fields = Annotated[FormData, Depends(_checked_form)]


def _page(request: Request, template: str, error: str = "", **values: Any) -> Response:
    return page(
        template,
        422 if error else 200,
        error=error,
        form_token=form_token(request, TEACHER_COOKIE),
        **values,
    )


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


@router.get("")
def home(request: Request, server: Server) -> Response:
    return _page(request, "tests", tests=server.tests.listed(), title="")


def _saved(upload: UploadFile | str | None, folder: Path) -> Path | None:
    """Under a plain form of its own name, whose suffix says what it is and which messages show."""
    if upload is None or isinstance(upload, str) or not upload.filename:
        return None
    folder.mkdir()
    path = folder / (re.sub(r"[^\w .-]", "_", upload.filename)[-60:].strip(". ") or "upload")
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


@router.post("/tests")
def create(
    request: Request,
    server: Server,
    title: Annotated[str, Form()] = "",
    length: Annotated[Length | None, Form()] = None,
    bank: UploadFile | str | None = None,
    items: UploadFile | str | None = None,
    blueprint: UploadFile | str | None = None,
) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        paths = [
            _saved(upload, Path(folder, str(n)))
            for n, upload in enumerate((bank, items, blueprint))
        ]
        try:
            name = TypeAdapter(Name).validate_python(title)
            test = server.tests.create(name, Material.read(*paths), Settings(length=length))
        except (InputError, ValidationError) as error:
            words = (
                re.sub(rf"{re.escape(folder)}.\d.", "", cause(error))
                if isinstance(error, InputError)
                else "Give a title of up to 100 letters."
            )
            return _page(request, "tests", words, tests=server.tests.listed(), title=title)
    return go_to(f"/teacher/tests/{test}")


def _class_values(server: Services, test: str) -> dict[str, Any]:
    records = server.sittings.of_test(test, _MOST_SHOWN)
    rows = [
        (name, record, record.standing())
        for name, record in zip(exports.persons(records), records, strict=True)
    ]
    mastered = Counter(
        name for *_, result in rows for name, value in result.items() if value == "mastered"
    )
    return {
        "mastered": mastered,
        "rows": sorted(rows, key=lambda row: row[0].casefold()),
        "is_cut_short": len(rows) == _MOST_SHOWN,
    }


def _is_local(request: Request) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(request.url.hostname or "").is_loopback
    return request.url.hostname == "localhost"


def _test_page(
    request: Request,
    server: Services,
    test: str,
    error: str = "",
    is_changed: bool = False,
    typed: FormData | None = None,
) -> Response:
    details = server.tests.details(test)
    values: dict[str, Any] = {
        "test": details,
        "delivery": server.tests.delivery_for(details),
        "examinees": EXAMINEES,
    }
    if details.status == DRAFT:
        return _page(request, "draft", error, is_changed=is_changed, typed=typed, **values)
    site = str(request.base_url).rstrip("/")
    return _page(
        request,
        "running",
        site=site,
        is_local=_is_local(request),
        **values,
        **_class_values(server, test),
    )


@router.get("/tests/{test}")
def show(test: Id, request: Request, server: Server, changed: bool = False) -> Response:
    return _test_page(request, server, test, is_changed=changed)


@router.get("/tests/{test}/class")
def show_class(test: Id, server: Server) -> Response:
    details = server.tests.details(test)
    return page("class", delivery=server.tests.delivery_for(details), **_class_values(server, test))


def _settings(form: FormData, old: Settings) -> Settings:
    """What the form does not show stays as it was."""
    numbers = {
        name: str(form.get(name, "")).strip().replace(",", ".") or None
        for name in ("length", "stop_se", "cut", "max_exposure")
    }
    stop, length = form.get("stop", "length"), numbers["length"]
    fixed = stop == "length"
    if stop == "se" and numbers["stop_se"] is None:
        raise InputError("Give the standard error at which to stop.")
    if stop != "se" and numbers["stop_se"] is not None:
        raise InputError("Choose to stop at a standard error, or clear that field.")
    given = numbers | {
        "length": length if fixed else None,
        "max_length": None if fixed else length,
        "min_length": None if fixed else old.min_length,
        "stop_probability": old.stop_probability if stop == "probability" else None,
        "stop_se": numbers["stop_se"] if stop == "se" else None,
        "stop_decided": stop == "decided" or None,
        "order": form.get("order"),
        "show_results": "show_results" in form,
    }
    return Settings.model_validate(old.model_dump() | given)


@router.post("/tests/{test}/settings")
def change(test: Id, request: Request, server: Server, form: Fields) -> Response:
    """A test opens only with the accuracy that the teacher has seen."""
    before = server.tests.details(test)
    try:
        server.tests.change(test, _settings(form, before.settings))
    except (InputError, ValidationError) as error:
        words = re.sub("|".join(_LABELS), lambda found: _LABELS[found[0]], cause(error))
        return _test_page(request, server, test, words[0].upper() + words[1:], typed=form)
    unseen = server.tests.details(test).accuracy != before.accuracy
    if "open" in form and not unseen:
        server.tests.open(test, server.address(request))
    return go_to(f"/teacher/tests/{test}" + "?changed=1" * ("open" in form and unseen))


@router.post("/tests/{test}/open")
def reopen(test: Id, request: Request, server: Server) -> Response:
    server.tests.open(test, server.address(request))
    return go_to(f"/teacher/tests/{test}")


@router.post("/tests/{test}/close")
def close(test: Id, server: Server) -> Response:
    server.tests.close(test)
    return go_to(f"/teacher/tests/{test}")


@router.post("/tests/{test}/copy")
def copy(test: Id, server: Server) -> Response:
    return go_to(f"/teacher/tests/{server.tests.copy(test)}")


@router.post("/tests/{test}/delete")
def delete(test: Id, server: Server) -> Response:
    server.tests.delete(test)
    return go_to("/teacher")


@router.get("/tests/{test}/{kind}.csv")
def download(test: Id, kind: exports.Kind, server: Server) -> Response:
    return json_api.download(test, kind, server)


@router.get("/sittings/{sitting}")
def show_learner(sitting: Id, request: Request, server: Server) -> Response:
    link = f"{request.base_url}resume/{server.access.learner_token(sitting)}"
    return _page(request, "learner", record=server.sittings.get(sitting), link=link)


@router.post("/sittings/{sitting}/delete")
def delete_learner(sitting: Id, server: Server) -> Response:
    test = server.sittings.get(sitting).test
    server.sittings.delete(sitting)
    return go_to(f"/teacher/tests/{test}")
