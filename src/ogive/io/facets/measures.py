"""The figures of Facets' measurement reports, with the file's signs and category numbers."""

import numpy as np
import pandas as pd

from ogive.io.facets.job import FileFacet, Job
from ogive.irt.models.categories import central_moments, score_axis
from ogive.irt.scoring.fit_statistics import FitSums
from ogive.numerics.arrays import Floats, Ints, ratio
from ogive.raters.agreement import agreement_table
from ogive.raters.elements import fair_averages, mean_measure, person_fit_sums
from ogive.raters.fitting import FacetFit
from ogive.raters.ratings import Facet


def _errors(fit: FacetFit, facet: Facet) -> Floats:
    if facet is not fit.ratings.persons:
        return fit.errors[fit.design.spans[facet.name]]
    is_extreme = (fit.layout.extreme[facet.name] != 0)[facet.of_rating]
    counted = fit.has_expectation & (fit.layout.taking_part | is_extreme)
    return np.sqrt(ratio(1, facet.sums(central_moments(fit.chances, 2)[1] * counted)))


def _fit_columns(sums: FitSums) -> dict[str, Floats]:
    """The mean squares, with ZStd as Facets defines it. Winsteps and Ogive cap their spread."""
    columns = sums.columns()
    for name, variance, divisor in (
        ("infit", sums.infit_variance, sums.information),
        ("outfit", sums.outfit_variance, sums.count),
    ):
        spread = ratio(np.sqrt(variance.clip(0)), divisor)
        columns[f"{name}_z"] = ratio(3 * (np.cbrt(columns[name]) - 1), spread) + spread / 3
    return columns


def _fair_averages(job: Job, fit: FacetFit, facet: Facet) -> Floats:
    measures, persons = fit.measures(facet), fit.ratings.persons
    if job.fair_at_zero:  # move the element by what the other facets' means would add
        rest = sum(
            mean_measure(fit, each.facet) * (1 if each.facet is persons else -1)
            for each in job.facets
            if each.facet is not facet
        )
        measures = measures - rest if facet is persons else measures + rest
    averages = fair_averages(fit, facet, measures)
    scale: Ints = np.zeros(len(facet), np.intp)
    scale[facet.of_rating] = job.scored.scale
    has_one = facet is not persons and (scale[facet.of_rating] == job.scored.scale).all()
    for number, codes in enumerate(job.scored.categories):
        if list(codes) == list(codes.values()):
            continue
        if not has_one and len(job.scored.categories) > 1:  # no one numbering holds for them all
            return np.full(len(facet), np.nan)
        averages[scale == number] = np.interp(
            averages[scale == number], list(codes), list(codes.values())
        )
    return averages


def _logits(fit: FacetFit) -> Floats:
    """(ratings,) the person's measure less those of the other elements."""
    persons = fit.ratings.persons
    rest = np.sum([fit.measures(facet)[facet.of_rating] for facet in fit.ratings.facets], axis=0)
    return np.asarray(np.nan_to_num(fit.persons[persons.of_rating] - rest))


def _discrimination(fit: FacetFit, facet: Facet) -> Floats:
    layout, chances = fit.layout, fit.chances
    cumulative = fit.items.cumulative[:, layout.item]
    persons = np.nan_to_num(fit.persons)[fit.ratings.persons.of_rating]
    terms = np.where(chances > 0, score_axis(cumulative) * persons - cumulative, 0)
    terms -= (chances * terms).sum(axis=0)
    observed = np.take_along_axis(terms, layout.scores[None].astype(np.intp), axis=0)[0]
    spread = (chances * terms**2).sum(axis=0)
    return 1 + ratio(*(facet.sums(value * layout.taking_part) for value in (observed, spread)))


def _point_measure(fit: FacetFit, facet: Facet) -> Floats:
    part = fit.layout.taking_part

    def centred(values: Floats | Ints) -> Floats:
        means = ratio(facet.sums(values * part), facet.sums(part))
        return np.where(part, values - means[facet.of_rating], 0)

    scores, logits = centred(fit.ratings.scores), centred(_logits(fit))
    return ratio(
        facet.sums(scores * logits), np.sqrt(facet.sums(scores**2) * facet.sums(logits**2))
    )


def measurement_report(job: Job, fit: FacetFit, each: FileFacet) -> pd.DataFrame:
    """A row for each element that has ratings, in the file's units."""
    facet = each.facet
    sums = person_fit_sums(fit) if facet is fit.ratings.persons else fit.fit_sums(facet)
    totals = facet.sums(job.scored.codes)
    table = pd.DataFrame(
        {
            "number": each.numbers,
            "label": [each.declared.elements[n].label or str(n) for n in each.numbers],
            "score": totals,
            "count": facet.sums(),
            "observed_average": totals / facet.sums(),
            "fair_average": _fair_averages(job, fit, facet),
            "measure": job.units.measure(each.turn * fit.measures(facet)),
            "se": job.units.error(_errors(fit, facet)),
            **_fit_columns(sums),
            "discrimination": _discrimination(fit, facet),
            "point_measure": _point_measure(fit, facet),
            "extreme": fit.layout.extreme[facet.name],
            "anchored": np.isin(facet.elements, list(job.model.anchors.get(facet.name, ()))),
        }
    )
    if facet is not job.agreeing:
        return table
    pairs = agreement_table(fit, facet, fit.has_expectation).drop(columns="rater")
    return table.join(pairs).assign(
        agreement_observed=100
        * ratio(pairs["exact"].to_numpy(), pairs["opportunities"].to_numpy()),
        agreement_expected=100
        * ratio(pairs["expected"].to_numpy(), pairs["opportunities"].to_numpy()),
    )
