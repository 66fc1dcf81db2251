"""Impact: how many persons reach each level, by sitting and subgroup."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ogive.banks.reporting.measures import BAND_Z
from ogive.irt.reporting_scale import ReportingScale
from ogive.numerics.arrays import Floats

EVERYONE = "all"


@dataclass(frozen=True, kw_only=True)
class ScoredSitting:
    """The persons of one sitting who have a scale score.

    Attributes:
        groups: By field, each person's group.
        weights_are_counts: A row stands for that many persons, and is no sampled one.
    """

    name: str
    scores: Floats
    weights: Floats
    groups: Mapping[str, pd.Series]
    weights_are_counts: bool = False


def impact_table(scale: ReportingScale, sittings: Sequence[ScoredSitting]) -> pd.DataFrame:
    rows = []
    for sitting in sittings:
        everyone = pd.Series([EVERYONE] * len(sitting.scores))
        for field, groups in [(EVERYONE, everyone), *sitting.groups.items()]:
            for group, members in groups.groupby(groups).indices.items():
                scores, weights = sitting.scores[members], sitting.weights[members]
                heads = weights if sitting.weights_are_counts else np.ones(len(weights))
                place = {"sitting": sitting.name, "field": field, "group": group}
                rows += [place | row for row in _level_rows(scale, scores, weights, heads)]
    return pd.DataFrame(rows)


def _level_rows(
    scale: ReportingScale, scores: Floats, weights: Floats, heads: Floats
) -> Iterator[dict[str, object]]:
    persons = float(heads.sum())

    def mean_and_error(values: Floats) -> tuple[float, float]:
        """The error is by linearisation, for persons who are drawn independently."""
        mean = float(np.average(values, weights=weights))
        spread = float((weights**2 / heads * (values - mean) ** 2).sum() / weights.sum() ** 2)
        return mean, math.sqrt(spread * persons / (persons - 1)) if persons > 1 else math.nan

    levels, (mean, mean_se) = scale.level_numbers(scores), mean_and_error(scores)
    effective = float(weights.sum() ** 2 / (weights**2 / heads).sum())
    for number, level in enumerate(scale.levels):
        share, se = mean_and_error((levels == number).astype(float))
        above, above_se = mean_and_error((levels >= number).astype(float))
        low, high = _wilson(above, effective) if number else (1, 1)
        yield {
            "level": level.name,
            "persons": round(persons),
            "count": round(heads[levels == number].sum()),
            "share": share,
            "se": se,
            "at_or_above": above,
            "at_or_above_se": above_se,
            "at_or_above_low": low,
            "at_or_above_high": high,
            "mean": mean,
            "mean_se": mean_se,
        }


def _wilson(share: float, persons: float) -> tuple[float, float]:
    """An interval that still has a width where everyone in a small group passed."""
    pull = BAND_Z**2 / persons
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + reach) / (1 + pull) for reach in (-half, half))
    return max(low, 0), min(high, 1)
