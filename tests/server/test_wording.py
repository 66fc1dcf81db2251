"""The server's messages advise only what can be done there, and in the words used there."""

import io
import re
import socket

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from serving import in_process
from teaching import BANK, ITEMS, Teacher, alert, two_sheets

import ogive
from ogive.core.advice import PYTHON, SHELL, Fix, is_offered, option, speaking
from ogive.core.errors import InputError
from ogive.server.schemas import Settings

ROWS = pd.read_csv(io.StringIO(BANK)).to_dict("records")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A worker of its own process starts in Python's wording, whoever started the server."""
    with (
        speaking(PYTHON),
        in_process(str(tmp_path_factory.mktemp("server") / "ogive.db")) as server,
    ):
        yield Teacher(server)


@pytest.fixture(scope="module")
def draft(shared):
    return shared.upload(bank=BANK).url.path


def bank(**columns):
    return pd.DataFrame(ROWS).assign(**columns).to_csv(index=False)


def ifile(score, error):
    """Winsteps' file of items, each of which 100 persons answered."""
    rows = (f"{n + 1},{n / 4 - 1.5},1,100,{score},{error},i{n}\n" for n in range(12))
    return "ifile.txt", ";ENTRY,MEASURE,STATUS,COUNT,SCORE,ERROR,NAME\n" + "".join(rows)


def refused_by_api(teacher, **fields):
    reply = teacher.api.post("/api/tests", json={"title": "t", "bank": ROWS} | fields)
    assert reply.status_code == 422
    return reply.json()["detail"]


REFUSED_FILES = {
    "other units": (
        {"bank": bank(difficulty=500)},
        "If the table is in other units, convert it to logits, or give those units in columns "
        "named scale_mean and scale_unit.",
    ),
    "one slope": (
        {"bank": bank(a=1.7)},
        "which a only describes, remove the column, or rename it note_a.",
    ),
    "Winsteps' units": (
        {"bank": ifile(50, 2.5)},
        "another USCALE. Convert the table to logits first, or upload the bank.json of a "
        "calibration.",
    ),
    "Winsteps' thresholds": (
        {"bank": ifile(150, 0.1)},
        "need their thresholds. Upload a table of item, step and difficulty instead.",
    ),
    "UTF-16 without a mark": (
        {"items": "item,text\n".encode("utf-16-le")},
        "such as .xlsx. Otherwise save it as CSV in UTF-8.",
    ),
    "unknown encoding": (
        {"items": b"item,text\n\x81\x8d,\x90"},
        "or Windows-1252. Save it as CSV in UTF-8.",
    ),
    "several sheets": (
        {"bank": two_sheets()},
        "(Quiz #1, Quiz #2). Save the one that you need as a file of its own.",
    ),
    "doubled heading": (
        {"bank": "item,difficulty,difficulty\na,1,2\n"},
        "Give each column its own name.",
    ),
    "reversals": (
        {"bank": bank(reverse=np.arange(12) % 2)},
        "reversed already, reverse their options in the table of items, and remove the column, "
        "or rename it note_reverse.",
    ),
}


@pytest.mark.parametrize(("files", "ending"), REFUSED_FILES.values(), ids=list(REFUSED_FILES))
def test_a_refused_file_gets_advice_that_a_teacher_can_follow(shared, files, ending):
    assert alert(shared.upload(**files))[-len(ending) :] == ending


def test_an_spss_file_in_another_encoding_is_to_be_saved_again(shared, tmp_path):
    path = tmp_path / "bank.sav"
    pyreadstat.write_sav(pd.DataFrame({"item": ["QQQQ"], "difficulty": [0.0]}), path)
    content = path.read_bytes().replace(b"QQQQ", b"Q\xff\xfeQ")
    refused = alert(shared.upload(bank=(path.name, content)))
    assert refused.endswith("the encoding that it declares. Save the file as Unicode.")


def test_the_api_asks_for_properties_in_the_table_of_items(shared):
    refused = refused_by_api(shared, blueprint=[{"property": "area", "value": "x", "min": 1}])
    assert refused.endswith(". Give it a column in the table of items.")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"rule": "x"}, "rule must be one of"),
        ({"prior": "x"}, "prior must be"),
        ({"rule": "random", "randomesque": 2}, "randomesque does not apply to rule random."),
        ({"rule": "random", "progressive": True}, "progressive does not apply to rule random."),
        ({"randomesque": 0}, "randomesque must be a whole number"),
        (
            {"min_length": 2},
            "min_length and max_length need a stopping rule: stop_probability, stop_decided or "
            "stop_se. For a fixed length, use length.",
        ),
        (
            {"length": 2, "stop_se": 1},
            "length fixes the length, so no stopping rule could act. Use max_length.",
        ),
        (
            {"min_length": 5, "max_length": 3, "stop_se": 1},
            "min_length must not be more than max_length.",
        ),
        ({"stop_se": -1}, "stop_se must be a number above 0."),
        ({"stop_decided": True}, "stop_decided and certainty need a cut."),
        ({"stop_probability": 2}, "stop_probability must lie between 0 and 1"),
        ({"stop_probability": 0.9}, "stop_probability does not apply to a Rasch bank."),
        ({"max_exposure": 2}, "max_exposure must be a share"),
        ({"max_exposure": 0.01}, "so max_exposure 0.01 cannot hold."),
        ({"certainty": 2}, "certainty must"),
        ({"order": "fixed"}, "order does not apply to an adaptive test."),
        ({"minutes": 0}, "settings.minutes: Input should be"),
    ],
)
def test_the_api_names_its_settings(shared, settings, words):
    assert re.search(rf"(^| ){re.escape(words)}", refused_by_api(shared, settings=settings))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"stop": "decided"}, "On a Rasch bank, stopping at the cut needs a cut score."),
        ({"stop": "se", "stop_se": -1}, "The standard error must be a number above 0."),
        ({"stop": "se", "stop_se": "x"}, "The standard error: Input should be"),
        ({"max_exposure": 2}, "The largest share must be a share"),
        ({"max_exposure": 0.01}, "so the largest share 0.01 cannot hold."),
        ({"length": 0}, "The number of items: Input should be"),
        ({"length": 0, "stop": "se", "stop_se": 1}, "The number of items: Input should be"),
        ({"minutes": 0}, "The time limit: Input should be"),
        ({"decimal_mark": "x"}, "The decimal mark: Input should be"),
        ({"cut": "x"}, "Cut score: Input should be"),
    ],
)
def test_the_form_names_its_labels(shared, draft, fields, words):
    assert words in alert(shared.send(f"{draft}/settings", **{"length": 6} | fields))


def test_the_form_has_words_for_what_only_the_api_can_set(shared):
    settings = {"min_length": 5, "stop_se": 1}
    made = shared.api.post("/api/tests", json={"title": "t", "bank": ROWS, "settings": settings})
    path = f"/teacher/tests/{made.json()['id']}/settings"
    refused = alert(shared.send(path, length=3, stop="se", stop_se=1))
    assert refused == "The least number of items must not be more than the number of items."


def test_a_file_keeps_its_name_and_a_teacher_their_text(shared):
    assert alert(shared.upload(b"")).startswith("items.csv: ")
    assert "'--help'" in alert(shared.upload("item,text,options,key\nq,Which?,a|b,--help\n"))


def test_a_route_is_told_what_can_be_set_where_its_request_came_from(shared, draft, monkeypatch):
    names, heard = [*Settings.model_fields, "encoding", "scale_unit", "sheet"], []

    def listen(test):
        advice = str(Fix(max_exposure=0.5, stop_decided=True))
        heard.append((set(filter(is_offered, names)), option("stop_se"), advice))

    monkeypatch.setattr(shared.server.app.state.services.tests, "close", listen)
    shared.api.post(f"{draft.replace('teacher', 'api')}/close")
    form = shared.send(f"{draft}/close").text
    on_form = {*re.findall(r'name="(\w+)"', form), "order", "max_length", "stop_decided"}
    on_form.add("field_test_slots")  # shown where there are items to try out
    assert heard == [
        (set(Settings.model_fields), "stop_se", "max_exposure 0.5 and stop_decided true"),
        (
            on_form & set(names),
            "the standard error",
            "the largest share 0.5 and stopping at the cut",
        ),
    ]


@pytest.mark.parametrize(
    ("wording", "new_secret", "ports"),
    [(SHELL, "--new-secret", "--port or --host"), (PYTHON, "new_secret=True", "port= or host=")],
)
def test_the_start_speaks_to_its_caller(wording, new_secret, ports, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: None)
    monkeypatch.setattr("os.environ", {})
    with speaking(wording):
        for _ in range(2):
            ogive.serve(database=tmp_path / "ogive.db", port=0)
        with (
            socket.create_server(("127.0.0.1", 0)) as taken,
            pytest.raises(InputError, match=ports),
        ):
            ogive.serve(database=tmp_path / "ogive.db", port=taken.getsockname()[1])
    assert f"as before; {new_secret} replaces it" in capsys.readouterr().out


@pytest.mark.slow
def test_no_refusal_advises_an_option(shared):
    unreadable = [
        *("item,text\n".encode("utf-16-le"), b"item,text\n\x81\x8d,\x90", b"", b"\0\1"),
        *(("a.xlsx", b"no"), ("a.xls", b"no"), ("a.sav", b"no"), ("a.json", b"{"), two_sheets()),
        *("item,text,text,difficulty,difficulty\na,b,c,1,2\n", "1,0\n0,1\n"),
    ]
    banks = [bank(difficulty=500), bank(a=1.7), bank(reverse=np.arange(12) % 2), bank(drift=0.3)]
    replies = [
        *(shared.upload(file) for file in unreadable),
        *(shared.upload(bank=file) for file in unreadable + banks),
        *(shared.upload(bank=BANK, blueprint=file) for file in unreadable),
        shared.upload(bank=BANK, blueprint="property,value,min\narea,x,1\n"),
        shared.upload(
            "item,text,options\n" + ITEMS.partition("\n")[2].replace("?,", "?,a|b|"), BANK
        ),
    ]
    messages = list(map(alert, replies))
    made = {"title": "t", "bank": pd.read_csv(io.StringIO(BANK)).to_dict("records")}
    for settings in (
        *({"rule": "x"}, {"prior": "x"}, {"rule": "random", "randomesque": 2}, {"min_length": 2}),
        *({"stop_se": -1}, {"stop_decided": True}, {"max_exposure": 0.01}, {"order": "fixed"}),
        *({"certainty": 2}, {"stop_probability": 0.9}, {"length": 2, "stop_se": 1}),
    ):
        reply = shared.api.post("/api/tests", json=made | {"settings": settings})
        messages.append(reply.json()["detail"])
    blueprint = [{"property": "area", "value": "x", "min": 1}]
    messages.append(shared.api.post("/api/tests", json=made | {"blueprint": blueprint}).text)
    assert [words for words in messages if re.search(r"--|\bpass\b|/tmp|#Quiz", words)] == []
    assert shared.upload(bank=bank(difficulty=500, scale_mean=500, scale_unit=100)).is_success
