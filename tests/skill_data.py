"""Simulated diagnostic tests, and a slow twin. Nothing here uses Ogive."""

from itertools import product

import numpy as np
import pandas as pd


def make_q(rng, items=24, skills=4):
    entries = np.zeros((items, skills), int)
    for j in range(items):
        entries[
            j, j % skills if j < 3 * skills else rng.choice(skills, rng.integers(2, 4), False)
        ] = 1
    return pd.DataFrame(
        entries,
        pd.Index([f"q{j + 1}" for j in range(items)], name="item"),
        [f"s{k + 1}" for k in range(skills)],
    )


def chance(model, has, low, high, shares):
    """The textbook formula. has: (..., the item's skills). shares: their parts of the rise."""
    part = has @ shares
    logit = np.log([low / (1 - low), high / (1 - high)])
    return {
        "dina": lambda: np.where(has.all(axis=-1), high, low),
        "dino": lambda: np.where(has.any(axis=-1), high, low),
        "acdm": lambda: low + (high - low) * part,
        "llm": lambda: 1 / (1 + np.exp(-logit[0] - (logit[1] - logit[0]) * part)),
        "rrum": lambda: low * (high / low) ** part,
        "gdina": lambda: low + (high - low) * (part + has.all(axis=-1)) / 2,
    }[model]()


def sample(seed, model="dina", persons=2000, items=24, skills=4, missing=0.0, slope=1.0):
    """Responses, the Q-matrix, the true profiles, and each item's chances in binary order."""
    rng = np.random.default_rng(seed)
    q = make_q(rng, items, skills)
    mastery = rng.logistic(size=(persons, skills)) < slope * rng.normal(
        size=(persons, 1)
    ) + np.linspace(-0.5, 0.5, skills)
    by_skill, answers, truth = rng.uniform([[0.15], [0.88]], [[0.35], [0.97]], (2, skills)), {}, {}
    for name, row in q.iterrows():
        needs = row.to_numpy() == 1
        own = (*rng.uniform([0.05, 0.8], [0.2, 0.95]), rng.dirichlet([20] * needs.sum()))
        every = np.array(list(product([False, True], repeat=needs.sum())))
        if model == "nida":
            found = [
                np.where(has, *by_skill[::-1, needs]).prod(axis=1)
                for has in (every, mastery[:, needs])
            ]
        else:
            found = [chance(model, has, *own) for has in (every, mastery[:, needs])]
        truth[name], answers[name] = found[0], (rng.random(persons) < found[1]).astype(int)
    frame = pd.DataFrame(answers)
    return frame.mask(rng.random(frame.shape) < missing) if missing else frame, q, mastery, truth


def chances_by_profile(bank):
    """(profiles, items), straight from the bank's documented layout."""
    rows = []
    for profile in product([0, 1], repeat=len(bank.skills)):
        row = []
        for item in bank.items:
            has = [profile[bank.skills.index(skill)] for skill in item.skills]
            group = {"dina": all(has), "dino": any(has)}.get(
                item.model, int("".join(map(str, has)), 2)
            )
            row.append(item.chances[int(group)])
        rows.append(row)
    return np.array(rows)


def likelihoods(frame, bank):
    """(persons, profiles)"""
    chances, answers = chances_by_profile(bank), frame.to_numpy(float)[:, None]
    return np.where(np.isnan(answers), 1, np.where(answers == 1, chances, 1 - chances)).prod(axis=2)
