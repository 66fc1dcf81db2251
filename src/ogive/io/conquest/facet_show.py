"""The show file of a many-facet model."""

import numpy as np
import pandas as pd

from ogive.io.conquest.facet_job import FacetJob
from ogive.io.conquest.show import RULE, cell, heading, term_lines
from ogive.io.conquest.terms import fit_columns
from ogive.irt.bank import Units
from ogive.numerics.arrays import Ints, one_of_each
from ogive.raters.elements import threshold_table
from ogive.raters.fitting import FacetFit
from ogive.raters.ratings import Facet, combined


def _keys(facets: list[Facet], members: Ints) -> list[tuple[str, ...]]:
    """For each of these ratings, the numbers and labels of its elements."""
    return [
        tuple(
            part
            for facet in facets
            for part in (str(facet.of_rating[rating] + 1), facet.elements[facet.of_rating[rating]])
        )
        for rating in members.tolist()
    ]


def _measures(fit: FacetFit, facets: list[Facet], sign: int) -> pd.DataFrame:
    term = facets[0] if len(facets) == 1 else combined(facets)
    span = fit.design.spans[term.name]
    members: Ints = np.zeros(len(term), np.intp)
    members[term.of_rating] = np.arange(len(term.of_rating))
    table = pd.DataFrame(
        {
            "key": _keys(facets, members),
            "estimate": sign * fit.values[span],
            "se": fit.errors[span],
            "constrained": ~fit.design.is_parameter[span],
            **fit_columns(fit.fit_sums(term)),
        }
    )
    return table[term.sums() > 0]


def _steps(fit: FacetFit, facets: list[Facet]) -> pd.DataFrame:
    scales = fit.layout.scales
    keys = _keys(facets, one_of_each(scales.of_rating, len(scales)))
    key_of = dict(zip(scales.elements, keys, strict=True))
    rows: list[tuple[object, ...]] = []
    table = threshold_table(fit, Units())
    table["constrained"] = ~fit.design.is_parameter[np.unique(fit.design.threshold)]
    for name, steps in table.groupby("scale", sort=False):
        key = key_of[str(name)]
        rows.append(((*key, str(steps["step"].min() - 1)), np.nan, np.nan, False))
        rows += [
            ((*key, str(step)), *rest)
            for _, step, *rest in steps.itertuples(index=False, name=None)
        ]
    return pd.DataFrame(rows, columns=["key", "estimate", "se", "constrained"])


def show_facets(job: FacetJob, fit: FacetFit, title: str) -> str:
    assert fit.population is not None
    model = "".join(("+" if sign > 0 else "-") + "*".join(term) for term, sign in job.terms.items())
    lines = [
        *heading(title, "SUMMARY OF THE ESTIMATION"),
        "Estimation method was: marginal maximum likelihood, integrated to full precision",
        "Assumed population distribution was: Gaussian",
        f"Constraint was: {'DEFAULT' if job.constraint == 'items' else job.constraint.upper()}",
        f"The item model: {model.removeprefix('+')}",
        f"Sample size: {len(fit.ratings.persons)}",
        f"Final Deviance: {-2 * fit.convergence.log_likelihoods[-1]:14.5f}",
        f"Total number of estimated parameters: {len(fit.optimum.free)}",
        *heading(title, "TABLES OF RESPONSE MODEL PARAMETER ESTIMATES"),
    ]
    for number, (term, sign) in enumerate(job.terms.items(), 1):
        facets = [fit.ratings.facet(name) for name in term if name != "step"]
        table = _steps(fit, facets) if "step" in term else _measures(fit, facets, sign)
        lines += term_lines(number, ("(-)" if sign < 0 else "") + "*".join(term), table)
    lines += [
        *heading(title, "TABLES OF POPULATION MODEL PARAMETER ESTIMATES"),
        f"{'CONSTANT':<24}{cell(fit.population.means[0], 8, 3)}",
        f"{'Variance':<24}{cell(fit.population.sds[0] ** 2, 8, 3)}",
        RULE,
    ]
    return "\n".join(lines) + "\n"
