"""Measuring persons on a bank. A person's result never depends on who else is in the file."""

import numpy as np
import pandas as pd

from ogive.arrays import Ints
from ogive.data.blanks import Scored
from ogive.data.repairs import Repairs
from ogive.data.responses import Responses, data_overview
from ogive.data.table import match_names
from ogive.errors import counted, listing, require_choice
from ogive.rasch.bank import Bank, Population, as_populations
from ogive.rasch.fit import person_fit
from ogive.rasch.groups import ScoreGroups
from ogive.rasch.person_table import measure_columns, person_table
from ogive.rasch.persons import ESTIMATORS, measure_groups
from ogive.results import PersonResult, figure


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
    pivots = {name: sum(bank.column_codes[name]) for name in also} | dict(bank.reversed)
    given = as_read.as_in_bank(list(bank.column_codes), pivots)
    _check_codes(given, bank)
    repairs, before = (
        Repairs().with_stored(bank.repairs, given.items),
        given.scored(bank.blank_rules),
    )
    data, scored = repairs.apply(given, before)
    return data, scored, repairs, repairs.lost_responses(before, scored, given.items, data.items)


def score(as_read: Responses, bank: Bank, estimator: str) -> Scores:
    require_choice("estimator", estimator, ESTIMATORS)
    data, scored, repairs, losses = on_bank(as_read, bank)
    positions, model = data.positions_in(bank.names), bank.model
    coded = scored.scoring.renumber(positions, len(bank.items))

    populations, labels, notes = _populations(data, bank, estimator)
    groups = ScoreGroups(model.categories.recode(coded), model.categories, labels=labels)
    measures = measure_groups(model, groups, as_populations(populations), groups.label)
    persons = person_table(
        data.persons,
        coded,
        np.array([item.codes[1] for item in bank.items]),
        groups,
        measure_columns(measures, estimator, bank.units),
        person_fit(model, groups, measures["mle"].values, ~groups.extreme),
    )
    answered = coded.answered_items
    notes += data.mismatch_notes(bank.names)
    lists = {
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
    used = [name for name, i in zip(data.items, positions, strict=True) if i >= 0]
    summary = data.describe(scored, repairs.describe()) | {
        "items": len(used),
        "item_names": used,
        "responses": len(coded.scores),
        "estimator": estimator,
        "scale_mean": bank.units.mean,
        "scale_unit": bank.units.unit,
        "notes": notes,
    }
    return Scores(persons, summary)


def _check_codes(data: Responses, bank: Bank) -> None:
    matrix = data.answers
    lowest, highest = np.array(
        [bank.column_codes.get(name, matrix.code_range) for name in data.items]
    ).T
    # Declared categories may widen an item's codes, but not shift them or stand in for a key.
    widening = not bank.blank_rules or bool(data.keyed)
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
        "--categories if the scale really has that category"
        if widening
        else "--key if these are raw answers"
    )
    raise data.error(
        f"item {name}, {data.place(row)} holds {value}, but the bank scores it {low}..{high}. Code "
        f"the data as the bank's were, or pass --missing {value} if it means no answer, or {hint}.",
        [data.items[i] for i in faulty],
    )


def _populations(
    data: Responses, bank: Bank, estimator: str
) -> tuple[list[Population], Ints | None, list[str]]:
    """The priors for EAP, the whole population first; each person's; and notes."""
    populations, notes = [bank.known_population, *bank.groups], []
    field, labels = data.find_field(bank.group_field), None
    if bank.population is None:
        notes.append("The bank has no population, so EAP assumes mean 0 and SD 1 logit.")
    if field is not None:
        numbers, names = data.classes(field)
        known = {str(group.group).casefold(): n for n, group in enumerate(bank.groups, 1)}
        labels = np.array([*(known.get(name.casefold(), 0) for name in names), 0])[numbers]
    if bank.groups and (unknown := len(data) if labels is None else int((labels == 0).sum())):
        notes.append(
            f"{counted(unknown, 'person')} had no {bank.group_field} that the bank knows, so EAP "
            "uses the whole population for them."
        )
    return populations, labels, notes if estimator == "eap" else []
