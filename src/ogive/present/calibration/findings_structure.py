"""Findings on patterns in the residuals: a second dimension, unequal slopes and dependent items.

Each of the three looks like the others, so a pattern is put down to one of them only.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ogive.core.advice import Fix
from ogive.core.results import figure
from ogive.irt.checks import evidence
from ogive.irt.checks.dependence import SMALLEST_Q3
from ogive.irt.checks.discrimination import (
    SAME_TRAIT,
    Clusters,
    are_unequal,
    attentive_sample,
    clusters,
    discrimination,
)
from ogive.irt.checks.misfit import has_too_many_erratic
from ogive.irt.checks.overall_fit import pair_at_fault
from ogive.irt.checks.review import Review
from ogive.irt.checks.slope_faults import PERSONS_FOR_SLOPES
from ogive.irt.checks.slopes import latent_correlation, q3_with_slopes
from ogive.present.advice import Advice
from ogive.present.calibration.findings_dif import gaps_between_sets
from ogive.present.calibration.repair_advice import dropping, joining
from ogive.present.findings import CAUTION, PROBLEM, Finding, named

# Of the mean slope: below this an item measures next to nothing, which is a fault of its own.
_NO_SLOPE = 0.25
# Dependent items are a testlet up to this share of the test. Beyond the size of a trio, their
# trait must also correlate this much with the rest's.
_TESTLET_SHARE, _TRIO, _RELATED = 1 / 3, 3, 0.5
_MOST_LISTED = 100
_COSTLY_SHARE = 1 / 3


@dataclass(frozen=True)
class Structure:
    """The findings, and the items whose misfit they account for.

    second_trait: The items that measure something else than the rest, if some do.
    """

    findings: list[Finding]
    explained: set[str]
    second_trait: set[str]


@dataclass(frozen=True)
class _Dimension:
    """A flagged contrast, the items' loadings on it, and the two sets that it parts."""

    contrast: pd.Series
    loadings: pd.Series
    sets: Clusters


def structure(review: Review) -> Structure:
    pairs = _dependent_pairs(review)
    found, explained, second_trait = [], set[str](), set[str]()
    if dimensions := list(_dimensions(review, pairs)):
        dimension = dimensions[0]
        found.append(_dimension_finding(review, dimension))
        if dimension.sets.correlation < SAME_TRAIT:
            second_trait = dimension.sets.smaller
        # Among three traits or more, neither slopes nor pairs can be judged.
        if (
            sum(
                dimension.sets.are_distinct and len(dimension.sets.smaller) > _TRIO
                for dimension in dimensions
            )
            > 1
        ):
            return Structure(found, set(dimension.loadings.index), second_trait)
        if second_trait:
            explained |= second_trait
            pairs = _beyond(dimension, pairs)
    explained |= {*pairs["item"], *pairs["other"]}
    if review.has_misfit():
        slopes = review["discrimination"]
        slopes = slopes[~slopes["item"].isin(explained)]
        if are_unequal(slopes, throughout=True):
            found.append(_slope_finding(review, slopes))
            explained |= set(slopes["item"][slopes["slope"] + slopes["se"] > _NO_SLOPE])
    return Structure([*found, *_dependence(review, pairs)], explained, second_trait)


def _dependent_pairs(review: Review) -> pd.DataFrame:
    """The flagged pairs, but for those that only unequal slopes or erratic persons join."""
    pairs = review["local_dependence"]
    pairs = pairs[pairs["flagged"]].sort_values("excess", ascending=False)
    if len(pairs) and not review.is_rasch:
        pairs = _without_echoes(review, pairs)
    if pairs.empty:
        return pairs
    if not (review.is_rasch or has_too_many_erratic(review.result)):
        return pairs
    table = discrimination(review.result)
    first, second = (pd.Index(table["item"]).get_indexer(pairs[end]) for end in ("item", "other"))
    result, flat = review.result, (table["slope"] + 2 * table["se"] < 1).to_numpy()
    q3 = q3_with_slopes(attentive_sample(result), evidence.slopes(result), first, second)
    # Dependence itself makes a pair look steep, so steepness excuses it only among unequal slopes.
    excusable = (flat[first] & flat[second]) | (
        are_unequal(table, throughout=True) or has_too_many_erratic(result)
    )
    return pairs.iloc[np.flatnonzero(~(excusable & (q3 < SMALLEST_Q3)))]


def _without_echoes(review: Review, pairs: pd.DataFrame) -> pd.DataFrame:
    """A dependent pair's slopes draw the scale to it, and the other items then look dependent."""
    if not (cause := pair_at_fault(review["overall_fit"].iloc[0])):
        return pairs
    linked = [item for bundle in _bundles(review, pairs) if cause <= {*bundle} for item in bundle]
    return pairs[pairs["item"].isin(linked)]


def _bundles(review: Review, pairs: pd.DataFrame) -> list[list[str]]:
    """The sets of items that the pairs link."""
    names = pd.Index(review.result.items["item"])
    ends = tuple(names.get_indexer(pd.Index(pairs[end])) for end in ("item", "other"))
    links = sparse.coo_array((np.ones(len(pairs)), ends), (len(names), len(names)))
    labels = connected_components(links, directed=False)[1]
    return [list(names[labels == label]) for label in dict.fromkeys(labels[ends[0]])]


def _strength_within(review: Review, loadings: pd.Series, bundle: list[str]) -> float:
    """How much of a contrast's eigenvalue comes from the correlations among these items."""
    members = np.flatnonzero(loadings.index.isin(bundle))
    vector = loadings.to_numpy()[members] / np.linalg.norm(loadings)
    # Residuals correlate by -1 / (items - 1) when nothing is wrong.
    excess = evidence.pair_sums(review.result).correlations[np.ix_(members, members)] + 1 / (
        len(loadings) - 1
    )
    np.fill_diagonal(excess, 0)
    return float(vector @ excess @ vector)


def _is_from_testlets(review: Review, found: _Dimension, testlets: list[list[str]]) -> bool:
    smaller = found.sets.smaller
    if len(smaller) <= _TRIO and any(
        len(smaller.intersection(testlet)) > 1 for testlet in testlets
    ):
        return True
    strengths = [_strength_within(review, found.loadings, testlet) for testlet in testlets]
    eigenvalue, critical = found.contrast[["eigenvalue", "critical"]]
    # They must make the contrast pass its critical value, or give it half its strength above 1.
    if sum(strengths) < min(eigenvalue - critical, (eigenvalue - 1) / 2):
        return False
    # A passage's items still measure what the rest do. A short scale of another trait does not.
    strongest = found.loadings.index.isin(testlets[int(np.argmax(strengths))])
    return bool(
        strongest.sum() <= _TRIO
        or latent_correlation(evidence.slope_sample(review.result), strongest, ~strongest)[0]
        > _RELATED
    )


def _dimensions(review: Review, pairs: pd.DataFrame) -> Iterator[_Dimension]:
    """The flagged contrasts that are not down to testlets, unequal slopes or erratic persons."""
    table, contrasts = review["loadings"].set_index("item"), review["dimensionality"][:3]
    largest = max(2, _TESTLET_SHARE * len(table))
    testlets = [bundle for bundle in _bundles(review, pairs) if len(bundle) <= largest]
    for _, contrast in contrasts[contrasts["flagged"]].iterrows():
        loadings = table[f"contrast_{contrast['contrast']}"]
        sets = clusters(review.result, loadings.to_numpy())
        found = _Dimension(contrast, loadings, sets)
        if len(sets.smaller) == 1 or _is_from_testlets(review, found, testlets):
            continue
        if sets.are_distinct or not (
            testlets
            or has_too_many_erratic(review.result)
            or (review.is_rasch and are_unequal(review["discrimination"], throughout=False))
        ):
            yield found


def _beyond(dimension: _Dimension, pairs: pd.DataFrame) -> pd.DataFrame:
    """The lone pairs that go together more than the dimension makes them."""
    first, second = (dimension.loadings[pairs[end]].to_numpy() for end in ("item", "other"))
    pairs = pairs[pairs["excess"] - first * second > pairs["critical"]]
    times = pd.concat([pairs["item"], pairs["other"]]).value_counts()
    return pairs[pairs[["item", "other"]].isin(list(times.index[times == 1])).all(axis=1)]


def _dimension_finding(review: Review, dimension: _Dimension) -> Finding:
    contrast, sets = dimension.contrast, dimension.sets
    grounds = (
        f"Residual contrast {contrast['contrast']} has the strength of "
        f"{contrast['eigenvalue']:.2f} items, where chance reaches {contrast['critical']:.2f}. It "
        f"sets {named(sets.one)} against {named(sets.other)}. Free of measurement error, the two "
        f"sets correlate {figure(sets.correlation)}."
    )
    if sets.correlation >= SAME_TRAIT:
        title = "Two sets of items measure nearly, but not quite, the same thing"
        advice = "One measure serves for both. Keep their shares of the test the same in new forms."
        return Finding(CAUTION, "dimensionality", title, grounds, advice, sets.one + sets.other)
    grounds += gaps_between_sets(review, sets.one)
    if len(dimension.loadings) > _MOST_LISTED:
        how = t"Sorting the table of loadings by contrast_{contrast['contrast']} parts the sets"
    else:
        names = review.result.items["item"]
        first, second = (
            dropping(review, names[names.isin(others)]) for others in (sets.other, sets.one)
        )
        how = t"Run once with {first}, and once with {second}"
    return Finding(
        PROBLEM,
        "dimensionality",
        "The test seems to measure more than one thing",
        grounds,
        t"If the sets differ in content, calibrate each alone and report both measures. {how}.",
        sets.one + sets.other,
    )


def _slope_finding(review: Review, slopes: pd.DataFrame) -> Finding:
    ranked = slopes.sort_values("slope")
    fit = review["item_fit"]
    flat = ranked[ranked["item"].isin(fit["item"][fit["flag"] == "underfit"])]
    flat = flat if len(flat) else ranked[:1]

    def shown(rows: pd.DataFrame) -> str:
        return named(rows["item"][:3] + " " + rows["slope"][:3].map(figure))

    return Finding(
        PROBLEM,
        "discrimination",
        "The items differ in how sharply they discriminate",
        f"The model gives every item the slope 1. Fitted freely, the flattest are {shown(ranked)}, "
        f"and the steepest {shown(ranked[::-1])}. That makes flat items underfit and steep ones "
        "overfit, and can leave a residual contrast even on one dimension.",
        t"The measures still rank the persons, but a flat item counts for more than it tells. Read "
        t"the flattest again: {named(flat['item'])}. Rewrite those that are unclear or off the "
        t"topic. {_to_equal_slopes(review, ranked, list(flat['item']))}{_to_slopes(review)}",
        tuple(flat["item"]),
    )


def _to_slopes(review: Review) -> Advice:
    """Advice to give each item its slope, where the sample and the other options allow that."""
    fit = review.result.view
    settings, persons = fit.settings, fit.items["responses"] / fit.estimation.design_effect
    if (
        review.result.control
        or fit.estimation.method != "mml"
        or settings.scales
        or settings.anchors
        or settings.origin == "items"
        or persons.median() < PERSONS_FOR_SLOPES
    ):
        return ""
    fix = Fix(model="2pl" if fit.categories.top.max() == 1 else "gpcm")
    return (
        t" Or keep them all, and let each count by its own slope: {fix}. Equal raw scores then no "
        t"longer give equal measures."
    )


def _to_equal_slopes(review: Review, ranked: pd.DataFrame, flat: list[str]) -> Advice:
    """Advice on what to drop. Without the flat items alone, the next flattest would underfit."""
    count = next(n for n in range(1, len(ranked)) if not are_unequal(ranked[n:], throughout=False))
    items, total = list(dict.fromkeys([*flat, *ranked["item"][:count]])), len(review.result.items)
    drop = dropping(review, items[:_MOST_LISTED])
    if len(items) <= _COSTLY_SHARE * total:
        return t"Or leave out all that are flatter than the rest: {drop}."
    return (
        t"Leaving items out is a poor cure here, since only {total - len(items)} of the {total} "
        t"discriminate alike. If equal slopes matter more than precision, it takes {drop}."
    )


def _dependence(review: Review, pairs: pd.DataFrame) -> Iterator[Finding]:
    if pairs.empty:
        return
    bundles = _bundles(review, pairs)
    yield Finding(
        PROBLEM,
        "local dependence",
        f"{named(bundles[0][:-1])} and {bundles[0][-1]} depend on each other"
        if len(bundles) == 1 and len(bundles[0]) <= 2 * _TRIO
        else f"{len(pairs):,} pairs of items depend on each other",
        f"Q3 above {'its mean' if review.is_rasch else 'what the model gives'}: "
        + named(f"{row.item} with {row.other} {row.excess:.2f}" for row in pairs.itertuples())
        + ". Dependence makes the test look more reliable than it is.",
        t"Join items that share a stem or give each other away: "
        t"{joining(review, bundles[:_MOST_LISTED])}. Or keep one of each set.",
        tuple(item for bundle in bundles for item in bundle),
    )
