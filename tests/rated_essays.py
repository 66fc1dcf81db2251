"""Simulated essays, for the tests of many-facet calibration."""

import numpy as np
import pandas as pd

CRITERIA = {"content": -0.4, "structure": -0.1, "style": 0.1, "grammar": 0.4}
THRESHOLDS = [-2.4, -0.8, 0.8, 2.4]
SEVERITIES = np.array([-0.9, -0.4, -0.1, 0.2, 0.4, 0.8])


def essays(seed, persons=150, severities=SEVERITIES, noise=0.0, widening=1.0):
    """Two raters for each person. noise, widening: by rater, of the logit and of the thresholds."""
    rng, count = np.random.default_rng(seed), len(severities)
    person = np.repeat(np.arange(persons), 2)
    rater = rng.random((persons, count)).argsort(axis=1)[:, :2].ravel()
    logits = rng.normal(0.2, 1.3, persons)[person] - severities[rater]
    thresholds = np.outer(np.broadcast_to(widening, count)[rater], THRESHOLDS)
    frame = pd.DataFrame({"person": person + 1, "rater": [f"R{n + 1}" for n in rater]})
    for name, difficulty in CRITERIA.items():
        seen = logits - difficulty + rng.normal(0, np.broadcast_to(noise, count)[rater])
        logs = np.pad((seen[:, None] - thresholds).cumsum(axis=1), ((0, 0), (1, 0)))
        frame[name] = 1 + (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)
    return frame


def example():
    """The bundled `simulated-essays.csv`."""
    severities = np.array([-0.3, 0, 1.3, -0.2, -0.4, -0.1, -0.1, -0.2])
    rater = np.arange(1, 9)
    return essays(21, 400, severities, np.where(rater == 6, 1.6, 0), np.where(rater == 8, 2, 1))
