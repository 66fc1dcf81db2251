"""Charts of the whole scale: where persons and items lie, and how precisely it measures."""

import numpy as np
import pandas as pd

from ogive.irt.calibration.estimates import Estimates
from ogive.numerics.arrays import ratio
from ogive.present.charts.chart import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    Chart,
    Spec,
    chart,
    item_axis,
    layer,
    number,
    padded,
    tooltip,
)

_PERSONS_SHARE = 0.28
_MOST_THRESHOLDS = 4000
_MOST_COLOURS = 7
_DRAWN_SDS = 5
MOST_DRAWN_FORMS = 40


def measure_title(result: Estimates) -> str:
    is_logit = result.bank.units.unit == 1 and result.item_model.is_rasch
    return "Measure (logits)" if is_logit else "Measure"


def drawn_range(result: Estimates) -> tuple[float, float]:
    """The measures that a chart may show. An item with next to no slope can lie anywhere."""
    if result.item_model.is_rasch:
        return -np.inf, np.inf
    mean, variance = result.estimation.population_mean, result.estimation.population_variance
    reach = _DRAWN_SDS * max(variance**0.5, abs(result.bank.units.unit))
    return mean - reach, mean + reach


def category_colour(field: str, title: str, count: int) -> Spec:
    """Distinct colours for a few ordered categories, and a safe ramp for many."""
    if count <= _MOST_COLOURS:
        return {
            "field": field,
            "type": "nominal",
            "title": title,
            "legend": {} if count > 1 else None,
        }
    # Its darkest end would be lost on a dark page.
    ramp = {"scheme": {"name": "viridis", "extent": [0.3, 1]}}
    return {"field": field, "type": "quantitative", "title": title, "scale": ramp}


def _histogram(result: Estimates) -> pd.DataFrame:
    """The persons in bins of the measure, with their typical standard error."""
    counts, unit = result.measure_counts, abs(result.bank.units.unit)
    measures, errors, weights = (counts[name].to_numpy() for name in ("measure", "se", "persons"))
    measures = measures.clip(*drawn_range(result))
    # Each raw score stands for a stretch of the scale. Spreading it there keeps out false spikes.
    half = np.minimum(errors**2 / unit, 0.8 * unit)[:, None] / 2
    low, high = measures[:, None] - half, measures[:, None] + half
    needed = (high.max() - low.min()) / unit / 40
    width = unit * next((step for step in (0.1, 0.2, 0.25, 0.5) if step >= needed), np.ceil(needed))
    edges = width * np.arange(np.floor(low.min() / width), np.ceil(high.max() / width) + 1)
    shares = np.diff(((edges - low) / (high - low)).clip(0, 1))
    persons = weights @ shares
    bars = {
        "low": edges[:-1] + 0.04 * width,
        "high": edges[1:] - 0.04 * width,
        "measure": edges[:-1] + width / 2,
        "persons": persons.round(1),
        "sem": np.sqrt(ratio((weights * errors**2) @ shares, persons)),
    }
    return pd.DataFrame({name: values[persons > 0] for name, values in bars.items()})


def _cut_lines(result: Estimates, channel: str, axis: Spec) -> list[Spec]:
    cuts = list(result.cuts)
    mark = {"type": "rule", "color": INK, "strokeDash": [5, 4], "clip": True}
    lines = layer(
        {"cut": cuts}, mark, tooltip=tooltip(cut="Cut score"), **{channel: axis | {"field": "cut"}}
    )
    return [lines] if cuts else []


def wright_map(result: Estimates) -> Chart:
    """The persons' distribution beside each item's Thurstone thresholds, on one scale."""
    bars, items = (
        _histogram(result),
        result.items.dropna(subset="measure").sort_values("measure", kind="stable"),
    )
    items = items[["item", "measure"]].assign(x=np.arange(1, len(items) + 1))
    steps, count = result.steps.dropna(subset="thurstone"), len(items)
    if (stride := -(-len(steps) // _MOST_THRESHOLDS)) > 1:  # finer than the eye can tell
        items = items[::stride]
    steps = steps[["item", "step", "thurstone"]].merge(items, on="item")
    steps = steps[steps["thurstone"].between(*drawn_range(result))]
    room, gap = count * _PERSONS_SHARE / (1 - _PERSONS_SHARE), 0.5 - count / 100
    bars = bars.assign(x=gap - room * bars["persons"] / bars["persons"].max(), x2=gap)
    axis, params = item_axis(items["item"].tolist())
    title = f"Persons (bars) and {count:,} items in order of measure"
    x = number("x", title, (gap - room, count + 0.5 + count / 100), axis=axis)
    y = number(
        "low",
        measure_title(result),
        padded(bars["low"], bars["high"], steps["thurstone"], share=0.02),
    )
    spans = steps.groupby("x")["thurstone"].agg(["min", "max"]).reset_index()
    dots = {"type": "circle", "opacity": 1, "size": float(np.clip(2400 / count, 9, 70))}
    layers = [
        layer(
            bars,
            {"type": "rect", "color": GREY},
            x=x,
            x2={"field": "x2"},
            y=y,
            y2={"field": "high"},
            tooltip=tooltip(measure="Measure", persons="Persons"),
        ),
        layer(
            spans,
            {"type": "rule", "color": GREY, "opacity": 1 if count < 80 else 0.25},
            x=x,
            y=y | {"field": "min"},
            y2={"field": "max"},
        ),
        layer(
            steps,
            dots,
            x=x,
            y=y | {"field": "thurstone"},
            color=category_colour("step", "Threshold into category", steps["step"].nunique()),
            tooltip=tooltip(
                item="Item", measure="Item measure", step="Into category", thurstone="Threshold"
            ),
        ),
        *_cut_lines(result, "y", y),
    ]
    return chart(
        "Wright map" if result.item_model.is_rasch else "Item map", layers, 420, params=params
    )


def information(result: Estimates) -> Chart:
    """Information and standard error over the persons' distribution.

    Each form has its lines. With no forms, or too many to draw, they show the persons' own errors.
    """
    bars, n_forms = _histogram(result), len(result.forms_sat)
    domain = padded(bars["low"], bars["high"], share=0.02)
    curve = result.information if 0 < n_forms <= MOST_DRAWN_FORMS else bars
    curve = curve[curve["measure"].between(*domain)].filter(["form", "measure", "sem"])
    by_form: Spec = {"detail": {"field": "form"}} if "form" in curve else {}
    if by_form and n_forms <= _MOST_COLOURS:
        by_form["color"] = category_colour("form", "Form", n_forms)
    curve["information"] = (result.bank.units.unit / curve["sem"]) ** 2  # in logits, as is usual
    x = number("measure", measure_title(result), domain)
    tips = tooltip(measure="Measure", information="Information", sem="Standard error")
    if by_form:
        tips = tooltip(form="Form") + tips
    tallest = curve["information"].max() * 1.08

    def line(field: str, title: str, colour: str, top: float, side: str) -> Spec:
        colour = INK if "color" in by_form else colour
        axis = {"orient": side, "titleColor": colour, "labelColor": colour, "grid": side == "left"}
        mark = {
            "type": "line",
            "color": colour,
            "strokeDash": [] if side == "left" else [6, 3],
            "clip": True,
            "point": {"opacity": 0, "size": 120},
        }
        return layer(
            curve,
            mark,
            x=x,
            y=number(field, title, (0, top), axis=axis),
            tooltip=tips,
            **by_form,
        )

    persons = number("persons", None, (0, bars["persons"].max() * 1.6), axis=None)
    layers = [
        layer(
            bars,
            {"type": "rect", "color": GREY, "opacity": 0.55},
            x=x | {"field": "low"},
            x2={"field": "high"},
            y=persons,
            y2={"datum": 0},
            tooltip=tooltip(measure="Measure", persons="Persons"),
        ),
        line("information", "Information (solid)", BLUE, np.nan_to_num(tallest, nan=1), "left"),
        line(
            "sem",
            "Standard error (dashed)",
            VERMILION,
            np.nan_to_num(min(curve["sem"].max() * 1.08, 5 * curve["sem"].min()), nan=1),
            "right",
        ),
        *_cut_lines(result, "x", x),
    ]
    return chart("Precision along the scale", layers, resolve={"scale": {"y": "independent"}})
