"""The E-step: sums over the persons' posteriors, which add up over any division of the persons."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from operator import iadd
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.curvature import COSTLY, cross_products, narrow_products, product_type
from ogive.irt.estimators.mml_items import ItemTerms
from ogive.irt.estimators.mml_pieces import Piece, ScorePiece, Window, pattern_pieces
from ogive.irt.models.categories import tails
from ogive.irt.population.normal import Grid, Populations, Priors
from ogive.numerics.arrays import Floats, Ints, add_up, totals
from ogive.numerics.threads import in_threads

HIGHEST_DEGREE = 12
_THINNED_PER_ITEM = 4000
_SPANNING_ITEMS = 1000
_SPAN_END = 1e-12
_LARGE_GRID = 1 << 22
# The series for the missing information ends at a term this small beside its first.
_SERIES_END = 1e-8
_COSTLY_SERIES_END = 1e-3


@dataclass(frozen=True, eq=False)
class Trial:
    """The items and the populations at one set of terms. slopes: of a latent regression."""

    grid: Grid
    items: ItemTerms
    populations: Populations
    slopes: Floats


class Expected(NamedTuple):
    """Weighted sums over the posteriors, in which z is a measure standardised by its prior.

    tallies: as the pieces' `tally` gives them. The rest are by population, in their last axis.
    pulls: (1 + slopes, populations) of z over the prior's SD; then of that times each covariate.
    squares: of z squared. edges: of the shares on the grid's outermost nodes.
    """

    log_likelihood: float
    tallies: Floats
    pulls: Floats
    squares: Floats
    edges: Floats


class Sample:
    """Persons in memory, as groups.

    labels: each group's population. covariates: (groups, slopes), centred within populations.
    """

    def __init__(
        self,
        pieces: list[Piece],
        weights: Floats,
        labels: Ints,
        n_populations: int,
        covariates: Floats,
    ) -> None:
        self.pieces, self.weights, self.labels, self.covariates = (
            pieces,
            weights,
            labels,
            covariates,
        )
        self.sizes = totals(labels, weights, n_populations)

    @classmethod
    def of(
        cls, groups: ScoreGroups, labels: Ints, n_populations: int, covariates: Floats | None
    ) -> Self:
        pieces: list[Piece]
        if groups.by_pattern:
            pieces = [*pattern_pieces(groups.design, groups.n_categories)]
        else:
            pieces = [ScorePiece(b, Window() if groups.by_share else None) for b in groups.blocks]
        covariates = np.empty((len(groups), 0)) if covariates is None else covariates
        return cls(pieces, groups.weight, labels, n_populations, covariates)

    def thinned(self, groups: ScoreGroups, sizes: Floats) -> Sample:
        """Some of these patterns, weighted to stand for populations of these sizes.

        They are taken evenly along the scores, so sums over them are good to a few parts in 1,000.
        """
        size = _THINNED_PER_ITEM * groups.design.n_items / groups.design.lengths.mean()
        chances = np.minimum(self.weights * size / self.sizes[self.labels], 1)
        order = np.argsort(self.labels, kind="stable")
        kept = np.sort(order[np.diff(np.floor(0.5 + chances[order].cumsum()), prepend=0) > 0])
        weights, labels = self.weights[kept] / chances[kept], self.labels[kept]
        weights *= (sizes / totals(labels, weights, len(sizes)))[labels]
        pieces: list[Piece] = [*pattern_pieces(groups.design.take(kept), groups.n_categories)]
        return Sample(pieces, weights, labels, len(sizes), self.covariates[kept])

    def summed(self, work: Callable[[Sample], tuple[Any, ...]]) -> tuple[Any, ...]:
        return work(self)

    def most(self, by_item: Floats) -> float:
        """The largest sum of a column of these values (items, columns) over one person's items."""
        return max(piece.most(by_item) for piece in self.pieces)

    def priors(self, populations: Populations, slopes: Floats) -> Priors:
        return Priors(populations, self.labels, self.covariates @ slopes if len(slopes) else None)

    def expected(self, trial: Trial) -> Expected:
        priors, nodes = self.priors(trial.populations, trial.slopes), trial.grid.nodes
        count = len(self.sizes)
        at_edges = np.isin(nodes, nodes[[0, -1]])
        by_node = np.vstack([_powers(nodes), at_edges])

        def expect(piece: Piece) -> tuple[Any, ...]:
            piece_priors, weights = priors[piece.groups], self.weights[piece.groups]
            mixture = piece.mixture(trial.grid, piece_priors)
            shares, window, posteriors, marginals = mixture
            *moments, edges = mixture.means(by_node[:, window]) * weights
            z, squares = _standardised(moments, nodes, piece_priors)
            pulls = z / piece_priors.sds
            of_slopes = self.covariates[piece.groups].T * pulls
            sums = np.array(
                [
                    totals(piece_priors.labels, row, count)
                    for row in (pulls, *of_slopes, squares, edges)
                ]
            )
            if shares is None:
                tallies = piece.tally(np.multiply(posteriors, weights[:, None], out=posteriors))
            else:
                tallies = piece.tally(shares * weights[:, None]) @ posteriors
            return float(weights @ marginals), _widened(tallies, window, nodes), sums

        log_likelihood, tallies, sums = add_up(in_threads(expect, self.pieces))
        # Rounding may leave a tally that should be 0 just below it.
        return Expected(log_likelihood, tallies.clip(0), sums[:-2], sums[-2], sums[-1])

    def explained(self, slopes: Floats) -> Floats:
        """By population, the sum of squares that a regression explains."""
        return totals(self.labels, self.weights * (self.covariates @ slopes) ** 2, len(self.sizes))

    def slope_information(self, populations: Populations) -> Floats:
        """(slopes, slopes): what known measures would tell of a regression."""
        precisions = self.weights / populations.sds[self.labels] ** 2
        return np.asarray((self.covariates.T * precisions) @ self.covariates)

    def score_covariance(self, trial: Trial, terms: Ints, degrees: range, cost: float) -> Floats:
        """The summed posterior covariance of the terms' scores, as far as it is of these degrees.

        Each posterior's orthonormal polynomials turn it into a fast-falling series of outer
        products. Two terms are exact for the populations, and near enough for a Newton step.
        """
        index, precision = trial.items.index, product_type(cost)
        end = _SERIES_END if cost < COSTLY else _COSTLY_SERIES_END
        of_items, others = np.split(terms, [np.searchsorted(terms, index.n_terms)])
        scores = trial.items.scores(of_items, len(others), precision)
        priors = self.priors(trial.populations, trial.slopes)

        def covariance(piece: Piece) -> Floats:
            total, first = np.zeros((len(terms), len(terms))), 0.0
            window, series = self._series(piece, trial.grid, priors, degrees)
            project = scores.projector(piece, window)
            for degree, measure, of_populations in series:
                rows = project(measure.astype(precision))
                size = float(np.einsum("ij,ij->", rows, rows))
                first = first or size
                if degree > 2 and size <= end * first:
                    break
                if degree <= 2 and len(others):
                    rows[:, len(of_items) :] = of_populations()[:, others - index.n_terms]
                total += cross_products(rows, piece.filled_share)
            return total

        total: Floats = reduce(iadd, in_threads(covariance, self.pieces))
        return total

    def narrow_covariance(self, trial: Trial, design: sparse.csr_array, degrees: range) -> Floats:
        """The same over the parameters of a narrow design on Rasch steps, cell by cell."""
        index, priors = trial.items.index, self.priors(trial.populations, trial.slopes)
        of_steps, of_others = design[: len(index)], design[len(index) :]
        passing = tails(trial.items.chances).transpose(1, 0, 2)
        # The curves are smooth and much alike, so a few directions span them all.
        some = passing[:: 1 + len(passing) // _SPANNING_ITEMS].reshape(-1, passing.shape[2])
        strengths, directions = np.linalg.eigh(some.T @ some)
        directions = directions[:, strengths > _SPAN_END * strengths[-1]]
        passing = np.ascontiguousarray(passing @ directions, np.float32)

        def covariance(piece: Any) -> Floats:
            window, terms = self._series(piece, trial.grid, priors, degrees)
            cells, series = piece.block.cells, list(terms)
            along = [measure @ directions[window] for _, measure, _ in series]
            by_group = np.stack(along, axis=2, dtype=np.float32)
            by_cell: Floats = passing[cells.items] @ np.repeat(by_group, cells.lengths, axis=0)
            parts = []
            for n, (degree, _, of_populations) in enumerate(series):
                parts.append(index.by_group(cells, by_cell[:, :, n].T.astype(float)) @ of_steps)
                if degree <= 2:
                    parts[-1] += sparse.csr_array(of_populations()) @ of_others
            return narrow_products(sparse.vstack(parts, "csr"))

        total: Floats = reduce(iadd, in_threads(covariance, self.pieces))
        return total

    def _series(
        self, piece: Piece, grid: Grid, priors: Priors, degrees: range
    ) -> tuple[slice, Iterator[tuple[int, Floats, Callable[[], Floats]]]]:
        """A piece's window, and for each degree the weights (groups, nodes) of its scores.

        With each comes a function that gives those of the means, slopes and log SDs.
        """
        priors = priors[piece.groups]
        window, posterior, _ = piece.posterior(grid, priors)
        nodes = grid.nodes[window]
        weighted = posterior * np.sqrt(self.weights[piece.groups])[:, None]

        def of_populations(measure: Floats) -> Floats:
            members = priors.labels[:, None] == np.arange(len(self.sizes))
            locations = np.hstack([members, self.covariates[piece.groups]]) / priors.sds[:, None]
            z, square = _standardised(_powers(nodes) @ measure.T, nodes, priors)
            return np.hstack([locations * z[:, None], members * square[:, None]]).round(15)

        def series() -> Iterator[tuple[int, Floats, Callable[[], Floats]]]:
            up_to_last = range(1, degrees.stop)
            for degree, polynomial in zip(up_to_last, _polynomials(posterior, nodes), strict=False):
                if degree in degrees:
                    # Rounding off what cannot matter keeps slow subnormal numbers out.
                    measure = (weighted * polynomial).round(15)
                    yield degree, measure, partial(of_populations, measure)

        return window, series()

    def counts(self, trial: Trial) -> Floats:
        """(categories, items, nodes): every response, spread over the nodes by its posterior."""
        priors = self.priors(trial.populations, trial.slopes)

        def spread_out(piece: Piece) -> Floats:
            window, posterior, _ = piece.posterior(trial.grid, priors[piece.groups])
            counts = piece.counts(posterior, self.weights[piece.groups])
            return _widened(counts, window, trial.grid.nodes)

        # On a very long test each piece's counts are as large, and must not wait side by side.
        each = map if trial.items.chances.size > _LARGE_GRID else in_threads
        counts: Floats = reduce(iadd, each(spread_out, self.pieces))
        return counts


def _widened(sums: Floats, window: slice, nodes: Floats) -> Floats:
    """Sums at the nodes of a window, as sums at all the nodes."""
    if sums.shape[-1] == len(nodes):
        return sums
    whole = np.zeros((*sums.shape[:-1], len(nodes)))
    whole[..., window] = sums
    return whole


def _powers(nodes: Floats) -> Floats:
    """(3, nodes): 1, the distance from the middle node, and its square."""
    return np.vander(nodes - nodes[len(nodes) // 2], 3, increasing=True).T


def _standardised(sums: Iterable[Floats], nodes: Floats, priors: Priors) -> tuple[Floats, Floats]:
    """From each group's sums of `_powers`, those of z and of its square."""
    total, first, second = sums
    offsets = priors.means - nodes[len(nodes) // 2]
    return (first - offsets * total) / priors.sds, (
        second - offsets * (2 * first - offsets * total)
    ) / priors.sds**2


def _polynomials(posterior: Floats, nodes: Floats) -> Iterator[Floats]:
    """(groups, nodes) polynomials of degree 1, 2, ..., orthonormal under each group's posterior."""
    centred = np.subtract(nodes, (posterior @ nodes)[:, None], out=np.empty_like(posterior))
    norm = np.sqrt(np.einsum("gq,gq,gq->g", posterior, centred, centred))[:, None]
    before: Floats | float = 1.0
    current = centred / norm
    for _ in range(HIGHEST_DEGREE):
        yield current
        raised = centred * current
        raised -= np.einsum("gq,gq,gq->g", posterior, raised, current)[:, None] * current
        raised -= norm * before
        norm = np.sqrt(np.einsum("gq,gq,gq->g", posterior, raised, raised))[:, None]
        before, current = current, raised / norm
