"""Simulated answers of two groups to items with slopes. Nothing here uses Ogive."""

import numpy as np
import pandas as pd
from scipy.special import expit


def two_groups(
    seed, model, sizes=(1000, 1000), n_items=20, gap=1.0, sd=1.0, spread=0.3, shifts=(), factors=()
):
    """Items q1, q2, ... and `side`, where b lies `gap` below a and has this `sd`.

    spread: the SD of the log slopes. shifts, factors: for b, what is added to the first items'
    steps, and what their slopes are multiplied by. Those items have slope 1.3, and lie midway.
    """
    rng = np.random.default_rng(seed)
    is_focal = np.repeat([False, True], sizes)
    measures = rng.normal(np.where(is_focal, -gap, 0), np.where(is_focal, sd, 1))[:, None]
    slopes = 1.3 * np.exp(rng.normal(0, spread, n_items))
    places = rng.uniform(-1.5, 1.5, n_items) - gap / 2
    planted = max(len(shifts), len(factors))
    slopes[:planted], places[:planted] = 1.3, -gap / 2
    shifts = np.pad(np.array(shifts, float), (0, n_items - len(shifts)))
    factors = np.pad(np.array(factors, float), (0, n_items - len(factors)), constant_values=1)
    offsets = np.linspace(-1.2, 1.2, 4) if model in ("grm", "gpcm") else np.zeros(1)
    columns = {}
    for i in range(n_items):
        steps = places[i] + offsets + shifts[i] * is_focal[:, None]
        logits = slopes[i] * np.where(is_focal, factors[i], 1)[:, None] * (measures - steps)
        if model == "gpcm":
            sums = np.pad(logits.cumsum(axis=1), [(0, 0), (1, 0)])
            scores = (sums + rng.gumbel(size=sums.shape)).argmax(axis=1)
        else:
            guess = rng.uniform(0.1, 0.3) if model == "3pl" else 0
            passing = guess + (1 - guess) * expit(logits)
            scores = (rng.random(measures.shape) < passing).sum(axis=1)
        columns[f"q{i + 1}"] = scores
    return pd.DataFrame(columns).assign(side=np.where(is_focal, "b", "a"))
