"""Simulated responses from a bank of dimensions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.banks.dimensions.bank import DimensionBank
from ogive.data.generated import Generated, Plan
from ogive.data.repairs import Repairs
from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.data.scoring.blanks import Scored
from ogive.irt.generation import draw_scores
from ogive.numerics.arrays import Floats


def draw_persons(bank: DimensionBank, count: int, rng: np.random.Generator) -> Floats:
    """(count, dimensions) logits from the whole population."""
    return rng.multivariate_normal(bank.means, bank.covariance, count, method="cholesky")


def draw_responses(
    bank: DimensionBank, pattern: ScoreMatrix, measures: Floats, rng: np.random.Generator
) -> ScoreMatrix:
    """Scores from 0 in the cells of `pattern`. measures: (persons, dimensions)."""
    scores = np.empty(len(pattern.items), np.int16)
    for number, of_dimension in enumerate(measures.T):
        members = bank.dimension_of_items == number
        drawn = draw_scores(bank.pooled.model, pattern.keep_items(members), of_dimension, rng)
        scores[members[pattern.items]] = drawn.scores
    return replace(pattern, scores=scores)


def generate(
    bank: DimensionBank,
    persons: int | pd.DataFrame | None,
    like: Responses | None,
    seed: int | None,
) -> Generated:
    """persons: how many to draw, or logits indexed by person, with a column for each dimension."""
    if like is not None:
        like = like.as_in_bank(list(bank.column_codes), {})
        repairs = Repairs().with_stored(bank.rules.repairs, like.items)
        like = repairs.apply(like, Scored(like.answers, like.answers))[0]
    given = persons.index if isinstance(persons, pd.DataFrame) else persons
    plan = Plan.of(bank.pooled.names, given, like, seed)
    rng = np.random.default_rng(plan.seed)
    if isinstance(persons, pd.DataFrame):
        measures = persons.to_numpy(float)
    else:
        measures = draw_persons(bank, len(plan.persons), rng)
    drawn = draw_responses(bank, plan.pattern, measures, rng)
    codes = bank.pooled.as_answered(drawn.items, drawn.scores)
    truth = {
        f"measure_{name}": bank.units.measure(values)
        for name, values in zip(bank.dimensions, measures.T, strict=True)
    }
    return plan.result(replace(drawn, scores=codes), truth, {"dimensions": list(bank.dimensions)})
