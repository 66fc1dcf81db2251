"""python -m benchmarks.timed DATA.csv OUT.json OPTIONS: a calibration in a process of its own."""

import json
import re
import sys
import time
from pathlib import Path

import pandas as pd

import ogive


def main(data, out, options):
    frame, calibrate, seconds = pd.read_csv(data), ogive.calibrate, []
    while len(seconds) < 7 and sum(seconds) < 5:
        started = time.perf_counter()
        result = calibrate(frame, **json.loads(options))
        seconds.append(time.perf_counter() - started)
        steps, converged = result.steps["difficulty"].tolist(), result.converged
        del result
    # Linux's record of the peak. Unlike getrusage, it leaves out the parent process's.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    record = {
        "seconds": min(seconds),
        "steps": steps,
        "converged": converged,
        "mb": int(peak[1]) / 1024,
    }
    Path(out).write_text(json.dumps(record))


if __name__ == "__main__":
    main(*sys.argv[1:])
