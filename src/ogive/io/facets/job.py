"""What a specification file asks for, as Ogive's ratings and model."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ogive.core.errors import listing
from ogive.data.choosing.roles import is_rater_name
from ogive.io.facets.data import entry_order, read_data
from ogive.io.facets.labels import Declared, read_labels
from ogive.io.facets.models import read_models
from ogive.io.facets.scoring import Scored, score
from ogive.io.facets.syntax import Specification
from ogive.irt.bank import Units
from ogive.raters.layout import lay_out
from ogive.raters.model import FacetModel, GroupAnchor
from ogive.raters.ratings import Facet, Ratings

_PERSONS = re.compile(
    r"(?i)person|examinee|candidate|student|pupil|learner|taker|patient|participant|child|writer"
)
_CRITERIA = re.compile(r"(?i)criteri|trait|item|categor|domain|dimension")


@dataclass(frozen=True, eq=False, kw_only=True)
class FileFacet:
    """A facet as the file has it.

    Attributes:
        number: From 1. numbers: Those of the elements that have ratings.
        sign: 1 if a higher measure means higher ratings, else -1.
        turn: What turns Ogive's measure into the file's, and back.
    """

    number: int
    declared: Declared
    facet: Facet
    numbers: list[int]
    sign: int
    turn: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """The analysis, and what its tables need.

    Attributes:
        agreeing: The facet of `Inter-rater=`.
        fair_at_zero: Fair averages take the other facets at 0, and not at their means.
    """

    title: str
    ratings: Ratings
    model: FacetModel
    scored: Scored
    facets: list[FileFacet]
    units: Units
    decimals: int
    agreeing: Facet | None
    biases: list[list[FileFacet]]
    fair_at_zero: bool


def _listed(specification: Specification, keyword: str, opposite: str, count: int) -> list[int]:
    """The facets under a keyword, or those not under its opposite. The default is the first."""
    given, others = (specification.facet_numbers(name, count) for name in (keyword, opposite))
    if others is None:
        return [0] if given is None else given
    if given is not None and set(given) & set(others):
        raise specification.error(
            f"a facet is under both {keyword.title()}= and {opposite.title()}=."
        )
    return [n for n in range(count) if n not in others] if given is None else given


def _units(specification: Specification) -> tuple[Units, int]:
    if (line := specification.value("umean")) is None:
        return Units(), 2
    mean, unit, decimals = [*line.parts, "", ""][:3]
    if line.real(unit or "1") <= 0:
        raise line.unsupported("a unit in Umean= that is not above 0")
    return Units(line.real(mean or "0"), line.real(unit or "1")), line.whole(decimals or "2", 0, 12)


def _extreme_adjustment(specification: Specification) -> float:
    if (line := specification.value("xtreme")) is None:
        return FacetModel.extreme_adjustment
    of_measures, of_bias = [*line.parts, ""][:2]
    if of_bias and line.real(of_bias) != 0.5:
        raise line.unsupported("a second value of Xtreme= other than .5")
    if not 0 < (adjustment := line.real(of_measures or ".3")) < 1:
        raise line.unsupported("a value of Xtreme= that is not between 0 and 1")
    return adjustment


def _persons(declared: dict[int, Declared], raters: int | None, positive: list[int]) -> int:
    """The facet that is measured: by its name, or else the largest of the positive ones."""
    return max(
        declared,
        key=lambda n: (
            declared[n].flag != "D",
            n != raters and not is_rater_name(declared[n].name),
            bool(_PERSONS.search(declared[n].name)),
            n in positive,
            len(declared[n].elements),
        ),
    )


def _anchors(each: FileFacet, units: Units) -> tuple[dict[str, float], list[dict[str, float]]]:
    """In Ogive's logits: the anchored elements, and the members of each anchored group."""
    flag, single = each.declared.flag, {}
    groups: dict[int, dict[str, float]] = {}
    for name, number in zip(each.facet.elements, each.numbers, strict=True):
        element = each.declared.elements[number]
        if flag == "D":
            single[name] = 0.0
        elif flag and element.measure is not None:
            value = each.turn * (element.measure - units.mean) / units.unit
            if flag == "A" or element.group == 0:
                single[name] = value
            elif element.group is None:
                raise each.declared.line.error(
                    f"element {number} has a measure but no group. Give it one, or 0 to anchor it."
                )
            else:
                groups.setdefault(element.group, {})[name] = value
    return single, list(groups.values())


def _with_anchors(
    model: FacetModel, ratings: Ratings, facets: list[FileFacet], units: Units
) -> FacetModel:
    found = {each: _anchors(each, units) for each in facets}
    model = replace(model, anchors={e.facet.name: one for e, (one, _) in found.items() if one})
    means = []
    for each, (_, groups) in found.items():
        if not groups:
            continue
        if each.facet is ratings.persons:
            raise each.declared.line.unsupported(f"anchoring groups of {each.facet.name}")
        flags = lay_out(ratings, model).extreme[each.facet.name]
        extreme = {name for name, flag in zip(each.facet.elements, flags, strict=True) if flag}
        for members in groups:
            if each.declared.flag == "G" and (among := sorted(extreme & members.keys())):
                raise each.declared.line.error(
                    f"a group's mean would rest on the extreme scores of {listing(among)}. Write X "
                    "for G to leave them out of it."
                )
            if kept := {name: value for name, value in members.items() if name not in extreme}:
                means.append(GroupAnchor(each.facet.name, (*kept,), sum(kept.values()) / len(kept)))
    return replace(model, group_anchors=means)


def _floating(
    specification: Specification, model: FacetModel, persons: FileFacet, listed: list[FileFacet]
) -> str | None:
    held = {*model.anchors, *(group.facet for group in model.group_anchors)}
    free = [each.facet.name for each in listed if each.facet.name not in held]
    if len(free) > 1:
        raise specification.error(
            f"{listing(free)} are neither centred nor anchored, so their measures have no origin. "
            "Name only one of them in Noncenter=."
        )
    if not free and persons.facet.name not in held:
        raise specification.error(
            "every facet is centred or anchored, which leaves none to follow the level of the "
            f"ratings. Set Noncenter={persons.number}."
        )
    return free[0] if free else None


def make_job(specification: Specification) -> Job:
    count = max(entry_order(specification)) + 1
    declared, models = read_labels(specification, count), read_models(specification, count)
    scored = score(specification, read_data(specification, declared), declared, models)
    used = {n: facet for n, facet in enumerate(declared) if n not in scored.unused}
    if len(used) < 2:
        raise models[0].line.unsupported("a model with fewer than two facets")
    positive = _listed(specification, "positive", "negative", count)
    agreeing = next(iter(specification.facet_numbers("interrater", count) or ()), None)
    person = _persons(used, agreeing, positive)
    facets = {}
    for n, each in used.items():
        numbers, of_rating = np.unique_inverse(scored.elements[:, n])
        sign = 1 if n in positive else -1
        facets[n] = FileFacet(
            number=n + 1,
            declared=each,
            facet=Facet(each.name, each.names(numbers.tolist()), of_rating),
            numbers=numbers.tolist(),
            sign=sign,
            turn=sign if n == person else -sign,
        )
    others = {n: each.facet for n, each in facets.items() if n != person}
    names = [facet.name for n, facet in others.items() if used[n].flag != "D"]
    rater = (
        others[agreeing].name if agreeing in others else next(filter(is_rater_name, names), None)
    )
    notes = [f"The persons are facet {person + 1}, {used[person].name}.", *scored.notes]
    if turned := [each.facet.name for each in facets.values() if each.turn < 0]:
        notes.append(
            f"The measures of {listing(turned)} have the file's sign in the tables of Facets, and "
            "the other in Ogive's, where persons are higher if abler and all else if more severe."
        )
    ratings = Ratings(
        persons=facets[person].facet,
        facets=tuple(others.values()),
        scores=scored.scores,
        scales=Facet("scale", scored.names, scored.scale),
        rows=scored.lines,
        source=str(specification.files.control),
        rater=rater,
        criterion=next((n for n in names if n != rater and _CRITERIA.search(n)), None),
        notes=tuple(notes),
    )
    units, decimals = _units(specification)
    model = FacetModel(
        method="jmle",
        threshold_anchors={
            name: {into: value / units.unit for into, value in given.items()}
            for name, given in scored.anchors.items()
        },
        extreme_adjustment=_extreme_adjustment(specification),
    )
    model = _with_anchors(model, ratings, list(facets.values()), units)
    uncentred = [
        facets[n] for n in _listed(specification, "noncenter", "center", count) if n in used
    ]
    crossings = dict.fromkeys(tuple(n for n in each.bias if n in used) for each in models)
    return Job(
        title=specification.word("title"),
        ratings=ratings,
        model=replace(model, floating=_floating(specification, model, facets[person], uncentred)),
        scored=scored,
        facets=list(facets.values()),
        units=units,
        decimals=decimals,
        agreeing=facets[agreeing].facet if agreeing in facets else None,
        biases=[[facets[n] for n in crossing] for crossing in crossings if crossing],
        fair_at_zero=specification.word("fair").upper().startswith("Z"),
    )
