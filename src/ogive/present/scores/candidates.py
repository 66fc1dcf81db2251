"""Cutting a sitting's tables into one record for each candidate."""

from collections.abc import Mapping

import pandas as pd

from ogive.data.columns import read_labels
from ogive.numerics.arrays import Ints
from ogive.present.scores.pages import Band, Candidate

_BAND = ["scale_score", "scale_low", "scale_high"]


def candidates(
    persons: pd.DataFrame,
    items: Ints,
    details: Mapping[str, pd.Series],
    subscores: pd.DataFrame | None,
) -> list[Candidate]:
    """A record for each row of `persons`.

    Args:
        persons: With their scale scores.
        items: How many each score rests on.
        details: The fields to print.
        subscores: Its `person` is a row of `persons`, since a name may occur twice.
    """
    parts: dict[int, list[Band]] = {}
    if subscores is not None:
        # Python's own numbers are many times quicker to round and print than NumPy's.
        columns = (subscores[name].tolist() for name in ("person", "subscore", "items", *_BAND))
        for row, *band in zip(*columns, strict=True):
            parts.setdefault(row, []).append(Band(*band))
    texts = {name: read_labels(cells).tolist() for name, cells in details.items()}
    totals = persons[_BAND].astype(float).to_numpy().tolist()
    return [
        Candidate(
            person=str(person),
            details=[(name, cells[row]) for name, cells in texts.items() if cells[row]],
            total=Band("Total", int(items[row]), *totals[row]) if items[row] else None,
            subscores=parts.get(row, ()),
        )
        for row, person in enumerate(persons["person"])
    ]
