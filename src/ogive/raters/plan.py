"""What a marking plan can deliver, from who marks what alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ogive.numerics.arrays import Floats
from ogive.raters.connectivity import Connections, Network, connect
from ogive.raters.links import Links
from ogive.raters.ratings import Facet, Ratings, crossed

# Reliabilities of a single marking, for which that of the whole plan is worked out.
_SINGLE_RELIABILITIES = (0.5, 0.6, 0.7, 0.8)


@dataclass(frozen=True, eq=False)
class Plan:
    """A marking plan. Errors are multiples of the error of one marking by a known rater.

    network: the ratings that can link, which leaves out any of extreme persons.
    headings: those of the table that it was read from.
    """

    ratings: Ratings
    network: Network
    headings: Sequence[str] = ()

    @cached_property
    def connections(self) -> Connections:
        return connect(self.network)

    @cached_property
    def links(self) -> Links | None:
        return Links.of(self.network, None) if self.connections.count == 1 else None

    @cached_property
    def weak_links(self) -> pd.DataFrame:
        found = self.links.weak_links() if self.links else pd.DataFrame()
        return found.rename(columns={"se": "relative_se"})

    @cached_property
    def _markings(self) -> Ratings:
        """One rating of each."""
        facets = [f for f in self.ratings.facets if f.name != self.ratings.criterion]
        return self.ratings.take(crossed([self.ratings.persons, *facets])[1])

    @cached_property
    def loads(self) -> pd.DataFrame:
        """A row for each element of each facet but the criteria."""
        markings = self._markings
        return pd.concat(
            [
                self._load(place, facet)
                for place, facet in enumerate(markings.facets, 1)
                if facet.name != markings.criterion
            ],
            ignore_index=True,
        )

    def _load(self, place: int, facet: Facet) -> pd.DataFrame:
        persons = self._markings.persons
        first = crossed([persons, facet])[1]
        met, meeting = persons.take(first), facet.take(first)
        columns = {
            "facet": facet.name,
            "element": facet.elements,
            "markings": facet.sums().astype(int),
            "persons": meeting.sums().astype(int),
            "shared_persons": meeting.sums((met.sums() > 1)[met.of_rating]).astype(int),
            "relative_se": self.links.element_errors(place) if self.links else np.nan,
        }
        return pd.DataFrame(columns)

    @cached_property
    def summary(self) -> dict[str, Any]:
        each = self._markings.persons.sums()
        each = each[each > 0]
        summary: dict[str, Any] = {
            "persons": len(each),
            "markings": len(self._markings),
            "fewest_markings": int(each.min()),
            "most_markings": int(each.max()),
            "subsets": self.connections.count,
            "additions": len(self.connections.additions),
        }
        if self.links:
            of_markings, of_links = self.links.person_variances()
            variances: Floats = of_markings + of_links
            summary |= {
                "relative_se": float(variances.mean() ** 0.5),
                "largest_relative_se": float(variances.max() ** 0.5),
                "share_from_links": float(of_links.mean() / variances.mean()),
                "reliabilities": {
                    str(single): float(single / (single + (1 - single) * variances.mean()))
                    for single in _SINGLE_RELIABILITIES
                },
            }
        return summary

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"loads": self.loads}
        if self.connections.count > 1:
            tables |= {"subsets": self.connections.subsets(), "additions": self._additions()}
        return tables | ({"weak_links": self.weak_links} if len(self.weak_links) else {})

    def _additions(self) -> pd.DataFrame:
        """Under the headings of the plan itself, so that the rows can be added to it."""
        occasions, persons = self.ratings.occasions, self.ratings.persons.name
        heading = occasions.id_field if occasions else None
        table = self.connections.additions.rename(columns={persons: heading or persons})
        return table.reindex(columns=list(dict.fromkeys([*self.headings, *table])))
