"""The forms that persons sat. A raw score means a measure only on one set of items.

A form is a booklet, or what one group answered once items are split. Someone who skipped an item
sat the same form as the rest, with a blank. An adaptive test has no forms.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ogive.data.choosing.roles import is_booklet_name
from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.data.scoring.blanks import in_booklet
from ogive.irt.design.problem import Problem
from ogive.numerics.arrays import Floats, Ints, totals

MOST_FORMS = 500
_LEAST_PER_BOOKLET = 5
# The forms that were found must hold the responses of this share of the persons.
_LEAST_COVERED = 0.9
# Failing that, persons who answered this share of the items sat one form and left blanks.
_LEAST_FILLED = 0.75
# A part of a form is a short form, and not a habit of skipping, from these counts and shares.
_SHORT_FORM_PERSONS = 10
_SHORT_FORM_SHARE = 0.05
_SHORT_FORM_RATIO = 0.1


@dataclass(frozen=True, eq=False)
class Form:
    """One set of items that persons sat.

    items: their positions, rising.
    complete: how many persons answered exactly these.
    population: the one that all its persons belong to, or None.
    """

    name: str
    items: Ints
    complete: float
    population: int | None


def form_fields(problem: Problem) -> list[str]:
    """The person fields that say who sat which form."""
    data, splits = problem.data, problem.settings.repairs.splits.values()
    named = [_booklet_field(data), *(data.find_field(split.field) for split in splits)]
    return list(dict.fromkeys(filter(None, named)))


def _booklet_field(data: Responses) -> str | None:
    declared = data.find_field(data.blank_rules.booklet_field) if data.blank_rules else None
    return declared or next(filter(is_booklet_name, data.fields.columns), None)


def find_forms(problem: Problem, matrix: ScoreMatrix, by_population: bool) -> list[Form]:
    """The forms behind these responses; none if nearly everyone had items of their own.

    by_population: keep the populations apart even on the same items, as their EAPs differ.
    """
    if problem.settings.assignment == "adaptive" and not matrix.is_complete:
        return []
    data = problem.data
    heads = data.weights if data.weights is not None and data.weights_are_counts else matrix.heads
    forms: dict[tuple[bytes, int | None], list[Form]] = {}
    for name, rows in _strata(problem, matrix, heads, by_population):
        populations = np.unique(problem.populations_at(rows))
        population = int(populations[0]) if len(populations) == 1 else None
        found = _item_sets(matrix, rows, heads[rows])
        for number, (items, complete) in enumerate(found, 1):
            parts = [name] if name else []
            if len(found) > 1 or not name:
                parts.append(f"form {number}")
            form = Form(", ".join(parts), items, complete, population)
            forms.setdefault((items.tobytes(), population if by_population else None), []).append(
                form
            )
        if len(forms) > MOST_FORMS:
            return []
    return [_merged(alike) for alike in forms.values()]


def _merged(alike: list[Form]) -> Form:
    populations = {form.population for form in alike}
    return replace(
        alike[0],
        name="; ".join(form.name for form in alike),
        complete=sum(form.complete for form in alike),
        population=populations.pop() if len(populations) == 1 else None,
    )


def _strata(
    problem: Problem, matrix: ScoreMatrix, heads: Floats, by_population: bool
) -> Iterator[tuple[str, Ints]]:
    """The name and the rows of each set of persons who agree on the fields that decide a form."""
    data, plan = problem.data, problem.plan
    rows = np.flatnonzero((matrix.lengths > 0) & (heads > 0))
    classes: dict[str, tuple[Ints, list[str]]] = {}
    for field in [] if matrix.is_complete else form_fields(problem):
        numbers, labels = data.classes(field)
        sizes = totals(numbers[rows] + 1, heads[rows])
        # A field that is only named like a booklet must also have the classes of one.
        is_sparse = np.median(sizes[sizes > 0]) < _LEAST_PER_BOOKLET or len(labels) > MOST_FORMS
        if field != _booklet_field(data) or not is_sparse:
            classes[field] = numbers, [f"{field}={label}" for label in [*labels, ""]]
    if by_population and plan.population is not None and plan.group_field:
        names = [f"{plan.group_field}={name}" for name in plan.population_names]
        classes[plan.group_field] = plan.population, names
    if not classes:
        yield "", rows
        return
    keys = [numbers[rows] for numbers, _ in classes.values()]
    for _, stratum in pd.Series(rows).groupby(keys):
        first = stratum.iloc[0]
        name = ", ".join(labels[numbers[first]] for numbers, labels in classes.values())
        yield name, stratum.to_numpy()


def _item_sets(matrix: ScoreMatrix, rows: Ints, heads: Floats) -> list[tuple[Ints, float]]:
    """The forms among these rows, each with how many persons answered all of it and no more."""
    _, first, numbers, _ = np.unique_all(matrix.forms[rows])
    counts, sets = totals(numbers, heads), matrix.take(rows[first])
    takes = sets.as_sparse(np.ones(len(sets.items)))
    answers = counts @ takes
    # One person's set is a form only if it has every item; otherwise it may be any blanks.
    shared = np.flatnonzero((counts > 1) | (sets.lengths == np.count_nonzero(answers)))
    commonest = shared[np.argsort(-counts[shared], kind="stable")[: MOST_FORMS + 1]]
    # For each set, the most persons on a form that holds it, and its fewest blanks on one.
    holder, blanks = np.zeros(len(counts)), np.full(len(counts), np.inf)
    found = []
    for n in commonest[np.argsort(-sets.lengths[commonest], kind="stable")].tolist():
        if holder[n] and not (blanks[n] > 1 and _is_short_form(counts[n], holder[n], counts.sum())):
            continue
        items = sets.items[sets.starts[n] : sets.starts[n + 1]]
        found.append((items, float(counts[n])))
        held = takes @ np.bincount(items, minlength=matrix.n_items) == sets.lengths
        holder[held] = np.maximum(holder[held], counts[n])
        blanks[held] = np.minimum(blanks[held], len(items) - sets.lengths[held])
    if counts @ (holder > 0) >= _LEAST_COVERED * counts.sum():
        return sorted(found, key=lambda form: form[0].tolist())
    usual = np.flatnonzero(in_booklet(answers, counts.sum())).astype(sets.items.dtype)
    if len(usual) and answers[usual].mean() >= _LEAST_FILLED * counts.sum():
        is_exact = (takes[:, usual].sum(axis=1) == len(usual)) & (sets.lengths == len(usual))
        return [(usual, float(counts @ is_exact))]
    return []


def _is_short_form(persons: float, on_longer_form: float, everyone: float) -> bool:
    is_common = persons >= _SHORT_FORM_SHARE * everyone or persons > 2 * on_longer_form
    return is_common and persons >= max(_SHORT_FORM_PERSONS, _SHORT_FORM_RATIO * on_longer_form)
