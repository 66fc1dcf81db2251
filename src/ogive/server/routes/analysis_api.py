"""The API for analyses. An analysis is a run, of a data set that its request makes."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from ogive.core.errors import InputError
from ogive.server.analyses.downloads import shown_result
from ogive.server.analyses.receiving import Form, received
from ogive.server.analyses.records import DATA_SET, Run
from ogive.server.analyses.service import Analyses
from ogive.server.analyses.verbs import FILE, VERBS, verb_named
from ogive.server.schemas import Problem
from ogive.server.services import Id, Server, Teacher

router = APIRouter(prefix="/api/analyses", responses={"4XX": {"model": Problem}})
_FORM = {
    "type": "object",
    "required": ["verb", FILE],
    "properties": {
        "verb": {"type": "string", "enum": list(VERBS)},
        FILE: {"type": "string", "format": "binary"},
    },
    "additionalProperties": {"description": "An option of the verb, as text or as a file."},
}
_BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}


def _start(analyses: Analyses, account: str, form: Form) -> Run:
    verb = verb_named(",".join(form.texts.pop("verb", [])))
    for name in form.uploads:
        if name in form.texts or not verb.takes_file(name):
            raise InputError(f"Send {name} as text alone, or as a file alone if it takes one.")
    if FILE not in form.uploads:
        raise InputError(f"Send the data as an uploaded file, in the field {FILE}.")
    data_set = analyses.create(account, form.uploads.pop(FILE)).id
    try:
        given: dict[str, Any] = dict(form.texts)
        given |= {name: analyses.attach(data_set, sent) for name, sent in form.uploads.items()}
        return analyses.start(data_set, verb.name, given)
    except Exception:
        analyses.delete(data_set)
        raise


@router.post("", status_code=201, openapi_extra=_BODY)
async def start_analysis(request: Request, server: Server, teacher: Teacher) -> Run:
    """Upload a file, and queue a verb on it. The upload is on disk when this answers."""
    async with received(request, server.analyses) as form:
        return await run_in_threadpool(_start, server.analyses, teacher.id, form)


@router.get("/{run}")
def analysis(run: Id, server: Server, teacher: Teacher) -> Run:
    """Its `status` is `queued`, then `running`, and `finished` once its `files` are there."""
    return server.analyses.run_for(teacher.id, run)


@router.get("/{run}/files/{name}", response_class=FileResponse)
def analysis_file(run: Id, name: str, server: Server, teacher: Teacher) -> FileResponse:
    """One of its `files`."""
    server.analyses.run_for(teacher.id, run)
    return shown_result(server.analyses.result_path(run, name))


@router.post("/{run}/cancel")
def cancel_analysis(run: Id, server: Server, teacher: Teacher) -> Run:
    """End it, if it is under way."""
    server.analyses.run_for(teacher.id, run)
    return server.analyses.cancel(run)


@router.delete("/{run}", status_code=204)
def delete_analysis(run: Id, server: Server, teacher: Teacher) -> None:
    """Delete it for good, and its uploads too unless another run has them."""
    data_set = server.analyses.run_for(teacher.id, run).data_set
    server.ownership.require(DATA_SET, data_set, teacher.id, as_owner=True)
    server.analyses.delete_run(run)
    if not server.analyses.runs(data_set):
        server.analyses.delete(data_set)
