"""Ratings: each is one score, with its person and one element of every other facet."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from ogive.core.errors import InputError, listing
from ogive.data.naming import match_names
from ogive.data.responses import Responses
from ogive.numerics.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Facet:
    """Something that bears on a score, such as the rater. of_rating: (ratings,) its element."""

    name: str
    elements: Sequence[str]
    of_rating: Ints

    def __len__(self) -> int:
        return len(self.elements)

    def sums(self, by_rating: Floats | Ints | Flags | None = None) -> Floats:
        """For each element, the sum of a value over its ratings, or else their number."""
        return np.bincount(self.of_rating, by_rating, len(self)).astype(float)

    def named(self, chosen: Flags) -> list[str]:
        """The elements that are flagged."""
        return list(compress(self.elements, chosen))

    def take(self, ratings: Ints | Flags) -> Self:
        return replace(self, of_rating=self.of_rating[ratings])


@dataclass(frozen=True, eq=False, kw_only=True)
class Ratings:
    """All the ratings of an assessment.

    Attributes:
        persons: The facet that is measured.
        facets: The others. The criteria, which are a table's items, are one of them.
        scores: (ratings,) in the user's codes.
        scales: Which ratings share their categories, unless a model divides them further.
        rows: (ratings,) where each stands in `occasions`, or in its source.
        weights: (persons,) sampling weights, or frequencies if `weights_are_counts`.
        rater, criterion: The names of the facets that play these parts, if any do.
        occasions: A row for each person and occasion, as read, with its other columns.
    """

    persons: Facet
    facets: tuple[Facet, ...]
    scores: Ints
    scales: Facet
    rows: Ints
    source: str
    weights: Floats | None = None
    weights_are_counts: bool = False
    rater: str | None = None
    criterion: str | None = None
    occasions: Responses | None = None
    notes: tuple[str, ...] = field(default=())

    def __len__(self) -> int:
        return len(self.scores)

    def facet(self, name: str) -> Facet:
        """The facet of this name, in any letter case. It may be the persons."""
        every = {facet.name: facet for facet in (self.persons, *self.facets)}
        if (found := match_names([name], list(every)).get(name)) is None:
            raise self.error(f"there is no facet {name}. The facets are {listing(every)}.")
        return every[found]

    def take(self, ratings: Ints | Flags) -> Self:
        """These ratings alone. Every element keeps its number."""
        return replace(
            self,
            persons=self.persons.take(ratings),
            facets=tuple(facet.take(ratings) for facet in self.facets),
            scores=self.scores[ratings],
            scales=self.scales.take(ratings),
            rows=self.rows[ratings],
        )

    def error(self, message: str) -> InputError:
        return InputError(f"{self.source}: {message}")


def crossed(facets: Sequence[Facet]) -> tuple[Ints, Ints]:
    """Each rating's number among the combinations of elements that occur, and a rating of each."""
    keys: Ints = np.zeros(len(facets[0].of_rating), np.int64)
    span = 1
    for facet in facets:
        if span * len(facet) > np.iinfo(np.int64).max:
            keys, distinct = pd.factorize(keys, sort=True)
            span = len(distinct)
        keys, span = keys * len(facet) + facet.of_rating, span * len(facet)
    numbers, distinct = pd.factorize(keys, sort=True)
    members = np.empty(len(distinct), np.intp)
    members[numbers] = np.arange(len(numbers))
    return numbers, members


def combined(facets: Sequence[Facet]) -> Facet:
    """The facet whose elements are the combinations that occur, such as `rater x item`."""
    numbers, members = crossed(facets)
    labels = [np.asarray(facet.elements, object)[facet.of_rating[members]] for facet in facets]
    elements = [" x ".join(filter(None, parts)) for parts in zip(*labels, strict=True)]
    return Facet(" x ".join(facet.name for facet in facets), elements, numbers)
