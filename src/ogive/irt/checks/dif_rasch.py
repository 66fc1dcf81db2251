"""DIF under a Rasch model, where persons with equal raw scores are equally able."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ogive.irt.checks import evidence
from ogive.irt.checks.dif_fields import Comparison, effective_weights
from ogive.irt.checks.dif_limits import LEAST_RESPONSES, MODERATE
from ogive.irt.checks.dif_strata import Matching, Tallied
from ogive.irt.checks.view import FitView
from ogive.irt.design.score_groups import item_sums
from ogive.irt.scoring.fit_statistics import Points, relocate_items
from ogive.numerics.arrays import Flags, Floats, ratio


class RawScoreMatching:
    """The persons of one calibration, in strata within which Mantel's tests compare classes."""

    def __init__(self, fit: FitView) -> None:
        self.matching = Matching(fit)

    def compare(self, comparison: Comparison) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each focal class's label, and its rows, indexed by the items' positions."""
        matching, moments = self.matching, []
        fit, units = matching.fit, matching.fit.units
        if comparison.ranks is not None:
            weights = _weights(fit, np.isfinite(comparison.ranks))
            moments = [weights * np.nan_to_num(comparison.ranks) ** power for power in range(3)]
        reference = _tallied(matching, comparison.classes == comparison.reference)
        for number, label in enumerate(comparison.labels):
            if number == comparison.reference:
                continue
            focal = _tallied(matching, comparison.classes == number)
            contrast = units.unit * (focal.shift - reference.shift)
            error = units.error(np.sqrt(1 / focal.information + 1 / reference.information))
            matched = matching.test(reference, focal, moments)
            columns = {
                "reference_n": reference.responses.round().astype(int),
                "focal_n": focal.responses.round().astype(int),
                "contrast": contrast,
                "se": error,
                "mh_log_odds": matched.log_odds,
                "mh_chi_square": matched.chi_square,
                "p": chdtrc(1, matched.chi_square),
                "negligible": ratio(MODERATE * abs(units.unit), matched.odds_per_logit),
                "standardised_difference": ratio(matched.score_difference, matched.score_sd),
                "score_difference": matched.score_difference,
                "score_variance": matched.score_variance,
                "nonuniform": matched.nonuniform,
                "nonuniform_chi_square": matched.nonuniform_chi_square,
            }
            yield label, pd.DataFrame(columns)[np.isfinite(contrast + matched.chi_square)]


def _weights(fit: FitView, members: Flags) -> Floats:
    """The weights of the members who are not extreme, summing to their effective number."""
    groups = fit.groups
    weights = groups.person_weights * members * ~np.append(groups.extreme, True)[groups.of_person]
    return effective_weights(fit.data, weights)


def _tallied(matching: Matching, members: Flags) -> Tallied:
    fit, strata = matching.fit, matching.strata
    weights = _weights(fit, members)
    points = [
        Points(
            block.items,
            block.spread(evidence.measures(fit)[block.groups]),
            block.tally(weights),
        )
        for block in fit.groups.blocks
    ]
    tables = strata.summed([part.counts for part in points])
    responses = item_sums(tables.sum(axis=0), strata.items, len(fit.items))
    located = relocate_items(fit.uncorrected, points, responses >= LEAST_RESPONSES)
    return Tallied(weights, tables, responses, *located)
