"""The bank of a calibration of several dimensions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.banks.dimensions.bank import Dimension, DimensionBank, Matrix
from ogive.core.advice import option
from ogive.core.errors import InputError, listing
from ogive.dimensions.covariance import correlations_of
from ogive.dimensions.estimates import DimensionEstimates
from ogive.dimensions.tables import regressions, total_covariance
from ogive.irt.bank import Population
from ogive.irt.calibration.item_tables import make_bank
from ogive.irt.population.normal import Populations
from ogive.numerics.arrays import Floats


def as_correlations(covariance: Floats) -> Matrix:
    values = correlations_of(covariance)
    values = (values + values.T) / 2
    np.fill_diagonal(values, 1)
    return tuple(map(tuple, values.tolist()))


def bank_of(estimates: DimensionEstimates) -> DimensionBank:
    reported = estimates.reported
    problem, sizes = reported.problem, reported.problem.population_sizes
    # Only its items and rules are kept, so any populations will do.
    standard = Populations(np.zeros(len(sizes)), np.ones(len(sizes)))
    pooled = make_bank(
        problem, replace(reported.solution, populations=standard), estimates.scored.rules
    )
    member_of = dict(zip(problem.data.items, reported.dimension.tolist(), strict=True))
    means, total = sizes @ reported.means / sizes.sum(), total_covariance(reported)
    within = total - np.cov(reported.means.T, aweights=sizes, ddof=0, rowvar=True)
    labels: Sequence[str] = problem.plan.population_names if pooled.group_field else ()
    fitted = regressions(reported)
    dimensions = {
        name: Dimension(
            items=tuple(item for item in pooled.names if member_of[item] == n),
            population=Population(float(means[n]), float(total[n, n])),
            groups=tuple(
                Population(float(reported.means[group, n]), float(within[n, n]), label)
                for group, label in enumerate(labels)
            ),
            regression=fitted[n].regression if fitted else None,
        )
        for n, name in enumerate(estimates.names)
    }
    return DimensionBank(
        items=pooled.items,
        dimensions=dimensions,
        correlations=as_correlations(total),
        group_correlations=as_correlations(within) if labels else None,
        residual_correlations=as_correlations(reported.covariance) if fitted else None,
        group_field=pooled.group_field,
        units=pooled.units,
        rules=replace(pooled.rules, coding=estimates.as_read.coding),
        persons=pooled.persons,
    )


def refuse_mixed_anchors(bank: DimensionBank, items: pd.DataFrame) -> None:
    """Refuse a dimension that rests on anchors from two scales. items: the calibration's table."""
    was_in = {item: name for name, each in bank.dimensions.items() for item in each.items}
    anchored = items[items["status"] == "anchored"]
    for name, members in anchored.groupby("dimension", sort=False)["item"]:
        sources = members.map(was_in).dropna()
        if sources.nunique() > 1:
            moved = members[sources.index[sources != sources.mode()[0]]].tolist()
            raise InputError(
                f"The anchors of {name} come from the bank's {listing(sources.unique())}, which "
                f"share no scale. Release {listing(moved)} with {option('unanchor')}.",
                items=moved,
            )
