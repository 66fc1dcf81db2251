"""The measures that scale scores rest on. They use no prior, so no population or group moves them.

Under a Rasch model, or by pattern, that is the WLE. With slopes and by raw score, it is the measure
at which that raw score is expected.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Bank, as_populations
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.models.categories import central_moments
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.normal import Priors
from ogive.irt.scoring.measuring import on_bank
from ogive.irt.scoring.person_measures import measure_groups
from ogive.numerics.arrays import Floats, Ints

BAND_Z = float(ndtri(0.975))
# The same for every bank, so that a form's table stays as it is while the bank grows.
_GRID = np.linspace(-12, 12, 1201)
# How far inside the scores that can be expected an extreme one is moved.
_INWARD = 0.3
_FORMS_AT_ONCE = 256


@dataclass(frozen=True)
class Banded:
    """Measures in logits, with their errors and the ends of their 95% bands."""

    values: Floats
    errors: Floats
    low: Floats
    high: Floats

    @classmethod
    def symmetric(cls, values: Floats, errors: Floats) -> Self:
        return cls(values, errors, values - BAND_Z * errors, values + BAND_Z * errors)


def uses_test_curve(bank: Bank) -> bool:
    return not bank.is_rasch and (bank.reporting is None or bank.reporting.basis == "raw-score")


def counted_scores(data: Responses, bank: Bank) -> ScoreMatrix:
    """Scores from 0 on the items that count, numbered as in the bank."""
    data, scored, _, _ = on_bank(data, bank)
    coded = scored.scoring.renumber(data.positions_in(bank.names), len(bank.items))
    return bank.model.categories.recode(coded)


def persons_by_form(scores: ScoreMatrix) -> list[Ints]:
    """The persons who had the same items, in order of appearance, without those who had none."""
    order: Ints = np.flatnonzero(scores.lengths)
    order = order[np.argsort(scores.forms[order], kind="stable")]
    forms = np.split(order, np.flatnonzero(np.diff(scores.forms[order])) + 1)
    return sorted((form for form in forms if len(form)), key=lambda form: int(form[0]))


def reported_measures(bank: Bank, scores: ScoreMatrix) -> Banded:
    """Each person's, from their `counted_scores`; NaN for one who has none."""
    if uses_test_curve(bank):
        return by_test_curve(bank.model, scores)
    groups = ScoreGroups(scores, bank.model.categories)
    unused = Priors.alike(as_populations([bank.known_population]).as_priors(), len(groups))
    wle = measure_groups(bank.model, groups, unused)["wle"]
    return Banded.symmetric(groups.for_persons(wle.values), groups.for_persons(wle.errors))


def by_test_curve(model: ItemModel, scores: ScoreMatrix) -> Banded:
    """The measure at which each person's raw score is expected on the items that they had."""
    found = np.full((4, scores.n_persons), np.nan)
    means, variances = _item_curves(model)
    forms = persons_by_form(scores)
    for start in range(0, len(forms), _FORMS_AT_ONCE):
        some = forms[start : start + _FORMS_AT_ONCE]
        firsts = scores.take(np.array([persons[0] for persons in some]))
        had = firsts.as_sparse(np.ones(len(firsts.items)))
        for persons, expected, variance in zip(some, had @ means, had @ variances, strict=True):
            found[:, persons] = _read_off(expected, variance, scores.raw_scores[persons])
    return Banded(*found)


def raw_score_measures(model: ItemModel, form: Ints, raw: Ints) -> Banded:
    """The same for raw scores from 0 on one form."""
    means, variances = _item_curves(model.take(form))
    return Banded(*_read_off(means.sum(axis=0), variances.sum(axis=0), raw))


def _item_curves(model: ItemModel) -> tuple[Floats, Floats]:
    """(items, grid): the mean and the variance of each item's score."""
    mean, variance = central_moments(model.chances(model.every_item[:, None], _GRID), 2)
    return mean, variance


def _read_off(expected: Floats, variance: Floats, raw: Ints) -> Floats:
    """(4, raw scores): the fields of `Banded`, from one form's curves.

    Scores that guessing alone would give share the lowest measure. A band holds the measures at
    which the raw score is no surprise, and so it stays useful where the curve is flat.
    """
    rising = np.maximum.accumulate(expected)
    inward = min(_INWARD, (rising[-1] - rising[0]) / 2)
    ends = rising[0] + inward, rising[-1] - inward
    targets = np.append(ends, np.clip(raw, *ends))
    sds = np.sqrt(variance.clip(0))
    values = np.interp(targets, rising, _GRID)
    gradients = np.interp(values, _GRID, np.gradient(rising, _GRID))
    errors = np.interp(values, _GRID, sds) / np.where(gradients > 0, gradients, np.nan)
    low = np.interp(targets, np.maximum.accumulate(rising + BAND_Z * sds), _GRID)
    high = np.interp(targets, np.minimum.accumulate((rising - BAND_Z * sds)[::-1])[::-1], _GRID)
    # An extreme score is no surprise however far out, so its band ends as a symmetric one would.
    low = np.fmax(low, values[0] - BAND_Z * errors[0])
    high = np.fmin(high, values[1] + BAND_Z * errors[1])
    return np.array([values, errors, low, high])[:, 2:]
