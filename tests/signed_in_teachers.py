"""Teachers with accounts, each as a client that has both a sign-in and an API token."""

import re

from fastapi.testclient import TestClient
from serving import bearer

PASSWORD = "heron kettle marble"


def form_token(reply):
    return re.search(r'name="token" value="(\w+)"', reply.text)[1]


def shown_once(reply):
    return re.search(r'id="once">([^<]+)', reply.text)[1]


def send(client, path, **fields):
    """Post one of the teacher's forms."""
    return client.post(path, data={"token": form_token(client.get("/teacher/account"))} | fields)


def signed_in(app, **fields):
    client = TestClient(app)
    assert client.post("/sign-in", data=fields).status_code == 200
    return client


def first_teacher(server):
    client = signed_in(server.app, secret=server.secret)
    client.headers.update(bearer(server.secret))
    return client


def colleague(server, name):
    """A new account's client, whose `id` is the account's. It has no password."""
    services = server.app.state.services
    account = services.roster.add(name)
    client = TestClient(
        server.app,
        cookies={"ogive_teacher": services.access.sign_in(account.id)},
        headers=bearer(services.api_tokens.make(account.id, "tests")),
    )
    client.id = account.id
    return client


def invited(server, name):
    """The browser of a teacher who has followed an invitation, and has chosen `PASSWORD`."""
    link = shown_once(send(first_teacher(server), "/teacher/colleagues", name=name))
    client = TestClient(server.app)
    assert client.post(link, data={"password": PASSWORD}).url.path == "/teacher"
    return client
