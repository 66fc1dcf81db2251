"""Replications of the complete test, from any generating measures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ogive.arrays import Floats, Ints, ratio, totals
from ogive.rasch.persons import Measures
from ogive.rasch.reliability import Reliability, eap_reliability, separation, variance
from ogive.studies.reliability.complete_test import CompleteTest

CONQUEST = "EAP.conquest"
_PIECE_VALUES = 1 << 17
_DRAWN_VALUES = 1 << 22
_BIN_LOGITS = 0.5


def reliabilities(
    measures: Mapping[str, Measures], weights: Floats, prior_variance: float
) -> dict[str, Reliability]:
    """By each estimator at hand. ConQuest's form is var(EAP) over the model's variance."""
    found = {}
    if eap := measures.get("eap"):
        found["EAP"] = eap_reliability(eap, weights)
        found[CONQUEST] = Reliability(
            prior_variance, prior_variance - variance(eap.values, weights)
        )
    return found | {
        name.upper(): separation(measures[name], weights, "person")
        for name in ("mle", "wle")
        if name in measures
    }


@dataclass(frozen=True, eq=False)
class Projection:
    """estimates: a list for each, with an entry for each replication.

    recovery: by estimator and bin of the generating measure, in logits, over all replications.
    generating, raw: each person's in the first replication.
    """

    estimates: dict[str, list[Reliability]]
    recovery: pd.DataFrame
    generating: Floats
    raw: Ints


def project(
    test: CompleteTest,
    generate: Callable[[int, np.random.Generator], Floats],
    weights: Floats,
    replications: int,
    rng: np.random.Generator,
) -> Projection:
    estimates: dict[str, list[Reliability]] = {}
    tallies, first, size = [], None, max(_DRAWN_VALUES // len(weights), 1)
    for done in range(0, replications, size):
        drawn = generate(min(size, replications - done), rng)
        for generating in np.array_split(drawn, min(-(-drawn.size // _PIECE_VALUES), len(drawn))):
            raw = test.draw_raw_scores(generating.ravel(), rng).reshape(generating.shape)
            first = first or (generating[0], raw[0])
            for own, scores in zip(generating, raw, strict=True):
                for name, found in _one_replication(test, own, scores, weights).items():
                    estimates.setdefault(name, []).append(found)
            tallies += [_tally(test, name, generating, raw, weights) for name in ("wle", "eap")]
    assert first is not None
    return Projection(
        estimates, _recovery(pd.concat(tallies), weights.sum() * replications), *first
    )


def _one_replication(
    test: CompleteTest, generating: Floats, raw: Ints, weights: Floats
) -> dict[str, Reliability]:
    by_score = totals(raw, weights, len(test.scores))
    found = reliabilities(test.table, by_score, test.population.variance)
    deviations, recovered = (
        generating - weights @ generating / by_score.sum(),
        test.table["eap"].values,
    )
    spread, covariance = (
        (weights * deviations) @ deviations / by_score.sum(),
        (weights * deviations) @ recovered[raw] / by_score.sum(),
    )
    spread *= spread > 1e-20  # equal measures, but for rounding
    explained = float(ratio(covariance**2, variance(recovered, by_score, 0)))
    return found | {"r2": Reliability(spread, spread - explained)}


def _tally(
    test: CompleteTest, estimator: str, generating: Floats, raw: Ints, weights: Floats
) -> pd.DataFrame:
    table, bins = test.table[estimator], np.rint(generating / _BIN_LOGITS).astype(int).ravel()
    errors, reported, lowest = table.values[raw] - generating, table.errors[raw], bins.min()
    bins -= lowest
    terms: dict[str, Any] = {
        "weight": np.ones(raw.shape),
        "measure": generating,
        "bias": errors,
        "rmse": errors**2,
        "mean_se": reported,
        "coverage": np.abs(errors) <= 1.96 * reported,
    }
    sums = {name: totals(bins, (weights * own).ravel()) for name, own in terms.items()}
    return pd.DataFrame(
        {"estimator": estimator.upper(), "bin": lowest + np.arange(bins.max() + 1), **sums}
    )


def _recovery(tallies: pd.DataFrame, total: float) -> pd.DataFrame:
    sums = tallies.groupby(["estimator", "bin"]).sum().query("weight > 0")
    means = sums.div(sums["weight"], axis=0).assign(weight=sums["weight"] / total)
    return (
        means.assign(rmse=np.sqrt(means["rmse"]))
        .rename(columns={"weight": "share"})
        .reset_index()
        .drop(columns="bin")
    )
