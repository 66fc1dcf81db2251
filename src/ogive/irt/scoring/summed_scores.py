"""The chance of each summed score at each measure, by Lord and Wingersky's (1984) recursion."""

import numpy as np

from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats, Ints


def with_item(sums: Floats, chances: Floats) -> Floats:
    """The chances (summed scores, nodes) once an item with `chances` (its scores, nodes) joins."""
    longer = np.zeros((len(sums) + len(chances) - 1, *sums.shape[1:]))
    for score, chance in enumerate(chances):
        longer[score : score + len(sums)] += sums * chance
    return longer


def summed_score_chances(model: ItemModel, nodes: Floats, items: Ints | None = None) -> Floats:
    """(summed scores from 0, nodes) on these items, or else on all the active ones.

    A sum that unused categories rule out has a chance of 0.
    """
    if items is None:
        items = np.flatnonzero(model.categories.active)
    chances = model.chances(items[:, None], nodes)
    sums = np.ones((1, len(nodes)))
    for position, top in enumerate(model.categories.top[items].tolist()):
        sums = with_item(sums, chances[: top + 1, position])
    return sums
