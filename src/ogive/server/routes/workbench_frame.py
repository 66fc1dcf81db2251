"""What the pages of data sets and runs share: who may see one, and their frame."""

from typing import Annotated, Any

from fastapi import Depends, Request, Response

from ogive.server.analyses.records import DATA_SET, Run
from ogive.server.routes.teacher_forms import teacher_page
from ogive.server.services import Id, Server, Teacher
from ogive.server.workbench.history import INSPECT, History
from ogive.server.workbench.labels import TASKS
from ogive.server.workbench.wording import button_words, doing, reworded


def allowed_history(data_set: Id, server: Server, account: Teacher) -> History:
    server.ownership.require(DATA_SET, data_set, account.id)
    return History.of(server.analyses, data_set)


def _allowed_run(run: Id, server: Server, account: Teacher) -> Run:
    return server.analyses.run_for(account.id, run)


AllowedHistory = Annotated[History, Depends(allowed_history)]
AllowedRun = Annotated[Run, Depends(_allowed_run)]


def page_of(run: Run) -> str:
    return f"/teacher/data/{run.data_set}" if run.verb == INSPECT else f"/teacher/runs/{run.id}"


def workbench_page(request: Request, template: str, error: str = "", **values: Any) -> Response:
    return teacher_page(
        request,
        template,
        error,
        section="data",
        kind=DATA_SET,
        tasks=TASKS,
        reworded=reworded,
        button_words=button_words,
        doing=doing,
        **values,
    )
