"""Invitations, passwords, tokens, and what one teacher can have of another's."""

import asyncio
import base64
import io
import json
import re
import threading
import time
import zipfile
from pathlib import Path
from queue import Queue

import httpx2
import pytest
from argon2 import PasswordHasher
from fastapi import Request, Response
from fastapi.testclient import TestClient
from PIL import Image
from serving import bearer, in_process, opened, reply_to, sit, skill_test
from signed_in_teachers import (
    PASSWORD,
    colleague,
    first_teacher,
    invited,
    send,
    shown_once,
    signed_in,
)
from sqlalchemy import text

import ogive
from ogive.server import gate
from ogive.server.accounts import passwords
from ogive.server.accounts.signing_in import MOST_FOR_A_NAME, MOST_FROM_AN_ADDRESS
from ogive.server.app import create_app
from ogive.server.storage.database import Database
from ogive.server.storage.tables import schema

NEW_PASSWORD = "crème lantern otter"
on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@pytest.fixture
def server(database, monkeypatch):
    monkeypatch.setattr(passwords, "HASHER", PasswordHasher(1, 8, 1))  # which is quick
    with in_process(database) as server:
        server.first = first_teacher(server)
        yield server


def stored(server):
    tables = (server.database.rows(text(f"SELECT * FROM {name}")) for name in schema.tables)
    return str([tuple(row) for table in tables for row in table])  # a Row's repr is cut short


def attempt(client, name, password):
    return client.post("/sign-in", data={"name": name, "password": password})


def from_address(server, number):
    return TestClient(server.app, client=(f"192.0.2.{number}", 1))


def later(monkeypatch, seconds):
    present = time.time
    monkeypatch.setattr(time, "time", lambda: present() + seconds)


def account_of(server, name):
    return next(one.id for one in server.app.state.services.roster.listed() if one.name == name)


def pictured():
    image = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(image, "PNG")
    items = [{"item": "a", "text": "Which colour? ![A square](red.png)", "key": "red"}]
    pictures = {"red.png": base64.b64encode(image.getvalue()).decode()}
    return {"title": "Colours", "items": items, "pictures": pictures}


def test_an_invitation_works_once(server):
    link = shown_once(send(server.first, "/teacher/colleagues", name="Zoë <b>"))
    assert "Zoë &lt;b&gt;" in server.anyone.get(link).text
    assert attempt(server.anyone, "Zoë <b>", "").status_code == 401
    assert "12 to 200" in server.anyone.post(link, data={"password": "short"}).text
    assert server.anyone.post(link, data={"password": PASSWORD}).url.path == "/teacher"
    assert server.anyone.post(link, data={"password": NEW_PASSWORD}).status_code == 403
    signed_in(server.app, name=" ZOE\N{COMBINING DIAERESIS}  <b>", password=PASSWORD)
    assert "already an account" in send(server.first, "/teacher/colleagues", name="zoë <B>").text
    assert "$argon2id$" in stored(server)
    assert PASSWORD not in stored(server)


@pytest.mark.parametrize(
    "weak", ["a" * 12, "abcdefabcdef", "123456789012", "Password1234", "maths department 1"]
)
def test_the_first_guesses_are_no_passwords(weak):
    with pytest.raises(ogive.InputError, match="too easy"):
        passwords.check_new(weak, "Maths Department")


@on_sqlite
def test_a_link_ends_with_the_next_or_with_time(server, monkeypatch):
    old = shown_once(send(server.first, "/teacher/colleagues", name="B"))
    new = shown_once(send(server.first, f"/teacher/colleagues/{account_of(server, 'B')}/link"))
    assert [server.anyone.get(link).status_code for link in (old, new)] == [403, 200]
    assert new.rpartition("/")[2] not in stored(server)
    assert send(server.first, "/teacher/colleagues/first/link").status_code == 409
    later(monkeypatch, 3 * 86400 + 1)
    assert server.anyone.post(new, data={"password": PASSWORD}).status_code == 403


def test_a_change_or_a_reset_ends_every_other_sign_in(server):
    laptop, phone = invited(server, "B"), signed_in(server.app, name="B", password=PASSWORD)
    path = "/teacher/account/password"
    assert send(laptop, path, present=server.secret, password=NEW_PASSWORD).status_code == 422
    assert send(laptop, path, present=PASSWORD, password=NEW_PASSWORD).status_code == 200
    clients = (laptop, phone, server.first)
    assert [client.get("/teacher").status_code for client in clients] == [200, 401, 200]
    assert attempt(phone, "B", PASSWORD).status_code == 401
    link = shown_once(send(server.first, f"/teacher/colleagues/{account_of(server, 'B')}/link"))
    assert attempt(phone, "B", NEW_PASSWORD.replace("è", "e\u0300")).status_code == 200
    server.anyone.post(link, data={"password": PASSWORD})
    assert [client.get("/teacher").status_code for client in clients] == [401, 401, 200]


@on_sqlite
def test_the_first_account_takes_a_name_and_password_and_keeps_its_secret(server):
    opened(server.teacher, skill_test())
    send(server.first, "/teacher/account/name", name="Head")
    send(server.first, "/teacher/account/password", present=server.secret, password=PASSWORD)
    for fields in ({"name": "head", "password": PASSWORD}, {"secret": server.secret}):
        assert "Sums" in signed_in(server.app, **fields).get("/teacher").text
    assert len(server.teacher.get("/api/tests").json()) == 1
    assert send(server.first, "/teacher/account/delete", present=PASSWORD).status_code == 409
    assert len(server.teacher.get("/api/tests").json()) == 1


def test_guesses_tell_nothing_and_shut_nobody_out_for_long(server, monkeypatch):
    known, hashes, answers = invited(server, "Real"), [], {}
    monkeypatch.setattr(passwords._HASHING, "submit", counting(passwords._HASHING.submit, hashes))
    for name in ("Real", "Fake"):
        tries = range(MOST_FOR_A_NAME + 2)
        replies = [attempt(from_address(server, n), name, "wrong") for n in tries]
        answers[name] = [(reply.status_code, reply.text.replace(name, "")) for reply in replies]
    assert answers["Real"] == answers["Fake"]
    assert [status for status, _ in answers["Real"]] == [401] * MOST_FOR_A_NAME + [429] * 2
    assert len(hashes) == 2 * MOST_FOR_A_NAME
    assert attempt(known, "Real", PASSWORD).status_code == 200
    later(monkeypatch, 290)
    for _ in range(MOST_FOR_A_NAME):
        assert attempt(server.anyone, "Real", PASSWORD).status_code == 429
    later(monkeypatch, 11)
    assert attempt(server.anyone, "Real", PASSWORD).status_code == 200


def counting(function, calls):
    return lambda *args: calls.append(args) or function(*args)


@on_sqlite
def test_one_address_tries_few_names_and_a_known_browser_few_passwords(server):
    known, tries = invited(server, "B"), range(MOST_FROM_AN_ADDRESS + 1)
    statuses = [attempt(server.anyone, f"n\0{n}", "wrong").status_code for n in tries]
    assert statuses == [401] * MOST_FROM_AN_ADDRESS + [429]
    assert attempt(known, "B", PASSWORD).status_code == 200
    signed_in(server.app, secret=server.secret)
    statuses = [attempt(known, "B", "wrong").status_code for _ in range(MOST_FOR_A_NAME + 1)]
    assert statuses == [401] * MOST_FOR_A_NAME + [429]


@on_sqlite
def test_learners_answer_while_passwords_wait_to_be_hashed(server):
    test, hashing_may_go_on = opened(server.teacher, skill_test()), threading.Event()
    sitting = server.anyone.post("/api/join", json={"code": test["code"], "name": "a"}).json()

    async def crowd():
        transport = httpx2.ASGITransport(server.app)
        async with httpx2.AsyncClient(transport=transport, base_url="http://testserver") as client:
            # There are more of them than there are threads for routes.
            guesses = [asyncio.create_task(attempt(client, "B", "wrong")) for _ in range(60)]
            while passwords._QUEUE._work_queue.qsize() < len(guesses) - 1:
                await asyncio.sleep(0.01)
            path, answer = f"/api/sittings/{sitting['id']}/answers", reply_to(sitting["item"], 1)
            reply = await client.post(path, json=answer, headers=bearer(sitting["token"]))
            assert reply.json()["answered"] == 1
            assert not any(guess.done() for guess in guesses)
            hashing_may_go_on.set()
            return [reply.status_code for reply in await asyncio.gather(*guesses)]

    passwords._HASHING.submit(hashing_may_go_on.wait)
    try:
        assert asyncio.run(asyncio.wait_for(crowd(), 60)).count(401) == MOST_FOR_A_NAME
    finally:
        hashing_may_go_on.set()


def test_a_token_is_shown_once_and_can_be_revoked(server):
    browser = invited(server, "B")
    token = shown_once(send(browser, "/teacher/account/tokens", name="Platform"))
    page = browser.get("/teacher/account").text
    assert token not in page + stored(server)
    assert send(browser, "/teacher/account/tokens", name="Platform").status_code == 422
    platform = TestClient(server.app, headers=bearer(token))
    opened(platform, skill_test())
    assert "Sums" in browser.get("/teacher").text
    assert server.teacher.get("/api/tests").json() == []
    send(browser, re.search(r"/teacher/account/tokens/\w+/revoke", page)[0])
    assert platform.get("/api/tests").status_code == 401


def test_only_the_owner_shares_or_deletes(server):
    second, third = colleague(server, "B"), colleague(server, "C")
    test = opened(server.teacher, skill_test())["id"]
    sharing, page = f"/api/sharing/test/{test}", f"/teacher/sharing/test/{test}"
    assert server.teacher.put(sharing, json={"shared_with": ["B", "D"]}).status_code == 422
    send(server.first, page, colleague=second.id)
    assert second.get(sharing).json() == {"owner": "Teacher", "shared_with": ["B"]}
    assert "from Teacher" in second.get("/teacher").text
    assert second.post(f"/api/tests/{test}/close").json()["status"] == "closed"
    refused = [
        second.put(sharing, json={"shared_with": ["B", "C"]}),
        second.delete(f"/api/tests/{test}"),
        send(second, page, colleague=third.id),
        send(second, f"{page}/delete"),
        send(second, f"/teacher/tests/{test}/delete"),
    ]
    assert {reply.status_code for reply in refused} == {403}
    assert "Delete this test" not in second.get(f"/teacher/tests/{test}").text
    copy = send(second, f"/teacher/tests/{test}/copy").url.path
    assert server.first.get(copy).status_code == 404
    send(second, f"{page}/leave")
    assert [listed["title"] for listed in second.get("/api/tests").json()] == ["Sums (copy)"]
    send(server.first, f"{page}/delete")
    assert test not in stored(server)


def test_pictures_and_held_files_stay_with_their_teacher(server):
    other = colleague(server, "B")
    opened(server.teacher, pictured())
    path = re.search(r"/pictures/\w+\.png", stored(server))[0]
    pasted = {"title": "Pasted", "items": [{"item": "a", "text": f"![Red]({path})", "key": "a"}]}
    assert "no longer stored" in other.post("/api/tests", json=pasted).text
    assert server.teacher.post("/api/tests", json=pasted).status_code == 201
    token = re.search(r'name="token" value="(\w+)"', server.first.get("/teacher").text)[1]
    files = {"items": ("items.csv", b"Question,Answer\nOne and one?,2\n")}
    untitled = server.first.post("/teacher/tests", data={"token": token}, files=files)
    kept = re.search(r'name="kept" value="(\w+)"', untitled.text)[1]
    assert "have expired" in send(other, "/teacher/tests", title="Mine", kept=kept).text
    assert "One and one?" in send(server.first, "/teacher/tests", title="Mine", kept=kept).text


def test_an_export_holds_what_the_downloads_do(server):
    test, colours = (opened(server.teacher, made) for made in (skill_test(), pictured()))
    path = f"/api/tests/{test['id']}"
    sit(server.anyone, server.teacher.post(f"{path}/sittings", json={"name": "a"}).json(), [1] * 6)
    server.teacher.put(f"{path}/list", json={"learners": [{"name": "Zoë"}]}).raise_for_status()
    server.teacher.post(f"{path}/amendments", json={"action": "drop", "item": "k1"})
    server.teacher.post("/api/tests", json=skill_test()).raise_for_status()
    export = zipfile.ZipFile(io.BytesIO(server.teacher.get("/api/account/export.zip").content))
    folder = f"test-{test['id']}"
    for name in ("results.csv", "responses.csv", "answers.csv", "key.csv"):
        assert export.read(f"{folder}/{name}") == server.teacher.get(f"{path}/{name}").content
    for name, route in {"bank": "/bank", "class-list": "/list", "test": ""}.items():
        exported = json.loads(export.read(f"{folder}/{name}.json"))
        assert exported == server.teacher.get(path + route).json()
    assert json.loads(export.read(f"{folder}/amendments.json"))[0]["item"] == "k1"
    [picture] = [name for name in export.namelist() if name.endswith(".png")]
    address = picture.removeprefix(f"test-{colours['id']}")
    assert export.read(picture) == server.anyone.get(address).content


@pytest.mark.parametrize("by_itself", [True, False])
def test_a_deleted_account_leaves_nothing(server, by_itself):
    browser, kept = invited(server, "Leaver"), opened(server.teacher, skill_test())["id"]
    account = account_of(server, "Leaver")
    browser.headers.update(bearer(shown_once(send(browser, "/teacher/account/tokens", name="a"))))
    test = opened(browser, pictured())["id"]
    browser.post(f"/api/tests/{test}/sittings", json={"name": "Pupil"}).raise_for_status()
    browser.put(f"/api/sharing/test/{test}", json={"shared_with": ["Teacher"]}).raise_for_status()
    server.teacher.put(f"/api/sharing/test/{kept}", json={"shared_with": ["Leaver"]})
    if by_itself:
        client, path, field, right = browser, "/teacher/account/delete", "present", PASSWORD
    else:
        path = f"/teacher/colleagues/{account}/delete"
        client, field, right = server.first, "name", "leaver"
    assert send(client, path, **{field: "wrong"}).status_code == 422
    assert send(client, path, **{field: right}).status_code == 200
    assert browser.get("/teacher").status_code == browser.get("/api/tests").status_code == 401
    assert [listed["id"] for listed in server.teacher.get("/api/tests").json()] == [kept]
    traces = f"Leaver|Pupil|Colours|{account}|{test}"
    assert not re.search(traces, stored(server))
    if server.database.kind == "sqlite":
        files = Path(server.database.name).parent.glob("ogive.db*")
        assert not any(re.search(traces.encode(), file.read_bytes()) for file in files)


@pytest.fixture
def started(tmp_path, monkeypatch):
    """Starts a server but for its workers, and gives the application that they would run."""
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: None)
    monkeypatch.setattr("os.environ", {})
    database = Database(str(tmp_path / "ogive.db"))

    def started(**options):
        ogive.serve(database=database.name, port=0, **options)
        return create_app(database)

    yield started
    database.engine.dispose()


def test_open_signs_in_one_browser_on_this_computer(started, monkeypatch):
    links = Queue()
    monkeypatch.setattr("webbrowser.open", lambda link: links.put(link) or True)
    with pytest.raises(ogive.InputError, match="only this computer can reach"):
        started(open=True, host="0.0.0.0")
    app, link = started(open=True), links.get(timeout=30)
    here, elsewhere = (TestClient(app, client=(host, 1)) for host in ("127.0.0.1", "192.0.2.1"))
    assert elsewhere.get(link).status_code == 403
    for headers in ({"X-Forwarded-For": "192.0.2.1"}, {"Host": "school.example"}):
        assert here.get(link, headers=headers).status_code == 403
    assert here.get(link.replace("/enter/", "/password/")).status_code == 403
    assert "Sign out" in here.get(link).text
    assert here.get(link).status_code == 403


def test_the_first_account_is_reset_at_the_start(started, capsys):
    app = started(reset_password=True)
    link = re.search(r"(?m)^Password +(\S+)", capsys.readouterr().out)[1]
    assert "Sign out" in TestClient(app).post(link, data={"password": PASSWORD}).text
    assert (
        "Colleagues"
        in signed_in(app, name="teacher", password=PASSWORD).get("/teacher/account").text
    )


@on_sqlite
def test_the_gate_streams_an_upload_and_lets_a_route_set_its_policy(server, monkeypatch):
    monkeypatch.setattr(gate, "STREAMED", ("/api/stream",))
    monkeypatch.setattr(gate, "LARGEST_STREAM", 2**20)

    @server.app.post("/api/stream")
    async def count(request: Request):
        size = sum([len(piece) async for piece in request.stream()])
        return Response(str(size), headers={"Content-Security-Policy": "sandbox"})

    reply = server.teacher.post("/api/stream", content=bytes(2**20))
    assert (reply.text, reply.headers["content-security-policy"]) == (str(2**20), "sandbox")
    for content in (bytes(2**20 + 1), iter([bytes(2**20), b"a"])):
        assert "limit of 1 MB" in server.teacher.post("/api/stream", content=content).text
    assert server.anyone.post("/api/stream", content=b"a").status_code == 401
