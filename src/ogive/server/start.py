"""Preparing the database, and running the workers."""

import os
import socket
import threading
import webbrowser
from importlib import resources
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError
from ogive.core.options.server import ServeOptions
from ogive.server.accounts.account import FIRST
from ogive.server.accounts.links import ENTER, PASSWORD, PASSWORD_DAYS, new_link
from ogive.server.app import create_app
from ogive.server.authoring.material import Material
from ogive.server.routes.pages import is_loopback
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


def _open_browser(link: str) -> None:
    if not webbrowser.open(link):
        print(f"{'Open':<10}{link}  (no browser was found; it works once)", flush=True)


def start(place: str, options: ServeOptions) -> None:
    """Prepare the database, print where the server is, and serve until interrupted."""
    host, workers = options["host"], options["workers"]
    if options["open"] and not is_loopback(host):
        fix = Fix(host="127.0.0.1")
        raise InputError(
            f"{option('open')} signs in without a password, so it is for a server that only this "
            f"computer can reach. Pass {fix}, or leave it out and sign in.",
            fixes=[fix],
        )
    with _listening(host, options["port"]) as listener:
        database = Database(place)
        database.migrate()
        os.environ[_CONNECTIONS_VARIABLE] = str(database.connections_for(workers))
        services = Services(database)
        secret = services.access.first_secret()
        if secret is None and options["new_secret"]:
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
        if options["reset_password"]:
            link = site + new_link(database, PASSWORD, FIRST)
            lines["Password"] = f"{link}  (it works once, within {PASSWORD_DAYS} days)"
        print("\n".join(f"{name:<10}{text}" for name, text in lines.items()), flush=True)
        if options["demo"]:
            test = _demo(services)
            where = f"{site}{test.link}  or the code {test.code}"
            closed = f"closed; open it again at {site}/teacher/tests/{test.id}"
            print(f"{'Demo':<10}{where if test.status == OPEN else closed}", flush=True)
        if options["open"]:
            # Some browsers do not return until they close. Its request waits for the workers.
            link = site + new_link(database, ENTER, FIRST)
            threading.Thread(target=_open_browser, args=[link], daemon=True).start()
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
