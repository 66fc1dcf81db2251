"""Time many-facet calibrations beside TAM. As a script, DATA.csv OUT.json times one of Ogive's."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import ogive
from benchmarks.command import peak_mb
from benchmarks.running import HERE, call, show

COLUMNS = ("Workload", "Program", "Seconds", "Ratio", "Target", "Peak MB", "Largest gap", "Met")
# Essays and raters. Each essay has two of them, on five criteria scored 0-4.
WORKLOADS = {"raters": (5000, 40), "raters-large": (200_000, 1000)}
TIMES_TAM, TIMES_SMALL, MOST_MB = 30, 60, 1000
# TAM's default stop and its 21 nodes leave its severities this far from the maximum.
LARGEST_GAP = 0.03


def make(name, options, folder):
    essays, raters = WORKLOADS[name]
    rng, essays = np.random.default_rng(options.seed), round(essays * options.scale)
    first = rng.integers(raters, size=essays)
    rater = np.column_stack([first, (first + rng.integers(1, raters, essays)) % raters]).ravel()
    logits = np.repeat(rng.normal(0, 1.2, essays), 2) - rng.normal(0, 0.5, raters)[rater]
    frame = pd.DataFrame({"person": np.arange(2 * essays) // 2 + 1})
    frame["rater"] = [f"r{number + 1:04d}" for number in rater]
    for number, difficulty in enumerate(np.linspace(-0.5, 0.5, 5), 1):
        steps = logits[:, None] - difficulty - np.linspace(-2, 2, 4)
        logs = np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))
        frame[f"c{number}"] = (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)
    frame.to_csv(folder / f"{name}.csv", index=False)
    return folder / f"{name}.csv"


def measure(data, out):
    frame, seconds = pd.read_csv(data), []
    while len(seconds) < 7 and sum(seconds) < 5:
        result, started = None, time.perf_counter()
        result = ogive.calibrate(frame, facets="rater")
        facets, _ = result.facets, result.persons
        seconds.append(time.perf_counter() - started)
    record = {
        "seconds": min(seconds),
        "severities": facets.query("facet == 'rater'")["measure"].tolist(),
        "converged": result.summary["converged"],
        "mb": peak_mb(),
    }
    Path(out).write_text(json.dumps(record))


def timed(data, *program):
    call(*(program or (sys.executable, "-m", "benchmarks.raters")), data, data.with_suffix(".json"))
    return json.loads(data.with_suffix(".json").read_text())


def run_workload(name, options, folder):
    data = make(name, options, folder)
    ours = timed(data)
    met, ratio, gap = ours["converged"] and ours["mb"] < MOST_MB, ("", ""), ""
    if name == "raters-large":
        times = ours["seconds"] / timed(make("raters", options, folder))["seconds"]
        met &= times <= TIMES_SMALL
        ratio = (f"{times:.1f} times raters", f"at most {TIMES_SMALL}")
    elif options.rscript:
        tam = timed(data, options.rscript, HERE / "raters.R")
        show(name, "TAM, MML + WLE", f"{tam['seconds']:.2f}", "", "", "", "", "")
        times = tam["seconds"] / ours["seconds"]
        largest = np.abs(np.subtract(ours["severities"], tam["severities"])).max()
        met &= times >= TIMES_TAM and largest < LARGEST_GAP
        ratio, gap = (f"{times:.1f}", TIMES_TAM), f"{largest:.4f}"
    figures = (f"{ours['seconds']:.3f}", *ratio, round(ours["mb"]), gap)
    show(name, "Ogive, with errors and fit", *figures, "yes" if met else "NO")
    return met


if __name__ == "__main__":
    measure(*sys.argv[1:])
