"""One item's curves in two classes, each with its own slope and steps. A guess is shared.

The other items stay as they were fitted. Each person's posterior from those predicts the answer to
this one, which gives the gradient and the expected information of the marginal likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ogive.irt.checks.dif_posteriors import Placed, Scale
from ogive.irt.models.categories import central_moments, tails
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.sloped import GUESS
from ogive.numerics.arrays import Floats, Ints

# A prior with an SD of 5 logits, which keeps finite the step of a category that a class never used.
_STEADYING = 0.04
_MOST_STEPS, _LONGEST_STEP, _TOLERANCE = 12, 1.0, 0.005
_NARROWEST_GAP = 0.01
# For each SD of the measures. A flatter curve would turn any gap into a shift without bound.
_FLATTEST = 0.3


class Respondents(NamedTuple):
    """Those of one class who answered an item: their places in the class, and their scores."""

    placed: Placed
    persons: Ints
    scores: Ints


@dataclass(frozen=True, kw_only=True)
class Difference:
    """How an item differs in the focal class, in logits.

    Attributes:
        shift: How much harder it is, on the scale. Its `shift_se` includes the slope's error.
        chi_square: Of that shift.
        odds_per_logit: The cumulative log odds ratio that a shift of 1 gives.
        reference_slope: And `focal_slope`, with `slope_chi_square` for their difference.
        nonuniform: How much the cumulative log odds ratio rises for each SD of the measures.
        overall_chi_square: Of the slope and all the steps at once, on `overall_df`.
        score_difference: The focal class's mean score, less that on the reference class's curves.
        score_sd: Of the scores within a class.
    """

    shift: float
    shift_se: float
    chi_square: float
    odds_per_logit: float
    reference_slope: float
    focal_slope: float
    slope_chi_square: float
    nonuniform: float
    overall_chi_square: float
    overall_df: int
    score_difference: float
    score_sd: float


class StudiedItem:
    """An item whose parameters may differ by class: its intercepts, its slope, and any guess."""

    def __init__(self, model: ItemModel, item: int, scale: Scale) -> None:
        self.scale, self.model = scale, model.take(np.array([item]))
        self.answer_logs = scale.answer_logs[:, item]
        categories = self.model.categories
        self.used = np.flatnonzero(categories.used)
        self.n_steps = len(self.used) - 1
        self.has_guess = bool(self.model.guesses[0] > 0)
        working = self.model.working[:, 0]
        # (working, parameters). The steps on both sides of an unused category are one parameter.
        self.design = np.zeros((len(working), self.n_steps + 1 + self.has_guess))
        for step in range(self.n_steps):
            self.design[self.used[step] : self.used[step + 1], step] = 1
        self.design[-2, self.n_steps] = 1
        if self.has_guess:
            self.design[-1, -1] = 1
        self.fitted: Floats = working[self.design.argmax(axis=0)]
        self._fitted_table = self._table(self.model)

    def difference(self, classes: Sequence[Respondents], is_anchor: bool) -> Difference:
        """That of the second class from the first.

        An anchor takes one step from the common fit, so that its tests are score tests. Any other
        item may differ by much, where one step would mistake a shift for a slope, so it goes on.
        """
        values = np.array([self.fitted, self.fitted])
        step, covariance = self._step(values, classes, [self._fitted_table] * 2, is_anchor)
        for _ in range(0 if is_anchor else _MOST_STEPS):
            longest = np.abs(step).max()
            if longest < _TOLERANCE:
                break
            moved = values + step * min(1, _LONGEST_STEP / longest)
            values = np.array([self._in_order(of_class) for of_class in moved])
            tables = [self._table(self._curves(of_class)) for of_class in values]
            step, covariance = self._step(values, classes, tables, is_anchor)
        return self._described(values + step, values.mean(axis=0), covariance, classes)

    def _in_order(self, values: Floats) -> Floats:
        if not self.model.categories.is_graded[0]:
            return values
        gaps = _NARROWEST_GAP * np.arange(self.n_steps)
        steps = np.maximum.accumulate(values[: self.n_steps] - gaps) + gaps
        return np.append(steps, values[self.n_steps :])

    def _curves(self, values: Floats) -> ItemModel:
        working = self.model.working + (self.design @ (values - self.fitted))[:, None]
        return self.model.from_working(self.model.categories, working)

    def _chances(self, curves: ItemModel) -> Floats:
        """(categories, nodes)"""
        return curves.chances(curves.every_item[:, None], self.scale.nodes)[:, 0]

    def _table(self, curves: ItemModel) -> Floats:
        """(nodes, used categories, terms): each chance, its gradient, and it times the powers."""
        chances = self._chances(curves)[self.used].T[:, :, None]
        gradients = curves.gradients(self.scale.nodes)[:, self.used, 0].T @ self.design
        powers = self.scale.powers[:, None]
        return np.concatenate([chances, chances * gradients, chances * powers], axis=2)

    def _evidence(
        self, given: Respondents, table: Floats, is_anchor: bool
    ) -> tuple[Floats, Floats]:
        """One class's gradient and information, with its mean and variance allowed for."""
        placed, count = given.placed, len(self.fitted)
        gradient, information = np.zeros(count + 2), np.zeros((count + 2, count + 2))
        gradient[count:], information[count:, count:] = placed.gradient, placed.information
        for place, score in enumerate(self.used):
            persons: Ints = given.persons[given.scores == score]
            weights, flat = placed.weights[persons], table.reshape(len(table), -1)
            if is_anchor:  # its own answer is in the posteriors, and is divided out
                flat = flat * np.exp(-self.answer_logs[score])[:, None]
            means = (placed.posteriors[persons] @ flat).reshape(-1, *table.shape[1:])
            means /= means[:, :, 0].sum(axis=1)[:, None, None]
            chances, rises = means[:, :, :1], means[:, :, 1:]
            powers = rises[:, :, count:].sum(axis=1)
            rises[:, :, count:] -= chances * powers[:, None]
            chances = chances.clip(1e-12)
            gradient += weights @ (rises[:, place] / chances[:, place])
            scaled = (rises * np.sqrt(weights[:, None, None] / chances)).reshape(-1, count + 2)
            information += scaled.T @ scaled
            if is_anchor:
                rest, whole = powers - placed.prior_powers[persons], placed.scores[persons]
                gradient[count:] += weights @ (rest - whole)
                information[count:, count:] += (weights * rest.T) @ rest
                information[count:, count:] -= (weights * whole.T) @ whole
        explained = np.linalg.solve(information[count:, count:], information[count:, :count]).T
        return (
            gradient[:count] - explained @ gradient[count:],
            information[:count, :count] - explained @ information[count:, :count],
        )

    def _step(
        self,
        values: Floats,
        classes: Sequence[Respondents],
        tables: Sequence[Floats],
        is_anchor: bool,
    ) -> tuple[Floats, Floats]:
        """Fisher's step (classes, parameters), and the covariance of their mean and difference."""
        count, differing = len(self.fitted), self.n_steps + 1
        common, apart = np.eye(count), np.eye(count, differing) / 2
        designs = np.array([np.hstack([common, -apart]), np.hstack([common, apart])])
        offsets = np.append(values.mean(axis=0) - self.fitted, (values[1] - values[0])[:differing])
        precisions = np.full(len(offsets), _STEADYING)
        if self.has_guess and GUESS.prior:
            offsets[count - 1] = values[0, -1] - GUESS.prior[0]
            precisions[count - 1] = GUESS.prior[1] ** -2
        gradient, information = -precisions * offsets, np.diag(precisions)
        for design, given, table in zip(designs, classes, tables, strict=True):
            of_class, on_class = self._evidence(given, table, is_anchor)
            gradient += of_class @ design
            information += design.T @ on_class @ design
        covariance = np.linalg.inv(information)
        return designs @ covariance @ gradient, covariance

    def _described(
        self, values: Floats, middle: Floats, whole: Floats, classes: Sequence[Respondents]
    ) -> Difference:
        """middle: the parameters that turn logits into distances. DIF distorts the fitted ones."""
        steps, nodes, items = self.n_steps, self.scale.nodes, self.model.every_item[:, None]
        count = len(self.fitted)
        covariance = whole[count:, count:]
        apart, precision = (values[1] - values[0])[: steps + 1], np.linalg.inv(covariance)
        # The one shift of all the intercepts that comes nearest to the whole difference.
        of_shift = precision[:steps].sum(axis=0)
        information, slope = of_shift[:steps].sum(), middle[steps]
        slope = np.copysign(max(abs(slope), _FLATTEST / self.scale.sd), slope)
        shift = of_shift @ apart / information / abs(slope)
        sensitivity = np.append(np.zeros(count), of_shift / information / abs(slope))
        sensitivity[steps] = -shift / slope

        densities = np.array([given.placed.density for given in classes])
        curves = self._curves(middle)
        chances = self._chances(curves)
        rises = tails(chances * curves.derivatives(items, nodes)[0][:, 0]).sum(axis=0)
        spreads = (tails(chances) * (1 - tails(chances))).sum(axis=0)
        odds_per_tilt = (densities @ rises).sum() / (densities @ spreads).sum() / curves.slopes[0]
        odds_per_logit = odds_per_tilt * abs(slope)

        reference, focal = (self._chances(self._curves(self._in_order(row))) for row in values)
        difference = (tails(focal) - tails(reference)).sum(axis=0) @ densities[1]
        shares = np.column_stack([reference @ densities[0], focal @ densities[1]])
        return Difference(
            shift=shift,
            shift_se=np.sqrt(sensitivity @ whole @ sensitivity),
            chi_square=(of_shift @ apart) ** 2 / information,
            odds_per_logit=odds_per_logit,
            reference_slope=values[0, steps],
            focal_slope=values[1, steps],
            slope_chi_square=apart[steps] ** 2 / covariance[steps, steps],
            nonuniform=-apart[steps] / slope * odds_per_logit * self.scale.sd,
            overall_chi_square=apart @ precision @ apart,
            overall_df=steps + 1,
            score_difference=difference,
            score_sd=float(np.sqrt(central_moments(shares, 2)[1].mean())),
        )
