"""The choices behind a calibration, and the estimator that they and the data call for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ogive.arrays import Flags, Floats, Ints
from ogive.data.matrix import ScoreMatrix
from ogive.data.repairs import Repairs
from ogive.data.responses import Responses
from ogive.data.roles import is_booklet_name
from ogive.data.table import Names
from ogive.errors import InputError, counted, listing, require_choice
from ogive.rasch.anchors import Anchors
from ogive.rasch.bank import WIDEST_LOGIT, Units
from ogive.rasch.methods import ITERATIVE, METHOD_NAMES
from ogive.rasch.optimise import Stopping
from ogive.rasch.persons import ESTIMATORS
from ogive.rasch.plausible import check_count
from ogive.rasch.regression import Predictors

MOST_POPULATIONS = 500
_LEAST_PER_BOOKLET = 30
_VARIANCE_LIMITS = (0.001, 200)


@dataclass(frozen=True)
class Settings:
    """`ogive.calibrate` documents each field. Anchors of every kind are in logits."""

    model: str = "pcm"
    method: str | None = None
    estimator: str | None = None
    assignment: str | None = None
    group: str | None = None
    regress: Names | None = None
    plausible_values: int | None = None
    scales: Mapping[str, Names] | None = None
    anchors: Anchors | None = None
    person_anchors: Mapping[str, float] | Mapping[int, float] | None = None
    population_mean: float | None = None
    population_variance: float | None = None
    origin: str | None = None
    units: Units = field(default_factory=Units)
    bias_correction: bool | None = None
    prox_constant: float | None = None
    history: bool = False
    # Keep the information matrix, for the errors of contrasts between items.
    contrasts: bool = False
    seed: int = 0
    repairs: Repairs = field(default_factory=Repairs)
    stopping: Stopping = field(default_factory=Stopping)

    def __post_init__(self) -> None:
        require_choice("model", self.model, ("pcm", "rsm"))
        require_choice("method", self.method, METHOD_NAMES)
        require_choice("estimator", self.estimator, ESTIMATORS)
        require_choice("assignment", self.assignment, ("random", "adaptive", "targeted"))
        require_choice("origin", self.origin, ("items", "persons"))
        check_population(self.population_mean, self.population_variance)
        if self.prox_constant is not None and not 1 <= self.prox_constant <= 100:
            raise InputError("--prox-constant must be from 1 to 100. The usual value is 2.9.")
        if self.method == "iterative-prox" and not self.stopping.max_iterations:
            raise InputError("Iterative PROX needs --max-iterations of 1 or more.")
        check_count(self.plausible_values, self.seed)
        if self.regress and self.population_variance is not None:
            raise InputError("--population-variance does not apply with --regress.")
        if self.stopping.max_iterations < 0 or not 0 < self.stopping.tolerance < np.inf:
            raise InputError("--max-iterations must be 0 or more, and --tolerance more than 0.")


def default_model(data: Responses) -> str:
    return "rsm" if data.by_judgment else "pcm"


def stopping_for(method: str | None, max_iterations: int, tolerance: float | None) -> Stopping:
    """PROX creeps towards values that are only approximate, so it need not go as far."""
    usual = 1e-4 if method == "iterative-prox" else Stopping.tolerance
    return Stopping(max_iterations, usual if tolerance is None else tolerance)


def check_population(mean: float | None, variance: float | None) -> None:
    if mean is not None and not abs(mean) <= WIDEST_LOGIT:
        raise InputError(f"--population-mean must lie within {WIDEST_LOGIT} logits of 0.")
    least, greatest = _VARIANCE_LIMITS
    if variance is not None and not least <= variance <= greatest:
        raise InputError(
            f"--population-variance must be from {least} to {greatest} squared logits."
        )


@dataclass(frozen=True, eq=False)
class Plan:
    """population: each person's, unless there is only one. anchored: their measures, or NaN."""

    method: str
    bias_correction: bool
    group_field: str | None
    population: Ints | None
    population_names: list[str]
    anchored: Floats | None
    notes: list[str]
    predictors: Predictors | None


def make_plan(data: Responses, matrix: ScoreMatrix, settings: Settings) -> Plan:
    answering = matrix.lengths > 0
    method, group, notes = settings.method, settings.group, []
    population, correct = None, settings.bias_correction
    names: list[str] = []
    if settings.assignment == "targeted" and method in (None, "mml") and group is None:
        population, names = _booklets(matrix, answering)
        group = None if names else next(filter(is_booklet_name, data.fields.columns), None)
        if names and settings.regress:
            raise data.error(
                "with --assignment targeted, --regress needs the basis of the targeting as --group."
            )
        if group or names:
            pooled = " The bank pools them, so `ogive score` gives other EAPs." * bool(names)
            notes.append(f"Items were targeted, so each booklet has its own population.{pooled}")
        elif method == "mml":
            raise data.error(
                "with --assignment targeted, MML needs a population for each booklet, and these "
                "data have no booklets. Name the basis of the targeting with --group, or leave out "
                "--method."
            )
        else:
            method = "jmle" if correct or settings.person_anchors else "cml"
            notes.append(
                f"Items were targeted person by person, so {METHOD_NAMES[method]} was used: it "
                "assumes no population."
            )
    elif settings.assignment == "adaptive" and method not in (None, "mml"):
        notes.append(
            f"When earlier answers chose the items, {METHOD_NAMES[method]} is biased. The "
            "default, MML, is not."
        )
    method = method or "mml"
    _refuse_foreign_options(settings, method)
    splits = list(settings.repairs.splits.values())
    if splits and method == "mml" and group is None and not names:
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
    return Plan(method, bool(correct), group, population, names, anchored, notes, predictors)


def _refuse_foreign_options(settings: Settings, method: str) -> None:
    needs: dict[str, tuple[Sequence[str], object]] = {
        "group": (["mml"], settings.group),
        "regress": (["mml"], settings.regress or None),
        "population-mean": (["mml"], settings.population_mean),
        "population-variance": (["mml"], settings.population_variance),
        "person-anchors": (["jmle"], settings.person_anchors),
        "bias-correction": (["jmle"], settings.bias_correction or None),
        "prox-constant": (["prox", "iterative-prox", "jmle"], settings.prox_constant),
        "anchors": (ITERATIVE, settings.anchors),
        "history": (ITERATIVE, settings.history or None),
    }
    for option, (needed, value) in needs.items():
        if value is not None and method not in needed:
            raise InputError(
                f"--{option} applies only to --method {' or '.join(needed)}, not to {method}."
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
            f"{name} has {present.sum():,} values; --group takes up to {MOST_POPULATIONS}."
        )
    renumbered = np.where(answering, (present.cumsum() - 1)[numbers], 0)
    return renumbered, [label for label, kept in zip(labels, present, strict=True) if kept]


def _person_anchors(data: Responses, anchors: Mapping[Any, float] | None) -> Floats | None:
    """By name, or by row."""
    if anchors is None:
        return None
    if all(isinstance(row, int) for row in anchors):
        return np.array([anchors.get(row, np.nan) for row in range(len(data))])
    persons = data.persons.astype("str")
    known = set(persons.tolist())
    unmatched = [name for name in anchors if name not in known]
    if unmatched:
        raise data.error(
            f"--person-anchors names persons who are not in the data: {listing(unmatched)}. The "
            f"data have {listing(persons[:3])}, ...; name their column with --id."
        )
    return np.array([anchors.get(name, np.nan) for name in persons])
