"""Classical item analysis, and the options of keyed items."""

import numpy as np
import pandas as pd

from ogive.arrays import Floats, ratio, totals
from ogive.data.columns import show_value
from ogive.data.keys import KeyedItem
from ogive.rasch.estimates import Estimates
from ogive.rasch.fit import Expectations, correlation
from ogive.rasch.groups import item_sums
from ogive.rasch.model import score_axis

_MOST_OPTIONS = 12
# A rival option must go with ability at least this strongly, and this surely.
_RIVAL_CORRELATION = 0.08
_RIVAL_Z = 2.7
_OPTION_COLUMNS = [
    "item",
    "option",
    "keyed",
    "count",
    "share",
    "mean_measure",
    "correlation",
    "likely_key",
]


def classical(result: Estimates) -> pd.DataFrame:
    """Mean, SD, facility (the mean as a share of the range) and item-rest correlation.

    With missing responses, the rest score is a share of its maximum, and there is no alpha.
    """
    groups, categories = result.problem.groups, result.solution.model.categories
    n_items = len(result.items)
    sums = np.zeros((2, 6, n_items))
    for block in groups.blocks:
        scores = score_axis(block.counts)
        others = block.spread(groups.maximum[block.groups]) - categories.top[block.items]
        rest = (block.spread(groups.raw[block.groups]) - scores) / np.maximum(others, 1)
        for total, counts in zip(sums, (block.counts, block.counts * (others > 0)), strict=True):
            terms = [counts * term for term in (1, scores, scores**2, rest, rest**2, scores * rest)]
            total += item_sums(np.sum(terms, axis=1), block.items, n_items)
    count, total, squares, rest_total, rest_squares, _ = sums[0]
    mean = ratio(total, count)
    variance = (ratio(squares, count) - mean**2).clip(0)
    active, alpha = categories.active, np.full(n_items, np.nan)
    length = int(active.sum())
    if length > 2 and (groups.design.lengths == length).all():
        of_rest = (ratio(rest_squares, count) - ratio(rest_total, count) ** 2) * (
            groups.maximum[0] - categories.top
        ) ** 2
        alpha = (length - 1) / (length - 2) * (1 - ratio(np.nansum(variance) - variance, of_rest))
    return pd.DataFrame(
        {
            "item": result.items["item"],
            "responses": result.items["responses"],
            "mean": np.where(active, categories.lowest + mean, result.items["mean_score"]),
            "sd": np.sqrt(variance * ratio(count, count - 1)),
            "facility": ratio(mean, categories.top),
            "item_rest": correlation(*sums[1]),
            "alpha_without": alpha,
        }
    )


def options(result: Estimates) -> pd.DataFrame:
    """The distractor table of keyed items, against the persons' measures on the other items.

    `likely_key` marks an option whose choosers are abler than the key's, and than the rest.
    """
    problem, units, model = result.problem, result.bank.units, result.solution.model
    means = units.logit(result.persons["eap"].to_numpy())
    variances = (result.persons["eap_se"].to_numpy() / units.unit) ** 2
    rows = []
    for position, name in enumerate(problem.data.items):
        if name not in problem.data.keyed:
            continue
        keyed = problem.data.keyed[name]
        persons = keyed.answers.rows
        measures = means[persons]
        if model.categories.active[position]:  # take this item's own pull out of the measure
            expect = Expectations(model, np.array([position]), measures)
            precision = np.maximum(
                1 / variances[persons] - expect.variance, 0.25 / variances[persons]
            )
            measures = measures - (keyed.scores() - expect.mean) / precision
        weights = problem.groups.person_weights[persons] * np.isfinite(measures)
        for option, right, count, share, mean, r, likely in _options(
            keyed,
            np.nan_to_num(measures),
            weights,
            problem.headcount[persons],
            problem.design_effect,
        ):
            rows.append(
                (name, option, right, count, share, units.mean + units.unit * mean, r, likely)
            )
    return pd.DataFrame(rows, columns=_OPTION_COLUMNS)


def _options(
    keyed: KeyedItem, measures: Floats, weights: Floats, headcount: Floats, design_effect: float
) -> list[tuple[str, bool, int, float, float, float, bool]]:
    answers = keyed.answers
    values = list(dict.fromkeys([*answers.used, *keyed.right]))
    number = {value: n for n, value in enumerate(values)}
    chosen = np.array([number.get(value, 0) for value in answers.values], int)[answers.index]
    size, total = (totals(chosen, terms, len(values)) for terms in (weights, weights * measures))
    everyone = np.full(len(values), weights.sum())
    r = correlation(
        everyone, size, size, total.sum() + 0 * size, weights @ measures**2 + 0 * size, total
    )
    right, means = np.array([value in keyed.right for value in values]), ratio(total, size)
    of_key = np.nan_to_num(ratio(total[right].sum(), size[right].sum()), nan=-np.inf)
    rival = (
        ~right
        & (means > of_key)
        & (r >= _RIVAL_CORRELATION)
        & (r * np.sqrt(everyone / design_effect) > _RIVAL_Z)
    )
    likely = rival & (r == r[rival].max(initial=0))
    counts = totals(chosen, headcount, len(values))
    shown = np.argsort(-(counts + counts.sum() * (right | likely)), kind="stable")[:_MOST_OPTIONS]
    shares = ratio(size, everyone)
    return [
        (
            show_value(values[n]),
            bool(right[n]),
            int(counts[n]),
            shares[n],
            means[n],
            r[n],
            bool(likely[n]),
        )
        for n in sorted(shown.tolist(), key=lambda n: (isinstance(values[n], str), values[n]))
    ]
