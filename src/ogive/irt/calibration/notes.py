"""Sentences on the items and categories that a calibration could not treat as usual."""

import numpy as np

from ogive.core.advice import option
from ogive.core.errors import counted, listing
from ogive.irt.calibration.item_tables import has_measure
from ogive.irt.design.problem import Problem
from ogive.irt.estimators.solution import Solution
from ogive.irt.estimators.steadying import PRIOR_SD
from ogive.numerics.arrays import Flags


def item_notes(problem: Problem, solution: Solution) -> list[str]:
    structure, data, matrix = problem.structure, problem.data, problem.matrix
    categories, measured = structure.categories, has_measure(problem, solution)

    def named(flags: Flags) -> str:
        return listing(data.items[i] for i in np.flatnonzero(flags))

    notes = []
    if (extreme := measured & ~categories.active).any():
        notes.append(
            f"Everyone who counts gave the same answer to {named(extreme)}. Such an item gets an "
            "extrapolated measure, and takes no part in the origin or in the persons' measures."
        )
    if not measured.all():
        notes.append(
            f"No measure, for want of responses that vary or lie at an end: {named(~measured)}."
        )

    lost: dict[bool, list[str]] = {True: [], False: []}
    lowest, highest = structure.codes
    incomplete = categories.active & (categories.used.sum(axis=0) <= highest - lowest)
    for i in np.flatnonzero(incomplete).tolist():
        seen = np.flatnonzero(matrix.code_counts[i]) + matrix.code_range[0]
        for code in sorted(
            set(range(lowest[i], highest[i] + 1)) - set(solution.model.item_steps(i)[0])
        ):
            lost[code in seen].append(f"{data.items[i]} category {code}")
    if lost[False]:
        notes.append(
            f"Nobody used {listing(lost[False])}, so there is no threshold to estimate. Scores "
            "keep their values."
        )
    if lost[True]:
        notes.append(
            f"The threshold of {listing(lost[True])} cannot be estimated: only persons with "
            "extreme scores or no weight used it."
        )
    if (short := np.asarray(solution.model.offsets) != 0).any():
        notes.append(
            f"An end of the scale has no threshold in {named(short)}. Such an item's measure is "
            "where the usual thresholds of its scale would give its score, and not the mean of its "
            "other steps."
        )
    scales = dict.fromkeys(
        scale
        for item, scale in zip(data.items, structure.scales.names, strict=True)
        if item not in data.own_scales
    )
    if problem.settings.scales is None and len(scales) > 1:
        notes.append(
            f"The items use different ranges of codes, so each range has its own rating scale: "
            f"{listing(scales)}. To force one scale, pass {option('categories')}."
        )
    if solution.steadied:
        notes.append(
            f"The slope of {listing(data.items[i] for i in solution.steadied)} ran away, as "
            "when a few persons happen to fall into perfect order. It was given a normal prior "
            f"about the test's median slope, with an SD of {PRIOR_SD:g}."
        )
    if problem.plan.predictors and problem.persons_set_unit:
        notes.append(
            "With slopes and a regression, the unit of the scale is the SD that the regression "
            "leaves, so the persons' whole SD is larger."
        )
    heads = problem.headcount if data.weights_are_counts else matrix.heads
    if silent := heads @ (matrix.lengths == 0):
        notes.append(f"{counted(silent, 'person')} gave no responses, and got no measure.")
    return notes
