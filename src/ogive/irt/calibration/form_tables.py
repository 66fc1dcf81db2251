"""The tables of each form: its items, its measure for every raw score, and its information."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ogive.irt.bank import as_populations
from ogive.irt.calibration.item_tables import pooled_population
from ogive.irt.calibration.reported_persons import measures_with
from ogive.irt.design.forms import Form
from ogive.irt.design.problem import Problem
from ogive.irt.estimators.solution import Solution
from ogive.irt.population.normal import Populations, Priors
from ogive.irt.scoring.person_table import measure_columns
from ogive.irt.scoring.score_table import (
    information_table,
    scale_grid,
    summed_score_means,
    whole_test_groups,
)
from ogive.numerics.arrays import Ints, ratio


def whole_test(problem: Problem) -> Form:
    """Every item, whether or not anyone had them all."""
    return Form("all items", np.flatnonzero(problem.matrix.answered_items), 0, None)


def stacked(forms: Sequence[Form], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The forms' tables under one another. Where there are several, `form` comes first."""
    if len(tables) == 1:
        return tables[0]
    table = pd.concat(tables, ignore_index=True)
    names = np.repeat([form.name for form in forms], [len(of_form) for of_form in tables])
    table.insert(0, "form", names)
    return table


def form_items(problem: Problem, form: Form) -> pd.DataFrame:
    names = [problem.data.items[i] for i in form.items.tolist()]
    return pd.DataFrame({"position": np.arange(1, len(names) + 1), "item": names})


def form_scores(problem: Problem, solution: Solution, form: Form, estimator: str) -> pd.DataFrame:
    """Where the raw score is not sufficient, only the EAP follows from it."""
    model, populations, label = solution.model, solution.populations, form.population
    if label is None:
        populations, label = as_populations([pooled_population(problem, solution)]), 0
    if model.is_rasch:
        groups = whole_test_groups(model, form.items)
        priors = Priors(populations, np.full(len(groups), label))
        raw: Ints = groups.raw.astype(np.int64)
        measures, _ = measures_with(estimator, solution, groups, priors)
    else:
        prior = Populations(populations.means[[label]], populations.as_priors().sds[[label]])
        raw, means = summed_score_means(model, form.items, prior, solution.scale_error)
        estimator, measures = "eap", {"eap": means}
    raw_scores = raw + _base_score(problem, form.items)
    columns = measure_columns(measures, estimator, problem.settings.units)
    return pd.DataFrame({"raw_score": raw_scores, **columns})


def form_information(problem: Problem, solution: Solution, form: Form) -> pd.DataFrame:
    """On the same measures for every form."""
    population = pooled_population(problem, solution)
    return information_table(
        solution.model.take(form.items),
        population,
        problem.settings.units,
        _base_score(problem, form.items),
        scale_grid(solution.model, as_populations([population])),
    )


def _base_score(problem: Problem, items: Ints) -> int:
    """The raw score, in the user's codes, of someone lowest on each of the items that measure."""
    categories, extreme = problem.structure.categories, problem.structure.extreme
    responses, raw = problem.item_totals
    # An item that is neither active nor extreme got one answer, in the middle of its scale.
    codes = np.where(
        categories.active | (extreme != 0),
        categories.lowest + categories.top * (extreme > 0),
        np.nan_to_num(ratio(raw, responses)).round(),
    )
    return int(codes[items].sum())
