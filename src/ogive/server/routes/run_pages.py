"""A run's page: its progress, its question or its findings, its files, and its mending."""

from typing import Any

from fastapi import Request, Response

from ogive.core.advice import speaking
from ogive.server.analyses import downloads
from ogive.server.analyses.records import DATA_SET
from ogive.server.analyses.verbs import VERBS
from ogive.server.refusals import RefusalError
from ogive.server.routes.data_pages import question_of
from ogive.server.routes.pages import go_to
from ogive.server.routes.teacher_forms import Fields, teacher_router
from ogive.server.routes.workbench_frame import AllowedRun, page_of, workbench_page
from ogive.server.services import Server, Teacher
from ogive.server.workbench.comparing import option_rows, result_lines
from ogive.server.workbench.history import INSPECT, History
from ogive.server.workbench.origins import origin
from ogive.server.workbench.wording import BROWSER, doing

_MAIN_FILES = frozendict(
    {
        "results.xlsx": "All the tables, for Excel",
        "persons.csv": "Each person's result",
        "items.csv": "Each item's values",
        "facets.csv": "Each rater's severity and fit",
        "pages.zip": "A page for each rater",
        "bank.json": "The bank, for scoring and adaptive tests",
    }
)
router = teacher_router()


@router.get("/runs/{run}")
def show(found: AllowedRun, request: Request, server: Server, account: Teacher) -> Response:
    if found.verb == INSPECT:
        return go_to(page_of(found))
    history = History.of(server.analyses, found.data_set)
    earlier = history.find(found.mends)
    return workbench_page(
        request,
        "run",
        history=history,
        run=found,
        lines=result_lines(found),
        earlier=earlier,
        changes=option_rows([earlier, found]) if earlier else [],
        main_files={name: words for name, words in _MAIN_FILES.items() if name in found.files},
        inputs=VERBS[found.verb].inputs(found.options, history.data.files),
        origin=origin(server, account.id, found.data_set),
    )


@router.get("/runs/{run}/progress")
def progress(found: AllowedRun) -> dict[str, Any]:
    made = found.progress
    share = made.done / made.total if made and made.total else None
    return {"is_under_way": found.is_under_way, "doing": doing(found), "share": share}


@router.get("/runs/{run}/files/{name}")
def result(name: str, found: AllowedRun, server: Server) -> Response:
    return downloads.shown_result(server.analyses.result_path(found.id, name))


@router.post("/runs/{run}/mend")
def mend(found: AllowedRun, server: Server, form: Fields) -> Response:
    """The form names a fix by its place, so only what the run suggested can be applied."""
    question = question_of(server, found)
    offered = {f"stop-{n}": fix for n, fix in enumerate(question.fixes if question else ())}
    for place, finding in enumerate(found.findings):
        offered |= {f"{place}-{n}": fix for n, fix in enumerate(finding.fixes)}
    if (fix := (offered | {"again": {}}).get(str(form.get("fix")))) is None:
        raise RefusalError(404, "This run suggests no such change.")
    history = History.of(server.analyses, found.data_set)
    with speaking(BROWSER):
        made = history.mended(found, fix) or server.analyses.mend(found.id, fix)
    return go_to(page_of(made))


@router.post("/runs/{run}/cancel")
def cancel(found: AllowedRun, server: Server) -> Response:
    return go_to(page_of(server.analyses.cancel(found.id)))


@router.post("/runs/{run}/delete")
def delete(found: AllowedRun, server: Server, account: Teacher) -> Response:
    server.ownership.require(DATA_SET, found.data_set, account.id, as_owner=True)
    if found.verb == INSPECT:
        raise RefusalError(409, "A reading goes only with its data set.")
    server.analyses.delete_run(found.id)
    return go_to(f"/teacher/data/{found.data_set}/runs")
