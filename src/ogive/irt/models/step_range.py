"""The part of the scale that a bank's items cover."""

import numpy as np

from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Flags

# An item is flat if its slope is under this share of both 1 and the median slope.
_FLAT_SHARE = 0.5


def step_range(model: ItemModel, items: Flags) -> tuple[float, float]:
    """The lowest and the highest step of these items, in logits.

    Flat items are left out. Their steps may lie anywhere, and they tell little even there.
    """
    slopes = np.abs(model.slopes)
    telling = items & (slopes >= _FLAT_SHARE * min(float(np.median(slopes[items])), 1))
    steps = model.steps[model.categories.has_step & telling]
    return float(steps.min()), float(steps.max())
