"""The web application: its routes, behind the gate, and its answers to errors."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from ogive.server.gate import Gate
from ogive.server.routes import (
    account_api,
    account_pages,
    analysis_api,
    class_list_api,
    class_list_pages,
    class_pages,
    colleague_pages,
    data_pages,
    data_uploads,
    draft_pages,
    editor_pages,
    join_pages,
    json_api,
    learner_pages,
    loop_pages,
    mending_pages,
    run_pages,
    sharing_pages,
    sign_in_pages,
    teacher_pages,
)
from ogive.server.routes.pages import EXPECTED, refusal
from ogive.server.services import Services
from ogive.server.storage.database import Database
from ogive.version import __version__

ROUTERS = (
    json_api.router,
    class_list_api.router,
    analysis_api.router,
    join_pages.router,
    learner_pages.router,
    class_list_pages.router,
    sign_in_pages.router,
    account_api.router,
    account_pages.router,
    colleague_pages.router,
    sharing_pages.router,
    teacher_pages.router,
    draft_pages.router,
    editor_pages.router,
    editor_pages.public,
    class_pages.router,
    mending_pages.router,
    data_pages.router,
    data_uploads.router,
    run_pages.router,
    loop_pages.router,
)


def _described(app: FastAPI) -> dict[str, Any]:
    """The OpenAPI document, with the credentials that the gate checks unknown to FastAPI."""
    document = FastAPI.openapi(app)
    scheme = {
        "type": "http",
        "scheme": "bearer",
        "description": "An account's API token, the secret, or a sitting's token.",
    }
    document["components"]["securitySchemes"] = {"bearer": scheme}
    return document | {"security": [{"bearer": []}]}


@asynccontextmanager
async def _running_analyses(app: FastAPI) -> AsyncIterator[None]:
    with app.state.services.analyses.working():
        yield


def create_app(database: Database) -> FastAPI:
    """The application, on a database that has been migrated and has its secret."""
    # FastAPI's own documentation pages would load scripts from another host.
    app = FastAPI(
        title="Ogive",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=_running_analyses,
    )
    app.state.services = services = Services(database)
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("ogive.server", "static")]))
    for kind in EXPECTED:
        app.add_exception_handler(kind, refusal)
    app.add_middleware(Gate, services=services)
    vars(app)["openapi"] = partial(_described, app)
    return app
