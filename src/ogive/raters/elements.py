"""Each element's measure, fit and averages, and each facet's separation, as in Facets."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ogive.irt.bank import Units
from ogive.irt.models.categories import central_moments
from ogive.irt.models.partial_credit import PartialCredit
from ogive.irt.scoring.fit_statistics import Expectations, FitSums
from ogive.numerics.arrays import Flags, Floats, Ints, one_of_each, ratio
from ogive.raters.fitting import FacetFit
from ogive.raters.ratings import Facet


def element_table(fit: FacetFit, facet: Facet, units: Units) -> pd.DataFrame:
    """A row for each element of a facet, which is not the persons."""
    span, measures = fit.design.spans[facet.name], fit.measures(facet)
    extreme, counts = fit.layout.extreme[facet.name], facet.sums()
    status = np.select(
        [counts == 0, fit.design.is_anchored[span], np.isnan(measures), extreme < 0, extreme > 0],
        ["no ratings", "anchored", "not estimable", "minimum score", "maximum score"],
        "estimated",
    )
    totals = facet.sums(fit.ratings.scores)
    return pd.DataFrame(
        {
            "facet": facet.name,
            "element": facet.elements,
            "measure": units.measure(measures),
            "se": units.error(fit.errors[span]),
            **fit.fit_sums(facet).columns(fit.design_effect),
            "ratings": counts.astype(np.int64),
            "raw_score": totals.astype(np.int64),
            "observed_average": ratio(totals, counts),
            "fair_average": fair_averages(fit, facet, measures),
            "status": status,
        }
    )


def person_fit_sums(fit: FacetFit) -> FitSums:
    """The sums behind each person's infit and outfit, at their MLE. Extreme persons have none."""
    persons, layout = fit.ratings.persons, fit.layout
    expect = Expectations(fit.items, layout.item, fit.persons, fit.chances)
    top = layout.categories.top[layout.item]
    gained, lost = (
        persons.sums(layout.taking_part * s) for s in (layout.scores, top - layout.scores)
    )
    counted: Flags = layout.taking_part & ((gained > 0) & (lost > 0))[persons.of_rating]
    squares = (layout.scores - expect.mean) ** 2
    terms = [np.ones(len(squares)), squares, squares / expect.variance, *expect.fit_terms()]
    return FitSums(*(persons.sums(term * counted) for term in terms))


def mean_measure(fit: FacetFit, facet: Facet) -> float:
    """That of the elements that are not extreme. For persons under MML, the population's."""
    if facet is fit.ratings.persons and fit.population:
        return float(fit.population.means[0])
    return float(fit.measures(facet)[facet.sums(fit.layout.taking_part) > 0].mean())


def fair_averages(fit: FacetFit, facet: Facet, measures: Floats) -> Floats:
    """The rating to expect at these measures of a facet, with every other facet at its mean.

    Several scales count by their shares of all the ratings, unless each element has just one.
    """
    ratings, layout = fit.ratings, fit.layout
    every = {f.name: 1 if f is ratings.persons else -1 for f in (ratings.persons, *ratings.facets)}
    rest = sum(
        sign * mean_measure(fit, ratings.facet(name))
        for name, sign in every.items()
        if name != facet.name
    )
    logits = rest + every[facet.name] * np.nan_to_num(measures)
    item: Ints = layout.item[one_of_each(layout.scales.of_rating, len(layout.scales))]
    categories = layout.categories.take(item)
    scales = PartialCredit(categories, fit.thresholds)

    def expected(scale: Ints) -> Floats:
        means = central_moments(scales.chances(scale, logits), 1)[0]
        return np.asarray(means + categories.lowest[scale])

    one: Ints = np.zeros(len(facet), np.intp)
    one[facet.of_rating] = layout.scales.of_rating
    if facet is not ratings.persons and (one[facet.of_rating] == layout.scales.of_rating).all():
        averages = expected(one)
    else:
        shares = layout.scales.sums(layout.taking_part) / layout.taking_part.sum()
        averages = np.zeros(len(facet))
        for scale in np.flatnonzero(shares):
            averages += shares[scale] * expected(np.array([scale]))
    return np.where(np.isnan(measures), np.nan, averages)


def separation(measures: Floats, errors: Floats, of_sample: bool = False) -> dict[str, float]:
    """How far a facet's elements differ beyond their errors, and the test that they are all alike.

    of_sample: divide the variance by one less than the number of elements.
    """
    known: Flags = np.isfinite(measures) & np.isfinite(errors)
    measures, errors, count = measures[known], errors[known], int(known.sum())
    if count < 2:
        return {"elements": count}
    variance, rmse = float(measures.var(ddof=int(of_sample))), float(np.sqrt((errors**2).mean()))
    true_sd = max(variance - rmse**2, 0) ** 0.5
    weights = errors**-2
    chi_square = float(weights @ (measures - np.average(measures, weights=weights)) ** 2)
    return {
        "elements": count,
        "mean": float(measures.mean()),
        "sd": variance**0.5,
        "rmse": rmse,
        "true_sd": true_sd,
        "separation": true_sd / rmse,
        "strata": (4 * true_sd / rmse + 1) / 3,
        "reliability": true_sd**2 / variance if variance else np.nan,
        "chi_square": chi_square,
        "df": count - 1,
        "p": float(chdtrc(count - 1, chi_square)),
    }


def threshold_table(fit: FacetFit, units: Units) -> pd.DataFrame:
    """A row for each threshold of each scale, under the code that it leads into."""
    index, layout = fit.design.index, fit.layout
    places, steps = np.unique(fit.design.threshold[::-1], return_index=True)
    # One that spans an unused category stands under the higher code.
    steps = len(index) - 1 - steps
    item: Ints = index.item[steps]
    scale: Ints = layout.scales.of_rating[layout.member[item]]
    return pd.DataFrame(
        {
            "scale": np.asarray(layout.scales.elements, object)[scale].tolist(),
            "step": layout.categories.lowest[item] + index.row[steps] + 1,
            "threshold": units.unit * fit.values[places],
            "se": units.error(fit.errors[places]),
        }
    )
