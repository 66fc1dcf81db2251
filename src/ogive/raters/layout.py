"""Ratings as responses to items, where an item is one combination of the other facets' elements."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ogive.core.errors import InputError, listing
from ogive.data.naming import match_names
from ogive.data.score_matrix import ScoreMatrix
from ogive.data.scoring.codes import MOST_CATEGORIES
from ogive.irt.models.categories import Categories
from ogive.numerics.arrays import Flags, Floats, Ints
from ogive.raters.model import FacetModel
from ogive.raters.ratings import Facet, Ratings, combined, crossed

MOST_COMBINATIONS = 300_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout:
    """The items that stand for the ratings, and which of the ratings take part in estimation.

    Attributes:
        scales: Which ratings share thresholds.
        item: (ratings,) each one's item. member: (items,) a rating of each.
        categories: The items'. One is active if any of its ratings takes part.
        taking_part: (ratings,) False for those of an extreme element, or of no weight.
        extreme: By facet, for each element: -1 if all its ratings are lowest, 1 highest, else 0.
    """

    ratings: Ratings
    scales: Facet
    item: Ints
    member: Ints
    categories: Categories
    taking_part: Flags
    extreme: dict[str, Ints]

    @cached_property
    def scores(self) -> Ints:
        """(ratings,) from 0. A code that only extreme elements gave takes the nearest."""
        lowest, top = self.categories.lowest[self.item], self.categories.top[self.item]
        return np.asarray((self.ratings.scores - lowest).clip(0, top), np.int16)

    def matrix(self, chosen: Flags) -> ScoreMatrix:
        """The persons' scores in these ratings."""
        persons = self.ratings.persons
        places = (persons.of_rating[chosen].astype(np.int32), self.item[chosen].astype(np.int32))
        rows = sparse.csr_array((self.scores[chosen], places), (len(persons), len(self.member)))
        return ScoreMatrix(rows.indptr.astype(np.int64), rows.indices, rows.data, len(self.member))


def places_of(facet: Facet, elements: list[str]) -> Ints:
    """The numbers of the elements that some anchors name, in any letter case."""
    found = match_names(elements, list(facet.elements))
    if unknown := [element for element in elements if element not in found]:
        raise InputError(
            f"The anchors name the {facet.name} {listing(unknown)}, but the ratings have "
            f"{listing(facet.elements)}."
        )
    place = {element: n for n, element in enumerate(facet.elements)}
    return np.array([place[found[element]] for element in elements], np.intp)


def anchors_of(facet: Facet, model: FacetModel) -> Floats:
    """(elements,) NaN for one that has none."""
    values = np.full(len(facet), np.nan)
    for name in match_names(list(model.anchors), [facet.name]):
        values[places_of(facet, list(model.anchors[name]))] = list(model.anchors[name].values())
    return values


def lay_out(ratings: Ratings, model: FacetModel) -> Layout:
    scales = combined([ratings.scales, *map(ratings.facet, model.thresholds)])
    item, member = crossed([*ratings.facets, scales])
    again, first = crossed([ratings.persons, Facet("item", [""] * len(member), item)])
    if len(first) < len(again):  # a second rating under the same elements needs an item of its own
        copy = pd.Series(again).groupby(again).cumcount().to_numpy()
        item, member = crossed(
            [*ratings.facets, scales, Facet("copy", [""] * (copy.max() + 1), copy)]
        )
    if len(member) > MOST_COMBINATIONS:
        raise ratings.error(
            f"the facets {listing(facet.name for facet in ratings.facets)} occur in "
            f"{len(member):,} combinations, and the limit is {MOST_COMBINATIONS:,}. Leave out one "
            "that has an element for nearly every row."
        )
    first_code, implied = _implied_codes(ratings, model, scales)
    taking_part, extreme, seen = _without_extremes(ratings, model, scales, first_code, implied)
    low, high = _ends(seen)
    width = int((high - low).max()) + 1
    if width > MOST_CATEGORIES:
        raise ratings.error(f"a rating scale has over {MOST_CATEGORIES} categories.")
    scores = np.arange(width)[:, None]
    used = np.take_along_axis(seen.T, np.minimum(scores + low, high), axis=0) & (
        scores <= high - low
    )
    used[0] = True
    scale: Ints = scales.of_rating[member]
    active = np.bincount(item, taking_part, len(member)) > 0
    return Layout(
        ratings=ratings,
        scales=scales,
        item=item,
        member=member,
        categories=Categories(low[scale] + first_code, used[:, scale], active),
        taking_part=taking_part,
        extreme=extreme,
    )


def _ends(seen: Flags) -> tuple[Ints, Ints]:
    """The first and the last flag of each row; 0 and 0 if it has none."""
    low, high = seen.argmax(axis=1), seen.shape[1] - 1 - seen[:, ::-1].argmax(axis=1)
    return low, np.where(seen.any(axis=1), high, low)


def _implied_codes(ratings: Ratings, model: FacetModel, scales: Facet) -> tuple[int, Flags]:
    """The lowest code, and from there the (scales, codes) that anchored thresholds call for."""
    anchored = {name: sorted(into) for name, into in model.threshold_anchors.items() if into}
    first = min([int(ratings.scores.min()), *(codes[0] - 1 for codes in anchored.values())])
    last = max([int(ratings.scores.max()), *(codes[-1] for codes in anchored.values())])
    implied = np.zeros((len(scales), last - first + 1), bool)
    for scale, codes in zip(places_of(scales, list(anchored)), anchored.values(), strict=True):
        implied[scale, np.array(codes) - first] = True
        if not (ratings.scores[scales.of_rating == scale] < codes[0]).any():
            implied[scale, codes[0] - 1 - first] = True
    return first, implied


def _without_extremes(
    ratings: Ratings, model: FacetModel, scales: Facet, first_code: int, implied: Flags
) -> tuple[Flags, dict[str, Ints], Flags]:
    """Set aside extreme elements until none is left. Last come the codes (scales, codes) in use."""
    persons, codes = ratings.persons, ratings.scores - first_code
    taking_part = np.ones(len(ratings), bool)
    if ratings.weights is not None:
        taking_part = ratings.weights[persons.of_rating] > 0
    # A population gives extreme persons a place, and an anchor gives one to any element.
    judged = [*ratings.facets, *([] if model.method == "mml" else [persons])]
    extreme = {facet.name: np.zeros(len(facet), int) for facet in (persons, *ratings.facets)}
    is_anchored = {facet.name: ~np.isnan(anchors_of(facet, model)) for facet in judged}
    width = implied.shape[1]
    slots: Ints = scales.of_rating * width + codes
    while True:
        counts = np.bincount(slots, taking_part, len(scales) * width)
        seen: Flags = implied | (counts.reshape(len(scales), width) > 0)
        low, high = (end[scales.of_rating] for end in _ends(seen))
        staying = taking_part & (low < high)
        for facet in judged:
            above, below = (facet.sums(taking_part & side) for side in (codes > low, codes < high))
            ends = (below == 0).astype(int) - (above == 0)
            ends[is_anchored[facet.name]] = 0
            extreme[facet.name] += ends
            staying &= ends[facet.of_rating] == 0
        if not staying.any():
            raise ratings.error(
                "nothing can be estimated: once those with only lowest or only highest ratings are "
                "set aside, no ratings remain."
            )
        if (staying == taking_part).all():
            return taking_part, extreme, seen
        taking_part = staying
