"""Simulated banks with slopes, and how often intervals cover on one from a small sample.

Run it to print the table of the figures page. The truth is on the scale on which the population is
N(0, 1), and nothing is fitted to the estimates, so an error in the origin or the unit is a miss.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import ogive
from ogive.irt.bank import Bank, BankItem, Population

LENGTHS = {"2pl": 25, "3pl": 30, "grm": 12}
NEW_PERSONS = 500


def sloped_item(name, model, slope, steps, guess=0.0):
    top, shapes = len(steps), (float(slope), float(guess))
    steps = tuple(map(float, steps))
    return BankItem(name, tuple(range(top + 1)), steps, (0, top), model=model, shapes=shapes)


def made_bank(rng, models):
    items = []
    for n, model in enumerate(models):
        taus = np.linspace(-1.2, 1.2, 4) if model in {"grm", "gpcm"} else np.zeros(1)
        slope = rng.lognormal(0.6 if model == "grm" else 0.2, 0.3)
        guess = rng.uniform(0.1, 0.3) if model == "3pl" else 0
        items.append(sloped_item(f"q{n + 1}", model, slope, rng.normal(0, 0.8) + taus, guess))
    return Bank(tuple(items), Population(0, 1))


def chances(item, measures):
    """(categories, measures), straight from the formulas. Complex measures give derivatives."""
    logits = item.slope * (measures - np.array(item.steps)[:, None])
    if item.model == "grm":
        passing = np.vstack([1 + 0 * measures, 1 / (1 + np.exp(-logits)), 0 * measures])
        failing = np.vstack([0 * measures, 1 / (1 + np.exp(logits)), 1 + 0 * measures])
        # The difference of the smaller chances keeps its digits.
        return np.where(passing[1:].real < 0.5, -np.diff(passing, axis=0), np.diff(failing, axis=0))
    odds = np.exp(np.vstack([0 * measures, logits.cumsum(axis=0)]))
    found = (1 - item.guess) * odds / odds.sum(axis=0)
    found[1] += item.guess
    return found


def answers(rng, bank, measures):
    return pd.DataFrame(
        {
            item.name: (rng.random(len(measures)) > chances(item, measures).cumsum(axis=0)).sum(0)
            for item in bank.items
        }
    )


def small_study(seed, model, persons, length=None):
    """A bank from a sample, then new persons' answers and true measures."""
    rng = np.random.default_rng(seed)
    truth = made_bank(rng, [model] * (length or LENGTHS[model]))
    measures = rng.normal(size=persons + NEW_PERSONS)
    frame = answers(rng, truth, measures)
    bank = ogive.calibrate(frame[:persons], model=model, items=list(frame)).bank
    new = pd.DataFrame({item.name: frame[item.name].clip(*item.codes) for item in bank.items})
    return bank, new[persons:], measures[persons:]


def covered(bank, frame, measures):
    found = ogive.score(frame, bank, estimator="eap", items=list(frame)).persons
    return (np.abs(found["measure"] - measures) < 1.96 * found["se"]).mean()


if __name__ == "__main__":
    print("| Model | Persons | Taken as exact | As Ogive takes it |\n|---|---|---|---|")
    for model, persons in product(LENGTHS, (50, 100, 250, 500)):
        studies = [small_study(seed, model, persons) for seed in range(500, 530)]
        exact = np.mean([covered(replace(bank, scale_error=None), *new) for bank, *new in studies])
        allowed = np.mean([covered(*study) for study in studies])
        print(f"| {model} | {persons} | {exact:.1%} | {allowed:.1%} |", flush=True)
