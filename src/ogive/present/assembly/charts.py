"""The curves of assembled forms."""

import pandas as pd

from ogive.assembly.forms import AssembledForms
from ogive.present.charts.chart import (
    INK,
    PALETTE,
    Chart,
    chart,
    layer,
    number,
    padded,
    series,
    tooltip,
)


def form_information(result: AssembledForms) -> Chart:
    """Each assembled form's information along the scale."""
    curves = result.curves
    domain = (0, 1.08 * curves["information"].max())
    return _by_form(result, curves, "information", "Information", domain)


def form_expected_scores(result: AssembledForms) -> Chart:
    """Each assembled form's expected raw score along the scale."""
    curves = result.curves
    domain = padded(curves["expected_score"])
    return _by_form(result, curves, "expected_score", "Expected raw score", domain)


def form_differences(result: AssembledForms) -> Chart:
    """How far each assembled form's expected raw score lies above the mean of the forms."""
    curves = result.curves
    above = curves["expected_score"] - curves.groupby("measure")["expected_score"].transform("mean")
    domain = padded(above, -above, [-0.5, 0.5])
    return _by_form(result, curves.assign(above=above), "above", "Points above the mean", domain)


def _by_form(
    result: AssembledForms,
    curves: pd.DataFrame,
    field: str,
    title: str,
    domain: tuple[float, float],
) -> Chart:
    names = [f"Form {n}" for n in result.item_names]
    table = curves[["measure", field]].assign(form="Form " + curves["form"].astype(str))
    x = number("measure", "Measure", padded(curves["measure"], share=0))
    colours = {"color": series("form", names)} if len(names) <= len(PALETTE) else {}
    layers = [
        layer(
            table,
            {"type": "line", "strokeWidth": 1.5, "color": PALETTE[0]},
            x=x,
            y=number(field, title, domain),
            detail={"field": "form"},
            tooltip=tooltip(form="Form", measure="Measure", **{field: title}),
            **colours,
        )
    ]
    if cuts := result.summary["cuts"]:
        mark = {"type": "rule", "color": INK, "strokeDash": [4, 4]}
        layers.append(layer({"measure": cuts}, mark, x=x, tooltip=tooltip(measure="Cut")))
    return chart(title, layers, height=260, subtitle="Dashed lines are cuts" if cuts else "")
