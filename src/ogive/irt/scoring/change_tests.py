"""Whether one measure can account for a person's answers at two sittings."""

import numpy as np

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.models.item_model import ItemModel
from ogive.irt.scoring.person_measures import extreme_ends, likeliest_measures
from ogive.numerics.arrays import Floats, Ints, totals

_PIECE_PERSONS = 2048


def change_z(model: ItemModel, before: ScoreMatrix, after: ScoreMatrix) -> Floats:
    """Rao's score test of no change for each row, as a z that is positive for a rise.

    It takes the errors at the measure that both sittings would share. A change over the errors of
    the two estimates is too small on a short scale, as those errors grow towards the ends.
    """
    twice = model.take(np.tile(model.every_item, 2))
    pieces = [np.empty(0)]
    for first in range(0, before.n_persons, _PIECE_PERSONS):
        rows: Ints = np.arange(first, min(first + _PIECE_PERSONS, before.n_persons))
        pieces.append(_of_piece(twice, _side_by_side(before.take(rows), after.take(rows))))
    return np.concatenate(pieces)


def _side_by_side(before: ScoreMatrix, after: ScoreMatrix) -> ScoreMatrix:
    """Both sittings as one test, in which the later items are numbered after the earlier."""
    persons = np.concatenate([before.persons_of_responses(), after.persons_of_responses()])
    order: Ints = np.argsort(persons, kind="stable")
    return ScoreMatrix(
        before.starts + after.starts,
        np.concatenate([before.items, after.items + before.n_items])[order],
        np.concatenate([before.scores, after.scores])[order],
        2 * before.n_items,
    )


def _of_piece(twice: ItemModel, both: ScoreMatrix) -> Floats:
    groups, persons = ScoreGroups(both, twice.categories), both.persons_of_responses()
    shared = groups.for_persons(likeliest_measures(twice, groups).values)[persons]
    slopes = twice.derivatives(both.items, shared)[0]
    of_answers = (twice.categories.stand_ins[both.scores, :, both.items] * slopes.T).sum(axis=1)
    sittings: Ints = 2 * persons + (both.items >= both.n_items // 2)
    score, information = (
        totals(sittings, values, 2 * both.n_persons).reshape(-1, 2).T
        for values in (of_answers, twice.information(both.items, shared))
    )
    steps = score / information
    z = (steps[1] - steps[0]) / np.sqrt((1 / information).sum(axis=0))
    # The same end of the scale at both sittings says nothing of change.
    return np.where(extreme_ends(twice, groups)[groups.of_person] == 0, z, 0)
