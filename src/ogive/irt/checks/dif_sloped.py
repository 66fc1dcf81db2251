"""DIF under a model with slopes, where equal raw scores do not mean equal ability."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ogive.irt.checks.dif_curves import Respondents, StudiedItem
from ogive.irt.checks.dif_fields import Comparison, effective_weights
from ogive.irt.checks.dif_limits import ALPHA, LEAST_RESPONSES, MODERATE
from ogive.irt.checks.dif_posteriors import Members, Scale
from ogive.irt.checks.view import FitView
from ogive.numerics.arrays import Flags, Ints, ratio

# Of a larger class, a random sample is taken. Its errors are far below any DIF that matters.
MOST_MEMBERS = 50_000
_MOST_ROUNDS = 8
# With fewer, a class's mean and variance cannot be told from the DIF of an item.
_LEAST_ANCHORS = 3


class CurveMatching:
    """The persons of one calibration, matched on their posteriors from items without DIF."""

    def __init__(self, fit: FitView) -> None:
        self.fit = fit
        self.scale = scale = Scale.of(fit)
        self._item = cache(lambda item: StudiedItem(fit.model, item, scale))

    def compare(self, comparison: Comparison) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each focal class's label, and its rows, indexed by the items' positions."""
        if (reference := self._members(comparison.classes == comparison.reference)) is None:
            return
        for number, label in enumerate(comparison.labels):
            if number == comparison.reference:
                continue
            focal = self._members(comparison.classes == number)
            if focal and (found := self._purified(reference, focal)) is not None:
                yield label, self._reported(found, reference, focal)

    def _members(self, of_class: Flags) -> Members | None:
        fit, groups = self.fit, self.fit.groups
        rows: Ints = np.flatnonzero(
            of_class & (groups.of_person >= 0) & (groups.person_weights > 0)
        )
        if len(rows) > MOST_MEMBERS:
            rows = np.sort(np.random.default_rng(fit.seed).choice(rows, MOST_MEMBERS, False))
        weights = effective_weights(fit.data, groups.person_weights[rows])
        return Members(fit, self.scale, rows, weights) if len(rows) else None

    def _purified(self, reference: Members, focal: Members) -> pd.DataFrame | None:
        """The items' differences, once those with DIF are out of the anchors."""
        fewest = np.minimum(reference.responses, focal.responses) * self.fit.categories.active
        tested: Ints = np.flatnonzero(fewest >= LEAST_RESPONSES)
        n_common = int(np.count_nonzero(fewest))
        if not len(tested) or n_common <= _LEAST_ANCHORS:
            return None
        # An item of one class alone, such as a split one, cannot say how the classes differ. But
        # an adaptive test's choices can be ignored only if every earlier answer is kept.
        usable = (fewest > 0) | (self.fit.settings.assignment == "adaptive")
        most = min((n_common - 1) // 2, n_common - _LEAST_ANCHORS)
        suspects: frozenset[int] = frozenset()
        tried: set[frozenset[int]] = set()
        while suspects not in tried and len(tried) < _MOST_ROUNDS:
            tried.add(suspects)
            anchors = usable.copy()
            anchors[list(suspects)] = False
            found = self._differences((reference, focal), tested, anchors)
            suspects = _suspects(found, most)
        return found

    def _differences(
        self, classes: tuple[Members, Members], tested: Ints, anchors: Flags
    ) -> pd.DataFrame:
        rows = []
        for item in tested.tolist():
            given = [Respondents(one.placed(anchors), *one.answers[item]) for one in classes]
            rows.append(vars(self._item(item).difference(given, anchors[item])))
        found = pd.DataFrame(rows, tested)
        return found.assign(
            anchor=anchors[tested],
            log_odds=found["shift"] * found["odds_per_logit"],
        )

    def _reported(self, found: pd.DataFrame, reference: Members, focal: Members) -> pd.DataFrame:
        unit = self.fit.units.unit
        return found.assign(
            reference_n=reference.responses[found.index].round().astype(int),
            focal_n=focal.responses[found.index].round().astype(int),
            contrast=unit * found["shift"],
            se=abs(unit) * found["shift_se"],
            p=chdtrc(1, found["chi_square"]),
            negligible=ratio(MODERATE * abs(unit), found["odds_per_logit"].to_numpy()),
            standardised_difference=found["score_difference"] / found["score_sd"],
            score_effect=found["score_difference"],
            nonuniform_chi_square=found["slope_chi_square"],
            overall_p=chdtrc(found["overall_df"], found["overall_chi_square"]),
        )


def _suspects(found: pd.DataFrame, most: int) -> frozenset[int]:
    """The items to keep out of the anchors next: those with sure DIF of half the moderate size."""
    statistics = found[["chi_square", "slope_chi_square"]].to_numpy()
    sure = chdtrc(1, statistics) < ALPHA / len(found)
    sizeable = found[["log_odds", "nonuniform"]].abs().to_numpy() >= MODERATE / 2
    strength = np.where(sure & sizeable, statistics, 0).max(axis=1)
    # DIF among the anchors shows as the opposite in the rest, so only the worst of them go at once.
    is_anchor = found["anchor"].to_numpy()
    strength[is_anchor & (strength < strength.max(where=is_anchor, initial=0) / 2)] = 0
    worst: Ints = np.argsort(-strength, kind="stable")[:most]
    return frozenset(found.index[worst[strength[worst] > 0]].tolist())
