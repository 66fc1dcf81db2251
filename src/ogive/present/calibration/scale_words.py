"""Words on the model and the scale that differ between Rasch items and items with slopes."""

from collections import Counter
from itertools import compress

import pandas as pd

from ogive.core.errors import counted
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.models.table import MODELS


def model_words(result: Estimates) -> str:
    """The model's name; in a mixed test, each model's with its number of items."""
    fit = result.view
    counts = Counter(compress(fit.item_models, fit.categories.active))
    if fit.model.is_rasch:
        return result.model_name
    if len(counts) == 1:
        return MODELS[next(iter(counts))].title
    parts = [f"{MODELS[name].title} ({counted(n, 'item')})" for name, n in counts.most_common()]
    return f"{', the '.join(parts[:-1])} and the {parts[-1]}"


def quoted_estimator(result: Estimates) -> str:
    """Whose reliability to quote. With slopes, a few WLEs' huge errors would swamp the rest."""
    return "WLE" if result.item_model.is_rasch else "EAP"


def offset_words(result: Estimates, figures: pd.Series, digits: int) -> str:
    """Such as "0.4 logits above". figures: those of `targeting`, by name."""
    offset, unit = figures["offset_logits"], "logits"
    if not result.item_model.is_rasch:  # each item has logits of its own
        offset, unit = offset * abs(result.bank.units.unit) / figures["person_sd"], "SD"
    return f"{abs(offset):.{digits}f} {unit} {'above' if offset > 0 else 'below'}"
