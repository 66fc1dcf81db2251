"""Measuring persons on a bank of dimensions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ogive.banks.dimensions.bank import DimensionBank
from ogive.core.errors import counted, listing
from ogive.core.results import PersonResult, figure
from ogive.data.naming import match_names
from ogive.data.notes import CountNote
from ogive.data.responses import Responses, data_overview
from ogive.data.score_matrix import ScoreMatrix
from ogive.dimensions.scoring import JointMeasures, measure_jointly
from ogive.dimensions.tables import STATUSES
from ogive.irt.population.plausible_values import check_count
from ogive.irt.scoring import measuring
from ogive.irt.scoring.person_table import with_judgment_columns
from ogive.numerics.arrays import Flags, Floats


class DimensionScores(PersonResult):
    """The result of `ogive.score` on a bank of dimensions."""

    def overview(self) -> list[tuple[str, str]]:
        lines = data_overview(self.summary)
        for name in self.summary["dimensions"]:
            mean, error = (figure(self.persons[f"{c}_{name}"].mean()) for c in ("measure", "se"))
            lines.append((name, f"joint EAP; mean {mean}, mean standard error {error}"))
        statuses = self.persons["status"].value_counts(sort=False)
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items() if count)
        return [*lines, ("Persons", counts)]

    def preview(self) -> pd.DataFrame:
        names = [f"{c}_{name}" for name in self.summary["dimensions"] for c in ("measure", "se")]
        return self.persons[["person", *names, "status"]]


@dataclass(frozen=True, eq=False)
class JointPriors:
    """Each person's normal prior, which is the most specific that the bank has for them.

    means: (persons, dimensions). covariances: each with the persons whose it is.
    """

    means: Floats
    covariances: list[tuple[Flags, Floats]]
    notes: list[str]

    @classmethod
    def of(cls, data: Responses, bank: DimensionBank) -> Self:
        # One response each, since only the persons' fields matter here.
        anyone = ScoreMatrix.complete(np.zeros((len(data), 1), np.int16))
        anyone = anyone.renumber(np.zeros(1, np.intp), len(bank.items))
        means, sds = np.zeros((2, len(data), len(bank.dimensions)))
        for n, name in enumerate(bank.dimensions):
            scale = bank.with_persons_of(name)
            groups, of_groups, notes = measuring.group_by_prior(data, anyone, scale)
            priors = of_groups[groups.of_person]
            means[:, n] = priors.populations.means[priors.labels]
            means[:, n] += 0 if priors.shifts is None else priors.shifts
            sds[:, n] = priors.populations.sds[priors.labels]
        # The labels run through the whole population, the groups, and the regression's residuals.
        known = np.digitize(priors.labels, [1, 1 + len(scale.groups)])
        matrices = (bank.correlations, bank.group_correlations, bank.residual_correlations)
        covariances = []
        for level, first in zip(*np.unique(known, return_index=True), strict=True):
            spreads = np.outer(sds[first], sds[first])
            covariances.append((known == level, np.array(matrices[level]) * spreads))
        return cls(means, covariances, notes)

    def uncorrelated(self) -> Self:
        """The same priors, under which no dimension says anything about another."""
        apart = [(who, np.diag(covariance.diagonal())) for who, covariance in self.covariances]
        return type(self)(self.means, apart, self.notes)


def posteriors(
    bank: DimensionBank, matrix: ScoreMatrix, priors: JointPriors
) -> Iterator[tuple[Flags, JointMeasures]]:
    """The persons who share a covariance, with their posteriors. matrix: scores from 0."""
    for members, covariance in priors.covariances:
        theirs = matrix.keep(np.repeat(members, matrix.lengths))
        if len(theirs.items):
            model, dimension = bank.pooled.model, bank.dimension_of_items
            yield members, measure_jointly(model, dimension, theirs, priors.means, covariance)


@dataclass(frozen=True, eq=False, kw_only=True)
class Answers:
    """Responses, once scored and repaired as a bank's were.

    coded: in the user's codes, on the bank's items. matrix: those that measure, as scores from 0.
    """

    data: Responses
    coded: ScoreMatrix
    matrix: ScoreMatrix
    by_judgment: bool
    summary: dict[str, object]
    notes: list[str]

    @classmethod
    def of(cls, as_read: Responses, bank: DimensionBank) -> Self:
        names, categories = bank.pooled.names, bank.pooled.model.categories
        data, scored, repairs, losses = measuring.on_bank(as_read, bank.pooled)
        positions = data.positions_in(names)
        coded = scored.scoring.renumber(positions, len(names))
        lists = {
            "Counted in the raw score only": coded.answered_items & ~categories.active,
            "Some responses lie beyond the calibrated categories and count as the nearest, in": (
                categories.count_outside(coded)
            ),
        }
        notes = [
            f"{words}: {listing(names[i] for i in np.flatnonzero(marks))}."
            for words, marks in lists.items()
            if marks.any()
        ]
        used = [name for name, i in zip(data.items, positions, strict=True) if i >= 0]
        summary = data.describe(scored, repairs.describe()) | {
            "items": len(used),
            "item_names": used,
            "responses": data.count_responses(coded),
        }
        return cls(
            data=data,
            coded=coded,
            matrix=categories.recode(coded),
            by_judgment=scored.by_judgment,
            summary=summary,
            notes=[*data.mismatch_notes(names), *notes, *losses],
        )


def score(
    as_read: Responses, bank: DimensionBank, plausible_values: int | None, seed: int
) -> DimensionScores:
    check_count(plausible_values, seed)
    answers, names, units = Answers.of(as_read, bank), list(bank.dimensions), bank.units
    data, priors = answers.data, JointPriors.of(answers.data, bank)
    measured = [f"{kind}_{name}" for name in names for kind in ("measure", "se")]
    drawn = [f"pv{n + 1}_{name}" for name in names for n in range(plausible_values or 0)]
    values = {name: np.full(len(data), np.nan) for name in (*measured, *drawn)}
    for members, measures in posteriors(bank, answers.matrix, priors):
        found = measures.columns(names, units) | measures.plausible_columns(
            names, units, data, items=bank.pooled.names, count=plausible_values, seed=seed
        )
        for name, column in found.items():
            values[name][members] = column[members]

    columns: dict[str, object] = {"person": data.persons, "responses": answers.coded.lengths}
    columns |= {name: values[name] for name in measured}
    borrowing, notes = np.zeros(len(data), bool), [*priors.notes, *answers.notes]
    is_measured = answers.matrix.lengths > 0
    for number, name in enumerate(names):
        members = bank.dimension_of_items == number
        part = answers.coded.keep_items(members)
        raw = pd.arrays.IntegerArray(part.raw_scores.astype(np.int64), part.lengths == 0)
        columns |= {f"raw_score_{name}": raw, f"responses_{name}": part.lengths}
        unanswered = is_measured & (answers.matrix.keep_items(members).lengths == 0)
        borrowing |= unanswered
        if unanswered.any():
            notes.append(
                CountNote(
                    f"{counted(int(unanswered.sum()), 'person')} answered no item of {name}, so "
                    "their measure on it is predicted from the other dimensions."
                )
            )
    states = [borrowing, is_measured, answers.coded.lengths > 0]
    status = np.select(states, list(range(len(states))), len(states))
    columns["status"] = pd.Categorical.from_codes(status, pd.Index(STATUSES))
    if data.weights is not None:
        columns["frequency" if data.weights_are_counts else "weight"] = data.weights
    persons = pd.DataFrame(columns | {n: values[n] for n in drawn}, pd.RangeIndex(len(data)))
    if answers.by_judgment:
        scoring = [name for name in bank.column_codes if name not in bank.rules.repairs.dropped]
        used = np.isin(as_read.items, list(match_names(as_read.items, scoring)))
        persons = with_judgment_columns(persons, as_read.scored(bank.rules.blanks), used)
    summary = answers.summary | {
        "estimator": "eap",
        "dimensions": names,
        "scale_mean": units.mean,
        "scale_unit": units.unit,
        "notes": notes,
    }
    return DimensionScores(as_read.with_fields(persons), summary)
