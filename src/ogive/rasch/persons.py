"""Person measures on known items: maximum likelihood, Warm's weighted likelihood, and EAP."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ogive.arrays import Flags, Floats, Ints, run_sums
from ogive.data.matrix import ScoreMatrix
from ogive.rasch.groups import Block, ScoreGroups
from ogive.rasch.model import ItemModel
from ogive.rasch.population import (
    FIRST_REACH,
    NEGLIGIBLE_AT_EDGE,
    WIDENING,
    Grid,
    Populations,
    at_edge,
)
from ogive.rasch.roots import ItemSets, advance, find_roots

ESTIMATORS = ("wle", "mle", "eap")
# Zero and perfect scores move inward by this much for maximum likelihood, as in Winsteps.
EXTREME_ADJUSTMENT = 0.3


@dataclass(frozen=True, eq=False)
class Measures:
    """A measure and its standard error for each group."""

    values: Floats
    errors: Floats


def adjusted(scores: Floats, maxima: Floats) -> Floats:
    margin = np.minimum(EXTREME_ADJUSTMENT, maxima / 2)
    return scores.clip(margin, maxima - margin)


def rough_measures(model: ItemModel, cells: ScoreMatrix, raw: Floats, maxima: Floats) -> Floats:
    """Starting values by the normal approximation."""
    locations = model.measures[cells.items]
    mean = run_sums(locations, cells.starts) / cells.lengths
    variance = run_sums(locations**2, cells.starts) / cells.lengths - mean**2
    scores = adjusted(raw, maxima)
    return np.asarray(
        mean + np.sqrt(cells.lengths / maxima + variance / 2.9) * np.log(scores / (maxima - scores))
    )


def likelihood_measures(
    model: ItemModel, cells: ScoreMatrix, raw: Floats, maxima: Floats
) -> tuple[Measures, Measures]:
    """The MLE and the WLE for each row of `cells` with these raw scores."""
    sets = ItemSets(model.cumulative.take(cells.items, axis=1), cells.lengths)
    start = rough_measures(model, cells, raw, maxima)
    mle, at_mle = sets.solve_scores(adjusted(raw, maxima), maxima, start, order=4)
    wle_information = np.empty(len(raw))

    def newton_step(measures: Floats, unsolved: Flags) -> Floats:
        cumulants = np.array(sets.cumulants(measures, unsolved, 4))
        step = _warm_step(raw[unsolved], cumulants)
        wle_information[unsolved] = advance(cumulants, step)[1]
        return step

    wle = find_roots(newton_step, mle + _warm_step(raw, at_mle).clip(-1, 1))
    return Measures(mle, at_mle[1] ** -0.5), Measures(wle, wle_information**-0.5)


def likeliest_measures(model: ItemModel, groups: ScoreGroups) -> Floats:
    """Each group's MLE alone."""

    def solve(block: Block) -> Floats:
        raw, maxima = groups.raw[block.groups], groups.maximum[block.groups]
        sets = ItemSets(model.cumulative.take(block.items, axis=1), block.cells.lengths)
        start = rough_measures(model, block.cells, raw, maxima)
        return sets.solve_scores(adjusted(raw, maxima), maxima, start)[0]

    return np.concatenate(list(groups.each_block(solve)))


def _warm_step(raw: Floats, cumulants: Floats) -> Floats:
    expected, information, third, fourth = cumulants
    skew = third / information
    slope = information - (fourth / information - skew**2) / 2
    # In a wide gap between items the weighted likelihood dips; the step must still go uphill.
    step: Floats = (raw - expected + skew / 2) / np.maximum(slope, 1e-3 * information)
    return step


class PosteriorMeans:
    """EAP measures. A row's nodes depend on its own items alone, never on the other rows."""

    def __init__(self, model: ItemModel, populations: Populations) -> None:
        self.model, self.populations = model, populations

        @cache
        def grid(fineness: int, reach: float) -> Grid:
            nodes = populations.nodes(2 ** (-fineness / 2), reach)
            return Grid(nodes, model.on_grid(nodes)[1], populations.log_weights(nodes))

        self._grid = grid

    def __call__(self, cells: ScoreMatrix, raw: Floats, labels: Ints) -> Measures:
        peaks = self.model.peak_information
        # A sparse product adds in the same order for a row wherever it stands; BLAS does not.
        incidence = cells.as_sparse(np.ones(len(cells.items)))
        spacing = self.populations.spacing(incidence @ peaks, peaks.max())
        fineness = np.ceil(-2 * np.log2(spacing)).astype(int)
        means, sds = np.empty(len(raw)), np.empty(len(raw))
        for level in np.unique(fineness).tolist():
            rows, reach = np.flatnonzero(fineness == level), FIRST_REACH
            while len(rows):
                grid = self._grid(level, reach)
                chosen = incidence if len(rows) == len(raw) else incidence[rows]
                posterior, _ = grid.posterior(chosen, raw[rows], labels[rows])
                means[rows] = (posterior * grid.nodes).sum(axis=1)
                sds[rows] = np.sqrt((posterior * (grid.nodes - means[rows, None]) ** 2).sum(axis=1))
                rows, reach = rows[at_edge(posterior) > NEGLIGIBLE_AT_EDGE], reach * WIDENING
        return Measures(means, sds)


def measure_groups(
    model: ItemModel, groups: ScoreGroups, populations: Populations | None, labels: Ints
) -> dict[str, Measures]:
    """Measures by estimator. EAP needs populations, and `labels` gives each group's."""
    posterior_means = None if populations is None else PosteriorMeans(model, populations)

    def measure(block: Block) -> tuple[Measures, Measures, Measures]:
        raw, maxima = groups.raw[block.groups], groups.maximum[block.groups]
        mle, wle = likelihood_measures(model, block.cells, raw, maxima)
        if posterior_means is None:
            return wle, mle, Measures(raw * np.nan, raw * np.nan)
        return wle, mle, posterior_means(block.cells, raw, labels[block.groups])

    by_estimator = zip(*groups.each_block(measure), strict=True)
    return {
        name: Measures(np.hstack([p.values for p in parts]), np.hstack([p.errors for p in parts]))
        for name, parts in zip(ESTIMATORS, by_estimator, strict=True)
    }
