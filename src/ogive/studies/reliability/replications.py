"""Simulated replications of the complete test, and the reliability and recovery they show."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ogive.irt.scoring.equations import Measures
from ogive.irt.scoring.separation import Reliability, eap_reliability, separation, variance
from ogive.numerics.arrays import Floats, ratio, totals
from ogive.numerics.workers import Workers
from ogive.studies.reliability.complete_test import CompleteTest, Sittings

CONQUEST = "EAP.conquest"
_PIECE_VALUES = 1 << 17
_DRAWN_VALUES = 1 << 22
_BIN_LOGITS = 0.5


def reliabilities(
    measures: Mapping[str, Measures], weights: Floats, prior_variance: float
) -> dict[str, Reliability]:
    """The reliability by each estimator at hand.

    ConQuest's form is var(EAP) over the model's variance.
    """
    by_estimator = {}
    if eap := measures.get("eap"):
        by_estimator["EAP"] = eap_reliability(eap, weights)
        unexplained = prior_variance - variance(eap.values, weights)
        by_estimator[CONQUEST] = Reliability(prior_variance, unexplained)
    for name in ("mle", "wle"):
        if name in measures:
            by_estimator[name.upper()] = separation(measures[name], weights, "person")
    return by_estimator


@dataclass(frozen=True, eq=False)
class Projection:
    """What the replications of the complete test show.

    Attributes:
        estimates: By name, a reliability for each replication.
        recovery: By estimator and bin of the generating measure, in logits, over all replications.
        generating, recovered: (persons,) the measures and the WLEs of the first replication.
    """

    estimates: dict[str, list[Reliability]]
    recovery: pd.DataFrame
    generating: Floats
    recovered: Measures


type Generate = Callable[[int, np.random.Generator], Floats]


class _Batch(NamedTuple):
    """The replications that one worker runs at a time."""

    seed: list[int]
    replications: int


class _BatchResult(NamedTuple):
    """What a batch gives towards a `Projection`.

    Attributes:
        estimates: Each replication's reliabilities, by name.
        tallies: The sums from which `recovery` is made.
        first: The generating measures and the WLEs of its first replication.
    """

    estimates: list[dict[str, Reliability]]
    tallies: pd.DataFrame
    first: tuple[Floats, Measures]


def project(
    test: CompleteTest,
    generate: Generate,
    *,
    weights: Floats,
    replications: int,
    seed: Sequence[int],
    workers: Workers,
) -> Projection:
    """Give the complete test, again and again, to persons whose measures `generate` draws."""
    size = max(_DRAWN_VALUES // len(weights), 1)
    batches = [
        _Batch([*seed, n], min(size, replications - done))
        for n, done in enumerate(range(0, replications, size))
    ]
    results = list(workers.map(partial(_run_batch, test, generate, weights), batches))
    replicated = [estimates for result in results for estimates in result.estimates]
    tallies = pd.concat([result.tallies for result in results])
    generating, recovered = results[0].first
    return Projection(
        estimates={name: [estimates[name] for estimates in replicated] for name in replicated[0]},
        recovery=_recovery(tallies, weights.sum() * replications),
        generating=generating,
        recovered=recovered,
    )


def _run_batch(
    test: CompleteTest, generate: Generate, weights: Floats, batch: _Batch
) -> _BatchResult:
    rng = np.random.default_rng(batch.seed)
    drawn = generate(batch.replications, rng)
    pieces = min(math.ceil(drawn.size / _PIECE_VALUES), len(drawn))
    estimates, tallies, first = [], [], None
    for generating in np.array_split(drawn, pieces):
        sittings = test.sit(generating, rng)
        if first is None:
            first = generating[0].copy(), sittings.replication(0).measures("wle")
        for number, measures in enumerate(generating):
            estimates.append(
                _one_replication(test, measures, sittings.replication(number), weights)
            )
        tallies += [_tally(sittings, name, generating, weights) for name in ("wle", "eap")]
    assert first is not None
    return _BatchResult(estimates, pd.concat(tallies), first)


def _one_replication(
    test: CompleteTest, generating: Floats, sittings: Sittings, weights: Floats
) -> dict[str, Reliability]:
    """Each estimator's reliability, and r2: the EAPs' squared correlation with the truth."""
    recovered = sittings.table["eap"].values
    by_row = totals(sittings.rows, weights, len(recovered))
    total = by_row.sum()
    deviations = generating - weights @ generating / total
    spread = (weights * deviations) @ deviations / total
    if spread <= 1e-20:  # equal measures, but for rounding
        spread = np.float64(0)
    covariance = (weights * deviations) @ recovered[sittings.rows] / total
    explained = float(ratio(covariance**2, variance(recovered, by_row, 0)))
    estimates = reliabilities(sittings.table, by_row, test.population.variance)
    return estimates | {"r2": Reliability(spread, spread - explained)}


def _tally(sittings: Sittings, estimator: str, generating: Floats, weights: Floats) -> pd.DataFrame:
    """The weighted sums of an estimator's errors, by bin of the generating measure."""
    recovered = sittings.measures(estimator)
    bins = np.rint(generating / _BIN_LOGITS).astype(int).ravel()
    errors, reported, lowest = recovered.values - generating, recovered.errors, bins.min()
    bins -= lowest
    terms: dict[str, Any] = {
        "weight": np.ones(generating.shape),
        "measure": generating,
        "bias": errors,
        "rmse": errors**2,
        "reported_se": reported,
        "coverage": np.abs(errors) <= 1.96 * reported,
    }
    sums = {name: totals(bins, (weights * term).ravel()) for name, term in terms.items()}
    return pd.DataFrame(
        {"estimator": estimator.upper(), "bin": lowest + np.arange(bins.max() + 1), **sums}
    )


def _recovery(tallies: pd.DataFrame, total: float) -> pd.DataFrame:
    """The means that the tallies give, with each bin's share of the `total` weight."""
    sums = tallies.groupby(["estimator", "bin"]).sum().query("weight > 0")
    means = sums.div(sums["weight"], axis=0).assign(weight=sums["weight"] / total)
    return (
        means.assign(rmse=np.sqrt(means["rmse"]))
        .rename(columns={"weight": "share"})
        .reset_index()
        .drop(columns="bin")
    )
