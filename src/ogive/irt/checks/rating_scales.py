"""How the categories of each rating scale work, and how scores rise along the scale."""

import numpy as np
import pandas as pd

from ogive.irt.checks.view import Fitted
from ogive.irt.design.score_groups import item_sums
from ogive.irt.models.categories import score_axis
from ogive.irt.scoring.fit_statistics import Expectations
from ogive.numerics.arrays import Floats, ratio, totals

_OBSERVED_GROUPS = 7
_LEAST_PER_GROUP = 20


def categories(result: Fitted) -> pd.DataFrame:
    """A row for each category of each shared rating scale, and of each item that stands alone.

    The averages are of the persons' measures; on a shared scale, less the item's measure.
    """
    fit = result.view
    units = fit.units
    model, scale = fit.fit_model, fit.scale_of_item
    active, width, size = model.categories.active, len(model.categories.used), scale.max() + 1
    sums = np.zeros((9, width, size))
    for part in fit.fit_points:
        expect = part.expectations(model)
        offset = part.measures - model.measures[part.items]
        seen, expected = part.counts, part.counts.sum(axis=0) * expect.chances
        squares = expect.residuals**2
        terms = [seen, seen * offset, seen * offset**2, expected, expected * offset]
        terms += [
            weights * term
            for term in (squares, squares / expect.variance)
            for weights in (seen, expected)
        ]
        sums += item_sums(np.where(active[part.items], terms, 0), scale[part.items], size)

    first_item = np.flatnonzero(active)[np.unique(scale[active], return_index=True)[1]]
    top = model.categories.top[first_item]
    item = np.repeat(first_item, top + 1)
    score = np.concatenate([np.arange(highest + 1) for highest in top])
    weight, total, total_squares, due, due_total, *fits = sums[:, score, scale[item]]
    alone = (np.bincount(scale, active) == 1)[scale[item]]
    origin = np.where(alone, fit.items["measure"].to_numpy()[item], 0)
    average = ratio(total, weight)
    variance = (ratio(total_squares, weight) - average**2).clip(0)
    recoded = fit.groups.matrix
    counts = item_sums(fit.data.count_persons(recoded, (0, width - 1)).T, scale, size)

    names = fit.items["item"].to_numpy()[item]
    codes = model.categories.lowest[item] + score
    steps = fit.steps.set_index(["item", "step"]).reindex(list(zip(names, codes, strict=True)))
    table = pd.DataFrame(
        {
            "scale": np.where(alone, names, fit.items["scale"].to_numpy()[item]),
            "category": codes,
            "count": counts[score, scale[item]].astype(np.int64),
            "share": ratio(counts, counts.sum(axis=0))[score, scale[item]],
            "average_measure": origin + units.unit * average,
            "average_se": units.error(
                np.sqrt(ratio(variance * fit.estimation.design_effect, weight))
            ),
            "expected_average": origin + units.unit * ratio(due_total, due),
            "infit": ratio(fits[0], fits[1]),
            "outfit": ratio(fits[2], fits[3]),
            "tau": steps["tau"].to_numpy(),
            "tau_se": steps["tau_se"].to_numpy(),
        }
    )
    filled = table.groupby(scale[item])[["tau", "average_measure"]].ffill()
    below = filled.groupby(scale[item]).shift()
    # Graded thresholds are always in order, and a negative slope turns any order round.
    can_cross = ~model.categories.is_graded[item] & (model.slopes[item] > 0)
    return table.assign(
        disordered_threshold=((table["tau"] - below["tau"]) / units.unit < 0) & can_cross,
        disordered_average=(table["average_measure"] - below["average_measure"]) / units.unit < 0,
    )


def observed_scores(result: Fitted) -> pd.DataFrame:
    """Each item's observed and expected mean score in up to seven equal groups by measure."""
    fit = result.view
    units = fit.units
    model, n_items = fit.fit_model, len(fit.items)
    items, measures, counts = (
        np.hstack([getattr(part, name) for part in fit.fit_points])
        for name in ("items", "measures", "counts")
    )
    order = np.lexsort([measures, items])
    items, measures, counts = items[order], measures[order], counts[:, order]
    weights = counts.sum(axis=0)
    size = totals(items, weights, n_items)
    rank = (weights.cumsum() - weights / 2 - (size.cumsum() - size)[items]) / np.maximum(size, 1)[
        items
    ]
    wanted = (size // _LEAST_PER_GROUP).clip(2, _OBSERVED_GROUPS)[items]
    group = items * _OBSERVED_GROUPS + (rank * wanted).clip(0, wanted - 1).astype(int)
    expect = Expectations(model, items, measures)
    persons = totals(group, weights)
    kept = np.flatnonzero(persons >= 0.5)

    def mean(values: Floats) -> Floats:
        return totals(group, values)[kept] / persons[kept]

    item = kept // _OBSERVED_GROUPS
    lowest = model.categories.lowest[item]
    offset = mean(weights * (measures - model.measures[items]))
    return pd.DataFrame(
        {
            "item": fit.items["item"].to_numpy()[item],
            "measure": fit.items["measure"].to_numpy()[item] + units.unit * offset,
            "persons": persons[kept],
            "observed": lowest + mean((counts * score_axis(counts)).sum(axis=0)),
            "expected": lowest + mean(weights * expect.mean),
            "se": np.sqrt(
                fit.estimation.design_effect * mean(weights * expect.variance) / persons[kept]
            ),
        }
    )
