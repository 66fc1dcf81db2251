"""Banks of items with slopes for a study."""

import numpy as np

from ogive.irt.bank import Bank, BankItem, Population
from ogive.irt.models.table import MODELS

LOG_SLOPE_SD = 0.3
GUESSES = (0.1, 0.3)
# Of an item that is not right or wrong: how many categories, and how far apart its steps are.
CATEGORIES, GAPS = 5, (0.4, 1.0)


def make_sloped_bank(rng: np.random.Generator, items: int, model: str, slope: float) -> Bank:
    """A bank for a standard normal population, whose items' locations are standard normal too.

    slope: the median of the slopes, which are lognormal.
    """
    # All are drawn under every model, so that banks of one seed differ only in the factor.
    locations, slopes = rng.normal(size=items), slope * rng.lognormal(0, LOG_SLOPE_SD, items)
    guesses = rng.uniform(*GUESSES, items)
    offsets = rng.uniform(*GAPS, (items, CATEGORIES - 1)).cumsum(axis=1)
    if not MODELS[model].has("guess"):
        guesses[:] = 0
    if MODELS[model].for_more_categories:
        offsets = offsets[:, :1]
    steps = locations[:, None] + offsets - offsets.mean(axis=1, keepdims=True)
    top = steps.shape[1]
    entries = (
        BankItem(
            name=f"item{j + 1}",
            categories=tuple(range(top + 1)),
            steps=tuple(steps[j].tolist()),
            codes=(0, top),
            model=model,
            shapes=(float(slopes[j]), float(guesses[j])),
        )
        for j in range(items)
    )
    return Bank(tuple(entries), Population())
