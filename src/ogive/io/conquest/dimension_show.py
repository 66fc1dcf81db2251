"""The files of `show`, `show cases` and `export` for several dimensions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import override

import numpy as np
import pandas as pd

from ogive.banks.dimensions.bank import DimensionBank
from ogive.dimensions.estimates import DimensionEstimates
from ogive.dimensions.tables import total_covariance
from ogive.io.conquest import show
from ogive.io.conquest.show import LINE, RULE, cell, heading
from ogive.io.conquest.terms import Terms
from ogive.irt.estimators.solution import Solution
from ogive.irt.scoring import measuring
from ogive.irt.scoring.equations import adjusted
from ogive.numerics.arrays import Flags, Floats


@dataclass(frozen=True, eq=False)
class DimensionTerms(Terms):
    """The terms of the items and their steps, with the population of several dimensions."""

    result: DimensionEstimates  # type: ignore[assignment]
    bank: DimensionBank

    @property
    @override
    def solution(self) -> Solution:
        return self.result.reported.solution

    @override
    def last_items(self, known: Flags) -> Flags:
        dimension = pd.Series(self.result.reported.dimension).where(known)
        return np.asarray(known & ~dimension.duplicated(keep="last").to_numpy())

    @cached_property
    def coefficients(self) -> dict[str, tuple[Floats, Floats]]:
        """For CONSTANT and each regressor, the estimates and errors on every dimension."""
        if (table := self.result.regression) is None:
            means = self.result.populations
            return {"CONSTANT": (means["mean"].to_numpy(), means["mean_se"].to_numpy())}
        rows = table[["estimate", "se"]].to_numpy().reshape(len(self.result.names), -1, 2)
        names = ["CONSTANT", *self.job.regressors]
        return {name: (rows[:, n, 0], rows[:, n, 1]) for n, name in enumerate(names)}

    @cached_property
    def alone(self) -> list[pd.DataFrame]:
        """The persons on each dimension's own items, which are all that an MLE or a WLE uses."""
        scales = map(self.bank.dimension, self.result.names)
        return [measuring.score(self.job.data, each, "wle", None, 0).persons for each in scales]


def _with_errors(label: str, values: Floats, errors: Floats) -> str:
    cells = (
        cell(value, 8, 3) + (" " * 9 if np.isnan(error) else f" ({error:6.3f})")
        for value, error in zip(values, errors, strict=True)
    )
    return f"{label:<24}{''.join(cells)}".rstrip()


def _population(terms: DimensionTerms) -> Iterator[str]:
    result = terms.result
    names, covariance = result.names, result.reported.covariance
    over = [f"{'':<37}Dimension", f"{'':<25}{'-' * 17 * len(names)}"]
    yield from ("REGRESSION COEFFICIENTS", "", *over)
    yield from ("Regression Variable    " + "".join(f"{name:>17}" for name in names), "")
    yield from (_with_errors(name, *row) for name, row in terms.coefficients.items())
    matrix = "COVARIANCE/CORRELATION MATRIX"
    yield from (LINE, RULE, f"CONDITIONAL {matrix}" if terms.job.regressors else matrix, "", *over)
    yield from ("Dimension    " + "".join(f"{n + 1:>17}" for n in range(len(names))), "")
    values = np.tril(result.correlations.to_numpy(), -1) + np.triu(covariance, 1)
    np.fill_diagonal(values, np.nan)
    for name, row in zip(names, values, strict=True):
        yield (f"{name:<15}" + "".join(cell(value, 17, 3) for value in row)).rstrip()
    errors = result.reported.covariance_errors[0].diagonal()
    yield from (LINE, _with_errors("Variance", covariance.diagonal(), errors), LINE)
    yield from ("Values below the diagonal are correlations and values above are covariances", RULE)


def _reliabilities(terms: DimensionTerms) -> Iterator[str]:
    variances = total_covariance(terms.result.reported).diagonal()
    yield from ("RELIABILITY COEFFICIENTS", "-" * 24, "")
    for n, (name, persons) in enumerate(zip(terms.result.names, terms.alone, strict=True)):
        estimates = {
            kind: (persons[kind].to_numpy(), persons[f"{kind}_se"].to_numpy())
            for kind in ("mle", "wle")
        }
        yield from (f"Dimension: ({name})", "-" * 23)
        eaps, weights = terms.result.measures.values[:, n], terms.job.cases.weights_or_ones
        yield from show.reliability_lines(estimates, eaps, variances[n], weights)
        yield "-" * 24
    yield RULE


def show_parameters(terms: DimensionTerms, title: str) -> str:
    estimation = terms.result.estimation
    lines = [
        *show.response_model(terms, title, f"{estimation.deviance:14.5f}"),
        *heading(title, "TABLES OF POPULATION MODEL PARAMETER ESTIMATES"),
        *_population(terms),
        *_reliabilities(terms),
    ]
    return "\n".join([*lines, ""])


def _numbers(values: Iterable[float], decimals: int) -> str:
    return "".join(f" {value:10.{decimals}f}" for value in values)


def _by_likelihood(terms: DimensionTerms, kind: str) -> list[str]:
    """For each case: every dimension's score and maximum, then the estimates, then the errors."""
    scores = []
    for persons in terms.alone:
        raw, top = (persons[n].to_numpy(float, na_value=0) for n in ("raw_score", "max_score"))
        scores += [np.where(top > 0, adjusted(raw, top), 0) if kind == "mle" else raw, top]
    # A blank would shift the columns where a case has no response on a dimension.
    estimates = [p[name].fillna(-99) for name in (kind, f"{kind}_se") for p in terms.alone]
    rows = zip(np.column_stack(scores), np.column_stack(estimates), strict=True)
    return [_numbers(first, 2) + _numbers(second, 5) for first, second in rows]


def show_cases(terms: DimensionTerms, kind: str, count: int, seed: int) -> str:
    """The text of a file of the cases' estimates. A case with no responses is left out."""
    result, cases = terms.result, terms.job.cases
    values, errors = result.measures.values, result.measures.errors
    if kind == "eap":
        reliabilities = 1 - errors**2 / total_covariance(result.reported).diagonal()
        rows = [_numbers(row.ravel(), 5) for row in np.dstack([values, errors, reliabilities])]
    elif kind == "latent":
        data, units = terms.job.data, terms.bank.units
        columns = result.measures.plausible_columns(
            result.names, units, data, items=data.items, count=count, seed=seed
        )
        drawn = np.reshape(list(columns.values()), (len(result.names), count, -1)).T
        rows = [
            "".join(f"\n{n:>5}{_numbers(draw, 2)}" for n, draw in enumerate(draws, 1))
            + f"\n     {_numbers(means, 5)}\n     {_numbers(sds, 5)}"
            for draws, means, sds in zip(drawn, values, errors, strict=True)
        ]
    else:
        rows = _by_likelihood(terms, kind)
    ids = show.case_ids(cases)
    return "".join(
        f"{cases.case_numbers[n]:>5}{ids[n]}{rows[n]}\n"
        for n in np.flatnonzero(~np.isnan(values[:, 0])).tolist()
    )


def export(terms: DimensionTerms, kind: str) -> str:
    """The text of an exported file of parameters, coefficients or the covariance."""
    if kind == "parameters":
        return show.export_parameters(terms)
    count, covariance = len(terms.result.names), terms.result.reported.covariance
    if kind == "covariance":
        rows = [(a + 1, b + 1, covariance[a, b]) for a in range(count) for b in range(a, count)]
    else:
        estimates = [values for values, _ in terms.coefficients.values()]
        rows = [(d + 1, n, row[d]) for d in range(count) for n, row in enumerate(estimates)]
    return "".join(f"{first:>3} {second:>2} {value:12.5f}\n" for first, second, value in rows)
