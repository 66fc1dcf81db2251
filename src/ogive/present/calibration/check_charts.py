"""Charts of the diagnostics: item fit, the residual contrast, and differences between groups."""

import numpy as np
import pandas as pd

from ogive.core.errors import InputError, require_choice
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.checks import dependence, dif_tests, misfit
from ogive.irt.checks.dif_tests import is_flagged
from ogive.irt.checks.summed_score_fit import SMALLEST_EFFECT, s_x2
from ogive.present.calibration.scale_charts import drawn_range, measure_title
from ogive.present.charts.chart import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    Chart,
    Spec,
    chart,
    item_axis,
    labels,
    layer,
    number,
    padded,
    tooltip,
)

_MOST_POINTS = 2000


def _point(count: int) -> Spec:
    return {
        "type": "point",
        "filled": True,
        "opacity": 0.9,
        "size": float(np.clip(6000 / max(count, 1), 22, 75)),
    }


def _level(value: float, y: Spec) -> Spec:
    return layer({y["field"]: [value]}, {"type": "rule", "color": INK, "opacity": 0.45}, y=y)


def _flagging(field: str, plain: str, flagged: str, count: int) -> Spec:
    """Colour and shape together, so that a flag survives black-and-white print."""
    common = {"field": field, "type": "nominal", "title": None}
    return {
        "color": common | {"scale": {"domain": [plain, flagged], "range": [BLUE, VERMILION]}},
        "shape": common | {"scale": {"domain": [plain, flagged], "range": ["circle", "diamond"]}},
        "size": {
            "condition": {"test": {"field": field, "equal": flagged}, "value": 130},
            "value": _point(count)["size"],
        },
    }


def fit_map(result: Estimates, statistic: str | None = None) -> Chart:
    """Each item's "infit", "outfit" or "s_x2" against its measure.

    The default is the infit of Rasch items, and with slopes, S-X².
    """
    statistic = statistic or ("infit" if result.item_model.is_rasch else "s_x2")
    require_choice("statistic", statistic, ("infit", "outfit", "s_x2"))
    return _effect_map(result) if statistic == "s_x2" else _mean_square_map(result, statistic)


def _placed(result: Estimates, table: pd.DataFrame) -> tuple[pd.DataFrame, Spec]:
    """The table and the axis of its items' measures. An item far off the scale is at its edge."""
    field = "measure"
    if not result.item_model.is_rasch:
        field, table = "place", table.assign(place=table["measure"].clip(*drawn_range(result)))
    return table, number(field, f"Item {measure_title(result).lower()}", padded(table[field]))


def _effect_map(result: Estimates) -> Chart:
    """The size of each item's S-X², beside the smallest that matters."""
    fit = s_x2(result).assign(measure=result.items["measure"])
    if fit["effect"].isna().all():
        raise InputError(f"There is no S-X² to chart. {fit['note'].mode()[0]}")
    fit = fit.dropna(subset="effect").sort_values(["flagged", "effect"], ascending=False)
    fit = fit.assign(verdict=np.where(fit["flagged"], "flagged", "not flagged"))[:_MOST_POINTS]
    table, x = _placed(result, fit[["item", "measure", "effect", "s_x2", "df", "verdict"]])
    y = number("effect", "Effect (Cohen's w)", padded(table["effect"], [0, 2 * SMALLEST_EFFECT]))
    tips = tooltip(item="Item", measure="Measure", effect="Effect", s_x2="S-X²", df="df")
    flagging = _flagging("verdict", "not flagged", "flagged", len(table))
    named = table if len(table) <= 10 else table[fit["flagged"]]
    layers = [
        _level(SMALLEST_EFFECT, y),
        layer(table[::-1], _point(len(table)), x=x, y=y, tooltip=tips, **flagging),
        labels(named, x, y, 10, result.items["item"]),
    ]
    return chart("Fit map: S-X²", layers)


def _mean_square_map(result: Estimates, statistic: str) -> Chart:
    """Each item's mean square, over the range that chance allows."""
    table = misfit.item_fit(result).dropna(subset=statistic)
    names = {statistic: "fit", f"{statistic}_low": "low", f"{statistic}_high": "high"}
    table = table.rename(columns=names)[["item", "measure", *names.values()]]
    excess = np.maximum(table["fit"] / table["high"], table["low"] / table["fit"].clip(lower=1e-9))
    table = table.assign(verdict=np.where(excess > 1, "beyond its limits", "within its limits"))
    table = table.iloc[np.argsort(-np.asarray(excess), kind="stable")[:_MOST_POINTS]]
    # A tiny sample's limits can be enormous, and would squash the items into a line.
    top = min(np.nan_to_num(table["high"].quantile(0.9), nan=1), 2 * max(table["fit"].max(), 1))
    table, x = _placed(result, table)
    y = number(
        "fit",
        f"{statistic.capitalize()} mean square",
        padded(table["fit"], [table["low"].quantile(0.1), 1, top], share=0.08),
    )
    ranges = {
        "type": "rule",
        "color": GREY,
        "strokeWidth": 5 if len(table) < 80 else 2,
        "opacity": 0.55,
        "clip": True,
    }
    tips = tooltip(
        item="Item",
        measure="Measure",
        fit=statistic.capitalize(),
        low="Lower limit",
        high="Upper limit",
    )
    named = table if len(table) <= 10 else table[table["verdict"] == "beyond its limits"]
    layers = [
        layer(
            table[[x["field"], "low", "high"]],
            ranges,
            x=x,
            y=y | {"field": "low"},
            y2={"field": "high"},
        ),
        _level(1, y),
        layer(
            table[::-1],
            _point(len(table)),
            x=x,
            y=y,
            tooltip=tips,
            **_flagging("verdict", "within its limits", "beyond its limits", len(table)),
        ),
        labels(named, x, y, 10, result.items["item"]),
    ]
    return chart(f"Fit map: {statistic}", layers)


def residual_contrast(result: Estimates) -> Chart:
    """Each item's loading on the first residual contrast, against its measure."""
    table = dependence.loadings(result)[["item", "measure", "contrast_1"]].sort_values(
        "contrast_1", key=abs, ascending=False
    )
    reach = max(table["contrast_1"].abs().max(), 0.2)
    table, x = _placed(result, table)
    y = number("contrast_1", "Loading", padded([-reach, reach], share=0.08))
    tips = tooltip(item="Item", measure="Measure", contrast_1="Loading")
    points = layer(table, _point(len(table)) | {"color": BLUE}, x=x, y=y, tooltip=tips)
    return chart(
        "First residual contrast",
        [_level(0, y), points, labels(table, x, y, 14 if len(table) < 60 else 6)],
    )


def dif(result: Estimates, by: str | pd.DataFrame | None = None) -> Chart:
    """Contrasts with their 95% intervals. `by` is a field, or rows of `ogive.diagnostics.dif`."""
    table = by if isinstance(by, pd.DataFrame) else dif_tests.dif(result, by)
    if table.empty:
        raise InputError(
            "There is no DIF to chart. Name a person field with enough persons in two groups."
        )
    table = table[table["field"] == table["field"].iloc[0]]
    field, reference, focal = (
        table["field"].iloc[0],
        table["reference"].iloc[0],
        list(dict.fromkeys(table["focal"])),
    )
    table = table.assign(flagged=is_flagged(table))
    table = table.sort_values(["flagged", "p"], ascending=[False, True])[:_MOST_POINTS]
    flagged, limits = table["flagged"], table.groupby("item")["negligible"].mean()
    in_order = result.items.sort_values("measure", kind="stable")["item"]
    names = in_order[in_order.isin(table["item"])].tolist()
    apart = (table["focal"].map({label: n for n, label in enumerate(focal)}) + 0.5) / len(
        focal
    ) - 0.5
    table = table[["item", "focal", "contrast", "low", "high", "class", "nonuniform_class"]].assign(
        x=table["item"].map({name: n for n, name in enumerate(names, 1)}) + 0.7 * apart,
        verdict=np.where(flagged, "class B or C", "class A"),
    )
    axis, params = item_axis(names)
    # The more categories an item has, the smaller the contrast that matters.
    band, places = limits[names].to_numpy(), np.arange(len(names)) + 0.5
    bands = pd.DataFrame({"x": places, "end": places + 1, "contrast": -band, "high": band})
    runs = (bands["high"].round(6).diff() != 0).cumsum()
    bands = bands.groupby(runs).agg({"x": "min", "end": "max", "contrast": "min", "high": "max"})
    # With many items, only the flagged keep their intervals; the rest would be a wall of lines.
    intervals = table if len(table) <= 150 else table[flagged]
    x = number(
        "x", "Items in order of measure", padded([0.5, len(names) + 0.5], share=0.01), axis=axis
    )
    y = number(
        "contrast",
        "Contrast (above 0: harder)",
        padded(table["contrast"], intervals["low"], intervals["high"], -band, band, share=0.08),
    )
    encoding = _flagging("verdict", "class A", "class B or C", len(table))
    if 1 < len(focal) <= 7:
        encoding["color"] = {"field": "focal", "type": "nominal", "title": None}
    tips = tooltip(
        item="Item",
        focal="Group",
        contrast="Contrast",
        low="From",
        high="To",
        **{"class": "Class"},
        nonuniform_class="Non-uniform class",
    )
    layers = [
        layer(
            bands,
            {"type": "rect", "color": GREY, "opacity": 0.25},
            x=x,
            x2={"field": "end"},
            y=y,
            y2={"field": "high"},
        ),
        _level(0, y),
        layer(
            intervals[["x", "low", "high"]],
            {"type": "rule", "color": INK, "opacity": 0.55},
            x=x,
            y=y | {"field": "low"},
            y2={"field": "high"},
        ),
        layer(table[::-1], _point(len(table)), x=x, y=y, tooltip=tips, **encoding),
        labels(table[flagged][: 0 if params else None], x, y, among=names),
    ]
    against = f"{focal[0] if len(focal) == 1 else 'each group'} against {reference}"
    return chart(
        "Differential item functioning", layers, subtitle=f"{field}: {against}", params=params
    )
