"""Marginal maximum likelihood. The terms are the steps, the means, then the log SDs."""

from collections.abc import Iterator
from functools import partial, reduce
from operator import iadd

import numpy as np

from ogive.arrays import Floats, Ints, add_up
from ogive.rasch.fit import Points
from ogive.rasch.groups import Block, ScoreGroups
from ogive.rasch.information import (
    COSTLY,
    Entries,
    Evaluation,
    cross_products,
    curvature_cost,
    product_type,
)
from ogive.rasch.model import ItemModel, tails
from ogive.rasch.optimise import Optimum, Stopping, maximise
from ogive.rasch.parameters import Parameters, StepIndex
from ogive.rasch.population import (
    FIRST_REACH,
    NEGLIGIBLE_AT_EDGE,
    WIDENING,
    Grid,
    Populations,
    at_edge,
)

# A variance that the data would put at 0 rests here instead.
LEAST_VARIANCE = 0.001
_GREATEST_SD = 15.0
_FARTHEST_MEAN = 25.0
_HIGHEST_DEGREE = 12
# The series for the missing information ends at a term this small beside its first.
_SERIES_END = 1e-8
_COSTLY_SERIES_END = 1e-3


class MarginalLikelihood:
    """labels: each group's population. observed: the weight of the scores that passed each step."""

    def __init__(
        self,
        groups: ScoreGroups,
        labels: Ints,
        index: StepIndex,
        observed: Floats,
        n_free_steps: int,
        n_populations: int = 1,
    ) -> None:
        self.groups, self.labels, self.index, self.observed = groups, labels, index, observed
        self.sizes = np.bincount(labels, groups.weight, n_populations)
        self._reach = FIRST_REACH
        self.curvature_cost = curvature_cost(groups, n_free_steps, 1200)

    def populations(self, terms: Floats) -> Populations:
        means, log_sds = terms[len(self.index) :].reshape(2, -1)
        return Populations(means, np.exp(log_sds))

    def grid(self, model: ItemModel, populations: Populations) -> tuple[Grid, Floats]:
        """The nodes that this model needs, and the category probabilities at them."""
        peaks = model.peak_information
        sharpest = np.max([(block.incidence @ peaks).max() for block in self.groups.blocks])
        nodes = populations.nodes(float(populations.spacing(sharpest, peaks.max())), self._reach)
        chances, normalisers = model.on_grid(nodes)
        return Grid(nodes, normalisers, populations.log_weights(nodes)), chances

    def _posterior(self, grid: Grid, block: Block) -> tuple[Floats, Floats]:
        span = block.groups
        return grid.posterior(block.incidence, self.groups.raw[span], self.labels[span])

    def evaluate(self, terms: Floats) -> Evaluation:
        populations = self.populations(terms)
        grid, chances = self.grid(self.index.model(terms), populations)

        def expect(block: Block) -> tuple[float, Floats, Floats]:
            posterior, marginals = self._posterior(grid, block)
            weights = self.groups.weight[block.groups]
            members = np.equal.outer(np.arange(len(self.sizes)), self.labels[block.groups])
            posterior *= weights[:, None]
            return (
                float(weights @ marginals),
                block.incidence.T @ posterior,
                members.astype(float) @ posterior,
            )

        log_likelihood, by_item, by_population = add_up(self.groups.each_block(expect))
        if (at_edge(by_population) > NEGLIGIBLE_AT_EDGE * self.sizes).any():
            self._reach *= WIDENING
            return self.evaluate(terms)
        log_likelihood -= self.observed @ terms[: len(self.index)]
        passing = tails(chances)
        expected = np.einsum("kiq,iq->ki", passing, by_item)
        z = populations.standardise(grid.nodes)
        for_means = (by_population * z).sum(axis=1) / populations.sds
        for_sds = (by_population * z**2).sum(axis=1) - self.sizes

        def complete() -> Entries:
            products = np.einsum("kiq,liq->kli", passing * by_item, passing)
            return Entries.within_items(self.index, expected, products).with_diagonal(
                len(self.index), np.append(self.sizes / populations.sds**2, 2 * self.sizes)
            )

        # How each term's score varies from node to node.
        scores = np.vstack([self.index.flatten(passing), z / populations.sds[:, None], z**2])
        gradient = np.concatenate(
            [self.index.flatten(expected) - self.observed, for_means, for_sds]
        )
        missing = partial(self._missing_information, grid, scores, for_means, for_sds)
        return Evaluation(float(log_likelihood), gradient, complete, missing)

    def _missing_information(
        self,
        grid: Grid,
        scores: Floats,
        for_means: Floats,
        for_sds: Floats,
        terms: Ints,
        exact: bool,
    ) -> Floats:
        """The summed posterior covariance of the scores (terms, nodes).

        Each posterior's orthonormal polynomials turn it into a fast-falling series of outer
        products. Two terms are exact for the populations, and near enough for a Newton step.
        """
        precision = product_type(self.curvature_cost)
        end = _SERIES_END if self.curvature_cost < COSTLY else _COSTLY_SERIES_END
        count, n_items = len(self.sizes), self.groups.design.n_items
        n_steps = int(np.searchsorted(terms, len(self.index)))
        owner = np.append(self.index.item, n_items + np.tile(np.arange(count), 2))[terms]
        by_node = scores[terms].T.astype(precision)

        def covariance(block: Block) -> Floats:
            total = np.zeros((len(terms), len(terms)))
            posterior, _ = self._posterior(grid, block)
            takes = np.zeros((len(posterior), n_items + count), bool)
            takes[block.cells.persons_of_responses(), block.items] = True
            takes[np.arange(len(posterior)), n_items + self.labels[block.groups]] = True
            applies = takes.take(owner, axis=1)
            weighted = posterior * np.sqrt(self.groups.weight[block.groups])[:, None]
            first = 0.0
            for degree, polynomial in enumerate(_polynomials(posterior, grid.nodes), 1):
                # Rounding off what cannot matter keeps slow subnormal numbers out.
                rows = (weighted * polynomial).round(15).astype(precision) @ by_node
                rows *= applies
                size = float(np.einsum("ij,ij->", rows[:, :n_steps], rows[:, :n_steps]))
                first = first or size
                if degree > 2 and size <= end * first:
                    break
                total += cross_products(rows, block.filled_share)
                if degree == 2 and not exact:
                    break
            return total

        total: Floats = reduce(iadd, self.groups.each_block(covariance))
        # The complete information holds the populations' expected curvature; this is the rest.
        rest = 2 * np.block(
            [[np.diag(0 * for_means), np.diag(for_means)], [np.diag(for_means), np.diag(for_sds)]]
        )
        own = terms[n_steps:] - len(self.index)
        total[n_steps:, n_steps:] -= rest[own][:, own]
        return total

    def points(self, model: ItemModel, populations: Populations) -> Points:
        """Every response, spread over the nodes by its person's posterior."""
        grid, chances = self.grid(model, populations)
        n_categories, n_items, n_nodes = chances.shape

        def spread_out(block: Block) -> Floats:
            posterior, _ = self._posterior(grid, block)
            return np.array([block.matrix(by_cell).T @ posterior for by_cell in block.counts])

        counts = reduce(iadd, self.groups.each_block(spread_out))
        items = np.repeat(np.arange(n_items), n_nodes)
        return Points(items, np.tile(grid.nodes, n_items), counts.reshape(n_categories, -1))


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
    fixed_mean: bool,
    fixed_variance: bool,
    stopping: Stopping,
) -> tuple[Optimum, Parameters]:
    """The first population's mean and variance stay at their starting values where fixed."""
    count = len(start.means)
    values = np.append(start.means, np.log(start.sds))
    lower = np.append(start.means - _FARTHEST_MEAN, np.full(count, np.log(LEAST_VARIANCE) / 2))
    upper = np.append(start.means + _FARTHEST_MEAN, np.full(count, np.log(_GREATEST_SD)))
    for position, fixed in ((0, fixed_mean), (count, fixed_variance)):
        if fixed:
            lower[position] = upper[position] = values[position]
    parameters = items.extended(values, lower, upper)
    optimum = maximise(
        likelihood.evaluate, parameters, stopping, likelihood.curvature_cost, count - fixed_variance
    )
    return optimum, parameters
