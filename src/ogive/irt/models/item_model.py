"""The interface of an item model: all that scoring, fit, generation and adaptive tests ask of it.

A new model is a subclass that gives `log_chances` and `derivatives`, and a row in `table.py`.
Everything else here follows from those two. A model may override any of it to be quicker.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from ogive.core.errors import InputError
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.models.categories import Categories, central_moments
from ogive.numerics.arrays import Floats, Ints, Matrix

# Central differences over this distance are good to about 10 digits.
_NUDGE = 1e-5


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A parameter that each item has beside its steps, such as a slope.

    name: its column in the table of items. The rest are `working` values, for its estimation.
    absent: that of an item whose model lacks it. prior: the mean and SD of a normal one.
    """

    name: str
    start: float
    lower: float
    upper: float
    absent: float = 0.0
    prior: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class ItemModel(ABC):
    """A set of items, with the chance of each score at each measure.

    steps: (categories - 1, items) places on the scale, 0 where an item has no such step. Chances
        depend only on the distances from the measure to the steps. The steps on both sides of an
        unused category share one value.
    offsets: how far from the mean of its steps an item lies, if an end of its scale was unused.
    shapes: (shape parameters, items) the values of `shape_parameters`.

    Where a method takes `items` and `measures`, the two broadcast together, and `items` has at
    least as many axes.
    """

    shape_parameters: ClassVar[tuple[Shape, ...]] = ()
    # The raw score is sufficient, which allows the quick estimators and the Rasch checks.
    is_rasch: ClassVar[bool] = False
    # Slopes are estimated, so the persons must set the origin and the unit of the scale.
    has_free_slopes: ClassVar[bool] = False

    categories: Categories
    steps: Floats
    offsets: Floats | float = 0.0
    shapes: Floats = field(default_factory=lambda: np.empty((0, 0)))

    # The curves.

    @property
    def slopes(self) -> Floats:
        """Each item's slope in the logistic metric."""
        return np.ones(len(self.every_item))

    @property
    def guesses(self) -> Floats:
        """Each item's chance of a right answer far down the scale."""
        return np.zeros(len(self.every_item))

    @abstractmethod
    def log_chances(self, items: Ints, measures: Floats) -> Floats:
        """(categories, ...): the log probability of each score; -inf only if it is unused."""

    @abstractmethod
    def derivatives(self, items: Ints, measures: Floats) -> tuple[Floats, Floats]:
        """The first and second derivative of `log_chances` in the measure; finite if unused."""

    def chances(self, items: Ints, measures: Floats) -> Floats:
        """(categories, ...): the probability of each score, as a new array."""
        return np.exp(self.log_chances(items, measures))

    def expected_and_information(self, items: Ints, measures: Floats) -> tuple[Floats, Floats]:
        """The expected score from 0, and the Fisher information on the measure."""
        chances, (first, _) = self.chances(items, measures), self.derivatives(items, measures)
        return central_moments(chances, 1)[0], (chances * first**2).sum(axis=0)

    def information(self, items: Ints, measures: Floats) -> Floats:
        return self.expected_and_information(items, measures)[1]

    @cached_property
    def peak_information(self) -> Floats:
        """About the most information that each active item gives, looked for among its steps."""
        steps = np.where(self.categories.has_step, self.steps, self.measures)
        places = np.vstack([self.measures, steps]) if len(steps) > 1 else steps
        peaks: Floats = self.information(self.every_item[None], places).max(axis=0)
        return peaks * self.categories.active

    # Likelihoods on a grid of measures, for posteriors.

    def answer_logs(self, nodes: Floats) -> Floats:
        """(categories, items, nodes): each answer's log-likelihood, finite even if it is unused."""
        logs = self._used_logs(self.every_item[:, None], nodes)
        return np.asarray(np.einsum("ski,kiq->siq", self.categories.stand_ins, logs))

    def on_grid(self, nodes: Floats) -> tuple[Floats, Floats]:
        """Probabilities (categories, items, nodes), and the table that `log_likelihoods` takes."""
        chances = self.chances(self.every_item[:, None], nodes)
        return chances, self.answer_logs(nodes).reshape(-1, len(nodes))

    def log_likelihoods(
        self,
        nodes: Floats,
        table: Floats,
        cells: ScoreMatrix,
        incidence: Matrix,
        tilt: Floats | None,
    ) -> Floats:
        """(rows, nodes) for the rows of `cells`. A term that is alike at every node may be missing.

        incidence: (rows, items) 1 where there is a response.
        tilt: (rows,) to be added, times the nodes, for a prior that a regression has moved.
        """
        logs: Floats = self.categories.indicators(cells) @ table
        if tilt is not None:
            logs += np.multiply.outer(tilt, nodes)
        return logs

    def probes(self) -> tuple[Self, Floats | None]:
        """Items from which any smooth index of these items follows, by weights (probes, items).

        Without weights, the probes are the items themselves.
        """
        return self, None

    # Estimation.

    @classmethod
    def keyed(cls, categories: Categories) -> Categories:
        """The same categories, with the sufficient key of this model."""
        return replace(categories, by_pattern=not cls.is_rasch)

    @classmethod
    def starting_steps(cls, rough: Floats, counts: Floats, categories: Categories) -> Floats:
        """Working steps to start at, given rough Rasch steps and counts (categories, items)."""
        return rough

    @cached_property
    def parameters(self) -> Floats:
        """(parameters, items): the steps, then the shapes."""
        return np.vstack([self.steps, *self.shapes])

    @cached_property
    def working(self) -> Floats:
        """The same in the form that is estimated, if another suits the search better."""
        return self.parameters

    @classmethod
    def from_working(cls, categories: Categories, working: Floats) -> Self:
        n_steps = len(categories.has_step)
        return cls(categories, working[:n_steps], shapes=working[n_steps:])

    def nudged(self, parameter: int, distance: float) -> Self:
        """The model with one row of `working` moved."""
        moved = self.working.copy()
        moved[parameter] += distance
        return self.from_working(self.categories, moved)

    def sensitivities(self) -> Floats:
        """(parameters, working, items): the derivatives of `parameters`, for their errors."""
        rises = [
            self.nudged(parameter, _NUDGE).parameters - self.nudged(parameter, -_NUDGE).parameters
            for parameter in range(len(self.parameters))
        ]
        return np.stack(rises, axis=1) / (2 * _NUDGE)

    def gradients(self, nodes: Floats) -> Floats:
        """(working, categories, items, nodes): the derivatives of `log_chances`; 0 if unused."""
        items = self.every_item[:, None]
        rises = [
            self.nudged(parameter, _NUDGE)._used_logs(items, nodes)
            - self.nudged(parameter, -_NUDGE)._used_logs(items, nodes)
            for parameter in range(len(self.parameters))
        ]
        return np.array(rises) / (2 * _NUDGE)

    def _used_logs(self, items: Ints, measures: Floats) -> Floats:
        return np.where(self.categories.used[:, items], self.log_chances(items, measures), 0)

    # What holds only where the raw score is sufficient.

    @classmethod
    def require_rasch(cls, what: str) -> None:
        """Refuse something that would be wrong for any other model."""
        if not cls.is_rasch:
            raise InputError(f"{what} needs a Rasch model, and these items follow another.")

    @cached_property
    def cumulative(self) -> Floats:
        """(categories, items): the sum of the steps up to each score; infinite if it is unused."""
        self.require_rasch("This analysis")
        sums = np.zeros(self.categories.used.shape)
        np.cumsum(self.steps, axis=0, out=sums[1:])
        return np.where(self.categories.used, sums, np.inf)

    # Where the items lie.

    @cached_property
    def every_item(self) -> Ints:
        return np.arange(len(self.categories.active))

    @cached_property
    def measures(self) -> Floats:
        return np.asarray(self.steps.sum(axis=0) / np.maximum(self.categories.top, 1))

    @property
    def locations(self) -> Floats:
        """The measures as they are reported."""
        return self.measures + self.offsets

    @property
    def mean_location(self) -> float:
        return float(self.locations[self.categories.active].mean())

    def take(self, items: Ints) -> Self:
        """The curves of these items alone."""
        shapes = self.shapes[:, items] if self.shape_parameters else self.shapes
        return type(self)(self.categories.take(items), self.steps[:, items], shapes=shapes)

    def item_steps(self, item: int) -> tuple[tuple[int, ...], tuple[float, ...]]:
        """One item's used codes, and the step into each but the first."""
        scores = np.flatnonzero(self.categories.used[:, item])
        codes = scores + self.categories.lowest[item]
        return tuple(codes.tolist()), tuple(self.steps[scores[1:] - 1, item].tolist())

    def moved(self, shift: float | Floats, factor: float = 1) -> Self:
        """The model with every step multiplied by `factor`, then shifted."""
        steps = (self.steps * factor + shift) * self.categories.has_step
        return replace(self, steps=steps, offsets=self.offsets * factor)
