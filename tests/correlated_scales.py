"""Simulated responses on several correlated dimensions. Nothing here uses Ogive."""

import numpy as np
import pandas as pd
from scipy.special import expit


def correlations(count):
    loadings = np.sqrt(np.linspace(0.55, 0.85, count))
    return np.outer(loadings, loadings) + np.diag(1 - loadings**2)


def simulate_scales(seed, persons, count, length, *, gap=0.0, slopes=1.0, guess=0.0):
    """Right/wrong responses, each dimension's items, and the true measures.

    gap: how much higher the persons with `later` lie on each dimension.
    """
    rng = np.random.default_rng(seed)
    later = np.arange(persons) % 2
    measures = 1.2 * rng.multivariate_normal(np.zeros(count), correlations(count), persons)
    measures += later[:, None] * gap
    steps = np.tile(np.linspace(-1.5, 1.5, length), count)
    chances = guess + (1 - guess) * expit(slopes * (measures.repeat(length, axis=1) - steps))
    layout = {f"d{d}": [f"d{d}q{i}" for i in range(length)] for d in range(count)}
    names = [name for items in layout.values() for name in items]
    frame = pd.DataFrame((rng.random(chances.shape) < chances).astype(int), columns=names)
    if np.any(gap):
        frame["cohort"] = np.where(later, "later", "earlier")
    return frame, layout, measures


def columns_of(result, prefix):
    """(persons, dimensions) of the columns such as `measure_NAME`."""
    return result.persons[[f"{prefix}_{name}" for name in result.names]].to_numpy()


def square(result, column):
    return result.dimensions[column].to_numpy().reshape(len(result.names), -1)
