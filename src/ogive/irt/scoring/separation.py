"""Reliability and separation. A figure that is undefined or negative carries its reason."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ogive.core.errors import counted
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Units
from ogive.irt.scoring.equations import Measures
from ogive.numerics.arrays import Flags, Floats, ratio

_NO_VARIANCE = 1e-14


@dataclass(frozen=True)
class Reliability:
    """The share of the measures' variance that is not error.

    value = 1 - error_variance / observed_variance
    """

    observed_variance: float = np.nan
    error_variance: float = np.nan
    note: str = ""

    @property
    def value(self) -> float:
        return (
            1 - self.error_variance / self.observed_variance
            if self.observed_variance > 0
            else np.nan
        )


def variance(values: Floats, weights: Floats, lost_freedom: int = 1) -> float:
    """With divisor n - lost_freedom, where n is the summed weight."""
    total = float(weights.sum())
    squares = float(weights @ (values - weights @ values / total) ** 2)
    return squares / (total - lost_freedom) if total > lost_freedom else np.nan


def separation(
    measures: Measures, weights: Floats, what: str, lost_freedom: int = 1
) -> Reliability:
    if weights.sum() < 2:
        return Reliability(note=f"Undefined: there are fewer than two {what}s.")
    observed = variance(measures.values, weights, lost_freedom)
    error = float(weights @ measures.errors**2 / weights.sum())
    if observed < _NO_VARIANCE:
        return Reliability(
            0.0, error, f"Undefined: every {what} has the same raw score and measure."
        )
    if error > observed:
        cause = f"the {what}s differ less than measurement error alone would make them"
        return Reliability(observed, error, f"Negative, because {cause}.")
    return Reliability(observed, error)


def eap_reliability(measures: Measures, weights: Floats) -> Reliability:
    """EAPs are shrunken: their variance is the true part alone."""
    found = separation(measures, weights, "person", 0)
    if found.observed_variance > 0:
        return Reliability(found.observed_variance + found.error_variance, found.error_variance)
    return found


def person_reliabilities(
    weights: Floats, extreme: Flags, measures: Mapping[str, Measures]
) -> dict[str, Reliability]:
    held = measures["mle"].held
    inner = weights * ~(extreme if held is None else held)
    return {
        "WLE": separation(measures["wle"], weights, "person"),
        "MLE": separation(measures["mle"], weights, "person"),
        "MLE non-extreme": separation(measures["mle"], inner, "non-extreme person", 0),
        "EAP": eap_reliability(measures["eap"], weights),
    }


def alpha(matrix: ScoreMatrix, weights: Floats | None) -> Reliability:
    """Cronbach's alpha, over the persons who answered every item."""
    n_items = int(matrix.answered_items.sum())
    complete = np.flatnonzero(matrix.lengths == n_items)
    counted_in, answering = matrix.heads[complete].sum(), matrix.heads @ (matrix.lengths > 0)
    if n_items < 2:
        return Reliability(note="Undefined: there is only one item.")
    if counted_in < max(2, answering / 2):
        return Reliability(
            note="Undefined: it needs complete responses, and most persons lack some."
        )
    if len(complete) < matrix.n_persons:
        matrix, weights = matrix.take(complete), None if weights is None else weights[complete]
    counts = (
        matrix.code_counts if weights is None else matrix.count_codes(matrix.code_range, weights)
    )
    weights = np.ones(len(complete)) if weights is None else weights
    total = variance(matrix.raw_scores.astype(float), weights, 0) if weights.any() else 0
    if total < _NO_VARIANCE:
        return Reliability(0.0, np.nan, "Undefined: every person has the same raw score.")
    shares, codes = counts / weights.sum(), np.arange(counts.shape[1])
    of_items = float((shares @ codes**2 - (shares @ codes) ** 2).sum())
    value = n_items / (n_items - 1) * (1 - of_items / total)
    notes = []
    if value < 0:
        notes.append("Negative, because the items correlate negatively on average.")
    if counted_in < answering:
        notes.append(f"From the {counted(counted_in, 'person')} who answered every item.")
    return Reliability(total, total * (1 - value), " ".join(notes))


def reliability_table(rows: Mapping[str, Reliability], units: Units) -> pd.DataFrame:
    values = np.array([row.value for row in rows.values()])
    spread = np.sqrt(ratio(values.clip(0), 1 - values))
    squared_unit = np.array([1 if name == "alpha" else units.unit**2 for name in rows])
    return pd.DataFrame(
        {
            "estimate": list(rows),
            "value": values,
            "separation": spread,
            "strata": (4 * spread + 1) / 3,
            "observed_variance": squared_unit * [row.observed_variance for row in rows.values()],
            "error_variance": squared_unit * [row.error_variance for row in rows.values()],
            "note": [row.note for row in rows.values()],
        }
    )
