"""Simulated questionnaires with correlated subscales."""

import numpy as np
import pandas as pd

NAMES = "abcdefghijkl"


def subscales(seed, persons=500, correlation=0.5, count=3, length=6, sources=None, top=3):
    """The ratings, the table of dimensions, and the true traits.

    sources: the subscale that an item really measures, where that is not the one in its name.
    """
    rng = np.random.default_rng(seed)
    matrix = np.where(np.eye(count), 1.0, correlation)
    traits = 1.3 * rng.multivariate_normal(np.zeros(count), matrix, persons)
    ratings = {}
    for name in NAMES[:count]:
        for number, measure in enumerate(np.linspace(-0.8, 0.8, length), 1):
            item = f"{name}{number}"
            trait = traits[:, NAMES.index((sources or {}).get(item, name))]
            steps = measure + np.linspace(-1, 1, top) * (top > 1)
            logits = np.arange(top + 1) * trait[:, None] - np.append(0, steps.cumsum())
            ratings[item] = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    table = pd.DataFrame({"item": list(ratings), "dimension": [item[0] for item in ratings]})
    return pd.DataFrame(ratings), table, traits
