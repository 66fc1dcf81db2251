"""S-X²: each item's answers against the model's, among persons with the same summed score.

It is Orlando and Thissen's (2000) statistic, as Kang and Chen (2008) extend it to more categories.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from ogive.irt.checks.takers import Takers, obstacle
from ogive.irt.checks.view import Fitted, FitView, once_per_fit
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Flags, Floats, Ints, holm, one_of_each, ratio, totals

# The chance that any item of a test that fits is flagged.
FALSE_ALARM_RATE = 0.01
# Cohen's w. On an item of middling difficulty, chances are then off by about .05.
SMALLEST_EFFECT = 0.1
LEAST_PERSONS = 50
_LEAST_EXPECTED = 1
_HIGHEST_SUM = 600
# Where forms differ, persons fall into at most this many bands by measure.
_MOST_BANDS = 30
# In multiplications, of which a row costs as much as this many nodes.
_MOST_WORK, _ROW_COST = 2e9, 20
# Of a summed score. Below this, its chance is lost in the rounding of the transform.
_LEAST_CHANCE = 1e-10


@dataclass(frozen=True, eq=False, kw_only=True)
class _Rows:
    """Sets of persons with the same items, population and summed score.

    A *stratum* is those with the same items and population.

    Attributes:
        of_person: (persons,) each one's row.
        strata: (rows,) each one's stratum.
        sums: (rows,) each one's summed score.
        given: (strata, items) 1 for the items that were answered.
        priors: (strata, nodes) the mean of the persons' priors.
    """

    of_person: Ints
    strata: Ints
    sums: Ints
    given: Floats
    priors: Floats


def s_x2(result: Fitted) -> pd.DataFrame:
    """Each item's S-X², with its size as Cohen's w. Where there is none, `note` says why.

    An item is `flagged` if its adjusted p is below .01 and its `effect` is at least .1.
    """
    return _table(result).copy()


@once_per_fit
def _table(fit: FitView) -> pd.DataFrame:
    persons, statistics, freedom = np.full((3, len(fit.items)), np.nan)
    active, reason = fit.categories.active, obstacle(fit)
    if not reason and fit.groups.maximum.max() > _HIGHEST_SUM:
        reason = f"Summed scores pass {_HIGHEST_SUM}, which would take too long."
    notes = np.where(active, reason, "The item takes no part in the measures.").astype(object)
    if not reason:
        everyone = Takers.of(fit)
        takers = _affordable(everyone, fit.model)
        observed, expected, persons = _counts(takers, fit.model)
        # Parameters that rest on further persons take up less of these persons' freedom.
        share = takers.weights.sum() / fit.groups.weight.sum()
        spent = (fit.free_parameters * share).round()
        for item in np.flatnonzero(active & (persons >= LEAST_PERSONS)).tolist():
            used = fit.categories.used[:, item]
            table = np.stack([observed[item][:, used], expected[item][:, used]], axis=2)
            if not takers.matrix.forms.any():
                highest = int(takers.matrix.item_totals(fit.categories.top)[0])
                table = _with_ends_pooled(table, int(fit.categories.top[item]), highest)
            statistics[item], cells = _pearson(table)
            freedom[item] = cells - spent[item]
        notes[freedom < 1] = "Too few different summed scores: no degrees of freedom are left."
        notes[active & (persons < LEAST_PERSONS)] = (
            f"Fewer than {LEAST_PERSONS} persons answered."
            if takers is everyone
            else "The persons had too many different sets of items."
        )
        statistics[freedom < 1] = freedom[freedom < 1] = np.nan
    p = chdtrc(freedom, statistics)
    adjusted, effects = p.copy(), np.sqrt(ratio((statistics - freedom).clip(0), persons))
    adjusted[~np.isnan(p)] = holm(p[~np.isnan(p)])
    return pd.DataFrame(
        {
            "item": fit.items["item"].to_numpy(),
            "persons": persons.round(),
            "s_x2": statistics,
            "df": freedom,
            "p": p,
            "p_adjusted": adjusted,
            "effect": effects,
            "flagged": (adjusted < FALSE_ALARM_RATE) & (effects >= SMALLEST_EFFECT),
            "note": notes.astype(str),
        }
    )


def _strata(takers: Takers) -> Ints:
    labels = takers.priors.labels
    return pd.factorize(takers.matrix.forms * (int(labels.max()) + 1) + labels)[0]


def _affordable(takers: Takers, model: ItemModel) -> Takers:
    """The persons of the largest strata. Which items a person had says nothing of the answers."""
    strata, maxima = _strata(takers), takers.matrix.item_totals(model.categories.top)
    sizes, highest = np.bincount(strata), int(maxima.max())
    per_node = model.categories.used.size * (highest // 2 + 1)
    work = per_node * (len(takers.nodes) + _ROW_COST * np.minimum(sizes, highest))
    order: Ints = np.argsort(-sizes, kind="stable")
    count = max(int(np.searchsorted(work[order].cumsum(), _MOST_WORK)), 1)
    if count == len(sizes):
        return takers
    return takers.take(np.flatnonzero(np.isin(strata, order[:count])))


def _rows(takers: Takers) -> _Rows:
    matrix, strata = takers.matrix, _strata(takers)
    width = int(matrix.raw_scores.max()) + 1
    keys, of_person = np.unique_inverse(strata * width + matrix.raw_scores)
    members = one_of_each(strata, int(strata.max()) + 1)
    # Without a regression, all in a stratum have one prior.
    alike, means = pd.factorize(takers.priors.means + 1j * takers.priors.sds)
    shares = takers.weights / totals(strata, takers.weights)[strata]
    mixture = sparse.csr_array((shares, (strata, alike)))
    return _Rows(
        of_person=of_person,
        strata=keys // width,
        sums=keys % width,
        given=matrix.take(members).to_dense()[1].astype(float),
        priors=mixture @ takers.node_chances(one_of_each(alike, len(means))),
    )


def _given_the_sum(model: ItemModel, nodes: Floats, rows: _Rows) -> tuple[Floats, Floats, Floats]:
    """Each row's chance; and given its sum, its chances (rows, items, scores) and mean measure.

    These are the sums of Lord and Wingersky's recursion, which would have to run again for each
    item of each stratum. In Fourier transforms an item joins a sum by a product and leaves it by a
    quotient, so that all the items and strata take two matrix products at each frequency.
    """
    chances = model.chances(model.every_item[:, None], nodes).transpose(1, 0, 2)
    n_items, width, _ = chances.shape
    # An odd period avoids the frequency at which an even chance has the transform 0.
    period = (int((rows.given @ model.categories.top).max()) + 1) | 1
    sums = np.zeros((len(rows.sums), n_items * width + 2))
    for frequency in 2 * np.pi * np.arange(period // 2 + 1) / period:
        by_score = chances * np.exp(1j * frequency * np.arange(width))[:, None]
        by_item = by_score.sum(axis=1)
        by_item[by_item == 0] = 1e-100
        logs = np.log(by_item)
        whole = rows.priors * np.exp(rows.given @ logs.real + 1j * (rows.given @ logs.imag))
        shares = (by_score / by_item[:, None]).reshape(-1, len(nodes))
        transforms = whole @ np.vstack([shares, np.ones(len(nodes)), nodes]).T
        # Each frequency but 0 stands for its mirror image too.
        turns = np.exp(-1j * frequency * rows.sums) * (2 if frequency else 1) / period
        sums += (transforms[rows.strata] * turns[:, None]).real
    of_row = sums[:, -2].copy()
    sums /= np.maximum(of_row, _LEAST_CHANCE)[:, None]
    return of_row, sums[:, :-2].reshape(-1, n_items, width).clip(0, 1), sums[:, -1]


def _counts(takers: Takers, model: ItemModel) -> tuple[Floats, Floats, Floats]:
    """Observed and expected counts (items, bands, scores), and each item's effective persons."""
    matrix, rows = takers.matrix, _rows(takers)
    of_row, chances, measures = _given_the_sum(model, takers.nodes, rows)
    given, maxima = rows.given[rows.strata], (rows.given @ model.categories.top)[rows.strata]
    weights, variances = (
        totals(rows.of_person, part) for part in (takers.weights, takers.variances)
    )
    persons = np.nan_to_num(ratio((weights @ given) ** 2, variances @ given))
    # The lowest and the highest sum leave no doubt about any answer.
    telling: Flags = (rows.sums > 0) & (rows.sums < maxima) & (of_row > _LEAST_CHANCE)
    bands: Ints = rows.sums
    if matrix.forms.any():
        count = int(min(np.average(maxima, weights=weights), _MOST_BANDS))
        levels = np.arange(1, count) / count
        cuts = np.quantile(measures, levels, weights=weights, method="inverted_cdf")
        bands = np.searchsorted(cuts, measures)
    n_bands, (n_items, width) = int(bands.max()) + 1, chances.shape[1:]
    in_band = sparse.csr_array((1.0 * telling, (bands, np.arange(len(bands)))))
    due = chances * (given * weights[:, None])[:, :, None]
    expected = (in_band @ due.reshape(len(bands), -1)).reshape(n_bands, n_items, width)
    slots = (bands[rows.of_person] * n_items).repeat(matrix.lengths) + matrix.items
    counted = (takers.weights * telling[rows.of_person]).repeat(matrix.lengths)
    observed = totals(slots * width + matrix.scores, counted, expected.size).reshape(expected.shape)
    # With sampling weights, each band counts as its effective number of persons.
    sizes = [in_band @ (given * part[:, None]) for part in (weights, variances)]
    scale = np.nan_to_num(ratio(*sizes))[:, :, None]
    return (observed * scale).swapaxes(0, 1), (expected * scale).swapaxes(0, 1), persons


def _with_ends_pooled(table: Floats, top: int, highest: int) -> Floats:
    """A table by sums, in which those that rule out a score join the nearest that does not."""
    pooled = np.zeros((highest + 1, *table.shape[1:]))
    np.add.at(pooled, np.arange(len(table)).clip(top, highest - top), table)
    return pooled


def _pearson(table: Floats) -> tuple[float, int]:
    """The statistic and freedom of counts (bands, scores, observed and expected).

    A band joins a neighbour until it can be cut in two with 1 expected on each side. Then, within
    a band, each score that is expected less than once joins a neighbour.
    """
    bands = [band for band in table if band[:, 0].any()]

    def is_sparse(band: Floats) -> bool:
        below = band[:, 1].cumsum()
        return bool(np.minimum(below, below[-1] - below).max() < _LEAST_EXPECTED)

    place = 0
    while place < len(bands) and len(bands) > 1:
        if is_sparse(bands[place]):
            place = _join_smaller_neighbour(bands, place)
        else:
            place += 1
    statistic, freedom = 0.0, 0
    for band in bands:
        cells = list(band)
        while len(cells) > 1 and min(due := [cell[1] for cell in cells]) < _LEAST_EXPECTED:
            _join_smaller_neighbour(cells, int(np.argmin(due)))
        statistic += sum((seen - due) ** 2 / due for seen, due in cells)
        freedom += len(cells) - 1
    return statistic, freedom


def _join_smaller_neighbour(parts: list[Floats], place: int) -> int:
    """Merge two counts (..., observed and expected) in the list, and say where their sum is."""
    neighbours = [other for other in (place - 1, place + 1) if 0 <= other < len(parts)]
    first = min(place, min(neighbours, key=lambda other: round(parts[other][..., 1].sum(), 9)))
    parts[first : first + 2] = [parts[first] + parts[first + 1]]
    return first
