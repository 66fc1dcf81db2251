"""Time the assembly of parallel forms from simulated banks, under a realistic blueprint."""

import time

import numpy as np
import pandas as pd

import ogive
from benchmarks.running import show

WORKLOADS = ("assembly",)
COLUMNS = ("Forms", "Seconds", "Target", "From the bound", "Target", "Met")
MOST_SECONDS, MOST_GAP = 20, 0.01
AREAS = np.array([0.25, 0.2, 0.2, 0.15, 0.1, 0.1])
# The model, items, forms and length, and further options.
SHAPES = (
    ("3pl", 2000, 4, 60, {"target": [-0.5, 1]}),
    ("rasch", 2000, 4, 60, {"target": [-0.5, 1]}),
    ("3pl", 2000, 4, 60, {}),
    ("2pl", 2000, 4, 60, {"target": 0.5, "anchors": "i1..i12", "overlap": 6}),
)


def simulated_pool(model, count, length, seed):
    """A bank's table, its content and a blueprint. Areas differ in difficulty, as real ones do."""
    rng, names = np.random.default_rng(seed), [f"i{n}" for n in range(1, count + 1)]
    area = rng.choice(len(AREAS), count, p=AREAS)
    items = pd.DataFrame({"item": names, "measure": rng.normal(0.2 * area - 0.4, 1)})
    if model != "rasch":
        items["slope"] = rng.lognormal(0, 0.3, count)
    if model == "3pl":
        items["guess"] = rng.beta(5, 20, count)
    content = pd.DataFrame(
        {
            "item": names,
            "area": [f"area{n}" for n in area],
            "level": rng.choice(["recall", "apply", "reason"], count, p=[0.5, 0.35, 0.15]),
            "key": rng.choice(list("ABCD"), count),
            "passage": [f"p{n}" for n in rng.integers(count // 8, size=count)],
            "seconds": np.rint(rng.lognormal(4 + 0.15 * items["measure"], 0.3)),
            "enemies": np.where(rng.random(count) < 0.2, rng.choice(names, count), ""),
        }
    )
    blueprint = {
        "area": {
            f"area{n}": (int(share * length), int(np.ceil(share * length)))
            for n, share in enumerate(AREAS)
        },
        "level": {"recall": (None, int(0.4 * length)), "reason": (length // 5, None)},
        "key": {"each": (length // 5, int(np.ceil(0.3 * length)))},
        "passage": {"each": (None, 2)},
        "seconds": {"total": (52 * length, 58 * length)},
    }
    metric = {} if model == "rasch" else {"scaling_constant": 1}
    return ogive.load_bank(items, **metric), content, blueprint


def time_shape(model, count, forms, length, more, seed):
    bank, content, blueprint = simulated_pool(model, count, length, seed)
    started = time.perf_counter()
    result = ogive.assemble(
        bank, length=length, forms=forms, content=content, blueprint=blueprint, **more
    )
    seconds, gap = time.perf_counter() - started, result.summary["gap"]
    met = seconds <= MOST_SECONDS and gap <= MOST_GAP
    settings = ", ".join(f"{name} {value}" for name, value in more.items()) or "the population"
    show(
        f"{forms} of {length} from {count:,} {model} items; {settings}",
        f"{seconds:.1f}",
        MOST_SECONDS,
        f"{gap:.2%}",
        f"{MOST_GAP:.0%}",
        "yes" if met else "NO",
    )
    return met


def run_workload(name, options, folder):
    met = [time_shape(*shape, options.seed) for shape in SHAPES]
    return all(met)
