"""The forms of analyses, their wording, and the way from a test to its bank and back."""

import html
import io
import re
import time

import pandas as pd
import pytest
from serving import in_process, opened, sit, skill_test
from signed_in_teachers import colleague, first_teacher, form_token, send

from ogive.core.advice import SHELL, Fix, speaking
from ogive.core.errors import InputError
from ogive.data.answers.questions import CHOICE, Question
from ogive.server.analyses.verbs import VERBS
from ogive.server.workbench.adapting import with_questions
from ogive.server.workbench.columns import Column, corrected
from ogive.server.workbench.fields import form_of, sent_options
from ogive.server.workbench.labels import TASKS
from ogive.server.workbench.pooling import pool
from ogive.server.workbench.wording import button_words, reworded

ITEMS = [{"item": f"q{n}", "text": f"Sum {n}?", "options": "x|y|z", "key": "B"} for n in range(4)]


@pytest.fixture
def server(tmp_path):
    with in_process(str(tmp_path / "ogive.db")) as server:
        server.first, server.services = first_teacher(server), server.app.state.services
        server.account = server.services.roster.listed()[0].id
        yield server


@pytest.mark.parametrize("name", TASKS)
def test_a_form_has_every_option_and_no_flag(name):
    verb = VERBS[name]
    form = form_of(verb, TASKS[name].first, {}, {})
    fields = [*form.first, *(field for group in form.folded.values() for field in group)]
    assert [field.name for field in form.first] == list(TASKS[name].first)
    wanted = {name for name, declared in verb.fields.items() if not declared.option.hidden}
    assert {field.name for field in fields} | {"file"} == wanted | {"file"}
    assert not [field.help for field in fields if re.search("--|`", field.help)]


def test_a_runs_options_come_back_from_its_form():
    verb, files = VERBS["calibrate"], {"a.csv": "a.csv", "d.csv": "d.csv"}
    given = {"file": "a.csv", "model": "rsm", "collapse": ["q1,q2:1=2", "q3:4=5"], "header": False}
    given |= {"dimensions": "d.csv", "tolerance": 1e-9, "history": True, "separator": " "}
    options = verb.options(given, files)
    form = form_of(verb, (), options, files)
    sent = {field.name: [field.value] for group in form.folded.values() for field in group}
    assert verb.options(sent_options(verb, sent) | {"file": "a.csv"}, files) == options


def test_messages_name_the_forms_labels():
    fixes = [Fix(missing=["9", "-1"]), Fix(drop="it's q1")]
    with speaking(SHELL):
        message = (
            f"Pass {fixes[0]}, or `{fixes[1]}` `--out x`. See `--stop-se 0.3` and --no-header."
        )
    assert reworded(message, fixes) == (
        "Choose “Missing codes: 9” and “Missing codes: -1”, or “Leave out: it's q1”. "
        "See “Stop at a standard error: 0.3” and “Header row: no”."
    )
    assert reworded("a--key and --other stay") == "a--key and --other stay"


def test_a_button_counts_the_names_that_it_cannot_show():
    names = ",".join(f"question{n}" for n in range(10, 40))
    assert button_words({"drop": names}).endswith("question13, question14 and 25 more")


def test_roles_and_keys_become_options():
    roles = {"name": "id", "code": "field", "age": "field", "a, b": "item", "q2": "item"}
    columns = [
        Column(name=name, role=role, label="", reason="", codes="", blanks="0", key="")
        for name, role in roles.items()
    ]
    assert corrected({}, columns, {"role-0": ["id"]}) == {}
    assert corrected({}, columns, {"role-3": ["field"]}) == {"exclude": "#4"}
    swapped = corrected({"id": ["name"]}, columns, {"role-0": ["field"], "role-1": ["id"]})
    assert swapped == {"id": "code", "exclude": "name"}
    taken = corrected({"exclude": ["code,age"]}, columns, {"role-2": ["item"]})
    assert taken == {"exclude": "code", "items": "age..q2"}
    assert corrected({}, columns, {"key-4": [" B "]}) == {"key": "q2=B"}


def answered(client, title, responses, items=ITEMS):
    test = opened(client, {"title": title, "items": items})
    sitting = client.post(f"/api/tests/{test['id']}/sittings", json={"name": "Sam"}).json()
    for position, response in enumerate(responses, 1):
        answer = {"position": position, "response": response}
        client.post(f"/api/sittings/{sitting['id']}/answers", json=answer).raise_for_status()
    return test["id"]


def test_only_visible_classes_with_the_same_questions_are_pooled_on_one_key(server):
    other = colleague(server, "Second")
    mine = answered(server.first, "Mine", "ABBB")
    answered(server.first, "Shorter", "BBC", ITEMS[:3])
    answered(server.first, "Reworded", "BBBB", [ITEMS[0] | {"text": "Other?"}, *ITEMS[1:]])
    theirs = answered(other, "Theirs", "AB")
    mend = {"action": "key", "item": "q0", "answers": ["A"]}
    server.first.post(f"/api/tests/{mine}/amendments", json=mend).raise_for_status()

    def rows():
        table = pd.read_csv(io.BytesIO(pool(server.services, server.account, mine).responses))
        assert table["person"].is_unique
        return {row[1]: row[2:] for row in table.fillna(-1).to_numpy().tolist()}

    assert rows() == {"Mine": [1, 1, 1, 1], "Shorter": [0, 1, 0, -1]}
    server.services.ownership.share("test", theirs, server.account)
    assert rows()["Theirs"] == [1, 1, -1, -1]


def test_a_test_of_skills_is_diagnosed_with_its_q_matrix(server):
    test = opened(server.first, given := skill_test(7, length=7))
    with pytest.raises(InputError, match="Nobody has answered"):
        pool(server.services, server.account, test["id"])
    sitting = server.first.post(f"/api/tests/{test['id']}/sittings", json={"name": "Sam"}).json()
    sit(server.anyone, sitting, [1] * 7)
    pooled = pool(server.services, server.account, test["id"])
    q = pd.read_csv(io.BytesIO(pooled.q))
    assert pooled.verb == "diagnose"
    assert q.equals(pd.DataFrame(given["bank"])[q.columns])


def test_a_bank_takes_the_questions_that_it_has(tmp_path):
    (bank := tmp_path / "bank.csv").write_text("item,difficulty\nq1,0\nq0,1\n")
    questions = {f"q{n}": Question(f"q{n}", CHOICE, "Sum?", ("x", "y"), ("B",)) for n in range(3)}
    material = with_questions(bank, questions)
    assert material.questions == [questions["q1"], questions["q0"]]
    assert "q2" in material.notes[0]
    with pytest.raises(InputError, match="no question for the bank's q0"):
        with_questions(bank, {"q1": questions["q1"]})


def settled(client, reply):
    deadline = time.monotonic() + 240
    while "data-watch" in reply.text:
        assert time.monotonic() < deadline
        time.sleep(0.1)
        reply = client.get(reply.url)
    return reply


def analysed(client, data_set, verb, **fields):
    fields |= {"token": form_token(client.get("/teacher")), "data_set": data_set, "step": verb}
    parts = {name: (None, value) for name, value in fields.items()}
    return settled(client, client.post("/teacher/data", files=parts))


@pytest.mark.slow
def test_an_example_is_diagnosed_mended_scored_and_simulated(server):
    client = server.first
    reading = settled(client, send(client, "/teacher/examples", example="skills"))
    data_set = reading.url.path.split("/")[-1]
    form = client.get(f"{reading.url}/analyse/diagnose").text
    assert '<option value="simulated-skills.q.csv" selected>' in form
    first = analysed(client, data_set, "diagnose", q="simulated-skills.q.csv", model="dina")
    fix = re.search(r'value="([\d-]+)">Use the suggested Q-matrix', first.text)[1]
    mended = settled(client, send(client, f"{first.url.path}/mend", fix=fix))
    assert "--q suggested_q.csv" in mended.text
    assert "Use the suggested Q-matrix" not in mended.text
    bank = f"run/{mended.url.path.split('/')[-1]}"
    assert f'value="{bank}"' in client.get(f"{reading.url}/analyse/score").text
    pages = [
        first,
        analysed(client, data_set, "score", bank=bank),
        analysed(client, data_set, "simulate", file=bank, examinees="50"),
        analysed(client, data_set, "reliability", replications="2"),
    ]
    for page in pages:
        assert "badge finished" in page.text
        assert "--" not in html.unescape(re.sub(r"(?s)<pre.*?</pre>", "", page.text))
    asking = send(client, f"{mended.url.path}/adapt").text
    items = pd.DataFrame({"item": [f"f{n:02}" for n in range(1, 21)], "text": "Sum?", "key": "7"})
    draft = client.post(
        "/teacher/tests",
        data={"title": "Next", "token": form_token(first)}
        | {"kept": re.search(r'name="kept" value="(\w+)"', asking)[1]},
        files={"items": ("items.csv", items.to_csv(index=False))},
    )
    assert "A skill judged rightly" in draft.text

    # Another teacher can neither add to the data set nor borrow its bank.
    other = colleague(server, "Second")
    theirs = send(other, "/teacher/examples", example="skills").url.path.split("/")[-1]
    assert analysed(other, data_set, "calibrate").status_code == 404
    assert analysed(other, theirs, "score", bank=bank).status_code == 404
    assert bank not in other.get(f"/teacher/data/{theirs}/analyse/score").text
