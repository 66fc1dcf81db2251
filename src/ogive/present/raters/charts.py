"""Charts of a many-facet calibration."""

import numpy as np
import pandas as pd

from ogive.core.errors import InputError
from ogive.core.names import short_names
from ogive.present.charts.chart import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    Chart,
    Spec,
    chart,
    first_of,
    labels,
    layer,
    named_axis,
    number,
    padded,
    series,
    tooltip,
)
from ogive.present.raters.rated import Rated, rater_rows

_MOST_NAMED, _MOST_ROWS, _BINS, _MAP_HEIGHT = 24, 40, 40, 440
_SOUND, _FLAGGED = "No finding", "Has a finding"
_DASHED = {"type": "rule", "color": GREY, "strokeDash": [5, 4]}


def facet_map(result: Rated) -> Chart:
    """The variable map: the persons and each facet's elements, in columns on one scale."""
    facets = result.facets.dropna(subset="measure")
    persons = result.persons["measure"].dropna()
    names = [result.checks.fit.ratings.persons.name, *facets["facet"].unique()]
    ends = padded(persons, facets["measure"], share=0.04)
    axis = {
        "values": [n + 0.5 for n in range(len(names))],
        "labelExpr": "columns[floor(datum.value)]",
        "labelFontSize": 13,
        "orient": "top",
        "grid": False,
        "ticks": False,
    }
    x, y = number("x", None, (0, len(names)), axis=axis), number("y", "Measure", ends)
    layers = [
        layer({"x": range(1, len(names))}, {"type": "rule", "color": GREY}, x=x),
        _histogram(persons, 0, ends, x, y),
    ]
    for column, name in enumerate(names[1:], 1):
        rows = facets[facets["facet"] == name].sort_values("measure")
        if len(rows) > _MOST_NAMED:
            layers.append(_histogram(rows["measure"], column, ends, x, y))
        else:
            layers += _named_points(rows, column, ends, x, y)
    return chart(
        "Variable map",
        layers,
        _MAP_HEIGHT,
        params=[{"name": "columns", "value": short_names(names, 20)}],
    )


def _histogram(values: pd.Series, column: int, ends: tuple[float, float], x: Spec, y: Spec) -> Spec:
    counts, edges = np.histogram(values, _BINS, ends)
    left = column + 0.03
    bars = {"x": left, "x2": left + 0.9 * counts / max(int(counts.max()), 1), "count": counts}
    return layer(
        pd.DataFrame(bars | {"y": edges[:-1], "y2": edges[1:]})[counts > 0],
        {"type": "rect", "color": BLUE, "opacity": 0.75},
        x=x,
        y=y,
        x2={"field": "x2"},
        y2={"field": "y2"},
        tooltip=tooltip(count="Number"),
    )


def _named_points(
    rows: pd.DataFrame, column: int, ends: tuple[float, float], x: Spec, y: Spec
) -> list[Spec]:
    """Points in rising order, with lines to names that are moved apart until none overlap."""
    measures = rows["measure"].to_numpy()
    steps = np.arange(len(rows)) * (ends[1] - ends[0]) * 13 / _MAP_HEIGHT
    upward = np.maximum.accumulate(measures - steps)
    downward = np.minimum.accumulate((measures - steps)[::-1])[::-1]
    places = ((upward + downward) / 2).clip(ends[0], ends[1] - steps[-1]) + steps
    names = short_names(list(rows["element"]), 18)
    points = pd.DataFrame(
        {"x": column + 0.08, "y": measures, "x2": column + 0.25, "y2": places, "name": names}
    )
    return [
        layer(
            points,
            {"type": "rule", "color": GREY},
            x=x,
            y=y,
            x2={"field": "x2"},
            y2={"field": "y2"},
        ),
        layer(
            points,
            {"type": "circle", "color": BLUE, "size": 45, "opacity": 0.9},
            x=x,
            y=y,
            tooltip=tooltip(name="Element", y="Measure"),
        ),
        layer(
            {"x": column + 0.25, "y": places, "name": names},
            {"type": "text", "align": "left", "dx": 3, "color": INK},
            x=x,
            y=y,
            text={"field": "name"},
        ),
    ]


def _by_finding(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Spec]]:
    colour = series("kind", [_SOUND, _FLAGGED], [BLUE, VERMILION])
    shape = colour | {"scale": {"domain": [_SOUND, _FLAGGED], "range": ["circle", "diamond"]}}
    kinds = np.where(table["faults"] == "", _SOUND, _FLAGGED)
    return table.assign(kind=kinds), {"color": colour, "shape": shape}


def rater_severity(result: Rated) -> Chart:
    """Each rater's severity against the median rater's, with its 95% interval."""
    every = rater_rows(result).dropna(subset="severity")
    farthest = every.sort_values("severity", key=abs, ascending=False)[:_MOST_ROWS]
    table, marks = _by_finding(farthest.sort_values("severity", ascending=False))
    margin = 1.96 * table["severity_se"]
    table = table[["rater", "severity", "faults", "kind"]].assign(
        row=range(len(table)), low=table["severity"] - margin, high=table["severity"] + margin
    )
    ends = padded(table["low"], table["high"], 0)
    x = number("severity", "Severity, less the median rater's", ends, axis={"tickCount": 8})
    y, names = named_axis("row", list(table["rater"]))
    layers = [
        layer({"severity": [0]}, _DASHED, x=x),
        layer(
            table, {"type": "rule", "color": INK}, x=x | {"field": "low"}, x2={"field": "high"}, y=y
        ),
        layer(
            table,
            {"type": "point", "filled": True, "size": 70, "opacity": 1},
            x=x,
            y=y,
            tooltip=tooltip(rater="Rater", severity="Severity", faults="Findings"),
            **marks,
        ),
    ]
    subtitle = first_of(_MOST_ROWS, len(every), "raters, by distance from the median")
    return chart("Raters' severity", layers, max(18 * len(table), 80), subtitle, params=[names])


def rater_habits(result: Rated) -> Chart:
    """Each rater's scatter within a piece of work, against their spread among pieces."""
    table, marks = _by_finding(rater_rows(result).dropna(subset=["scatter", "spread"]))
    if table.empty:
        raise InputError("This chart needs several criteria, and raters with 10 sheets or more.")
    table = table[["rater", "scatter", "spread", "faults", "kind"]]
    x = number("spread", "Spread among pieces of work", padded(table["spread"], 0.5, 1.5))
    y = number("scatter", "Scatter among criteria", padded(table["scatter"], 0.5, 1.5))
    layers = [
        layer({"spread": [1]}, _DASHED, x=x),
        layer({"scatter": [1]}, _DASHED, y=y),
        layer(
            table,
            {"type": "point", "filled": True, "size": 60, "opacity": 0.8},
            x=x,
            y=y,
            tooltip=tooltip(rater="Rater", spread="Spread", scatter="Scatter", faults="Findings"),
            **marks,
        ),
    ]
    distance = np.hypot(table["spread"] - 1, table["scatter"] - 1)
    farthest = table.loc[distance.sort_values(ascending=False).index]
    layers.append(labels(farthest.rename(columns={"rater": "item"}), x, y))
    return chart("Raters' habits", layers)
