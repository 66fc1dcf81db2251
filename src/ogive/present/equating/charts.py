"""Charts of an equating."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ogive.banks.equating.equated import Equated
from ogive.banks.equating.equivalents import lowest_score
from ogive.banks.equating.linking import Linking
from ogive.banks.equating.methods import total_curve
from ogive.banks.equating.tables import ANCHOR, EXTREME, REMOVED, UNANCHORED, share_above
from ogive.banks.equating.transformation import persons_of
from ogive.core.errors import InputError
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats
from ogive.present.charts.chart import (
    BLUE,
    GREY,
    INK,
    PALETTE,
    VERMILION,
    Chart,
    Spec,
    chart,
    labels,
    layer,
    number,
    padded,
    series,
    tooltip,
)

_ROLE_COLOURS = {ANCHOR: BLUE, REMOVED: VERMILION, UNANCHORED: PALETTE[1], EXTREME: GREY}
_DASHED = {"type": "rule", "color": INK, "strokeDash": [5, 4], "clip": True}
_MEASURE = "Measure on the old scale"


def anchor_difficulties(result: Equated) -> Chart:
    """Each common item's new difficulty, once linked, against its old one."""
    return _old_against_new(result.link, "old", "new", "difficulty")


def anchor_slopes(result: Equated) -> Chart:
    """Each common item's new slope, once linked, against its old one."""
    if "old_slope" not in (table := result.link):
        raise InputError("Rasch items have no slopes to compare.")
    return _old_against_new(table, "old_slope", "new_slope", "slope")


def _old_against_new(table: pd.DataFrame, old: str, new: str, what: str) -> Chart:
    ends = padded(table[old], table[new], share=0.1)
    x, y = number(old, f"Old {what}", ends), number(new, f"New {what}, on the old scale", ends)
    roles = [role for role in _ROLE_COLOURS if role in set(table["role"])]
    colour = series("role", roles, [_ROLE_COLOURS[role] for role in roles])
    layers = [
        layer({old: ends, new: ends}, {"type": "line", "color": GREY}, x=x, y=y),
        layer(
            table[["item", "role", old, new]],
            {"type": "point", "filled": True, "size": 60, "opacity": 0.85},
            x=x,
            y=y,
            color=colour,
            shape={key: colour[key] for key in ("field", "type", "title", "legend")}
            | {"scale": {"domain": roles}},
            tooltip=tooltip(item="Item", role="Role", **{old: "Old", new: "New"}),
        ),
    ]
    if len(left_out := table[table["role"] != ANCHOR]):
        layers.append(labels(left_out, x, y, among=table["item"]))
    return chart(f"Common items: old and new {what}", layers, height=380)


def _measures(linking: Linking) -> Floats:
    """Old logits that take in both populations and the cuts."""
    persons = linking.new.known_population.prior
    both = (linking.transformation.population(persons), linking.old.known_population.prior)
    ends = [p.mean + side * 3.5 * p.variance**0.5 for p in both for side in (-1, 1)]
    return np.linspace(*padded(ends, linking.plan.cuts, share=0.02), 121)


def _lines(linking: Linking, title: str, y_title: str, curves: dict[str, Floats]) -> Chart:
    """Curves over `_measures`, with the cuts. The second is dashed, so that neither is hidden."""
    units = linking.old.units
    measures = units.measure(_measures(linking))
    table = pd.concat(
        pd.DataFrame({"measure": measures, "value": values, "curve": name})
        for name, values in curves.items()
    )
    x = number("measure", _MEASURE, padded(measures, share=0))
    y = number("value", y_title, (min(0, table["value"].min()), 1.05 * table["value"].max()))
    layers = _series(table, list(curves), x, y)
    if linking.plan.cuts:
        cuts = {"measure": [units.measure(cut) for cut in linking.plan.cuts]}
        layers.append(layer(cuts, _DASHED, x=x, tooltip=tooltip(measure="Cut")))
    return chart(title, layers)


def _series(table: pd.DataFrame, names: Sequence[str], x: Spec, y: Spec) -> list[Spec]:
    return [
        layer(
            table[table["curve"] == name],
            {"type": "line", "strokeDash": [7, 3] if place else [1, 0]},
            x=x,
            y=y,
            color=series("curve", names),
            tooltip=tooltip(**{axis["field"]: axis["title"] for axis in (x, y)}),
        )
        for place, name in enumerate(names)
    ]


def _on_old_scale(
    linking: Linking,
    pair: tuple[ItemModel, ItemModel],
    curve: Callable[[ItemModel, Floats], Floats],
) -> dict[str, Floats]:
    measures, (new, old) = _measures(linking), pair
    return {"Old": curve(old, measures), "New": curve(new, linking.transformation.to_new(measures))}


def _raw_scores(model: ItemModel, measures: Floats) -> Floats:
    return lowest_score(model) + total_curve(model, measures)


def anchor_curves(result: Equated) -> Chart:
    """The characteristic curve of the anchors that were kept, by each bank."""
    kept = result.linking.screening.kept
    curves = _on_old_scale(result.linking, (kept.new, kept.old), _raw_scores)
    return _lines(result.linking, "Characteristic curves of the anchors", "Expected score", curves)


def form_curves(result: Equated) -> Chart:
    """The characteristic curves of the two forms, on the old scale."""
    curves = _on_old_scale(result.linking, result.linking.forms, _raw_scores)
    return _lines(result.linking, "Characteristic curves of the forms", "Expected score", curves)


def linked_information(result: Equated) -> Chart:
    """The information of the two forms, on the old scale."""
    linking = result.linking
    curves = _on_old_scale(
        linking,
        linking.forms,
        lambda form, measures: form.information(form.every_item[:, None], measures).sum(axis=0),
    )
    curves["New"] = curves["New"] / linking.transformation.slope**2
    return _lines(linking, "Information of the forms", "Information, in logits", curves)


def equating_impact(result: Equated) -> Chart:
    """The percentage of each bank's population that lies above each measure."""
    linking, curves = result.linking, {}
    measures = _measures(linking)
    if old := persons_of(linking.old):
        curves["Old"] = 100 * share_above(old, measures)
    if new := persons_of(linking.new):
        stages = linking.screening.stages
        curves["New"] = 100 * share_above(new, stages[-1].link.to_new(measures))
        if len(stages) > 1:
            unscreened = stages[0].link.to_new(measures)
            curves["New, with every anchor"] = 100 * share_above(new, unscreened)
    if not curves:
        raise InputError("Neither bank has a population, so there is no impact to show.")
    return _lines(linking, "Impact", "Percent above", curves)


def score_equivalents(result: Equated) -> Chart:
    """How far each raw score's equivalents on the old form are from it."""
    if (conversion := result.conversion) is None:
        raise InputError("No raw scores were converted, since a form is too long.")
    raw = conversion["raw_score"]
    kinds = {"True score": "true_score", "Observed score": "observed_score"}
    table = pd.concat(
        pd.DataFrame({"raw": raw, "gap": conversion[column] - raw, "curve": name})
        for name, column in kinds.items()
    )
    x = number("raw", "Raw score on the new form", padded(raw, share=0))
    y = number("gap", "Equivalent less the raw score", padded(table["gap"], 0))
    level = layer({"gap": [0]}, {"type": "rule", "color": GREY}, y=y)
    return chart("Equivalents on the old form", [level, *_series(table, list(kinds), x, y)])
