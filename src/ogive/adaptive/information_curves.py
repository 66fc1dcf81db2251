"""Every item's Fisher information at many measures, from a polynomial about each node."""

import numpy as np
from numpy.polynomial import chebyshev
from scipy import sparse

from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats, Ints

# Nodes lie well inside the width of the steepest item, so each term gains more than a digit.
TERMS = 12


class InformationCurves:
    """The items' information between evenly spaced nodes, to about 12 digits of its peak.

    Making it costs as much as `TERMS` measures for each node. A measure then costs that many
    multiplications an item, whatever the model.
    """

    def __init__(self, model: ItemModel, nodes: Floats) -> None:
        self._nodes, self._spacing = nodes, nodes[1] - nodes[0]
        points, items = chebyshev.chebpts1(TERMS), model.every_item[None]
        values = [model.information(items, nodes[:, None] + p * self._spacing / 2) for p in points]
        to_terms = np.linalg.inv(chebyshev.chebvander(points, TERMS - 1))
        self._terms = (to_terms @ np.stack(values, axis=1)).reshape(len(nodes) * TERMS, -1)

    def at(self, measures: Floats) -> Floats:
        """(measures, items), for measures within the nodes."""
        nearest: Ints = np.rint((measures - self._nodes[0]) / self._spacing).astype(int)
        offsets = 2 * (measures - self._nodes[nearest]) / self._spacing
        weights = chebyshev.chebvander(offsets, TERMS - 1).ravel()
        columns = (TERMS * nearest[:, None] + np.arange(TERMS)).ravel()
        entries = (weights, columns, TERMS * np.arange(len(measures) + 1))
        return np.asarray(
            sparse.csr_array(entries, (len(measures), len(self._terms))) @ self._terms
        )
