"""Facts about a test that are worth knowing, and may be fine for its purpose."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ogive.core.errors import counted
from ogive.core.results import figure
from ogive.irt.checks.misfit import erratic_persons, has_too_many_erratic
from ogive.irt.checks.review import Review
from ogive.present.calibration.repair_advice import dropping
from ogive.present.calibration.scale_words import offset_words, quoted_estimator
from ogive.present.findings import (
    CAUTION,
    LOW_RELIABILITY,
    Finding,
    named,
    subject,
    times_as_long,
)

_CROWDED_END = 0.15
_NEAR_LOGITS, _SPANNED_SDS = 0.7, 1.5


def precision(review: Review) -> Iterator[Finding]:
    result = review.result
    figures = review["targeting"].set_index("statistic")["value"]
    estimator = quoted_estimator(result)
    reliability = result.reliability.set_index("estimate").loc[estimator]
    value = result.estimation.reliability[estimator]
    if not value >= LOW_RELIABILITY:
        times = times_as_long(value) if value > 0.2 else 0
        yield Finding(
            CAUTION,
            "precision",
            "The measures are too imprecise for decisions about individuals",
            f"{estimator} reliability is {figure(value)}. {reliability['note']}".strip(),
            f"A test about {times:.1f} times as long would reach 0.80."
            if times
            else "Add items that suit these persons, or report group results only.",
        )
    offset = figures["offset_logits"]
    ends = [
        f"{figures[f'share_at_{end}']:.0%} are at the {end}"
        for end in ("floor", "ceiling")
        if figures[f"share_at_{end}"] > _CROWDED_END
    ]
    if abs(offset) > 1 or ends:
        easy = (
            offset > 0
            if abs(offset) > 1
            else figures["share_at_ceiling"] > figures["share_at_floor"]
        )
        fault, lacking = ("easy", "harder") if easy else ("hard", "easier")
        if len(ends) == 2:
            fault, lacking = "narrow", "easier and harder"
        yield Finding(
            CAUTION,
            "targeting",
            f"The test is too {fault} for these persons",
            "; ".join([f"They average {offset_words(result, figures, 1)} the items", *ends]) + ".",
            f"Add {lacking} items, unless the test is meant to sort persons at one point only: "
            f"{_items_on_target(review, figures)}.",
        )


def _items_on_target(review: Review, figures: pd.Series) -> str:
    """Items that span the persons, and enough of them to draw the test's mean near theirs."""
    groups = review.result.view.groups
    length = np.average(groups.design.lengths, weights=groups.weight)
    count = math.ceil(length * max(1, abs(figures["offset_logits"]) / _NEAR_LOGITS - 1))
    low, high = figures["person_mean"] + _SPANNED_SDS * figures["person_sd"] * np.array([-1, 1])
    return f"{count:,} more for each person, with measures from {figure(low)} to {figure(high)}"


def idle_items(review: Review) -> Iterator[Finding]:
    table = review.result.items[~review.result.view.categories.active]
    if len(table):
        yield Finding(
            CAUTION,
            "item fit",
            subject(table["item"], "adds nothing to the measures", "add nothing to the measures"),
            "The answers do not vary: "
            + named(f"{row.item} ({row.status})" for row in table.itertuples())
            + ".",
            t"Check the key and the coding. If they are right, the item does not suit these "
            t"persons: {dropping(review, table['item'])} leaves it out.",
            tuple(table["item"]),
        )


def persons(review: Review) -> Iterator[Finding]:
    if has_too_many_erratic(review.result):
        count, judged, by_chance = erratic_persons(review.result)
        yield Finding(
            CAUTION,
            "person fit",
            "More persons answer erratically than chance explains",
            f"{counted(count, 'person')} ({count / judged:.1%}) misfit, where {by_chance:.1%} "
            "would by chance.",
            "Look at their answers before using their measures. If they answered at random, take "
            "their rows out: the table of person misfit lists them.",
        )
