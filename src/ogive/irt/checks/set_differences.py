"""Smith's (2002) t-tests: does a person measure the same on two sets of items?"""

import numpy as np
from scipy.special import ndtri

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.models.item_model import ItemModel
from ogive.irt.scoring.equations import Measures, person_equations
from ogive.numerics.arrays import Flags, Floats, Ints

# The checks of a questionnaire's validation are a part of every run up to this many items.
MOST_ITEMS = 100
LEAST_ITEMS = 4
_SIGNIFICANT_T = float(ndtri(0.975))


def applies(model: ItemModel, paired: Ints) -> bool:
    return model.is_rasch and LEAST_ITEMS <= len(paired) <= MOST_ITEMS


def differing(
    model: ItemModel, groups: ScoreGroups, positive: Ints, heads: Floats
) -> tuple[float, float]:
    """How many persons' WLEs differ between these items and the rest, and how many were tested.

    Those with an extreme score on the whole test, or no answer in one set, are not tested.
    """
    matrix = groups.matrix
    in_first: Flags = np.isin(np.arange(matrix.n_items), positive)
    first, second = matrix.keep_items(in_first), matrix.keep_items(~in_first)
    both = ScoreMatrix(
        np.concatenate([first.starts, first.starts[-1] + second.starts[1:]]),
        np.concatenate([first.items, second.items]),
        np.concatenate([first.scores, second.scores]),
        matrix.n_items,
    )
    halves = ScoreGroups(both, model.categories)
    found = Measures.joined(
        halves.each_block(lambda block: person_equations(model, halves, block).mle_and_wle()[1])
    )
    values, errors = (halves.for_persons(x).reshape(2, -1) for x in (found.values, found.errors))
    t = (values[0] - values[1]) / np.hypot(errors[0], errors[1])
    tested: Flags = np.isfinite(t) & ~np.append(groups.extreme, True)[groups.of_person]
    return float(heads @ (tested & (np.abs(t) > _SIGNIFICANT_T))), float(heads @ tested)
