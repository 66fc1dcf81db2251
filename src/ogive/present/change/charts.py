"""The chart of change between two sittings."""

from typing import Protocol

import numpy as np
import pandas as pd

from ogive.core.errors import InputError
from ogive.present.charts.chart import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    Chart,
    chart,
    layer,
    number,
    padded,
    series,
    tooltip,
)

_MOST_DOTS = 3000


class Changed(Protocol):
    """The result of `ogive.change`."""

    @property
    def persons(self) -> pd.DataFrame: ...


def directions(persons: pd.DataFrame) -> pd.Series:
    """Whether each person "rose" or "fell" reliably, or it is "unclear"."""
    words = np.select([~persons["reliable"], persons["change"] > 0], ["unclear", "rose"], "fell")
    return pd.Series(words, persons.index)


def before_and_after(result: Changed) -> Chart:
    """Each person's later measure against their earlier one, with reliable changes in colour."""
    if "change" not in (persons := result.persons):
        raise InputError("This chart is of measures on a scale, and the bank is one of skills.")
    domain, subtitle = padded(persons["before"], persons["after"]), ""
    table = persons[["before", "after"]].round(2).assign(direction=directions(persons))
    if len(table.drop_duplicates()) > _MOST_DOTS:
        subtitle = f"A random {_MOST_DOTS:,} of {len(table):,} persons"
        table = table.sample(_MOST_DOTS, random_state=0)
    dots = table.value_counts(sort=False).reset_index(name="persons")
    x, y = number("before", "Before", domain), number("after", "After", domain)
    sizes = {"domain": [1, max(int(dots["persons"].max()), 8)], "range": [30, 300]}
    layers = [
        layer(
            {"before": domain, "after": domain},
            {"type": "line", "color": INK, "strokeDash": [4, 4], "strokeWidth": 1},
            x=x,
            y=y,
        ),
        layer(
            dots,
            {"type": "circle", "opacity": 0.8},
            x=x,
            y=y,
            color=series("direction", ["rose", "unclear", "fell"], [BLUE, GREY, VERMILION]),
            size={"field": "persons", "type": "quantitative", "scale": sizes, "legend": None},
            tooltip=tooltip(before="Before", after="After", persons="Persons"),
        ),
    ]
    return chart("Measures before and after", layers, height=420, subtitle=subtitle)
