"""Simulated items with slopes, and their likelihood from the textbook formulas, without Ogive."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, softmax


@dataclass
class Item:
    model: str
    slope: float
    steps: np.ndarray
    guess: float = 0.0

    def chances(self, measures):
        """(measures, categories)"""
        logits = self.slope * (measures[:, None] - self.steps)
        if self.model == "grm":
            at_least = np.pad(expit(logits), [(0, 0), (1, 1)], constant_values=(1, 0))
            return at_least[:, :-1] - at_least[:, 1:]
        chances = softmax(np.pad(logits.cumsum(axis=1), [(0, 0), (1, 0)]), axis=1)
        return (1 - self.guess) * chances + self.guess * (np.arange(chances.shape[1]) == 1)


def make_items(rng, models):
    """Items q1, q2, ... of these models. Those of gpcm and grm have four categories."""
    items = {}
    for number, model in enumerate(models, 1):
        taus = np.array([-0.9, 0, 0.9]) if model in ("gpcm", "grm") else np.zeros(1)
        items[f"q{number}"] = Item(
            model,
            1.0 if model == "pcm" else rng.lognormal(0.25, 0.25),
            rng.normal(0, 0.7) + taus,
            expit(rng.normal(-1.4, 0.5)) if model == "3pl" else 0.0,
        )
    return items


def answer(rng, items, measures, missing=0.0):
    def scores(item):
        return (item.chances(measures).cumsum(axis=1) < rng.random((len(measures), 1))).sum(axis=1)

    frame = pd.DataFrame({name: scores(item) for name, item in items.items()})
    return frame.mask(rng.random(frame.shape) < missing) if missing else frame


def log_likelihoods(frame, items, means, sds):
    """Each person's, with their own normal prior."""
    nodes = np.linspace(-9, 9, 121)
    deviates = (nodes - np.reshape(means, (-1, 1))) / np.reshape(sds, (-1, 1))
    joint = softmax(-(deviates**2) / 2, axis=1) * np.ones((len(frame), 1))
    for name, item in items.items():
        scores = frame[name].fillna(-1).to_numpy(int)
        joint *= np.vstack([item.chances(nodes).T, np.ones(len(nodes))])[scores]
    return np.log(joint.sum(axis=1))
