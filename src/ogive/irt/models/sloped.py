"""Items with slopes: the 2PL, 3PL, generalised partial credit and graded models, in any mixture.

A logit is slope * (measure - step), so D is 1. A right/wrong item may also have a guess, the
chance of a right answer far down the scale. A Rasch item among them has slope 1.
"""

from functools import cached_property
from typing import Self, override

import numpy as np
from scipy.special import expit, logit

from ogive.irt.models.categories import Categories, score_axis, tails
from ogive.irt.models.item_model import ItemModel, Shape
from ogive.irt.models.links import Link, link_of
from ogive.numerics.arrays import Floats, Ints

STEEPEST_SLOPE = 12.0
SLOPE = Shape(name="slope", start=1, lower=-STEEPEST_SLOPE, upper=STEEPEST_SLOPE, absent=1)
# It is estimated as a logit. Data say little about it, so it has a prior: .08 to .40 is its 95%.
GUESS_PRIOR = (-1.4, 0.5)
GUESS = Shape(name="guess", start=-1.4, lower=-12, upper=4, absent=-np.inf, prior=GUESS_PRIOR)
# A step is an intercept over a slope, so a slope of exactly 0 is taken as this.
_FLATTEST_SLOPE = 1e-9


class Sloped(ItemModel):
    """Items with a slope and a guess each.

    The steps of a graded item are thresholds, where the higher scores together have a chance of
    one half. Those of the others are Masters' steps.

    Estimation works on intercepts, each a slope times a step, and on the logit of the guess. The
    likelihood is near a parabola in those, and a slope can pass through 0.
    """

    shape_parameters = (SLOPE, GUESS)
    has_free_slopes = True

    @property
    @override
    def slopes(self) -> Floats:
        return np.asarray(self.shapes[0])

    @property
    @override
    def guesses(self) -> Floats:
        return np.asarray(self.shapes[1])

    @cached_property
    def link(self) -> Link:
        return link_of(self.categories, self.steps * self.slopes)

    @cached_property
    def has_guessing(self) -> bool:
        return bool(self.guesses.any())

    @override
    def chances(self, items: Ints, measures: Floats) -> Floats:
        chances = self.link.chances(items, self.slopes[items] * measures)
        if self.has_guessing:
            guesses = self.guesses[items]
            chances *= 1 - guesses
            chances[1] += guesses
        return chances

    @override
    def log_chances(self, items: Ints, measures: Floats) -> Floats:
        logs = self.link.log_chances(items, self.slopes[items] * measures)
        if self.has_guessing:
            logs += np.log1p(-self.guesses[items])
            logs[1] = np.logaddexp(logs[1], self._log_guesses[items])
        return logs

    @cached_property
    def _log_guesses(self) -> Floats:
        guesses = self.guesses
        return np.log(guesses, out=np.full(len(guesses), -np.inf), where=guesses > 0)

    def _known_share(self, items: Ints, tilts: Floats) -> Floats:
        """The share of the right answers that are not guesses."""
        guesses = self.guesses[items]
        known = (1 - guesses) * self.link.chances(items, tilts)[1]
        share = np.ones(known.shape)
        np.divide(known, known + guesses, out=share, where=guesses > 0)
        return share

    @override
    def derivatives(self, items: Ints, measures: Floats) -> tuple[Floats, Floats]:
        slopes = self.slopes[items]
        first, second = self.link.derivatives(items, slopes * measures)
        first, second = slopes * first, slopes**2 * second
        if self.has_guessing:
            share = self._known_share(items, slopes * measures)
            second[1] = share * (second[1] + (1 - share) * first[1] ** 2)
            first[1] *= share
        return first, second

    # Estimation.

    @cached_property
    @override
    def working(self) -> Floats:
        return np.vstack([self.steps * self.slopes, self.slopes, logit(self.guesses)])

    @classmethod
    @override
    def from_working(cls, categories: Categories, working: Floats) -> Self:
        slopes = np.where(working[-2] == 0, _FLATTEST_SLOPE, working[-2])
        return cls(categories, working[:-2] / slopes, shapes=np.array([slopes, expit(working[-1])]))

    @classmethod
    @override
    def starting_steps(cls, rough: Floats, counts: Floats, categories: Categories) -> Floats:
        """Graded thresholds must be in order, which Masters' steps need not be."""
        passed = tails(counts) + 0.5
        thresholds = 1.2 * np.log((counts.sum(axis=0) + 1 - passed) / passed)
        return np.where(categories.is_graded, thresholds, rough)

    @override
    def gradients(self, nodes: Floats) -> Floats:
        items = self.every_item[:, None]
        tilts = self.slopes[items] * nodes
        has_step = self.categories.has_step[:, None, :, None]
        by_intercept = self.link.gradients(items, tilts) * has_step
        by_guess = np.zeros(by_intercept.shape[1:])
        if self.has_guessing:
            share, guesses = self._known_share(items, tilts), self.guesses[items]
            by_intercept[:, 1] *= share
            by_guess[:] = (score_axis(by_guess) == 1) * (1 - share) - guesses
        by_slope = -nodes * by_intercept.sum(axis=0)
        gradients: Floats = np.concatenate([by_intercept, [by_slope, by_guess]])
        return gradients * self.categories.used[:, :, None]
