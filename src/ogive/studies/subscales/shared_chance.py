"""A dimension's usual checks, with their chance of a false alarm shared among the dimensions."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ogive.core.options.values import Names
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.checks import dependence, evidence, misfit, overall_fit, summed_score_fit
from ogive.irt.checks.chance_limits import beyond_chance
from ogive.irt.checks.dif_limits import ALPHA, NONUNIFORM_ALPHA
from ogive.irt.checks.dif_tests import is_flagged
from ogive.irt.checks.review import Review
from ogive.numerics.arrays import Floats


class SubscaleReview(Review):
    """The review of one dimension among `count`. A limit only ever widens."""

    def __init__(self, result: Estimates, dif_by: Names | None, count: int) -> None:
        super().__init__(result, dif_by)
        self.count = count
        self._shared: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._shared:
            table = super().__getitem__(name)
            if name in _SHARING and len(table):
                table = _SHARING[name](self, table)
            # The measure from these items alone is not the one that is reported.
            self._shared[name] = table.drop(columns="measure") if name == "person_misfit" else table
        return self._shared[name]


def _margin(review: SubscaleReview, simulated: Floats, chance: float) -> Floats:
    """How far chance passes the mean of each column of replicates, in any of the dimensions."""
    reach = beyond_chance(len(simulated), chance / review.count)
    return np.asarray(reach * simulated.std(axis=0, ddof=1))


def _item_fit(review: SubscaleReview, table: pd.DataFrame) -> pd.DataFrame:
    replicates, table = evidence.replicates(review.result), table.copy()
    for name in misfit.SMALLEST_EFFECTS:
        simulated: Floats = getattr(replicates, name)
        logs = np.log(np.where(simulated > 0, simulated, np.nan))
        margin = replicates.shrinkage * _margin(review, logs, misfit.FALSE_ALARM_RATE / len(table))
        mean = logs.mean(axis=0)
        table[f"{name}_low"] = np.minimum(table[f"{name}_low"], np.exp(mean - margin))
        table[f"{name}_high"] = np.maximum(table[f"{name}_high"], np.exp(mean + margin))
    beyond = {
        "underfit": table["infit"] > table["infit_high"],
        "outliers": table["outfit"] > table["outfit_high"],
        "overfit": table["infit"] < table["infit_low"],
    }
    return table.assign(flag=np.select(list(beyond.values()), list(beyond), ""))


def _dimensionality(review: SubscaleReview, table: pd.DataFrame) -> pd.DataFrame:
    replicates = evidence.replicates(review.result)
    shrinkage = float(np.median(replicates.shrinkage[evidence.paired(review.result)]))
    margin = _margin(review, replicates.eigenvalues, dependence.FALSE_ALARM_RATE / 2)
    critical = np.maximum(table["critical"], table["expected"] + shrinkage * margin)
    flagged = table["flagged"] & (table["eigenvalue"] > critical)
    return table.assign(critical=critical, flagged=flagged)


def _local_dependence(review: SubscaleReview, table: pd.DataFrame) -> pd.DataFrame:
    largest = evidence.replicates(review.result).largest_q3
    reach = largest.mean() + _margin(review, largest, dependence.FALSE_ALARM_RATE / 5)
    critical = np.maximum(table["critical"], reach / np.sqrt(table["persons"]))
    return table.assign(critical=critical, flagged=table["flagged"] & (table["excess"] > critical))


def _s_x2(review: SubscaleReview, table: pd.DataFrame) -> pd.DataFrame:
    adjusted = (review.count * table["p_adjusted"]).clip(upper=1)
    is_sure = adjusted < summed_score_fit.FALSE_ALARM_RATE
    return table.assign(p_adjusted=adjusted, flagged=table["flagged"] & is_sure)


def _overall_fit(review: SubscaleReview, table: pd.DataFrame) -> pd.DataFrame:
    is_sure = review.count * table["p"] < overall_fit.FALSE_ALARM_RATE
    return table.assign(flagged=table["flagged"] & is_sure)


def _dif(review: SubscaleReview, table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy()
    for kind, chance in (("", ALPHA), ("nonuniform_", NONUNIFORM_ALPHA)):
        adjusted = (review.count * table[f"{kind}p_adjusted"]).clip(upper=1)
        table[f"{kind}p_adjusted"] = adjusted
        table[f"{kind}class"] = table[f"{kind}class"].where(adjusted < chance, "A")
    return table.assign(artificial=table["artificial"] & is_flagged(table))


_SHARING: dict[str, Callable[[SubscaleReview, pd.DataFrame], pd.DataFrame]] = {
    "item_fit": _item_fit,
    "dimensionality": _dimensionality,
    "local_dependence": _local_dependence,
    "s_x2": _s_x2,
    "overall_fit": _overall_fit,
    "dif": _dif,
}
