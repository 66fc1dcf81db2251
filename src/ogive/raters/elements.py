"""Each element's measure, fit and averages, and each facet's separation, as in Facets."""

from dataclasses import fields

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ogive.irt.bank import Units
from ogive.irt.models.categories import central_moments
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.partial_credit import PartialCredit
from ogive.irt.population.normal import Populations
from ogive.irt.scoring.fit_statistics import Expectations, FitSums
from ogive.numerics.arrays import Flags, Floats, Ints, one_of_each, ratio
from ogive.raters.fitting import FacetFit
from ogive.raters.ratings import Facet

_PIECE_RATINGS = 1 << 15
_NO_VARIANCE = 1e-9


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
    layout = fit.layout
    return rating_fit_sums(
        fit.ratings.persons, fit.persons, fit.items, layout.item, layout.scores, layout.taking_part
    )


def rating_fit_sums(
    persons: Facet, measures: Floats, items: ItemModel, item: Ints, scores: Ints, chosen: Flags
) -> FitSums:
    """The same at these measures, over the chosen ratings. item, scores: each rating's."""
    top = items.categories.top[item]
    gained, lost = (persons.sums(chosen * side) for side in (scores, top - scores))
    counted: Ints = np.flatnonzero(chosen & ((gained > 0) & (lost > 0))[persons.of_rating])
    sums = np.zeros((len(fields(FitSums)), len(persons)))
    for piece in np.array_split(counted, 1 + len(counted) // _PIECE_RATINGS):
        whose = persons.take(piece)
        expect = Expectations(items, item[piece], measures[whose.of_rating])
        squares = (scores[piece] - expect.mean) ** 2
        terms = [None, squares, squares / expect.variance, *expect.fit_terms()]
        sums += [whose.sums(term) for term in terms]
    return FitSums(*sums)


def person_population(fit: FacetFit) -> Populations:
    """The one that was fitted, or else that of the persons' measures."""
    return fit.population or Populations(
        np.nanmean(fit.persons, keepdims=True), np.nanstd(fit.persons, keepdims=True).clip(0.5)
    )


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
    one: Ints = np.zeros(len(facet), np.intp)
    one[facet.of_rating] = layout.scales.of_rating
    if facet is not ratings.persons and (one[facet.of_rating] == layout.scales.of_rating).all():
        averages = _expected(scales, one, logits)
    else:
        averages = average_rating(scales, scale_shares(fit), logits)
    return np.where(np.isnan(measures), np.nan, averages)


def scale_shares(fit: FacetFit) -> Floats:
    """Each scale's share of the ratings that take part."""
    return np.asarray(fit.layout.scales.sums(fit.layout.taking_part) / fit.layout.taking_part.sum())


def average_rating(scales: ItemModel, shares: Floats, logits: Floats) -> Floats:
    """The rating to expect at each logit, over scales that count by these shares."""
    distinct, numbers = np.unique_inverse(logits)
    averages = np.zeros(len(distinct))
    for scale in np.flatnonzero(shares):
        averages += shares[scale] * _expected(scales, np.array([scale]), distinct)
    return averages[numbers]


def _expected(scales: ItemModel, scale: Ints, logits: Floats) -> Floats:
    means = central_moments(scales.chances(scale, logits), 1)[0]
    return np.asarray(means + scales.categories.lowest[scale])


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


def facet_separation(fit: FacetFit, facet: Facet, units: Units) -> dict[str, float]:
    """`separation` in the reported units. Under MML the test allows for correlated errors."""
    span = fit.design.spans[facet.name]
    measures, errors = fit.measures(facet), fit.errors[span]
    found = separation(units.measure(measures), units.error(errors))
    tested: Flags = np.isfinite(errors) & (fit.layout.extreme[facet.name] == 0)
    if fit.population is None or "p" not in found or tested.sum() < 2:
        return found
    # Wald's test. Treating centred measures as independent would double it for two raters.
    basis = fit.design.basis[span.start + np.flatnonzero(tested)].toarray()
    contrasts = np.zeros((len(fit.optimum.free), len(basis)))
    contrasts[: basis.shape[1]] = (basis - basis.mean(axis=0)).T
    solved = np.array([fit.optimum.curvature.solve(contrast) for contrast in contrasts.T])
    variances, directions = np.linalg.eigh(solved @ contrasts)
    free: Flags = variances > _NO_VARIANCE * variances[-1]
    along = (measures[tested] - measures[tested].mean()) @ directions[:, free]
    chi_square, df = float((along**2 / variances[free]).sum()) / fit.design_effect, int(free.sum())
    return found | {"chi_square": chi_square, "df": df, "p": float(chdtrc(df, chi_square))}


def interaction_table(fit: FacetFit, units: Units) -> pd.DataFrame:
    """A row for each combination that has a term in the model."""
    tables = [
        pd.DataFrame(
            {
                "facets": term.name,
                "elements": term.elements,
                "measure": units.unit * fit.measures(term),
                "se": units.error(fit.errors[fit.design.spans[term.name]]),
                "ratings": term.sums().astype(np.int64),
            }
        )
        for term in fit.design.terms[len(fit.ratings.facets) :]
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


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
