"""A bank of raters: the measures and thresholds by which new ratings are adjusted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ogive.core.errors import counted
from ogive.data.scoring_rules import ScoringRules
from ogive.irt.bank import Population, Units
from ogive.numerics.arrays import Ints, one_of_each
from ogive.raters.elements import mean_measure, person_population, scale_shares
from ogive.raters.fitting import FacetFit
from ogive.raters.ratings import Facet


@dataclass(frozen=True, kw_only=True)
class BankFacet:
    """A facet's measures, in logits.

    Attributes:
        mean: That of an average element, on which fair scores rest.
        extreme: Elements whose ratings did not vary, and so measure nobody.
    """

    measures: Mapping[str, float]
    mean: float
    extreme: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RatingScale:
    """Categories and their thresholds, in logits.

    Attributes:
        lowest: The code of the first category.
        unused: Codes within the scale that nobody gave.
        share: Of the calibration's ratings. It is the scale's weight in a fair score.
    """

    lowest: int
    thresholds: tuple[float, ...]
    share: float
    unused: tuple[int, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """scale: the name of its rating scale. codes: its lowest and highest valid rating."""

    scale: str
    codes: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class Interaction:
    """The terms of two facets, under names such as `ann x style`. Any other pair's is 0."""

    facets: tuple[str, str]
    measures: Mapping[str, float]


@dataclass(frozen=True, repr=False, kw_only=True)
class RaterBank:
    """Calibrated raters and criteria. `ogive.save_bank` and `ogive.load_bank` store it exactly.

    Attributes:
        criterion: The facet whose elements are the `items`.
        scales: By a criterion's scale, and then by any elements of the facets in `thresholds`.
        estimator: The calibration's, which scoring uses unless it is given another.
        error_factor: By how much dependence among a person's ratings raised the errors.
    """

    facets: Mapping[str, BankFacet]
    criterion: str
    items: Mapping[str, Criterion]
    scales: Mapping[str, RatingScale]
    population: Population
    thresholds: tuple[str, ...] = ()
    interactions: tuple[Interaction, ...] = ()
    estimator: str = "wle"
    error_factor: float = 1
    units: Units = field(default_factory=Units)
    rules: ScoringRules = field(default_factory=ScoringRules)
    persons: float | None = None

    def __repr__(self) -> str:
        sizes = (
            f"{name}: {counted(len(f.measures), 'element')}" for name, f in self.facets.items()
        )
        return f"RaterBank({'; '.join(sizes)})"

    @property
    def column_codes(self) -> dict[str, tuple[int, int]]:
        return {name: criterion.codes for name, criterion in self.items.items()}

    @property
    def columns(self) -> list[str]:
        """The facets that a file of ratings has as columns."""
        return [name for name in self.facets if name != self.criterion]

    def grown_from(self, earlier: RaterBank) -> Self:
        """With all else that the bank of its anchors holds, and with that one's fair scores."""
        facets = {}
        for name, new in self.facets.items():
            old = earlier.facets.get(name, new)
            measures = {**old.measures, **new.measures}
            extreme = tuple(
                dict.fromkeys(n for n in old.extreme + new.extreme if n not in measures)
            )
            facets[name] = BankFacet(measures=measures, mean=old.mean, extreme=extreme)
        scales = {name: replace(scale, share=0) for name, scale in self.scales.items()}
        items = {**self.items, **earlier.items}
        return replace(self, facets=facets, items=items, scales=scales | dict(earlier.scales))


def bank_of(fit: FacetFit, units: Units, estimator: str) -> RaterBank:
    """The bank of a fit to ratings that were read from a table."""
    ratings, population = fit.ratings, person_population(fit)
    assert ratings.occasions is not None
    assert ratings.criterion is not None
    pairs = zip(fit.model.interactions, fit.design.terms[len(ratings.facets) :], strict=True)
    return RaterBank(
        facets={facet.name: _facet(fit, facet) for facet in ratings.facets},
        criterion=ratings.criterion,
        items=_criteria(fit, ratings.facet(ratings.criterion), ratings.occasions.ranges),
        scales=_scales(fit),
        population=Population(float(population.means[0]), float(population.sds[0] ** 2)),
        thresholds=tuple(fit.model.thresholds),
        interactions=tuple(Interaction(facets=p, measures=_known(fit, term)) for p, term in pairs),
        estimator=estimator,
        units=units,
        rules=ScoringRules(
            coding=replace(ratings.occasions.coding, repeats=None),
            reversed=dict(ratings.occasions.reversed),
        ),
        persons=len(ratings.persons),
    )


def _known(fit: FacetFit, term: Facet) -> dict[str, float]:
    pairs = zip(term.elements, fit.measures(term).tolist(), strict=True)
    return {name: measure for name, measure in pairs if np.isfinite(measure)}


def _facet(fit: FacetFit, facet: Facet) -> BankFacet:
    unmeasured = np.isnan(fit.measures(facet)) & (facet.sums() > 0)
    extreme = facet.named(unmeasured | (fit.layout.extreme[facet.name] != 0))
    measures = {name: value for name, value in _known(fit, facet).items() if name not in extreme}
    return BankFacet(measures=measures, mean=mean_measure(fit, facet), extreme=tuple(extreme))


def _criteria(
    fit: FacetFit, criteria: Facet, ranges: Mapping[str, tuple[int, int]]
) -> dict[str, Criterion]:
    ratings, found = fit.ratings, {}
    scale: Ints = np.zeros(len(criteria), np.intp)
    scale[criteria.of_rating] = ratings.scales.of_rating
    for number in np.flatnonzero(criteria.sums()).tolist():
        name = criteria.elements[number]
        given = ratings.scores[ratings.scales.of_rating == scale[number]]
        low, high = ranges.get(name, (given.min(), given.max()))
        codes = int(min(low, given.min())), int(max(high, given.max()))
        found[name] = Criterion(scale=ratings.scales.elements[scale[number]], codes=codes)
    return found


def _scales(fit: FacetFit) -> dict[str, RatingScale]:
    layout, shares = fit.layout, scale_shares(fit)
    categories = layout.categories.take(
        layout.item[one_of_each(layout.scales.of_rating, len(layout.scales))]
    )
    scales = {}
    for number in np.flatnonzero(shares).tolist():
        lowest, top = int(categories.lowest[number]), int(categories.top[number])
        scales[layout.scales.elements[number]] = RatingScale(
            lowest=lowest,
            thresholds=tuple(fit.thresholds[:top, number].tolist()),
            share=float(shares[number]),
            unused=tuple((lowest + np.flatnonzero(~categories.used[:top, number])).tolist()),
        )
    return scales
