"""Evidence against the model or the key that chance rarely gives."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from ogive.core.advice import Fix
from ogive.irt.calibration.linking import has_tilted
from ogive.irt.checks.review import Review
from ogive.present.advice import name_list
from ogive.present.calibration.repair_advice import dropping
from ogive.present.findings import (
    CAUTION,
    PROBLEM,
    Finding,
    named,
    not_converged,
    subject,
)


def estimation(review: Review) -> Iterator[Finding]:
    result = review.result
    if not result.converged:
        yield not_converged(
            result.estimation.stop_reason,
            result.estimation.iterations,
            t"look for rare categories and thin links between forms",
        )


def _drift_words(row: Mapping[Hashable, Any]) -> str:
    if "slope_ratio" in row and has_tilted(row["slope_ratio"], row["slope_ratio_se"]):
        return f"{row['item']} to {row['slope_ratio']:.2f} times its slope"
    return f"{row['item']} by {row['drift']:+.2f}"


def drift(review: Review) -> Iterator[Finding]:
    result = review.result
    if result.link is not None and len(drifted := result.link[result.link["drifted"]]):
        items = tuple(drifted["item"])
        yield Finding(
            PROBLEM,
            "link",
            subject(items, "has drifted from its anchor", "have drifted from their anchors"),
            named(map(_drift_words, drifted.to_dict("records"))) + ".",
            t"A drifted anchor shifts everyone's measure. Release it with "
            t"{Fix(unanchor=name_list(items))}.",
            items,
        )


def item_misfit(review: Review, explained: set[str]) -> Iterator[Finding]:
    fit = review["item_fit"][~review["item_fit"]["item"].isin(explained)]

    def flagged(flag: str, statistic: str, limit: str) -> tuple[tuple[str, ...], str]:
        rows = fit[fit["flag"] == flag]
        rows = rows.iloc[
            np.argsort(-np.abs(np.log(rows[statistic] / rows[f"{statistic}_{limit}"])).to_numpy())
        ]
        values = zip(rows["item"], rows[statistic], rows[f"{statistic}_{limit}"], strict=True)
        shown = named(
            f"{item} {value:.{digits}f} (limit {bound:.{digits}f})"
            for item, value, bound in values
            for digits in [2 + (abs(value - bound) < 0.01)]
        )
        return tuple(rows["item"]), f"{statistic.capitalize()}: {shown}."

    items, shown = flagged("underfit", "infit", "high")
    if items:
        yield Finding(
            PROBLEM,
            "item fit",
            subject(items, "is answered too erratically", "are answered too erratically"),
            f"{shown} Such an item adds noise: it may be unclear, or measure something else.",
            t"Read each again, the worst first. Where the content explains the misfit, leave the "
            t"item out: {dropping(review, items)}.",
            items,
        )
    items, shown = flagged("outliers", "outfit", "high")
    if items:
        yield Finding(
            PROBLEM,
            "item fit",
            subject(items, "draws too many surprising answers", "draw too many surprising answers"),
            f"{shown} The surprises come from persons far above or below the item.",
            t"Look at the most unexpected responses for guessing, carelessness or entry errors. If "
            t"the item itself invites them, leave it out: {dropping(review, items)}.",
            items,
        )
    items, shown = flagged("overfit", "infit", "low")
    # Mean squares average about 1, so misfit in some items makes others overfit.
    if items and not review["item_fit"]["flag"].eq("underfit").any():
        yield Finding(
            CAUTION,
            "item fit",
            subject(
                items, "is more predictable than expected", "are more predictable than expected"
            ),
            f"{shown} This does little harm.",
            t"See whether the item repeats or sums up others. If so, leave it out: "
            t"{dropping(review, items)}.",
            items,
        )
