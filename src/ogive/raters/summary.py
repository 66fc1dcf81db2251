"""What was read of ratings, for a result's summary and its overview."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ogive.core.errors import counted
from ogive.core.names import short_listing
from ogive.raters.ratings import Ratings


def described(ratings: Ratings) -> dict[str, Any]:
    """The entries of a summary that say what the data were."""
    summary: dict[str, Any] = {"source": ratings.source, "persons": len(ratings.persons)}
    if occasions := ratings.occasions:
        summary = occasions.describe(occasions.scored(), []) | summary | {"reading_notes": []}
    size = len(ratings)
    if ratings.weights is not None and ratings.weights_are_counts:
        summary["persons"] = round(ratings.weights.sum())
        size = round(ratings.weights @ ratings.persons.sums())
    elements = {facet.name: int(np.count_nonzero(facet.sums())) for facet in ratings.facets}
    return summary | {"responses": size, "elements": elements}


def ratings_overview(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The lines that say what `described` recorded."""
    sizes = f"{counted(summary['responses'], 'rating')} of {counted(summary['persons'], 'person')}"
    lines = [("Data", f"{summary['source']}: {sizes}")]
    if "item_names" in summary:
        lines.append(("Criteria", short_listing(summary["item_names"])))
    if summary.get("reversed_items"):
        lines.append(("Reversed", short_listing(summary["reversed_items"])))
    lines.append(
        ("Facets", ", ".join(f"{n} ({size:,})" for n, size in summary["elements"].items()))
    )
    facets = {name.casefold() for name in summary["elements"]}
    if others := [n for n in summary.get("person_fields", ()) if n.casefold() not in facets]:
        lines.append(("Not ratings", short_listing(others, 12)))
    return lines
