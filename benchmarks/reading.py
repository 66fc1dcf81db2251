"""Time `ogive.read` beside a bare `pandas.read_csv`."""

import numpy as np
import pandas as pd

from benchmarks import rasch_data
from benchmarks.running import best_of, show, timed

WORKLOADS = ("read-booklets", "read-long")
COLUMNS = ("Workload", "Ogive, seconds", "pandas", "Ratio", "At most", "Peak MB", "Met")
MOST_RATIO, MOST_MB = 2, 2048


def long_rows(rng, persons, items=50_000, each=50):
    """As a table of persons by items, even at a byte a cell, these would take 10 GB."""
    chosen = (rng.integers(items, size=(persons, 1)) + 997 * np.arange(each)) % items
    return pd.DataFrame(
        {
            "person": np.repeat(np.arange(persons), each),
            "item": pd.Categorical.from_codes(chosen.ravel(), [f"i{n}" for n in range(items)]),
            "score": rng.integers(2, size=chosen.size),
        }
    )


def run_workload(name, options, folder):
    data = folder / f"{name}.csv"
    if name == "read-long":
        frame = long_rows(np.random.default_rng(options.seed), round(200_000 * options.scale))
    else:
        frame = rasch_data.make(rasch_data.WORKLOADS["booklets"], options.seed, options.scale)[0]
    frame.to_csv(data, index=False)
    bare, ours = best_of(lambda: pd.read_csv(data), 3)[0], timed("read", data, {})
    ratio, most = ours["seconds"] / bare, MOST_RATIO if name == "read-booklets" else ""
    met = ours["mb"] < MOST_MB and (not most or ratio <= most)
    figures = (f"{value:.2f}" for value in (ours["seconds"], bare, ratio))
    show(name, *figures, most, round(ours["mb"]), "yes" if met else "NO")
    return met
