"""Latent regression: the population's mean moves with what is known of each person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ogive.core.advice import option
from ogive.core.errors import counted, listing
from ogive.core.options.values import Names
from ogive.data.naming import named_fields, select_names
from ogive.data.responses import Responses
from ogive.irt.bank import Population, Regression, Term, Units, as_populations
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.standard_errors import Errors
from ogive.irt.population.components import PERSONS_PER_COMPONENT, Reduction, reduce_terms
from ogive.irt.population.normal import Populations, Priors
from ogive.irt.population.terms import LEAST_BLANKS, term_values, terms_of
from ogive.numerics.arrays import Flags, Floats, Ints, totals

MOST_TERMS, MOST_REDUCED_TERMS = 500, 5000
# Patterns that make more terms than this are reduced to components.
MOST_UNREDUCED_TERMS = 100
_MOST_VALUES = 200_000_000
_AS_COMPONENTS = "components"


@dataclass(frozen=True, kw_only=True)
class _Chosen:
    """The terms of the fields that were asked for.

    background: the fields to reduce to components. blanks: by field, where it has any.
    """

    terms: list[Term]
    background: set[str]
    blanks: dict[str, int]

    @classmethod
    def of(cls, data: Responses, specs: Names, weights: Floats) -> Self:
        named: dict[str, str | None] = {}
        matched: dict[str, str | None] = {}
        background: set[str] = set()
        for pattern, reference in named_fields(specs).items():
            if data.find_field(pattern) or not (set(pattern) & set("*?[") or ".." in pattern):
                named[data.field_name(pattern, "regress")] = reference
                continue
            names = select_names([pattern], list(data.fields.columns), "regress", data.source)
            if (reference or "").casefold() == _AS_COMPONENTS:
                background.update(names)
                reference = None
            matched |= dict.fromkeys(names, reference)
        order = list(dict.fromkeys([*named, *matched]))
        made = {name: terms_of(data, name, (matched | named)[name], weights) for name in order}
        if sum(len(made[name][0]) for name in matched.keys() - named) > MOST_UNREDUCED_TERMS:
            background.update(matched)
        for name in made.keys() - (background - named.keys()):
            if [term.level is None for term in made[name][0] if not term.marks_blank] == [False]:
                raise data.error(
                    f"{option('regress')} names {name}, which is the same for everyone. Leave it "
                    "out."
                )
        return cls(
            terms=[term for terms, _ in made.values() for term in terms],
            background=background - named.keys(),
            blanks={name: count for name, (_, count) in made.items() if count},
        )

    def notes(self) -> list[str]:
        if not self.blanks:
            return []
        counts = listing(f"{name} ({count:,})" for name, count in self.blanks.items())
        return [
            f"Predictors have blanks: {counts}. A blank counts as the field's mean, and "
            f"{LEAST_BLANKS} or more have a term of their own. For those persons, the other "
            "coefficients are not adjusted for that field."
        ]


def _redundant(correlations: Floats, order: Ints) -> Ints:
    """Those of these terms that never vary, or that follow from the ones before them."""
    left, found = correlations[np.ix_(order, order)], []
    for n, position in enumerate(order.tolist()):
        if left[n, n] < 1e-9:
            found.append(position)
        else:
            left[n + 1 :, n + 1 :] -= np.outer(left[n + 1 :, n], left[n, n + 1 :] / left[n, n])
    return np.array(found, np.intp)


def _free_terms(terms: Sequence[Term]) -> Ints:
    return np.flatnonzero(
        [t.level is None or (n and terms[n - 1].field == t.field) for n, t in enumerate(terms)]
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictors:
    """The person fields of a latent regression, as numbers.

    Attributes:
        terms: Those of all the fields.
        free: The terms that are neither reference levels nor left out as redundant.
        standard: (persons, slopes) what the fit sees. See `scaling`.
        labels: Each person's population.
        centres: (populations, free terms).
        spreads: (free terms,) their SDs within the populations.
        reduction: If some of the terms are reduced to components.
        persons: The size of a simple sample that would be as precise.
        notes: On blanks and components.
    """

    terms: list[Term]
    free: Ints
    standard: Floats
    labels: Ints
    centres: Floats
    spreads: Floats
    reduction: Reduction | None
    persons: float
    notes: list[str]

    @classmethod
    def of(cls, data: Responses, specs: Names, population: Ints | None, weights: Floats) -> Self:
        """The predictors that these fields make.

        weights: 0 for a person who takes no part.
        """
        chosen = _Chosen.of(data, specs, weights)
        terms, free = chosen.terms, _free_terms(chosen.terms)
        is_named: Flags = np.array([terms[n].field not in chosen.background for n in free], bool)
        is_too_large = len(terms) * len(data) > _MOST_VALUES or len(free) > MOST_REDUCED_TERMS
        if not len(free) or is_named.sum() > MOST_TERMS or is_too_large:
            raise data.error(
                f"{option('regress')} makes {counted(len(free), 'term')}, and takes 1 to "
                f"{MOST_TERMS} by name, {MOST_REDUCED_TERMS:,} by patterns, and {_MOST_VALUES:,} "
                "values. Each level of a field of words is a term."
            )
        values = np.nan_to_num(term_values(data, terms)[:, free], copy=False)
        labels = np.zeros(len(data), np.intp) if population is None else population
        sizes = totals(labels, weights)
        centres = np.array([totals(labels, weights * column) / sizes for column in values.T]).T
        sizes_of_values = np.sqrt(weights @ values**2 / weights.sum())
        values -= centres[labels]
        products = (values.T * weights) @ values / weights.sum()
        spreads = np.sqrt(products.diagonal())
        scales = np.where(spreads > 1e-10 * sizes_of_values, spreads, np.inf)
        correlations = products / np.outer(scales, scales)

        # Where the same persons are blank in several fields, one term for them is enough.
        marks_blank: Flags = np.array([terms[n].marks_blank for n in free])
        order = np.r_[
            np.flatnonzero(is_named & ~marks_blank), np.flatnonzero(is_named & marks_blank)
        ]
        redundant = _redundant(correlations, order)
        if len(idle := free[redundant[~marks_blank[redundant]]]):
            raise data.error(
                f"{option('regress')}: {listing(terms[n].name for n in idle)} never varies, or "
                "follows from the other fields or the groups. Leave it out."
            )
        kept: Ints = np.setdiff1d(np.flatnonzero(np.isfinite(scales)), redundant)
        free, centres, spreads = free[kept], centres[:, kept], spreads[kept]
        standard, reduction, notes = values[:, kept] / spreads, None, chosen.notes()
        sums = data.weight_sums(data.answers)
        persons = float(sums[1] if data.weights_are_counts else sums[1] ** 2 / sums[2])
        if chosen.background:
            heads = sums[1] if data.weights_are_counts else sums[0]
            most = min(max(int(heads) // PERSONS_PER_COMPONENT, 1), MOST_TERMS)
            if not is_named[kept].all():
                reduction = reduce_terms(correlations[np.ix_(kept, kept)], is_named[kept], most)
                standard = standard @ reduction.rotation
                notes.append(_reduction_note(len(chosen.background), reduction))
            if not (reduction and reduction.n_components):
                raise data.error(
                    f"{option('regress')}: {listing(sorted(chosen.background))} never vary, or "
                    "follow from the other fields or the groups. Leave them out."
                )
        return cls(
            terms=_centred(terms, free, sizes @ centres / sizes.sum()),
            free=free,
            standard=np.ascontiguousarray(standard),
            labels=labels,
            centres=centres,
            spreads=spreads,
            reduction=reduction,
            persons=persons,
            notes=notes,
        )

    @property
    def scaling(self) -> Floats:
        """(free terms, slopes): from the terms, less their centres, to `standard`."""
        rotation = self.reduction.rotation if self.reduction else np.eye(len(self.free))
        return rotation / self.spreads[:, None]

    def centred_on(self, centres: Floats, sizes: Floats, persons: float) -> Self:
        """The same, where these persons are a sample of populations with these centres."""
        return replace(
            self,
            terms=_centred(self.terms, self.free, sizes @ centres / sizes.sum()),
            standard=self.standard + ((self.centres - centres) @ self.scaling)[self.labels],
            centres=centres,
            persons=persons,
        )

    @property
    def named(self) -> Ints:
        """The free terms that are not reduced to components."""
        return self.free[self.reduction.is_named] if self.reduction else self.free

    def refuse_extreme_levels(self, data: Responses, groups: ScoreGroups) -> None:
        """Their coefficient would run off to infinity."""
        taking_part = groups.of_person >= 0
        ends = [
            (at_end[groups.of_person])[taking_part]
            for at_end in (groups.raw == 0, groups.raw == groups.maximum)
        ]
        terms = [self.terms[n] for n in self._shown]
        for term, values in zip(terms, term_values(data, terms)[taking_part].T, strict=True):
            members = values == 1
            if term.level is not None and members.any() and any(e[members].all() for e in ends):
                raise data.error(
                    f"{option('regress')}: everyone with {term.name} has the same extreme score, "
                    "so that level has no finite coefficient. Merge it with another."
                )

    @property
    def _shown(self) -> Ints:
        """The terms that have a row in the table: the named ones, and their reference levels."""
        fields = {self.terms[n].field for n in self.named}
        references = np.setdiff1d(np.arange(len(self.terms)), _free_terms(self.terms))
        return np.union1d(
            self.named, references[[self.terms[n].field in fields for n in references]]
        )

    def _rows(self, slopes: Floats, errors: Floats) -> tuple[list[Term], Floats]:
        """The table's terms, with their coefficients; and their errors."""
        count, spreads = len(self.named), self.spreads[np.isin(self.free, self.named)]
        named_errors = errors[:count]
        if self.reduction:
            # The named terms are not adjusted for the components, which to them are noise.
            noise = slopes[count:] @ slopes[count:] * self.reduction.inflation / self.persons
            named_errors = np.sqrt(named_errors**2 + noise)
        coefficients, of_terms = np.zeros(len(self.terms)), np.full(len(self.terms), np.nan)
        coefficients[self.named] = slopes[:count] / spreads
        of_terms[self.named] = named_errors / spreads
        rows = [replace(self.terms[n], coefficient=float(coefficients[n])) for n in self._shown]
        rows += [
            Term(f"component {number}", coefficient=slope)
            for number, slope in enumerate(slopes[count:].tolist(), 1)
        ]
        return rows, np.r_[of_terms[self._shown], errors[count:]]

    def fitted(
        self, slopes: Floats, errors: Errors, residuals: Populations, names: Sequence[str | None]
    ) -> FittedRegression:
        """From the slopes on the standardised terms, and the populations about them."""
        coefficients = np.zeros(len(self.terms))
        coefficients[self.free] = self.scaling @ slopes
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
        rows, of_rows = self._rows(slopes, errors.slopes)
        return FittedRegression(regression, shifts, of_rows, errors.log_sds, rows)


def _centred(terms: Sequence[Term], free: Ints, centres: Floats) -> list[Term]:
    centre_of = dict(zip(free.tolist(), centres.tolist(), strict=True))
    return [replace(term, centre=centre_of.get(n, 0.0)) for n, term in enumerate(terms)]


def _reduction_note(fields: int, reduction: Reduction) -> str:
    components = counted(reduction.n_components, "principal component")
    terms = counted((~reduction.is_named).sum(), "term")
    return (
        f"The regression has {components} in place of the {terms} of "
        f"{counted(fields, 'background field')}, with {reduction.share:.0%} of their variance. A "
        "difference on one of those fields may be understated: to keep a field whole, name it in "
        f"{option('regress')}."
    )


def person_shifts(data: Responses, regression: Regression) -> Floats:
    """How far each person's fields move their prior; NaN where one is unknown."""
    shifts = np.zeros(len(data))
    for values, term in zip(term_values(data, regression.terms).T, regression.terms, strict=True):
        shifts += (values - term.centre) * term.coefficient
    return shifts


@dataclass(frozen=True, eq=False)
class FittedRegression:
    """A latent regression as it was estimated.

    regression: for the bank, with any components spread over the terms that they are made of.
    shifts: each person's. rows: the table's terms. errors: of those, NaN for a reference level.
    """

    regression: Regression
    shifts: Floats
    errors: Floats
    log_sd_errors: Floats
    rows: Sequence[Term]

    def without_errors(self) -> Self:
        return replace(self, errors=self.errors * np.nan, log_sd_errors=self.log_sd_errors * np.nan)

    def priors(self, labels: Ints, persons: Ints) -> Priors:
        return Priors(as_populations(self.regression.residuals), labels, self.shifts[persons])

    def table(self, units: Units) -> pd.DataFrame:
        terms, residuals = self.rows, self.regression.residuals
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
