"""Which raters are erratic, keep to the middle or show halo, against limits simulated for them.

Three ratios of observed to expected squares tell these apart. *Scatter* is among the criteria of
one sheet, *spread* is among a rater's sheets, and *discord* is with other raters of the same work.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ogive.numerics.arrays import Flags, Floats, Ints, ratio
from ogive.raters.checks.sheets import Sheets, Squares

ERRATIC, CENTRAL, HALO = "erratic", "central", "halo"
# The chance that one test blames any of a set of sound raters.
FALSE_ALARMS = 0.01
LEAST_SHEETS = 10
# A ratio that matters is this many times the usual one, or as many times smaller.
LARGE_RATIO = 1.3
# Low scatter is put down to the middle, and not to halo, if the spread is below this.
NARROW = 0.8
# Discord out of proportion to scatter is put down to halo if the scatter is below this.
FLAT = 0.88
_WANTED_VALUES, _MOST_REPLICATIONS, _MOST_SIMULATED_RATINGS = 400, 100, 2_000_000
_MOST_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Ratio:
    """For each rater, observed over expected squares, and the number of sheets behind that."""

    values: Floats
    sheets: Floats

    @classmethod
    def of(cls, sheets: Sheets, squares: Squares, chosen: Flags) -> Ratio:
        counts = sheets.by_rater(chosen)
        observed, expected = (sheets.by_rater(np.where(chosen, s, 0)) for s in squares)
        return cls(np.where(counts >= LEAST_SHEETS, ratio(observed, expected), np.nan), counts)

    def over(self, other: Ratio) -> Ratio:
        return Ratio(ratio(self.values, other.values), np.minimum(self.sheets, other.sheets))


@dataclass(frozen=True)
class Chance:
    """The mean of a ratio among sound raters, and the SD of its cube root for one sheet."""

    mean: float
    sd: float

    @classmethod
    def of(cls, simulated: list[Ratio]) -> Chance:
        values = np.concatenate([run.values for run in simulated])
        sheets = np.concatenate([run.sheets for run in simulated])[np.isfinite(values)]
        if not (values := values[np.isfinite(values)]).any():
            return cls(np.nan, np.nan)
        mean = float(np.average(values, weights=sheets))
        return cls(mean, float(np.sqrt(np.mean((np.cbrt(values / mean) - 1) ** 2 * sheets))))

    def judged(self, found: Ratio) -> tuple[Floats, Floats]:
        """The ratios over their mean by chance, and each one's z if it is at fault, or else 0.

        What most raters share is a property of the rubric, so a rater must differ from them too.
        """
        values = found.values / self.mean
        known = values[np.isfinite(values)]
        usual = float(np.median(known)) if len(known) > 2 else 1.0
        relative = ratio(values, np.where(values > 1, max(usual, 1), min(usual, 1)))
        z = ratio((np.cbrt(relative) - 1) * np.sqrt(found.sheets), self.sd)
        is_large = np.where(values > 1, relative > LARGE_RATIO, relative < 1 / LARGE_RATIO)
        return values, np.where(is_large & (abs(z) > limit_of_z(len(known))), z, 0)


def limit_of_z(tests: int) -> float:
    """The size of z that any of so many tests passes by chance at the rate `FALSE_ALARMS`."""
    return float(-ndtri(FALSE_ALARMS / 2 / max(tests, 1)))


def cleared_of_partners(sheets: Sheets, trusted: Flags, blame: Callable[[Flags], Floats]) -> Flags:
    """Who is still trusted, once each rater to blame is set aside who has no worse partner.

    A faulty rater makes their partners look faulty, so these are judged again without them.
    blame: given who is trusted, how badly each rater does; 0 if well enough.
    """
    for _ in range(_MOST_ROUNDS):
        if not (badness := np.where(trusted, blame(trusted), 0)).any():
            break
        of_person, of_partners = np.zeros(len(sheets.ratings.persons)), np.zeros(len(trusted))
        np.maximum.at(of_person, sheets.person, badness[sheets.rater])
        np.maximum.at(of_partners, sheets.rater, of_person[sheets.person])
        trusted = trusted & ~((badness > 0) & (badness >= of_partners))
    return trusted


def habit_table(sheets: Sheets, seed: int) -> tuple[pd.DataFrame, int]:
    """Each rater's ratios and `habit`; and the number of data sets that were simulated."""
    everyone = np.ones(len(sheets.raters), bool)

    def scatter_of(scores: Ints) -> Ratio:
        squares = sheets.scatter(scores)
        return Ratio.of(sheets, squares, squares[1] > 0.01)

    def with_partners(scores: Ints, trusted: Flags, scatter: Ratio) -> list[Ratio]:
        """Spread and discord beside a partner; all sheets' spread; and discord over scatter."""
        spread, discord = sheets.against_partners(scores, trusted)
        paired = sheets.of_partners(np.ones(len(sheets)), trusted) > 0
        chosen = [(spread, paired), (discord, paired), (spread, np.ones(len(sheets), bool))]
        ratios = [Ratio.of(sheets, *pair) for pair in chosen]
        return [*ratios, ratios[1].over(scatter)]

    wanted = min(-(-_WANTED_VALUES // len(everyone)), _MOST_REPLICATIONS)
    replications = max(min(wanted, _MOST_SIMULATED_RATINGS // len(sheets.scores)), 1)
    random, runs = np.random.default_rng(seed), []
    for _ in range(replications):
        scores = sheets.simulated(random)
        within = scatter_of(scores)
        runs.append([within, *with_partners(scores, everyone, within)])
    of_scatter, *chances = (Chance.of(list(each)) for each in zip(*runs, strict=True))
    within = scatter_of(sheets.scores)
    scatter, scatter_z = of_scatter.judged(within)

    def judged(trusted: Flags) -> list[tuple[Floats, Floats]]:
        found = with_partners(sheets.scores, trusted, within)
        return [chance.judged(each) for chance, each in zip(chances, found, strict=True)]

    def blame(trusted: Flags) -> Floats:
        (_, spread_z), (_, discord_z), _, (_, halo_z) = judged(trusted)
        return np.asarray(np.max([-spread_z, discord_z, halo_z], axis=0).clip(0))

    trusted = cleared_of_partners(sheets, scatter_z == 0, blame)
    (spread, spread_z), (discord, discord_z), (whole_spread, _), (_, halo_z) = judged(trusted)
    habit = np.select(
        [
            scatter_z > 0,
            (scatter_z < 0) & (whole_spread < NARROW),
            scatter_z < 0,
            spread_z < 0,
            ((discord_z > 0) | (halo_z > 0)) & (scatter < FLAT),
            (discord_z > 0) | ((halo_z > 0) & (discord > LARGE_RATIO)),
        ],
        [ERRATIC, CENTRAL, HALO, CENTRAL, HALO, ERRATIC],
        "",
    )
    spread = np.where(np.isnan(spread), whole_spread, spread)
    table = {"scatter": scatter, "spread": spread, "discord": discord, "habit": habit}
    return pd.DataFrame(table), replications
