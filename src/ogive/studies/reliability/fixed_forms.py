"""The EAP reliability of fixed forms: exact for Rasch items, and simulated for any others."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import override

import numpy as np
from scipy import fft

from ogive.adaptive.scale_states import ScaleStates
from ogive.adaptive.simulation.examinees import Examinees
from ogive.irt.bank import Bank, as_populations
from ogive.irt.scoring.summed_scores import summed_score_chances, with_item
from ogive.numerics.arrays import Floats, Ints, first_best, normalised

_REACH = 5.5
_LEAST_CHANCE = 1e-300


class Forms(ABC):
    """Forms of up to `longest` of a bank's items, for its population.

    Attributes:
        chances: (scores, items, nodes).
        weights, deviations: (nodes,) the population's, and the distances from its mean.
    """

    def __init__(self, bank: Bank, longest: int) -> None:
        self.model, self.population = bank.model, bank.known_population
        peaks = np.sort(self.model.peak_information)[-longest:]
        nodes, self.weights = self._grid(peaks)
        self.chances = self.model.chances(self.model.every_item[:, None], nodes)
        self.deviations = nodes - self.population.mean

    def _grid(self, peaks: Floats, copies: int = 1) -> tuple[Floats, Floats]:
        """Nodes fine enough for items with this peak information, and the population's weights."""
        normal = as_populations([self.population])
        nodes = normal.nodes(float(normal.spacing(copies * peaks.sum(), peaks.max())), _REACH)
        return nodes, normalised(normal.log_weights(nodes))[0]

    @abstractmethod
    def growing(self, orders: Ints) -> Iterator[Floats]:
        """For each length in turn, the reliabilities of forms whose items are (forms, longest)."""

    @abstractmethod
    def best(self, first: Sequence[int] = ()) -> Iterator[tuple[int, float]]:
        """The item that adds most, and the reliability with it; again and again.

        Args:
            first: Items that are all taken before any other.
        """

    @abstractmethod
    def of_copies(self, form: Sequence[int], copies: int) -> float:
        """The reliability of a form in which each item has so many like it."""


def _best_left(merits: Floats, form: list[int], first: Sequence[int]) -> int:
    """Add to the form the best item that it lacks: one of `first`, while any is left."""
    merits[form] = -np.inf
    if len(form) < len(first):
        merits[np.setdiff1d(np.arange(len(merits)), first)] = -np.inf
    form.append(int(first_best(merits[None])[0]))
    return form[-1]


class RawScoreForms(Forms):
    """Forms of Rasch items, from the distribution of the raw score at each measure."""

    def _explained(self, sums: Floats) -> Floats:
        """var(EAP) over the population's variance.

        sums: (2, ..., raw scores) each score's chance, and that times its EAP's deviation.
        """
        squares = sums[1] ** 2 / np.maximum(sums[0], _LEAST_CHANCE)
        return np.asarray(squares.sum(axis=-1) / self.population.variance)

    @property
    def _moments(self) -> Floats:
        return np.array([self.weights, self.weights * self.deviations])

    @override
    def growing(self, orders: Ints) -> Iterator[Floats]:
        top, distribution = self.model.categories.top, np.ones((1, len(orders), len(self.weights)))
        for items in orders.T:
            distribution = with_item(distribution, self.chances[: top[items].max() + 1, items])
            yield self._explained((distribution @ self._moments.T).T)

    @override
    def best(self, first: Sequence[int] = ()) -> Iterator[tuple[int, float]]:
        top, distribution = self.model.categories.top, np.ones((1, len(self.weights)))
        form: list[int] = []
        while len(form) < len(top):
            sums = np.zeros((2, len(top), len(distribution) + len(self.chances) - 1))
            weighted = (distribution * self._moments[:, None]).transpose(0, 2, 1)
            for score, chance in enumerate(self.chances):
                sums[:, :, score : score + len(distribution)] += chance @ weighted
            with_each_item = self._explained(sums)
            item = _best_left(with_each_item, form, first)
            yield item, with_each_item[item]
            distribution = with_item(distribution, self.chances[: top[item] + 1, item])

    @override
    def of_copies(self, form: Sequence[int], copies: int) -> float:
        nodes, weights = self._grid(self.model.peak_information[form], copies)
        distribution = summed_score_chances(self.model, nodes, np.array(form))
        size = fft.next_fast_len(copies * (len(distribution) - 1) + 1, real=True)
        longer = fft.irfft(fft.rfft(distribution.T, size) ** copies, size).clip(0)
        moments = np.array([weights, weights * (nodes - self.population.mean)])
        return float(self._explained(moments @ longer))


class PatternForms(Forms):
    """Forms of any items, from the mean posterior variance of simulated examinees.

    With slopes, a pattern of answers tells more than its sum. An examinee answers an item alike in
    every form and in an adaptive test, so the designs differ far less by chance than each does.
    """

    def __init__(self, states: ScaleStates, examinees: Examinees) -> None:
        super().__init__(states.bank, states.design.longest)
        self._states, self._examinees = states, examinees
        self._answers: dict[int, Ints] = {}

    def _prior(self) -> Floats:
        return np.tile(self.weights, (len(self._examinees), 1))

    def _answer(self, posteriors: Floats, item: int) -> float:
        """Update the posteriors (examinees, nodes) by the item, and give the reliability then."""
        if item not in self._answers:
            everyone = np.arange(len(self._examinees))
            given = np.full(len(everyone), item)
            self._answers[item] = self._examinees.answers(self._states, everyone, given)
        posteriors *= self.chances[self._answers[item], item]
        posteriors /= posteriors.sum(axis=1, keepdims=True)
        # Subnormal numbers would slow every later product.
        np.maximum(posteriors, 1e-100, out=posteriors)
        return self._reliability(posteriors, self.deviations)

    def _reliability(self, posteriors: Floats, deviations: Floats) -> float:
        variances = posteriors @ deviations**2 - (posteriors @ deviations) ** 2
        return float(1 - variances.mean() / self.population.variance)

    @override
    def growing(self, orders: Ints) -> Iterator[Floats]:
        posteriors = [self._prior() for _ in orders]
        for items in orders.T:
            yield np.array(list(map(self._answer, posteriors, items.tolist(), strict=True)))

    @override
    def best(self, first: Sequence[int] = ()) -> Iterator[tuple[int, float]]:
        posteriors, n_items = self._prior(), len(self.model.every_item)
        form: list[int] = []
        while len(form) < n_items:
            # The mean square of the EAPs, over every answer that each item could get.
            squares, weighted = np.zeros(n_items), posteriors * self.deviations
            for chance in self.chances:
                predicted = np.maximum(posteriors @ chance.T, _LEAST_CHANCE)
                squares += ((weighted @ chance.T) ** 2 / predicted).mean(axis=0)
            item = _best_left(squares, form, first)
            yield item, self._answer(posteriors, item)

    @override
    def of_copies(self, form: Sequence[int], copies: int) -> float:
        model, examinees = self.model.take(np.array(form)), self._examinees
        nodes, weights = self._grid(model.peak_information, copies)
        chances = model.chances(model.every_item[None], examinees.truth[:, None])
        rng = np.random.default_rng([examinees.seed, copies])
        counts = rng.multinomial(copies, chances.transpose(1, 2, 0))
        logs = np.tensordot(counts.astype(float), model.answer_logs(nodes), axes=([2, 1], [0, 1]))
        return self._reliability(normalised(logs + np.log(weights)), nodes - self.population.mean)
