"""Everyone's response patterns, kept with the workers, for a model with slopes."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Term
from ogive.irt.design.everyone import Everyone
from ogive.irt.design.problem import Problem
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.mml_pieces import pattern_pieces
from ogive.irt.estimators.mml_sums import Sample
from ogive.irt.models.categories import Categories
from ogive.irt.population.terms import term_values
from ogive.numerics.arrays import Floats, Ints, add_up, totals
from ogive.numerics.workers import Workers


class Totals(NamedTuple):
    """What a chunk adds to everyone's totals.

    by_code: (items, codes) persons. weight_sums: as `Responses.weight_sums` gives them.
    by_population: (1 + predictors, populations) the weight, then the weighted sum of each.
    """

    by_code: Floats
    weight_sums: Floats
    by_population: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Packer:
    """What a worker must know of a problem, to pack a chunk's patterns."""

    categories: Categories
    code_range: tuple[int, int]
    group_field: str | None
    population_names: Sequence[str]
    terms: Sequence[Term]
    free_terms: list[int]

    @classmethod
    def of(cls, problem: Problem) -> Packer:
        plan = problem.plan
        return cls(
            categories=problem.structure.categories,
            code_range=problem.matrix.code_range,
            group_field=plan.group_field,
            population_names=plan.population_names,
            terms=plan.predictors.terms if plan.predictors else [],
            free_terms=plan.predictors.free.tolist() if plan.predictors else [],
        )

    def __call__(self, chunk: Responses, matrix: ScoreMatrix) -> tuple[Sample, Totals]:
        """The patterns, with weights and predictors as they were read."""
        labels, count = self._populations(chunk), max(len(self.population_names), 1)
        values = term_values(chunk, self.terms)[:, self.free_terms]
        # A blank that the sample did not have counts as the mean, like any rare blank.
        centres = [self.terms[n].centre for n in self.free_terms]
        values = np.where(np.isnan(values), centres, values)
        # Persons with predictors of their own must not share a pattern.
        apart = np.arange(len(chunk)) if self.terms else labels
        sample = Sample([], np.empty(0), labels[:0], count, values[:0])
        if (scores := self.categories.recode(matrix)).lengths.any():
            groups = ScoreGroups(scores, self.categories, chunk.weights, apart)
            pieces = pattern_pieces(groups.design, groups.n_categories)
            sample = Sample(
                [*pieces], groups.weight, labels[groups.member], count, values[groups.member]
            )
        of_predictors = (
            totals(sample.labels, sample.weights * column, count) for column in sample.covariates.T
        )
        return sample, Totals(
            chunk.count_persons(matrix, self.code_range).copy(),
            chunk.weight_sums(matrix),
            np.array([sample.sizes, *of_predictors]),
        )

    def _populations(self, chunk: Responses) -> Ints:
        if self.group_field is None:
            return np.zeros(len(chunk), np.intp)
        numbers, labels = chunk.classes(self.group_field)
        known = {name.casefold(): n for n, name in enumerate(self.population_names)}
        # The sample has every value, so one without a population is of persons who are silent.
        return np.array([*(known.get(label.casefold(), 0) for label in labels), 0])[numbers]


@dataclass(eq=False)
class KeptPersons:
    """Samples that stay with the workers. Each piece is a list of them."""

    workers: Workers
    pieces: Sequence[Any]
    sizes: Floats

    def summed(self, work: Callable[[Sample], tuple[Any, ...]]) -> tuple[Any, ...]:
        outcomes = self.workers.map(partial(_each, work), self.pieces)
        return add_up(tuple(map(copy, outcome)) for piece in outcomes for outcome in piece)


def _each[Outcome](work: Callable[[Sample], Outcome], piece: list[Sample]) -> list[Outcome]:
    return [work(sample) for sample in piece]


def _standardised(
    scale: float, centres: Floats, scaling: Floats, piece: list[tuple[Any, ...]]
) -> list[Sample]:
    samples: Iterator[Sample] = (kept[0] for kept in piece)
    return [
        Sample(
            sample.pieces,
            sample.weights * scale,
            sample.labels,
            len(sample.sizes),
            (sample.covariates - centres[sample.labels]) @ scaling,
        )
        for sample in samples
        if sample.pieces
    ]


def for_everyone(problem: Problem, workers: Workers, kept: Sequence[Any], sums: Totals) -> Problem:
    """The sample's problem, to be solved for everyone.

    kept: for each part, a list of tuples that begin with what a `Packer` gave.
    """
    scale, design_effect = problem.data.weighting(sums.weight_sums)
    sizes, plan = sums.by_population[0], problem.plan
    centres, scaling = (sums.by_population[1:] / sizes).T, np.empty((0, 0))
    if predictors := plan.predictors:
        persons = float(sizes.sum()) * scale / design_effect
        plan = replace(plan, predictors=predictors.centred_on(centres, sizes, persons))
        scaling = predictors.scaling
    pieces = workers.keep(partial(_standardised, scale, centres, scaling), kept)
    lowest, highest = problem.matrix.code_range
    everyone = Everyone(
        persons=KeptPersons(workers, pieces, sizes * scale),
        population_sizes=sizes * scale,
        item_totals=(sums.by_code.sum(axis=1), sums.by_code @ np.arange(lowest, highest + 1)),
        design_effect=design_effect,
    )
    return replace(problem, plan=plan, everyone=everyone)
