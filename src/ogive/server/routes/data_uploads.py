"""The one address for forms with data files, which go to disk as they arrive.

`step` says which form it is: a new data set's, that of its reading, or a verb's.
"""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from ogive.core.advice import speaking
from ogive.core.errors import InputError
from ogive.server.analyses.receiving import Form, received
from ogive.server.analyses.verbs import FILE, VERBS, Verb, verb_named
from ogive.server.routes.data_pages import columns_of, list_page, reading_page, verb_page
from ogive.server.routes.pages import check_form_token, go_to
from ogive.server.routes.workbench_frame import allowed_history, page_of
from ogive.server.services import TEACHER_COOKIE, Server, Services
from ogive.server.workbench.columns import corrected
from ogive.server.workbench.fields import BANKS, sent_options
from ogive.server.workbench.history import INSPECT, OF_RUN, History
from ogive.server.workbench.wording import BROWSER

router = APIRouter(include_in_schema=False)


def _text(form: Form, name: str) -> str:
    return form.texts.get(name, [""])[0]


def _create(request: Request, server: Services, form: Form) -> Response:
    if FILE not in form.uploads:
        return list_page(request, server, "Choose a file first.")
    data = server.analyses.create(request.state.account.id, form.uploads[FILE])
    return go_to(page_of(server.analyses.start(data.id, INSPECT, {})))


def _options(
    request: Request, server: Services, data_set: str, verb: Verb, form: Form
) -> dict[str, list[str]]:
    """The options that were sent. Their files join the data set, and so outlast a refusal."""
    options, analyses = sent_options(verb, form.texts), server.analyses
    for name in verb.fields:
        if name in form.uploads:
            options[name] = [analyses.attach(data_set, form.uploads[name])]
        elif name in BANKS and (chosen := _text(form, name)).startswith(OF_RUN):
            run = analyses.run_for(request.state.account.id, chosen.removeprefix(OF_RUN))
            options[name] = [analyses.attach_result(data_set, run.id)]
    return options


def _read_again(request: Request, server: Services, history: History, form: Form) -> Response:
    reading, data_set = history.reading, history.data.id
    # The roles come by the columns' places, which another reading may have changed.
    if _text(form, "reading") != (reading.id if reading else ""):
        error = "The reading has changed since that page was shown. Check it, and correct it again."
        return reading_page(request, server, history, error)
    typed = _options(request, server, data_set, VERBS[INSPECT], form)
    try:
        options = corrected(typed, columns_of(server, reading), form.texts)
        return go_to(page_of(server.analyses.start(data_set, INSPECT, options)))
    except InputError as error:
        history = History.of(server.analyses, data_set)
        return reading_page(request, server, history, str(error), typed)


def _start(request: Request, server: Services, history: History, form: Form) -> Response:
    verb, data_set = verb_named(_text(form, "step")), history.data.id
    earlier = history.find(_text(form, "earlier"))
    typed = _options(request, server, data_set, verb, form)
    try:
        run = server.analyses.start(data_set, verb.name, typed, earlier.id if earlier else None)
    except InputError as error:
        history = History.of(server.analyses, data_set)
        return verb_page(request, server, history, verb.name, earlier, str(error), typed)
    return go_to(page_of(run))


def _carry_out(request: Request, server: Services, form: Form) -> Response:
    check_form_token(request, TEACHER_COOKIE, _text(form, "token"))
    if not (step := _text(form, "step")):
        return _create(request, server, form)
    history = allowed_history(_text(form, "data_set"), server, request.state.account)
    with speaking(BROWSER):
        return (_read_again if step == INSPECT else _start)(request, server, history, form)


@router.post("/teacher/data")
async def upload(request: Request, server: Server) -> Response:
    async with received(request, server.analyses) as form:
        return await run_in_threadpool(_carry_out, request, server, form)
