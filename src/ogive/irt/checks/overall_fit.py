"""The fit of the whole model to each item's scores and each pair's mean product.

On right/wrong items that is Maydeu-Olivares and Joe's (2005) M2, and with more categories Cai and
Monroe's (2014) C2. Each *moment* is summed over the persons who answered its items, against what
their own priors give. So blanks, booklets, weights, groups and a regression need no special case.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.optimize import brentq
from scipy.special import chdtrc, chndtr

from ogive.irt.checks.takers import Takers, obstacle
from ogive.irt.checks.view import Fitted, FitView
from ogive.irt.models.categories import score_axis
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Flags, Floats, Ints, one_of_each, ratio, totals

FALSE_ALARM_RATE = 0.005
# Maydeu-Olivares and Joe's (2014) limits of a close fit.
CLOSE_RMSEA, CLOSE_SRMSR = 0.05, 0.05
# One pair of items is the cause of misfit if it gives this share of the statistic.
_PAIR_SHARE = 0.5
LEAST_PERSONS, _LEAST_PER_PAIR = 100, 50
# The work goes with the cube of the moments, and with their square times the kinds of person.
_MOST_ITEMS, _MOST_MOMENTS, _MOST_KINDS = 60, 2200, 3000
_MOST_COVARIANCE_CELLS = 1e8
# A regression's priors are pooled into this many bands, for the moments' covariance alone.
_BANDS = 12
# A parameter takes a degree of freedom if this share of its effect is unlike the others'. That of
# a group's mean is all but the items' own, and would take one for nothing.
_DISTINCT_ITEM, _DISTINCT_POPULATION = 1e-8, 0.03
_NUMBERS = (
    *("value", "df", "p", "rmsea", "rmsea_low", "rmsea_high", "srmsr"),
    *("persons", "items", "pair_share"),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Moments:
    """Whether each item has each score but its lowest, and then the product of each pair's scores.

    Attributes:
        chances: (scores, items, nodes)
        items: Of each single moment.
        scores: Likewise.
        first: One item of each pair.
        second: The other.
    """

    chances: Floats
    items: Ints
    scores: Ints
    first: Ints
    second: Ints

    def __len__(self) -> int:
        return len(self.items) + len(self.first)

    @property
    def pairs(self) -> slice:
        return slice(len(self.items), None)

    @cached_property
    def means(self) -> Floats:
        """(items, nodes) of the scores."""
        return np.asarray((self.chances * score_axis(self.chances)).sum(axis=0))

    @cached_property
    def variances(self) -> Floats:
        """(items, nodes) of the scores."""
        return np.asarray((self.chances * (score_axis(self.chances) - self.means) ** 2).sum(axis=0))

    @cached_property
    def expected(self) -> Floats:
        """(moments, nodes)"""
        products = self.means[self.first] * self.means[self.second]
        return np.vstack([self.chances[self.scores, self.items], products])

    @cached_property
    def by_item(self) -> list[tuple[Ints, Floats]]:
        """For each item: its moments, and their means (moments, scores, nodes) given its score."""
        width, n_items, n_nodes = self.chances.shape
        found = []
        for item in range(n_items):
            singles: Ints = np.flatnonzero(self.items == item)
            pairs: Ints = np.flatnonzero((self.first == item) | (self.second == item))
            partners: Ints = self.first[pairs] + self.second[pairs] - item
            alone = np.eye(width)[self.scores[singles], :, None] * np.ones(n_nodes)
            together = np.arange(width)[:, None] * self.means[partners, None]
            places = np.append(singles, len(self.items) + pairs)
            found.append((places, np.concatenate([alone, together])))
        return found

    def answered(self, present: Flags) -> Flags:
        """(persons, moments), from the items (persons, items) that each answered."""
        return np.hstack([present[:, self.items], present[:, self.first] & present[:, self.second]])

    def covariance(self, prior: Floats) -> Floats:
        """Of one person's moments: from the measure, from each item, and from each pair at once."""
        spread = (self.expected - (self.expected @ prior)[:, None]) * np.sqrt(prior)
        total: Floats = spread @ spread.T
        for item, (places, given_score) in enumerate(self.by_item):
            deviations = given_score - self.expected[places, None]
            spread = (deviations * np.sqrt(self.chances[:, item] * prior)).reshape(len(places), -1)
            total[np.ix_(places, places)] += spread @ spread.T
        pairs = np.arange(len(self))[self.pairs]
        total[pairs, pairs] += (self.variances[self.first] * self.variances[self.second]) @ prior
        return total


@dataclass(frozen=True, eq=False, kw_only=True)
class _Kinds:
    """Sets of persons with the same items and the same prior.

    Attributes:
        members: (kinds,) one of the takers of each.
        weights: (kinds,) summed.
        variances: Likewise, as `Takers.variances`.
        answered: (kinds, moments)
        priors: (kinds, nodes)
    """

    members: Ints
    weights: Floats
    variances: Floats
    answered: Flags
    priors: Floats

    @cached_property
    def mass(self) -> Floats:
        """(moments, nodes): the weight behind each moment, spread over the scale."""
        return np.asarray(self.answered.T @ (self.priors * self.weights[:, None]))


class _NotComputableError(Exception):
    """Its message says why."""


def overall_fit(result: Fitted) -> pd.DataFrame:
    """One row: M2 or C2, RMSEA with its 90% interval, and SRMSR; or a `note` on why there is none.

    `item` and `other` are the pair whose product would take most off the statistic if it were left
    out, and `pair_share` is how much of it.
    """
    fit = result.view
    name = "M2" if fit.categories.top[fit.categories.active].max() == 1 else "C2"
    row = {"statistic": name, **dict.fromkeys(_NUMBERS, np.nan)}
    row |= {"item": "", "other": "", "flagged": False, "note": ""}
    try:
        row |= _judged(fit)
    except _NotComputableError as reason:
        row["note"] = str(reason)
    return pd.DataFrame([row])


def pair_at_fault(overall: pd.Series) -> set[str]:
    """The two items behind most of a sure misfit, if there are such. overall: the table's row."""
    is_cause = overall["p"] < FALSE_ALARM_RATE and overall["pair_share"] >= _PAIR_SHARE
    return {overall["item"], overall["other"]} if is_cause else set()


def _judged(fit: FitView) -> dict[str, Any]:
    if reason := obstacle(fit):
        raise _NotComputableError(reason)
    takers = Takers.of(fit)
    items = _chosen_items(fit, takers)
    takers, kind, scores, present = _affordable(takers, items)
    model, weighted = fit.model.take(items), present * takers.weights[:, None]
    together = weighted.T @ present
    sizes = ratio(together**2, (present.T * takers.variances) @ present)
    first, second = np.nonzero(np.triu(sizes >= _LEAST_PER_PAIR, 1))
    persons = takers.weights.sum() ** 2 / takers.variances.sum()
    if persons < LEAST_PERSONS or not len(first):
        raise _NotComputableError(
            f"It needs {LEAST_PERSONS} persons, and pairs of items that {_LEAST_PER_PAIR} answered."
        )
    moments = _moments(model, takers.nodes, first, second, sizes.diagonal() > 0)
    members = one_of_each(kind, int(kind.max()) + 1)
    kinds = _Kinds(
        members=members,
        weights=totals(kind, takers.weights),
        variances=totals(kind, takers.variances),
        answered=moments.answered(present[members]),
        priors=takers.node_chances(members),
    )
    counts = np.array([((scores == k) * weighted).sum(axis=0) for k in range(len(moments.chances))])
    products = (weighted * scores).T @ scores
    observed = np.append(counts[moments.scores, moments.items], products[first, second])
    statistic, freedom, gains = _quadratic_form(
        observed - (kinds.mass * moments.expected).sum(axis=1),
        _covariance(moments, kinds, takers),
        _item_effects(fit, items, moments, kinds, takers.nodes),
        _population_effects(fit, moments, kinds, takers),
    )
    # Under misfit the statistic grows with the persons behind a pair, who may be fewer than all.
    per_pair = sizes[first, second]
    low, rmsea, high = _rmsea(statistic, freedom, float(per_pair.mean()))
    gaps = _observed_correlations(scores, present, weighted)[first, second]
    gaps -= _expected_correlations(moments, kinds)
    mean_square, by_chance = np.nanmean(gaps**2), (1 / per_pair).mean()
    p, worst = float(chdtrc(freedom, statistic)), int(gains[moments.pairs].argmax())
    names, n_active = fit.items["item"].to_numpy()[items], int(fit.categories.active.sum())
    is_far = low > CLOSE_RMSEA or mean_square - by_chance > CLOSE_SRMSR**2
    return {
        "value": statistic,
        "df": freedom,
        "p": p,
        "rmsea": rmsea,
        "rmsea_low": low,
        "rmsea_high": high,
        "srmsr": np.sqrt(mean_square),
        "persons": round(persons),
        "items": len(items),
        "pair_share": gains[moments.pairs][worst] / statistic,
        "item": names[first[worst]],
        "other": names[second[worst]],
        "flagged": bool(p < FALSE_ALARM_RATE and is_far),
        "note": f"To save time it rests on {len(items)} of the {n_active:,} items."
        if len(items) < n_active
        else "",
    }


def _chosen_items(fit: FitView, takers: Takers) -> Ints:
    """The active items, or as many of the most answered as can be afforded, by lot among equals."""
    active: Ints = np.flatnonzero(fit.categories.active)
    shuffled: Ints = np.random.default_rng(fit.seed).permutation(active)
    responses: Ints = np.bincount(takers.matrix.items, minlength=len(fit.items))[shuffled]
    order: Ints = shuffled[np.argsort(-responses, kind="stable")][:_MOST_ITEMS]
    moments = (fit.categories.top[order] + np.arange(len(order))).cumsum()
    # Each population has a covariance matrix of its own.
    n_priors = len(takers.priors.populations.sds) * (_BANDS if fit.regression else 1)
    most = min(_MOST_MOMENTS, np.sqrt(_MOST_COVARIANCE_CELLS / n_priors))
    return np.sort(order[: max(int((moments <= most).sum()), 2)])


def _affordable(takers: Takers, items: Ints) -> tuple[Takers, Ints, Floats, Flags]:
    """Some takers of these items; each one's kind; their scores, and which of those were given."""
    numbers = np.full(takers.matrix.n_items, -1)
    numbers[items] = np.arange(len(items))
    matrix = takers.matrix.renumber(numbers, len(items))
    rows: Ints = np.flatnonzero(matrix.lengths)
    traits = pd.DataFrame(takers.covariates).assign(form=matrix.forms, label=takers.priors.labels)
    kind = pd.factorize(pd.util.hash_pandas_object(traits, index=False).to_numpy()[rows])[0]
    # The takers are in random order, so those before one kind too many are a random sample.
    count = int(np.searchsorted(np.maximum.accumulate(kind), _MOST_KINDS))
    scores, present = matrix.take(rows[:count]).to_dense()
    return takers.take(rows[:count]), kind[:count], scores.astype(float), present


def _moments(model: ItemModel, nodes: Floats, first: Ints, second: Ints, seen: Flags) -> _Moments:
    scores, items = np.nonzero(model.categories.used[1:] & seen)
    chances = model.chances(model.every_item[:, None], nodes)
    return _Moments(chances=chances, items=items, scores=scores + 1, first=first, second=second)


def _covariance(moments: _Moments, kinds: _Kinds, takers: Takers) -> Floats:
    """Of the summed moments. Two of them covary through the persons who are in both."""
    priors = takers.priors[kinds.members]
    strata = priors.labels * _BANDS
    if priors.shifts is not None:
        cuts = np.quantile(priors.shifts, np.arange(1, _BANDS) / _BANDS)
        strata = strata + np.searchsorted(cuts, priors.shifts)
    total = np.zeros((len(moments), len(moments)))
    for stratum in np.unique(strata):
        rows: Ints = np.flatnonzero(strata == stratum)
        variances, answered = kinds.variances[rows], kinds.answered[rows]
        of_one = moments.covariance(variances @ kinds.priors[rows] / variances.sum())
        if answered.all():
            of_one *= variances.sum()
        else:
            roots = answered * np.sqrt(variances)[:, None]
            of_one *= roots.T @ roots
        total += of_one
    return total


def _item_effects(
    fit: FitView, items: Ints, moments: _Moments, kinds: _Kinds, nodes: Floats
) -> Floats:
    """(moments, free parameters of the items): the derivatives of the expected sums."""
    rises = fit.model.take(items).gradients(nodes) * moments.chances
    (rows, owners), design = fit.item_terms
    chosen: Ints = np.flatnonzero(np.isin(owners, items))
    by_term = np.zeros((len(moments), len(chosen)))
    for item, (places, given_score) in enumerate(moments.by_item):
        terms: Ints = np.flatnonzero(owners[chosen] == items[item])
        by_term[np.ix_(places, terms)] = np.einsum(
            "msq,tsq->mt",
            given_score * kinds.mass[places, None],
            rises[rows[chosen[terms]], :, item],
        )
    of_chosen = sparse.csr_array(design[chosen])
    return np.asarray(by_term @ of_chosen[:, np.unique(of_chosen.indices)])


def _population_effects(fit: FitView, moments: _Moments, kinds: _Kinds, takers: Takers) -> Floats:
    """The same for the free means, the regression's coefficients, and the free SDs."""
    priors, z = takers.priors[kinds.members], takers.standardised(kinds.members)
    in_population = priors.labels[:, None] == np.arange(len(priors.populations.sds))
    free_means, free_sds = fit.free_populations
    locations = np.hstack([in_population[:, free_means], takers.covariates[kinds.members]])

    def effects(scores: Floats, design: Floats | Flags) -> Floats:
        by_kind = (kinds.priors * scores) @ moments.expected.T * kinds.answered
        return np.asarray(by_kind.T @ (design * kinds.weights[:, None]))

    by_mean = effects(z / priors.sds[:, None], locations)
    return np.hstack([by_mean, effects(z**2 - 1, in_population[:, free_sds])])


def _quadratic_form(
    residuals: Floats, covariance: Floats, of_items: Floats, of_populations: Floats
) -> tuple[float, int, Floats]:
    """The residuals' squared length where no parameter can move them, and its degrees of freedom.

    Also how much less it would be without each moment.
    """
    try:
        root = linalg.cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
    except linalg.LinAlgError:
        raise _NotComputableError("Some answers follow almost surely from others.") from None
    whitening: Floats = linalg.lapack.dtrtri(root, lower=True, overwrite_c=True)[0]
    basis = np.empty((len(residuals), 0))
    for effects, least in ((of_items, _DISTINCT_ITEM), (of_populations, _DISTINCT_POPULATION)):
        directions = whitening @ effects
        directions /= np.linalg.norm(directions, axis=0).clip(1e-300)
        left, sizes, _ = np.linalg.svd(directions - basis @ (basis.T @ directions), False)
        basis = np.hstack([basis, left[:, sizes > least]])
    if (freedom := len(residuals) - basis.shape[1]) < 1:
        raise _NotComputableError("Too few items: no degrees of freedom are left.")
    whitening -= basis @ (basis.T @ whitening)
    rest = whitening @ residuals
    gains = (rest @ whitening) ** 2 / (whitening**2).sum(axis=0).clip(1e-300)
    return float(rest @ rest), freedom, gains


def _rmsea(statistic: float, freedom: int, persons: float) -> Floats:
    """The lower end of its 90% interval, its estimate, and the upper end."""

    def noncentrality(below: float) -> float:
        if chndtr(statistic, freedom, 0) <= below:
            return 0
        highest = 2 * statistic + 50
        return float(brentq(lambda at: chndtr(statistic, freedom, at) - below, 0, highest))

    excess = [noncentrality(0.95), max(statistic - freedom, 0), noncentrality(0.05)]
    return np.asarray(np.sqrt(np.array(excess) / (freedom * (persons - 1))))


def _observed_correlations(scores: Floats, present: Flags, weighted: Floats) -> Floats:
    """(items, items) among the persons who answered both."""
    sizes, products = weighted.T @ present, (weighted * scores).T @ scores
    means, squares = (ratio((weighted * scores**power).T @ present, sizes) for power in (1, 2))
    variances = (squares - means**2).clip(0)
    return ratio(ratio(products, sizes) - means * means.T, np.sqrt(variances * variances.T))


def _expected_correlations(moments: _Moments, kinds: _Kinds) -> Floats:
    """(pairs,) likewise."""
    mass = kinds.mass[moments.pairs]
    shares = mass / mass.sum(axis=1, keepdims=True)
    deviations, variances = [], []
    for items in (moments.first, moments.second):
        means = moments.means[items]
        deviations.append(means - (shares * means).sum(axis=1, keepdims=True))
        variances.append((shares * (moments.variances[items] + deviations[-1] ** 2)).sum(axis=1))
    covariances = (shares * deviations[0] * deviations[1]).sum(axis=1)
    return ratio(covariances, np.sqrt(variances[0] * variances[1]))
