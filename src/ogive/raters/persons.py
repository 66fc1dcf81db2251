"""Each person's measure, allowing for the raters that they drew, and their fair score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.bank import Units
from ogive.irt.checks.classification import levels
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.partial_credit import PartialCredit
from ogive.irt.population.normal import Populations, Priors
from ogive.irt.scoring.equations import EXTREME_ADJUSTMENT
from ogive.irt.scoring.person_measures import measure_groups
from ogive.irt.scoring.person_table import measure_columns
from ogive.numerics.arrays import Flags, Floats, Ints, ratio
from ogive.raters.elements import fair_averages, mean_measure, person_population, rating_fit_sums
from ogive.raters.fitting import FacetFit
from ogive.raters.occasions import person_fields
from ogive.raters.ratings import Ratings

_STATUSES = ("measured", "minimum score", "maximum score", "no ratings that measure")


@dataclass(frozen=True, eq=False, kw_only=True)
class Measuring:
    """Ratings on known items, from a fit or a bank.

    Attributes:
        item, scores: (ratings,) each one's item, and its score from 0.
        chosen: (ratings,) those that measure. An extreme rater's tell nobody apart.
        fair: The fair scores of these measures, in logits.
    """

    ratings: Ratings
    items: ItemModel
    item: Ints
    scores: Ints
    chosen: Flags
    population: Populations
    fair: Callable[[Floats], Floats]

    @classmethod
    def of(cls, fit: FacetFit) -> Self:
        ratings, layout = fit.ratings, fit.layout
        by_extreme = [(layout.extreme[f.name] != 0)[f.of_rating] for f in ratings.facets]
        return cls(
            ratings=ratings,
            items=fit.items,
            item=layout.item,
            scores=layout.scores,
            chosen=fit.items.categories.active[layout.item] & ~np.any(by_extreme, axis=0),
            population=person_population(fit),
            fair=partial(fair_averages, fit, ratings.persons),
        )

    @cached_property
    def groups(self) -> ScoreGroups:
        persons, chosen, count = self.ratings.persons, self.chosen, len(self.items.categories.top)
        places = persons.of_rating[chosen].astype(np.int32), self.item[chosen].astype(np.int32)
        rows = sparse.csr_array((self.scores[chosen], places), (len(persons), count))
        matrix = ScoreMatrix(rows.indptr.astype(np.int64), rows.indices, rows.data, count)
        return ScoreGroups(matrix, self.items.categories, by_share=True)

    def measures(self, estimator: str, units: Units) -> dict[str, Floats]:
        """Each person's, with its error: by this estimator, and then by each."""
        priors = Priors.alike(self.population, len(self.groups))
        measures = measure_groups(self.items, self.groups, priors, with_map=estimator == "map")
        columns = measure_columns(measures, estimator, units)
        return {name: self.groups.for_persons(values) for name, values in columns.items()}

    def table(
        self, estimator: str, units: Units, anchors: Mapping[str, float] | None = None
    ) -> pd.DataFrame:
        """A row for each person. anchors: the measures of any who are held fixed, in logits."""
        persons, groups = self.ratings.persons, self.groups
        columns = self.measures(estimator, units)
        by_group = np.select([groups.raw == 0, groups.raw == groups.maximum], [1, 2])
        status = np.array(_STATUSES, object)[np.append(by_group, 3)[groups.of_person]]
        measure, likeliest = columns.pop("measure"), units.logit(columns["mle"])
        if anchors:
            held = np.array([anchors.get(person, np.nan) for person in persons.elements])
            fixed: Flags = np.isfinite(held)
            measure[fixed], likeliest[fixed] = units.measure(held[fixed]), held[fixed]
            status[fixed] = "anchored"
        counts, totals = persons.sums(), persons.sums(self.ratings.scores)
        sums = rating_fit_sums(persons, likeliest, self.items, self.item, self.scores, self.chosen)
        return pd.DataFrame(
            {
                "person": persons.elements,
                "raw_score": totals.astype(np.int64),
                "ratings": counts.astype(np.int64),
                "measure": measure,
                "se": columns.pop("se"),
                "observed_average": ratio(totals, counts),
                "fair_average": self.fair(units.logit(measure)),
                **sums.columns(),
                "status": status,
                **columns,
            }
        )


def rated_persons(fit: FacetFit, estimator: str, units: Units) -> pd.DataFrame:
    """A row for each person of a fit."""
    anchors = fit.model.anchors.get(fit.ratings.persons.name)
    table = Measuring.of(fit).table(estimator, units, anchors)
    if estimator == "mle" and fit.model.extreme_adjustment != EXTREME_ADJUSTMENT:
        # A specification of Facets may move extreme scores inward by an amount of its own.
        extreme: Flags = fit.layout.extreme[fit.ratings.persons.name] != 0
        table.loc[extreme, ["measure", "mle"]] = units.measure(fit.persons[extreme])[:, None]
        table.loc[extreme, "fair_average"] = fair_averages(fit, fit.ratings.persons, fit.persons)[
            extreme
        ]
    return table


def with_levels(
    persons: pd.DataFrame, fit: FacetFit, estimator: str, units: Units, cuts: Floats
) -> pd.DataFrame:
    """With each level, and the one that the same ratings would earn from average raters."""
    persons = persons.assign(level=levels(persons["measure"], cuts))
    if fit.ratings.rater is None:
        return persons
    raters, measuring = fit.ratings.facet(fit.ratings.rater), Measuring.of(fit)
    severity = np.nan_to_num(fit.measures(raters) - mean_measure(fit, raters))[raters.of_rating]
    categories = fit.items.categories
    steps = (fit.items.steps - severity[fit.layout.member]) * categories.has_step
    as_average = replace(measuring, items=PartialCredit(categories, steps))
    measures = pd.Series(as_average.measures(estimator, units)["measure"])
    measures = measures.where(persons["status"] != "anchored", persons["measure"])
    sums = fit.ratings.persons.sums
    drawn = ratio(sums(np.where(measuring.chosen, severity, 0)), sums(measuring.chosen))
    return persons.assign(
        rater_severity=units.unit * drawn,
        unadjusted_measure=measures,
        unadjusted_level=levels(measures, cuts),
    )


def with_person_fields(persons: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    """With the ids as the data have them, and the columns that describe a person."""
    if ratings.occasions is None:
        return persons
    of_persons = person_fields(ratings.occasions, [facet.name for facet in ratings.facets])[0]
    return of_persons.with_fields(persons.assign(person=of_persons.persons))
