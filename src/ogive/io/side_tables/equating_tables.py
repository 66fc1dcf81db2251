"""The small tables of an equating: testlets, and the points and weights of a quadrature."""

from collections.abc import Collection

import numpy as np

from ogive.banks.equating.grids import Grid
from ogive.core.errors import InputError, listing
from ogive.core.options.values import SideSource
from ogive.data.naming import repeats
from ogive.io.side_tables.common import named_table, read_item_sets
from ogive.io.side_tables.spare_columns import refuse_spare_columns
from ogive.irt.bank import WIDEST_LOGIT

_QUADRATURE = ("point", "new", "old")
_FEWEST_POINTS, _MOST_POINTS = 3, 1001


def read_testlets(source: SideSource, known: Collection[str]) -> dict[str, str]:
    """Each item's testlet. known: the items of both banks."""
    sets = read_item_sets(source, "the testlets", "testlet")
    pairs = [(item, testlet) for testlet, items in sets.items() for item in items]
    if unknown := [item for item, _ in pairs if item not in known]:
        raise InputError(f"The testlets name {listing(unknown)}, which neither bank has.")
    if twice := repeats(item for item, _ in dict.fromkeys(pairs)):
        raise InputError(f"An item can be in one testlet only, unlike {listing(twice)}.")
    return dict(pairs)


def read_quadrature(source: SideSource) -> tuple[Grid, Grid]:
    """The grids of the new bank and of the old, each on its own scale."""
    table = named_table(source, "the quadrature", _QUADRATURE, 3)
    refuse_spare_columns(table, _QUADRATURE)
    points, new, old = (table.numbers(column) for column in _QUADRATURE)
    if (has_blank := np.isnan(points + new + old)).any():
        raise table.error(int(has_blank.argmax()), "needs a point and both weights.")
    if len(points) > _MOST_POINTS or (np.abs(points) > WIDEST_LOGIT).any():
        raise table.table.error(
            f"it may have up to {_MOST_POINTS:,} points, within {WIDEST_LOGIT} logits of 0."
        )
    for column, weights in (("new", new), ("old", old)):
        if (weights < 0).any():
            raise table.error(int(weights.argmin()), f"has a negative weight under {column}.")
        if len(np.unique(points[weights > 0])) < _FEWEST_POINTS:
            raise table.table.error(f"{column} needs weights at {_FEWEST_POINTS} points or more.")
    return Grid.weighted(points, new), Grid.weighted(points, old)
