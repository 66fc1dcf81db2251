"""Anchors from a table in Ogive's headings, with a row for each item or step."""

from dataclasses import replace

import numpy as np

from ogive.core.errors import listing
from ogive.data.naming import repeats
from ogive.data.scoring.codes import LARGEST_CODE
from ogive.io.side_tables.common import logits_of
from ogive.io.tables.sources import NamedTable
from ogive.irt.bank import Units
from ogive.irt.design.anchors import Anchors, ItemAnchor, Step
from ogive.numerics.arrays import Floats


def read_step_rows(table: NamedTable, units: Units, *, has_slopes: bool = False) -> Anchors:
    """Anchors from rows of item and difficulty (or measure), with a step and perhaps its tau.

    has_slopes: how far out a value may lie depends on those, so the caller checks that.
    """

    def logits(column: str, of_column: Units) -> Floats:
        if has_slopes:
            return of_column.logit(table.numbers(column))
        return logits_of(table, column, of_column)

    names, codes = table.texts("item"), table.numbers("step")
    if (odd := (codes % 1 > 0) | (np.abs(codes) > LARGEST_CODE)).any():
        raise table.error(int(odd.argmax()), "has a step that is not a category number.")
    if twice := repeats(
        f"{name} step {code:.0f}".removesuffix(" step nan")
        for name, code in zip(names, codes, strict=True)
    ):
        raise table.table.error(
            f"{listing(twice)} is listed more than once. Number the steps.", twice
        )
    difficulties, measures = logits("difficulty", units), logits("measure", units)
    taus = logits("tau", replace(units, mean=0))
    # What Ogive extrapolated for an extreme item is no basis for measuring anyone.
    statuses = table.texts("status", required=False) if table.has("status") else [""] * len(names)
    empty = np.isnan(difficulties) & np.isnan(measures) & np.isnan(taus)
    if (unexplained := empty & ~np.isin(statuses, ["not estimable", "no responses"])).any():
        raise table.error(
            int(unexplained.argmax()),
            "has no value. Fill it in or remove the row; for a category that nobody used, write "
            "'not estimable' in a column named status.",
        )
    rows_of: dict[str, list[int]] = {}
    for row in np.argsort(codes, kind="stable").tolist():
        if statuses[row] not in ("extrapolated", "minimum score", "maximum score"):
            rows_of.setdefault(names[row], []).append(row)
    anchors = {}
    for name in filter(rows_of.__contains__, dict.fromkeys(names)):
        rows_here = rows_of[name]
        stepped = [row for row in rows_here if not np.isnan(codes[row])]
        # A first value that spans nothing shows that the blanks before it lie below the item.
        first = next((n for n, row in enumerate(stepped) if not empty[row]), 0)
        if first and statuses[stepped[first]] == "estimated":
            rows_here, stepped = rows_here[first:], stepped[first:]
        steps = _steps(codes[stepped], difficulties[stepped])
        whole = [
            *measures[rows_here],
            *(difficulties[row] for row in rows_here if row not in stepped),
        ]
        measure = next((float(value) for value in whole if not np.isnan(value)), None)
        anchor = (
            ItemAnchor(steps)
            if steps
            else ItemAnchor({}, measure, _steps(codes[stepped], taus[stepped]))
        )
        if anchor.fixes_location or anchor.taus:
            anchors[name] = anchor
    if not anchors:
        raise table.table.error("the table gives no values.")
    return Anchors(anchors, table.table.source)


def _steps(codes: Floats, values: Floats) -> dict[int, Step]:
    """A step without a value leads into an unused category, which the next step then spans."""
    unused = set(codes[np.isnan(values)].astype(int).tolist())
    steps = {}
    for code, value in zip(codes.astype(int).tolist(), values.tolist(), strict=True):
        if code not in unused:
            below = code - 1
            while below in unused:
                below -= 1
            steps[code] = Step(below, value)
    return steps
