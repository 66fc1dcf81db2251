"""python -m benchmarks.timed VERB DATA.csv OUT.json OPTIONS: one fit in a process of its own."""

import json
import sys
import time
from pathlib import Path

import pandas as pd

import ogive
from benchmarks.command import peak_mb


def main(verb, data, out, options):
    frame, fit, seconds = data if verb == "read" else pd.read_csv(data), getattr(ogive, verb), []
    while len(seconds) < 7 and sum(seconds) < 5:
        started = time.perf_counter()
        result = fit(frame, **json.loads(options))
        seconds.append(time.perf_counter() - started)
        steps = result.steps["difficulty"].tolist() if verb == "calibrate" else []
        guesses = result.items.get("guess", []) if verb == "calibrate" else []
        summary = {} if verb == "read" else result.summary
        del result
    record = {
        "seconds": min(seconds),
        "steps": steps,
        "guesses": list(guesses),
        "converged": summary.get("converged"),
        "log_likelihood": summary.get("log_likelihood"),
        "mb": peak_mb(),
    }
    Path(out).write_text(json.dumps(record))


if __name__ == "__main__":
    main(*sys.argv[1:])
