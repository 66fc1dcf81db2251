"""Running each program in a process of its own, and printing the table."""

import json
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent


def call(*command):
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def command(*arguments):
    """The seconds and the peak megabytes of an `ogive` command, from Python's start."""
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.command", *map(str, arguments)],
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    )
    return time.perf_counter() - started, float(done.stdout.split()[-1])


def best_of(work, repeat=7, number=1):
    """The best time, and the last result."""
    times = []
    for _ in range(repeat):
        result, started = None, time.perf_counter()
        for _ in range(number):
            result = work()
        times.append((time.perf_counter() - started) / number)
    return min(times), result


def timed(verb, data, settings):
    out = data.with_suffix(".json")
    call(sys.executable, "-m", "benchmarks.timed", verb, data, out, json.dumps(settings))
    return json.loads(out.read_text())


def show(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
