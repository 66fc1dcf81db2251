"""The report that sets models of one set of responses side by side."""

from collections.abc import Mapping
from pathlib import PurePath

import numpy as np
import pandas as pd

from ogive.core.columns.comparison import CUTS, MODELS
from ogive.core.progress import announce
from ogive.present.charts.chart import BLUE, GREY, Chart, chart, layer, number, padded, tooltip
from ogive.present.page import Figure, Report, Section, Table, run_section
from ogive.studies.comparison.models import NOTABLE_CHANGE, NOTABLE_GAIN, ComparedModels

_MOST_POINTS, _BAND_PIECES = 1000, 20


def models_report(result: ComparedModels, statements: Mapping[str, str]) -> str:
    announce("Drawing the report")
    data_used, simplest = result.results[result.simplest].data_used, result.simplest
    rule = (
        "A model replaces a simpler one if its BIC is lower and the difference matters: the "
        f"measures move by {NOTABLE_CHANGE} of their standard error, which is worth about a tenth "
        f"more items, or each response is predicted {NOTABLE_GAIN:.0%} better. With enough "
        "persons, a p value is small for differences that matter to nobody. In the table, gains "
        f"and changes are from {simplest}. In a small sample, slopes flatter the reliability."
    )
    marked = result.models["best"]
    sections = [
        Section("Which model", [statements]),
        Section("Fit and agreement", [rule, Table.of(result.models, MODELS, marked=marked)]),
    ]
    if others := list(result.results)[1:]:
        words = (
            f"Each model's EAPs are given the mean and SD of those of {simplest}. A cut is on the "
            f"measures that {simplest} reports, and the other models pass as many persons."
        )
        caption = "Each dot is a person. Those within the band move by less than a standard error."
        figures = [Figure(_changes(result, model), caption) for model in others]
        sections.append(Section("The persons", [words, *figures, Table.of(result.cuts, CUTS)]))
    return Report(
        f"Models compared on {PurePath(data_used.source).name}",
        statements["Verdict"].partition(":")[0],
        None,
        {"Persons": f"{data_used.persons:,}", "Items": f"{data_used.items:,}", "Use": result.best},
        [*sections, run_section(result)],
        result.notes,
    ).html()


def _changes(result: ComparedModels, model: str) -> Chart:
    """Each person's change of measure under this model, beside the standard error."""
    found, simplest = result.agreements[model], result.simplest
    columns = {"measure": found.first, "change": found.second - found.first, "high": found.errors}
    table = pd.DataFrame(columns)[found.weights > 0].sort_values("measure")
    pieces = pd.cut(table["measure"], _BAND_PIECES)
    band = table.groupby(pieces, observed=True)[["measure", "high"]].mean()
    band = band.assign(change=-band["high"]).reset_index(drop=True)
    shown = table.iloc[np.unique(np.linspace(0, len(table) - 1, _MOST_POINTS).astype(int))]
    changes = [found.second - found.first for found in result.agreements.values()]
    x = number("measure", f"EAP under {simplest}", padded(table["measure"]))
    y = number("change", f"Change under {model}", padded(*changes, band["high"], band["change"]))
    layers = [
        layer(
            band, {"type": "area", "color": GREY, "opacity": 0.25}, x=x, y=y, y2={"field": "high"}
        ),
        layer(
            shown[["measure", "change"]],
            {"type": "circle", "size": 25, "opacity": 0.5, "color": BLUE},
            x=x,
            y=y,
            tooltip=tooltip(measure="EAP", change="Change"),
        ),
    ]
    sampled = f"{len(shown):,} of {len(table):,} persons" if len(shown) < len(table) else ""
    return chart(f"From {simplest} to {model}", layers, subtitle=sampled)
