"""From a test to the analysis of its responses, and from a run's bank to an adaptive test."""

import io

from fastapi import Request, Response
from starlette.datastructures import FormData, UploadFile

from ogive.core.options.adaptive import USUAL_LENGTH
from ogive.server.routes.draft_pages import draft_id
from ogive.server.routes.pages import go_to
from ogive.server.routes.teacher_forms import Fields, teacher_page, teacher_router
from ogive.server.routes.workbench_frame import AllowedRun, page_of
from ogive.server.schemas import Settings
from ogive.server.services import Id, Server, Teacher
from ogive.server.storage.catalogue import TEST
from ogive.server.storage.uploads import Uploads
from ogive.server.workbench.adapting import with_questions
from ogive.server.workbench.history import BANK, INSPECT
from ogive.server.workbench.origins import note_origin, origin
from ogive.server.workbench.pooling import pool

router = teacher_router()


@router.post("/tests/{test}/analyse")
def analyse(test: Id, server: Server, account: Teacher) -> Response:
    server.ownership.require(TEST, test, account.id)
    analyses, pooled = server.analyses, pool(server, account.id, test)
    title, options = server.tests.details(test).title, pooled.reading | pooled.options
    if len(pooled.classes) > 1:
        title += f" ({len(pooled.classes)} classes)"
    with analyses.staged("responses.csv", pooled.responses) as upload:
        data = analyses.create(account.id, upload, title)
    note_origin(server, data.id, test)
    if pooled.q:
        with analyses.staged("q.csv", pooled.q) as upload:
            options["q"] = analyses.attach(data.id, upload)
    analyses.start(data.id, INSPECT, pooled.reading)
    return go_to(page_of(analyses.start(data.id, pooled.verb, options)))


@router.post("/runs/{run}/adapt")
def adapt(
    found: AllowedRun, request: Request, server: Server, account: Teacher, form: Fields
) -> Response:
    """Make the draft at once from the test that was analysed, or else ask for the questions."""
    bank = server.analyses.result_path(found.id, BANK)
    if (test := origin(server, account.id, found.data_set)) is None:
        files = FormData([("bank", UploadFile(io.BytesIO(bank.read_bytes()), filename=BANK))])
        kept = Uploads(server.database, account.id, files).hold()
        return teacher_page(request, "tests", for_bank=True, typed={}, kept=kept)
    material = with_questions(bank, server.tests.current_marking(test.id).questions)
    settings = Settings(
        length=min(USUAL_LENGTH, len(material.questions)),
        decimal_mark=server.tests.delivery_for(test).decimal_mark,
        skips=test.settings.skips,
        show_results=test.settings.show_results,
    )
    title, draft = f"{test.title[:89]} (adaptive)", draft_id(form, found.id)
    server.tests.create(account.id, title, material, settings, draft)
    return go_to(f"/teacher/tests/{draft}")
