"""Simulated banks with slopes, and their curves written out from the textbook formulas."""

from itertools import product

import numpy as np

from ogive.irt.bank import Bank, BankItem, Population, Units


def item(name, model, steps, slope=1.0, guess=0.0, lowest=0):
    codes = tuple(range(lowest, lowest + len(steps) + 1))
    shapes = () if model == "pcm" else (float(slope), float(guess))
    steps = tuple(map(float, steps))
    return BankItem(name, codes, steps, (codes[0], codes[-1]), model=model, shapes=shapes)


def three_parameter(count=30, seed=0):
    rng = np.random.default_rng(seed)
    items = [
        item(f"i{j}", "3pl", [rng.normal()], rng.lognormal(0.3, 0.3), rng.uniform(0.1, 0.3))
        for j in range(count)
    ]
    return Bank(tuple(items), Population(0, 1))


def graded(count=20, seed=0):
    """Steep ratings from 1 to 5 of a symptom that most people lack, in T-scores."""
    rng = np.random.default_rng(seed)
    items = [
        item(
            f"i{j}",
            "grm",
            rng.normal(-0.4, 0.5) + rng.uniform(0.4, 0.9, 4).cumsum(),
            rng.uniform(2, 5),
            lowest=1,
        )
        for j in range(count)
    ]
    return Bank(tuple(items), Population(0, 1), units=Units(50, 10))


def mixed():
    """Every model, with steep, flat and negative slopes, much guessing, and steps out of order."""
    items = [
        item("rasch", "pcm", [0.4]),
        item("credit", "pcm", [-1, 0.6]),
        item("steep", "2pl", [0.9], 5),
        item("flat", "2pl", [90], 0.02),
        item("backward", "2pl", [-0.5], -1.8),
        item("guessed", "3pl", [-0.2], 3, 0.5),
        item("reversed", "gpcm", [0.8, -0.9], 1.4),
        item("rating", "grm", [-1.5, -1.3, 0.7], 2.5),
        item("negative", "grm", [1.2, 0.1], -2),
    ]
    return Bank(tuple(items), Population(0, 1))


BANKS = {"3pl": three_parameter, "grm": graded, "mixed": mixed}


def chances(entry, measures):
    """(scores, measures), by Samejima, Muraki and Birnbaum."""
    logits = entry.slope * (measures - np.array(entry.steps)[:, None])
    if entry.model == "grm":
        # Long doubles, since a difference of two chances near 1 loses digits.
        passing = 1 / (1 + np.exp(-logits.astype(np.longdouble)))
        passing = np.vstack([np.ones(len(measures)), passing, np.zeros(len(measures))])
        return (passing[:-1] - passing[1:]).astype(float).clip(1e-300)
    odds = np.exp(np.vstack([np.zeros(len(measures)), logits.cumsum(axis=0)]))
    found = odds / odds.sum(axis=0) * (1 - entry.guess)
    found[1] += entry.guess
    return found


def information(entry, measure):
    below, here, above = chances(entry, measure + np.array([-1e-5, 0, 1e-5])).T
    return np.sum(((above - below) / 2e-5) ** 2 / here)


NODES = np.linspace(-10, 10, 2001)


def posterior(bank, scores):
    """On NODES, under a standard normal prior, for {item: code}."""
    weights = np.exp(-(NODES**2) / 2)
    for entry in bank.items:
        if entry.name in scores:
            weights *= chances(entry, NODES)[scores[entry.name] - entry.categories[0]]
    return weights / weights.sum()


def reliability(items):
    """var(EAP) in a standard normal population, summed over every pattern of answers."""
    nodes, total = NODES[::10], 0
    prior = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
    for pattern in product(*(chances(entry, nodes) for entry in items)):
        joint = prior * np.prod(pattern, axis=0)
        total += (joint @ nodes) ** 2 / joint.sum()
    return total
