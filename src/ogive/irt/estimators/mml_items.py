"""The items' part of the marginal likelihood, at one set of their parameters.

The E-step tallies the posteriors at the nodes. From those tallies come the gradient and the
information of the item terms: `PatternTerms` for any model, `RawScoreTerms` as its quick case.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.irt.design.parameters import StepIndex
from ogive.irt.estimators.curvature import Entries
from ogive.irt.estimators.mml_scores import PatternScores, StepScores
from ogive.irt.models.categories import tails
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats, Ints

# For differences of gradients, which may themselves be differences.
_NUDGE = 1e-3


@dataclass(frozen=True, eq=False)
class PatternTerms:
    """The item terms of any model. Tallies are (categories, items, nodes), like `chances`."""

    index: StepIndex
    model: ItemModel
    nodes: Floats
    chances: Floats

    def left_out(self) -> float:
        """What the model's `log_likelihoods` lack, over all the persons."""
        return 0.0

    @cached_property
    def _gradients(self) -> Floats:
        return self.model.gradients(self.nodes)

    def gradient(self, tallies: Floats) -> Floats:
        by_item: Floats = np.einsum("pkiq,kiq->pi", self._gradients, tallies)
        return by_item[self.index.places]

    def complete(self, tallies: Floats) -> Entries:
        """The information that known measures would be expected to give. It is never negative."""
        weighted = self._gradients * (self.chances * tallies.sum(axis=0))
        return Entries.of_blocks(self.index, np.einsum("pkiq,rkiq->pri", weighted, self._gradients))

    def excess(self, tallies: Floats) -> Entries:
        """How far `complete` exceeds the information that these tallies really give."""
        rises = [
            self.model.nudged(parameter, _NUDGE).gradients(self.nodes)
            - self.model.nudged(parameter, -_NUDGE).gradients(self.nodes)
            for parameter in range(len(self._gradients))
        ]
        second = np.array([np.einsum("pkiq,kiq->pi", rise, tallies) for rise in rises])
        hessian = Entries.of_blocks(self.index, (second + second.swapaxes(0, 1)) / (4 * _NUDGE))
        return Entries(
            hessian.rows, hessian.columns, self.complete(tallies).values + hessian.values
        )

    def scores(self, terms: Ints, n_others: int, precision: type) -> PatternScores:
        """Those of these item terms, with room for so many other terms."""
        rows, items = (place[terms] for place in self.index.places)
        by_category: Floats = self._gradients[rows, :, items].transpose(1, 0, 2).astype(precision)
        return PatternScores(by_category, items, n_others)


@dataclass(frozen=True, eq=False)
class RawScoreTerms:
    """The steps of a Rasch model, with the methods of `PatternTerms`. Tallies are (items, nodes).

    observed: (steps,) the weight of the scores that passed each step.
    """

    index: StepIndex
    model: ItemModel
    chances: Floats
    observed: Floats

    def left_out(self) -> float:
        return -float(self.observed @ self.index.flatten(self.model.steps))

    @cached_property
    def _passing(self) -> Floats:
        return tails(self.chances)

    def _expected(self, tallies: Floats) -> Floats:
        return np.asarray(np.einsum("kiq,iq->ki", self._passing, tallies))

    def gradient(self, tallies: Floats) -> Floats:
        return self.index.flatten(self._expected(tallies)) - self.observed

    def complete(self, tallies: Floats) -> Entries:
        products = np.einsum("kiq,liq->kli", self._passing * tallies, self._passing)
        return Entries.within_items(self.index, self._expected(tallies), products)

    def excess(self, tallies: Floats) -> Entries:
        """Nothing: the curvature does not depend on the scores that were given."""
        return Entries(np.empty(0, int), np.empty(0, int), np.empty(0))

    def scores(self, terms: Ints, n_others: int, precision: type) -> StepScores:
        """One table serves every category, since they differ by the same amount at all nodes."""
        by_node = np.pad(self.index.flatten(self._passing)[terms].T, [(0, 0), (0, n_others)])
        items = np.pad(self.index.item[terms], (0, n_others))
        return StepScores(np.ascontiguousarray(by_node, precision), items)


type ItemTerms = PatternTerms | RawScoreTerms
