"""Simulated responses from a bank."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ogive.arrays import Floats
from ogive.data.matrix import ScoreMatrix
from ogive.data.responses import Responses
from ogive.errors import InputError, counted
from ogive.rasch.bank import Bank, Population
from ogive.rasch.model import ItemModel, probabilities, tails
from ogive.rasch.scoring import bank_positions
from ogive.results import Result

MOST_CELLS = 500_000_000
_PIECE = 1 << 17


@dataclass(frozen=True, eq=False, repr=False)
class Generated(Result):
    """The result of `ogive.generate`: simulated responses, and the measures behind them."""

    command: ClassVar[str] = "generate"

    responses: pd.DataFrame
    truth: pd.DataFrame
    summary: dict[str, Any]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"responses": self.responses, "truth": self.truth}

    def overview(self) -> list[tuple[str, str]]:
        sizes = (counted(self.summary[f"{noun}s"], noun) for noun in ("person", "item", "response"))
        return [("Simulated", ", ".join(sizes)), ("Seed", str(self.summary["seed"]))]


def draw_scores(
    model: ItemModel, pattern: ScoreMatrix, measures: Floats, rng: np.random.Generator
) -> ScoreMatrix:
    """Scores from 0 in the cells of `pattern`, for persons with these measures."""
    scores, persons = np.empty(len(pattern.items), np.int16), pattern.persons_of_responses()
    stride = _PIECE // len(model.cumulative)
    for first in range(0, len(scores), stride):
        piece = slice(first, first + stride)
        cumulative = model.cumulative.take(pattern.items[piece], axis=1)
        passing = tails(probabilities(cumulative, measures.take(persons[piece])))
        scores[piece] = (rng.random(passing.shape[1]) < passing).sum(axis=0)
    return replace(pattern, scores=scores)


def generate(
    bank: Bank,
    persons: int | pd.Series | None,
    like: Responses | None,
    population: Population,
    seed: int | None,
) -> Generated:
    """persons: how many to draw from the population, or logits indexed by person."""
    if seed is not None and seed < 0:
        raise InputError("--seed must be a whole number that is 0 or more.")
    seed = int(np.random.default_rng().integers(2**31)) if seed is None else seed
    rng = np.random.default_rng(seed)
    if persons is None and like is None:
        raise InputError(
            "Say whom to simulate: --persons N, --persons FILE of measures, or --like FILE."
        )
    count = (
        len(persons)
        if isinstance(persons, pd.Series)
        else len(like or ())
        if persons is None
        else persons
    )
    if not 0 < count * len(bank.items) <= MOST_CELLS:
        raise InputError(
            f"--persons must be from 1 to {MOST_CELLS // len(bank.items):,} for this bank."
        )
    if like is not None and count != len(like):
        raise like.error(
            f"it has {len(like):,} rows, but --persons gives {count:,}. They must agree."
        )

    if isinstance(persons, pd.Series):
        names, measures = persons.index, persons.to_numpy(float)
    else:
        names = pd.RangeIndex(1, count + 1) if like is None else like.persons
        measures = rng.normal(population.mean, np.sqrt(population.variance), count)
    if like is None:
        pattern = ScoreMatrix.complete(np.zeros((count, len(bank.items)), np.int16))
        shown = list(bank.names)
    else:
        positions = bank_positions(like, bank)
        pattern = like.answers.renumber(positions, len(bank.items))
        shown = [bank.names[i] for i in positions if i >= 0]

    drawn = draw_scores(bank.model, pattern, measures, rng)
    codes = drawn.scores + bank.model.categories.lowest.astype(np.int16).take(drawn.items)
    # In the codes of real data, which scoring will reverse and collapse again.
    for i, name in enumerate(bank.names):
        if name in bank.repairs.collapsed:
            codes[drawn.items == i] = bank.repairs.uncollapse(name, codes[drawn.items == i])
    pivots = {i: bank.reversed[name] for i, name in enumerate(bank.names) if name in bank.reversed}
    responses = replace(drawn, scores=codes).reverse(pivots).to_frame(bank.names)[shown]
    id_field = "person_id" if "person" in shown else "person"
    responses = pd.concat([pd.Series(names, name=id_field), responses], axis=1)
    truth = pd.DataFrame(
        {"person": names, "measure": bank.units.measure(measures)}, index=responses.index
    )
    summary: dict[str, Any] = {
        "simulated": True,
        "persons": count,
        "items": len(shown),
        "responses": len(codes),
        "seed": seed,
    }
    if not isinstance(persons, pd.Series):
        summary["population_mean"] = bank.units.mean + bank.units.unit * population.mean
        summary["population_variance"] = bank.units.unit**2 * population.variance
    return Generated(responses, truth, summary)
