"""Every row's posterior on known items and a known population, a piece at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ogive.dimensions.grid import MOST_DIMENSIONS, on_grid
from ogive.dimensions.persons import JointRows
from ogive.dimensions.posterior import Evidence, Integrator, Posterior
from ogive.dimensions.propagation import Propagation
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats
from ogive.numerics.threads import in_threads

# Nodes reach so many SDs beyond the persons' prior means.
_REACH = 6.0
# They lie so many of a posterior's narrowest SDs apart, which integrates it to about 1 in 10^6.
_SPACING = 1.15
# A grid is used while its rows times nodes are about this few.
_MOST_GRID_VALUES = 1e9
_USUAL_NODES = 35
_GRID_ROWS, _PROPAGATION_ROWS = 256, 2048


@dataclass(frozen=True, eq=False)
class Nodes:
    """Evenly spaced measures, and the part of them that each dimension needs."""

    every: Floats
    windows: list[slice]


def fits_grid(n_dimensions: int, n_rows: int) -> bool:
    is_small = n_rows * _USUAL_NODES**n_dimensions <= _MOST_GRID_VALUES
    return n_dimensions <= 2 or (n_dimensions <= MOST_DIMENSIONS and is_small)


class Integration:
    """The pieces of some rows, each with its integrator. finer: divides the nodes' spacing."""

    def __init__(self, rows: JointRows, uses_grid: bool, finer: float = 1) -> None:
        self.rows, self.uses_grid, self.finer = rows, uses_grid, finer
        size = _GRID_ROWS if uses_grid and len(rows.subtests) > 2 else _PROPAGATION_ROWS
        self._pieces: list[tuple[slice, Integrator]] = [
            (slice(first, first + size), on_grid if uses_grid else Propagation())
            for first in range(0, len(rows), size)
        ]

    def nodes(self, model: ItemModel, means: Floats, covariance: Floats) -> Nodes:
        peaks, sds = model.peak_information, np.sqrt(covariance.diagonal())
        information = [max(part.most(peaks), 8 * peaks.max()) for part in self.rows.subtests]
        precision = np.linalg.inv(covariance) + np.diag(information)
        narrowest = 1 / precision.diagonal().max()
        if self.uses_grid:
            # What a grid can miss is a dimension, or the sum or the difference of two.
            posterior = np.linalg.inv(precision)
            variances = posterior.diagonal()
            of_pairs = np.add.outer(variances, variances) - 2 * np.abs(posterior)
            narrowest = (of_pairs + np.diag(variances)).min()
        spacing = _SPACING * narrowest**0.5 / self.finer
        first = np.floor((means.min(axis=0) - _REACH * sds) / spacing).astype(int)
        last = np.ceil((means.max(axis=0) + _REACH * sds) / spacing).astype(int)
        ends = zip((first - first.min()).tolist(), (last - first.min()).tolist(), strict=True)
        windows = [slice(low, high + 1) for low, high in ends]
        return Nodes(spacing * np.arange(first.min(), last.max() + 1), windows)

    def each[Outcome](
        self,
        work: Callable[[slice, Posterior], Outcome],
        model: ItemModel,
        nodes: Nodes,
        means: Floats,
        covariance: Floats,
    ) -> Iterator[Outcome]:
        """What the work makes of each piece's rows and their posteriors. means: (rows, dimensions)."""
        table, subtests = model.on_grid(nodes.every)[1], self.rows.subtests
        places = [nodes.every[window] for window in nodes.windows]
        logs = [
            part.logs(model, place, table[:, window])
            for part, place, window in zip(subtests, places, nodes.windows, strict=True)
        ]

        def on_piece(piece: tuple[slice, Integrator]) -> Outcome:
            rows, integrate = piece
            of_rows = [
                by_group.T.take(part.of_row[rows], axis=1).T
                for by_group, part in zip(logs, subtests, strict=True)
            ]
            return work(rows, integrate(Evidence(places, of_rows, means[rows], covariance)))

        return in_threads(on_piece, self._pieces)
