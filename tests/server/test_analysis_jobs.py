"""Jobs in real processes: their limits, cancelling them, and killing them or the server."""

import contextlib
import os
import signal
import sys
from pathlib import Path

import distributed
import httpx2
import pytest
from analysing import analysed, downloads, ended, endless, example, jobs_in, started, until
from serving import as_command, bearer, in_process
from sqlalchemy import select

from ogive.server.analyses import runner
from ogive.server.storage.database import Database
from ogive.server.storage.tables import runs

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="processes are found in /proc"),
]
KEY = {"key": example("class.key")}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.setenv("OGIVE_FILES", str(tmp_path / "files"))
    return tmp_path / "files"


@contextlib.contextmanager
def teacher_at(database, *options, secret=None):
    with (
        as_command(database, *options) as server,
        httpx2.Client(
            base_url=server.site, headers=bearer(secret or server.secret), timeout=120
        ) as client,
    ):
        yield client, server


def job_of(files):
    """The process of the one run under way, and not one that it has started."""
    return until(lambda: [job for job in jobs_in(files) if os.getpgid(job) == job])[0]


def attempts(database):
    store = Database(database)
    try:
        return dict(map(tuple, store.rows(select(runs.c.id, runs.c.attempts))))
    finally:
        store.engine.dispose()


def test_a_killed_server_loses_no_upload_and_no_result(database, files):
    with teacher_at(database, "--jobs", "1") as (client, server):
        done = analysed(client, "calibrate", example("class"), **KEY)
        results, cut_short = downloads(client, done), endless(client)
        orphan = job_of(files)
        waiting = [started(client, "inspect", example("survey")) for _ in range(4)]
    until(lambda: not jobs_in(files))
    with teacher_at(database, "--workers", "2", secret=server.secret) as (client, _):
        assert downloads(client, done) == results
        assert [ended(client, run)["status"] for run in waiting] == ["finished"] * 4
        assert job_of(files) != orphan
        assert attempts(database) == {done["id"]: 1, cut_short: 2} | dict.fromkeys(waiting, 1)
        assert client.post(f"/api/analyses/{cut_short}/cancel").json()["status"] == "cancelled"
        until(lambda: not jobs_in(files))


def test_a_killed_job_is_run_again_once(database, files):
    with in_process(database) as server:
        run = started(server.teacher, "calibrate", example("survey"))
        os.kill(job := job_of(files), signal.SIGKILL)
        done = ended(server.teacher, run)
        assert (done["status"], attempts(database)) == ("finished", {run: 2})
        results, run = downloads(server.teacher, done), endless(server.teacher)
        for _ in range(runner.MOST_ATTEMPTS):
            job = job_of(files)
            assert os.getpriority(os.PRIO_PROCESS, job) > os.nice(0)
            os.kill(job, signal.SIGKILL)
            until(lambda job=job: job not in jobs_in(files))
        failed = ended(server.teacher, run)
        assert (failed["status"], failed["files"]) == ("failed", [])
        assert "cut short twice" in failed["stop"]["message"]
        assert downloads(server.teacher, done) == results


def test_a_server_that_is_shut_down_puts_its_runs_back(database, files):
    with in_process(database) as server:
        run = endless(server.teacher)
        job_of(files)
    until(lambda: not jobs_in(files))
    assert attempts(database) == {run: 0}


def test_deleting_a_run_ends_its_job_which_showed_progress(tmp_path, files):
    with in_process(str(tmp_path / "ogive.db")) as server:
        path = f"/api/analyses/{endless(server.teacher)}"
        until(lambda: (server.teacher.get(path).json()["progress"] or {}).get("total"))
        assert server.teacher.get(f"{path}/files/report.html").status_code == 409
        assert server.teacher.delete(path).status_code == 204
        until(lambda: not jobs_in(files))
    assert not any(map(Path.is_file, files.rglob("*")))


@pytest.mark.parametrize(
    ("setting", "words"),
    [('{"job_minutes": 0.02}', "0.02 minutes"), ('{"job_megabytes": 60}', "60 MB of memory")],
)
def test_a_job_is_held_to_its_limits(tmp_path, files, monkeypatch, setting, words):
    monkeypatch.setenv("OGIVE_ANALYSIS_SETTINGS", setting)
    with in_process(str(tmp_path / "ogive.db")) as server:
        failed = ended(server.teacher, endless(server.teacher))
        assert (failed["status"], words in failed["stop"]["message"]) == ("failed", True)
        until(lambda: not jobs_in(files))


def test_on_dask_the_results_are_the_same_and_a_job_can_be_cancelled(tmp_path, files):
    with in_process(str(tmp_path / "local.db")) as server:
        local = analysed(server.teacher, "calibrate", example("class"), **KEY)
        expected = downloads(server.teacher, local)
    with (
        distributed.LocalCluster(n_workers=1, dashboard_address=None, host="127.0.0.1") as cluster,
        teacher_at(str(tmp_path / "dask.db"), "--scheduler", cluster.scheduler_address) as both,
    ):
        client = both[0]
        assert downloads(client, analysed(client, "calibrate", example("class"), **KEY)) == expected
        run = endless(client)
        status = Path(f"/proc/{job_of(files)}/status").read_text()
        assert f"PPid:\t{cluster.workers[0].pid}\n" in status
        client.post(f"/api/analyses/{run}/cancel")
        until(lambda: not jobs_in(files))


def test_a_report_draws_its_charts_but_is_of_no_site(tmp_path, browser):
    with teacher_at(str(tmp_path / "ogive.db")) as (client, server):
        run = analysed(client, "calibrate", example("class"), **KEY)["id"]
        with browser.new_context(extra_http_headers=bearer(server.secret)) as context:
            page, errors = context.new_page(), []
            page.on("pageerror", errors.append)
            page.goto(f"{server.site}/api/analyses/{run}/files/report.html")
            page.locator("body[data-drawn]").wait_for(timeout=120_000)
            assert page.locator("svg.marks").count() > 2
            with page.expect_download() as saved:
                page.locator(".save button[value=svg]").first.click()
            assert saved.value.suggested_filename.endswith(".svg")
            assert (page.evaluate("origin"), errors) == ("null", [])
            asking = f"fetch('/api/analyses/{run}').then(() => 'answered', () => 'blocked')"
            assert page.evaluate(asking) == "blocked"
