"""How firmly a connected design holds together: the errors that its links leave, and its threads.

Once each person's measure is estimated, a rating informs only by how it differs from the person's
others. The inverse of that information is the covariance of the elements, with no assumption
about the population.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from ogive.core.errors import listing
from ogive.numerics.arrays import Flags, Floats, Ints, totals
from ogive.raters.connectivity import (
    MOST_UNKNOWNS,
    Network,
    Unknowns,
    connect,
    levels,
    linking_ratings,
)
from ogive.raters.dependence import Dependence, rating_moments
from ogive.raters.fitting import FacetFit
from ogive.raters.ratings import crossed

_MOST_SUSPECTS = 300
_PARTNERS_TRIED = 3
_CHUNK = 2000
# The information of a given mean, as a multiple of the largest that any element has.
_CERTAIN = 1e4
_ROUNDING = 1e-6
_WEAK_LINK_COLUMNS = ["facet", "elements", "through", "persons", "se"]


@dataclass(frozen=True, eq=False)
class Links:
    """A design as markings: a marking is one rater's ratings of one essay, on all criteria.

    Attributes:
        rows: (markings,) a rating of each. person: Its class of persons.
        weights: (markings,) their information.
    """

    unknowns: Unknowns
    rows: Ints
    person: Ints
    weights: Floats

    @classmethod
    def of(cls, network: Network, information: Floats | None, shared: float = 0) -> Self | None:
        """None if there are too many elements. The network must be connected.

        information: each rating's; None counts errors in units of one marking's.
        shared: the variance that the ratings of one marking have in common.
        """
        ratings, facets = network.ratings, network.facets
        places = [n for n, facet in enumerate(facets) if n and facet.name != ratings.criterion]
        marking, rows = crossed([facets[place] for place in (0, *places)])
        each = len(ratings) / len(rows)
        # Criteria that nearly every marking has cannot be confused with anything.
        if ratings.criterion and (
            not places or each < 0.75 * np.count_nonzero(ratings.facet(ratings.criterion).sums())
        ):
            places, shared = list(range(1, len(facets))), shared * each
            marking = rows = np.arange(len(ratings))
        if information is None:
            information = np.full(len(ratings), 1 / each)
        unknowns, weights = Unknowns.of(network, places), totals(marking, information)
        if unknowns.count > MOST_UNKNOWNS:
            return None
        person = np.unique_inverse(network.by_class(rows)[0].of_rating)[1]
        return cls(unknowns, rows, person, weights / (1 + shared * weights))

    @cached_property
    def _matrix(self) -> sparse.csr_array:
        return self.unknowns.matrix(self.rows)

    @cached_property
    def _totals(self) -> Floats:
        return totals(self.person, self.weights)

    @cached_property
    def _means(self) -> sparse.csr_array:
        """(persons, columns) the weighted mean of each one's rows of the design matrix."""
        shares = self.weights / self._totals[self.person]
        return sparse.csr_array((shares, (self.person, np.arange(len(shares))))) @ self._matrix

    @cached_property
    def covariance(self) -> Floats:
        """Of the columns, with each facet centred."""
        whole = (self._matrix.T * self.weights) @ self._matrix
        information = (whole - (self._means.T * self._totals) @ self._means).toarray()
        scale, given = whole.diagonal().max(), self.unknowns.group_differences()
        information += _CERTAIN * scale * given.T @ given
        spans = self.unknowns.spans.values()
        for span in spans:
            information[span, span] += scale / (span.stop - span.start)
        # A design that only anchored persons hold in place stays singular without this.
        information[np.diag_indices_from(information)] += 1e-13 * scale
        covariance: Floats = np.linalg.inv(information)
        for span in spans:
            covariance[span, span] -= 1 / (scale * (span.stop - span.start))
        return covariance

    def element_errors(self, place: int) -> Floats:
        """Each element's, from the mean of its facet."""
        errors = np.sqrt(self.covariance.diagonal().clip(0))
        return np.asarray(np.append(errors, np.nan)[self.unknowns.column[place]])

    def person_variances(self) -> tuple[Floats, Floats]:
        """What their own markings leave, and what the errors of their raters and tasks add."""
        return 1 / self._totals, self._quadratic(np.arange(len(self._totals)))

    def _quadratic(self, persons: Ints) -> Floats:
        chunks = np.array_split(persons, len(persons) // _CHUNK + 1)
        means = (self._means[chunk] for chunk in chunks)
        squares: Floats = np.concatenate([(m * (m @ self.covariance)).sum(axis=1) for m in means])
        return squares

    def weak_links(self) -> pd.DataFrame:
        """A row for each part of the design that hangs on one or two persons, the largest first."""
        facets, found = self.unknowns.network.facets, {}
        for persons, move in self._threads():
            level = levels(move / np.ptp(move))
            place = next(n for n, span in self.unknowns.spans.items() if np.ptp(level[span]))
            facet, column = facets[place], self.unknowns.column[place]
            of_marking: Ints = level[column[facet.of_rating[self.rows]]]
            is_apart: Flags = of_marking != np.bincount(of_marking).argmax()
            is_linking = np.isin(self.person, persons)
            # A rater who marked nothing else passes no error on.
            if not (hanging := len(np.unique(self.person[is_apart & ~is_linking]))):
                continue
            apart, rest = (np.unique(facet.of_rating[self.rows[s]]) for s in (is_apart, ~is_apart))
            gap = self.unknowns.mean(place, apart) - self.unknowns.mean(place, rest)
            through = np.unique(facets[0].of_rating[self.rows[is_linking]])
            found[place, apart.tobytes()] = (
                facet.name,
                listing((facet.elements[n] for n in apart.tolist()), len(apart)),
                listing(facets[0].elements[n] for n in through.tolist()),
                hanging,
                float(np.sqrt(gap @ self.covariance @ gap)),
            )
        table = pd.DataFrame(list(found.values()), columns=_WEAK_LINK_COLUMNS)
        return table.sort_values("persons", ascending=False, kind="stable", ignore_index=True)

    def _threads(self) -> Iterator[tuple[list[int], Floats]]:
        """One or two persons, and a move of the columns that only they would notice."""
        network = self.unknowns.network
        # Anchored persons are one class, which is as firm a link as they are many.
        is_one = np.ones(len(self._totals), bool)
        who: Ints = network.ratings.persons.of_rating[self.rows]
        is_one[self.person[np.bincount(network.classes[0])[network.classes[0][who]] > 1]] = False
        for person in self._suspects(is_one).tolist():
            share, move = self._leverage([person])
            if share > 1 - _ROUNDING:
                yield [person], move
            elif share > 0.5 - _ROUNDING:
                gaps = self._matrix @ move - (self._means @ move)[self.person]
                noticed = np.where(is_one, totals(self.person, self.weights * gaps**2), 0)
                noticed[person] = 0
                for partner in np.argsort(-noticed)[:_PARTNERS_TRIED].tolist():
                    if noticed[partner] > _ROUNDING * noticed.sum():
                        share, move = self._leverage([person, partner])
                        if share > 1 - _ROUNDING > self._leverage([partner])[0]:
                            yield [person, partner], move
                            break

    def _suspects(self, is_one: Flags) -> Ints:
        """Of two persons who hold all the information on a move, one has a leverage of a half."""
        columns = self.unknowns.columns_of(self.rows)
        squares = self.covariance[columns[:, :, None], columns[:, None, :]].sum(axis=(1, 2))
        bounds = totals(self.person, self.weights * squares)
        persons = np.flatnonzero(is_one & (bounds > 0.49) & (np.bincount(self.person) > 1))
        leverages = bounds[persons] - self._totals[persons] * self._quadratic(persons)
        order = np.argsort(-leverages, kind="stable")[:_MOST_SUSPECTS]
        return persons[order[leverages[order] > 0.49]]

    def _leverage(self, persons: list[int]) -> tuple[float, Floats]:
        """The largest share that these persons have of the information on any move, and that."""
        rows: Ints = np.flatnonzero(np.isin(self.person, persons))
        centred = (self._matrix[rows] - self._means[self.person[rows]]).toarray()
        centred *= np.sqrt(self.weights[rows, None])
        used: Ints = np.flatnonzero(centred.any(axis=0))
        pulled = centred[:, used] @ self.covariance[used]
        shares, vectors = linalg.eigh(pulled @ centred.T)
        return float(shares[-1]), vectors[:, -1] @ pulled


def weak_links(fit: FacetFit, dependence: Dependence) -> pd.DataFrame:
    """The parts of a fitted design that hang on one or two persons. Errors are in logits.

    A design in subsets has none, as it rests on the persons being alike and not on links.
    """
    linking = linking_ratings(fit.layout, fit.model)
    network, links = Network.of(fit.ratings.take(linking), fit.model), None
    if connect(network).count == 1:
        links = Links.of(network, rating_moments(fit)[1][linking], dependence.of_marking)
    return links.weak_links() if links else pd.DataFrame(columns=_WEAK_LINK_COLUMNS)
