"""The list of data sets, and a data set's pages: its reading, a verb's form, and its runs."""

from importlib import resources
from typing import Annotated

from fastapi import Query, Request, Response

from ogive.data.choosing.roles import is_rater_name
from ogive.server.analyses import downloads
from ogive.server.analyses.records import Run, Stop
from ogive.server.analyses.verbs import VERBS
from ogive.server.refusals import RefusalError
from ogive.server.routes.pages import go_to
from ogive.server.routes.teacher_forms import Fields, teacher_router
from ogive.server.routes.workbench_frame import AllowedHistory, page_of, workbench_page
from ogive.server.services import Server, Services, Teacher
from ogive.server.workbench.columns import MOST_SHOWN, ROLES, Column, read_columns
from ogive.server.workbench.comparing import option_rows, result_lines, result_rows
from ogive.server.workbench.examples import EXAMPLES
from ogive.server.workbench.fields import form_of
from ogive.server.workbench.history import INSPECT, History
from ogive.server.workbench.labels import TASKS
from ogive.server.workbench.wording import Options

_SETS_WITH_BANKS, _SIDE_BY_SIDE = 20, 4
router = teacher_router()


def list_page(request: Request, server: Services, error: str = "") -> Response:
    return workbench_page(
        request,
        "data_sets",
        error,
        data_sets=server.analyses.data_sets(request.state.account.id),
        examples=EXAMPLES,
        megabytes=server.analyses.settings.upload_megabytes,
    )


@router.get("/data")
def data_sets(request: Request, server: Server) -> Response:
    server.analyses.warm()
    return list_page(request, server)


@router.post("/examples")
def open_example(server: Server, account: Teacher, form: Fields) -> Response:
    if (example := EXAMPLES.get(str(form.get("example")))) is None:
        raise RefusalError(404, "There is no such example.")
    analyses, folder = server.analyses, resources.files("ogive.examples")
    with analyses.staged(example.data, (folder / example.data).read_bytes()) as upload:
        data = analyses.create(account.id, upload, f"{example.title} (simulated)")
    options = dict(example.options)
    for name, file in example.files.items():
        with analyses.staged(file, (folder / file).read_bytes()) as upload:
            options[name] = analyses.attach(data.id, upload)
    reading = {name: value for name, value in options.items() if name in VERBS[INSPECT].fields}
    return go_to(page_of(analyses.start(data.id, INSPECT, reading)))


def columns_of(server: Services, reading: Run | None) -> list[Column]:
    if reading is None or "columns.csv" not in reading.files:
        return []
    path = server.analyses.result_path(reading.id, "columns.csv")
    return read_columns(path, reading.next_options)


def question_of(server: Services, run: Run) -> Stop | None:
    """The stop to settle first. Where a rater tells a person's rows apart, that is offered too."""
    if (stop := run.stop) and any("repeats" in fix for fix in stop.fixes):
        raters = [{"facets": c.name} for c in columns_of(server, run) if is_rater_name(c.name)]
        return Stop(message=stop.message, fixes=[*raters[:1], *stop.fixes])
    return stop


def reading_page(
    request: Request,
    server: Services,
    history: History,
    error: str = "",
    typed: Options | None = None,
) -> Response:
    reading = history.reading
    columns = columns_of(server, reading)
    values = typed or (reading.options if reading else {})
    if any(column.key for column in columns) and len(columns) <= MOST_SHOWN and not typed:
        values = {**values, "key": None}  # it stands in the table
    return workbench_page(
        request,
        "data_reading",
        error,
        history=history,
        run=reading,
        lines=result_lines(reading) if reading else [],
        question=reading and question_of(server, reading),
        columns=columns[:MOST_SHOWN],
        unshown=len(columns[MOST_SHOWN:]),
        roles=ROLES,
        form=form_of(VERBS[INSPECT], ("missing", "key"), values, history.side_files, {}, ["xlsx"]),
    )


@router.get("/data/{data_set}")
def show(request: Request, server: Server, history: AllowedHistory) -> Response:
    return reading_page(request, server, history)


def verb_page(
    request: Request,
    server: Services,
    history: History,
    verb: str,
    earlier: Run | None,
    error: str = "",
    typed: Options | None = None,
) -> Response:
    if verb not in TASKS:
        raise RefusalError(404, "There is no such analysis.")
    banks = history.banks
    for other in server.analyses.data_sets(request.state.account.id)[:_SETS_WITH_BANKS]:
        banks |= History(other, server.analyses.runs(other.id)).banks
    files = history.side_files
    if verb == "simulate":
        files[history.data.file] = history.data.file
    values = typed or (earlier.options if earlier else history.suggested(VERBS[verb]))
    server.analyses.warm()
    return workbench_page(
        request,
        "data_analyse",
        error,
        history=history,
        verb=verb,
        earlier=earlier,
        form=form_of(VERBS[verb], TASKS[verb].first, values, files, banks),
    )


@router.get("/data/{data_set}/analyse/{verb}")
def choose(
    verb: str, request: Request, server: Server, history: AllowedHistory, run: str = ""
) -> Response:
    return verb_page(request, server, history, verb, history.find(run))


@router.get("/data/{data_set}/runs")
def compare(
    request: Request, history: AllowedHistory, run: Annotated[list[str] | None, Query()] = None
) -> Response:
    finished = [found for found in history.runs if found.status == "finished"]
    alike = [found for found in finished if found.verb == finished[-1].verb]
    chosen = [found for found in finished if found.id in (run or ())] or alike[-_SIDE_BY_SIDE:]
    return workbench_page(
        request,
        "data_runs",
        history=history,
        chosen=chosen,
        option_rows=option_rows(chosen),
        result_rows=result_rows(chosen),
    )


@router.get("/data/{data_set}/files/{name}")
def download(name: str, server: Server, history: AllowedHistory) -> Response:
    return downloads.download(server.analyses.upload_path(history.data.id, name))
