"""The two figures on dimensionality that health journals ask for, beside the contrasts."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv, stdtr

from ogive.irt.checks import evidence, set_differences
from ogive.irt.checks.chance_limits import beyond_chance
from ogive.irt.checks.view import Fitted
from ogive.irt.design.score_groups import Block
from ogive.irt.scoring.fit_statistics import Expectations
from ogive.numerics.arrays import Floats, add_up, ratio

LEVEL = 0.05
_COLUMNS = [
    *("positive_items", "negative_items", "persons", "significant", "share", "low", "high"),
    *("expected", "critical", "p", "flagged"),
]


def t_tests(result: Fitted) -> pd.DataFrame:
    """Smith's share of persons who measure differently on the two sides of the first contrast.

    The data chose the sides, and short sets measure coarsely, so chance does not give 5%.
    `expected` is what it does give. It needs a Rasch model, and 4 to 100 items.
    """
    fit = result.view
    paired = evidence.paired(fit)
    if not set_differences.applies(fit.model, paired):
        return pd.DataFrame(columns=_COLUMNS)
    positive = paired[evidence.pair_sums(fit).contrasts(1)[1][:, 0] > 0]
    count, persons = set_differences.differing(fit.uncorrected, fit.groups, positive, fit.headcount)
    replicates = evidence.replicates(fit)
    chosen, given = replicates.differing_persons.T
    if not persons or np.isnan(chosen).any():
        return pd.DataFrame(columns=_COLUMNS)
    # What the choice of the sets adds shrinks with the root of the sample size.
    shrinkage = float(np.median(replicates.shrinkage[paired]))
    expected = float(chosen.mean())
    if np.isfinite(given).any():
        expected -= (expected - float(np.nanmean(given))) * (1 - shrinkage)
    spread = _spread(chosen, persons)
    share, samples = count / persons, len(chosen)
    critical = expected + beyond_chance(samples, LEVEL) * spread
    row = [
        len(positive),
        len(paired) - len(positive),
        round(persons),
        round(count),
        share,
        # Clopper and Pearson's interval.
        betaincinv(count, persons - count + 1, 0.025) if count else 0.0,
        betaincinv(count + 1, persons - count, 0.975) if count < persons else 1.0,
        expected,
        critical,
        stdtr(samples - 1, (expected - share) / (spread * np.sqrt(1 + 1 / samples))),
        share > critical,
    ]
    return pd.DataFrame([row], columns=_COLUMNS)


def _spread(chosen: Floats, persons: float) -> float:
    """The SD of the share. Much of it is from which sets are chosen, so it is not scaled down."""
    # Where hardly anyone differs, the replicates may all be alike.
    return max(float(chosen.std(ddof=1)), 1 / persons)


def variance_explained(result: Fitted) -> pd.DataFrame:
    """The variance of the responses, parted as in Winsteps' table 23.0.

    `eigenvalue` is in units in which each item's residuals have a variance of 1.
    """
    fit = result.view
    groups, model, measures = fit.groups, fit.uncorrected, evidence.measures(fit)

    def sums(block: Block) -> tuple[Floats, ...]:
        expect = Expectations(model, block.items, block.spread(measures[block.groups]))
        counts = block.counts * ~groups.extreme[block.groups].repeat(block.cells.lengths)
        persons = counts.sum(axis=0)
        moments = [persons @ expect.mean**power for power in range(3)]
        return (np.array([*moments, (counts * expect.residuals**2).sum()]),)

    count, total, squares, unexplained = add_up(groups.each_block(sums))[0]
    explained = squares - ratio(total**2, count)
    items = len(evidence.paired(fit))
    contrast = evidence.pair_sums(fit).eigenvalues(1)[0]
    eigenvalues = np.array([items * ratio(explained, unexplained), items, contrast])
    return pd.DataFrame(
        {
            "source": ["measures", "residuals", "first contrast"],
            "eigenvalue": eigenvalues,
            "share": eigenvalues / eigenvalues[:2].sum(),
        }
    )
