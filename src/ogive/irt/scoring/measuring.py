"""Measuring persons on a bank. A person's result never depends on who else is in the file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, option
from ogive.core.errors import counted, listing, require_choice
from ogive.core.results import PersonResult, figure
from ogive.data.naming import match_names
from ogive.data.notes import CountNote
from ogive.data.repairs import Repairs
from ogive.data.responses import Responses, data_overview
from ogive.data.score_matrix import ScoreMatrix
from ogive.data.scoring.blanks import BlankRules, Scored
from ogive.irt.bank import Bank, as_populations
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.population.normal import Priors
from ogive.irt.population.plausible_values import check_count, plausible_columns
from ogive.irt.population.regression import person_shifts
from ogive.irt.scoring.fit_statistics import person_fit
from ogive.irt.scoring.person_measures import (
    ESTIMATORS,
    extreme_ends,
    measure_groups,
    shows_map,
    usual_estimator,
)
from ogive.irt.scoring.person_table import (
    held_mles,
    measure_columns,
    person_table,
    with_judgment_columns,
)


class Scores(PersonResult):
    """The result of `ogive.score`."""

    def overview(self) -> list[tuple[str, str]]:
        measure, error = (figure(self.persons[name].mean()) for name in ("measure", "se"))
        statuses = self.persons["status"].value_counts(sort=False)
        return [
            *data_overview(self.summary),
            (
                "Measures",
                f"{self.summary['estimator'].upper()}; mean {measure}, mean standard error {error}",
            ),
            (
                "Persons",
                ", ".join(f"{count:,} {status}" for status, count in statuses.items() if count),
            ),
        ]

    def preview(self) -> pd.DataFrame:
        return self.persons[["person", "raw_score", "max_score", "measure", "se", "status"]]


def on_bank(as_read: Responses, bank: Bank) -> tuple[Responses, Scored, Repairs, list[str]]:
    """The data and scores once reversed and repaired as the bank's were; the repairs; notes."""
    # Items that the user reverses though the bank did not, as for a bank that is a plain table.
    also = match_names(as_read.reversed, list(bank.column_codes)).values()
    pivots = {name: sum(bank.column_codes[name]) for name in also} | dict(bank.rules.reversed)
    given = as_read.as_in_bank(list(bank.column_codes), pivots)
    _check_codes(given, bank)
    repairs, before = (
        Repairs().with_stored(bank.rules.repairs, given.items),
        given.scored(_blank_rules(given, bank)),
    )
    if before.by_judgment and max(high for _, high in bank.column_codes.values()) < 2:
        raise given.error(
            f"{Fix(scoring='judgment')} scores 0 to 2, but the bank's items are right or wrong."
        )
    data, scored = repairs.apply(given, before)
    return (
        data,
        scored,
        repairs,
        repairs.lost_responses(
            before.responses_by_item(given.items), scored.responses_by_item(data.items)
        ),
    )


def _blank_rules(data: Responses, bank: Bank) -> BlankRules | None:
    """The bank's rules. Its booklets are one form's, and say nothing of another's labels."""
    rules = bank.rules.blanks
    if not (rules and rules.booklets):
        return rules
    in_booklets = {name for items in rules.booklets.values() for name in items}
    others = [name for name in bank.column_codes if name not in in_booklets]
    return replace(rules, booklets={}) if match_names(data.items, others) else rules


def score(
    as_read: Responses, bank: Bank, estimator: str | None, plausible_values: int | None, seed: int
) -> Scores:
    estimator = estimator or usual_estimator(bank.model)
    require_choice("estimator", estimator, ESTIMATORS)
    check_count(plausible_values, seed)
    data, scored, repairs, losses = on_bank(as_read, bank)
    positions, model = data.positions_in(bank.names), bank.model
    on_trial = [i for i in positions.tolist() if i >= 0 and bank.items[i].status == "field test"]
    positions = np.where(np.isin(positions, on_trial), -1, positions)
    if (positions < 0).all():
        raise data.error(
            "all its items are in their field test, and so count in no score. Activate them with "
            "`ogive bank edit`."
        )
    coded = scored.scoring.renumber(positions, len(bank.items))

    groups, priors, notes = group_by_prior(data, model.categories.recode(coded), bank)
    if estimator not in {"eap", "map"} and not plausible_values:
        notes = []  # they are about priors, which nothing that is reported depends on
    measures = measure_groups(
        model,
        groups,
        priors.for_measuring(),
        bank.scale_error,
        with_map=shows_map(model, estimator),
    )
    ends = extreme_ends(model, groups)
    persons = person_table(
        data,
        coded,
        highest_codes=np.array([item.codes[1] for item in bank.items]),
        groups=groups,
        columns=measure_columns(measures, estimator, bank.units),
        fit=person_fit(model, groups, measures["mle"].values, ends == 0),
        ends=ends,
        held=held_mles(model, measures),
    )
    drawn = plausible_columns(
        model,
        groups,
        priors,
        data,
        items=bank.names,
        count=plausible_values,
        seed=seed,
        units=bank.units,
    )
    if drawn:
        persons = pd.concat([persons, pd.DataFrame(drawn)], axis=1)
    if scored.by_judgment:
        unscored = {
            *repairs.dropped,
            *(c for i in on_trial for c in repairs.sources(bank.names[i])),
        }
        used = match_names(as_read.items, [n for n in bank.column_codes if n not in unscored])
        persons = with_judgment_columns(
            persons, as_read.scored(_blank_rules(as_read, bank)), np.isin(as_read.items, list(used))
        )
    answered = coded.answered_items
    notes += data.mismatch_notes(bank.names)
    lists = {
        "In their field test, and so in no score": [bank.names[i] for i in on_trial],
        "Extreme when calibrated, so counted in the raw score only": [
            item.name
            for item, used in zip(bank.items, answered, strict=True)
            if used and item.extrapolated
        ],
        "Some responses lie beyond the calibrated categories and count as the nearest, in": [
            bank.names[i] for i in np.flatnonzero(model.categories.count_outside(coded))
        ],
    }
    notes += [f"{words}: {listing(items)}." for words, items in lists.items() if items]
    notes += losses
    names = [name for name, i in zip(data.items, positions, strict=True) if i >= 0]
    summary = data.describe(scored, repairs.describe()) | {
        "items": len(names),
        "item_names": names,
        "responses": data.count_responses(coded),
        "estimator": estimator,
        "scale_mean": bank.units.mean,
        "scale_unit": bank.units.unit,
        "notes": notes,
    }
    return Scores(as_read.with_fields(persons), summary)


def _check_codes(data: Responses, bank: Bank) -> None:
    matrix = data.answers
    lowest, highest = np.array(
        [bank.column_codes.get(name, matrix.code_range) for name in data.items]
    ).T
    # Declared categories may widen an item's codes, but not shift them or stand in for a key.
    widening = not bank.rules.blanks or bool(data.keyed)
    if data.categories and widening:
        wider = (data.categories[0] <= lowest) & (highest <= data.categories[1])
        lowest, highest = np.where(wider, np.reshape(data.categories, (2, 1)), [lowest, highest])
    codes = np.arange(matrix.code_range[0], matrix.code_range[1] + 1)
    outside = (codes < lowest[:, None]) | (codes > highest[:, None])
    faulty = np.flatnonzero((matrix.code_counts * outside).sum(axis=1))
    if not len(faulty):
        return
    first = int(outside[matrix.items, matrix.scores - codes[0]].argmax())
    name, value = data.items[matrix.items[first]], int(matrix.scores[first])
    low, high = bank.column_codes[name]
    if name in data.reversed:
        value, low, high = (data.reversed[name] - code for code in (value, high, low))
    row = matrix.person_of(first)
    hint = (
        f"{option('categories')} if the scale really has that category"
        if widening
        else f"{option('key')} if these are raw answers"
    )
    raise data.error(
        f"item {name}, {data.place(row)} holds {value}, but the bank scores it {low}..{high}. Code "
        f"the data as the bank's were, or pass {Fix(missing=value)} if it means no answer, or "
        f"{hint}.",
        [data.items[i] for i in faulty],
    )


def group_by_prior(
    data: Responses, matrix: ScoreMatrix, bank: Bank
) -> tuple[ScoreGroups, Priors, list[str]]:
    """Each person gets the most specific prior that the bank has; notes say who could not."""
    populations, notes = [bank.known_population, *bank.groups], []
    labels, shifts = np.zeros(len(data), np.intp), None
    if bank.population is None:
        notes.append("The bank has no population, so the prior has mean 0 and SD 1 logit.")
    if (field := data.find_field(bank.group_field)) is not None:
        numbers, names = data.classes(field)
        known = {str(group.group).casefold(): n for n, group in enumerate(bank.groups, 1)}
        labels = np.array([*(known.get(name.casefold(), 0) for name in names), 0])[numbers]
    if bank.groups and (unknown := int((labels == 0).sum())):
        notes.append(
            CountNote(
                f"{counted(unknown, 'person')} had no {bank.group_field} that the bank knows, so "
                "the whole population is their prior."
            )
        )
    apart = labels
    if bank.regression:
        shifts = person_shifts(data, bank.regression)
        placed = np.isfinite(shifts) & ((labels > 0) | (not bank.groups))
        if unknown := int(np.isnan(shifts).sum()):
            fields = listing(dict.fromkeys(term.field for term in bank.regression.terms))
            notes.append(
                CountNote(
                    f"{counted(unknown, 'person')} lacked a known value of {fields}, so their "
                    "prior leaves out the regression."
                )
            )
        labels = np.where(placed, len(populations) + (labels - 1).clip(0), labels)
        populations, shifts = (
            [*populations, *bank.regression.residuals],
            np.where(placed, shifts, 0),
        )
        apart = pd.factorize(pd.factorize(shifts)[0] * len(populations) + labels)[0]
    groups = ScoreGroups(matrix, bank.model.categories, labels=apart)
    return groups, Priors(as_populations(populations), labels, shifts)[groups.member], notes
