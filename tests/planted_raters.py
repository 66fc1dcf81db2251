"""Simulated essays, marked twice on five criteria from 0 to 4. Rater r0 may have one fault.

Run as a script, it prints how often each fault is named, and how often sound raters are blamed.
"""

import sys

import numpy as np
import pandas as pd

from ogive.io.reading import Purpose, as_responses
from ogive.irt.bank import Units
from ogive.raters.checks.review import RaterChecks
from ogive.raters.fitting import fit_facets
from ogive.raters.model import FacetModel
from ogive.raters.occasions import ratings_of

THRESHOLDS = np.array([-2.1, -0.7, 0.7, 2.1])
# Each fault, with what the checks must call it.
FAULTS = {
    "severe": "severe",  # by 1 logit, about half a point
    "lenient": "lenient",
    "erratic": "erratic",  # noise with an SD of 1 logit in each rating
    "erratic by essay": "erratic",  # the same noise, but once for each essay
    "central": "central",  # thresholds 1.8 times as far apart
    "halo": "halo",  # each later criterion copies the first, half of the time
    "drift": "harsher",  # by 1.5 logits from the first day to the last
    "criterion bias": "bias",  # 1 logit harsher on c1 than on the others
    "group bias": "bias",  # 1.2 logits harsher on group b
}


def essays(fault=None, seed=0, raters=12, each=100, criteria=5, shared_noise=0.0):
    """Persons have an SD of 1.3 logits, and sound raters' severities one of 0.2."""
    random, count = np.random.default_rng(seed), raters * each // 2
    first = np.arange(count) % raters
    rater = np.column_stack([first, (first + random.integers(1, raters, count)) % raters]).ravel()
    person, day = np.arange(count).repeat(2), random.integers(0, 20, 2 * count)
    group = random.integers(0, 2, count)[person]
    severity = random.normal(0, 0.2, raters)
    severity[0] = {"severe": 1, "lenient": -1}.get(fault, severity[0])
    logits = random.normal(0, 1.3, count)[person] - severity[rater]
    logits += random.normal(0, shared_noise, len(logits))
    logits = logits[:, None] - np.linspace(-0.5, 0.5, criteria)
    faulty, thresholds = rater == 0, np.tile(THRESHOLDS, (len(rater), 1))
    match fault:
        case "erratic":
            logits[faulty] += random.normal(0, 1, (faulty.sum(), criteria))
        case "erratic by essay":
            logits[faulty] += random.normal(0, 1, (faulty.sum(), 1))
        case "central":
            thresholds[faulty] *= 1.8
        case "drift":
            logits[faulty] -= 1.5 * (day[faulty, None] / 19 - 0.5)
        case "criterion bias":
            logits[faulty] -= np.eye(criteria)[0] - 1 / criteria
        case "group bias":
            logits[faulty] -= 1.2 * (group[faulty, None] - 0.5)
    logs = np.pad((logits[:, :, None] - thresholds[:, None]).cumsum(2), ((0, 0), (0, 0), (1, 0)))
    scores = (logs + random.gumbel(size=logs.shape)).argmax(axis=2)
    if fault == "halo":
        copies = faulty[:, None] & (random.random(scores.shape) < 0.5)
        scores = np.where(copies, scores[:, :1], scores)
    table = {
        "person": [f"p{n}" for n in person],
        "rater": [f"r{n}" for n in rater],
        "date": [f"{n + 1}/3/2026" for n in day],
        "group": np.array(["a", "b"])[group],
    }
    return pd.DataFrame(table | {f"c{n + 1}": scores[:, n] for n in range(criteria)})


def checks_of(table, method="mml", bias_by=(("group",),), time=None):
    fields = [name for name in ("rater", "date", "group") if name in table]
    read = as_responses(table, {"repeats": "all", "id": "person"}, Purpose(fields=fields))
    fit = fit_facets(ratings_of(read, ["rater"]), FacetModel(method=method))
    return RaterChecks(fit, Units(), bias_by, time)


def blamed(checks):
    """Pairs of a rater and a fault."""
    table = checks.raters.set_index("rater")
    pairs = {pair for name in ("standard", "habit", "trend") for pair in table[name].items()}
    pairs |= {(rater, "bias") for rater in checks.biases_found["first"]}
    return {pair for pair in pairs if pair[1]}


def rates(fault, runs, **design):
    """The shares of runs in which the fault is named, and in which anything else is."""
    wanted = {("r0", FAULTS[fault])} if fault else set()
    found = [blamed(checks_of(essays(fault, seed, **design))) for seed in range(runs)]
    return np.mean([wanted <= f for f in found]), np.mean([bool(f - wanted) for f in found])


if __name__ == "__main__":
    for planted in (None, *FAULTS):
        named, other = rates(planted, int(sys.argv[1]) if sys.argv[1:] else 100)
        print(f"{planted or 'no fault':18} named {named:4.0%}   anything else {other:4.0%}")
