"""Responses made ready for an estimator, with the refusals that hold for all of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, Note, option
from ogive.core.errors import InputError, counted, listing
from ogive.data.pooled import PooledMatrix
from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.design.anchors import ItemAnchor
from ogive.irt.design.assignment import Imbalance, ability_related_assignment
from ogive.irt.design.connectivity import Subset, describe, find_subsets
from ogive.irt.design.everyone import Everyone
from ogive.irt.design.item_models import models_of_items
from ogive.irt.design.limits import refuse_long_test
from ogive.irt.design.parameters import Parameters, StepIndex, item_parameters
from ogive.irt.design.plan import Plan, make_plan
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.design.settings import Settings
from ogive.irt.design.structure import Structure, assign_scales, find_structure
from ogive.irt.estimators.curvature import MOST_DENSE_TERMS
from ogive.irt.models.categories import tails
from ogive.irt.models.table import MODELS, categories_under, shapes_under, shared_curves
from ogive.numerics.arrays import Flags, Floats, Ints, totals


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """Responses and parameters, laid out for an estimator.

    matrix: the responses that calibrate, in the user's codes.
    weights: (persons,) they average 1, unless they are counts.
    item_models: each item's name in `MODELS`.
    anchors: by item position. parameters: those behind the steps.
    centre: about where the persons lie. everyone: if these persons are a sample of a stream.
    """

    data: Responses
    matrix: ScoreMatrix
    settings: Settings
    plan: Plan
    weights: Floats | None
    anchors: dict[int, ItemAnchor]
    unused_anchors: list[str]
    item_models: tuple[str, ...]
    structure: Structure
    index: StepIndex
    parameters: Parameters
    centre: float
    notes: list[str]
    everyone: Everyone | None = None

    def group_scores(self, matrix: ScoreMatrix) -> ScoreGroups:
        """Group these responses, keeping apart persons with different priors or anchors."""
        plan, categories = self.plan, self.structure.categories
        labels = plan.population if plan.anchored is None else pd.factorize(plan.anchored)[0] + 1
        if plan.predictors:
            rows = pd.DataFrame(plan.predictors.standard).assign(
                population=0 if labels is None else labels
            )
            labels = pd.factorize(pd.util.hash_pandas_object(rows, index=False).to_numpy())[0]
        return ScoreGroups(categories.recode(matrix), categories, self.weights, labels)

    @cached_property
    def groups(self) -> ScoreGroups:
        return self.group_scores(self.matrix)

    def populations_at(self, rows: Ints) -> Ints:
        population = self.plan.population
        return np.zeros(len(rows), np.intp) if population is None else population[rows]

    def populations_of(self, groups: ScoreGroups) -> Ints:
        return self.populations_at(groups.member)

    def anchors_of(self, groups: ScoreGroups) -> Floats:
        anchored = self.plan.anchored
        return np.full(len(groups), np.nan) if anchored is None else anchored[groups.member]

    @cached_property
    def placed_groups(self) -> Flags:
        """Those of `groups` with a finite measure of their own: not extreme, or else anchored."""
        return np.asarray(~self.groups.extreme | ~np.isnan(self.anchors_of(self.groups)))

    @cached_property
    def observed(self) -> Floats:
        """(steps,) the weight of the responses that passed each step."""
        return self.index.flatten(tails(self.structure.counts))

    @cached_property
    def anchored_steps(self) -> Flags:
        return np.asarray(np.diff(self.parameters.design.indptr) == 0)

    @cached_property
    def anchored_items(self) -> Flags:
        """Items with an anchor that says where they lie."""
        anchored = np.zeros(len(self.data.items), bool)
        anchored[[i for i, anchor in self.anchors.items() if anchor.fixes_location]] = True
        return anchored & self.structure.categories.active

    @cached_property
    def origin(self) -> str:
        """What sets the zero of the scale."""
        settings = self.settings
        persons = not np.isnan(self.anchors_of(self.groups)).all()
        if not (self.anchored_items.any() or persons or settings.population_mean is not None):
            return settings.origin or ("persons" if self.index.curves.has_free_slopes else "items")
        if settings.origin:
            raise InputError(
                f"{option('origin')} does not apply: the anchors set the origin. Leave it out."
            )
        return "anchors"

    @property
    def fixed_variance(self) -> float | None:
        """The variance of the first population, if it is not estimated."""
        if self.settings.population_variance is None and self.persons_set_unit:
            return 1.0
        return self.settings.population_variance

    @cached_property
    def persons_set_unit(self) -> bool:
        """Whether every slope is free. An anchor or a Rasch item would set the unit instead."""
        active = self.structure.categories.active
        models = {self.item_models[i] for i in np.flatnonzero(active).tolist()}
        all_free = all(MODELS[name].curves.has_free_slopes for name in models)
        return all_free and not self.anchored_items.any()

    @cached_property
    def item_parameters(self) -> Parameters:
        """`parameters`, and then those of the items' shapes."""
        index = self.index
        if not (index.has_shape.any() and self.anchors):
            return index.with_shapes(self.parameters)
        shapes = np.full(index.has_shape.shape, np.nan)
        for i, anchor in self.anchors.items():
            if anchor.shapes:
                shapes[:, i] = anchor.shapes
        steps = np.zeros(index.categories.has_step.shape)
        working = index.curves(index.categories, steps, shapes=shapes).working
        return index.with_shapes(self.parameters, working[len(steps) :])

    @cached_property
    def headcount(self) -> Floats:
        """How many sampled persons each row stands for."""
        weights = self.groups.person_weights
        return weights if self.data.weights_are_counts else np.sign(weights) * self.matrix.heads

    @cached_property
    def group_sizes(self) -> Floats:
        """The headcount of each of `groups`."""
        return totals(self.groups.of_person + 1, self.headcount, len(self.groups) + 1)[1:]

    def zero(self, mean_item: float, persons: Floats, weights: Floats) -> float:
        """Where the origin lies among measures that have not been moved to it."""
        means = {
            "anchors": 0.0,
            "items": mean_item,
            "persons": float(weights @ persons / weights.sum()),
        }
        return means[self.origin]

    @property
    def n_identified(self) -> int:
        """The item parameters that the data decide, where no population sets the origin."""
        return len(self.parameters.start) - (self.origin != "anchors")

    def with_origin(self, parameters: Parameters) -> Parameters:
        """With no population or anchors to hold the scale in place, a well-measured step does.

        Without the full curvature, one step holding thousands would only slow the search.
        """
        if self.origin == "anchors" or len(parameters.varying) > MOST_DENSE_TERMS:
            return parameters
        failed = self.structure.counts.sum(axis=0)[self.index.item] - self.observed
        return parameters.with_origin_at(int(np.minimum(self.observed, failed).argmax()))

    @cached_property
    def _unlinked(self) -> list[Subset]:
        return self.subsets(by_threshold=False) or self.subsets(by_threshold=True)

    def require_one_scale(self) -> None:
        if subsets := self._unlinked:
            name = self.plan.estimation.title
            raise self.data.error(
                f"{name} has no solution: the responses fall into {len(subsets)} subsets that "
                f"share no items, or are perfectly ordered ({describe(subsets)}). Add common "
                f"items or anchors, calibrate them separately, or use {Fix(method='mml')}, which "
                "assumes one population.",
                [item for subset in subsets for item in subset.items],
                fixes=[Fix(method="mml")],
            )

    @cached_property
    def item_totals(self) -> tuple[Floats, Floats]:
        """How many persons answered each item, and the sum of their codes."""
        if self.everyone:
            return self.everyone.item_totals
        lowest, highest = self.matrix.code_range
        counts = self.data.count_persons(self.matrix, (lowest, highest))
        return counts.sum(axis=1), counts @ np.arange(lowest, highest + 1)

    @cached_property
    def design_effect(self) -> float:
        if self.everyone:
            return self.everyone.design_effect
        return self.data.design_effect(self.matrix)

    @cached_property
    def population_sizes(self) -> Floats:
        """The weight of each population."""
        if self.everyone:
            return self.everyone.population_sizes
        return totals(self.populations_of(self.groups), self.groups.weight)

    def assignment_spread(self) -> float | None:
        """How much abler some items' respondents are than others', if no rotation explains it."""
        found = self.imbalance
        return None if found is None or found.may_be_position else found.spread

    @cached_property
    def imbalance(self) -> Imbalance | None:
        groups, top = self.groups, self.structure.categories.top
        # Populations that are the booklets themselves would leave nothing to compare.
        labels = self.populations_of(groups) * (self.plan.group_field is not None)
        return ability_related_assignment(groups, labels, top, self.headcount, self.data)

    def subsets(self, by_threshold: bool) -> list[Subset]:
        """The parts of the data that only an assumed population could tie together."""
        groups, index = self.groups, self.index
        anchored = ~np.isnan(self.anchors_of(groups))
        nodes = index.thresholds(self.structure.scales.of_item) if by_threshold else index.item
        fixed = self.anchored_items[index.item]
        if by_threshold:
            fixed = self.anchored_steps | np.isin(
                index.item, [i for i, a in self.anchors.items() if a.taus]
            )
        return find_subsets(
            groups,
            self.placed_groups,
            index,
            node_of_step=nodes,
            names=self.data.items,
            anchored_steps=fixed,
            anchored_groups=anchored,
        )


def prepare(data: Responses, matrix: ScoreMatrix, settings: Settings) -> Problem:
    answering = matrix.lengths > 0
    weights = data.case_weights(matrix)
    taking_part = answering if weights is None else answering & (weights > 0)
    if (taking_part.sum() if weights is None else weights[answering].sum()) < 2 - 1e-9:
        raise data.error(
            f"only {counted(taking_part.sum(), 'person')} answered. Calibration needs a sample; to "
            "measure a few persons on known items, use `ogive score`."
        )
    if (
        matrix.lengths.max() == 1
        and settings.population_variance is None
        and not settings.person_anchors
    ):
        raise data.error(
            "nobody answered more than one item. The table needs a row for each person and a "
            "column for each item. More items per person are needed; or, for a row for each "
            f"response, {Fix(long=True)}."
        )
    plan, model = make_plan(data, matrix, settings), MODELS[settings.model]
    anchors: dict[int, ItemAnchor] = {}
    unused: list[str] = []
    notes = list(plan.notes)
    if settings.anchors is not None:
        codes = [
            set((np.flatnonzero(row) + matrix.code_range[0]).tolist()) for row in matrix.code_counts
        ]
        anchors, unused, remarks = settings.anchors.match(data.items, codes)
        notes += remarks
        if unused and not settings.anchors.is_bank:
            notes.append(f"{counted(len(unused), 'anchor')} had no data: {listing(unused)}.")
    scales = assign_scales(data, model, settings.scales)
    removable = None
    if not plan.estimation.assumes_population:
        removable = np.ones(len(data), bool) if plan.anchored is None else np.isnan(plan.anchored)
    structure = find_structure(
        data, matrix, weights=weights, scales=scales, anchors=anchors, removable_persons=removable
    )
    refuse_long_test(data, matrix, structure.categories)
    item_models, remarks = models_of_items(data, settings, structure.categories, anchors)
    notes += remarks
    # The general path serves even where every item was named as a Rasch one.
    curves = shared_curves([settings.model, *item_models])
    categories = curves.keyed(categories_under(item_models, structure.categories))
    structure = replace(structure, categories=categories)
    index = StepIndex.of(categories, curves, shapes_under(item_models, curves))
    centre = settings.population_mean or 0.0
    if plan.anchored is not None:
        centre = float(np.nanmean(plan.anchored))
    parameters, centre = item_parameters(structure, index, anchors, data.items, centre)
    problem = Problem(
        data=data,
        matrix=matrix,
        settings=settings,
        plan=plan,
        weights=weights,
        anchors=anchors,
        unused_anchors=unused,
        item_models=item_models,
        structure=structure,
        index=index,
        parameters=parameters,
        centre=centre,
        notes=notes,
    )
    # A population for each group is right only if the groups account for the targeting.
    by_group = settings.assignment == "targeted" and plan.group_field is not None
    # Pooled rows cannot show it, and their sample has been checked.
    unchecked = not isinstance(matrix, PooledMatrix) and not problem.anchored_steps.all()
    if (settings.assignment is None or by_group) and unchecked:
        _refuse_related_assignment(problem)
        if problem.imbalance:
            fix = Fix(assignment="targeted")
            text = (
                "The booklets' takers differ a little on their common items, which was put down to "
                "the items' positions. If the booklets went to different grades or levels, pass "
                f"{fix}, with that field as {option('group')} if there is one."
            )
            notes.append(Note(text, fix))
    elif unchecked and plan.group_field is None and len(plan.population_names) > 1:
        notes += _doubts_on_targeting(problem)
    return problem


def _doubts_on_targeting(problem: Problem) -> list[str]:
    if problem.subsets(by_threshold=False) or problem.assignment_spread() is not None:
        return []
    fix = Fix(assignment="random")
    text = (
        "The booklets' takers differ no more than chance and the items' positions can explain. If "
        f"the booklets were rotated, pass {fix} instead: with a population for each, "
        "those small differences add up and move the items."
    )
    return [Note(text, fix)]


def _refuse_related_assignment(problem: Problem) -> None:
    data, spread = problem.data, problem.assignment_spread()
    if spread is not None and problem.settings.assignment:
        raise data.error(
            f"even within each {problem.plan.group_field}, abler persons were given other items, "
            f"so a population for each would bias the items. Leave out {option('group')}, name "
            f"the basis of the targeting with it, or pass {Fix(method='cml')}.",
            fixes=[Fix(method="cml", group=None)],
        )
    if spread is not None:
        raise data.error(
            f"abler persons were given other items than the rest (the items' respondents differ in "
            f"mean ability by {spread:.2f} SD). The right estimator depends on why, and the data "
            f"cannot tell. Pass {Fix(assignment='adaptive')} if earlier answers chose the items, "
            f"{Fix(assignment='targeted')} if outside knowledge did (a grade, a cohort, a "
            f"teacher's choice), or {Fix(assignment='random')} if booklets were rotated or drawn "
            "by lot.",
            fixes=[Fix(assignment=why) for why in ("adaptive", "targeted", "random")],
        )
