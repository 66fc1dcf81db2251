"""The chart of how several dimensions go together."""

import numpy as np

from ogive.core.names import short_names
from ogive.dimensions.estimates import DimensionEstimates
from ogive.irt.checks.discrimination import SAME_TRAIT
from ogive.present.charts.chart import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    Chart,
    chart,
    first_of,
    layer,
    named_axis,
    number,
    series,
    tooltip,
)
from ogive.studies.subscales.distinctness import ALIKE, DISTINCT, UNSURE, pairs

_MOST_PAIRS = 28
_SHORT_NAME = 11


def dimension_correlations(result: DimensionEstimates) -> Chart:
    """Each pair's latent correlation with its 95% interval, the strongest first."""
    table = pairs(result).sort_values("correlation", key=abs, ascending=False)
    cut, table = first_of(_MOST_PAIRS, len(table), "pairs"), table[:_MOST_PAIRS]
    short = dict(zip(result.names, short_names(result.names, _SHORT_NAME), strict=True))
    labels = table["dimension"].map(short) + ", " + table["other"].map(short)
    table = table.assign(row=np.arange(len(table)))
    y, names = named_axis("row", labels.tolist())
    lowest = min(0.0, np.floor(5 * table[["low", "correlation"]].min().min()) / 5)
    x = number("correlation", "Latent correlation", (lowest, 1), axis={"tickCount": 5})
    colour = series("verdict", [DISTINCT, UNSURE, ALIKE], [BLUE, GREY, VERMILION])
    tips = tooltip(
        dimension="Dimension", other="Other", correlation="Correlation", low="From", high="To"
    )
    limits = {"correlation": [end for end in (SAME_TRAIT, -SAME_TRAIT) if end > lowest]}
    bars = {"type": "rule", "strokeWidth": 2}
    dots = {"type": "circle", "size": 70, "opacity": 1}
    layers = [
        layer(limits, {"type": "rule", "color": INK, "strokeDash": [5, 4]}, x=x),
        layer(table, bars, x=x | {"field": "low"}, x2={"field": "high"}, y=y, color=colour),
        layer(table, dots, x=x, y=y, color=colour, tooltip=tips),
    ]
    height = max(90, 24 * len(table))
    return chart("Correlations of the dimensions", layers, height, cut, params=[names])
