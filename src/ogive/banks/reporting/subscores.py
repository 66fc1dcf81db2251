"""Subscores, and Haberman's (2008) test of whether each says more than the total does."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ogive.banks.reporting.measures import persons_by_form, reported_measures
from ogive.banks.reporting.scale_scores import scale_columns
from ogive.core.columns.reporting import SUBSCORE_TESTS, SUBSCORES
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Bank
from ogive.irt.reporting_scale import ReportingScale
from ogive.numerics.arrays import Flags, Floats, Ints

# A form that fewer persons sat is not tested, and has no subscores.
FEWEST_PERSONS = 50
# A subscore must beat the total by this many standard errors.
_MARGIN = float(ndtri(0.95))


def haberman(part: Floats, total: Floats) -> tuple[float, float, float]:
    """The PRMSE of a true subscore from the subscore and from the total; their difference's error.

    The first is Cronbach's alpha. The error is the jackknife's.

    Args:
        part: (persons, items) the scores on the subscore's items.
        total: (persons,) the raw scores on the whole form.
    """
    persons, items = part.shape
    part, total = part - part.mean(axis=0), total - total.mean()
    subscore = part.sum(axis=1)

    def sums(products: Floats) -> Floats:
        """The sum of these centred products for everyone, and then without each person."""
        return np.asarray(products.sum() - np.append(0, products) * persons / (persons - 1))

    of_subscore, of_total, shared = sums(subscore**2), sums(total**2), sums(subscore * total)
    with np.errstate(divide="ignore", invalid="ignore"):
        alpha = items / (items - 1) * (1 - sums((part**2).sum(axis=1)) / of_subscore)
        true = np.where(alpha > 0, alpha * of_subscore, np.nan)
        # The subscore's own error is a part of the total, and no part of the truth.
        by_total = (shared - (of_subscore - true)) ** 2 / (true * of_total)
        error = np.sqrt((persons - 1) * np.var((alpha - by_total)[1:]))
    return float(alpha[0]), float(by_total[0]), float(error)


def tested_subscores(
    bank: Bank, scale: ReportingScale, scores: ScoreMatrix, parts: Mapping[str, Ints]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The test of each subscore on each form, and the subscores that passed.

    Args:
        bank: The bank.
        scale: Its reporting scale.
        scores: The persons' `counted_scores`. The second table names them by their row in it.
        parts: Each subscore's items, by position in the bank.
    """
    tests = []
    shown = {name: np.zeros(scores.n_persons, bool) for name in parts}
    forms = [form for form in persons_by_form(scores) if len(form) >= FEWEST_PERSONS]
    for number, persons in enumerate(forms, 1):
        sat = scores.take(persons)
        cells, had = sat.to_dense()[0], sat.answered_items
        for name, members in parts.items():
            items: Ints = members[had[members]]
            if not len(items):
                continue
            alone, by_total, error = np.nan, np.nan, np.nan
            if 1 < len(items) < had.sum():
                alone, by_total, error = haberman(
                    cells[:, items].astype(float), sat.raw_scores.astype(float)
                )
            shown[name][persons] = adds = alone - by_total > _MARGIN * error
            tests.append((number, name, len(persons), len(items), alone, by_total, error, adds))
    tables = []
    for name, members in parts.items():
        if len(persons := np.flatnonzero(shown[name])):
            in_part: Flags = np.isin(bank.model.every_item, members)
            part = scores.take(persons).keep_items(in_part)
            table = scale_columns(scale, reported_measures(bank, part))
            tables.append(table.assign(person=persons, subscore=name, items=part.lengths))
    columns = [column.name for column in SUBSCORES.columns]
    subscores = pd.concat(tables)[columns] if tables else pd.DataFrame(columns=columns)
    return (
        pd.DataFrame(tests, columns=[column.name for column in SUBSCORE_TESTS.columns]),
        subscores.sort_values("person", kind="stable", ignore_index=True),
    )
