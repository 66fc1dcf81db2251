"""Running analyses through the API, and finding their processes."""

import time
from importlib import resources
from pathlib import Path

EXAMPLES = Path(str(resources.files("ogive.examples")))
PATIENCE_SECONDS = 120
# It takes minutes, and little memory.
ENDLESS = {"verb": "simulate", "examinees": "1000000", "length": "40", "rule": "mi,kl"}


def example(name):
    return EXAMPLES / f"simulated-{name}.csv"


def send(client, verb, file, **options):
    """A path is uploaded, and so is a pair of a name and content."""
    fields = {"verb": verb, "file": file} | options
    files = {
        name: (value.name, value.read_bytes()) if isinstance(value, Path) else value
        for name, value in fields.items()
        if isinstance(value, Path | tuple)
    }
    texts = {name: value for name, value in fields.items() if name not in files}
    return client.post("/api/analyses", data=texts, files=files)


def started(client, verb, file, **options):
    reply = send(client, verb, file, **options)
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]


def endless(client):
    return started(client, file=example("pool"), **ENDLESS)


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def ended(client, run):
    def view():
        found = client.get(f"/api/analyses/{run}").json()
        return found["status"] not in ("queued", "running") and found

    return until(view)


def analysed(client, verb, file, **options):
    return ended(client, started(client, verb, file, **options))


def downloads(client, run):
    path = f"/api/analyses/{run['id']}/files"
    return {name: client.get(f"{path}/{name}").content for name in run["files"]}


def jobs_in(folder):
    """The ids of the processes that are at work within this folder, on Linux."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if link.readlink().is_relative_to(folder):
                found.append(int(link.parent.name))
        except OSError:
            continue
    return found
