"""The estimator and the populations that the settings and the data call for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, counted, listing
from ogive.data.choosing.roles import is_booklet_name
from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.design.settings import Settings
from ogive.irt.models.table import MODELS, shared_curves
from ogive.irt.population.regression import Predictors
from ogive.numerics.arrays import Flags, Floats, Ints

# The estimators import this module.
lazy from ogive.irt.estimators.methods import DEFAULT_METHOD, METHODS, Method, methods_taking

MOST_POPULATIONS = 500
_LEAST_PER_BOOKLET = 30


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    """The method of a calibration, and what it knows of each person beforehand.

    method: a name in `METHODS`. population: (persons,) each one's, unless there is only one.
    anchored: (persons,) their given measures, or NaN.
    """

    method: str
    bias_correction: bool
    group_field: str | None
    population: Ints | None
    population_names: list[str]
    anchored: Floats | None
    notes: list[str]
    predictors: Predictors | None

    @property
    def estimation(self) -> Method:
        """The method's row of `METHODS`."""
        return METHODS[self.method]


def make_plan(data: Responses, matrix: ScoreMatrix, settings: Settings) -> Plan:
    answering = matrix.lengths > 0
    method, group = settings.method or DEFAULT_METHOD, settings.group
    notes: list[str] = []
    population, correct = None, settings.bias_correction
    names: list[str] = []
    if settings.assignment == "targeted" and METHODS[method].assumes_population and group is None:
        population, names = _booklets(matrix, answering)
        group = None if names else next(filter(is_booklet_name, data.fields.columns), None)
        if names and settings.regress:
            raise data.error(
                f"with {Fix(assignment='targeted')}, {option('regress')} needs the basis of the "
                f"targeting as {option('group')}."
            )
        if group or names:
            pooled = " The bank pools them, so `ogive score` gives other EAPs." if names else ""
            notes.append(f"Items were targeted, so each booklet has its own population.{pooled}")
        elif not shared_curves(settings.models).is_rasch:
            raise data.error(
                f"with {Fix(assignment='targeted')}, a model with slopes needs a population for "
                "each booklet, and these data have no booklets. Name the basis of the targeting "
                f"with {option('group')}."
            )
        elif settings.method:
            raise data.error(
                f"with {Fix(assignment='targeted')}, MML needs a population for each booklet, and "
                "these data have no booklets. Name the basis of the targeting with "
                f"{option('group')}, or leave out {option('method')}."
            )
        else:
            method = "jmle" if correct or settings.person_anchors else "cml"
            notes.append(
                f"Items were targeted person by person, so {METHODS[method].title} was used: it "
                "assumes no population."
            )
    elif settings.assignment == "adaptive" and not METHODS[method].assumes_population:
        notes.append(
            f"When earlier answers chose the items, {METHODS[method].title} is biased. The "
            "default, MML, is not."
        )
    for model in settings.models:
        _refuse_foreign_model(model, method)
    _refuse_foreign_options(settings, method)
    splits = list(settings.repairs.splits.values())
    # With every item split, only one population can link the groups, which a note will say.
    has_common_items = any(settings.repairs.unsplit(name) == name for name in data.items)
    has_one_population = METHODS[method].assumes_population and group is None and not names
    if splits and has_common_items and has_one_population:
        # In one population, a difference between the groups would pass into the split items.
        group = splits[0].field
        notes.append(f"Items are split by {group}, so each of its groups has its own population.")
    if group is not None:
        group = data.field_name(group, "group")
        population, names = _groups(data, group, answering)
    anchored = _person_anchors(data, settings.person_anchors)
    predictors = None
    if settings.regress:
        weights = np.where(answering, 1.0 if data.weights is None else data.weights, 0.0)
        predictors = Predictors.of(data, settings.regress, population, weights)
        notes += predictors.notes
    return Plan(
        method=method,
        bias_correction=bool(correct),
        group_field=group,
        population=population,
        population_names=names,
        anchored=anchored,
        notes=notes,
        predictors=predictors,
    )


def _refuse_foreign_model(model: str, method: str) -> None:
    curves = MODELS[model].curves
    if not METHODS[method].accepts(curves):
        fixes = [Fix(method=name) for name, other in METHODS.items() if other.accepts(curves)]
        raise InputError(
            f"{Fix(method=method)} needs a model in which the raw score is sufficient, and the "
            f"{MODELS[model].title} is not one. Use {' or '.join(map(str, fixes))}.",
            fixes=fixes,
        )


def _refuse_foreign_options(settings: Settings, method: str) -> None:
    given = {
        "group": settings.group,
        "regress": settings.regress or None,
        "population_mean": settings.population_mean,
        "population_variance": settings.population_variance,
        "person_anchors": settings.person_anchors,
        "bias_correction": settings.bias_correction or None,
        "prox_constant": settings.prox_constant,
        "anchors": settings.anchors,
        "history": settings.history or None,
    }
    for name, value in given.items():
        if value is not None and name not in METHODS[method].options:
            first, *others = methods_taking(name)
            choices = " or ".join([str(Fix(method=first)), *others])
            raise InputError(
                f"{option(name)} applies only to {choices}, not to {method}.",
                fixes=[Fix(method=other) for other in methods_taking(name)],
            )


def _booklets(matrix: ScoreMatrix, answering: Flags) -> tuple[Ints | None, list[str]]:
    """The sets of items answered, if they are few and each has enough persons for a population."""
    _, first, numbers, _ = np.unique_all(matrix.forms[answering])
    sizes = np.bincount(numbers, matrix.heads[answering])
    if len(sizes) > MOST_POPULATIONS or sizes.min() < _LEAST_PER_BOOKLET:
        return None, []
    population = np.zeros(matrix.n_persons, np.intp)
    population[answering] = first.argsort().argsort()[numbers]
    return population, [f"booklet {number + 1}" for number in range(len(sizes))]


def _groups(data: Responses, name: str, answering: Flags) -> tuple[Ints, list[str]]:
    numbers, labels = data.classes(name)
    unknown = (numbers < 0) & answering
    if unknown.any():
        raise data.error(
            f"{name} is blank for {counted(unknown.sum(), 'person')}, first in "
            f"{data.place(int(unknown.argmax()))}. Give them a group, such as 'unknown'."
        )
    present = np.bincount(numbers[answering], minlength=len(labels)) > 0
    if present.sum() > MOST_POPULATIONS:
        raise data.error(
            f"{name} has {present.sum():,} values; {option('group')} takes up to "
            f"{MOST_POPULATIONS}."
        )
    renumbered = np.where(answering, (present.cumsum() - 1)[numbers], 0)
    return renumbered, [label for label, kept in zip(labels, present, strict=True) if kept]


def _person_anchors(data: Responses, anchors: Mapping[Any, float] | None) -> Floats | None:
    """Each person's anchor or NaN, from anchors by name or by row."""
    if anchors is None:
        return None
    if all(isinstance(row, int) for row in anchors):
        return np.array([anchors.get(row, np.nan) for row in range(len(data))])
    persons = data.persons.astype("str")
    known = set(persons.tolist())
    unmatched = [name for name in anchors if name not in known]
    if unmatched:
        raise data.error(
            f"{option('person_anchors')} names persons who are not in the data: "
            f"{listing(unmatched)}. The data have {listing(persons[:3])}, ...; name their column "
            f"with {option('id')}."
        )
    return np.array([anchors.get(name, np.nan) for name in persons])
