"""Time `ogive.calibrate` beside TAM, and check both against the generating values."""

import json
import sys

import numpy as np

from benchmarks.rasch_data import WORKLOADS, make
from benchmarks.running import HERE, call, show, timed

MOST_MB = 1024
MOST_REPORT_MB = 5
COMMAND_TARGETS = {"dichotomous": 5}
# How far the slope of the estimates on the generating steps may lie from 1, beyond chance.
SLOPE_MARGIN = 0.02
COLUMNS = (
    "Workload",
    "Program",
    "Seconds",
    "Ratio to TAM",
    "Target",
    "Peak MB",
    "RMSE",
    "Slope",
    "Met",
)


def recovery(found, truth):
    """The root mean squared error, the slope, and whether that is as near 1 as it should be."""
    (slope, _), covariance = np.polyfit(truth, found, 1, cov=True)
    unbiased = abs(slope - 1) < SLOPE_MARGIN + 3 * covariance[0, 0] ** 0.5
    return f"{np.sqrt(np.mean((found - truth) ** 2)):.3f}", f"{slope:.3f}", unbiased


def run_workload(name, options, folder):
    workload, data, out = WORKLOADS[name], folder / f"{name}.csv", folder / "timing.json"
    frame, truth = make(workload, options.seed, options.scale)
    frame.to_csv(data, index=False)
    peer = None
    if options.rscript and workload.target:
        call(options.rscript, HERE / "tam.R", data, out)
        tam = json.loads(out.read_text())
        peer = tam["seconds"]
        show(
            name,
            "TAM, MML + WLE",
            f"{peer:.3f}",
            "",
            "",
            "",
            *recovery(tam["steps"], truth)[:2],
            "",
        )

    assigned = {"assignment": name} if workload.design in ("adaptive", "targeted") else {}
    methods = {"adaptive": ["mml"], "targeted": ["cml", "iterative-prox"]}
    all_met = True
    for method in methods.get(workload.design, ["mml", "jmle", "cml", "iterative-prox"]):
        ours = timed("calibrate", data, assigned | {"method": method})
        *figures, unbiased = recovery(ours["steps"], truth)
        if method == "jmle":  # its spread is known to be too wide by about 1 / (items - 1)
            answered = frame.notna().sum(axis=1).mean()
            unbiased = recovery(np.array(ours["steps"]) * (answered - 1) / answered, truth)[2]
        unbiased |= method == "iterative-prox"  # an approximation; its error is only shown
        fast = peer is None or peer / ours["seconds"] >= workload.target
        met = ours["converged"] and unbiased and fast and ours["mb"] < MOST_MB
        ratio = (f"{peer / ours['seconds']:.1f}", workload.target) if peer else ("", "")
        show(
            name,
            f"Ogive, {method}",
            f"{ours['seconds']:.3f}",
            *ratio,
            round(ours["mb"]),
            *figures,
            "yes" if met else "NO",
        )
        all_met &= met

    return time_command(name, data, assigned, peer) and all_met


def time_command(name, data, settings, peer):
    """The whole command: start-up, reading, diagnostics, the report and every file."""
    out = data.parent / "out"
    flags = [f"--{option}={value}" for option, value in settings.items()]
    command = (sys.executable, "-m", "ogive", "calibrate", data, "--out", out, *flags)
    seconds = min(call(*command) for _ in range(3))
    report_mb = (out / "report.html").stat().st_size / 1e6
    target = COMMAND_TARGETS.get(name, "") if peer else ""
    met = report_mb < MOST_REPORT_MB and (not target or peer / seconds >= target)
    ratio = f"{peer / seconds:.2f}" if peer else ""
    label = f"Ogive, whole command ({report_mb:.1f} MB report)"
    show(name, label, f"{seconds:.2f}", ratio, target, "", "", "", "yes" if met else "NO")
    return met
