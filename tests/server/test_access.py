"""Nobody is let in."""

import re
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from serving import bearer, in_process, opened, sit, skill_test
from sqlalchemy import text

from ogive.server.app import ROUTERS
from ogive.server.entry.access import MOST_WRONG_CODES, Access

ROUTES = sorted(
    (method, route.path)
    for router in ROUTERS
    for route in router.routes
    for method in route.methods
)


@pytest.fixture
def server(database):
    with in_process(database) as server:
        server.test = opened(server.teacher, skill_test())
        yield server


def join(client, code, name="a"):
    return client.post("/api/join", json={"code": code, "name": name})


def test_a_learner_gets_no_key_parameter_or_withheld_result(server):
    view = sitting = join(server.anyone, server.test["code"]).json()
    seen = server.anyone.get(f"/resume/{sitting['token']}").text
    while view["item"]:
        view = sit(server.anyone, sitting | view, [0])
        seen += str(view) + server.anyone.get(f"/sitting/{sitting['id']}").text
    assert "Question" in seen
    assert "You have finished" in seen
    assert not re.search(r"unseen|guess|slip|0\.\d\d|\bk\d+\b|mastered|carry", seen)
    assert server.teacher.get(f"/api/sittings/{sitting['id']}").json()["result"]["profile"]


def test_the_secret_is_stored_hashed_and_can_be_replaced(server):
    assert server.secret not in str(server.database.rows(text("SELECT * FROM secrets")))
    if server.database.kind == "sqlite":
        assert Path(server.database.name).stat().st_mode & 0o077 == 0
    assert server.anyone.post("/sign-in", data={"secret": "admin"}).status_code == 401
    assert "Sums" in server.anyone.post("/sign-in", data={"secret": server.secret}).text
    assert server.anyone.get("/api/tests").status_code == 401
    assert Access(server.database).first_secret() is None
    secret = Access(server.database).new_secret()
    assert (
        server.anyone.get("/teacher").status_code
        == server.teacher.get("/api/tests").status_code
        == 401
    )
    assert server.anyone.get("/api/tests", headers=bearer(secret)).status_code == 200


def test_guessing_codes_stops_without_shutting_out_the_class(server):
    school, stranger = (
        TestClient(server.app, client=(host, 1)) for host in ("192.0.2.1", "192.0.2.2")
    )
    code = server.test["code"]
    assert join(school, code).status_code == 201
    for client in (school, stranger):
        codes = [join(client, f"BBB-BBB-{n:03}").status_code for n in range(MOST_WRONG_CODES + 2)]
        assert codes == [404] * MOST_WRONG_CODES + [429] * 2
    assert join(stranger, code).status_code == 429
    assert {join(school, code, f"p{n}").status_code for n in range(70)} == {201}
    assert join(stranger, server.test["link"].rpartition("/")[2]).status_code == 201


def test_large_bodies_are_refused(server):
    assert server.anyone.post("/api/join", content=iter([b" " * 9000] * 2)).status_code == 413
    assert server.anyone.post("/sign-in", data={"secret": "x" * 20_000}).status_code == 413
    assert "20 MB" in server.teacher.post("/api/tests", content=bytes(21 << 20)).json()["detail"]


def test_the_api_is_described(server):
    document = server.anyone.get("/api/openapi.json").json()
    assert set(document["paths"]) == {path for _, path in ROUTES if path.startswith("/api")}
    assert document["security"] == [{"bearer": []}]
