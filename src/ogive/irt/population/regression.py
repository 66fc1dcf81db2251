"""Latent regression: the population's mean moves with what is known of each person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import ndtr

from ogive.core.advice import option
from ogive.core.errors import counted, listing
from ogive.core.options.values import Names
from ogive.data.columns import (
    BLANKS,
    grouped_number,
    parse_value,
    read_numbers,
    thousands_or_decimals,
)
from ogive.data.naming import named_fields, select_names
from ogive.data.responses import Responses
from ogive.irt.bank import Population, Regression, Term, Units, as_populations
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.standard_errors import Errors
from ogive.irt.population.normal import Populations, Priors
from ogive.numerics.arrays import Flags, Floats, Ints, totals

MOST_TERMS = 500
_MOST_VALUES = 200_000_000


def term_values(data: Responses, terms: Sequence[Term]) -> Floats:
    """(persons, terms); NaN where a field is absent or blank, or has a level that no term has."""
    values = np.full((len(data), len(terms)), np.nan)
    for given in dict.fromkeys(term.field for term in terms):
        positions = [n for n, term in enumerate(terms) if term.field == given]
        if (name := data.find_field(given)) is None:
            continue
        if terms[positions[0]].level is None:
            if not data.is_chunk and (odd := grouped_number(data.fields[name])):
                raise data.error(thousands_or_decimals(name, odd))
            values[:, positions[0]] = read_numbers(data.fields[name])
            continue
        numbers, labels = data.classes(name)
        levels = np.array([str(terms[n].level).casefold() for n in positions])
        marks = np.array([label.casefold() for label in [*labels, ""]])[:, None] == levels
        values[:, positions] = np.where(marks.any(axis=1, keepdims=True), marks, np.nan)[numbers]
    return np.where(np.isfinite(values), values, np.nan)


def _refuse_missing_codes(data: Responses, name: str, values: Floats) -> None:
    """Refuse a code of `missing` far from the other values. Nearby it may be true, as grade 9."""
    coded = np.isin(values, [code for code in data.missing_codes if isinstance(code, float)])
    if not coded.any() or coded.all():
        return
    low, high = values[~coded].min(), values[~coded].max()
    if len(far := values[np.abs(values - (low + high) / 2) > high - low + 1]):
        raise data.error(
            f"{name} holds {far[0]:g}, a code of {option('missing')}, in "
            f"{counted(len(far), 'row')}. {option('regress')} needs a value for everyone: fill "
            f"them in, or treat the numbers as levels with {name}={low:g}."
        )


def _terms_of(data: Responses, name: str, reference: str | None, answering: Flags) -> list[Term]:
    """A number is one term. A field of words has one for each level, the reference first."""
    cells = data.fields[name]
    numeric = np.isfinite(read_numbers(cells))
    odd = np.flatnonzero(answering & ~numeric) if not reference and numeric.mean() > 0.5 else None
    if odd is None:
        numbers, labels = data.classes(name)
        odd = np.flatnonzero(answering & (numbers < 0))
    elif not len(odd):
        _refuse_missing_codes(data, name, read_numbers(cells)[answering])
        return [Term(name)]
    if len(odd):
        cell = cells.iloc[odd[0]]
        blank = pd.isna(cell) or parse_value(cell) in BLANKS
        raise data.error(
            f"{name} is {'blank' if blank else f'{cell!r}, not a number,'} in "
            f"{data.place(int(odd[0]))} ({counted(len(odd), 'such row')}). {option('regress')} "
            "needs a value for everyone: fill them in, or give them a level such as 'unknown' "
            "and name a reference level, as FIELD=LEVEL."
        )
    present = [labels[n] for n in np.unique(numbers[answering])]
    first = [level for level in present if level.casefold() == (reference or present[0]).casefold()]
    if not first:
        raise data.error(
            f"{option('regress')} names {name}={reference}, but {name} has {listing(present)}."
        )
    if len(present) == 1:
        raise data.error(
            f"{option('regress')} names {name}, which is the same for everyone. Leave it out."
        )
    return [Term(name, level) for level in dict.fromkeys(first + present)]


@dataclass(frozen=True, eq=False)
class Predictors:
    """The person fields of a latent regression, as numbers.

    free: the terms that are not reference levels.
    standard: (persons, free terms), centred within each population, over `spreads`.
    labels: each person's population. centres: (populations, free terms).
    """

    terms: list[Term]
    free: Ints
    standard: Floats
    labels: Ints
    centres: Floats
    spreads: Floats

    @classmethod
    def of(cls, data: Responses, specs: Names, population: Ints | None, weights: Floats) -> Self:
        """The predictors that these fields make.

        weights: 0 for a person who takes no part.
        """
        terms, fields = [], list(data.fields.columns)
        for pattern, reference in named_fields(specs).items():
            is_glob = not data.find_field(pattern) and set(pattern) & set("*?[")
            for name in (
                select_names([pattern], fields, "regress", data.source)
                if is_glob
                else [data.field_name(pattern, "regress")]
            ):
                terms += _terms_of(data, name, reference, weights > 0)
        free = np.flatnonzero(
            [t.level is None or (n and terms[n - 1].field == t.field) for n, t in enumerate(terms)]
        )
        if not 0 < len(free) <= MOST_TERMS or len(terms) * len(data) > _MOST_VALUES:
            raise data.error(
                f"{option('regress')} makes {counted(len(free), 'term')}, and takes 1 to "
                f"{MOST_TERMS}, and {_MOST_VALUES:,} values. Each level of a field of words is a "
                "term."
            )
        values = np.nan_to_num(term_values(data, terms)[:, free])
        labels = np.zeros(len(data), np.intp) if population is None else population
        sizes = totals(labels, weights)
        centres = np.array([totals(labels, weights * column) / sizes for column in values.T]).T
        sizes_of_values = np.sqrt(weights @ values**2 / weights.sum())
        values -= centres[labels]
        products = (values.T * weights) @ values / weights.sum()
        spreads = np.sqrt(products.diagonal())
        scales = np.where(spreads > 1e-10 * sizes_of_values, spreads, np.inf)
        _, triangle, order = linalg.qr(products / np.outer(scales, scales), pivoting=True)
        if len(idle := free[order[np.abs(triangle.diagonal()) < 1e-9]]):
            raise data.error(
                f"{option('regress')}: {listing(terms[n].name for n in idle)} never varies, or "
                "follows from the other fields or the groups. Leave it out."
            )
        overall = np.zeros(len(terms))
        overall[free] = sizes @ centres / sizes.sum()
        centred = [
            replace(term, centre=float(centre)) for term, centre in zip(terms, overall, strict=True)
        ]
        return cls(
            terms=centred,
            free=free,
            standard=values / spreads,
            labels=labels,
            centres=centres,
            spreads=spreads,
        )

    def centred_on(self, centres: Floats, sizes: Floats) -> Self:
        """The same, where these persons are a sample of populations with these centres."""
        terms = list(self.terms)
        for n, overall in zip(self.free.tolist(), sizes @ centres / sizes.sum(), strict=True):
            terms[n] = replace(terms[n], centre=float(overall))
        standard = self.standard + ((self.centres - centres) / self.spreads)[self.labels]
        return replace(self, terms=terms, standard=standard, centres=centres)

    def refuse_extreme_levels(self, data: Responses, groups: ScoreGroups) -> None:
        """Their coefficient would run off to infinity."""
        taking_part = groups.of_person >= 0
        ends = [
            (at_end[groups.of_person])[taking_part]
            for at_end in (groups.raw == 0, groups.raw == groups.maximum)
        ]
        for name in dict.fromkeys(term.field for term in self.terms if term.level is not None):
            numbers, labels = data.classes(name)
            sizes, *at_ends = (
                np.bincount(numbers[taking_part] + 1, at_end, len(labels) + 1)[1:]
                for at_end in (None, *ends)
            )
            if len(extreme := np.flatnonzero((sizes > 0) & (sizes == np.max(at_ends, axis=0)))):
                raise data.error(
                    f"{option('regress')}: everyone with {name}={labels[extreme[0]]} has the same "
                    "extreme score, so that level has no finite coefficient. Merge it with "
                    "another."
                )

    def fitted(
        self, slopes: Floats, errors: Errors, residuals: Populations, names: Sequence[str | None]
    ) -> FittedRegression:
        """From the slopes on the standardised terms, and the populations about them."""
        coefficients, of_terms = np.zeros(len(self.terms)), np.full(len(self.terms), np.nan)
        coefficients[self.free], of_terms[self.free] = (
            slopes / self.spreads,
            errors.slopes / self.spreads,
        )
        overall = np.array([term.centre for term in self.terms])[self.free]
        of_populations = (self.centres - overall) @ coefficients[self.free]
        regression = Regression(
            tuple(
                replace(t, coefficient=float(c))
                for t, c in zip(self.terms, coefficients, strict=True)
            ),
            tuple(
                map(
                    Population,
                    (residuals.means - of_populations).tolist(),
                    (residuals.sds**2).tolist(),
                    names or [None],
                    strict=True,
                )
            ),
        )
        shifts = self.standard @ slopes + of_populations[self.labels]
        return FittedRegression(regression, shifts, of_terms, errors.log_sds)


def person_shifts(data: Responses, regression: Regression) -> Floats:
    """How far each person's fields move their prior; NaN where one is unknown."""
    shifts = np.zeros(len(data))
    for values, term in zip(term_values(data, regression.terms).T, regression.terms, strict=True):
        shifts += (values - term.centre) * term.coefficient
    return shifts


@dataclass(frozen=True, eq=False)
class FittedRegression:
    """A latent regression as it was estimated.

    shifts: each person's. errors: of the terms, NaN for a reference level.
    """

    regression: Regression
    shifts: Floats
    errors: Floats
    log_sd_errors: Floats

    def priors(self, labels: Ints, persons: Ints) -> Priors:
        return Priors(as_populations(self.regression.residuals), labels, self.shifts[persons])

    def table(self, units: Units) -> pd.DataFrame:
        terms, residuals = self.regression.terms, self.regression.residuals
        at_zero = sum(term.centre * term.coefficient for term in terms)
        suffixes = [
            "" if residual.group is None else f" ({residual.group})" for residual in residuals
        ]
        variances = units.unit**2 * np.array([residual.variance for residual in residuals])
        estimates = units.unit * np.array([term.coefficient for term in terms])
        z = estimates / units.error(self.errors)
        parts = (
            {
                "term": [f"intercept{s}" for s in suffixes],
                "estimate": units.measure(
                    np.array([residual.mean for residual in residuals]) - at_zero
                ),
            },
            {
                "term": [term.name for term in terms],
                "estimate": estimates,
                "se": units.error(self.errors),
                "z": z,
                "p": 2 * ndtr(-np.abs(z)),
            },
            {
                "term": [f"residual variance{s}" for s in suffixes],
                "estimate": variances,
                "se": 2 * variances * self.log_sd_errors,
            },
        )
        return pd.concat(map(pd.DataFrame, parts), ignore_index=True)
