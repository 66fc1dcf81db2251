"""Time calibrations of several dimensions beside R's mirt and TAM.

Accuracy is the log-likelihood at each program's estimates, integrated here in the same way for all.
"""

import json
import subprocess
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp
from scipy.stats import qmc

import ogive
from benchmarks.rasch import MOST_MB
from benchmarks.running import HERE, show, timed

COLUMNS = (
    "Workload",
    "Program",
    "Seconds",
    "Ratio to the peer",
    "Target",
    "Peak MB",
    "Log-likelihood",
    "Largest error of a correlation",
    "Met",
)
ITEMS = 12
# Of the integration below, between two sets of estimates that are nearly the same.
NOISE = 0.05
# A peer's time leaves out starting R and reading the file, which take less than this.
LOADING_SECONDS = 15
# What the correlations must be within, where the peer was stopped.
RECOVERY = 0.02


@dataclass(frozen=True)
class Workload:
    persons: int
    count: int
    peer: str
    target: float
    stops_peer: bool = False

    @property
    def correlations(self):
        loadings = np.sqrt(np.linspace(0.55, 0.85, self.count))
        return np.outer(loadings, loadings) + np.diag(1 - loadings**2)


WORKLOADS = {
    "domains3": Workload(5_000, 3, "mirt", 50),
    "domains6": Workload(20_000, 6, "TAM", 20, stops_peer=True),
}


def make(workload, seed, scale):
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=(round(workload.persons * scale), workload.count))
    measures = 1.2 * normal @ np.linalg.cholesky(workload.correlations).T
    chances = expit(measures.repeat(ITEMS, axis=1) - rng.normal(size=ITEMS * workload.count))
    return pd.DataFrame((rng.random(chances.shape) < chances).astype(int)).add_prefix("i")


def log_likelihood(frame, steps, covariance):
    """With means of 0, on 65,536 quasi-random nodes."""
    count, answers = len(covariance), frame.to_numpy()
    normal = qmc.MultivariateNormalQMC(np.zeros(count), rng=0).random(2**16)
    nodes = normal @ np.linalg.cholesky(covariance).T
    constants = np.logaddexp(0, nodes.repeat(ITEMS, axis=1) - steps).sum(axis=1)
    raw = answers.reshape(len(answers), count, ITEMS).sum(axis=2)
    scores, persons = np.unique(raw, axis=0, return_counts=True)
    parts = np.array_split(scores, len(scores) // 200 + 1)
    logs = np.concatenate([logsumexp(part @ nodes.T - constants, axis=1) for part in parts])
    return persons @ (logs - np.log(len(nodes))) - answers.sum(axis=0) @ steps


def largest_error(workload, covariance):
    sds = np.sqrt(np.diagonal(covariance))
    return np.abs(covariance / np.outer(sds, sds) - workload.correlations).max()


def run_peer(workload, rscript, data, patience):
    """Its estimates and seconds; or if it was stopped, the seconds that it would have exceeded."""
    out, started = data.with_name("peer.json"), time.perf_counter()
    command = [rscript, HERE / "dimensions.R", data, out, workload.peer, str(workload.count)]
    limit = patience + LOADING_SECONDS if workload.stops_peer else None
    try:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=limit)
    except subprocess.TimeoutExpired:
        return {"seconds": time.perf_counter() - started - LOADING_SECONDS}
    return json.loads(out.read_text())


def run_workload(name, options, folder):
    workload, data = WORKLOADS[name], folder / f"{name}.csv"
    frame = make(workload, options.seed, options.scale)
    frame.to_csv(data, index=False)
    blocks = np.array(frame.columns).reshape(workload.count, ITEMS).tolist()
    settings = {"dimensions": {f"d{n}": b for n, b in enumerate(blocks, 1)}, "origin": "persons"}
    ours, result = timed("calibrate", data, settings), ogive.calibrate(frame, **settings)
    covariance = result.dimensions["covariance"].to_numpy().reshape(workload.count, -1)
    reached = log_likelihood(frame, np.array(ours["steps"]), covariance)
    error = largest_error(workload, covariance)
    met, ratio = ours["converged"] and ours["mb"] < MOST_MB, ("", "")
    if options.rscript:
        peer = run_peer(workload, options.rscript, data, workload.target * ours["seconds"])
        times, over, accuracy = peer["seconds"] / ours["seconds"], "over ", ("stopped", "")
        if "steps" in peer:
            theirs = log_likelihood(frame, np.array(peer["steps"]), peer["covariance"])
            over = ""
            accuracy = (f"{theirs:.2f}", f"{largest_error(workload, peer['covariance']):.3f}")
            met &= reached >= theirs - NOISE
        else:
            met &= error <= RECOVERY
        show(name, workload.peer, f"{over}{peer['seconds']:.2f}", "", "", "", *accuracy, "")
        met &= times >= workload.target
        ratio = (f"{over}{times:.1f}", workload.target)
    figures = (f"{ours['seconds']:.3f}", *ratio, round(ours["mb"]), f"{reached:.2f}")
    show(name, "Ogive, with errors and fit", *figures, f"{error:.3f}", "yes" if met else "NO")
    return met
