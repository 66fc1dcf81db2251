"""Time calibrations with slopes beside R's mirt, and compare the likelihoods that they reach."""

import json
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.rasch import MOST_MB
from benchmarks.running import HERE, call, show, timed

COLUMNS = (
    "Workload",
    "Program",
    "Seconds",
    "Ratio to mirt",
    "Target",
    "Peak MB",
    "Log-likelihood, with any prior",
    "Met",
)
# mirt integrates on 61 nodes, which can put its figure this far above the true one.
QUADRATURE_ERROR = 0.05


@dataclass(frozen=True)
class Workload:
    model: str
    persons: int
    items: int
    top: int
    target: float


WORKLOADS = {
    "2pl": Workload("2pl", 100_000, 60, 1, 40),
    "3pl": Workload("3pl", 20_000, 40, 1, 40),
    "graded": Workload("grm", 50_000, 30, 4, 20),
}


def make(workload, seed, scale):
    rng = np.random.default_rng(seed)
    measures = rng.normal(size=(round(workload.persons * scale), 1))
    columns = {}
    for item in range(workload.items):
        thresholds = rng.normal(0, 0.8) + 0.9 * (np.arange(workload.top) - (workload.top - 1) / 2)
        guess = rng.uniform(0.1, 0.3) if workload.model == "3pl" else 0
        passing = expit(rng.lognormal(0.25, 0.3) * (measures - thresholds))
        passed = rng.random(measures.shape) < guess + (1 - guess) * passing
        columns[f"i{item + 1:03d}"] = passed.sum(axis=1)
    return pd.DataFrame(columns)


def with_prior(log_likelihood, guesses):
    guesses = np.array([guess for guess in guesses if guess > 0])
    return log_likelihood - (((logit(guesses) + 1.4) / 0.5) ** 2).sum() / 2


def run_workload(name, options, folder):
    workload, data, out = WORKLOADS[name], folder / f"{name}.csv", folder / "mirt.json"
    make(workload, options.seed, options.scale).to_csv(data, index=False)
    ours = timed("calibrate", data, {"model": workload.model})
    reached = with_prior(ours["log_likelihood"], ours["guesses"])
    met, ratio = ours["converged"] and ours["mb"] < MOST_MB, ("", "")
    if options.rscript:
        call(options.rscript, HERE / "mirt.R", data, out, workload.model)
        mirt = json.loads(out.read_text())
        theirs = with_prior(mirt["log_likelihood"], [item.get("g", 0) for item in mirt["items"]])
        show(name, "mirt, MML + EAP", f"{mirt['seconds']:.2f}", "", "", "", f"{theirs:.2f}", "")
        times = mirt["seconds"] / ours["seconds"]
        met &= times >= workload.target and reached >= theirs - QUADRATURE_ERROR
        ratio = (f"{times:.1f}", workload.target)
    figures = (f"{ours['seconds']:.3f}", *ratio, round(ours["mb"]), f"{reached:.2f}")
    show(name, "Ogive, with errors and fit", *figures, "yes" if met else "NO")
    command = ("calibrate", data, "--model", workload.model, "--out", folder / "out")
    seconds = min(call(sys.executable, "-m", "ogive", *command) for _ in range(2))
    show(name, "Ogive, whole command", f"{seconds:.2f}", "", "", "", "", "")
    return met
