"""Person measures on known items: maximum likelihood, Warm's weighted likelihood, EAP and MAP."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import ScaleError
from ogive.irt.design.score_groups import Block, ScoreGroups
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.normal import (
    FIRST_REACH,
    NEGLIGIBLE_AT_EDGE,
    WIDENING,
    Grid,
    Populations,
    Priors,
    at_edge,
)
from ogive.irt.scoring.equations import Measures, person_equations
from ogive.irt.scoring.maxima import Maxima, end_scores, priors_at
from ogive.irt.scoring.patterns import Patterns, each_piece
from ogive.numerics.arrays import Floats, Ints, run_sums

ESTIMATORS = ("wle", "mle", "eap", "map")
# So many values of posteriors stay in the processor's cache.
_CACHED_VALUES = 1 << 16


def usual_estimator(model: ItemModel, of_rasch: str = "wle") -> str:
    """The measure that is reported unless another is asked for."""
    return "eap" if model.has_free_slopes else of_rasch


def shows_map(model: ItemModel, estimator: str) -> bool:
    """Whether a table of persons has the MAP. Under a Rasch model it must be asked for."""
    return model.has_free_slopes or estimator == "map"


def extreme_ends(model: ItemModel, groups: ScoreGroups) -> Ints:
    """-1 where every answer of a group points as far down as it can, 1 where up, and else 0."""
    is_lowest, is_highest = groups.raw == 0, groups.raw == groups.maximum
    if (model.slopes < 0).any():
        cells = groups.design
        is_lowest, is_highest = (
            run_sums(cells.scores != end[cells.items], cells.starts, np.int32) == 0
            for end in end_scores(model).astype(np.int16)
        )
    return np.select([is_lowest, is_highest], [-1, 1])


def likeliest_measures(model: ItemModel, groups: ScoreGroups) -> Measures:
    """Each group's MLE alone."""
    if not model.is_rasch:
        maxima = Maxima(model)

        def mle(patterns: Patterns, _: slice) -> Measures:
            return maxima.mle(patterns, maxima.scan(patterns))

        return Measures.joined(each_piece(model, groups.design, mle, len(maxima.nodes)))
    return Measures.joined(
        groups.each_block(lambda block: person_equations(model, groups, block).mle())
    )


class Posteriors:
    """Persons' posteriors on known items. A row's nodes never depend on the other rows.

    finer: how many times to divide the spacing that integration needs by the root of 2.
    """

    def __init__(self, model: ItemModel, populations: Populations, finer: int = 0) -> None:
        self.model, self.populations, self._finer = model, populations, finer

        @cache
        def grid(fineness: int, reach: float) -> Grid:
            nodes = populations.nodes(2 ** (-fineness / 2), reach)
            return Grid(model, nodes, model.on_grid(nodes)[1], populations.log_weights(nodes))

        @cache
        def answer_logs(fineness: int) -> tuple[Floats, Floats]:
            nodes = populations.nodes(2 ** (-fineness / 2), FIRST_REACH)
            return nodes, model.answer_logs(nodes)

        self._grid, self._answer_logs = grid, answer_logs

    def _fineness(self, information: Floats) -> Ints:
        """For each row's peak information, the number of the grid that it needs."""
        spacing = self.populations.spacing(information, self.model.peak_information.max())
        return np.asarray(np.ceil(-2 * np.log2(spacing)).astype(int) + self._finer)

    def each(self, cells: ScoreMatrix, priors: Priors) -> Iterator[tuple[Ints, Floats, Floats]]:
        """Rows that share their nodes, those nodes, and the posteriors (rows, nodes)."""
        # A sparse product adds in the same order for a row wherever it stands; BLAS does not.
        incidence = cells.as_sparse(np.ones(len(cells.items)))
        fineness = self._fineness(incidence @ self.model.peak_information)
        for level in np.unique(fineness).tolist():
            rows, reach = np.flatnonzero(fineness == level), FIRST_REACH
            while len(rows):
                grid = self._grid(level, reach)
                if len(rows) == cells.n_persons:
                    posterior, _ = grid.posterior(cells, incidence, priors)
                else:
                    posterior, _ = grid.posterior(cells.take(rows), incidence[rows], priors[rows])
                cut_off = at_edge(posterior) > NEGLIGIBLE_AT_EDGE
                yield (
                    rows[~cut_off],
                    grid.nodes,
                    posterior[~cut_off] if cut_off.any() else posterior,
                )
                rows, reach = rows[cut_off], reach * WIDENING

    def means(self, cells: ScoreMatrix, priors: Priors) -> Measures:
        means, sds = np.empty((2, cells.n_persons))
        for rows, nodes, posterior in self.each(cells, priors):
            means[rows] = (posterior * nodes).sum(axis=1)
            sds[rows] = np.sqrt((posterior * (nodes - means[rows, None]) ** 2).sum(axis=1))
        return Measures(means, sds)

    def pattern_means(self, patterns: Patterns, priors: Priors) -> Measures:
        """As `means`, but quicker for many distinct rows. It leaves it those that reach an edge."""
        information = patterns.item_sums(self.model.peak_information[:, None])[0]
        fineness = np.broadcast_to(self._fineness(information), len(patterns))
        moments, centre = np.empty((4, len(patterns))), self.populations.means.mean()
        for level in np.unique(fineness).tolist():
            (nodes, table), chosen = self._answer_logs(level), np.flatnonzero(fineness == level)
            places, is_edge = nodes - centre, np.isin(nodes, nodes[[0, -1]])
            terms = np.array([np.ones(len(nodes)), places, places**2, is_edge])
            for rows in np.array_split(chosen, len(chosen) * len(nodes) // _CACHED_VALUES + 1):
                logs = patterns.log_likelihoods(nodes, table, rows)
                logs += priors_at(nodes, priors[rows])
                logs -= logs.max(axis=0)
                # Subnormal numbers would slow the product a hundredfold.
                moments[:, rows] = terms @ np.exp(np.maximum(logs, -100, out=logs), out=logs)
        means, squares, on_edge = moments[1:] / moments[0]
        found = Measures(centre + means, np.sqrt((squares - means**2).clip(0)))
        if len(cut_off := np.flatnonzero(on_edge > NEGLIGIBLE_AT_EDGE)):
            wider = self.means(patterns.cells.take(cut_off), priors[cut_off])
            found.values[cut_off], found.errors[cut_off] = wider.values, wider.errors
        return found


def posterior_means(model: ItemModel, groups: ScoreGroups, priors: Priors) -> Measures:
    """Each group's EAP alone."""
    posteriors = Posteriors(model, priors.populations)
    if model.is_rasch:
        return Measures.joined(
            groups.each_block(lambda block: posteriors.means(block.cells, priors[block.groups]))
        )

    def eap(patterns: Patterns, rows: slice) -> Measures:
        return posteriors.pattern_means(patterns, priors[rows])

    return Measures.joined(each_piece(model, groups.design, eap))


def measure_groups(
    model: ItemModel,
    groups: ScoreGroups,
    priors: Priors,
    scale_error: ScaleError | None = None,
    *,
    with_map: bool = False,
) -> dict[str, Measures]:
    """Measures by estimator. Only the EAP and the MAP allow for the error of the scale."""
    names = [name for name in ESTIMATORS if with_map or name != "map"]
    if not len(groups):
        return dict.fromkeys(names, Measures(np.empty(0), np.empty(0)))
    for_posteriors = scale_error.narrowed(model) if scale_error else model
    with_prior = [name for name in names if name in {"eap", "map"}]
    if model.is_rasch:
        measures = _by_raw_score(model, for_posteriors, groups, priors)
        if with_map:
            measures |= _by_pattern(for_posteriors, groups, priors, ["map"])
    elif scale_error and scale_error.spread:
        measures = _by_pattern(model, groups, priors, ["wle", "mle"])
        measures |= _by_pattern(for_posteriors, groups, priors, with_prior)
    else:
        measures = _by_pattern(model, groups, priors, names)
    if scale_error:
        for name in with_prior:
            values, errors = measures[name].values, measures[name].errors
            measures[name] = Measures(values, scale_error.added_to(values, errors))
    return measures


def _by_raw_score(
    model: ItemModel, for_posteriors: ItemModel, groups: ScoreGroups, priors: Priors
) -> dict[str, Measures]:
    posteriors = Posteriors(for_posteriors, priors.populations)

    def measure(block: Block) -> dict[str, Measures]:
        mle, wle = person_equations(model, groups, block).mle_and_wle()
        return {"wle": wle, "mle": mle, "eap": posteriors.means(block.cells, priors[block.groups])}

    return _joined(list(groups.each_block(measure)))


def _by_pattern(
    model: ItemModel, groups: ScoreGroups, priors: Priors, names: Sequence[str]
) -> dict[str, Measures]:
    maxima = Maxima(model, priors.populations if "map" in names else None)
    posteriors = Posteriors(model, priors.populations)

    def measure(patterns: Patterns, rows: slice) -> dict[str, Measures]:
        scan = maxima.scan(patterns)
        estimators = {
            "wle": partial(maxima.wle, patterns, scan),
            "mle": partial(maxima.mle, patterns, scan),
            "eap": partial(posteriors.pattern_means, patterns, priors[rows]),
            "map": partial(maxima.map, patterns, scan, priors[rows]),
        }
        return {name: estimators[name]() for name in names}

    return _joined(list(each_piece(model, groups.design, measure, len(maxima.nodes))))


def _joined(parts: list[dict[str, Measures]]) -> dict[str, Measures]:
    return {name: Measures.joined(part[name] for part in parts) for name in parts[0]}
