"""Whether the test measures one thing, with items that do not lean on each other."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ogive.irt.checks import evidence
from ogive.irt.checks.chance_limits import CONTRASTS, beyond_chance
from ogive.irt.checks.view import Fitted
from ogive.numerics.arrays import Flags, Floats, Ints

FALSE_ALARM_RATE = 0.005
# However large the sample, a contrast must be this many items stronger than with endless
# model data, and Q3 this far above its mean.
SMALLEST_EXCESS = 0.4
SMALLEST_Q3 = 0.15
_LEAST_ITEMS = 4
_MOST_PAIRS = 200
# A pair's usual Q3 is known from this many simulated persons, or this many times its real ones.
_ENOUGH_PERSONS, _ENOUGH_TIMES = 2500, 10


def dimensionality(result: Fitted) -> pd.DataFrame:
    """The strongest principal components of the standardised residuals, in units of items."""
    replicates, values = (
        evidence.replicates(result),
        evidence.pair_sums(result).eigenvalues(CONTRASTS),
    )
    count, mean = len(replicates.eigenvalues), replicates.eigenvalues.mean(axis=0)
    # The largest eigenvalue has a longer upper tail than a normal variable, hence the half.
    margin = beyond_chance(count, FALSE_ALARM_RATE / 2) * replicates.eigenvalues.std(axis=0, ddof=1)
    # Chance adds to an eigenvalue in proportion to one over the root of the sample size, and the
    # replicates show that at two sizes: alone and pooled.
    shrinkage = float(np.median(replicates.shrinkage[evidence.paired(result)]))
    by_chance = (mean - replicates.pooled_eigenvalues) / (1 - count**-0.5)
    expected = mean - by_chance * (1 - shrinkage)
    critical = np.maximum(expected + margin * shrinkage, mean - by_chance + SMALLEST_EXCESS)
    return pd.DataFrame(
        {
            "contrast": np.arange(1, len(values) + 1),
            "eigenvalue": values,
            "expected": expected,
            "critical": critical,
            "share_of_residuals": values / len(evidence.paired(result)),
            "flagged": (values > critical) & (len(evidence.paired(result)) >= _LEAST_ITEMS),
        }
    )


def loadings(result: Fitted) -> pd.DataFrame:
    """Each item's correlation with the first residual contrasts."""
    fit = result.view
    by_contrast = evidence.pair_sums(fit).contrasts(3)[1].T
    table = fit.items[["item", "measure"]].iloc[evidence.paired(fit)].reset_index(drop=True)
    return table.assign(**{f"contrast_{n}": column for n, column in enumerate(by_contrast, 1)})


def local_dependence(result: Fitted) -> pd.DataFrame:
    """Yen's Q3 for the pairs nearest to or beyond their critical value: up to 200, and all flagged.

    `excess` is Q3 less the mean of all pairs. With slopes it is Q3 less what the model gives that
    pair, since the residuals of steep items correlate further below 0 than those of flat ones.
    """
    fit = result.view
    first, second, persons, q3, excess = evidence.pair_sums(fit).q3()
    replicates = evidence.replicates(fit)
    largest, behind = replicates.largest_q3, replicates.pooled_persons[first, second]
    is_known = behind >= np.minimum(_ENOUGH_PERSONS, _ENOUGH_TIMES * persons)
    excess = excess - np.where(is_known, replicates.usual_q3[first, second], 0)
    simulated = largest.mean() + beyond_chance(len(largest), FALSE_ALARM_RATE / 5) * largest.std(
        ddof=1
    )
    # A part of a sparse sample may hold too few pairs to show what chance does.
    normal = -ndtri(FALSE_ALARM_RATE / max(len(q3), 1)) * np.sqrt(fit.estimation.design_effect)
    # Without the annotations, mypy takes minutes over the table below.
    critical: Floats = np.maximum(max(simulated, normal) / np.sqrt(persons), SMALLEST_Q3)
    flagged: Flags = (excess > critical) & (len(evidence.paired(fit)) >= _LEAST_ITEMS)
    order: Ints = np.argsort(-excess / critical, kind="stable")
    order = order[: max(_MOST_PAIRS, int(flagged.sum()))]
    names = fit.items["item"].iloc[evidence.paired(fit)]
    return pd.DataFrame(
        {
            "item": names.iloc[first[order]].to_numpy(),
            "other": names.iloc[second[order]].to_numpy(),
            "persons": persons[order].round().astype(int),
            "q3": q3[order],
            "excess": excess[order],
            "critical": critical[order],
            "flagged": flagged[order],
        }
    )
