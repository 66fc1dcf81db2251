"""Distinct response patterns, and their posteriors over the classes, a block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ogive.arrays import Floats, add_up, totals
from ogive.data.matrix import ScoreMatrix
from ogive.threads import in_threads
from ogive.workers import Workers

_Outcome = TypeVar("_Outcome")

# Chances stay this far from 0 and 1, so that no answer is impossible.
EDGE = 1e-6
_BLOCK_VALUES = 1 << 17
_LEAST_BLOCK = 64
# Smaller posteriors are raised to this log, which keeps slow subnormal numbers out.
_LEAST_LOG = -40
_THREADED_VALUES = 1_500_000


@dataclass(frozen=True, eq=False)
class Posterior:
    """One block. odds / totals is the posterior, (classes, patterns)."""

    span: slice
    features: NDArray[Any]
    odds: NDArray[Any]
    totals: NDArray[Any]
    log_likelihoods: Floats
    weights: Floats
    answered: NDArray[Any]


Work = Callable[[Posterior], tuple[Any, ...]]


@dataclass(frozen=True, eq=False)
class Expected:
    """Expected counts: right and seen are (items, classes), persons is (classes,)."""

    log_likelihood: float
    right: Floats
    seen: Floats
    persons: Floats


class Answers(ABC):
    """What the estimation needs of the responses. persons: their summed weight."""

    n_items: int
    persons: float

    @abstractmethod
    def total(self, chances: Floats, prior: Floats, work: Work, precision: type) -> tuple[Any, ...]:
        """The sum of the work on every block."""

    def expect(self, chances: Floats, prior: Floats, precision: type = float) -> Expected:
        return Expected(*self.total(chances, prior, partial(_expected, self.n_items), precision))


def _expected(n_items: int, block: Posterior) -> tuple[float, Floats, Floats, Floats]:
    weighted = block.features * (block.weights / block.totals).astype(block.odds.dtype)
    sums = (weighted @ block.odds.T).astype(float)
    seen = sums[n_items:-1] if len(sums) > n_items + 1 else sums[-1:].repeat(n_items, axis=0)
    return float((block.weights * block.log_likelihoods).sum()), sums[:n_items], seen, sums[-1]


class Patterns(Answers):
    """features: (rows, patterns) right answers; then answers, if any are missing; then ones."""

    def __init__(self, matrix: ScoreMatrix, weights: Floats | None = None) -> None:
        self.n_items, self.complete = matrix.n_items, matrix.is_complete
        self.of_person = matrix.number_rows(2 * matrix.items + matrix.scores, 2 * matrix.n_items)
        member = np.empty(self.of_person.max() + 1, np.intp)
        member[self.of_person] = np.arange(matrix.n_persons)
        self.weights = totals(
            self.of_person, np.where(matrix.lengths > 0, 1.0 if weights is None else weights, 0.0)
        )
        self.persons = float(self.weights.sum())
        parts: list[NDArray[Any]]
        if self.complete:
            parts = [matrix.scores_of(member).reshape(len(member), -1)]
        else:
            parts = list(matrix.take(member).to_dense())
        self.features = np.vstack(
            [*(part.T.astype(np.uint8) for part in parts), np.ones(len(member), np.uint8)]
        )

    def __len__(self) -> int:
        return len(self.weights)

    def answered(self, features: NDArray[Any]) -> NDArray[Any]:
        """(items, patterns), or one row that stands for every item."""
        return features[-1:] if self.complete else features[self.n_items : -1]

    def coefficients(self, chances: Floats, log_prior: Floats | float) -> Floats:
        """(classes, rows): times the features, they give the log of likelihood times prior."""
        failing = np.log1p(-chances)
        rest = (
            [failing.sum(axis=0) + log_prior]
            if self.complete
            else [failing, 0 * failing[0] + log_prior]
        )
        return np.vstack([np.log(chances) - failing, *rest]).T

    def each_block(
        self,
        chances: Floats,
        prior: Floats,
        work: Callable[[Posterior], _Outcome],
        precision: type = float,
    ) -> Iterator[_Outcome]:
        """chances: (items, classes). prior: (classes,)."""
        coefficients: NDArray[Any] = np.ascontiguousarray(
            self.coefficients(chances, np.log(np.maximum(prior, 1e-300))), precision
        )
        width = max(_BLOCK_VALUES // max(coefficients.shape), _LEAST_BLOCK)

        def run(first: int) -> _Outcome:
            span = slice(first, first + width)
            features: NDArray[Any] = self.features[:, span].astype(precision)
            logs = coefficients @ features
            largest = logs.max(axis=0)
            logs -= largest
            odds = np.exp(logs.clip(_LEAST_LOG, 0, out=logs), out=logs)
            sums = odds.sum(axis=0)
            levels = np.log(sums, dtype=float) + largest
            return work(
                Posterior(
                    span, features, odds, sums, levels, self.weights[span], self.answered(features)
                )
            )

        firsts = range(0, len(self), width)
        return (
            in_threads(run, firsts)
            if len(self) * len(prior) > _THREADED_VALUES
            else map(run, firsts)
        )

    def total(self, chances: Floats, prior: Floats, work: Work, precision: type) -> tuple[Any, ...]:
        return add_up(self.each_block(chances, prior, work, precision))

    def packed(self) -> Self:
        """At a bit an answer, to be kept."""
        other = copy(self)
        other.features, other.of_person = np.packbits(self.features, axis=1), np.empty(0, np.intp)
        return other

    def unpacked(self, scale: float) -> Self:
        other = copy(self)
        other.features = np.unpackbits(self.features, axis=1, count=len(self))
        other.weights = scale * self.weights
        return other


class KeptPatterns(Answers):
    """They stay with the workers. A piece lists tuples that each begin with packed patterns."""

    def __init__(
        self, workers: Workers, pieces: Sequence[Any], n_items: int, weight: float, scale: float
    ) -> None:
        self.workers, self.pieces, self.scale = workers, pieces, scale
        self.n_items, self.persons = n_items, float(weight * scale)

    def total(self, chances: Floats, prior: Floats, work: Work, precision: type) -> tuple[Any, ...]:
        scale = self.scale

        def on(piece: Sequence[tuple[Patterns, ...]]) -> list[tuple[Any, ...]]:
            return [own[0].unpacked(scale).total(chances, prior, work, precision) for own in piece]

        return add_up(
            tuple(map(copy, own)) for part in self.workers.map(on, self.pieces) for own in part
        )
