"""The items' part of the marginal likelihood, at one set of their parameters.

The E-step tallies the posteriors at the nodes. From those tallies come the gradient and the
information of the item terms: `PatternTerms` for any model, `RawScoreTerms` as its quick case.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.irt.design.parameters import StepIndex
from ogive.irt.design.score_groups import Block
from ogive.irt.estimators.curvature import Entries
from ogive.irt.models.categories import tails
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Flags, Floats, Ints

# For differences of gradients, which may themselves be differences.
_NUDGE = 1e-3


@dataclass(frozen=True, eq=False)
class PatternTerms:
    """The item terms of any model. Tallies are (categories, items, nodes), like `chances`."""

    index: StepIndex
    model: ItemModel
    nodes: Floats
    chances: Floats

    def tally(self, block: Block, posterior: Floats) -> Floats:
        """The block's responses, spread over the nodes by its groups' weighted posteriors."""
        indicators = self.model.categories.indicators(block.cells)
        return np.reshape(indicators.T @ posterior, self.chances.shape)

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

    def scores(self, terms: Ints) -> Floats:
        """(layers, nodes, terms): the derivative of a response's log-likelihood in each term."""
        rows, items = (place[terms] for place in self.index.places)
        return self._gradients[rows, :, items].transpose(1, 2, 0)

    def layers(self, block: Block, items: Ints) -> Sequence[Flags | None]:
        """For each layer of `scores`, (groups, items) where it applies. A layer is a category."""
        scores, answered = block.cells.to_dense()
        given = np.where(answered, scores, -1).take(items, axis=1)
        return [given == category for category in range(len(self.chances))]


@dataclass(frozen=True, eq=False)
class RawScoreTerms:
    """The steps of a Rasch model, with the methods of `PatternTerms`. Tallies are (items, nodes).

    observed: (steps,) the weight of the scores that passed each step.
    """

    index: StepIndex
    model: ItemModel
    chances: Floats
    observed: Floats

    def tally(self, block: Block, posterior: Floats) -> Floats:
        return np.asarray(block.incidence.T @ posterior)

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

    def scores(self, terms: Ints) -> Floats:
        """One layer serves every category, since they differ by the same amount at all nodes."""
        return self.index.flatten(self._passing)[terms].T[None]

    def layers(self, block: Block, items: Ints) -> Sequence[Flags | None]:
        """None stands for everywhere."""
        if block.cells.is_complete:
            return [None]
        answered = np.zeros((block.cells.n_persons, block.cells.n_items), bool)
        answered[block.cells.persons_of_responses(), block.items] = True
        return [answered.take(items, axis=1)]


type ItemTerms = PatternTerms | RawScoreTerms
