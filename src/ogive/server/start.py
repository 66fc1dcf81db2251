"""Preparing the database, and running the workers."""

import os
import socket
from importlib import resources
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError
from ogive.server.accounts.account import FIRST
from ogive.server.app import create_app
from ogive.server.authoring.material import Material
from ogive.server.schemas import Settings, TestSummary
from ogive.server.services import Services
from ogive.server.storage.catalogue import DRAFT, OPEN
from ogive.server.storage.database import Database

DATABASE_VARIABLE = "OGIVE_DATABASE"
_CONNECTIONS_VARIABLE = "OGIVE_CONNECTIONS_OF_A_WORKER"
_DEMO = "demo"


def worker_app() -> FastAPI:
    connections = int(os.environ[_CONNECTIONS_VARIABLE])
    return create_app(Database(os.environ[DATABASE_VARIABLE], connections))


def _demo(services: Services) -> TestSummary:
    """The demonstration test, made and opened on first use. Once closed, it stays closed."""
    if not services.tests.has(_DEMO):
        with (
            resources.as_file(resources.files("ogive.examples") / "fractions.csv") as bank,
            resources.as_file(resources.files("ogive.examples") / "fractions.items.csv") as items,
        ):
            material = Material.read(Path(bank), Path(items), None)
        title = "Subtracting fractions (a demo with invented parameters)"
        services.tests.create(FIRST, title, material, Settings(length=8, show_results=True), _DEMO)
    if services.tests.details(_DEMO).status == DRAFT:
        services.tests.open(_DEMO, None)
    return services.tests.details(_DEMO)


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error}). Choose another {option('port')} or "
            f"{option('host')}."
        ) from None


def _host_in_links(host: str) -> str:
    if host in ("0.0.0.0", "::"):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


def start(place: str, host: str, port: int, workers: int, demo: bool, new_secret: bool) -> None:
    """Prepare the database, print where the server is, and serve until interrupted."""
    with _listening(host, port) as listener:
        database = Database(place)
        database.migrate()
        os.environ[_CONNECTIONS_VARIABLE] = str(database.connections_for(workers))
        services = Services(database)
        secret = services.access.first_secret()
        if secret is None and new_secret:
            secret = services.access.new_secret()
        site = f"http://{_host_in_links(host)}:{listener.getsockname()[1]}"
        lines = {
            "Secret": f"{secret}  (keep it: it is shown only now)"
            if secret
            else f"as before; {Fix(new_secret=True)} replaces it",
            "Teachers": f"{site}/teacher",
            "Learners": site,
            "Database": database.name,
        }
        print("\n".join(f"{name:<10}{text}" for name, text in lines.items()), flush=True)
        if demo:
            test = _demo(services)
            where = f"{site}{test.link}  or the code {test.code}"
            closed = f"closed; open it again at {site}/teacher/tests/{test.id}"
            print(f"{'Demo':<10}{where if test.status == OPEN else closed}", flush=True)
        database.engine.dispose()
        os.environ[DATABASE_VARIABLE] = place
        # An access log would hold join links and learners' tokens.
        config = uvicorn.Config(
            f"{__name__}:worker_app",
            factory=True,
            workers=workers,
            access_log=False,
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=10,
        )
        if workers > 1:
            Multiprocess(config, [listener]).run()
        else:
            uvicorn.Server(config).run([listener])
