"""Time 10,000 score reports with three subscores, from a file of responses to pages on disk."""

import numpy as np
import pandas as pd
from scipy.special import expit

import ogive
from benchmarks.running import best_of, show
from ogive.irt.bank import Bank, BankItem, Population

WORKLOADS = ("score-reports",)
COLUMNS = ("Items", "Pages", "Subscores", "Seconds", "Target", "Met")
TARGET_SECONDS = 10


def run_workload(name, options, folder):
    rng, persons = np.random.default_rng(options.seed), round(10_000 * options.scale)
    steps, names = rng.normal(size=60), [f"q{n}" for n in range(60)]
    traits = 0.7 * rng.normal(size=(persons, 1)) + 0.7 * rng.normal(size=(persons, 3))
    right = rng.random((persons, 60)) < expit(traits.repeat(20, axis=1) - steps)
    data = folder / "sitting.csv"
    pd.DataFrame(right.astype(int), columns=names).to_csv(data, index=False)
    parts = {item: f"Part {n // 20 + 1}" for n, item in enumerate(names)}
    met = True
    for label, model, shapes in (("Rasch", "pcm", ()), ("2PL", "2pl", (1.0, 0.0))):
        items = tuple(
            BankItem(item, (0, 1), (step,), (0, 1), model=model, shapes=shapes)
            for item, step in zip(names, steps.tolist(), strict=True)
        )
        bank = Bank(items, Population())
        bank = ogive.scale_bank(bank, mean=500, sd=100, levels="Fail,Pass=500").bank

        def write(bank=bank, out=folder / label):
            reports = ogive.score_reports(data, bank, subscores=parts)
            ogive.save(reports, out)
            return reports

        seconds, reports = best_of(write, repeat=2)
        in_time = seconds < TARGET_SECONDS
        met &= in_time
        show(
            label,
            len(reports.pages),
            len(reports.subscores),
            f"{seconds:.2f}",
            TARGET_SECONDS,
            "yes" if in_time else "NO",
        )
    return met
