"""The MLE, WLE and MAP of patterns of answers, under any item model.

A likelihood with guessing may have several peaks. So each is first scanned along the whole scale,
then every peak is climbed on its panel, and the highest is taken.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ogive.irt.bank import WIDEST_LOGIT
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.sloped import GUESS
from ogive.irt.models.step_range import step_range
from ogive.irt.population.normal import FIRST_REACH, Populations, Priors
from ogive.irt.scoring.equations import EXTREME_ADJUSTMENT, Measures
from ogive.irt.scoring.patterns import (
    PanelCurves,
    Patterns,
    evaluated,
    has_weighted_score,
    panel_spacing,
    with_derivatives,
)
from ogive.irt.scoring.roots import SMALL_STEP, TINY, find_roots
from ogive.numerics.arrays import Floats, Ints

# Measures are sought at least this far from 0, and this far, over the median slope, past any step.
_LEAST_REACH = 8.0
_PAST_STEPS = 4.0
_LEAST_SLOPE = 0.5
# Nearly every root is settled by then, and to pick out the others sooner costs more than it saves.
_PLAIN_STEPS = 3

# From polynomials and places on their panels, a function's derivative and the derivative of that.
type Equation = Callable[[Floats, Floats], tuple[Floats, Floats]]


def measurable_range(model: ItemModel) -> tuple[float, float]:
    """The lowest and the highest measure that these items can give."""
    active = model.categories.active
    lowest, highest = step_range(model, active)
    margin = _PAST_STEPS / max(float(np.median(np.abs(model.slopes[active]))), _LEAST_SLOPE)
    return (
        float(np.clip(lowest - margin, -WIDEST_LOGIT - margin, -_LEAST_REACH)),
        float(np.clip(highest + margin, _LEAST_REACH, WIDEST_LOGIT + margin)),
    )


def end_scores(model: ItemModel) -> Ints:
    """(2, items): the scores that point furthest down the scale, and furthest up it."""
    top, falls = model.categories.top, model.slopes < 0
    return np.array([np.where(falls, top, 0), np.where(falls, 0, top)])


class Maxima:
    """The measures at which patterns on these items are likeliest.

    populations: those whose posterior modes are wanted, which may lie beyond the items.
    """

    def __init__(self, model: ItemModel, populations: Populations | None = None) -> None:
        self.model, self._spacing = model, panel_spacing(model)
        self._range = low, high = measurable_range(model)
        if populations:
            low = min(low, (populations.means - FIRST_REACH * populations.sds).min())
            high = max(high, (populations.means + FIRST_REACH * populations.sds).max())
        self._panels: Ints = np.arange(int(low // self._spacing), int(high // self._spacing) + 2)
        self.nodes: Floats = self._panels * self._spacing
        self._logs = model.answer_logs(self.nodes)
        self._rises = PanelCurves(self._rise_curves, self._spacing)
        self._information = PanelCurves(self._information_curves, self._spacing)

    # The items' curves.

    def _rise_curves(self, measures: Floats) -> Floats:
        """The derivative of each answer's log-likelihood; with a weighted score, that of a 0."""
        first = self.model.derivatives(self.model.every_item[:, None], measures)[0]
        if has_weighted_score(self.model):
            return first[:1]
        return np.asarray(np.einsum("ski,kiq->siq", self.model.categories.stand_ins, first)[None])

    def _information_curves(self, measures: Floats) -> Floats:
        """Warm's I and J. His weight has the logarithmic derivative J / 2I."""
        items = self.model.every_item[:, None]
        first, second = self.model.derivatives(items, measures)
        rises = self.model.chances(items, measures) * first
        return np.array([(rises * first).sum(axis=0), (rises * (second + first**2)).sum(axis=0)])

    def _end_curves(self, measures: Floats) -> Floats:
        """Guessing aside, the rises of the lowest and of the highest pattern."""
        model, items = self._without_guessing, self.model.every_item
        return np.asarray(model.derivatives(items[:, None], measures)[0][end_scores(model), items])

    @cached_property
    def _without_guessing(self) -> ItemModel:
        if not self.model.guesses.any():
            return self.model
        shapes = self.model.shapes.copy()
        shapes[self.model.shape_parameters.index(GUESS)] = 0
        return replace(self.model, shapes=shapes)

    @cached_property
    def _ends(self) -> tuple[Floats, PanelCurves]:
        return self._end_curves(self.nodes), PanelCurves(self._end_curves, self._spacing)

    @cached_property
    def _information_at_nodes(self) -> Floats:
        return self._information_curves(self.nodes)

    def _rise_powers(self, patterns: Patterns, rows: Ints, nodes: Ints) -> Floats:
        """(powers, rows): the derivative of each row's log-likelihood, around its node."""
        powers = self._rises.sums(patterns, rows, self._panels[nodes])[:, 0]
        if has_weighted_score(self.model):
            powers[0] += patterns.weighted_scores[rows]
        return powers

    # The estimators.

    def scan(self, patterns: Patterns) -> Floats:
        """(nodes, rows): the log-likelihoods, which each estimator takes."""
        return patterns.log_likelihoods(self.nodes, self._logs)

    def mle(self, patterns: Patterns, scan: Floats) -> Measures:
        """No pattern is placed beyond the extreme ones on its items, though it may peak there."""
        rows, nodes = _peaks(scan)
        powers = self._rise_powers(patterns, rows, nodes)
        best, places = self._highest(with_derivatives, powers, scan, rows, nodes)
        peaks = self.nodes[nodes[best]] + self._spacing * places
        values = self._within_ends(patterns, peaks.clip(*self._range))
        information = self._information.at(patterns, values)[0]
        return Measures(values, np.maximum(information, TINY) ** -0.5, held=values != peaks)

    def _within_ends(self, patterns: Patterns, measures: Floats) -> Floats:
        """The measures, held between those of the extreme patterns once they are moved inward.

        A point is worth its item's slope, and they move by 0.3 of a point of the mean worth.
        """
        (at_nodes, curves), top = self._ends, self.model.categories.top
        worth, points = patterns.item_sums(np.column_stack([np.abs(self.model.slopes) * top, top]))
        adjustment = np.broadcast_to(EXTREME_ADJUSTMENT * worth / points, len(patterns))
        rises = curves.at(patterns, measures)
        for end, shift in enumerate((adjustment, -adjustment)):
            beyond: Ints = np.flatnonzero((rises[end] + shift) * shift > 0)
            if not len(beyond):
                continue
            # The rise only falls along the scale, so the nodes where it is positive come first.
            is_rising = patterns.item_sums(at_nodes[end], beyond) + shift[beyond] > 0
            nodes: Ints = is_rising.sum(axis=0).clip(max=len(self.nodes) - 1)
            order: Ints = np.argsort(nodes, kind="stable")
            beyond, nodes = beyond[order], nodes[order]
            powers = curves.sums(patterns, beyond, self._panels[nodes])[:, end]
            powers[0] += shift[beyond]
            measures[beyond] = self.nodes[nodes] + self._spacing * _climb(with_derivatives, powers)
        return measures.clip(*self._range)

    def wle(self, patterns: Patterns, scan: Floats) -> Measures:
        information, bend = (patterns.item_sums(table) for table in self._information_at_nodes)
        rises = bend / (2 * np.maximum(information, TINY))
        # The logarithm of the weight, by the trapezoid rule.
        scan = scan + self._spacing * (rises.cumsum(axis=0) - rises / 2)
        rows, nodes = _peaks(scan)
        of_items = self._information.sums(patterns, rows, self._panels[nodes])
        powers = np.hstack([self._rise_powers(patterns, rows, nodes)[:, None], of_items])
        best, places = self._highest(_warm_equation, powers, scan, rows, nodes)
        information = evaluated(powers[:, 1].take(best, axis=1), places)
        values = self.nodes[nodes[best]] + self._spacing * places
        if (values != (inside := values.clip(*self._range))).any():
            values, information = inside, self._information.at(patterns, inside)[0]
        return Measures(values, np.maximum(information, TINY) ** -0.5)

    def map(self, patterns: Patterns, scan: Floats, priors: Priors) -> Measures:
        """Its error is from the curvature of the log posterior."""
        means, precisions = priors.means, priors.sds**-2
        scan = scan + priors_at(self.nodes, priors)
        rows, nodes = _peaks(scan)
        powers = self._rise_powers(patterns, rows, nodes)
        powers[0] += precisions[rows] * (means[rows] - self.nodes[nodes])
        powers[1] -= precisions[rows] * self._spacing
        best, places = self._highest(with_derivatives, powers, scan, rows, nodes)
        curvature = -with_derivatives(powers.take(best, axis=1), places)[1] / self._spacing
        values = self.nodes[nodes[best]] + self._spacing * places
        return Measures(values, np.maximum(curvature, TINY) ** -0.5)

    def _highest(
        self, equation: Equation, powers: Floats, scan: Floats, rows: Ints, nodes: Ints
    ) -> tuple[Ints, Floats]:
        """For each row, which of the peaks is its highest, and that one's place on its panel."""
        places, best = _climb(equation, powers), np.empty(scan.shape[1], np.intp)
        best[rows] = np.arange(len(rows))
        if len(rows) > len(best):
            rivals: Ints = np.flatnonzero(np.bincount(rows)[rows] > 1)
            tops, of_rivals = places[rivals], powers[..., rivals]
            start, middle, end = (equation(of_rivals, share * tops)[0] for share in (0, 0.5, 1))
            gains = self._spacing * tops * (start + 4 * middle + end) / 6  # Simpson's rule
            rivals = rivals[np.lexsort((scan[nodes[rivals], rows[rivals]] + gains, rows[rivals]))]
            highest: Ints = rivals[np.diff(rows[rivals], append=-1) != 0]
            best[rows[highest]] = highest
        return best, places[best]


def priors_at(nodes: Floats, priors: Priors) -> Floats:
    """(nodes, rows): the log densities but for a constant. Alike rows share one, to broadcast."""
    if priors.shifts is None and len(priors.populations.means) == 1:
        priors = priors[:1]
    return np.asarray(-(((nodes[:, None] - priors.means) / priors.sds) ** 2) / 2)


def _peaks(scan: Floats) -> tuple[Ints, Ints]:
    """The row and the node of every peak, at the ends too, in the order of the nodes."""
    rising = np.empty((len(scan) + 1, scan.shape[1]), bool)
    rising[0], rising[-1] = True, False
    np.greater(scan[1:], scan[:-1], out=rising[1:-1])
    nodes, rows = np.divmod(np.flatnonzero(rising[:-1] > rising[1:]), scan.shape[1])
    return rows, nodes


def _warm_equation(powers: Floats, places: Floats) -> tuple[Floats, Floats]:
    (rise, information, bend), changes = with_derivatives(powers, places)
    twice = 2 * np.maximum(information, TINY)
    weight = bend / twice
    return rise + weight, changes[0] + (changes[2] - 2 * weight * changes[1]) / twice


def _climb(equation: Equation, powers: Floats) -> Floats:
    """Each row's place on its panel, from -1 to 1, where the rise falls through 0."""

    def step_from(places: Floats, of_rows: Floats) -> Floats:
        rise, change = equation(of_rows, places)
        step = rise / np.maximum(-change, TINY)
        return np.minimum(np.maximum(step, -1 - places), 1 - places)

    # At the centre, only the first two powers count.
    places = step = step_from(np.zeros(powers.shape[-1]), powers[:2])
    for _ in range(_PLAIN_STEPS):
        step = step_from(places, powers)
        places = places + step
    if len(slow := np.flatnonzero(np.abs(step) >= SMALL_STEP)):
        places[slow] = find_roots(
            lambda here, unsolved: step_from(here, powers[..., slow[unsolved]]), np.zeros(len(slow))
        )
    return places
