"""Anchors from a table or a bank, as a many-facet model takes them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ogive.core.advice import option
from ogive.core.errors import listing
from ogive.core.options.values import Names
from ogive.data.naming import match_names, select_names
from ogive.raters.bank import RaterBank
from ogive.raters.model import FacetModel, GroupAnchor
from ogive.raters.ratings import Ratings, combined


class Anchor(NamedTuple):
    """An element's measure in logits. In a group, only the mean of those measures is held."""

    facet: str
    element: str
    measure: float
    group: str = ""


def anchors_of_bank(bank: RaterBank) -> list[Anchor]:
    return [
        Anchor(name, element, measure)
        for name, facet in bank.facets.items()
        for element, measure in facet.measures.items()
    ]


def with_anchors(
    model: FacetModel, ratings: Ratings, anchors: Sequence[Anchor], released: Names | None
) -> tuple[FacetModel, list[str]]:
    """The model with those anchors whose elements have ratings, and a note on the others."""
    names = list(dict.fromkeys(anchor.element for anchor in anchors))
    free = set(select_names(released or (), names, "unanchor", "the anchors"))
    fixed, groups = dict(model.anchors), dict[tuple[str, str], dict[str, float]]()
    absent = []
    for name in dict.fromkeys(anchor.facet for anchor in anchors):
        if (facet := ratings.facet(name)) is ratings.persons:
            raise ratings.error(f"persons are anchored with {option('person_anchors')}.")
        listed = [anchor for anchor in anchors if anchor.facet == name]
        found = match_names([anchor.element for anchor in listed], facet.named(facet.sums() > 0))
        if not found:
            raise ratings.error(
                f"no {name} of the anchors ({listing(anchor.element for anchor in listed)}) is in "
                f"the data ({listing(facet.elements)}), so nothing would tie the two together."
            )
        for anchor in listed:
            if anchor.element not in found:
                absent.append(f"{name} {anchor.element}")
            elif anchor.element not in free:
                members = groups.setdefault((facet.name, anchor.group), {})
                members[found[anchor.element]] = anchor.measure
    fixed |= {facet: members for (facet, group), members in groups.items() if not group}
    means = [
        GroupAnchor(facet, tuple(members), float(np.mean(list(members.values()))))
        for (facet, group), members in groups.items()
        if group
    ]
    notes = [f"Among the anchors, but without ratings: {listing(absent)}."] if absent else []
    return replace(model, anchors=fixed, group_anchors=means), notes


def with_thresholds_of(bank: RaterBank, model: FacetModel, ratings: Ratings) -> FacetModel:
    """The model with the bank's thresholds held.

    The fit's categories are those that occur, so they must be the bank's.
    """
    scales = combined([ratings.scales, *map(ratings.facet, model.thresholds)])
    held = {}
    for number, name in enumerate(scales.elements):
        if (scale := bank.scales.get(name)) is None:
            continue
        codes = range(scale.lowest, scale.lowest + len(scale.thresholds) + 1)
        given = set(np.unique(ratings.scores[scales.of_rating == number]).tolist())
        if differing := sorted(given ^ (set(codes) - set(scale.unused))):
            raise ratings.error(
                f"on the scale {name}, the rating {listing(differing)} occurs only here or only in "
                f"the bank, so its thresholds cannot be held. Give the bank's facets.csv as "
                f"{option('anchors')}, which holds the measures alone."
            )
        held[name] = dict(zip(codes[1:], scale.thresholds, strict=True))
    return replace(model, threshold_anchors=held)
