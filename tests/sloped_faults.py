"""Simulated answers to items with slopes, clean or with one planted fault. No Ogive is used."""

import numpy as np
import pandas as pd
from scipy.special import expit

MODELS = ("2pl", "3pl", "gpcm", "grm")
# Each fault, and words of the title of the finding that it should get.
FAULTS = {
    "reversed": "against the rest",
    "noise": "slope near 0",
    "wavy": "not follow its curve",
    "pair": "depend on each other",
    "two traits": "more than one thing",
}


def answers(rng, model, abilities, n_items):
    """abilities: (persons,) or (persons, items). The items are the same on every call."""
    of_items = np.random.default_rng(n_items)
    slopes = of_items.permutation(np.linspace(0.8, 2, n_items))
    places = of_items.permutation(np.linspace(-1.3, 1.3, n_items))
    slopes[2], places[2] = 1.5, 0
    logits = slopes * (np.reshape(abilities, (len(abilities), -1)) - places)
    chance = rng.random(logits.shape)
    if model in ("2pl", "3pl"):
        guess = 0.2 if model == "3pl" else 0
        scores = chance < guess + (1 - guess) * expit(logits)
    elif model == "grm":
        scores = sum(chance < expit(logits - threshold) for threshold in (-1.5, 0, 1.5))
    else:
        weights = logits[..., None] * np.arange(3) + [0, 0.7, 0]
        scores = (weights + rng.gumbel(size=weights.shape)).argmax(axis=2)
    return pd.DataFrame(scores.astype(int), columns=[f"q{i + 1}" for i in range(n_items)])


def sample(seed, model, fault=None, persons=1000, n_items=20):
    """A fault of one item is in q3, and a pair is q3 with q4."""
    rng = np.random.default_rng(seed)
    abilities = np.tile(rng.normal(size=(persons, 1)), n_items)
    if fault == "reversed":
        abilities[:, 2] *= -1
    elif fault == "noise":
        abilities[:, 2] = rng.normal(size=persons)
    elif fault == "wavy":
        abilities[:, 2] -= 1.3 * np.sin(2 * abilities[:, 2])
    elif fault == "two traits":
        other = 0.5 * abilities[:, 0] + 0.75**0.5 * rng.normal(size=persons)
        abilities[:, n_items // 2 :] = other[:, None]
    frame = answers(rng, model, abilities, n_items)
    if fault == "pair":
        frame["q4"] = frame["q4"].where(rng.random(persons) < 0.5, frame["q3"])
    return frame


def designed(seed, design, model="2pl", persons=1200, n_items=12):
    """Clean answers under a design that a fit statistic must allow for, and the fit's options."""
    rng = np.random.default_rng(seed)
    upper, age = rng.random(persons) < 0.5, rng.normal(size=persons)
    abilities = rng.normal(size=persons)
    if design in ("groups", "targeted"):
        abilities = np.where(upper, 1.5 + 1.3 * abilities, abilities) - 0.7
    elif design == "regression":
        abilities += 1.6 * upper + 0.5 * age - 0.8
    frame, options = answers(rng, model, abilities, n_items), {}
    if design == "blanks":
        frame = frame.mask(rng.random(frame.shape) < 0.25)
    elif design in ("booklets", "targeted"):
        place, third = np.arange(n_items), n_items // 3
        frame = frame.mask(np.where(upper[:, None], place < third, place >= 2 * third))
        options["assignment"] = "targeted" if design == "targeted" else "random"
    if design == "weights":
        frame, options = frame.assign(w=rng.lognormal(0, 0.6, persons)), {"weights": "w"}
    elif design in ("groups", "targeted"):
        frame, options = frame.assign(level=np.where(upper, "b", "a")), options | {"group": "level"}
    elif design == "regression":
        frame = frame.assign(level=np.where(upper, "b", "a"), age=age)
        options["regress"] = "level,age"
    return frame, options | {"model": model, "items": "q*", "dif": "none"}
