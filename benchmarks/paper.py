"""Pattern recovery under the designs of Wang (2013), with each prior and with look-ahead."""

import tomllib
from importlib import resources

import pandas as pd

import ogive
from benchmarks.running import show

WORKLOADS = ("paper",)
VARIANTS = {
    "Random": ("random", "uniform"),
    "KL": ("kl", "uniform"),
    "PWKL": ("pwkl", "uniform"),
    "MI": ("mi", "uniform"),
    "MI, population": ("mi", "population"),
    "MI, estimated": ("mi", "estimated"),
    "Look-ahead": ("look-ahead", "population"),
}
COLUMNS = ("Skills", "Condition", *VARIANTS, "Fewer wrong")


def run_workload(name, options, folder):
    met = True
    for number in (1, 2):
        design = tomllib.loads(
            resources.files("ogive.examples").joinpath(f"study-{number}.toml").read_text()
        )
        columns = {}
        for label, (rule, prior) in VARIANTS.items():
            design["test"] |= {"rule": rule, "prior": prior}
            result = ogive.study(design, examinees=10_000, seed=options.seed)
            columns[label] = result.conditions.set_index(result.factors)["pattern_recovery"]
        for levels, row in pd.DataFrame(columns).iterrows():
            fewer = 1 - (1 - row["MI, estimated"]) / (1 - row["MI"])
            met &= fewer >= 0.3 or "independent" in levels
            show(
                design["bank"]["skills"],
                ", ".join(map(str, levels)),
                *(f"{x:.3f}" for x in row),
                f"{fewer:.0%}",
            )
    return met
