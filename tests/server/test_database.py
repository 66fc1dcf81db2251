"""A released database carries on, and PostgreSQL's encodings, limits and lost connections."""

import io
import json
import secrets
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pandas as pd
import psycopg
import pytest
from fastapi.testclient import TestClient
from serving import as_command, bearer, in_process, opened, sit, skill_test
from signed_in_teachers import colleague, signed_in
from sqlalchemy import MetaData, text

from ogive import InputError
from ogive.server.app import create_app
from ogive.server.entry.access import digest
from ogive.server.storage.database import Database

RELEASED = json.loads((Path(__file__).parents[1] / "oracles/server-version-1.json").read_text())
on_postgresql = pytest.mark.parametrize("database", ["postgresql"], indirect=True)


def as_released(database):
    stored, first_tables = Database(database), MetaData()
    stored.migrate("1")
    first_tables.reflect(stored.engine)
    for name, rows in RELEASED["tables"].items():
        if rows:
            stored.write(first_tables.tables[name].insert().values(rows))
    return stored


@pytest.fixture
def upgraded(database):
    """The teacher's client, on the rows that version 1 wrote."""
    upgraded = as_released(database)
    upgraded.migrate()
    with TestClient(create_app(upgraded), headers=bearer(RELEASED["secret"])) as teacher:
        yield teacher
    upgraded.engine.dispose()


def record(teacher, sitting):
    return teacher.get(f"/api/sittings/{sitting['view']['id']}/record").json()


def results(teacher, test):
    return pd.read_csv(io.BytesIO(teacher.get(f"/api/tests/{test}/results.csv").content))


def test_released_sittings_keep_their_marks_and_carry_on(upgraded):
    assert len(upgraded.get("/api/tests").json()) == 4
    for sitting in RELEASED["sittings"]:
        now, then, view = record(upgraded, sitting), sitting["record"], sitting["view"]
        assert now["departure"] is None
        assert now.get("state", {}).get("answers") == then.get("state", {}).get("answers")
        for answer, stored in zip(now["answers"], then["answers"], strict=True):
            assert answer.items() >= stored.items()
        if view["status"] == "finished":
            assert now["result"] == then["result"]
        elif "state" in then:
            assert now["result"] == pytest.approx(then["result"])
            last = sit(upgraded, view | {"token": sitting["token"]}, [1, 1, 1])
            assert (last["status"], record(upgraded, sitting)["departure"]) == ("finished", None)


def test_released_marks_change_when_the_teacher_asks(upgraded):
    halfway = RELEASED["sittings"][1]
    test, path = halfway["record"]["test"], f"/api/sittings/{halfway['view']['id']}/answers"
    for position in (3, 4):
        body = {"position": position, "response": "B"}
        upgraded.post(path, json=body, headers=bearer(halfway["token"])).raise_for_status()
    upgraded.post(f"/api/tests/{test}/sittings", json={"name": "SAM"})
    before = results(upgraded, test)
    assert list(before["person"]) == ["Sam", "sam (2)", "Zoë", "SAM (3)"]
    assert list(before["raw_score"][:3]) == [4, 2, 4]
    upgraded.post(f"/api/tests/{test}/amendments", json={"action": "mark again"})
    after = results(upgraded, test)[:3]
    assert (list(after["raw_score"]), list(after["rating_score"])) == ([0, 3, 3], [3, 2, 1])


@pytest.mark.parametrize("version", ["1", "4"])
def test_all_that_there_was_becomes_the_first_accounts(database, version):
    stored, old_tables = as_released(database), MetaData()
    stored.migrate(version)
    old_tables.reflect(stored.engine)
    sign_in = {"token_hash": digest("cookie"), "expires": 2**40}
    stored.write(old_tables.tables["sign_ins"].insert().values(sign_in))
    if version == "4":
        held = {"id": "a", "field": "items", "name": "a.csv", "content": b"", "expires": 2**40}
        stored.write(old_tables.tables["held_files"].insert().values(held))
    stored.migrate()
    app, titles = create_app(stored), [test["title"] for test in RELEASED["tables"]["tests"]]
    browser = TestClient(app, cookies={"ogive_teacher": "cookie"})
    assert all(title in browser.get("/teacher").text for title in titles)
    first = signed_in(app, secret=RELEASED["secret"])
    export = zipfile.ZipFile(io.BytesIO(first.get("/teacher/account/export.zip").content))
    owned = json.loads(export.read("account.json"))["owns"]
    assert sorted(thing["title"] for thing in owned) == sorted(titles)
    assert colleague(SimpleNamespace(app=app), "B").get("/api/tests").json() == []
    stored.engine.dispose()


@on_postgresql
@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_another_encoding_is_refused_and_the_advice_works(database, encoding):
    host, name = database.rpartition("/")[0], f"ogive_{secrets.token_hex(6)}"
    with psycopg.connect(database, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
        with (
            pytest.raises(InputError, match=f"its encoding is {encoding}") as stop,
            in_process(f"{host}/{name}"),
        ):
            pass
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
        advice = str(stop.value).partition("with: ")[2].partition(". ")[0]
        admin.execute(advice.replace("ogive_utf8", name))
        with in_process(f"{host}/{name}") as server:
            assert opened(server.teacher, skill_test() | {"title": "算数"})["title"] == "算数"
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@on_postgresql
def test_dropped_connections_fail_no_request(database):
    with in_process(database) as server, psycopg.connect(database, autocommit=True) as admin:
        test = opened(server.teacher, skill_test())
        view = server.anyone.post("/api/join", json={"code": test["code"], "name": "a"}).json()
        while view["item"]:
            dropped = admin.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            ).fetchall()
            assert dropped
            view |= sit(server.anyone, view, [1])
        assert view["answered"] == 6


@pytest.fixture
def limited(database):
    """The database, for a role that may have five connections."""
    role, name = f"ogive_{secrets.token_hex(6)}", database.rpartition("/")[2]
    with psycopg.connect(database, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'test' CONNECTION LIMIT 5")
        admin.execute(f"GRANT ALL ON DATABASE {name} TO {role}")
        admin.execute(f"GRANT ALL ON SCHEMA public TO {role}")
        yield f"postgresql://{role}:test@{database.rpartition('@')[2]}"
        admin.execute(f"DROP OWNED BY {role}")
        admin.execute(f"DROP ROLE {role}")


@pytest.mark.slow
@on_postgresql
def test_the_workers_keep_within_the_connection_limit(limited):
    stored = Database(limited)
    with pytest.raises(InputError, match=r"allows 5 more connections.*--workers 5"):
        stored.connections_for(6)
    stored.engine.dispose()
    with (
        as_command(limited, "--workers", "2") as server,
        httpx2.Client(base_url=server.site, headers=bearer(server.secret), timeout=60) as client,
        ThreadPoolExecutor(20) as pool,
    ):
        tests = [opened(client, skill_test(max_exposure=cap)) for cap in (None, 0.5)]

        def whole_sitting(number):
            body = {"code": tests[number % 2]["code"], "name": str(number)}
            return sit(client, client.post("/api/join", json=body).json(), [1] * 6)["status"]

        assert set(pool.map(whole_sitting, range(60))) == {"finished"}


@pytest.mark.slow
def test_a_closed_demo_stays_closed(tmp_path):
    place = str(tmp_path / "ogive.db")
    with as_command(place, "--demo") as first:
        address = f"{first.site}/api/tests/demo/close"
        httpx2.post(address, headers=bearer(first.secret), timeout=60).raise_for_status()
    with as_command(place, "--demo") as second:
        assert second.lines["Demo"] == "closed;"
    stored = Database(place)
    assert stored.rows(text("SELECT status FROM tests")) == [("closed",)]
    stored.engine.dispose()
