"""From the ratings as written to scores on their scales, by the first model that matches."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ogive.core.errors import counted, listing
from ogive.io.facets.data import Observations
from ogive.io.facets.labels import Declared
from ogive.io.facets.models import Model, Scale
from ogive.io.facets.syntax import Specification
from ogive.numerics.arrays import Flags, Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored:
    """The ratings that count.

    Attributes:
        elements: (ratings, facets) their numbers. lines: (ratings,) in their file.
        codes: (ratings,) the categories as the file numbers them. scores: With gaps closed up.
        scale: (ratings,) its place among the scales' `names`.
        categories: For each scale, the file's code for each score.
        anchors: Scale -> score -> threshold, in the file's units.
        unused: The facets that the models leave out.
    """

    elements: Ints
    lines: Ints
    codes: Ints
    scores: Ints
    scale: Ints
    names: list[str]
    categories: list[dict[int, int]]
    anchors: dict[str, dict[int, float]]
    unused: tuple[int, ...]
    notes: list[str]


def _matching(data: Observations, models: list[Model]) -> Ints:
    matched = np.full(len(data.texts), -1)
    for number, model in enumerate(models):
        fits: Flags = matched < 0
        for facet, span in model.only.items():
            fits &= (data.elements[:, facet] >= span.start) & (data.elements[:, facet] < span.stop)
        matched[fits] = number
    return matched


def _is_declared(
    specification: Specification, data: Observations, facets: list[Declared], used: list[int]
) -> Flags:
    line = specification.value("null")
    null = line.whole(line.parts[0], 0, 10**10) if line else 0
    declared = np.ones(len(data.texts), bool)
    for facet in used:
        if len(nulls := np.flatnonzero(data.elements[:, facet] == null)):
            raise data.lines[data.line[nulls[0]]].error(
                f"element {null} says that {facets[facet].name} does not apply, which Ogive does "
                "not support. If it is an ordinary element, set Null= to a number that is unused."
            )
        declared &= np.isin(data.elements[:, facet], list(facets[facet].elements))
    return declared


def _codes(
    specification: Specification, data: Observations, models: list[Model], matched: Ints
) -> Ints:
    """(ratings,) -1 for one that is missing."""
    missing = {part for each in specification.every("missing") for part in each.value.parts}
    written, texts = pd.factorize(np.array(data.texts, object))
    codes = np.full(len(matched), -1)
    for number, model in enumerate(models):
        rows: Ints = np.flatnonzero(matched == number)
        present, places = np.unique_inverse(written[rows])
        table = [-1 if text in missing else model.scale.score(text) for text in texts[present]]
        for n, text in enumerate(texts[present]):
            is_known = text in missing or text in model.scale.recodes or model.scale.top < 0
            if not is_known and re.fullmatch(r"\d*\.\d*[1-9]0*", text):
                raise data.lines[data.line[rows[places == n][0]]].error(
                    f"the rating {text} is no whole number. Recode it in a Rating scale=."
                )
        codes[rows] = np.array(table, int)[places]
    return codes


def _scales(
    facets: list[Declared], models: list[Model], matched: Ints, elements: Ints
) -> tuple[Ints, dict[str, Scale]]:
    """Each rating's scale, and the scales by name."""
    of_rating, places = np.zeros(len(matched), np.intp), dict[str, int]()
    scales: dict[str, Scale] = {}
    in_use = np.unique(matched).tolist()
    for number in in_use:
        model, rows = models[number], np.flatnonzero(matched == number)
        stem = model.scale.name or f"model {number + 1}"
        names, which = [stem], np.zeros(len(rows), np.intp)
        if model.each:
            kinds, which = np.unique(elements[rows][:, model.each], axis=0, return_inverse=True)
            labels = []
            for facet, numbers in zip(model.each, kinds.T, strict=True):
                distinct, place = np.unique_inverse(numbers)
                labels.append(np.array(facets[facet].names(distinct.tolist()), object)[place])
            prefix = f"model {number + 1}: " if len(in_use) > 1 else ""
            names = [prefix + " x ".join(parts) for parts in zip(*labels, strict=True)]
        scales |= dict.fromkeys(names, model.scale)
        of_rating[rows] = np.array([places.setdefault(n, len(places)) for n in names])[which]
    return of_rating, scales


def score(
    specification: Specification, data: Observations, facets: list[Declared], models: list[Model]
) -> Scored:
    matched = _matching(data, models)
    active = [models[n] for n in np.unique(matched).tolist() if n >= 0 and models[n].scale.top >= 0]
    unused = active[0].unused if active else ()
    for model in active:
        if model.unused != unused:
            raise model.line.unsupported("a facet that only some of the models leave out")
    used = [facet for facet in range(len(facets)) if facet not in unused]
    declared = _is_declared(specification, data, facets, used)
    codes = _codes(specification, data, models, np.where(declared, matched, -1))
    notes = []
    for cause, skipped in (
        ("have an element that Labels= does not list", ~declared),
        ("match no model", declared & (matched < 0)),
        ("are missing, or outside their model's scale", declared & (matched >= 0) & (codes < 0)),
    ):
        if skipped.any():
            first = data.lines[data.line[skipped.argmax()]]
            notes.append(
                f"Left out, as in Facets, are ratings that {cause}: {skipped.sum():,}, first in "
                f"{first.source}, line {first.number}."
            )
    if not (kept := codes >= 0).any():
        raise specification.error(" ".join(["no rating counts.", *notes]))
    codes, elements = codes[kept], data.elements[kept]
    of_rating, scales = _scales(facets, models, matched[kept], elements)
    scores, categories, anchors, closed = codes.copy(), [], {}, []
    for number, (name, scale) in enumerate(scales.items()):
        rows: Flags = of_rating == number
        listed = sorted({*np.unique(codes[rows]).tolist(), *scale.anchors})
        if scale.keeps:
            listed = list(range(listed[0], listed[-1] + 1))
        elif listed[-1] - listed[0] >= len(listed):
            closed.append(name)
        scores[rows] = listed[0] + np.searchsorted(listed, codes[rows])
        categories.append(dict(enumerate(listed, listed[0])))
        # The lowest category has no threshold, and its value only holds a place.
        into = {s: code for s, code in categories[-1].items() if s > listed[0]}
        if given := {s: scale.anchors[code] for s, code in into.items() if code in scale.anchors}:
            anchors[name] = given
    if closed:
        notes.append(
            f"Unused categories are closed up, as in Facets, in {counted(len(closed), 'scale')}: "
            f"{listing(closed)}. Scores and averages use the new numbers in Ogive's tables, and "
            "the file's in those of Facets. To keep the gaps, add K to the scale, as in R9K."
        )
    return Scored(
        elements=elements,
        lines=np.array([line.number for line in data.lines])[data.line[kept]],
        codes=codes,
        scores=scores,
        scale=of_rating,
        names=list(scales),
        categories=categories,
        anchors=anchors,
        unused=unused,
        notes=notes,
    )
