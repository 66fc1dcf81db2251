"""Analyses on the server: what a long one costs learners, and how soon a short one is read."""

import time
from concurrent.futures import ThreadPoolExecutor
from importlib import resources

import httpx2
import numpy as np
import pandas as pd

from benchmarks.running import command, show
from benchmarks.server import make_test, serving

WORKLOADS = ("analyses",)
COLUMNS = ("Measure", "Compared with, ms", "Measured, ms", "Ratio", "Target", "Met")
PERSONS, ITEMS, REPEATS = 100_000, 60, 5
# Each learner answers five times a second, so together they are as busy as 1,500 real ones.
LEARNERS, PAUSE_SECONDS, SECONDS, LENGTH = 30, 0.2, 10, 60


def _start(client, *paths):
    files = {
        name: (path.name, path.read_bytes())
        for name, path in zip(("file", "key"), paths, strict=False)
    }
    reply = client.post("/api/analyses", data={"verb": "calibrate"}, files=files)
    return f"/api/analyses/{reply.raise_for_status().json()['id']}"


def _wait(client, run, pause):
    while (status := client.get(run).json()["status"]) in ("queued", "running"):
        time.sleep(pause)
    assert status == "finished", client.get(run).text


def _to_report(client, *paths):
    started = time.perf_counter()
    _wait(client, run := _start(client, *paths), 0.02)
    client.get(f"{run}/files/report.html").raise_for_status()
    return time.perf_counter() - started


def _answer_times(site, code, seed):
    """The seconds that each of one learner's answers takes."""
    rng, seconds = np.random.default_rng(seed), []
    with httpx2.Client(base_url=site) as client:
        view = client.post("/api/join", json={"code": code, "name": f"p{seed}"}).json()
        client.headers["Authorization"] = f"Bearer {view['token']}"
        end = time.perf_counter() + SECONDS
        while view["item"] and time.perf_counter() < end:
            time.sleep(rng.exponential(PAUSE_SECONDS))
            answer = {"position": view["item"]["position"], "response": "AB"[rng.integers(2)]}
            started = time.perf_counter()
            reply = client.post(f"/api/sittings/{view['id']}/answers", json=answer)
            seconds.append(time.perf_counter() - started)
            view = reply.raise_for_status().json()
    return seconds


def _sitting(pool, site, code, number):
    seeds = range(number * LEARNERS, (number + 1) * LEARNERS)
    return [pool.submit(_answer_times, site, code, seed) for seed in seeds]


def _slowest(learners):
    return np.quantile([each for learner in learners for each in learner.result()], 0.99)


def _large_file(path, persons, rng):
    logits = rng.normal(size=(persons, 1)) - np.linspace(-2, 2, ITEMS)
    scores = (rng.logistic(size=logits.shape) < logits).astype(int)
    pd.DataFrame(scores).add_prefix("q").rename_axis("id").to_csv(path)
    return path


def _report(measure, usual, measured, target):
    met = measured / usual <= target
    figures = (f"{1000 * usual:,.0f}", f"{1000 * measured:,.0f}", f"{measured / usual:.2f}")
    show(measure, *figures, target, "yes" if met else "NO")
    return met


def run_workload(name, options, folder):
    rng, examples = np.random.default_rng(options.seed), resources.files("ogive.examples")
    answers, key = examples / "simulated-class.csv", examples / "simulated-class.key.csv"
    large = _large_file(folder / "large.csv", round(PERSONS * options.scale), rng)
    typed = ("calibrate", answers, "--key", key, "--out", folder / "out")
    by_command = np.median([command(*typed)[0] for _ in range(REPEATS)])
    place = ("--database", options.database or str(folder / "ogive.db"))
    settings = ("--files", str(folder / "files"), "--port", "0", "--new-secret")
    with serving("ogive", "serve", *place, *settings) as (port, secret):
        site, teacher = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {secret}"}
        with (
            httpx2.Client(base_url=site, headers=teacher, timeout=120) as client,
            ThreadPoolExecutor(LEARNERS) as pool,
        ):
            by_server = np.median([_to_report(client, answers, key) for _ in range(REPEATS)])
            made = make_test(rng) | {"settings": {"length": LENGTH}}
            test = client.post("/api/tests", json=made).raise_for_status().json()
            client.post(f"/api/tests/{test['id']}/open")
            _slowest(_sitting(pool, site, test["code"], 0))  # the first fills the caches
            usual = _slowest(_sitting(pool, site, test["code"], 1))
            # As one ends the next begins, so that one runs for as long as the class answers.
            run, learners = _start(client, large), _sitting(pool, site, test["code"], 2)
            while not all(learner.done() for learner in learners):
                _wait(client, run, 0.1)
                run = _start(client, large)
            client.post(f"{run}/cancel")
    met = [
        _report("a class's file to its report, and the command", by_command, by_server, 1),
        _report("learners' 99th percentile, and usually", usual, _slowest(learners), 2),
    ]
    return all(met)
