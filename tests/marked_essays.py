"""Simulated essays whose ratings share effects of known variance, and designs without scores."""

import numpy as np
import pandas as pd

from ogive.raters.ratings import Facet, Ratings

THRESHOLDS = np.array([-2.0, -0.7, 0.7, 2.0])


def ratings_from(frame):
    """A row for each rating. Every column but `person` and `score` is a facet."""
    facets = {}
    for name in frame.columns.drop("score", errors="ignore"):
        numbers, labels = pd.factorize(frame[name], sort=True)
        facets[name] = Facet(name, list(map(str, labels)), numbers)
    return Ratings(
        persons=facets.pop("person"),
        facets=tuple(facets.values()),
        scores=frame["score"].to_numpy() if "score" in frame else np.zeros(len(frame), int),
        scales=Facet("scale", ["all"], np.zeros(len(frame), int)),
        rows=np.arange(len(frame)),
        source="essays",
        rater="rater",
        criterion="item" if "item" in frame else None,
    )


def chances(logits):
    odds = np.exp(logits[:, None] * np.arange(5) - np.append(0, THRESHOLDS.cumsum()))
    return odds / odds.sum(axis=1, keepdims=True)


def scores_at(logits, rng):
    return (chances(logits).cumsum(axis=1)[:, :-1] < rng.random((len(logits), 1))).sum(axis=1)


def essays(seed, persons, tasks, criteria, effects, each=2, raters=12):
    """The ratings, and what each would be on average over the effects.

    effects: {"task": .4} is the variance of person by task.
    """
    rng = np.random.default_rng(seed)
    person, task, turn, item = np.indices((persons, tasks, each, criteria)).reshape(4, -1)
    rater = rng.random((persons, tasks, raters)).argsort(axis=2)[person, task, turn]
    frame = pd.DataFrame({"person": person, "rater": rater, "task": task, "item": item})
    logits = rng.normal(0, 1.2, persons)[person] - np.linspace(-0.7, 0.7, raters)[rater]
    logits += 0.2 * (task - task.mean()) + 0.2 * (item - item.mean())
    luck = np.zeros(len(frame))
    for names, variance in effects.items():
        cell = frame.groupby(["person", *names.split()]).ngroup().to_numpy()
        luck += rng.normal(0, variance**0.5, cell.max() + 1)[cell]
    nodes, weights = np.polynomial.hermite_e.hermegauss(9)
    spread = sum(effects.values()) ** 0.5
    means = np.array([chances(logits + spread * node) @ np.arange(5) for node in nodes])
    frame["score"] = scores_at(logits + luck, rng)
    return frame.drop(columns=["task"] if tasks == 1 else []), weights @ means / weights.sum()


def true_measures(fit, expected):
    """The measures at which the fit expects the scores that the persons get in the long run."""
    persons = fit.ratings.persons
    low, high = np.full(len(persons), -15.0), np.full(len(persons), 15.0)
    for _ in range(16):
        middle = (low + high) / 2
        means = np.arange(5) @ fit.items.chances(fit.layout.item, middle[persons.of_rating])
        is_above = persons.sums(means - expected) > 0
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    return middle
