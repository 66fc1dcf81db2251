"""What is wrong with a test and what to do about it, in plain words."""

import pandas as pd

from ogive.diagnostics.review import Review
from ogive.findings.cautions import categories, persons, precision
from ogive.findings.problems import (
    backward_items,
    dependence,
    differences,
    estimation,
    item_misfit,
    miskeys,
)
from ogive.findings.wording import PROBLEM


def find(review: Review) -> pd.DataFrame:
    """Problems first. A miskeyed or backward item is not blamed again for its fit."""
    scoring = [*miskeys(review)]
    scoring += backward_items(review, {item for finding in scoring for item in finding.items})
    explained = {item for finding in scoring for item in finding.items}
    found = [*estimation(review), *scoring, *item_misfit(review, explained), *dependence(review)]
    found += [*differences(review), *precision(review), *categories(review), *persons(review)]
    rows = [
        (f.level, f.topic, f.title, f.grounds, f.advice, ", ".join(f.items))
        for f in sorted(found, key=lambda finding: finding.level != PROBLEM)
    ]
    return pd.DataFrame(rows, columns=["level", "topic", "title", "evidence", "advice", "items"])
