"""Analyses through the API: their results, their options, their uploads and who may see them."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated, TypedDict

import pytest
import typer
from analysing import analysed, downloads, ended, example, send
from serving import bearer, in_process

from ogive.cli.main import app
from ogive.core.advice import SHELL
from ogive.core.errors import InputError
from ogive.core.options.declaring import Option
from ogive.core.options.values import SideSource
from ogive.server.accounts.account import FIRST
from ogive.server.analyses import processes
from ogive.server.analyses.folders import safe_name
from ogive.server.analyses.orders import LEASE, WORK, Order
from ogive.server.analyses.service import MOST_UNDER_WAY, Analyses
from ogive.server.analyses.verbs import VERBS, Verb
from ogive.server.entry.access import digest
from ogive.server.refusals import RefusalError
from ogive.server.storage.database import Database
from ogive.server.storage.tables import accounts, api_tokens

TINY = ("tiny.csv", b"id,a,b,c\n1,1,0,0\n2,1,1,0\n3,0,1,1\n4,1,0,1\n")
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with in_process(str(tmp_path_factory.mktemp("analyses") / "ogive.db")) as server:
        server.analyses = server.app.state.services.analyses
        yield server


@pytest.fixture
def idle(database, tmp_path, monkeypatch):
    """A service whose runs stay in the queue, with room for 1 MB."""
    monkeypatch.setenv("OGIVE_FILES", str(tmp_path / "files"))
    monkeypatch.setenv("OGIVE_ANALYSIS_SETTINGS", '{"quota_megabytes": 1}')
    (store := Database(database)).migrate()
    yield Analyses(store)
    store.engine.dispose()


def made(analyses, name=TINY[0], content=TINY[1]):
    with analyses.staged(name, content) as upload:
        return analyses.create(FIRST, upload)


def stored(analyses):
    return sorted(path for path in analyses.settings.files.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("verb", "file", "options"),
    [
        ("calibrate", "class", {"key": example("class.key"), "history": "false"}),
        ("inspect", "survey", {"missing": ["9", "-1"], "exclude": ["q01", "q02"], "header": "on"}),
        pytest.param("calibrate", "survey", {"collapse": ["q01:1=2"], "cuts": "-1"}, marks=slow),
        pytest.param("calibrate", "essays", {"facets": "rater"}, marks=slow),
        pytest.param("diagnose", "skills", {"q": example("skills.q"), "model": "dina"}, marks=slow),
        pytest.param("reliability", "short", {"replications": "20"}, marks=slow),
        pytest.param(
            "simulate", "pool", {"examinees": "100", "length": "5", "seed": "3"}, marks=slow
        ),
    ],
)
@pytest.mark.slow
def test_the_downloads_are_those_of_the_shown_command(server, run, verb, file, options):
    done = analysed(server.teacher, verb, example(file), **options)
    assert done["status"] == "finished", done["stop"]
    for upload in (example(file), *(each for each in options.values() if isinstance(each, Path))):
        shutil.copy(upload, upload.name)
    assert run(*shlex.split(done["command"])[1:])[0] == 0
    folder = Path(f"simulated-{file}-{verb}")
    written = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert downloads(server.teacher, done) == written
    shutil.rmtree(folder)
    exec(done["python"], {})
    tables = {name: content for name, content in written.items() if name.endswith(".csv")}
    assert {name: (folder / name).read_bytes() for name in tables} == tables


def test_a_stop_has_its_fixes_and_each_mend_keeps_the_earlier_ones(server):
    stopped = analysed(server.teacher, "inspect", example("quiz"), exclude="m20")
    assert stopped["status"] == "finished"
    assert stopped["stop"]["message"] == stopped["stops"][0]
    (fix,) = stopped["stop"]["fixes"]
    mended = ended(server.teacher, server.analyses.mend(stopped["id"], fix).id)
    assert (mended["stop"], mended["mends"], mended["number"]) == (None, stopped["id"], 2)
    assert mended["options"] == {"file": "simulated-quiz.csv", "exclude": "m20"} | fix
    again = server.analyses.mend(mended["id"], {"exclude": "m19"})
    assert again.options["exclude"] == "m20,m19"
    assert server.analyses.cancel(again.id).status in ("cancelled", "finished")
    refused = analysed(server.teacher, "calibrate", example("quiz"))
    assert (refused["status"], refused["files"]) == ("stopped", [])
    assert list(refused["stop"]["fixes"][0]) == ["key"]


@slow
def test_a_finding_goes_with_its_fix_and_the_bank_scores_another_file(server):
    first = analysed(server.teacher, "calibrate", example("survey"))
    (finding,) = (each for each in first["findings"] if each["fixes"] == [{"drop": "q11"}])
    second = ended(server.teacher, server.analyses.mend(first["id"], finding["fixes"][0]).id)
    assert second["status"] == "finished"
    assert finding["title"] not in [each["title"] for each in second["findings"]]
    other = made(server.analyses, "later.csv", example("survey")).id
    bank = server.analyses.attach_result(other, first["id"])
    persons = downloads(server.teacher, first)["persons.csv"]
    server.analyses.delete(first["data_set"])
    scored = ended(server.teacher, server.analyses.start(other, "score", {"bank": bank}).id)
    assert scored["command"] == "ogive score later.csv --bank bank.json"
    assert downloads(server.teacher, scored)["persons.csv"].count(b"\n") == persons.count(b"\n")


@slow
def test_a_fix_that_names_a_result_makes_it_an_upload(server):
    first = analysed(server.teacher, "diagnose", example("skills"), q=example("skills.q"))
    (fix,) = (fix for each in first["findings"] for fix in each["fixes"] if "q" in fix)
    second = ended(server.teacher, server.analyses.mend(first["id"], fix).id)
    assert (second["status"], second["options"]["q"]) == ("finished", "suggested_q.csv")


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_a_verb_has_its_commands_options_but_for_places(verb):
    flags = {
        flag
        for each in typer.main.get_command(app).commands[verb.name].params
        for flag in each.opts
    }
    offered = {SHELL.option(name) for name in verb.fields if name != "file"}
    left_out = {"--out", "--overwrite", "--report", "--diagnostics", "--scheduler"}
    assert offered == {flag for flag in flags if flag.startswith("--")} - left_out


def test_a_new_option_is_closed_unless_it_is_known_to_be_text_or_an_upload():
    class Later(TypedDict, total=False):
        label: Annotated[str | None, Option("", "TEXT")]
        table: Annotated[SideSource | None, Option("", "FILE")]
        notes: Annotated[str | None, Option("", "FILE")]
        unsaid: Annotated[SideSource | None, Option("")]
        log: Annotated[Path | None, Option("", "NAME")]
        cache: Annotated[str | None, Option("", "DIR")]
        service: Annotated[str | None, Option("", "URL")]

    verb = Verb("later", Later)
    assert list(verb.fields) == ["file", "label", "table", "notes", "xlsx"]
    for name in ("table", "notes"):
        with pytest.raises(InputError, match="takes a file that you upload"):
            verb.options({"file": "a.csv", name: "b.csv"}, ["a.csv"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"key": str(example("quiz.key"))}, "takes a file that you upload"),
        ({"key": "../uploads/tiny.csv"}, "takes a file that you upload"),
        ({"key": "C:\\keys\\a=b.csv"}, "takes a file that you upload"),
        ({"anchors": "*.csv"}, "takes a file that you upload"),
        ({"anchors": f"tiny.csv#a+{example('pool')}"}, "takes a file that you upload"),
        ({"scheduler": "anything"}, "has no option 'scheduler'"),
        ({"out": "here"}, "has no option 'out'"),
        ({"points": "half"}, "points must be one of"),
        ({"model": ["2pl", "3pl"]}, "more than once"),
        ({"seed": "1.5"}, "seed must be a whole number"),
        ({"tolerance": "nan"}, "tolerance must be a number"),
        ({"id": "a\0b"}, "cannot be typed"),
        ({"model": TINY}, "Send model as text"),
        ({"verb": "serve"}, "must be one of"),
        ({"verb": "diagnose"}, "upload q"),
        ({"file": str(example("quiz")), "key": TINY}, "as an uploaded file"),
    ],
)
def test_a_refused_form_leaves_nothing(server, options, words):
    before = server.analyses.data_sets(FIRST)
    reply = send(server.teacher, **{"verb": "calibrate", "file": TINY} | options)
    assert reply.status_code == 422
    assert words in reply.json()["detail"]
    assert server.analyses.data_sets(FIRST) == before
    assert not list(server.analyses.settings.files.glob("incoming/*"))
    assert len(list(server.analyses.settings.files.glob("sets/*"))) == len(before)


def test_a_job_reads_only_its_uploads_whatever_it_is_told(tmp_path):
    folder = tmp_path / "sets/a/runs/b/c"
    (folder / WORK).mkdir(parents=True)
    (folder / LEASE).touch()
    shutil.copy(example("quiz"), folder / WORK / "quiz.csv")
    options = {"file": "quiz.csv", "key": str(example("quiz.key"))}
    order = Order(
        folder=folder,
        verb="calibrate",
        options=options,
        inputs=["quiz.csv"],
        minutes=5,
        megabytes=999,
    )
    assert "The run would read" in processes.attend(order).stop.message


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("../x", "x"),
        ("..", "data"),
        ("C:\\marks\\Año 2 (b).csv", "Año 2 (b).csv"),
        ("--out=<b>#1*.csv", "out__b__1_.csv"),
        ("a\r\n\0\u202e.csv", "a____.csv"),
        ("NUL.csv", "data-NUL.csv"),
        ("KEY.csv", "KEY-2.csv"),
        ("é" * 300 + ".xlsx", "é" * 50 + ".xlsx"),
    ],
)
def test_an_uploads_name_is_only_a_name(sent, kept):
    assert safe_name(sent, ["key.csv"]) == kept


def test_a_form_that_is_cut_short_or_too_large_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("OGIVE_ANALYSIS_SETTINGS", '{"upload_megabytes": 1}')
    monkeypatch.setenv("OGIVE_FILES", str(tmp_path / "files"))
    with in_process(str(tmp_path / "ogive.db")) as server:
        reply = send(server.teacher, "inspect", ("large.csv", b"1" * (2**20 + 1)))
        assert (reply.status_code, "limit of 1 MB" in reply.text) == (413, True)
        part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n1,0'
        for kind, body in (("multipart/form-data; boundary=b", part), ("application/json", b"{}")):
            reply = server.teacher.post(
                "/api/analyses", content=body, headers={"content-type": kind}
            )
            assert reply.status_code == 422
        assert stored(server.app.state.services.analyses) == []


def test_an_account_has_a_quota_which_deleting_frees(idle):
    first = made(idle, content=b"1" * 700_000)
    with pytest.raises(RefusalError, match="room for 1 MB"):
        made(idle, content=b"1" * 700_000)
    with idle.staged("key.csv", b"1" * 700_000) as upload, pytest.raises(RefusalError):
        idle.attach(first.id, upload)
    assert (idle.used(FIRST), len(stored(idle))) == (700_000, 1)
    queued = [idle.start(first.id, "inspect", {}) for _ in range(MOST_UNDER_WAY)]
    with pytest.raises(RefusalError, match="under way already"):
        idle.start(first.id, "inspect", {})
    with pytest.raises(RefusalError, match="not finished"):
        idle.result_path(queued[0].id, "columns.csv")
    assert idle.cancel(queued[0].id).status == "cancelled"
    follower = idle.mend(queued[0].id, {})
    idle.delete_run(queued[0].id)
    assert (idle.run(follower.id).mends, follower.number) == (None, MOST_UNDER_WAY + 1)
    idle.delete(first.id)
    assert (idle.used(FIRST), stored(idle), idle.data_sets(FIRST)) == (0, [], [])


def test_only_the_owner_and_those_it_is_shared_with_see_a_run(server):
    done = analysed(server.teacher, "inspect", TINY)
    path = f"/api/analyses/{done['id']}"
    server.database.write(accounts.insert().values(id="b", name="b", name_key="b", created=""))
    token = {"id": "t", "token_hash": digest("of b"), "name": "", "created": "", "account": "b"}
    server.database.write(api_tokens.insert().values(token))

    def statuses():
        calls = [("GET", ""), ("GET", "/files/columns.csv"), ("POST", "/cancel"), ("DELETE", "")]
        return [
            server.anyone.request(method, path + rest, headers=bearer("of b")).status_code
            for method, rest in calls
        ]

    assert statuses() == [404] * 4
    assert server.analyses.data_sets("b") == []
    server.app.state.services.ownership.share("data", done["data_set"], "b")
    assert statuses() == [200, 200, 200, 403]
    assert server.anyone.get(f"{path}/files/columns.csv").status_code == 401
    for name in ("tiny.csv", "..%2Ftiny.csv", "%2E%2E", "lease"):
        assert server.teacher.get(f"{path}/files/{name}").status_code == 404
    table = server.teacher.get(f"{path}/files/columns.csv")
    assert table.headers["content-disposition"].startswith("attachment")
    assert table.headers["content-security-policy"].startswith("sandbox;")
    exported = dict(server.analyses.kind.export(done["data_set"]))
    assert b"".join(exported["uploads/tiny.csv"]) == TINY[1]
    assert b"".join(exported["runs/1-inspect/columns.csv"]) == table.content
    assert server.teacher.delete(path).status_code == 204
    assert server.teacher.get(path).status_code == 404
    assert not server.analyses.folders.of_set(done["data_set"]).exists()
