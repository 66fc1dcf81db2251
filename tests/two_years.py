"""Two simulated years of a test that share anchors, of which two may have leaked."""

from dataclasses import replace

import numpy as np
from sloped_items import answer, make_items

import ogive

LEAKED, LEAK, RISE = ("q1", "q2"), 1.0, 0.3
KINDS = {
    "rasch": (["pcm"], "pcm"),
    "2pl": (["2pl"], "2pl"),
    "3pl": (["3pl"], "3pl"),
    "mixed": (["2pl", "gpcm"], "gpcm"),
    "grm": (["grm"], "grm"),
}


def calibrated(rng, items, measures, model):
    return ogive.calibrate(answer(rng, items, measures), model=model).bank


def two_years(seed, kind, persons=1000, anchors=15, unique=10, leak=LEAK, wobble=0.0):
    """The new bank, the old one, and the true mean of the new persons on the old bank's scale.

    wobble: the SD of the small change that every anchor undergoes between the years.
    """
    rng, (models, model) = np.random.default_rng(seed), KINDS[kind]
    items = make_items(rng, np.resize(models, anchors + 2 * unique).tolist())
    names = list(items)
    old_items = {name: items[name] for name in names[: anchors + unique]}
    new_items = {name: items[name] for name in names[anchors + unique :]}
    for name in names[:anchors]:
        change = rng.normal(0, wobble) - (leak if name in LEAKED else 0)
        new_items[name] = replace(items[name], steps=items[name].steps + change)
    before, after = rng.normal(0, 1, persons), rng.normal(RISE, 1.1, persons)
    old, new = calibrated(rng, old_items, before, model), calibrated(rng, new_items, after, model)
    rise = (after.mean() - before.mean()) / (1 if old.is_rasch else before.std())
    return new, old, old.population.mean + rise


def outcome(new, old, truth):
    """The anchors that were removed, the miss of the new mean, and its stated 95% margin."""
    result = ogive.equate(new, old)
    miss = result.bank.population.mean - truth
    return set(result.summary["removed"]), miss, result.summary["linking_margin"]
