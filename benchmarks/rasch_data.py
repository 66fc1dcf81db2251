"""Simulated data of the shapes that the benchmark times. Nothing here uses Ogive."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

PER_PERSON = 30


@dataclass(frozen=True)
class Workload:
    """target: the least ratio to TAM's MML + WLE that we aim for; None means accuracy only."""

    persons: int
    tops: tuple[int, ...]
    design: str
    target: float | None


WORKLOADS = {
    "classroom": Workload(500, (2,) * 20, "complete", 2),
    "dichotomous": Workload(100_000, (1,) * 60, "complete", 100),
    "survey": Workload(100_000, (4,) * 40, "complete", 100),
    "booklets": Workload(100_000, (1, 1, 1, 2, 3) * 60, "booklets", 300),
    "adaptive": Workload(30_000, (1,) * 600, "adaptive", 20),
    "targeted": Workload(30_000, (1,) * 600, "targeted", 10),
}


def make(workload, seed, scale=1.0):
    """The responses, and the generating steps with the item measures centred on 0."""
    rng = np.random.default_rng(seed)
    count = round(workload.persons * scale)
    abilities = rng.normal(0.3, 1.2, count)
    measures = rng.normal(0, 1, len(workload.tops))
    measures -= measures.mean()
    scores, steps = np.empty((count, len(measures)), np.int8), []
    for item, top in enumerate(workload.tops):
        taus = np.sort(rng.normal(0, 0.9, top))
        steps.append(measures[item] + taus - taus.mean())
        odds = np.exp(np.cumsum(abilities[:, None] - steps[-1], axis=1))
        at_least = odds[:, ::-1].cumsum(axis=1) / (1 + odds.sum(axis=1, keepdims=True))
        scores[:, item] = (rng.random((count, 1)) < at_least).sum(axis=1)
    given = _given(rng, workload.design, scores, abilities, measures)
    columns = {
        f"i{item + 1:04d}": pd.arrays.IntegerArray(scores[:, item].copy(), ~given[:, item])
        for item in range(len(measures))
    }
    return pd.DataFrame(columns), np.concatenate(steps)


def _given(rng, design, scores, abilities, measures):
    count, items = scores.shape
    given, rows = np.full(scores.shape, design == "complete"), np.arange(count)[:, None]
    if design == "booklets":  # a ring of booklets, each sharing two thirds with the next
        first = rng.integers(items // 10, size=(count, 1)) * 10
        given[rows, (first + np.arange(PER_PERSON)) % items] = True
    elif design == "targeted":  # by an outside guess at the ability
        guess = rng.normal(abilities, 0.7)[:, None]
        appeal = rng.gumbel(size=scores.shape) - np.abs(guess - measures)
        given[rows, np.argsort(-appeal)[:, :PER_PERSON]] = True
    elif design == "adaptive":  # by the earlier answers alone
        guess = np.zeros((count, 1))
        for asked in range(PER_PERSON):
            appeal = rng.gumbel(size=scores.shape) - np.abs(guess - measures)
            item = np.where(given, -np.inf, appeal).argmax(axis=1, keepdims=True)
            given[rows, item] = True
            guess += (
                (scores[rows, item] - 1 / (1 + np.exp(measures[item] - guess))) * 5 / (5 + asked)
            )
    return given
