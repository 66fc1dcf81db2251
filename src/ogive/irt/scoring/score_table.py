"""What the whole test does along the scale: its score table, information and standard error."""

import numpy as np
import pandas as pd

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Population, ScaleError, Units, as_populations
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.normal import (
    FIRST_REACH,
    NEGLIGIBLE_AT_EDGE,
    WIDENING,
    Populations,
    at_edge,
)
from ogive.irt.scoring.equations import Measures
from ogive.irt.scoring.maxima import measurable_range
from ogive.irt.scoring.summed_scores import summed_score_chances
from ogive.numerics.arrays import Floats, Ints, ratio

# A score table with more rows times steps than this lists evenly spaced scores only.
_MOST_TABLE_CELLS = 8_000_000
_GRID_STEP = 0.1
_PIECE_VALUES = 1 << 20


def whole_test_groups(model: ItemModel, form: Ints | None = None) -> ScoreGroups:
    """A group for each raw score on the active items, of a form or else all, in rising order."""
    model.require_rasch("A measure for each raw score")
    categories = model.categories
    items = np.flatnonzero(categories.active) if form is None else form[categories.active[form]]
    top = categories.top[items]
    maximum = int(top.sum())
    count = min(maximum + 1, max(_MOST_TABLE_CELLS // (len(categories.used) * len(items)), 101))
    raw = np.unique(np.linspace(0, maximum, count).round().astype(np.int32))
    # Any pattern with the right total will do.
    scores = (raw[:, None] - (top.cumsum() - top).astype(np.int32)).clip(0, top).astype(np.int16)
    matrix = ScoreMatrix.complete(scores).renumber(items, len(categories.active))
    return ScoreGroups(matrix, categories)


def summed_score_means(
    model: ItemModel, form: Ints, prior: Populations, scale_error: ScaleError | None = None
) -> tuple[Ints, Measures]:
    """Each possible raw score on a form's active items, and the EAP given that score alone."""
    model = scale_error.narrowed(model) if scale_error else model
    items, reach = form[model.categories.active[form]], FIRST_REACH
    peaks = model.peak_information[items]
    spacing = float(prior.spacing(peaks.sum(), peaks.max()))
    while True:
        nodes = prior.nodes(spacing, reach)
        joint = summed_score_chances(model, nodes, items) * np.exp(prior.log_weights(nodes))
        raw: Ints = np.flatnonzero(joint.sum(axis=1) > 0)
        posterior = joint[raw] / joint[raw].sum(axis=1, keepdims=True)
        if at_edge(posterior).max() <= NEGLIGIBLE_AT_EDGE:
            break
        reach *= WIDENING
    means = posterior @ nodes
    sds = np.sqrt((posterior * (nodes - means[:, None]) ** 2).sum(axis=1))
    return raw, Measures(means, scale_error.added_to(means, sds) if scale_error else sds)


def expected_and_information(model: ItemModel, measures: Floats) -> tuple[Floats, Floats]:
    """(items, measures): each item's expected score from 0, and its information."""
    return model.expected_and_information(model.every_item[:, None], measures)


def scale_grid(model: ItemModel, populations: Populations, step: float = _GRID_STEP) -> Floats:
    """Evenly spaced logits that cover the items and the persons."""
    measures = model.measures[model.categories.active]
    if model.has_free_slopes:  # an item with a slope near 0 may lie anywhere
        measures = measures.clip(*measurable_range(model))
    low = min(measures.min() - 2, (populations.means - 3.5 * populations.sds).min())
    high = max(measures.max() + 2, (populations.means + 3.5 * populations.sds).max())
    return np.asarray(np.arange(np.floor(low) / step, np.ceil(high) / step + 0.5) * step)


def whole_test_curves(model: ItemModel, measures: Floats) -> Floats:
    """(2, measures): the expected score from 0 and the information, of all the active items."""
    size, active = max(_PIECE_VALUES // model.categories.used.size, 1), model.categories.active
    return np.hstack(
        [
            [by_item[active].sum(axis=0) for by_item in expected_and_information(model, piece)]
            for piece in np.split(measures, range(size, len(measures), size))
        ]
    )


def information_table(
    model: ItemModel,
    population: Population,
    units: Units,
    base_score: int = 0,
    measures: Floats | None = None,
) -> pd.DataFrame:
    if measures is None:
        measures = scale_grid(model, as_populations([population]))
    expected, information = whole_test_curves(model, measures)
    return pd.DataFrame(
        {
            "measure": units.measure(measures),
            "expected_score": base_score + expected,
            "information": information / units.unit**2,
            "sem": units.error(np.sqrt(ratio(1, information))),
        }
    )
