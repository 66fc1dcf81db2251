"""Time 100 replications of the reliability study beside 2 in TAM."""

import json
import sys

import numpy as np
import pandas as pd

import ogive
from benchmarks.running import HERE, best_of, call, show

WORKLOADS = ("reliability",)
COLUMNS = ("Program", "Seconds", "Ratio", "Target", "sim.WLE", "Met")


def run_workload(name, options, folder):
    rng, persons, data = (
        np.random.default_rng(options.seed),
        round(2000 * options.scale),
        folder / "short.csv",
    )
    steps = rng.normal(0, 0.6, (24, 1)) + np.array([-0.6, 0.6])
    logits = (
        np.arange(3) * rng.normal(size=(persons, 1, 1)) - np.c_[np.zeros(24), steps.cumsum(axis=1)]
    )
    frame = pd.DataFrame((logits + rng.gumbel(size=logits.shape)).argmax(axis=2)).add_prefix("q")
    frame = frame.where(rng.random(frame.shape).argsort() < 6)
    frame.to_csv(data, index=False)
    peer = None
    if options.rscript:
        call(options.rscript, HERE / "reliability.R", data, folder / "peer.json")
        peer, value = json.loads((folder / "peer.json").read_text()).values()
        show("TAM, 2 replications", f"{peer:.3f}", "", "", f"{value:.3f}", "")
    seconds, table = best_of(lambda: ogive.reliability(frame).reliability)
    met = peer is None or seconds < peer
    value = table.set_index("estimate")["value"]["sim.WLE"]
    show(
        "Ogive, calibration and 100 replications of both procedures",
        f"{seconds:.3f}",
        f"{peer / seconds:.1f}" if peer else "",
        1,
        f"{value:.3f}",
        "yes" if met else "NO",
    )
    show(
        "Ogive, with planning and every table",
        f"{best_of(lambda: ogive.reliability(frame).tables())[0]:.3f}",
        *[""] * 4,
    )
    show(
        "Ogive, whole command",
        f"{call(sys.executable, '-m', 'ogive', 'reliability', data, '--out', folder / 'out'):.2f}",
        *[""] * 4,
    )
    return met
