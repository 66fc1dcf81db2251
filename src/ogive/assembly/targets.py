"""Where forms are to be precise, from what a user typed."""

from collections.abc import Iterable

import numpy as np

from ogive.core.advice import option
from ogive.core.errors import InputError, listing
from ogive.core.options.values import Cuts
from ogive.data.naming import match_names, split_patterns
from ogive.irt.bank import Bank

POPULATION = "population"
_MOST_TARGETS = 20
# Further than this many logits from every step, a target is surely in other units.
_REACH = 3


def target_cuts(target: Cuts | None, bank: Bank) -> list[float]:
    """The cuts to aim at, rising and in logits. There are none for the population."""
    levels = _level_cuts(bank)
    if target is None:
        return sorted(levels.values())
    if isinstance(target, str):
        texts = split_patterns(target, list(levels))
    else:
        texts = list(map(str, target)) if isinstance(target, Iterable) else [str(target)]
    if [text.casefold() for text in texts] == [POPULATION]:
        return []
    if not 0 < len(texts) <= _MOST_TARGETS:
        raise InputError(f"{option('target')} takes 1 to {_MOST_TARGETS} places on the scale.")
    named = match_names(texts, list(levels))
    return sorted({levels[named[t]] if t in named else _logit(t, bank) for t in texts})


def _level_cuts(bank: Bank) -> dict[str, float]:
    """Where each level but the bottom one begins, in logits."""
    if bank.reporting is None:
        return {}
    names = [level.name for level in bank.reporting.levels if level.lowest is not None]
    return dict(zip(names, bank.reporting.cuts, strict=True))


def _logit(text: str, bank: Bank) -> float:
    model = bank.model
    steps = model.steps[model.categories.has_step & bank.for_everyone]
    try:
        logit = bank.units.logit(float(text))
    except ValueError:
        logit = np.nan
    if steps.min() - _REACH <= logit <= steps.max() + _REACH:
        return logit
    low, high = sorted(bank.units.measure(np.array([steps.min(), steps.max()])))
    levels = f", the levels {listing(_level_cuts(bank))}" if _level_cuts(bank) else ""
    raise InputError(
        f"{option('target')} takes measures in the bank's units (not raw or scale scores){levels}, "
        f"or {POPULATION} alone. {text!r} is not that: the items lie from {low:.4g} to {high:.4g}."
    )
