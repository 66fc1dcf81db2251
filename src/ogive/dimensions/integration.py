"""Every row's posterior on known items and a known population, a piece at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import prod

import numpy as np

from ogive.dimensions.covariance import correlations_of
from ogive.dimensions.grid import MOST_DIMENSIONS, WIDEST_TILT, on_grid
from ogive.dimensions.persons import JointRows
from ogive.dimensions.posterior import Evidence, Integrator, Posterior
from ogive.dimensions.propagation import Propagation
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats, Ints
from ogive.numerics.threads import in_threads

# At first, nodes reach so many SDs beyond the persons' prior means.
_REACH = 6.0
# They must cover so many of every posterior's SDs on either side of its mean.
_COVERED = 4.0
_FARTHEST_REACH = 100.0
# They lie so many of a posterior's narrowest SDs apart, which integrates it to about 1 in 10^6.
_SPACING = 1.15
# A grid of three dimensions is used while its nodes, and those times its rows, are this few.
_MOST_GRID_NODES, _MOST_GRID_VALUES = 1e6, 1e9
_GRID_ROWS, _PROPAGATION_ROWS = 256, 2048


@dataclass(frozen=True, eq=False)
class Nodes:
    """Each dimension's evenly spaced measures, one after another, and where each one's stand."""

    every: Floats
    windows: list[slice]

    @property
    def places(self) -> list[Floats]:
        return [self.every[window] for window in self.windows]


class Integration:
    """The pieces of some rows, each with its integrator. reach: of the nodes, in prior SDs."""

    def __init__(self, rows: JointRows, uses_grid: bool, reach: float = _REACH) -> None:
        self.rows, self.uses_grid, self.reach = rows, uses_grid, reach
        size = _GRID_ROWS if uses_grid and len(rows.subtests) > 2 else _PROPAGATION_ROWS
        self._pieces: list[tuple[slice, Integrator]] = [
            (slice(first, first + size), on_grid if uses_grid else Propagation())
            for first in range(0, len(rows), size)
        ]

    def nodes(self, model: ItemModel, means: Floats, covariance: Floats, finer: float = 1) -> Nodes:
        """means: (rows, dimensions). finer: divides the spacing."""
        peaks, sds = model.peak_information, np.sqrt(covariance.diagonal())
        information = [
            max(part.most(peaks), 8 * peaks.max(where=self.rows.dimension == n, initial=0))
            for n, part in enumerate(self.rows.subtests)
        ]
        narrowest = np.linalg.inv(np.linalg.inv(covariance) + np.diag(information))
        spacings = _SPACING * np.sqrt(narrowest.diagonal()) / finer
        if self.uses_grid:
            # What a grid can miss is a dimension, or the sum or the difference of two.
            closest = np.abs(np.tril(correlations_of(narrowest), -1)).max()
            spacings *= min(1, 2 - 2 * closest) ** 0.5
        means = means if len(means) else np.zeros((1, len(sds)))
        first = np.floor((means.min(axis=0) - self.reach * sds) / spacings)
        last = np.ceil((means.max(axis=0) + self.reach * sds) / spacings)
        places = [s * np.arange(a, b + 1) for s, a, b in zip(spacings, first, last, strict=True)]
        ends = np.cumsum([0, *map(len, places)]).tolist()
        return Nodes(np.concatenate(places), [slice(*pair) for pair in pairwise(ends)])

    def on_grid_if_cheap(self, model: ItemModel, means: Floats, covariance: Floats) -> Integration:
        """The same rows on a grid, which is exact. If that would cost too much, this itself."""
        if self.uses_grid or len(covariance) > MOST_DIMENSIONS or not len(means):
            return self
        grid = Integration(self.rows, True, self.reach)
        size = prod(map(len, grid.nodes(model, means, covariance).places))
        offsets = means - means.mean(axis=0)
        tilt = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1).max() ** 0.5
        is_cheap = len(covariance) < MOST_DIMENSIONS or size * len(means) <= _MOST_GRID_VALUES
        return grid if is_cheap and size <= _MOST_GRID_NODES and tilt <= WIDEST_TILT else self

    def moments(
        self, model: ItemModel, means: Floats, covariance: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The rows' log-likelihoods, means and covariances. The reach grows until it holds them."""

        def kept(_: slice, posterior: Posterior) -> tuple[Floats, Floats, Floats]:
            return posterior.marginals, posterior.means, posterior.covariances

        count = len(covariance)
        nobody = np.empty(0), np.empty((0, count)), np.empty((0, count, count))
        while True:
            nodes = self.nodes(model, means, covariance)
            found = self.each(kept, model, nodes, means, covariance)
            marginals, centres, spreads = map(np.concatenate, zip(nobody, *found, strict=True))
            lowest, highest = np.array([place[[0, -1]] for place in nodes.places]).T
            room = np.minimum(centres - lowest, highest - centres)
            is_cut = room**2 < _COVERED**2 * spreads.diagonal(axis1=1, axis2=2)
            if not is_cut.any() or self.reach > _FARTHEST_REACH:
                return marginals, centres, spreads
            self.reach *= 1.5

    def evidence(
        self, model: ItemModel, nodes: Nodes, means: Floats, covariance: Floats
    ) -> Callable[[slice | Ints], Evidence]:
        """What is known of any of the rows."""
        table, subtests, places = model.on_grid(nodes.every)[1], self.rows.subtests, nodes.places
        logs = [
            part.logs(model, place, table[:, window])
            for part, place, window in zip(subtests, places, nodes.windows, strict=True)
        ]

        def of(rows: slice | Ints) -> Evidence:
            of_rows = [
                by_group.take(part.of_row[rows], axis=0)
                for by_group, part in zip(logs, subtests, strict=True)
            ]
            return Evidence(places, of_rows, means[rows], covariance)

        return of

    def each[Outcome](
        self,
        work: Callable[[slice, Posterior], Outcome],
        model: ItemModel,
        nodes: Nodes,
        means: Floats,
        covariance: Floats,
    ) -> Iterator[Outcome]:
        """What the work makes of each piece's rows and their posteriors."""
        evidence = self.evidence(model, nodes, means, covariance)

        def on_piece(piece: tuple[slice, Integrator]) -> Outcome:
            rows, integrate = piece
            return work(rows, integrate(evidence(rows)))

        return in_threads(on_piece, self._pieces)
