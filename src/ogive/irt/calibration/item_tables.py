"""A solution as tables of items, steps and populations, and as a bank."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ogive.data.repairs import Repairs
from ogive.data.scoring.blanks import BlankRules
from ogive.data.scoring_rules import ScoringRules
from ogive.irt.bank import Bank, BankItem, Population, Units
from ogive.irt.design.problem import Problem
from ogive.irt.estimators.solution import Solution
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.table import MODELS
from ogive.irt.scoring.fit_statistics import displacements
from ogive.irt.scoring.roots import TINY, find_roots
from ogive.numerics.arrays import Flags, Floats, Ints, ratio

# Of a threshold's log odds, where one side's chance has underflowed.
_LEAST_SLOPE = 1e-3


def has_measure(problem: Problem, solution: Solution) -> Flags:
    structure = problem.structure
    placed = (structure.extreme != 0) & np.isfinite(solution.errors.measures)
    return np.asarray(structure.categories.active | placed)


def valid_codes(problem: Problem, solution: Solution) -> Ints:
    """(2, items): the lowest and highest code that was seen, modelled or declared."""
    data, (lowest, highest) = problem.data, problem.structure.codes
    if data.categories is None:
        codes = problem.structure.codes.copy()
        # The next sample may well use the end of the scale that this one did not.
        for i in np.flatnonzero(solution.model.offsets).tolist():
            low, high = data.ranges[data.items[i]]
            codes[:, i] = min(low, lowest[i]), max(high, highest[i])
        return codes
    declared = np.array(
        [np.minimum(lowest, data.categories[0]), np.maximum(highest, data.categories[1])]
    )
    return np.where(
        [name in data.own_scales for name in data.items], problem.structure.codes, declared
    ).astype(int)


def coding_columns(
    items: Sequence[str], units: Units, pivots: Mapping[str, int], repairs: Repairs
) -> dict[str, Any]:
    """What a table with these rows must say to be read back rightly, where any of it applies."""
    columns: dict[str, Any] = {}
    if units != Units():
        columns |= {"scale_mean": float(units.mean), "scale_unit": float(units.unit)}
    if any(name in pivots for name in items):
        columns["reversed_from"] = pd.array([pivots.get(name) for name in items], "Int64")
    repaired = (
        dict.fromkeys(repairs.collapsed, "collapsed")
        | dict.fromkeys(repairs.testlets, "testlet")
        | {name: "split" for item, split in repairs.splits.items() for name in split.names(item)}
    )
    if any(name in repaired for name in items):
        columns["repair"] = [repaired.get(name, "") for name in items]
    return columns


def code_ranges(items: Sequence[str], codes: Mapping[str, Sequence[int]]) -> dict[str, list[str]]:
    """The column `codes`, unless every item is scored 0 or 1."""
    if all(lowest >= 0 and highest <= 1 for lowest, highest in codes.values()):
        return {}
    return {"codes": ["{}..{}".format(*codes[name]) if name in codes else "" for name in items]}


def _coding(problem: Problem, items: Sequence[str]) -> dict[str, Any]:
    settings = problem.settings
    return coding_columns(items, settings.units, problem.data.reversed, settings.repairs)


def item_table(problem: Problem, solution: Solution, correlations: Floats) -> pd.DataFrame:
    structure, units, fit = problem.structure, problem.settings.units, solution.fit
    responses, raw = problem.item_totals
    measured, anchored = has_measure(problem, solution), problem.anchored_items
    status = np.select(
        [responses == 0, ~measured, anchored, structure.extreme < 0, structure.extreme > 0],
        ["no responses", "not estimable", "anchored", "minimum score", "maximum score"],
        "estimated",
    ).astype(object)
    status[list(solution.steadied)] = "steadied"
    # As in Winsteps, an anchored item shows the error that its estimate would have.
    errors = solution.errors.measures
    errors = np.where(anchored & np.isnan(errors), np.sqrt(ratio(1, fit.sums.information)), errors)
    names, ends = problem.data.items, valid_codes(problem, solution).T.tolist()
    codes = {names[i]: ends[i] for i in np.flatnonzero(measured).tolist()}
    return pd.DataFrame(
        {
            "item": names,
            "measure": np.where(measured, units.measure(solution.model.locations), np.nan),
            "se": units.error(errors),
            **_shape_columns(problem, solution),
            **fit.sums.columns(problem.design_effect),
            "point_measure": correlations,
            "responses": responses.astype(np.int64),
            "raw_score": raw.astype(np.int64),
            "mean_score": ratio(raw, responses),
            "displacement": units.unit
            * displacements(solution.fit_model, solution.points, anchored),
            "scale": [name or "" for name in structure.scales.names],
            "status": status.tolist(),
            **(
                {"label": [labels.get(name, "") for name in problem.data.items]}
                if (labels := problem.data.labels)
                else {}
            ),
            **code_ranges(names, codes),
            **_coding(problem, names),
        }
    )


def _shape_columns(problem: Problem, solution: Solution) -> dict[str, Any]:
    """Each shape parameter and its error, as the model has them whatever the reported units."""
    model = solution.model
    columns: dict[str, Any] = {}
    for n, shape in enumerate(model.shape_parameters):
        columns[shape.name] = np.where(model.categories.active, model.shapes[n], np.nan)
        columns[f"{shape.name}_se"] = solution.errors.shapes[n]
    if model.has_free_slopes:
        columns["model"] = problem.item_models
    return columns


def step_table(problem: Problem, solution: Solution) -> pd.DataFrame:
    """A row for each code of an item but its lowest: those modelled, and any declared."""
    model, units = solution.model, problem.settings.units
    categories, is_declared = model.categories, problem.data.categories is not None
    lowest, highest = valid_codes(problem, solution) if is_declared else problem.structure.codes
    sizes = (highest - lowest) * has_measure(problem, solution)
    item = np.repeat(np.arange(len(sizes)), sizes)
    code = lowest[item] + 1 + np.arange(len(item)) - np.repeat(sizes.cumsum() - sizes, sizes)
    score = code - categories.lowest[item]
    inside = (score >= 1) & (score <= categories.top[item])
    row = (score - 1).clip(0, len(model.steps) - 1)
    estimable = inside & categories.used[row + 1, item]

    def pick(by_step: Floats) -> Floats:
        return np.where(estimable, by_step[row, item], np.nan)

    difficulty = pick(model.steps)
    thurstone = np.full(len(item), np.nan)
    thurstone[estimable] = _thurstone_thresholds(model, item[estimable], row[estimable])
    fixed = problem.index.unflatten(problem.anchored_steps.astype(float))[row, item] > 0
    status = np.select(
        [~estimable, ~categories.active[item], fixed, ~categories.used[row, item]],
        ["not estimable", "extrapolated", "anchored", "spans an unused category"],
        "estimated",
    )
    names = np.array(problem.data.items)[item]
    return pd.DataFrame(
        {
            "item": names,
            "step": code,
            "difficulty": units.measure(difficulty),
            "tau": units.unit * (difficulty - model.locations[item]) + 0.0,
            "se": units.error(pick(solution.errors.steps)),
            "tau_se": units.error(pick(solution.errors.taus)),
            "thurstone": units.measure(thurstone),
            **_step_shapes(problem, solution, item),
            "status": status,
            **_step_labels(problem, item, code),
            **_coding(problem, names.tolist()),
        }
    )


def _step_shapes(problem: Problem, solution: Solution, item: Ints) -> dict[str, Any]:
    """Each step's slope, guess and model. Without them it would be read back as a Rasch step."""
    columns = _shape_columns(problem, solution)
    return {name: np.asarray(v)[item] for name, v in columns.items() if not name.endswith("_se")}


def _step_labels(problem: Problem, item: Ints, code: Ints) -> dict[str, list[str]]:
    """Of the category that each step leads into, unless a repair has changed the codes."""
    data, collapsed = problem.data, problem.settings.repairs.collapsed
    if not data.category_labels:
        return {}
    known = [{} if name in collapsed else data.category_labels.get(name, {}) for name in data.items]
    return {
        "label": [
            known[i].get(into, "") for i, into in zip(item.tolist(), code.tolist(), strict=True)
        ]
    }


def _thurstone_thresholds(model: ItemModel, item: Ints, row: Ints) -> Floats:
    """Where a score above `row` has probability one half."""
    above = np.arange(len(model.categories.used))[:, None] > row

    def newton_step(measures: Floats, unsolved: Flags) -> Floats:
        chances = model.chances(item[unsolved], measures)
        rises = chances * model.derivatives(item[unsolved], measures)[0]
        sides = np.array([above[:, unsolved], ~above[:, unsolved]])
        upper, lower = np.maximum((chances * sides).sum(axis=1), TINY)
        upper_rise, lower_rise = (rises * sides).sum(axis=1)
        slope = upper_rise / upper - lower_rise / lower
        step: Floats = np.log(lower / upper) / np.maximum(slope, _LEAST_SLOPE)
        return step

    return find_roots(newton_step, model.steps[row, item])


def pooled_population(problem: Problem, solution: Solution) -> Population:
    """The mean and variance of all the populations together."""
    sizes, populations = problem.population_sizes, solution.populations
    mean = np.average(populations.means, weights=sizes)
    variance, as_prior = (
        float(np.average(spread.sds**2 + (spread.means - mean) ** 2, weights=sizes))
        for spread in (populations, populations.as_priors())
    )
    return _population(float(mean), variance, as_prior)


def _population(
    mean: float, variance: float, as_prior: float, group: str | None = None
) -> Population:
    return Population(mean, variance, group, None if as_prior == variance else as_prior)


def population_table(problem: Problem, solution: Solution) -> pd.DataFrame:
    populations, errors, units = solution.populations, solution.errors, problem.settings.units
    variances = units.error(populations.sds) ** 2
    return pd.DataFrame(
        {
            "group": problem.plan.population_names or ["all"],
            "persons": problem.population_sizes,
            "mean": units.measure(populations.means),
            "mean_se": units.error(errors.means),
            "variance": variances,
            "variance_se": 2 * variances * errors.log_sds,
            "sd": np.sqrt(variances),
        }
    )


def make_bank(problem: Problem, solution: Solution, blank_rules: BlankRules | None) -> Bank:
    data, structure, plan, populations = (
        problem.data,
        problem.structure,
        problem.plan,
        solution.populations,
    )
    items, codes = [], list(zip(*valid_codes(problem, solution).tolist(), strict=True))
    offsets = np.broadcast_to(solution.model.offsets, len(data.items)).tolist()
    for i in np.flatnonzero(has_measure(problem, solution)).tolist():
        name, error = data.items[i], float(solution.errors.measures[i])
        anchor, se = problem.anchors.get(i), error if error > 0 else None
        item = BankItem(
            name,
            *solution.model.item_steps(i),
            codes=codes[i],
            se=anchor.se if anchor and anchor.fixes_location else se,
            scale=structure.scales.names[i],
            extrapolated=not structure.categories.active[i],
            offset=offsets[i],
        )
        if not MODELS[model := problem.item_models[i]].curves.is_rasch:
            item = replace(item, model=model, shapes=tuple(solution.model.shapes[:, i].tolist()))
        if MODELS[model].has("slope"):
            share = float(solution.errors.shapes[0, i] / abs(item.slope))
            estimated = share if share > 0 else None
            item = replace(item, slope_error=anchor.slope_error if anchor else estimated)
        items.append(item)
    groups = zip(
        populations.means.tolist(),
        (populations.sds**2).tolist(),
        (populations.as_priors().sds ** 2).tolist(),
        plan.population_names,
        strict=False,
    )
    return Bank(
        tuple(items),
        population=pooled_population(problem, solution),
        group_field=plan.group_field,
        groups=tuple(_population(*group) for group in groups) if plan.group_field else (),
        units=problem.settings.units,
        rules=ScoringRules(
            reversed=dict(data.reversed), blanks=blank_rules, repairs=problem.settings.repairs
        ),
        method=plan.method,
        persons=float(problem.population_sizes.sum()),
        regression=solution.regression.regression if solution.regression else None,
        scale_error=solution.scale_error,
    )
