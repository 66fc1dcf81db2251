"""Charts of one item at a time, with a menu to choose it where the chart is live."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ogive.core.options.values import Names
from ogive.data.naming import select_name
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.checks import rating_scales
from ogive.irt.checks.summed_score_fit import s_x2
from ogive.irt.models.categories import central_moments
from ogive.numerics.arrays import Floats, Ints
from ogive.present.calibration.scale_charts import category_colour, drawn_range, measure_title
from ogive.present.charts.chart import (
    BLUE,
    CHOSEN,
    INK,
    Chart,
    Spec,
    chart,
    item_menu,
    layer,
    number,
    tooltip,
)

_POINTS = 49
# The menu holds as many items as give this many curves, the worst fitting first.
_MOST_CURVES = 2000
# A curve travels as one row with a list of values, which keeps the report small.
_UNPACKED: list[Spec] = [
    CHOSEN,
    {"calculate": f"sequence({_POINTS})", "as": "j"},
    {"flatten": ["value", "j"]},
    {"calculate": "datum.first + datum.gap * datum.j", "as": "measure"},
]


def _menu(result: Estimates, items: Names | None) -> tuple[Ints, dict[str, Any]]:
    """The items on offer, and the subtitle and parameters that choose among them."""
    table, categories = result.items, result.item_model.categories
    names, active = table["item"].tolist(), np.flatnonzero(categories.active)
    if items is None:
        fit = -table["infit"] if result.item_model.is_rasch else s_x2(result)["p"]
        order = active[np.argsort(fit.to_numpy()[active], kind="stable")]
    else:
        choices = [names[i] for i in active]
        given = [items] if isinstance(items, str) else items
        order = np.array(
            [names.index(select_name(name, choices, "items", "the chart")) for name in given]
        )
    offered = np.sort(order[(categories.top[order] + 1).cumsum() <= _MOST_CURVES])
    first = int(np.searchsorted(offered, order[0]))
    return offered, item_menu([names[i] for i in offered], first, among=names)


def _grids(result: Estimates, offered: Ints, reach: Sequence[Floats] = ()) -> tuple[Floats, Floats]:
    """Each item's first measure and spacing, and its probabilities along that grid."""
    model, units = result.item_model, result.bank.units
    steps = np.where(model.categories.has_step, model.steps, model.measures)[:, offered]
    ends = [
        steps.min(axis=0) - 3,
        steps.max(axis=0) + 3,
        *map(units.logit, reach),
    ]
    if not model.is_rasch:  # the same stretch for every item lets their slopes be compared
        ends = [
            np.full(len(offered), units.logit(np.array(end)).round()) for end in drawn_range(result)
        ]
    logits = np.linspace(
        np.floor(np.nanmin(ends, axis=0)), np.ceil(np.nanmax(ends, axis=0)), _POINTS, axis=1
    )
    measures = units.measure(logits)
    grids = np.array([measures[:, 0], measures[:, 1] - measures[:, 0]])
    return grids, model.chances(offered[:, None], logits)


def _line(**more: Any) -> Spec:
    return {
        "type": "line",
        "interpolate": "monotone",
        "strokeWidth": 2.2,
        "point": {"opacity": 0, "size": 120},
        **more,
    }


def category_curves(result: Estimates, items: Names | None = None) -> Chart:
    """Each category's probability, for the first of `items` or else the worst fitting item."""
    offered, menu = _menu(result, items)
    (first, gap), chances = _grids(result, offered)
    categories = result.item_model.categories
    n, score = np.nonzero(categories.used[:, offered].T)
    curves = {
        "n": n,
        "first": first[n],
        "gap": gap[n],
        "category": categories.lowest[offered][n] + score,
        "value": chances[score, n].tolist(),
    }
    x, y = number("measure", measure_title(result)), number("value", "Probability", (0, 1))
    x["scale"]["nice"] = False
    colour = category_colour("category", "Category", int(np.bincount(n).max()))
    tips = [
        *tooltip(category="Category", value="Probability"),
        {"field": "measure", "title": "Measure", "format": ".2f"},
    ]
    lines = layer(
        curves,
        _line(),
        _UNPACKED,
        x=x,
        y=y,
        color=colour,
        detail={"field": "category"},
        tooltip=tips,
    )
    return chart("Category probabilities", [lines], 280, **menu)


def expected_scores(
    result: Estimates, items: Names | None = None, observed: pd.DataFrame | None = None
) -> Chart:
    """The expected score, with groups of persons as points. `observed` spares working those out."""
    offered, menu = _menu(result, items)
    names = result.items["item"].to_numpy()[offered]
    groups = rating_scales.observed_scores(result) if observed is None else observed
    groups = groups.merge(pd.DataFrame({"item": names, "n": np.arange(len(names))}), on="item")
    reach = groups.groupby("n")["measure"].agg(["min", "max"]).reindex(range(len(names)))
    (first, gap), chances = _grids(result, offered, list(reach.to_numpy().T))
    categories = result.item_model.categories
    lowest, top = categories.lowest[offered], categories.top[offered]
    curves = {
        "n": np.arange(len(names)),
        "first": first,
        "gap": gap,
        "value": (lowest[:, None] + central_moments(chances, 1)[0]).tolist(),
    }
    ends = lowest[groups["n"]], (lowest + top)[groups["n"]]
    points = groups[["n", "measure", "observed"]].assign(
        persons=groups["persons"].round(),
        low=(groups["observed"] - 1.96 * groups["se"]).clip(*ends),
        high=(groups["observed"] + 1.96 * groups["se"]).clip(*ends),
    )
    x, y = number("measure", measure_title(result)), number("value", "Score")
    x["scale"]["nice"] = False
    tips = tooltip(measure="Measure", observed="Mean score", persons="Persons")
    observations = {
        "data": layer(points, "point")["data"],
        "transform": [CHOSEN],
        "layer": [
            {
                "mark": {"type": "rule", "color": INK},
                "encoding": {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}},
            },
            {
                "mark": {"type": "circle", "color": INK, "size": 55, "opacity": 1},
                "encoding": {"x": x, "y": y | {"field": "observed"}, "tooltip": tips},
            },
        ],
    }
    line = layer(
        curves, _line(color=BLUE), _UNPACKED, x=x, y=y, tooltip=tooltip(value="Expected score")
    )
    return chart("Expected and observed scores", [line, observations], 280, **menu)
