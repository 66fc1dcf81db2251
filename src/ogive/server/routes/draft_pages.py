"""The list of tests, and making one: the upload, and a draft's settings."""

import re
import secrets
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fastapi import Request, Response
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import FormData

from ogive.core.errors import InputError
from ogive.server.authoring.material import Material
from ogive.server.authoring.reach import cut_range
from ogive.server.authoring.sample_sheet import sample_sheet
from ogive.server.authoring.skills import obstacle
from ogive.server.delivery.deliveries import EXAMINEES
from ogive.server.entry.access import digest
from ogive.server.refusals import RefusalError
from ogive.server.routes.pages import cause, go_to
from ogive.server.routes.teacher_forms import Fields, teacher_page, teacher_router
from ogive.server.schemas import Name, Settings, TestDetails
from ogive.server.services import Id, Server, Services
from ogive.server.storage.catalogue import TEST
from ogive.server.storage.uploads import Upload, Uploads

_ITEMS_ON_A_PAGE = 100
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
router = teacher_router()


def draft_id(form: FormData, *more: str) -> str:
    """A new draft's id: the same when a form is sent twice, unless it changed in between."""
    fields = [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
    return digest(ascii((fields, more)))[:16] if "request_id" in form else secrets.token_hex(8)


def title_in(form: FormData) -> str:
    try:
        return TypeAdapter[str](Name).validate_python(form.get("title"))
    except ValidationError:
        raise InputError("Give a title of up to 100 letters.") from None


def _home(
    request: Request,
    server: Services,
    error: str = "",
    typed: FormData | None = None,
    kept: Sequence[Upload] = (),
) -> Response:
    tests = server.tests.listed(request.state.account.id)
    sharers = server.ownership.sharers(TEST, request.state.account.id)
    return teacher_page(
        request, "tests", error, tests=tests, sharers=sharers, typed=typed or {}, kept=kept
    )


@router.get("")
def home(request: Request, server: Server) -> Response:
    return _home(request, server)


@router.get("/sample.xlsx")
def sample() -> Response:
    headers = {"Content-Disposition": 'attachment; filename="sample items.xlsx"'}
    return Response(sample_sheet(), headers=headers, media_type=_WORKBOOK)


def _saved(uploads: Sequence[Upload], folder: Path) -> Path | None:
    """Save the first upload under a plain form of its name, which messages show.

    Its suffix says what kind of file it is.
    """
    if not uploads:
        return None
    folder.mkdir()
    path = folder / (re.sub(r"[^\w .-]", "_", uploads[0].name)[-60:].strip(". ") or "upload")
    path.write_bytes(uploads[0].content)
    return path


def _material(uploads: Uploads, sheet: str) -> Material:
    uploads.check_complete()
    pictures = {picture.name: picture.content for picture in uploads.under("pictures")}
    with tempfile.TemporaryDirectory() as folder:
        bank, items, blueprint = (
            _saved(uploads.under(field), Path(folder, str(n)))
            for n, field in enumerate(("bank", "items", "blueprint"))
        )
        if items is None:
            raise InputError("Choose the file that holds the items.")
        try:
            return Material.read(bank, items, blueprint, pictures, sheet or None)
        except InputError as error:
            raise InputError(re.sub(rf"{re.escape(folder)}.\d.", "", str(error))) from None


@router.post("/tests")
def create(request: Request, server: Server, form: Fields) -> Response:
    uploads = Uploads(server.database, request.state.account.id, form)
    test = draft_id(form, *uploads.fingerprint())
    try:
        title, sheet = title_in(form), str(form.get("sheet", "")).strip()
        settings = Settings.model_validate({"length": form.get("length") or None})
        server.tests.create(
            request.state.account.id, title, _material(uploads, sheet), settings, test
        )
    except (InputError, ValidationError) as error:
        if not server.tests.has(test):  # or else the first click has used the kept files
            return _home(request, server, cause(error), form, uploads.hold())
    uploads.release()
    return go_to(f"/teacher/tests/{test}")


def _accuracy_mark(details: TestDetails) -> str:
    """A digest of the accuracy that the page shows.

    The form carries it, since the first half of a double click changes what is stored.
    """
    return digest(ascii(details.accuracy))


def draft_page(
    request: Request,
    server: Services,
    details: TestDetails,
    error: str = "",
    typed: FormData | None = None,
) -> Response:
    delivery, wanted = server.tests.delivery_for(details), request.query_params.get("item", "")
    number = 1
    if re.fullmatch(r"[1-9]\d{0,5}", wanted):
        number = min(int(wanted), len(delivery.questions))
    scale = delivery.material.scale
    return teacher_page(
        request,
        "draft",
        error,
        test=details,
        owner=server.ownership.owner(TEST, details.id),
        delivery=delivery,
        examinees=EXAMINEES,
        no_verdicts=obstacle(delivery.material.questions),
        seen=_accuracy_mark(details),
        cuts=cut_range(scale) if scale else None,
        first=(number - 1) // _ITEMS_ON_A_PAGE * _ITEMS_ON_A_PAGE,
        shown=_ITEMS_ON_A_PAGE,
        is_changed="changed" in request.query_params,
        is_saved="saved" in request.query_params,
        stop=typed.get("stop") if typed else _shown_stop(details.settings),
        typed=typed,
    )


def _shown_stop(settings: Settings) -> str:
    rules = ("decided", "se", "probability")
    return next((rule for rule in rules if getattr(settings, f"stop_{rule}")), "length")


def _settings(form: FormData, old: Settings) -> Settings:
    """The settings that the form gives. What it does not show stays as it was."""
    numbers = {
        name: str(form.get(name, "")).strip().replace(",", ".") or None
        for name in ("length", "stop_se", "cut", "max_exposure", "minutes", "field_test_slots")
    }
    stop, length = form.get("stop", "length"), numbers["length"]
    if form.get("order"):  # the page says that these apply only if the test adapts
        stop, numbers["max_exposure"] = "length", None
    # The API can set several stopping rules at once, of which the form shows the first.
    fixed, old_stop = stop == "length", _shown_stop(old)
    if stop == "se" and numbers["stop_se"] is None:
        raise InputError("Give the standard error at which to stop.")
    if stop != "se" and numbers["stop_se"] is not None and not (stop == old_stop and old.stop_se):
        raise InputError("Choose to stop at a standard error, or clear that field.")
    given = numbers | {
        "length": length if fixed else None,
        "max_length": None if fixed else length,
        "min_length": None if fixed else old.min_length,
        "stop_probability": old.stop_probability if stop in ("probability", old_stop) else None,
        "stop_decided": stop == "decided" or (old.stop_decided if stop == old_stop else None),
        "order": form.get("order") or None,
        "decimal_mark": form.get("decimal_mark") or None,
        "show_results": "show_results" in form,
    }
    optional = {"cut", "max_exposure", "minutes", "order", "decimal_mark", "field_test_slots"}
    unshown = optional - set(form)
    return Settings.model_validate(
        old.model_dump() | {name: value for name, value in given.items() if name not in unshown}
    )


@router.post("/tests/{test}/settings")
def change(test: Id, request: Request, server: Server, form: Fields) -> Response:
    """Save a draft's settings, and open it if asked, but only with an accuracy that was seen."""
    before = server.tests.details(test)
    try:
        title = title_in(form) if "title" in form else None
        server.tests.change(test, _settings(form, before.settings), title)
    except (InputError, ValidationError) as error:
        return draft_page(request, server, before, cause(error), typed=form)
    except RefusalError:
        if "open" not in form:  # or else the first half of a double click has opened it
            raise
        return go_to(f"/teacher/tests/{test}")
    unseen = _accuracy_mark(server.tests.details(test)) != form.get("seen", _accuracy_mark(before))
    if "open" not in form:
        return go_to(f"/teacher/tests/{test}?saved=1")
    if unseen:
        return go_to(f"/teacher/tests/{test}?changed=1")
    server.tests.open(test, server.address(request))
    return go_to(f"/teacher/tests/{test}")
