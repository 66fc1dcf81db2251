"""From a table with a row for each person and rating occasion to `Ratings`."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.errors import counted
from ogive.data.responses import Responses
from ogive.numerics.arrays import Floats, Ints, one_of_each
from ogive.raters.ratings import Facet, Ratings

CRITERION = "item"
_RATER_NAMES = re.compile(r"(?i).*(rater|judge|marker|examiner|assessor|reader|grader|scorer).*")


def ratings_of(occasions: Responses, facets: Sequence[str]) -> Ratings:
    """The scores of these rows. The fields that are named become facets, and so do the items."""
    if occasions.id_field is None:
        raise occasions.error(
            f"with {option('facets')} a person has several rows. Name the column that says whose "
            f"they are with {option('id')}."
        )
    matrix = occasions.scored().calibration
    rows = matrix.persons_of_responses()
    person, ids = pd.factorize(occasions.persons)
    named = [_of_field(occasions, occasions.field_name(name, "facets")) for name in facets]
    ranges = {name: f"{low}..{high}" for name, (low, high) in occasions.ranges.items()}
    scale, scales = pd.factorize(np.array([ranges.get(item, item) for item in occasions.items]))
    raters = [facet.name for facet in named if _RATER_NAMES.fullmatch(facet.name)]
    return Ratings(
        persons=Facet("person", ids.astype("str").tolist(), person[rows]),
        facets=(
            *(facet.take(rows) for facet in named),
            Facet(CRITERION, occasions.items, matrix.items),
        ),
        scores=matrix.scores,
        scales=Facet("scale", scales.tolist(), scale[matrix.items]),
        rows=rows,
        source=occasions.source,
        weights=_person_weights(occasions, person, len(ids)),
        weights_are_counts=occasions.weights_are_counts,
        rater=(raters or [named[0].name])[0],
        criterion=CRITERION,
        occasions=occasions,
        notes=occasions.notes,
    )


def _of_field(occasions: Responses, name: str) -> Facet:
    numbers, labels = occasions.classes(name)
    if (blank := (numbers < 0) & (occasions.answers.lengths > 0)).any():
        raise occasions.error(
            f"{name} is blank in {counted(blank.sum(), 'row')} with ratings, first in "
            f"{occasions.place(int(blank.argmax()))}. Fill it in, or remove the row."
        )
    return Facet(name, labels, numbers)


def _person_weights(occasions: Responses, person: Ints, count: int) -> Floats | None:
    if occasions.weights is None:
        return None
    weights = occasions.weights[one_of_each(person, count)]
    if (differs := weights[person] != occasions.weights).any():
        raise occasions.error(
            f"a weight belongs to a person, but that in {occasions.place(int(differs.argmax()))} "
            "differs from that in the person's other rows."
        )
    return weights
