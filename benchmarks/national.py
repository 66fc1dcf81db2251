"""Whole commands on up to 10 million persons x 60 items, which are streamed."""

import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.running import best_of, command, show

WORKLOADS = ("national",)
COLUMNS = (
    "Command",
    "Input",
    "Persons",
    "Seconds",
    "A million",
    "Times pandas' read",
    "Peak MB",
    "Met",
)
ITEMS, PIECE, MOST_MB, MOST_GROWTH = 60, 250_000, 2000, 1.1


def write(rng, persons, folder):
    """The same responses as one CSV file and as a folder of Parquet files."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "parquet").mkdir(parents=True)
    measures = np.linspace(-2, 2, ITEMS, dtype=np.float32)
    with (folder / "one.csv").open("wb") as file:
        for first in range(0, persons, PIECE):
            abilities = rng.normal(0.3, 1.2, PIECE).astype(np.float32)
            right = (
                rng.random((ITEMS, PIECE), np.float32) * (1 + np.exp(measures[:, None] - abilities))
                < 1
            )
            columns = {f"i{n}": own.view(np.int8) for n, own in enumerate(right)}
            table = pa.table({"id": np.arange(first, first + PIECE) + 10**8, **columns})
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=not first))
            pyarrow.parquet.write_table(table, folder / "parquet" / f"{first:09}.parquet")
    pd.DataFrame(
        {
            "item": list(columns),
            **{f"s{k}": (np.arange(ITEMS) % 3 == k).astype(int) for k in range(3)},
        }
    ).to_csv(folder / "q.csv", index=False)
    return measures


def run_workload(name, options, folder):
    rng, rates, met = np.random.default_rng(options.seed), {}, True
    for persons in (10**6, round(40 * options.scale) * PIECE):
        truth, bank = write(rng, persons, folder), folder / "calibrate" / "bank.json"
        bare = best_of(
            lambda: sum(map(len, pd.read_csv(folder / "one.csv", chunksize=100_000))), 1
        )[0]
        for verb, source, *more in (
            ("calibrate", "one.csv"),
            ("calibrate", "parquet"),
            ("score", "one.csv", "--bank", bank),
            ("diagnose", "parquet", "--q", folder / "q.csv", "--model", "dina"),
        ):
            seconds, mb = command(verb, folder / source, *more, "--out", folder / verb)
            rate = seconds * 10**6 / persons
            good = mb < MOST_MB and rate <= MOST_GROWTH * rates.setdefault((verb, source), rate)
            good &= (
                np.abs(pd.read_csv(folder / "calibrate/items.csv")["measure"] - truth).max()
                < 15 / persons**0.5
            )
            show(
                verb,
                source,
                f"{persons:,}",
                f"{seconds:.1f}",
                f"{rate:.1f}",
                f"{seconds / bare:.1f}",
                round(mb),
                "yes" if good else "NO",
            )
            met &= good
    return met
