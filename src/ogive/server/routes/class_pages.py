"""Watching a test that has been opened: the class, each learner, and the downloads."""

import io

import segno
from fastapi import Request, Response

from ogive.server.delivery.deliveries import EXAMINEES
from ogive.server.results import exports
from ogive.server.results.learners import Learner
from ogive.server.results.overview import MOST_SHOWN, Overview
from ogive.server.routes import json_api
from ogive.server.routes.pages import go_to, is_local, page, site_address
from ogive.server.routes.teacher_forms import teacher_page, teacher_router
from ogive.server.routes.visits import personal_link
from ogive.server.schemas import TestDetails
from ogive.server.services import Id, Server, Services
from ogive.server.storage.catalogue import TEST

router = teacher_router()


def _overview(server: Services, details: TestDetails) -> Overview:
    records = server.sittings.of_test(details.id, MOST_SHOWN)
    marking = server.tests.current_marking(details.id)
    return Overview(records, server.tests.delivery_for(details), marking)


def _absent(server: Services, test: str) -> list[str]:
    """The names on the class list that nobody has joined under."""
    return [learner.name for learner in server.class_lists.of_test(test) if learner.sitting is None]


def running_page(request: Request, server: Services, details: TestDetails) -> Response:
    overview = _overview(server, details)
    return teacher_page(
        request,
        "running",
        test=details,
        delivery=overview.delivery,
        examinees=EXAMINEES,
        site=site_address(request),
        is_local=is_local(request),
        overview=overview,
        absent=_absent(server, details.id),
        owner=server.ownership.owner(TEST, details.id),
        marked_by_old_rules=sum(record.is_marked_by_old_rules() for record in overview.records),
    )


@router.get("/tests/{test}/class")
def show_class(test: Id, server: Server) -> Response:
    details = server.tests.details(test)
    return page(
        "class", test=details, overview=_overview(server, details), absent=_absent(server, test)
    )


@router.get("/tests/{test}/groups")
def show_groups(test: Id, request: Request, server: Server) -> Response:
    details = server.tests.details(test)
    return teacher_page(request, "groups", test=details, overview=_overview(server, details))


@router.get("/tests/{test}/projector")
def show_projector(test: Id, request: Request, server: Server) -> Response:
    details = server.tests.details(test)
    return page(
        "projector",
        test=details,
        overview=_overview(server, details),
        site=site_address(request),
        is_local=is_local(request),
    )


@router.get("/tests/{test}/attendance")
def show_attendance(test: Id, server: Server) -> Response:
    details = server.tests.details(test)
    return page("attendance", test=details, overview=_overview(server, details))


@router.get("/tests/{test}/qr.svg")
def show_qr_code(test: Id, request: Request, server: Server) -> Response:
    image, link = io.BytesIO(), site_address(request) + server.tests.details(test).link
    segno.make_qr(link, error="m").save(image, kind="svg", light="white", omitsize=True)
    return Response(image.getvalue(), media_type="image/svg+xml")


@router.get("/tests/{test}/bank.json")
def download_class_bank(test: Id, server: Server) -> Response:
    return json_api.get_class_bank(test, server)


@router.get("/tests/{test}/{kind}.csv")
def download(test: Id, kind: exports.Kind, server: Server) -> Response:
    return json_api.download(test, kind, server)


@router.get("/sittings/{sitting}")
def show_learner(sitting: Id, request: Request, server: Server) -> Response:
    record = server.sittings.get(sitting)
    return teacher_page(
        request,
        "learner",
        record=record,
        learner=Learner(record),
        numbers={name: number for number, name in enumerate(record.marking.questions, 1)},
        link=personal_link(request, server, sitting),
    )


@router.post("/sittings/{sitting}/delete")
def delete_learner(sitting: Id, server: Server) -> Response:
    test = server.sittings.get(sitting).test
    server.sittings.delete(sitting)
    return go_to(f"/teacher/tests/{test}")
