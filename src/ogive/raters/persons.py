"""Each person's measure, allowing for the raters that they drew, and their fair score."""

import numpy as np
import pandas as pd

from ogive.irt.bank import Units
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.population.normal import Populations, Priors
from ogive.irt.scoring.person_measures import measure_groups
from ogive.irt.scoring.person_table import measure_columns
from ogive.numerics.arrays import ratio
from ogive.raters.elements import fair_averages, person_fit_sums
from ogive.raters.fitting import FacetFit


def rated_persons(fit: FacetFit, estimator: str, units: Units) -> pd.DataFrame:
    """A row for each person. Ratings by extreme raters, who tell nobody apart, do not measure."""
    ratings, layout, persons = fit.ratings, fit.layout, fit.ratings.persons
    by_extreme = np.any([layout.extreme[f.name][f.of_rating] != 0 for f in ratings.facets], axis=0)
    matrix = layout.matrix(fit.items.categories.active[layout.item] & ~by_extreme)
    groups = ScoreGroups(matrix, fit.items.categories, by_share=True)
    population = fit.population or Populations(
        np.nanmean(fit.persons, keepdims=True), np.nanstd(fit.persons, keepdims=True).clip(0.5)
    )
    measures = measure_groups(fit.items, groups, Priors.alike(population, len(groups)))
    columns = measure_columns(measures, estimator, units)
    columns = {name: groups.for_persons(values) for name, values in columns.items()}
    counts, totals = persons.sums(), persons.sums(ratings.scores)
    by_group = np.select([groups.raw == 0, groups.raw == groups.maximum], [1, 2])
    statuses = np.array(["measured", "minimum score", "maximum score", "no ratings that measure"])
    return pd.DataFrame(
        {
            "person": persons.elements,
            "raw_score": totals.astype(np.int64),
            "ratings": counts.astype(np.int64),
            "measure": (measure := columns.pop("measure")),
            "se": columns.pop("se"),
            "observed_average": ratio(totals, counts),
            "fair_average": fair_averages(fit, persons, units.logit(measure)),
            **person_fit_sums(fit).columns(),
            "status": statuses[np.append(by_group, 3)[groups.of_person]],
            **columns,
        }
    )
