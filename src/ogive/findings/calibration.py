"""Findings on a Rasch calibration."""

import pandas as pd

from ogive.diagnostics.review import Review
from ogive.findings.cautions import categories, idle_items, persons, precision
from ogive.findings.problems import (
    backward_items,
    dependence,
    differences,
    estimation,
    item_misfit,
    miskeys,
)
from ogive.findings.wording import as_table


def find(review: Review) -> pd.DataFrame:
    """Problems first. A miskeyed item is not blamed again for its fit."""
    found = [*estimation(review), *miskeys(review)]
    explained = {item for finding in found if finding.topic == "options" for item in finding.items}
    if backward := [*backward_items(review, explained)]:
        return as_table(found + backward)
    found += [*item_misfit(review, explained), *dependence(review, explained), *differences(review)]
    found += [*idle_items(review), *precision(review), *categories(review), *persons(review)]
    return as_table(found)
