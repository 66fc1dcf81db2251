"""A table of anchors for raters and other facets."""

import numpy as np

from ogive.core.options.values import SideSource
from ogive.io.side_tables.common import logits_of, named_table
from ogive.io.side_tables.spare_columns import ABOUT_ITEMS, plain_label, refuse_spare_columns
from ogive.irt.bank import Units
from ogive.raters.anchors import Anchor

_COLUMNS = ("facet", "element", "measure")
_EXTRAPOLATED = ("minimum score", "maximum score")


def read_facet_anchors(source: SideSource, units: Units) -> list[Anchor]:
    """From a table of facet, element, measure and any group. `facets.csv` is one."""
    table = named_table(source, "the anchors", _COLUMNS, len(_COLUMNS))
    refuse_spare_columns(
        table, (*_COLUMNS, "group"), f"{ABOUT_ITEMS}|ratings|seifindependent|(observed|fair)average"
    )
    measures = logits_of(table, "measure", units).tolist()
    groups, statuses = (
        table.texts(name, required=False) if table.has(name) else [""] * len(measures)
        for name in ("group", "status")
    )
    anchors = {}
    rows = zip(table.texts("facet"), table.texts("element"), measures, groups, strict=True)
    for row, (facet, element, measure, group) in enumerate(rows):
        if (key := (plain_label(facet), plain_label(element))) in anchors:
            raise table.error(row, f"lists the {facet} {element} again. Keep one of its rows.")
        if np.isnan(measure) and not statuses[row]:
            raise table.error(row, "has no measure. Fill it in, or remove the row.")
        if not (np.isnan(measure) or statuses[row] in _EXTRAPOLATED):
            anchors[key] = Anchor(facet, element, measure, plain_label(group))
    if not anchors:
        raise table.table.error("no row has a measure that can be held.")
    return list(anchors.values())
