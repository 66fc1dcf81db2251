"""The show file of a many-facet model, as elements and thresholds that can anchor a run."""

import re
from dataclasses import dataclass, field, replace

from ogive.core.errors import InputError, listing
from ogive.io.companions import Lines
from ogive.raters.model import FacetModel
from ogive.raters.ratings import Ratings, combined

_FIT = re.compile(r"\s\S+\s+\( ?\d+\.\d\d,")
_ESTIMATE = r"(?:\s+(-?\d+\.\d{3,})\*?(?:\s+\d+\.\d{3,})?)?\s*"


@dataclass(frozen=True)
class ShownTerms:
    """A show file's estimates, signed so that a higher one is more severe.

    Attributes:
        measures: By a term's variables, and then by their labels.
        thresholds: The same without `step`, and then by the score that each leads into.
    """

    measures: dict[tuple[str, ...], dict[tuple[str, ...], float]] = field(default_factory=dict)
    thresholds: dict[tuple[str, ...], dict[tuple[str, ...], dict[int, float]]] = field(
        default_factory=dict
    )


def read_terms(source: str, lines: Lines) -> ShownTerms:
    shown, row = ShownTerms(), None
    variables: tuple[str, ...] = ()
    sign, has_step = 1, False
    for number, line in lines:
        if heading := re.match(r"TERM \d+: *(\(-\))?(\S+)", line):
            names = heading[2].lower().replace("category", "step").split("*")
            variables = tuple(name for name in names if name != "step")
            sign, has_step = -1 if heading[1] else 1, "step" in names
            keys = [r"\d+\s+(\S.*?)"] * len(variables) + ([r"(\d+)"] if has_step else [])
            row = re.compile(r"\s*" + r"\s+".join(keys) + _ESTIMATE)
        elif line.startswith(("An asterisk", "====")):
            row = None
        elif row and re.match(r"\s*\d+(\s|$)", line):
            if len(line) > 400 or not (found := row.fullmatch(_FIT.split(line)[0])):
                raise InputError(f"{source}, line {number}: it is no row of its term.")
            *labels, estimate = found.groups()
            if estimate and has_step:
                steps = shown.thresholds.setdefault(variables, {})
                steps.setdefault((*labels[:-1],), {})[int(labels[-1])] = sign * float(estimate)
            elif estimate:
                shown.measures.setdefault(variables, {})[*labels] = sign * float(estimate)
    if not shown.measures:
        raise InputError(f"{source}: it has no table of a term's estimates.")
    return shown


def with_shown_anchors(
    model: FacetModel, ratings: Ratings, source: str, lines: Lines
) -> FacetModel:
    """The model, anchored wherever the file has the same labels. Other elements stay free."""
    shown = read_terms(source, lines)
    ours = [*((facet.name,) for facet in ratings.facets), *model.interactions]
    lacking = [term for term in shown.measures if term not in ours]
    lacking += [(*term, "step") for term in shown.thresholds if term != tuple(model.thresholds)]
    if lacking:
        raise InputError(
            f"{source}: its model has {listing('*'.join(term) for term in lacking)}. Put the same "
            "terms in this run's model."
        )

    def present[Value](
        variables: tuple[str, ...], by_labels: dict[tuple[str, ...], Value]
    ) -> dict[str, Value]:
        if not variables:
            return {ratings.scales.elements[0]: by_labels[()]}
        term = combined([ratings.facet(name) for name in variables])
        given = {" x ".join(labels).casefold(): value for labels, value in by_labels.items()}
        found = {name: given[name.casefold()] for name in term.elements if name.casefold() in given}
        if not found:
            raise InputError(
                f"{source}: it has no {term.name} with any of this run's labels, which are "
                f"{listing(term.elements)}."
            )
        return found

    thresholds: dict[str, dict[int, float]] = {}
    for variables, steps in shown.thresholds.items():
        thresholds |= present(variables, steps)
    anchors = {" x ".join(term): present(term, values) for term, values in shown.measures.items()}
    return replace(model, anchors=anchors, threshold_anchors=thresholds)
