"""The design matrix of a many-facet model.

Its *values* are every element's measure, every interaction and every threshold. A step is a sum of
some of them. Centring and anchors are linear constraints, each of which takes away one parameter.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ogive.core.errors import InputError
from ogive.irt.design.parameters import Parameters, StepIndex
from ogive.irt.models.partial_credit import PartialCredit
from ogive.numerics.arrays import Flags, Floats, Ints, one_of_each, totals
from ogive.raters.layout import Layout, anchors_of, places_of
from ogive.raters.model import FacetModel
from ogive.raters.ratings import Facet, combined

_FARTHEST = 60.0

# Some values, their weights, and what their weighted sum must be.
type Constraint = tuple[Ints, Floats, float]


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """values = fixed + basis @ parameters, and steps = summing @ values.

    Attributes:
        terms: The facets, then the interactions as facets. spans: Where each one's values lie.
        threshold: (steps,) the place of each step's threshold among the values.
        is_estimated: (values,) False for one that no rating which takes part bears on.
        is_anchored: (values,) is_parameter: (values,) False if others or an anchor fix it.
    """

    index: StepIndex
    terms: list[Facet]
    spans: dict[str, slice]
    threshold: Ints
    summing: sparse.csr_array
    basis: sparse.csr_array
    fixed: Floats
    is_estimated: Flags
    is_anchored: Flags
    is_parameter: Flags
    parameters: Parameters

    def values(self, free: Floats) -> Floats:
        return np.asarray(self.fixed + self.basis @ free)


def make_design(layout: Layout, model: FacetModel, uncentred: str | None) -> Design:
    """uncentred: a facet that gets no constraint, as the persons are held in place instead."""
    ratings, index = layout.ratings, StepIndex.of(layout.categories, PartialCredit)
    pairs = [[ratings.facet(name) for name in pair] for pair in model.interactions]
    terms = [*ratings.facets, *map(combined, pairs)]
    starts = np.cumsum([0, *map(len, terms)]).tolist()
    spans = {term.name: slice(*starts[n : n + 2]) for n, term in enumerate(terms)}
    rating: Ints = layout.member[index.item]
    scale: Ints = layout.scales.of_rating[layout.member]
    threshold: Ints = starts[-1] + index.thresholds(scale)
    columns = np.column_stack(
        [*(spans[t.name].start + t.of_rating[rating] for t in terms), threshold]
    )
    summing = sparse.csr_array(
        (np.ones(columns.size), columns.ravel(), np.arange(len(index) + 1) * columns.shape[1]),
        (len(index), threshold.max() + 1),
    )
    is_estimated = np.bincount(columns.ravel(), minlength=summing.shape[1]) > 0
    given = np.full(len(is_estimated), np.nan)
    for name in model.anchors.keys() - spans.keys():
        ratings.facet(name)  # stops at a name that is no facet's
    for term in terms:
        given[spans[term.name]] = anchors_of(term, model)
    _anchor_thresholds(layout, model, index, threshold, given)
    is_anchored = ~np.isnan(given)
    constraints = [
        *_group_means(layout, model, spans, is_estimated),
        *_centring(layout, model, uncentred, spans, is_estimated, is_anchored),
        *_interaction_sums(pairs, terms[len(ratings.facets) :], spans, is_estimated, is_anchored),
        *_threshold_sums(index, scale, threshold, is_anchored),
    ]
    basis, fixed, free = _solve(constraints, np.where(is_estimated | is_anchored, given, 0))
    start = _rough_values(layout, index, spans, threshold, len(fixed))[free]
    parameters = Parameters(
        summing @ basis,
        summing @ fixed,
        start,
        start - _FARTHEST,
        start + _FARTHEST,
        is_narrow=True,
    )
    return Design(
        index=index,
        terms=terms,
        spans=spans,
        threshold=threshold,
        summing=summing,
        basis=basis,
        fixed=fixed,
        is_estimated=is_estimated,
        is_anchored=is_anchored,
        is_parameter=np.isin(np.arange(len(fixed)), free),
        parameters=parameters,
    )


def _anchor_thresholds(
    layout: Layout, model: FacetModel, index: StepIndex, threshold: Ints, given: Floats
) -> None:
    scale: Ints = layout.scales.of_rating[layout.member[index.item]]
    code: Ints = layout.categories.lowest[index.item] + index.row + 1
    for name, by_code in model.threshold_anchors.items():
        of_scale = scale == places_of(layout.scales, [name])[0]
        for into, value in by_code.items():
            given[threshold[of_scale & (code == into)]] = value


def _group_means(
    layout: Layout, model: FacetModel, spans: dict[str, slice], is_estimated: Flags
) -> Iterator[Constraint]:
    for group in model.group_anchors:
        facet = layout.ratings.facet(group.facet)
        if facet is layout.ratings.persons:
            raise InputError("A group's mean can be anchored in any facet but the persons.")
        places = spans[facet.name].start + places_of(facet, list(group.elements))
        if len(places := places[is_estimated[places]]):
            yield places, np.ones(len(places)), group.mean * len(places)


def _centring(
    layout: Layout,
    model: FacetModel,
    uncentred: str | None,
    spans: dict[str, slice],
    is_estimated: Flags,
    is_anchored: Flags,
) -> Iterator[Constraint]:
    """A facet's mean is 0, unless anchors say where it lies."""
    grouped = {layout.ratings.facet(group.facet).name for group in model.group_anchors}
    for facet in layout.ratings.facets:
        span = spans[facet.name]
        places = span.start + np.flatnonzero(is_estimated[span])
        if facet.name not in (uncentred, *grouped) and not is_anchored[places].any():
            yield places, np.ones(len(places)), 0.0


def _interaction_sums(
    pairs: list[list[Facet]],
    terms: list[Facet],
    spans: dict[str, slice],
    is_estimated: Flags,
    is_anchored: Flags,
) -> Iterator[Constraint]:
    for pair, term in zip(pairs, terms, strict=True):
        span, member = spans[term.name], one_of_each(term.of_rating, len(term))
        for facet in pair:
            element: Ints = facet.of_rating[member]
            for number in np.unique(element[is_estimated[span]]).tolist():
                places = span.start + np.flatnonzero((element == number) & is_estimated[span])
                if not is_anchored[places].all():
                    yield places, np.ones(len(places)), 0.0


def _threshold_sums(
    index: StepIndex, scale: Ints, threshold: Ints, is_anchored: Flags
) -> Iterator[Constraint]:
    """The thresholds of a scale sum to 0. One that spans an unused category counts twice."""
    items: Ints = np.flatnonzero(index.categories.active)
    for item in items[np.unique(scale[items], return_index=True)[1]].tolist():
        first = np.searchsorted(index.item, item)
        places, counts = np.unique_counts(threshold[first : first + index.categories.top[item]])
        if not is_anchored[places].any():
            yield places, counts.astype(float), 0.0


def _solve(constraints: list[Constraint], given: Floats) -> tuple[sparse.csr_array, Floats, Ints]:
    """The basis, the fixed part, and the values that are parameters. given: NaN where free."""
    # Each solved value as weights on the free ones, with its constant under the key -1.
    solved: dict[int, dict[int, float]] = {}
    for places, weights, total in constraints:
        row = {-1: -total}
        for place, weight in zip(places.tolist(), weights.tolist(), strict=True):
            known = None if np.isnan(given[place]) else {-1: float(given[place])}
            for other, share in (known or solved.get(place) or {place: 1.0}).items():
                row[other] = row.get(other, 0) + weight * share
        open_places = [place for place, weight in row.items() if place >= 0 and abs(weight) > 1e-9]
        if not open_places:
            if abs(row[-1]) > 1e-3 * len(places):
                raise InputError("The anchors of a group's mean and of its elements disagree.")
            continue
        pivot = max(open_places)
        formula = {
            other: -row[other] / row[pivot] for other in (-1, *open_places) if other != pivot
        }
        for earlier in solved.values():
            if pivot in earlier:
                share = earlier.pop(pivot)
                for other, weight in formula.items():
                    earlier[other] = earlier.get(other, 0) + share * weight
        solved[pivot] = formula
    is_free = np.isnan(given)
    is_free[list(solved)] = False
    free, column = np.flatnonzero(is_free), is_free.cumsum() - 1
    fixed = np.nan_to_num(given)
    rows, columns, entries = free.tolist(), list(range(len(free))), [1.0] * len(free)
    for place, formula in solved.items():
        fixed[place] = formula.pop(-1)
        rows += [place] * len(formula)
        columns += column[list(formula)].tolist()
        entries += formula.values()
    return sparse.csr_array((entries, (rows, columns)), (len(given), len(free))), fixed, free


def _rough_values(
    layout: Layout, index: StepIndex, spans: dict[str, slice], threshold: Ints, size: int
) -> Floats:
    """Each element's log-odds, and the log-odds of adjacent categories, each centred."""
    values, part = np.zeros(size), layout.taking_part
    gained, top = layout.scores * part, layout.categories.top[layout.item] * part
    for facet in layout.ratings.facets:
        odds = np.log((facet.sums(top - gained) + 0.5) / (facet.sums(gained) + 0.5))
        values[spans[facet.name]] = odds - odds.mean()
    n_items = len(layout.member)
    slots: Ints = layout.scores.astype(np.intp) * n_items + layout.item
    counts = totals(slots, part.astype(float), layout.categories.used.size).reshape(-1, n_items)
    below, above = (
        totals(threshold, index.flatten(c), size) + 0.5 for c in (counts[:-1], counts[1:])
    )
    odds = np.log(below / above)[threshold]
    sizes = layout.categories.top[index.item]
    values[threshold] = odds - totals(index.item, odds, n_items)[index.item] / sizes
    return values
