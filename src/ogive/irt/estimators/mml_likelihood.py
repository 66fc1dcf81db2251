"""Marginal maximum likelihood. Its terms: the items', the means, any slopes, the log SDs."""

from collections.abc import Iterator
from functools import reduce
from operator import iadd

import numpy as np

from ogive.irt.bank import LEAST_VARIANCE
from ogive.irt.design.parameters import Parameters, StepIndex, fixed_parameters
from ogive.irt.design.score_groups import Block, ScoreGroups
from ogive.irt.estimators.curvature import (
    COSTLY,
    Entries,
    Evaluation,
    cross_products,
    curvature_cost,
    product_type,
)
from ogive.irt.estimators.mml_items import ItemTerms, PatternTerms, RawScoreTerms
from ogive.irt.estimators.optimise import Optimum, Stopping, maximise
from ogive.irt.estimators.penalty import Penalty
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
from ogive.irt.scoring.fit_statistics import Points
from ogive.numerics.arrays import Flags, Floats, Ints, add_up, totals
from ogive.numerics.threads import in_threads

_GREATEST_SD = 15.0
_FARTHEST_MEAN = 25.0
_HIGHEST_DEGREE = 12
_PIECE_VALUES = 1 << 18
_LARGE_GRID = 1 << 22
# The series for the missing information ends at a term this small beside its first.
_SERIES_END = 1e-8
_COSTLY_SERIES_END = 1e-3


class MarginalLikelihood:
    """The likelihood of the items and the populations, with the persons integrated out.

    labels: each group's population. observed: the weight of the scores that passed each step.
    covariates: (groups, slopes) of a latent regression, centred within each population.
    penalty: the priors of the item terms, which then count as part of the likelihood.
    """

    def __init__(
        self,
        groups: ScoreGroups,
        labels: Ints,
        index: StepIndex,
        observed: Floats,
        *,
        n_free_steps: int,
        n_populations: int = 1,
        covariates: Floats | None = None,
        penalty: Penalty | None = None,
    ) -> None:
        self.penalty = penalty or Penalty.none(index)
        self.groups, self.labels, self.index, self.observed = groups, labels, index, observed
        self.sizes = totals(labels, groups.weight, n_populations)
        self.covariates = np.empty((len(groups), 0)) if covariates is None else covariates
        self.n_slopes = self.covariates.shape[1]
        self._reach = FIRST_REACH
        self.curvature_cost = curvature_cost(groups, n_free_steps + self.n_slopes, 1200)

    def populations(self, terms: Floats) -> Populations:
        """Under a regression, their SDs are the residual ones."""
        count = len(self.sizes)
        return Populations(terms[self.index.n_terms :][:count], np.exp(terms[-count:]))

    def slopes(self, terms: Floats) -> Floats:
        return terms[self.index.n_terms + len(self.sizes) : -len(self.sizes)]

    def priors(self, terms: Floats) -> Priors:
        shifts = self.covariates @ self.slopes(terms) if self.n_slopes else None
        return Priors(self.populations(terms), self.labels, shifts)

    def grid(self, model: ItemModel, populations: Populations) -> tuple[Grid, Floats]:
        """The nodes that this model needs, and the category probabilities at them."""
        peaks = model.peak_information
        sharpest = np.max([(block.incidence @ peaks).max() for block in self.groups.blocks])
        nodes = populations.nodes(float(populations.spacing(sharpest, peaks.max())), self._reach)
        chances, table = model.on_grid(nodes)
        return Grid(model, nodes, table, populations.log_weights(nodes)), chances

    def _posterior(self, grid: Grid, priors: Priors, block: Block) -> tuple[Floats, Floats]:
        return grid.posterior(block.cells, block.incidence, priors[block.groups])

    def _item_terms(self, grid: Grid, chances: Floats) -> ItemTerms:
        if grid.model.is_rasch:
            return RawScoreTerms(self.index, grid.model, chances, self.observed)
        return PatternTerms(self.index, grid.model, grid.nodes, chances)

    def evaluate(self, terms: Floats) -> Evaluation:
        priors, weights, x = self.priors(terms), self.groups.weight, self.covariates
        grid, chances = self.grid(self.index.model(terms), priors.populations)
        items, first, count = self._item_terms(grid, chances), self.index.n_terms, len(self.sizes)
        # Each group's posterior mean of z and of its square, and its share at the edge.
        moments = np.empty((3, len(weights)))

        def expect(block: Block) -> tuple[float, Floats]:
            posterior, marginals = self._posterior(grid, priors, block)
            moments[:, block.groups] = (
                *_standardised(posterior, grid.nodes, priors[block.groups]),
                at_edge(posterior),
            )
            posterior *= weights[block.groups, None]
            return float(weights[block.groups] @ marginals), items.tally(block, posterior)

        log_likelihood, tallies = add_up(self.groups.each_block(expect))
        pulls = weights * moments[0] / priors.sds
        for_means, squares, edges = (
            totals(self.labels, by_group, count) for by_group in (pulls, *(weights * moments[1:]))
        )
        if (edges > NEGLIGIBLE_AT_EDGE * self.sizes).any():
            self._reach *= WIDENING
            return self.evaluate(terms)
        log_likelihood += items.left_out() + self.penalty.log_prior(terms)
        for_sds = squares - self.sizes

        def complete() -> Entries:
            return (
                items.complete(tallies)
                .plus_diagonal(self.penalty.precisions)
                .with_diagonal(first, self.sizes / priors.populations.sds**2)
                .with_block(first + count, (x.T * (weights / priors.sds**2)) @ x)
                .with_diagonal(first + count + self.n_slopes, 2 * self.sizes)
            )

        def missing(wanted: Ints, exact: bool) -> Floats:
            total = self._score_covariance(grid, priors, items, wanted, exact)
            # The complete information holds the expected curvatures; this is the rest.
            items.excess(tallies).add_to(total, wanted, len(terms))
            rest = np.zeros((2 * count + self.n_slopes,) * 2)
            by_slope = (totals(self.labels, pulls * covariate, count) for covariate in x.T)
            rest[:, -count:] = np.vstack([np.diag(for_means), *by_slope, np.diag(for_sds / 2)])
            others = wanted[wanted >= first] - first
            start = len(wanted) - len(others)
            total[start:, start:] -= 2 * (rest + rest.T)[others][:, others]
            return total

        for_items = items.gradient(tallies) + self.penalty.gradient(terms)
        gradient = [for_items, for_means, pulls @ x, for_sds]
        return Evaluation(float(log_likelihood), np.concatenate(gradient), complete, missing)

    def _score_covariance(
        self, grid: Grid, priors: Priors, items: ItemTerms, terms: Ints, exact: bool
    ) -> Floats:
        """The summed posterior covariance of the terms' scores.

        Each posterior's orthonormal polynomials turn it into a fast-falling series of outer
        products. Two terms are exact for the populations, and near enough for a Newton step.
        """
        precision = product_type(self.curvature_cost)
        end = _SERIES_END if self.curvature_cost < COSTLY else _COSTLY_SERIES_END
        of_items, others = np.split(terms, [np.searchsorted(terms, self.index.n_terms)])
        by_node = np.pad(items.scores(of_items), [(0, 0), (0, 0), (0, len(others))])
        by_node = np.ascontiguousarray(by_node, precision)
        owner = np.append(self.index.places[1][of_items], 0 * others)

        def project(measure: Floats, layer: Floats, applies: Flags | None) -> Floats:
            rows: Floats = measure.astype(precision) @ layer
            if applies is not None:
                rows *= applies
            return rows

        def covariance(block: Block) -> Floats:
            total, block_priors = np.zeros((len(terms), len(terms))), priors[block.groups]
            posterior, _ = self._posterior(grid, priors, block)
            layers = list(zip(by_node, items.layers(block, owner), strict=True))
            members = block_priors.labels[:, None] == np.arange(len(self.sizes))
            locations = np.hstack([members, self.covariates[block.groups]])
            locations /= block_priors.sds[:, None]
            weighted = posterior * np.sqrt(self.groups.weight[block.groups])[:, None]
            first = 0.0
            for degree, polynomial in enumerate(_polynomials(posterior, grid.nodes), 1):
                # Rounding off what cannot matter keeps slow subnormal numbers out.
                measure = (weighted * polynomial).round(15)
                rows = reduce(iadd, (project(measure, *layer) for layer in layers))
                size = float(np.einsum("ij,ij->", rows, rows))
                first = first or size
                if degree > 2 and size <= end * first:
                    break
                if degree <= 2:
                    z, square = _standardised(measure, grid.nodes, block_priors)
                    scores = np.hstack([locations * z[:, None], members * square[:, None]])
                    rows[:, len(of_items) :] = scores[:, others - self.index.n_terms].round(15)
                total += cross_products(rows, block.filled_share)
                if degree == 2 and not exact:
                    break
            return total

        total: Floats = reduce(iadd, self.groups.each_block(covariance))
        return total

    def points(self, terms: Floats, measures: Floats | None = None) -> list[Points]:
        """Every response, spread over the nodes by its person's posterior in place of a measure."""
        priors = self.priors(terms)
        grid, chances = self.grid(self.index.model(terms), priors.populations)
        n_categories, n_items, n_nodes = chances.shape
        # On a very long test each block's counts are as large, and must not wait side by side.
        each = map if chances.size > _LARGE_GRID else in_threads
        del chances

        def spread_out(block: Block) -> Floats:
            posterior, _ = self._posterior(grid, priors, block)
            return np.array([block.matrix(by_cell).T @ posterior for by_cell in block.counts])

        counts = reduce(iadd, each(spread_out, self.groups.blocks))
        pieces = np.array_split(np.arange(n_items), min(1 + counts.size // _PIECE_VALUES, n_items))
        return [
            Points(
                np.repeat(piece, n_nodes),
                np.tile(grid.nodes, len(piece)),
                counts[:, piece].reshape(n_categories, -1),
            )
            for piece in pieces
        ]


def _standardised(weights: Floats, nodes: Floats, priors: Priors) -> tuple[Floats, Floats]:
    """Each row's weighted sum of z and of its square, with z standard under its prior."""
    middle = nodes[len(nodes) // 2]
    total, first, second = (weights @ np.vander(nodes - middle, 3, increasing=True)).T
    offsets = priors.means - middle
    return (first - offsets * total) / priors.sds, (
        second - offsets * (2 * first - offsets * total)
    ) / priors.sds**2


def _polynomials(posterior: Floats, nodes: Floats) -> Iterator[Floats]:
    """(groups, nodes) polynomials of degree 1, 2, ..., orthonormal under each group's posterior."""
    centred = nodes - (posterior @ nodes)[:, None]
    before, current, norm = np.zeros(centred.shape), np.ones(centred.shape), np.zeros((1, 1))
    for _ in range(_HIGHEST_DEGREE):
        raised = centred * current
        raised -= np.einsum("gq,gq,gq->g", posterior, raised, current)[:, None] * current
        raised -= norm * before
        norm = np.sqrt(np.einsum("gq,gq,gq->g", posterior, raised, raised))[:, None]
        before, current = current, raised / norm
        yield current


def fit_marginal(
    likelihood: MarginalLikelihood,
    items: Parameters,
    start: Populations,
    *,
    fixed_mean: bool,
    fixed_variance: bool,
    stopping: Stopping,
) -> tuple[Optimum, Parameters]:
    """The optimum and its parameters. The first population stays at its start where fixed."""
    count, locations = len(start.means), np.append(start.means, np.zeros(likelihood.n_slopes))
    values = np.append(locations, np.log(start.sds))
    lower = np.append(locations - _FARTHEST_MEAN, np.full(count, np.log(LEAST_VARIANCE) / 2))
    upper = np.append(locations + _FARTHEST_MEAN, np.full(count, np.log(_GREATEST_SD)))
    for position, fixed in ((0, fixed_mean), (len(locations), fixed_variance)):
        if fixed:
            lower[position] = upper[position] = values[position]
    parameters = items.extended(values, lower, upper)
    optimum = maximise(
        likelihood.evaluate, parameters, stopping, likelihood.curvature_cost, count - fixed_variance
    )
    return optimum, parameters


def fit_population(
    model: ItemModel, groups: ScoreGroups, rough: Floats
) -> tuple[Populations, float]:
    """The normal population that best fits responses to known items, and the error of its log SD.

    rough: each group's measure, to start from.
    """
    index = StepIndex.of_model(model)
    likelihood = MarginalLikelihood(
        groups, np.zeros(len(groups), np.intp), index, np.zeros(len(index)), n_free_steps=0
    )
    mean = np.average(rough, weights=groups.weight, keepdims=True)
    spread = np.sqrt(np.average((rough - mean) ** 2, weights=groups.weight, keepdims=True))
    start = Populations(mean, (0.9 * spread).clip(0.5, 5))
    items = fixed_parameters(index.terms(model))
    optimum, _ = fit_marginal(
        likelihood, items, start, fixed_mean=False, fixed_variance=False, stopping=Stopping()
    )
    return likelihood.populations(optimum.terms), float(
        optimum.curvature.solve(np.array([0.0, 1]))[1] ** 0.5
    )
