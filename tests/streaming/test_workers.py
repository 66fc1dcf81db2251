"""Results do not depend on where the work runs, nor on its being interrupted."""

import contextlib
import os
import pickle
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import distributed
import pandas as pd
import pytest
from support import simulate

import ogive
from ogive.core import progress
from ogive.core.advice import Fix, option
from ogive.io.tables import parts
from ogive.numerics import workers
from ogive.streaming import chunks as stream
from ogive.studies.adaptive.replication import Replicator
from ogive.studies.reliability import replications

STUDY = {
    "replications": 6,
    "examinees": 200,
    "bank": {"skills": [3, 4], "items": 40},
    "test": {"rule": ["mi", "random"]},
}


@contextlib.contextmanager
def on_progress(doing, done, act):
    token = progress.listener.set(lambda *now: now[:2] == (doing, done) and act())
    try:
        yield
    finally:
        progress.listener.reset(token)


def test_an_interrupted_study_resumes(tmp_path, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    expected, path = ogive.study(STUDY), tmp_path / "done"
    with on_progress("Simulating", 5, interrupt), pytest.raises(KeyboardInterrupt):
        ogive.study(STUDY, checkpoint=path)
    path.write_bytes(path.read_bytes()[:-9])
    ran, work = [], Replicator.__call__
    monkeypatch.setattr(
        Replicator, "__call__", lambda self, job: ran.append(job) or work(self, job)
    )
    monkeypatch.setattr(workers, "cores", lambda: 1)
    pd.testing.assert_frame_equal(
        ogive.study(STUDY, checkpoint=path).results, expected.results, check_exact=True
    )
    assert ran == list(range(4, 12))
    assert not ogive.study(STUDY, seed=2, checkpoint=path).results.equals(expected.results)
    path.write_text("my own notes")
    with pytest.raises(ogive.InputError, match="is not a checkpoint"):
        ogive.study(STUDY, checkpoint=path)


@pytest.mark.slow
def test_a_study_on_several_processes(monkeypatch):
    expected = ogive.study(STUDY).results
    monkeypatch.setattr(workers, "_WORTH_PROCESSES_SECONDS", 0)
    monkeypatch.setattr(workers, "cores", lambda: 3)
    pd.testing.assert_frame_equal(ogive.study(STUDY).results, expected, check_exact=True)


def assert_speaks_and_refuses_as_here(pool):
    """The tests run in the shell's wording, and a new process starts in Python's."""

    def refuse_elsewhere(parent):
        if os.getpid() != parent:
            fix = Fix(stop_se=0.3)
            raise ogive.InputError(f"{option('length')}, or {fix}", items=["q1"], fixes=[fix])

    with pytest.raises(ogive.InputError) as refusal:
        list(pool.map(refuse_elsewhere, [os.getpid()] * 4))
    assert str(refusal.value) == "--length, or --stop-se 0.3"
    assert refusal.value.items == ("q1",)
    assert [str(fix) for fix in refusal.value.fixes] == ["--stop-se 0.3"]


def test_a_refusal_in_another_process_keeps_its_wording_items_and_fixes(monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_PROCESSES_SECONDS", 0)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    assert_speaks_and_refuses_as_here(workers.Processes())


class Dask:
    """A real scheduler on loopback, which is the first of the processes, and its workers."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
        self.folder, self.processes = folder, []
        self._start("scheduler", "--host", self.address)

    def _start(self, program, *arguments, **environment):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.processes.append(
            subprocess.Popen(
                command, cwd=self.folder, stderr=subprocess.DEVNULL, env=os.environ | environment
            )
        )

    def workers(self, count, **environment):
        """Make sure of so many, and give the oldest."""
        options = ("--no-nanny", "--nthreads", "1", "--host", "127.0.0.1")
        while sum(process.poll() is None for process in self.processes) <= count:
            self._start("worker", self.address, *options, **environment)
        with distributed.Client(self.address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(count, 60)
        return next(process for process in self.processes[1:] if process.poll() is None)


@pytest.fixture
def cluster(tmp_path):
    dask = Dask(tmp_path)
    yield dask
    for process in dask.processes:
        process.kill()
        process.wait()


@pytest.mark.slow
def test_a_refusal_on_dask_keeps_its_wording_items_and_fixes(cluster):
    cluster.workers(1)
    with workers.workers_at(cluster.address) as pool:
        assert_speaks_and_refuses_as_here(pool)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "words"),
    [('__version__ = "0.0.1"', "has Ogive 0.0.1"), ("# a later clone", "Install the same Ogive")],
)
def test_a_worker_with_another_ogive_is_refused_whenever_it_joins(cluster, tmp_path, change, words):
    other = shutil.copytree(Path(ogive.__file__).parent, tmp_path / "other/ogive")
    with (other / "version.py").open("a") as file:
        file.write(change)
    cluster.workers(1)
    with (
        on_progress("Simulating", 3, lambda: cluster.workers(2, PYTHONPATH=str(other.parent))),
        pytest.raises(ogive.InputError, match=words),
    ):
        ogive.study(STUDY, scheduler=cluster.address)
    with pytest.raises(ogive.InputError, match=words):
        ogive.study(STUDY, scheduler=cluster.address)


@pytest.mark.slow
@pytest.mark.parametrize(("victim", "words"), [(1, "no workers"), (0, "stopped answering")])
def test_losing_the_last_worker_or_the_scheduler_stops_the_run(cluster, monkeypatch, victim, words):
    cluster.workers(1)
    monkeypatch.setattr(workers, "_PATIENCE_SECONDS", 3)
    with (
        on_progress("Simulating", 3, cluster.processes[victim].kill),
        pytest.raises(ogive.InputError, match=words),
    ):
        ogive.study(STUDY, scheduler=cluster.address)


@pytest.mark.slow
def test_every_verb_on_dask_with_a_worker_killed_part_way(cluster, tmp_path, monkeypatch):
    address, folder = cluster.address, tmp_path / "in"
    monkeypatch.setattr(parts, "CHUNK_CELLS", 5000)
    monkeypatch.setattr(stream, "SAMPLE_ROWS", 1000)
    monkeypatch.setattr(replications, "_DRAWN_VALUES", 30_000)
    frame = simulate(1, 6000, (1,) * 12, missing=0.01)[0]
    folder.mkdir()
    for first in range(0, 6000, 2000):
        frame[first : first + 2000].to_csv(folder / f"{first}.csv", index=False)
    q, bank = {name: "ab"[n % 2] for n, name in enumerate(frame)}, ogive.calibrate(frame).bank
    constructs = {"first": "q[1-6]", "second": "q[7-9],q1?"}
    cases = (
        (
            lambda **where: ogive.calibrate(folder, **where),
            ("Counting", 3),
            ("items", "steps", "persons"),
        ),
        (lambda **where: ogive.score(folder, bank, **where), ("Scoring", 3), ("persons",)),
        (
            lambda **where: ogive.diagnose(folder, q, model="dina", starts=2, **where),
            ("Estimating", 0),
            ("items", "persons"),
        ),
        (lambda **where: ogive.study(STUDY, **where), ("Simulating", 3), ("results",)),
        (
            lambda **where: ogive.reliability(
                frame, constructs=constructs, replications=20, **where
            ),
            ("Simulating", 1),
            ("reliability", "recovery"),
        ),
    )
    for work, moment, names in cases:
        local, victim, seen = work(), cluster.workers(2), []
        # A diagnosis announces this twice: for its sample, and once the workers hold everyone.
        last = 2 if moment[0] == "Estimating" else 1
        with on_progress(
            *moment,
            lambda victim=victim, seen=seen, last=last: (
                seen.append(1) or (len(seen) == last and victim.kill())
            ),
        ):
            remote = pickle.loads(pickle.dumps(work(scheduler=address)))
            for name in names:
                pd.testing.assert_frame_equal(
                    getattr(remote, name), getattr(local, name), check_exact=True
                )
        assert victim.wait(10) == -9


@pytest.mark.slow
def test_slopes_are_calibrated_on_workers_of_which_one_dies(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "CHUNK_CELLS", 10_000)
    path = tmp_path / "test.csv"
    simulate(1, 3000, (1, 2) * 4, missing=0.01)[0].to_csv(path, index=False)
    local, victim = ogive.calibrate(path, model="grm", stream=True), cluster.workers(2)
    with on_progress("Estimating", 0, victim.kill):
        remote = ogive.calibrate(path, model="grm", scheduler=cluster.address)
    for name in ("items", "steps", "persons"):
        pd.testing.assert_frame_equal(getattr(remote, name), getattr(local, name), atol=1e-6)
    assert victim.wait(10) == -9
