"""Seeded simulations of the rates that a validation study rests on."""

import numpy as np
import pandas as pd
from support import make_steps, respond

import ogive


def questionnaire(seed, persons, tops, slope=1.0, correlation=1.0, missing=0.0):
    """Partial credit answers. The first item has this slope, and half measure a second trait."""
    rng = np.random.default_rng(seed)
    steps, (first, other) = make_steps(rng, tops), rng.normal(0, 1.3, (2, persons))
    second = correlation * first + np.sqrt(1 - correlation**2) * other
    measures = np.where(np.arange(len(tops)) % 2, second[:, None], first[:, None])
    measures[:, 0] *= slope
    frame = respond(rng, measures, steps)
    return frame.mask(rng.random(frame.shape) < missing) if missing else frame


def fit_rates(runs, *design, **faults):
    """How often any item is flagged, the first is, and the chi-square has p below .05."""
    found = []
    for seed in range(runs):
        result = ogive.calibrate(questionnaire(seed, *design, **faults), method="cml")
        flagged = result.conditional_fit["flag"] != ""
        if len(flagged):  # now and then a small sample has no CML estimates
            found.append([flagged.any(), flagged[0], result.item_trait["p"][0] < 0.05])
    return np.mean(found, axis=0)


def scale(items, top, model="pcm"):
    """A bank of so many items with scores from 0 to `top`, which lie about 0."""
    table = pd.DataFrame({"item": [f"q{n}" for n in range(items)]})
    places = np.linspace(-1, 1, items)
    if top == 1:
        table["difficulty"] = places
    else:
        for step, tau in enumerate(np.linspace(-1.2, 1.2, top), 1):
            table[f"b{step}" if model == "grm" else f"difficulty{step}"] = places + tau
    if model != "pcm":
        table["slope"] = np.resize([0.9, 1.5, 2.1], items)
        table["model"] = model
    if model == "3pl":
        table["guess"] = 0.2
    metric = {"lowest_code": 0} if model == "grm" else {}
    return ogive.load_bank(table, **metric, scaling_constant=None if model == "pcm" else 1)


def two_sittings(bank, seed, persons, mean=0.0, gain=0.0, gain_sd=0.0):
    """The change of persons with an SD of 1.2 before."""
    rng = np.random.default_rng(seed)
    before = pd.Series(rng.normal(mean, 1.2, persons), [f"p{n}" for n in range(persons)])
    after = before + rng.normal(gain, gain_sd, persons)
    sittings = (
        ogive.generate(bank, persons=measures, seed=2 * seed + n).responses
        for n, measures in enumerate((before, after))
    )
    return ogive.change(*sittings, bank)
