"""Whether each item goes with its own dimension more than with any other."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtrit

from ogive.dimensions.estimates import DimensionEstimates
from ogive.irt.checks.discrimination import SAME_TRAIT
from ogive.numerics.arrays import Flags, Floats, Ints, ratio, totals

FALSE_ALARM_RATE = 0.01
# However large the sample, the other dimension must lead by this much.
SMALLEST_LEAD = 0.05
_JACKKNIFE_GROUPS = 100


def placement(joint: DimensionEstimates) -> pd.DataFrame:
    """Each item's correlation with its own dimension, and with the nearest other one.

    Both are free of the error with which the dimensions are measured, so a long scale has no
    advantage. The table is empty where ability chose the items, since scores then mislead.
    """
    problem, dimension = joint.reported.problem, joint.reported.dimension
    with np.errstate(divide="ignore", invalid="ignore"):
        correlations = _correlations(joint)
    items: Ints = np.arange(len(dimension))
    with_own = correlations[:, items, dimension]
    rivals = np.nan_to_num(correlations[0], nan=-np.inf)
    rivals[items, dimension] = -np.inf
    nearest: Ints = rivals.argmax(axis=1)
    with_other = np.where(nearest == dimension, np.nan, correlations[:, items, nearest])
    # An item that is worded the other way round still belongs where it is.
    leads: Floats = with_other - np.abs(with_own)
    freedom = len(leads) - 2
    errors: Floats = np.sqrt(freedom * leads[1:].var(axis=0))
    reach = -stdtrit(freedom, FALSE_ALARM_RATE / (len(items) * (len(joint.names) - 1)))
    flagged: Flags = leads[0] > np.maximum(reach * errors, SMALLEST_LEAD)
    # Between two dimensions that are one, an item has no wrong place.
    flagged &= np.abs(joint.correlations.to_numpy()[dimension, nearest]) < SAME_TRAIT
    names = np.array(joint.names)
    table = pd.DataFrame(
        {
            "item": problem.data.items,
            "dimension": names[dimension],
            "correlation": with_own[0].clip(-1, 1),
            "other": names[nearest],
            "other_correlation": with_other[0].clip(-1, 1),
            "lead": leads[0],
            "se": errors,
            "flagged": flagged,
        }
    )
    return table[:0] if problem.settings.assignment in ("adaptive", "targeted") else table


def _correlations(joint: DimensionEstimates) -> Floats:
    """(1 + groups, items, dimensions): for everyone, and then without each group of persons.

    An item's mean correlation with a dimension's other items, over the root of theirs among
    themselves, is its correlation with what they measure.
    """
    problem, dimension, count = joint.reported.problem, joint.reported.dimension, len(joint.names)
    matrix = problem.matrix.keep_items(problem.structure.categories.active)
    persons: Ints = matrix.persons_of_responses()
    items: Ints = matrix.items.astype(np.intp)
    size, groups = len(dimension), min(_JACKKNIFE_GROUPS, matrix.n_persons)
    group: Ints = np.arange(matrix.n_persons) % groups
    weights = np.ones(matrix.n_persons) if problem.weights is None else problem.weights

    def item_means(values: Floats) -> Floats:
        sums = totals(items, weights[persons] * values, size)
        return np.asarray(ratio(sums, totals(items, weights[persons], size))[items])

    centred = matrix.scores - item_means(matrix.scores.astype(float))
    standard = np.nan_to_num(centred / np.sqrt(item_means(centred**2)))

    def samples(by_group: Floats) -> Floats:
        whole = by_group.sum(axis=0, keepdims=True)
        return np.concatenate([whole, whole - by_group])

    def products(values: Floats) -> tuple[Floats, Floats]:
        """Their sums: of each item with a dimension's others, and among those others."""
        cells, slots = persons * count + dimension[items], group[persons] * size + items
        sums = totals(cells, values, matrix.n_persons * count).reshape(-1, count)
        shape = (groups * size, matrix.n_persons)
        weighted = sparse.csr_array((weights[persons] * values, (slots, persons)), shape)
        with_itself = totals(slots, weights[persons] * values**2, groups * size)
        is_member = np.eye(count)[dimension]
        across = (weighted @ sums).reshape(groups, size, count)
        across -= with_itself.reshape(groups, size, 1) * is_member
        inside = across * is_member
        return samples(across), samples(inside.sum(axis=1, keepdims=True) - 2 * inside)

    across, among = products(standard)
    pairs_across, pairs_among = products(np.ones(len(standard)))
    among = np.where(pairs_among > 1e-6, among / pairs_among, np.nan)
    return np.asarray(across / pairs_across / np.sqrt(np.where(among > 0, among, np.nan)))
