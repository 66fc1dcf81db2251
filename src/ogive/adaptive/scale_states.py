"""A bank on a scale as the engine sees it: evenly spaced logits are the states."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, sici

from ogive.adaptive.design import Design
from ogive.adaptive.information_curves import TERMS, InformationCurves
from ogive.adaptive.states import Feature, States
from ogive.core.errors import InputError
from ogive.irt.bank import Bank
from ogive.irt.models.step_range import step_range
from ogive.irt.population.normal import FIRST_REACH, Populations
from ogive.numerics.arrays import Flags, Floats, Ints

DECISIONS = ("above", "below", "undecided")
UNIFORM_MARGIN = 3
_UNIFORM_SPACING = 0.1
_MOST_CELLS = 100_000_000
# Fewer rows than this, as in a live test, do not repay the making of information curves.
_MANY_ROWS, _MOST_CURVE_TERMS = 32, 10_000_000
# No score is quite impossible, so that every logarithm is finite.
_LEAST_CHANCE = 1e-12


class ScaleStates(States[Floats]):
    """Nodes on the scale, with the chances that the bank's item model gives at each.

    An outcome is (3, rows): the measure, its error, and the chance of being above the cut.
    """

    def __init__(self, bank: Bank, design: Design, priors: Floats | None = None) -> None:
        """Lay nodes for the design's prior, or else for `priors`: (rows, 2) means and SDs."""
        self.bank, self.design, self.names, model = bank, design, bank.names, bank.posterior_model
        self.usable = bank.for_everyone
        if not self.usable.any():
            raise InputError("The bank has no item that everyone can be given.")
        self.possible = model.categories.used
        population = bank.known_population.prior
        usual_prior = np.array([[population.mean, population.variance**0.5]])
        flat = design.prior == "uniform" and priors is None
        self.nodes = self._nodes(Populations(*(usual_prior if priors is None else priors).T), flat)
        self.log_prior = 0 * self.nodes if flat else self.own_log_priors(usual_prior)[0]
        self._probes, self._interpolation = model.probes()
        self._logs = model.answer_logs(self.nodes)
        self.answer_keys = model.categories.answer_keys()
        self._features: dict[Feature, Floats] = {}
        cut = np.inf if design.cut is None else bank.units.logit(design.cut)
        # The integral of the smooth curve through the nodes, so the cut need not fall between two.
        beyond = sici(np.pi * (self.nodes - cut) / (self.nodes[1] - self.nodes[0]))[0] / np.pi
        self._above = 0.5 + np.sign(bank.units.unit) * beyond

    def _nodes(self, priors: Populations, flat: bool) -> Floats:
        model, longest = self.bank.posterior_model, self.design.longest
        peaks = np.sort(model.peak_information[self.usable])[-longest:]
        spacing = float(priors.spacing(peaks.sum(), peaks[-1])) / (
            1 + (self.design.cut is not None)
        )
        if flat:
            lowest, highest = step_range(model, self.usable)
            low, high = lowest - UNIFORM_MARGIN, highest + UNIFORM_MARGIN
            spacing = min(spacing, _UNIFORM_SPACING)
        else:
            low, high = (self._furthest(priors, side) for side in (-1, 1))
        count = int(np.ceil((high - low) / spacing))
        if count * self.possible.size > _MOST_CELLS:
            raise InputError(
                f"This test needs {count:,} points on the scale for each score of each item, "
                f"which is over the limit of {_MOST_CELLS:,} in all. Use a smaller bank, a "
                "shorter test, or priors that are less narrow."
            )
        return np.asarray(low + (np.arange(count) + 0.5) * (high - low) / count)

    def _furthest(self, priors: Populations, side: int) -> float:
        """Where even the answers that pull hardest towards this side leave no mass."""
        model, sd = self.bank.posterior_model, priors.sds.max()
        start = side * (side * priors.means).max()
        steps = np.array(step_range(model, self.usable))
        span = max((side * (steps - start)).max(), 0) + 10 + FIRST_REACH * sd
        distances = np.linspace(0, span, 65)
        items = np.flatnonzero(self.usable)
        rises, _ = model.derivatives(items[:, None], start + side * distances)
        # Under a negative slope it is the lowest score that pulls upward.
        pulls = np.where(self.possible[:, items, None], side * rises, 0).max(axis=0)
        slopes = np.sort(pulls, axis=0)[-self.design.longest :].sum(axis=0) - distances / sd**2
        logs = slopes.cumsum() * distances[1]
        reach = distances[logs > logs.max() - FIRST_REACH**2 / 2][-1] + distances[1]
        return float(start + side * reach)

    def log_likelihood(self, items: Ints, scores: Ints) -> Floats:
        return np.asarray(self._logs[scores, items])

    def means(self, posterior: Floats, feature: Feature) -> Sequence[Floats]:
        if feature not in self._features:
            self._features[feature] = feature(self._probe_chances(self.nodes))
        return list(posterior @ self._features[feature])

    def at_estimate(self, posterior: Floats) -> Floats:
        return self._probe_chances(self.estimate(posterior))

    def _probe_chances(self, measures: Floats) -> Floats:
        """(scores, measures, probes)"""
        return _floored(self._probes.chances(self._probes.every_item[None], measures[:, None]))

    def information(self, posterior: Floats) -> Floats:
        estimates = self.estimate(posterior)
        if len(estimates) >= _MANY_ROWS and self._information_curves:
            return self._information_curves.at(estimates)
        return self._probes.information(self._probes.every_item[None], estimates[:, None])

    @cached_property
    def _information_curves(self) -> InformationCurves | None:
        if TERMS * len(self.nodes) * len(self._probes.every_item) > _MOST_CURVE_TERMS:
            return None
        return InformationCurves(self._probes, self.nodes)

    def for_every_item(self, index: Floats) -> Floats:
        return index if self._interpolation is None else index @ self._interpolation

    def estimate(self, posterior: Floats) -> Floats:
        return np.asarray(posterior @ self.nodes)

    def chances(self, items: Ints, at: Floats) -> Floats:
        return _floored(self.bank.posterior_model.chances(items, at))

    def rivals(self, posterior: Floats, answered: int) -> Floats:
        """Chang and Ying's window, which narrows as the test goes on."""
        beyond = np.abs(self.nodes - self.estimate(posterior)[:, None]) - 3 / np.sqrt(answered + 1)
        weights = (0.5 - beyond / (self.nodes[1] - self.nodes[0])).clip(0, 1)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def variance(self, posterior: Floats) -> Floats:
        return np.asarray(posterior @ self.nodes**2 - self.estimate(posterior) ** 2).clip(0)

    def merit(self, posterior: Floats) -> Floats:
        return np.asarray(1 - self.variance(posterior) / np.ptp(self.nodes) ** 2 * 4)

    def _decisions(self, above: Floats) -> Ints:
        certainty = self.design.needed_certainty
        return np.select([above >= certainty, above <= 1 - certainty], [0, 1], 2)

    def rules_met(self, posterior: Floats, items: Ints, scores: Ints) -> dict[str, Flags]:
        (_, sd, above), design, met = self.outcome(posterior, items, scores), self.design, {}
        if design.stop_se:
            met["standard error"] = self.bank.units.error(sd) <= design.stop_se
        if design.stop_decided:
            met["decided at the cut"] = self._decisions(above) < 2
        return met

    def outcome(self, posterior: Floats, items: Ints, scores: Ints) -> Floats:
        above = np.where((scores >= 0).any(axis=0), (posterior @ self._above).clip(0, 1), np.nan)
        mean, sd = self.estimate(posterior), np.sqrt(self.variance(posterior))
        if not self.bank.scale_error:
            return np.array([mean, sd, above])
        error = self.bank.scale_error.added_to(mean, sd)
        # The cut lies as far off as before, which is fewer of the larger errors.
        distance = sd * ndtri(above.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))
        return np.array([mean, error, ndtr(distance / error)])

    def columns(self, outcomes: Sequence[Floats], rows: Ints) -> Mapping[str, Any]:
        (mean, sd, above), units = np.hstack(outcomes)[:, rows], self.bank.units
        columns: dict[str, Any] = {"measure": units.measure(mean), "se": units.error(sd)}
        if self.design.cut is not None:
            decisions = pd.Categorical.from_codes(self._decisions(above), pd.Index(DECISIONS))
            columns |= {"p_above": above, "decision": decisions}
        return columns

    def own_log_priors(self, priors: Floats) -> Floats:
        return -(Populations(*priors.T).standardise(self.nodes) ** 2) / 2

    def score_of(self, item: int, code: int) -> int:
        bank, entry = self.bank, self.bank.items[item]
        low, high = bank.answered_codes(entry.name)
        pivot = bank.rules.reversed.get(entry.name)
        if not low <= code <= high:
            raise InputError(f"Item {entry.name} is scored {low} to {high}, not {code}.")
        collapsed = bank.rules.repairs.collapse(
            entry.name, np.array(code if pivot is None else pivot - code)
        )
        return int(collapsed.clip(entry.categories[0], entry.categories[-1])) - entry.categories[0]

    def codes_of(self, items: Ints, scores: Ints) -> Ints:
        return self.bank.as_answered(items, scores)


def _floored(chances: Floats) -> Floats:
    chances *= 1 - len(chances) * _LEAST_CHANCE
    chances += _LEAST_CHANCE
    return chances
