"""Charts of simulated adaptive tests."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ogive.adaptive.simulation.simulating import Simulated
from ogive.core.errors import InputError
from ogive.present.charts.chart import (
    INK,
    Chart,
    Spec,
    chart,
    first_of,
    layer,
    named_axis,
    number,
    padded,
    series,
    share,
    tooltip,
)
from ogive.studies.adaptive.factorial import StudyResults

_FEWEST_IN_A_BIN = 20
_MOST_POINTS = 600
_MOST_STUDY_ROWS = 60
_WHOLE = {"tickMinStep": 1, "format": "d"}


def _rules(result: Simulated) -> Spec:
    return series("rule", list(result.records))


def _with_interval(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.rename(columns={f"{column}_{end}": end for end in ("low", "high")})


def _accuracy_axis(table: pd.DataFrame, column: str) -> Spec:
    if column == "rmse":
        return number(column, "RMSE", (0, 1.05 * table["high"].max()))
    return share(column, "Profiles recovered")


def recovery_by_length(result: Simulated) -> Chart:
    """Pattern recovery or RMSE at each length. A diamond is what a stopping rule gives."""
    column = "pattern_recovery" if result.has_skills else "rmse"
    counts = result.by_length["examinees"]
    table = _with_interval(result.by_length[counts >= min(_FEWEST_IN_A_BIN, counts.max())], column)
    table = table[["rule", "length", column, "low", "high"]]
    x, y = (
        number("length", "Items", (0, max(table["length"].max(), 1)), axis=_WHOLE),
        _accuracy_axis(table, column),
    )
    tips = tooltip(rule="Rule", length="Items", **{column: y["title"]})
    layers = [
        layer(
            table,
            {"type": "area", "opacity": 0.15, "clip": True},
            x=x,
            y=y | {"field": "low"},
            y2={"field": "high"},
            color=_rules(result),
        ),
        layer(
            table,
            {"type": "line", "point": bool(table["length"].max() <= 30)},
            x=x,
            y=y,
            color=_rules(result),
            tooltip=tips,
        ),
    ]
    if result.design.has_stopping_rule:
        stopped = result.rules.rename(columns={"mean_length": "length"})[["rule", "length", column]]
        diamond = {"type": "point", "shape": "diamond", "size": 160, "filled": False}
        layers.append(layer(stopped, diamond, x=x, y=y, color=_rules(result), tooltip=tips))
    return chart("Accuracy by test length", layers)


def skill_errors(result: Simulated) -> Chart:
    """How often the likeliest profile, and the verdict, err on each skill, by the first rule."""
    if result.skills is None:
        raise InputError("skill_errors needs a simulation on a bank of skills.")
    kinds = {
        "false_mastery": "False mastery",
        "told_mastered_wrongly": "Told mastered wrongly",
        "false_non_mastery": "False non-mastery",
        "told_not_yet_wrongly": "Told not yet wrongly",
    }
    first_rule = result.skills[result.skills["rule"] == result.summary["rule"]]
    table = (
        first_rule.assign(row=np.arange(len(first_rule)))
        .rename(columns=kinds)
        .melt(["row", "skill"], list(kinds.values()), "error", "rate")
    )
    y, names = named_axis("row", first_rule["skill"].tolist())
    colours = series("error", list(kinds.values()), ["#f0b48a", "#D55E00", "#9ccbe6", "#0072B2"])
    bars = layer(
        table.dropna(),
        "bar",
        x=share(
            "rate",
            "Of those who lack the skill (orange) or have it (blue)",
            max(1.05 * table["rate"].max(), 0.1),
        ),
        y=y,
        yOffset={"field": "error", "sort": list(kinds.values())},
        color=colours,
        tooltip=tooltip(skill="Skill", error="Error", rate="Rate"),
    )
    return chart("Errors by skill", [bars], 44 * len(first_rule), params=[names])


def conditional_error(result: Simulated) -> Chart:
    """RMSE and bias along the scale."""
    if result.conditional is None:
        raise InputError("conditional_error needs a simulation that measures on a scale.")
    counts = result.conditional["examinees"]
    table = result.conditional[counts >= min(_FEWEST_IN_A_BIN, counts.max())].rename(
        columns={"rmse": "RMSE"}
    )
    table = table.melt(["rule", "measure"], ["RMSE", "bias"], "statistic", "value")
    y = number("value", "RMSE (solid) and bias (dashed)", padded(table["value"], 0))
    lines = layer(
        table,
        {"type": "line", "point": True},
        x=number("measure", "True measure", padded(table["measure"])),
        y=y,
        color=_rules(result),
        detail={"field": "statistic"},
        strokeDash={
            "field": "statistic",
            "legend": None,
            "scale": {"domain": ["RMSE", "bias"], "range": [[1, 0], [5, 4]]},
        },
        tooltip=tooltip(rule="Rule", measure="Measure", statistic="Statistic", value="Value"),
    )
    return chart(
        "Error along the scale", [layer({"value": [0]}, {"type": "rule", "color": INK}, y=y), lines]
    )


def length_distribution(result: Simulated) -> Chart:
    """The share of the tests that had ended by each length."""
    table = result.lengths.groupby(["rule", "length"], as_index=False)[["share"]].sum()
    table = pd.concat(
        [table.groupby("rule", as_index=False).first().assign(share=0.0, length=0), table]
    )
    table = table.assign(share=table.groupby("rule")["share"].cumsum().to_numpy())
    steps = layer(
        table,
        {"type": "line", "interpolate": "step-after"},
        x=number("length", "Items", (0, table["length"].max() + 0.5), axis=_WHOLE),
        y=share("share", "Tests that have ended"),
        color=_rules(result),
        tooltip=tooltip(rule="Rule", length="Items", share="Ended"),
    )
    return chart("Test lengths", [steps], 240)


def exposure(result: Simulated) -> Chart:
    """The share of the examinees who were given each item, the most used first."""
    table = result.exposure.sort_values("exposure", ascending=False, kind="stable")
    table = table.assign(rank=table.groupby("rule").cumcount() + 1)[
        ["rule", "item", "rank", "exposure"]
    ]
    count, cap = result.summary["items"], result.design.max_exposure
    table = table[
        table["rank"].isin(np.geomspace(1, count, 4 * _MOST_POINTS).round())
        | (count <= _MOST_POINTS)
    ]
    y = share(
        "exposure",
        "Examinees given the item",
        min(1.1 * max(table["exposure"].max(), cap or 0.01), 1),
    )
    line = layer(
        table,
        {"type": "line", "point": count <= 40},
        x=number("rank", "Items, the most used first", (1, max(count, 2)), axis=_WHOLE),
        y=y,
        color=_rules(result),
        tooltip=tooltip(rule="Rule", item="Item", exposure="Exposure"),
    )
    limit = (
        [layer({"exposure": [cap]}, {"type": "rule", "color": INK, "strokeDash": [5, 4]}, y=y)]
        if cap
        else []
    )
    return chart("Item exposure", [*limit, line], 240)


def _labels(table: pd.DataFrame, factors: Sequence[str]) -> list[str]:
    rows = table[list(factors)].itertuples(index=False)
    return [
        ", ".join(
            value if isinstance(value, str) else f"{name} {value}"
            for name, value in zip(factors, row, strict=True)
        )
        for row in rows
    ] or ["all"] * len(table)


def study_results(result: StudyResults) -> Chart:
    """Each condition's pattern recovery or RMSE, coloured by the last factor."""
    column = result.main_figure
    table = _with_interval(result.conditions, column)
    rows, names = pd.factorize(np.array(_labels(table, result.factors[:-1])))
    table = table.assign(row=rows, level=_labels(table, result.factors[-1:]))[
        ["row", "level", column, "low", "high"]
    ]
    table, levels = table[table["row"] < _MOST_STUDY_ROWS], list(dict.fromkeys(table["level"]))
    y, parameter = named_axis("row", [])
    x, place = (
        _accuracy_axis(table, column),
        {"y": y, "yOffset": {"field": "level", "sort": levels}, "color": series("level", levels)},
    )
    layers = [
        layer(
            table,
            {"type": "bar", "clip": True},
            x=x,
            **place,
            tooltip=tooltip(level="Level", **{column: x["title"]}),
        ),
        layer(
            table.dropna(),
            {"type": "rule", "clip": True},
            x=x | {"field": "low"},
            x2={"field": "high"},
            **place | {"color": {"value": INK}},
        ),
    ]
    height = min(len(names), _MOST_STUDY_ROWS) * (8 * min(len(levels), 12) + 14)
    return chart(
        "Accuracy by condition",
        layers,
        height,
        first_of(_MOST_STUDY_ROWS, len(names), "rows"),
        params=[
            parameter
            | {
                "value": [
                    name.split(", ")
                    if len(name) > 24 and 9 * len(levels) > 12 * name.count(",")
                    else name
                    for name in names.tolist()
                ]
            }
        ],
    )
