"""Every route of the application, tried by each of those who must not get in.

The routes are read from the application. A new parameter of a path needs a value in `places`.
"""

import re
from contextlib import nullcontext

import pytest
from analysing import ended, started
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from serving import bearer, in_process, opened, reply_to, sit, skill_test
from signed_in_teachers import colleague, first_teacher, form_token, send
from sqlalchemy import text

from ogive.server.analyses.records import DATA_SET
from ogive.server.analyses.service import Analyses
from ogive.server.gate import STREAMED
from ogive.server.storage.tables import schema

PUBLIC = {
    *("/", "/join", "/join/{link}", "/pictures/{token}", "/api/join", "/api/openapi.json"),
    "/sign-in",
}
# What opens these is in the path.
LINKS = {"/resume/{token}", "/password/{token}", "/enter/{token}"}
OF_THE_LEARNER = {
    ("GET", "/api/sittings/{sitting}"),
    ("POST", "/api/sittings/{sitting}/answers"),
    ("GET", "/sitting/{sitting}"),
    ("POST", "/sitting/{sitting}"),
    ("POST", "/sitting/{sitting}/leave"),
}
# Every title and name of the first teacher's has this word in it.
PRIVATE = "Private"


@pytest.fixture
def has_results():
    """Whether the analysis is run. If not, it stays in the queue."""
    return False


@pytest.fixture
def server(database, has_results, monkeypatch, tmp_path):
    """The first teacher has one of everything, and `places` says where."""
    monkeypatch.setenv("OGIVE_FILES", str(tmp_path / "files"))
    if not has_results:
        monkeypatch.setattr(Analyses, "working", lambda analyses: nullcontext())
    with in_process(database) as server:
        server.first = first = first_teacher(server)
        server.test = test = opened(first, skill_test() | {"title": f"{PRIVATE} sums"})
        server.sitting, server.other_sitting = (
            server.anyone.post("/api/join", json={"code": test["code"], "name": name}).json()
            for name in (f"{PRIVATE} a", f"{PRIVATE} b")
        )
        sit(server.anyone, server.other_sitting, [1, 0] * 3)
        page = send(first, "/teacher/account/tokens", name=f"{PRIVATE} platform").text
        upload = (f"{PRIVATE}.csv", b"person,a,b,c\n1,1,0,0\n2,1,1,0\n3,0,1,1\n4,1,0,1\n5,0,1,0\n")
        run = started(first, "calibrate", upload)
        if has_results:
            assert ended(first, run)["status"] == "finished"
        data_set = first.get(f"/api/analyses/{run}").json()["data_set"]
        server.things = {"test": test["id"], DATA_SET: data_set}
        server.places = {
            "data_set": data_set,
            "run": run,
            "verb": "calibrate",
            "test": test["id"],
            "sitting": server.sitting["id"],
            "api_token": re.search(r"/tokens/(\w+)/revoke", page)[1],
            "colleague": colleague(server, "Third").id,
            "kind": "results",
            "number": 1,
            "token": f"{server.sitting['id']}.{server.other_sitting['token'].partition('.')[2]}",
        }
        assert set(server.things) == set(server.app.state.services.ownership.kinds)
        yield server


def routes(server):
    """Each method and path, with its address: one for each sort of thing, where it takes any."""
    found = set()
    for route in iter_route_contexts(server.app.routes):
        for method in route.methods or ():
            if route.path not in PUBLIC:
                for sort, thing in server.things.items():
                    name = f"{PRIVATE}.csv" if "{data_set}" in route.path else "report.html"
                    places = server.places | {"sort": sort, "thing": thing, "name": name}
                    address = route.path_format.format(**places)
                    found.add((method, route.path, address))
    assert len(found) > 80
    return sorted(found)


def contents(server):
    """Every row, but for the count of wrong guesses."""
    names = set(schema.tables) - {"wrong_codes"}
    return {name: set(server.database.rows(text(f"SELECT * FROM {name}"))) for name in names}


def ask(client, method, address, token="", **options):
    is_api = address.startswith("/api/")
    body = {"json": {"position": 1, "skip": True}} if is_api else {"data": {"token": token}}
    if method == "POST" and address in STREAMED:
        body = {"data": {"token": token}, "files": {"other": ("a.csv", b"")}}
    return client.request(method, address, follow_redirects=False, **body, **options)


def test_as_nobody_and_as_a_learner(server):
    before, mine = contents(server), server.sitting["token"]
    for token in ("", server.other_sitting["token"], server.places["token"], mine):
        cookies = {"Cookie": f"ogive_learner={token}; ogive_teacher={token}"}
        headers = bearer(token) | cookies if token else {}
        for method, path, address in routes(server):
            if token != mine or (method, path) not in OF_THE_LEARNER:
                reply = ask(server.anyone, method, address, headers=headers)
                assert reply.status_code in (401, 403), (method, path)
                assert not re.search(f"{PRIVATE}|Question", reply.text)
    assert contents(server) == before


def test_as_another_teacher(server):
    other = colleague(server, "Second")
    before, token = contents(server), form_token(other.get("/teacher"))
    for method, path, address in routes(server):
        if path == "/teacher/sign-out":
            continue
        reply = ask(other, method, address, token)
        assert PRIVATE not in reply.text, (method, path)
        if path in LINKS or path.startswith(("/sitting/", "/teacher/colleagues")):
            assert reply.status_code == 403, (method, path)
        elif "{" in path:
            # The answer is the one for a thing that does not exist.
            absent = ask(other, method, re.sub(r"[0-9a-f]{16,}", "0" * 16, address), token)
            assert (reply.status_code, reply.text) == (404, absent.text), (method, path)
        else:
            assert reply.status_code in (200, 404, 422), (method, path)  # its form is empty
    assert contents(server) == before


@pytest.mark.slow
@pytest.mark.parametrize("has_results", [True])
def test_a_colleague_reads_what_the_owner_does_while_it_is_shared(server):
    """So the refusals above are not those of addresses that lead nowhere."""
    other = colleague(server, "Second")
    addresses = [
        address
        for method, path, address in routes(server)
        if method == "GET" and path.startswith(("/api", "/teacher")) and "{" in path
    ]

    def statuses(client):
        return {address: client.get(address).status_code for address in addresses}

    def share(names):
        for sort, thing in server.things.items():
            path = f"/api/sharing/{sort}/{thing}"
            server.first.put(path, json={"shared_with": names}).raise_for_status()

    owners = statuses(server.first)
    # Only a test without a bank has a class's bank.
    assert all("bank" in address for address in addresses if owners[address] == 404), owners
    assert set(statuses(other).values()) == {404}
    share(["second"])
    assert statuses(other) == owners
    share([])
    assert set(statuses(other).values()) == {404}


def test_a_sign_in_is_no_api_token_nor_the_other_way(server):
    cookie = server.first.cookies["ogive_teacher"]
    token = colleague(server, "Second").headers["Authorization"].split()[1]
    swapped = TestClient(server.app, cookies={"ogive_teacher": token}, headers=bearer(cookie))
    assert swapped.get("/teacher").status_code == swapped.get("/api/tests").status_code == 401


def test_forms_refuse_other_sites(server):
    client = server.first
    learners = form_token(client.get(f"/resume/{server.sitting['token']}"))
    before, teachers = contents(server), form_token(client.get("/teacher"))
    posts = [route[1:] for route in routes(server) if route[0] == "POST"]
    for path, address in [*posts, ("/join", "/join"), ("/sign-in", "/sign-in")]:
        token = teachers if path.startswith("/teacher") else learners
        fields = reply_to(server.sitting["item"], True) | {"token": token}
        for headers in ({"Origin": "http://other.example"}, {"Sec-Fetch-Site": "same-site"}):
            assert client.post(address, data=fields, headers=headers).status_code == 403, path
        if path not in PUBLIC and not path.startswith("/api"):
            reply = client.post(address, data=fields | {"token": "x"}, files={"file": b"a,b\n"})
            assert reply.status_code == 403, path
    assert contents(server) == before
    closed = client.post(
        f"/teacher/tests/{server.test['id']}/close",
        data={"token": teachers},
        headers={"Origin": "http://testserver"},
    )
    assert "Open it again" in closed.text
