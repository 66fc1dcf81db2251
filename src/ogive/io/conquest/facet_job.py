"""A command file whose model has raters or other facets, as Ogive's ratings and model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ogive.data.choosing.roles import is_rater_name
from ogive.data.naming import item_names
from ogive.io.conquest.anchors import IMPORTS
from ogive.io.conquest.commands import Command, named
from ogive.io.conquest.facet_anchors import with_shown_anchors
from ogive.io.conquest.job import last_named, read_labels, stopping_of
from ogive.io.conquest.model import signed_terms
from ogive.io.conquest.responses import Cases
from ogive.numerics.arrays import Floats, Ints, one_of_each
from ogive.raters.model import FacetModel
from ogive.raters.ratings import Facet, Ratings


@dataclass(frozen=True, eq=False, kw_only=True)
class FacetJob:
    """What one `estimate` is to analyse. terms: each one's variables and its sign, in order."""

    ratings: Ratings
    model: FacetModel
    terms: dict[tuple[str, ...], int]
    constraint: str


def has_facets(commands: Sequence[Command], estimate: Command, cases: Cases) -> bool:
    """Whether the model needs more than one group term, which is the same for a whole case."""
    terms = signed_terms(last_named(commands, "model", estimate))
    others = {name for term in terms for name in term} - {cases.facet, "item", "step"}
    has_steps = any("step" in term and others & set(term) for term in terms)
    several_rows = len(set(cases.case_numbers)) < len(cases.case_numbers)
    is_shared = _person_ids(cases).duplicated().any()
    return several_rows or len(others) > 1 or has_steps or bool(others and is_shared)


def _person_ids(cases: Cases) -> pd.Series:
    """The records of one pid are one person's. A record without a pid stands alone."""
    numbers = pd.Series(cases.case_numbers).astype(str)
    if "pid" not in cases.fields:
        return numbers
    return cases.fields["pid"].where(cases.fields["pid"] != "", "case " + numbers)


def _facet(command: Command, cases: Cases, name: str, rows: Ints, labels: dict[str, str]) -> Facet:
    if name not in cases.fields:
        raise command.error(f"{name!r} is not a variable of the format.")
    values = cases.fields[name].to_numpy(object)[rows]
    if len(blank := np.flatnonzero(values == "")):
        raise command.error(
            f"{cases.source}, line {cases.lines[rows[blank[0]]]}, has responses but no {name}."
        )
    codes = sorted(set(values), key=lambda code: code.rjust(40))
    elements = [labels.get(code, code) for code in codes]
    distinct = elements if len(set(elements)) == len(codes) else codes
    return Facet(name, distinct, pd.Index(codes).get_indexer(pd.Index(values)))


def _weights(command: Command, cases: Cases, person: Ints, count: int) -> Floats | None:
    if cases.weights is None:
        return None
    weights = cases.weights[one_of_each(person, count)]
    if len(differs := np.flatnonzero(weights[person] != cases.weights)):
        raise command.error(
            f"{cases.source}, line {cases.lines[differs[0]]}, has another weight than the other "
            "records of its pid."
        )
    return weights


def _model(command: Command, terms: dict[tuple[str, ...], int], cases: Cases) -> FacetModel:
    mains = {term[0] for term in terms if len(term) == 1} - {"step"}
    steps = [term for term in terms if "step" in term]
    crossings = [term for term in terms if len(term) > 1 and "step" not in term]
    if (
        cases.facet not in mains
        or {name for term in terms for name in term} - mains - {"step"}
        or len(steps) > 1
        or any(terms[term] < 0 for term in steps)
        or any(len(term) > 2 for term in crossings)
    ):
        raise command.unsupported(f"the model {command.arguments}")
    if not steps and np.nanmax(cases.scores) - np.nanmin(cases.scores) > 1:
        raise command.error("with more than two scores, the model needs a term with step.")
    return FacetModel(
        thresholds=[name for term in steps for name in term if name != "step"],
        interactions=[(term[0], term[1]) for term in crossings],
    )


def make_facet_job(
    commands: Sequence[Command], estimate: Command, cases: Cases, constraint: str
) -> FacetJob:
    for regression in named(commands, "regression"):
        raise regression.unsupported("a regression beside raters")
    command = last_named(commands, "model", estimate)
    terms = signed_terms(command)
    model = replace(_model(command, terms, cases), stopping=stopping_of(estimate))
    labels = read_labels(commands, cases)
    given = labels.get("item", {})
    names = item_names([given.get(str(n), "") for n in range(1, cases.item_numbers[-1] + 1)])
    rows, items = np.nonzero(~np.isnan(cases.scores))
    mains = [term[0] for term in terms if len(term) == 1 and term != ("step",)]
    person, ids = pd.factorize(_person_ids(cases))
    ratings = Ratings(
        persons=Facet("person", ids.tolist(), person[rows]),
        facets=tuple(
            Facet(name, [names[n - 1] for n in cases.item_numbers], items)
            if name == cases.facet
            else _facet(command, cases, name, rows, labels.get(name, {}))
            for name in mains
        ),
        scores=cases.scores[rows, items].astype(np.intp),
        scales=Facet("scale", ["" if model.thresholds else "step"], np.zeros(len(rows), np.intp)),
        rows=rows,
        source=str(estimate.files.control),
        weights=_weights(command, cases, person, len(ids)),
        rater=next(filter(is_rater_name, mains), None),
        criterion=None if is_rater_name(cases.facet) else cases.facet,
        notes=tuple(cases.notes),
    )
    for each in named(commands, "import"):
        is_shown = each.input.strip('"').lower().endswith(".shw")
        if each.word(each.arguments, IMPORTS) != "anchor_parameters" or not is_shown:
            raise each.error("beside raters, only anchor_parameters from a .shw file can be read.")
        model = with_shown_anchors(model, ratings, *each.files.lines(each.input, each.line))
    if constraint == "none" and not model.anchors:
        raise estimate.error("with constraints=none, nothing sets the origin. Import some anchors.")
    if constraint == "cases":
        model = replace(model, floating=mains[0])
    return FacetJob(ratings=ratings, model=model, terms=terms, constraint=constraint)
