"""The API for other platforms. `gate.py` has checked the caller before any of this runs."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd
from fastapi import APIRouter, Request, Response

from ogive.core.errors import InputError
from ogive.io.banks.bank_file import dump_bank, parse_bank
from ogive.server.authoring.material import Material
from ogive.server.delivery.records import Record
from ogive.server.entry.joining import admit
from ogive.server.refusals import RefusalError
from ogive.server.results import exports
from ogive.server.schemas import (
    Amendment,
    Answer,
    Joining,
    NewSitting,
    NewTest,
    Problem,
    RecordedAmendment,
    Rows,
    Settings,
    SittingView,
    StartedSitting,
    TestDetails,
    TestSummary,
)
from ogive.server.services import Id, Server, Services, Teacher
from ogive.server.storage.catalogue import DRAFT, TEST
from ogive.server.storage.mending import amend

router = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}})


def _table(rows: Rows | None) -> pd.DataFrame | None:
    return None if rows is None else pd.DataFrame(rows)


def _started(server: Services, record: Record, for_teacher: bool) -> StartedSitting:
    return StartedSitting(
        **dict(record.view(for_teacher)),
        token=server.access.learner_token(record.id, record.visit),
        label=record.label,
        personal_code=record.personal_code,
    )


@router.post("/sittings/{sitting}/answers")
def answer(sitting: Id, given: Answer, request: Request, server: Server) -> SittingView:
    """Store an answer, and get the next item or the result. Sending it again is harmless."""
    if given.score is not None and not request.state.is_teacher:
        raise RefusalError(403, "Only a teacher's token or secret may send a score.")
    return server.sittings.answer(sitting, given, request.state.visit).view(
        request.state.is_teacher
    )


@router.get("/sittings/{sitting}")
def get_sitting(sitting: Id, request: Request, server: Server) -> SittingView:
    """The item that awaits an answer, or the result."""
    return server.sittings.get(sitting, request.state.visit).view(request.state.is_teacher)


@router.get("/sittings/{sitting}/record")
def get_record(sitting: Id, server: Server) -> dict[str, Any]:
    """Every answer. The sitting is replayed, and `departure` says if that chose other items."""
    record, departure, replayed = server.sittings.get(sitting), None, {}
    try:
        replayed = record.delivery.replay(record.course, record.path, record.next)
    except InputError as error:
        departure = str(error)
    answers = [
        marked._asdict() | {"first_score": given.score}
        for given, marked in zip(record.answers, record.marked, strict=True)
    ]
    return {
        "test": record.test,
        "name": record.name,
        "answers": answers,
        "stop_reason": record.stop_reason,
        "result": record.standing(),
        "departure": departure,
        **replayed,
    }


@router.delete("/sittings/{sitting}", status_code=204)
def delete_sitting(sitting: Id, server: Server) -> None:
    server.sittings.delete(sitting)


@router.post("/join", status_code=201, openapi_extra={"security": []})
def join(given: Joining, request: Request, server: Server) -> StartedSitting:
    """Start a sitting as a learner does, with the test's code, or come back to one."""
    address = server.address(request)
    test = server.tests.to_join(given.code, address)
    return _started(server, admit(server, test.id, given, address), for_teacher=False)


@router.get("/tests")
def list_tests(server: Server, account: Teacher) -> Sequence[TestSummary]:
    return server.tests.listed(account.id)


@router.post("/tests", status_code=201)
def create_test(given: NewTest, server: Server, account: Teacher) -> TestDetails:
    """Make a draft, with its simulated accuracy."""
    bank = (
        parse_bank(json.dumps(given.bank), "bank")
        if isinstance(given.bank, dict)
        else _table(given.bank)
    )
    material = Material.read(bank, _table(given.items), _table(given.blueprint), given.pictures)
    test = server.tests.create(account.id, given.title, material, given.settings)
    return server.tests.details(test)


@router.get("/tests/{test}")
def get_test(test: Id, server: Server) -> TestDetails:
    return server.tests.details(test)


@router.put("/tests/{test}/settings")
def change_draft(test: Id, given: Settings, server: Server) -> TestDetails:
    server.tests.change(test, given)
    return server.tests.details(test)


@router.post("/tests/{test}/open")
def open_test(test: Id, request: Request, server: Server) -> TestDetails:
    """Open a draft or a closed test. From now on only its marking can change."""
    server.tests.open(test, server.address(request))
    return server.tests.details(test)


@router.post("/tests/{test}/close")
def close_test(test: Id, server: Server) -> TestDetails:
    server.tests.close(test)
    return server.tests.details(test)


@router.get("/tests/{test}/amendments", response_model_exclude_none=True)
def list_amendments(test: Id, server: Server) -> Sequence[RecordedAmendment]:
    return server.tests.current_marking(test).amendments


@router.post("/tests/{test}/amendments", response_model_exclude_none=True)
def amend_test(test: Id, given: Amendment, server: Server) -> Sequence[RecordedAmendment]:
    """Mend the marking of a test that has been opened. Everyone's marks follow at once."""
    amend(server.sittings, test, given)
    return list_amendments(test, server)


@router.delete("/tests/{test}", status_code=204)
def delete_test(test: Id, server: Server, account: Teacher) -> None:
    """Delete a test with all its sittings. Only its owner may."""
    server.ownership.require(TEST, test, account.id, as_owner=True)
    server.tests.delete(test)


@router.post("/tests/{test}/sittings", status_code=201)
def start_sitting(test: Id, given: NewSitting, server: Server) -> StartedSitting:
    if server.tests.details(test).status == DRAFT:
        raise RefusalError(409, "This test is a draft. Open it first.")
    record = server.sittings.start(test, given.name, given.request_id, address=None)
    return _started(server, record, for_teacher=True)


@router.get("/tests/{test}/bank", response_model=dict[str, Any])
def get_bank(test: Id, server: Server) -> Response:
    """The bank.json that the test is pinned to."""
    if (bank := server.tests.delivery_for(server.tests.details(test)).bank) is None:
        raise RefusalError(404, "This test has no bank.")
    return Response(dump_bank(bank), media_type="application/json")


@router.get("/tests/{test}/class-bank", response_model=dict[str, Any])
def get_class_bank(test: Id, server: Server) -> Response:
    """For a test of skills that has no bank: the bank.json that its class's answers give."""
    details = server.tests.details(test)
    if details.status == DRAFT or not server.tests.pinned(test).material.presumed:
        raise RefusalError(404, "Only an opened test of skills without a bank has a class's bank.")
    headers = {"Content-Disposition": 'attachment; filename="bank.json"'}
    bank = dump_bank(server.sittings.class_banks.for_next_test(test))
    return Response(bank, headers=headers, media_type="application/json")


@router.get("/tests/{test}/{kind}.csv", response_class=Response)
def download(test: Id, kind: exports.Kind, server: Server) -> Response:
    details, marking = server.tests.details(test), server.tests.current_marking(test)
    delivery = server.tests.delivery_for(details)
    return exports.download(kind, details.title, server.sittings.of_test(test), delivery, marking)
