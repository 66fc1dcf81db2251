"""Classical item analysis, and the options of keyed items."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.data.columns import show_value
from ogive.data.scoring.keys import KeyedItem
from ogive.irt.checks.view import Fitted
from ogive.irt.design.score_groups import ScoreGroups, item_sums
from ogive.irt.models.categories import score_axis
from ogive.irt.models.item_model import ItemModel
from ogive.irt.scoring.fit_statistics import Expectations, correlation
from ogive.numerics.arrays import Floats, Ints, ratio, totals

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


def classical(result: Fitted) -> pd.DataFrame:
    """Mean, SD, facility (the mean as a share of the range) and item-rest correlation.

    With missing responses, the rest score is a share of its maximum. Alpha is then over the
    persons who answered every item, if most did, as the test's own alpha is.
    """
    fit = result.view
    groups, categories = fit.groups, fit.categories
    if categories.by_pattern:  # only raw scores matter here, and they make far fewer groups
        by_raw_score = replace(categories, by_pattern=False)
        groups = ScoreGroups(groups.matrix, by_raw_score, groups.person_weights)
    n_items = len(fit.items)
    active, length = categories.active, int(categories.active.sum())
    is_complete = groups.design.lengths == length
    sums = np.zeros((3, 6, n_items))
    for block in groups.blocks:
        scores = score_axis(block.counts)
        others = block.spread(groups.maximum[block.groups]) - categories.top[block.items]
        rest = (block.spread(groups.raw[block.groups]) - scores) / np.maximum(others, 1)
        complete = block.spread(is_complete[block.groups].astype(float))
        subsets = (block.counts, block.counts * (others > 0), block.counts * complete)
        for total, counts in zip(sums, subsets, strict=True):
            terms = [counts * term for term in (1, scores, scores**2, rest, rest**2, scores * rest)]
            total += item_sums(np.sum(terms, axis=1), block.items, n_items)
    count, mean = sums[0, 0], ratio(sums[0, 1], sums[0, 0])
    variance, alpha = _variance(*sums[0, :3]), np.full(n_items, np.nan)
    answering = groups.weight @ (groups.design.lengths > 0)
    if length > 2 and groups.weight @ is_complete >= answering / 2:
        of_item = _variance(*sums[2, :3])
        of_rest = _variance(*sums[2, [0, 3, 4]]) * (categories.top @ active - categories.top) ** 2
        alpha = (length - 1) / (length - 2) * (1 - ratio(np.nansum(of_item) - of_item, of_rest))
    return pd.DataFrame(
        {
            "item": fit.items["item"],
            "responses": fit.items["responses"],
            "mean": np.where(active, categories.lowest + mean, fit.items["mean_score"]),
            "sd": np.sqrt(variance * ratio(count, count - 1)),
            "facility": ratio(mean, categories.top),
            "item_rest": correlation(*sums[1]),
            "alpha_without": alpha,
        }
    )


def _variance(count: Floats, total: Floats, squares: Floats) -> Floats:
    return np.asarray((ratio(squares, count) - ratio(total, count) ** 2).clip(0))


def option_and_form(label: str) -> tuple[str, str]:
    """The two parts of a label such as "B (form 2)". The form is "" if all share a key."""
    found = re.fullmatch(r"(?s)(.*) \(form (.+)\)", label)
    return (found[1], found[2]) if found else (label, "")


def options(result: Fitted) -> pd.DataFrame:
    """The distractor table of keyed items, against the persons' measures on the other items.

    `likely_key` marks an option whose choosers are abler than the key's, and than the rest.
    """
    fit = result.view
    units, model = fit.units, fit.model
    means = fit.person_groups.for_persons(fit.posteriors.values)
    variances = fit.person_groups.for_persons(fit.posteriors.errors**2)
    rows = []
    for position, name in enumerate(fit.data.items):
        if name not in fit.data.keyed:
            continue
        keyed = fit.data.keyed[name]
        persons = keyed.answers.rows
        measures = means[persons]
        if model.categories.active[position]:  # take this item's own pull out of the measure
            pull, information = _pull(model, position, measures, keyed.scores())
            precision = np.maximum(1 / variances[persons] - information, 0.25 / variances[persons])
            measures = measures - pull / precision
        weights = fit.groups.person_weights[persons] * np.isfinite(measures)
        for label, right, count, share, mean, r, likely in _options(
            keyed,
            np.nan_to_num(measures),
            weights,
            fit.headcount[persons],
            fit.estimation.design_effect,
        ):
            rows.append(
                (name, label, right, count, share, units.mean + units.unit * mean, r, likely)
            )
    return pd.DataFrame(rows, columns=_OPTION_COLUMNS)


def _pull(model: ItemModel, item: int, measures: Floats, scores: Ints) -> tuple[Floats, Floats]:
    """The derivative of each score's log-likelihood in the measure, and the item's information."""
    items = np.array([item])
    if model.is_rasch:
        expect = Expectations(model, items, measures)
        return scores - expect.mean, expect.variance
    rows = (scores - model.categories.lowest[item]).clip(0, model.categories.top[item])
    first = model.derivatives(items, measures)[0]
    return first[rows.astype(np.intp), np.arange(len(rows))], model.information(items, measures)


def _options(
    keyed: KeyedItem, measures: Floats, weights: Floats, headcount: Floats, design_effect: float
) -> list[tuple[str, bool, int, float, float, float, bool]]:
    answers = keyed.answers
    values = list(dict.fromkeys([*answers.used, *keyed.right]))
    number = {value: n for n, value in enumerate(values)}
    chosen = np.array([number.get(value, 0) for value in answers.values], int)[answers.index]
    size, total = (totals(chosen, terms, len(values)) for terms in (weights, weights * measures))
    # An option competes only with those of its own form.
    form = pd.factorize(np.array([option_and_form(show_value(value))[1] for value in values]))[0]

    def in_form(terms: Floats) -> Floats:
        return totals(form, terms)[form]

    everyone, squares = in_form(size), in_form(totals(chosen, weights * measures**2, len(values)))
    r = correlation(everyone, size, size, in_form(total), squares, total)
    right, means = np.array([value in keyed.right for value in values]), ratio(total, size)
    of_key = np.nan_to_num(ratio(in_form(total * right), in_form(size * right)), nan=-np.inf)
    rival = (
        ~right
        & (means > of_key)
        & (r >= _RIVAL_CORRELATION)
        & (r * np.sqrt(everyone / design_effect) > _RIVAL_Z)
    )
    best = np.zeros(len(values))
    np.maximum.at(best, form[rival], r[rival])
    likely = rival & (r == best[form])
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
