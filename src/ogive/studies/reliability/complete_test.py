"""The test that nobody sat: every item of a bank, for everyone.

With the items, the mean and the variance all anchored, refitting a complete response matrix
estimates nothing but the persons. Under a Rasch model those follow from the raw score, so a
replication needs only raw scores, and one score table serves them all. With slopes, every answer
is drawn and every pattern measured.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from ogive.core.errors import InputError
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Bank, Population, as_populations
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.generation import draw_scores
from ogive.irt.population.normal import FIRST_REACH, Priors
from ogive.irt.population.plausible_values import search_rows
from ogive.irt.scoring.equations import Measures
from ogive.irt.scoring.person_measures import measure_groups
from ogive.irt.scoring.roots import TINY
from ogive.irt.scoring.score_table import whole_test_curves, whole_test_groups
from ogive.numerics.arrays import Floats, Ints, normalised

MOST_POINTS = 10_000
_PIECE_RESPONSES = 1 << 21


@dataclass(frozen=True, eq=False)
class Sittings:
    """What persons got on the complete test.

    Attributes:
        table: Each estimator's measures, a row for each raw score or pattern.
        rows: Each person's row of the table.
    """

    table: dict[str, Measures]
    rows: Ints

    def measures(self, estimator: str) -> Measures:
        """Each person's, in the shape of `rows`."""
        by_row = self.table[estimator]
        return Measures(by_row.values[self.rows], by_row.errors[self.rows])

    def replication(self, number: int) -> Sittings:
        """One row of `rows`, with a table that is no longer than it."""
        rows = self.rows[number].copy()
        if len(self.table["eap"].values) <= len(rows):
            return Sittings(self.table, rows)
        table = {name: Sittings(self.table, rows).measures(name) for name in self.table}
        return Sittings(table, np.arange(len(rows)))


class CompleteTest:
    """Every item of a bank as one test. Its items must all measure, and it needs a population."""

    def __init__(self, bank: Bank) -> None:
        self.model, self.population = bank.model, bank.known_population
        self.maximum = int(self.model.categories.top.sum())
        if self.maximum > MOST_POINTS:
            raise InputError(
                f"its items add up to {self.maximum:,} score points, over the limit of "
                f"{MOST_POINTS:,} for one test."
            )
        self.scores = np.arange(self.maximum + 1)

    def sit(self, measures: Floats, rng: np.random.Generator) -> Sittings:
        """Give the test to persons with these measures, (replications, persons)."""
        if self.model.is_rasch:
            raw = self.draw_raw_scores(measures.ravel(), rng)
            return Sittings(self.table, raw.reshape(measures.shape))
        size = max(_PIECE_RESPONSES // len(self.model.every_item), 1)
        pieces = np.split(measures.ravel(), range(size, measures.size, size))
        parts = [self._measure_patterns(piece, rng) for piece in pieces]
        table = {name: Measures.joined(p.measures(name) for p in parts) for name in parts[0].table}
        return Sittings(table, np.arange(measures.size).reshape(measures.shape))

    def _measure_patterns(self, measures: Floats, rng: np.random.Generator) -> Sittings:
        cells = ScoreMatrix.complete(
            np.zeros((len(measures), len(self.model.every_item)), np.int16)
        )
        groups = ScoreGroups(draw_scores(self.model, cells, measures, rng), self.model.categories)
        return Sittings(self._measured(groups), groups.of_person)

    def _measured(self, groups: ScoreGroups) -> dict[str, Measures]:
        priors = Priors.alike(as_populations([self.population]), len(groups))
        return measure_groups(self.model, groups, priors)

    @cached_property
    def table(self) -> dict[str, Measures]:
        """Each estimator's measure for every raw score, under a Rasch model."""
        groups = whole_test_groups(self.model)
        return {
            estimator: Measures(
                np.interp(self.scores, groups.raw, measures.values),
                np.interp(self.scores, groups.raw, measures.errors),
            )
            for estimator, measures in self._measured(groups).items()
        }

    def information(self, measures: Floats) -> Floats:
        return np.asarray(whole_test_curves(self.model, measures)[1])

    def analytic(self, measures: Floats, weights: Floats) -> tuple[float, float]:
        """The population's variance, and the mean of 1 / information over these measures."""
        error_variance = np.average(1 / self.information(measures).clip(TINY), weights=weights)
        return self.population.variance, float(error_variance)

    def normal_nodes(self, variance: float) -> tuple[Floats, Floats]:
        """Nodes and weights for a normal population of this variance.

        They reach far, since 1 / information grows exponentially, which moves its mass outward.
        """
        peaks, normal = self.model.peak_information, as_populations([Population(0, variance)])
        spacing = min(float(normal.spacing(peaks.sum(), peaks.max())), variance**0.5 / 2)
        # The rate is that of the item whose information fades last. Guessing doubles an item's.
        rate = float((np.abs(self.model.slopes) * np.where(self.model.guesses > 0, 2, 1)).min())
        half = np.arange(0, FIRST_REACH * variance**0.5 + min(rate * variance, 30), spacing)
        offsets = np.append(-half[:0:-1], half)
        return self.population.mean + offsets, normalised(-(offsets[None] ** 2) / (2 * variance))[0]

    @cached_property
    def _log_weights(self) -> Floats:
        """The log of each raw score's elementary symmetric function.

        P(raw score r | measure) is proportional to the exponential of these plus r * measure.
        """
        logs = np.zeros(1)
        for cumulative, top in zip(self.model.cumulative.T, self.model.categories.top, strict=True):
            longer = np.full(len(logs) + top, -np.inf)
            for score in np.flatnonzero(np.isfinite(cumulative)):
                part = longer[score : score + len(logs)]
                np.logaddexp(part, logs - cumulative[score], out=part)
            logs = longer
        return logs

    def draw_raw_scores(self, measures: Floats, rng: np.random.Generator) -> Ints:
        """Draw a raw score for each measure, exactly as if every item were answered.

        The cost does not grow with the items. Between two nodes the distribution is the geometric
        mean of theirs. The arithmetic mean lies just above that, and so serves as the envelope for
        rejection sampling.
        """
        step = 0.4 / np.sqrt(self.model.peak_information.sum())
        numbers = np.floor(measures / step).astype(int)
        beyond, first = measures / step - numbers, numbers.min()
        logs = self._log_weights + np.outer(np.arange(first, numbers.max() + 2) * step, self.scores)
        gaps, cumulative = np.diff(logsumexp(logs, axis=1)), normalised(logs).cumsum(axis=1)
        cumulative /= cumulative[:, -1:]
        raw = np.empty(len(measures), np.intp)
        left, lower = np.arange(len(measures)), numbers - first
        while len(left):
            which, quantile, trial = rng.random((3, len(left)))
            raw[left] = drawn = search_rows(cumulative, lower + (which < beyond), quantile)
            odds = drawn * step - gaps[lower]
            refused = trial * (1 + beyond * np.expm1(odds)) > np.exp(beyond * odds)
            left, lower, beyond = left[refused], lower[refused], beyond[refused]
        return raw
