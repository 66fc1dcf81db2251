"""Plausible values: draws from each person's posterior."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.errors import InputError
from ogive.data.responses import Responses
from ogive.irt.bank import Units
from ogive.irt.design.score_groups import Block, ScoreGroups
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.normal import Priors
from ogive.irt.scoring.person_measures import Posteriors
from ogive.numerics.arrays import Floats, Ints, run_sums
from ogive.numerics.random_numbers import Keys, check_seed, derived, uniform

MOST_PLAUSIBLE_VALUES = 100


def search_rows(cumulative: Floats, rows: Ints, shares: Floats) -> Ints:
    """For each share, the first column at which its row of `cumulative`, ending in 1, passes it."""
    width = cumulative.shape[1]
    flat, found = cumulative.ravel(), np.broadcast_to(rows * width, shares.shape).copy()
    while width > 1:  # bisection of every row at once
        half = width // 2
        found += half * (flat.take(found + (half - 1)) <= shares)
        width -= half
    return np.asarray(found - rows * cumulative.shape[1])


def draw_from_posteriors(
    model: ItemModel,
    groups: ScoreGroups,
    priors: Priors,
    shares: Callable[[Ints], Floats],
    count: int,
) -> Floats:
    """(count, persons) logits, at the quantiles (count, persons) that `shares` gives for persons.

    Between two nodes the log density is taken as straight, which leaves the moments as they are.
    """
    posteriors, drawn = (
        Posteriors(model, priors.populations, 3),
        np.full((count, groups.matrix.n_persons), np.nan),
    )

    def draw(block: Block) -> None:
        of_person = groups.of_person[block.persons] - block.groups.start
        for rows, nodes, posterior in posteriors.each(block.cells, priors[block.groups]):
            place = np.full(block.cells.n_persons, -1)
            place[rows] = np.arange(len(rows))
            persons, posterior_rows = (
                block.persons[place[of_person] >= 0],
                place[of_person][place[of_person] >= 0],
            )
            rises = np.diff(np.log(posterior), axis=1)
            rises[np.abs(rises) < 1e-9] = 1e-9
            ends = (posterior[:, :-1] * np.expm1(rises) / rises).cumsum(axis=1)
            ends /= ends[:, -1:]
            quantiles = shares(persons)
            cells = search_rows(ends, posterior_rows, quantiles)
            below = np.where(cells > 0, ends[posterior_rows, cells - 1], 0)
            within, rise = (
                (quantiles - below) / (ends[posterior_rows, cells] - below),
                rises[posterior_rows, cells],
            )
            drawn[:, persons] = (
                nodes[cells] + (nodes[1] - nodes[0]) * np.log1p(within * np.expm1(rise)) / rise
            )

    list(groups.each_block(draw))
    return drawn


def check_count(count: int | None, seed: int) -> None:
    if count is not None and not 1 <= count <= MOST_PLAUSIBLE_VALUES:
        raise InputError(f"{option('plausible_values')} must be from 1 to {MOST_PLAUSIBLE_VALUES}.")
    check_seed(seed)


def hashed(names: Sequence[str] | pd.Series) -> Keys:
    return np.asarray(pd.util.hash_array(np.asarray(names, object), categorize=False))


def plausible_columns(
    model: ItemModel,
    groups: ScoreGroups,
    priors: Priors,
    data: Responses,
    *,
    items: Sequence[str],
    count: int | None,
    seed: int,
    units: Units,
) -> dict[str, Floats]:
    """A person's values follow from the seed, their id and their responses, and from nobody else.

    Without the responses, the same person's draws on two tests would be correlated.
    """
    if not count:
        return {}
    if data.weights is not None and data.weights_are_counts and data.weights.max() > 1:
        raise data.error(
            f"plausible values need a row for each person, and {option('frequencies')} makes one "
            "row stand for several. Repeat the rows instead."
        )
    names, matrix = pd.Series(data.persons.astype("str")), groups.matrix
    repeat = names.groupby(names).cumcount().to_numpy() if not names.is_unique else 0
    marks = derived(hashed(items)[:, None], np.arange(groups.n_categories))
    answers = run_sums(marks[matrix.items, matrix.scores], matrix.starts, np.uint64)
    keys = derived(derived(hashed(names), repeat) + answers, np.array([seed]))
    drawn = draw_from_posteriors(
        model,
        groups,
        priors,
        lambda persons: uniform(keys[persons], np.arange(count)[:, None]),
        count,
    )
    return {f"pv{n}": units.measure(values) for n, values in enumerate(drawn, 1)}
