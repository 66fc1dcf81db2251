"""New ratings, adjusted by a bank of raters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, counted, listing
from ogive.core.results import PersonResult, figure
from ogive.data.naming import match_names
from ogive.data.responses import Responses
from ogive.irt.models.categories import Categories
from ogive.irt.models.partial_credit import PartialCredit
from ogive.irt.population.normal import Populations
from ogive.numerics.arrays import Flags, Floats, Ints
from ogive.raters.bank import RaterBank
from ogive.raters.elements import average_rating
from ogive.raters.occasions import once_each, ratings_of
from ogive.raters.persons import Measuring, with_person_fields
from ogive.raters.ratings import Facet, Ratings, combined, crossed
from ogive.raters.summary import described, ratings_overview


@dataclass(frozen=True, eq=False, repr=False)
class RaterScores(PersonResult):
    """What `ogive.score` gives on a bank of raters."""

    def overview(self) -> list[tuple[str, str]]:
        measures = self.persons["measure"]
        spread = f"mean {figure(measures.mean())}, SD {figure(measures.std())}"
        line = f"{self.summary['estimator'].upper()}, adjusted for the bank's raters: {spread}"
        return [*ratings_overview(self.summary), ("Persons", line)]

    def preview(self) -> pd.DataFrame:
        return self.persons[["person", "measure", "se", "observed_average", "fair_average"]]


def as_in_bank(ratings: Ratings, bank: RaterBank) -> Ratings:
    """The ratings with the bank's spellings, and with its scales for the criteria that it has."""
    names = match_names([facet.name for facet in ratings.facets], list(bank.facets))
    facets = []
    for facet in ratings.facets:
        stored = bank.facets.get(name := names.get(facet.name, facet.name))
        known = [*stored.measures, *stored.extreme] if stored else []
        spelling = match_names(facet.elements, known)
        facets.append(Facet(name, [spelling.get(n, n) for n in facet.elements], facet.of_rating))
    criteria = facets[-1]
    as_read: Ints = np.zeros(len(criteria), np.intp)
    as_read[criteria.of_rating] = ratings.scales.of_rating
    labels = [
        bank.items[name].scale if name in bank.items else ratings.scales.elements[number]
        for name, number in zip(criteria.elements, as_read.tolist(), strict=True)
    ]
    scale, scales = pd.factorize(np.array(labels))
    _refuse_other_codes(ratings, criteria, bank)
    return replace(
        ratings,
        facets=tuple(facets),
        scales=Facet(ratings.scales.name, scales.tolist(), scale[criteria.of_rating]),
        rater=ratings.rater and names.get(ratings.rater, ratings.rater),
    )


def _refuse_other_codes(ratings: Ratings, criteria: Facet, bank: RaterBank) -> None:
    ends = np.array([bank.column_codes.get(n, (-np.inf, np.inf)) for n in criteria.elements])
    low, high = ends[criteria.of_rating].T
    if (outside := (ratings.scores < low) | (ratings.scores > high)).any():
        assert ratings.occasions is not None
        first = int(outside.argmax())
        raise ratings.error(
            f"{criteria.elements[criteria.of_rating[first]]} is {ratings.scores[first]} in "
            f"{ratings.occasions.place(int(ratings.rows[first]))}, but the bank's scale is "
            f"{low[first]:g}..{high[first]:g}. Correct it, or list it in {option('missing')}. If "
            f"it is a valid rating, calibrate the bank with {option('categories')}."
        )


def score_occasions(
    occasions: Responses,
    bank: RaterBank,
    estimator: str | None = None,
    unknown: str | None = None,
    repeats: str | None = None,
) -> RaterScores:
    """Measure the persons of these rows. unknown: the rule for elements that the bank lacks."""
    occasions = occasions.as_in_bank(list(bank.items), bank.rules.reversed)
    ratings = once_each(ratings_of(occasions, bank.columns), repeats, may_add_facets=False)
    ratings = as_in_bank(ratings, bank)
    scales = combined([ratings.scales, *map(ratings.facet, bank.thresholds)])
    scale: Ints = pd.Index(list(bank.scales)).get_indexer(pd.Index(scales.elements))
    scale = scale[scales.of_rating]
    location, is_extreme, is_unknown, strangers = _locations(ratings, bank)
    # A known rater may have thresholds for some criteria and not for others.
    is_extreme |= (scale < 0) & ~is_unknown
    is_unknown &= ~is_extreme
    notes = [*ratings.notes, *occasions.mismatch_notes(list(bank.items))]
    if is_unknown.any():
        lack_thresholds = bool((scale[is_unknown] < 0).any())
        notes.append(_on_unknown(ratings, is_unknown, strangers, unknown, lack_thresholds))
    if is_extreme.any():
        raters = _named(ratings.facet(str(ratings.rater)), is_extreme)
        notes.append(
            f"Not used: {counted(is_extreme.sum(), 'rating')} of {listing(raters)}. When the bank "
            "was made, such ratings were too few or too alike to be calibrated."
        )
    chosen: Flags = ~is_extreme if unknown == "average" else ~(is_extreme | is_unknown)
    if not chosen.any():
        raise ratings.error("none of the ratings is by raters that the bank has measured.")
    measuring = _measuring(ratings, bank, scale.clip(0), location, chosen)
    lowest = measuring.items.categories.lowest[measuring.item]
    if moved := int((chosen & (measuring.scores + lowest != ratings.scores)).sum()):
        notes.append(
            f"Counted as the nearest category, since the calibration never met theirs: "
            f"{counted(moved, 'rating')}."
        )
    estimator = estimator or bank.estimator
    persons = measuring.table(estimator, bank.units)
    persons.insert(list(persons).index("se") + 1, "se_if_independent", persons["se"])
    for name in persons.columns[persons.columns.str.fullmatch(r"(\w+_)?se")]:
        persons[name] *= bank.error_factor
    if bank.error_factor > 1:
        notes.append(
            f"Errors are {figure(bank.error_factor)} times those of independent ratings, as they "
            "were on average in the calibration."
        )
    if is_unknown.any():
        persons["unknown_ratings"] = ratings.persons.sums(is_unknown).astype(np.int64)
    summary = described(ratings) | {"estimator": estimator, "notes": notes}
    return RaterScores(with_person_fields(persons, ratings), summary)


def _named(facet: Facet, chosen: Flags) -> list[str]:
    return [f"{facet.name} {element}" for element in facet.named(facet.sums(chosen) > 0)]


def _locations(ratings: Ratings, bank: RaterBank) -> tuple[Floats, Flags, Flags, list[str]]:
    """Each rating's summed measures; whether it has an extreme element or an unknown; and those."""
    location, strangers = np.zeros(len(ratings)), list[str]()
    is_extreme, is_unknown = np.zeros((2, len(ratings)), bool)
    for name, stored in bank.facets.items():
        facet = ratings.facet(name)
        measures = np.array([stored.measures.get(n, np.nan) for n in facet.elements])
        extreme: Flags = np.array([n in stored.extreme for n in facet.elements])
        lacking: Flags = (np.isnan(measures) & ~extreme)[facet.of_rating]
        location += np.nan_to_num(measures, nan=stored.mean)[facet.of_rating]
        is_extreme |= extreme[facet.of_rating]
        is_unknown |= lacking
        strangers += _named(facet, lacking)
    for interaction in bank.interactions:
        term = combined([ratings.facet(name) for name in interaction.facets])
        location += np.array([interaction.measures.get(n, 0) for n in term.elements])[
            term.of_rating
        ]
    return location, is_extreme, is_unknown, strangers


def _on_unknown(
    ratings: Ratings,
    is_unknown: Flags,
    strangers: Sequence[str],
    rule: str | None,
    lack_thresholds: bool,
) -> str:
    """The note on what became of ratings under unknown elements; or the stop, without a rule."""
    persons = counted(np.count_nonzero(ratings.persons.sums(is_unknown)), "person")
    finding = f"{listing(strangers)} ({counted(is_unknown.sum(), 'rating')} of {persons})"
    if rule == "omit":
        return f"Left out, since the bank lacks them: {finding}."
    if rule == "average" and not lack_thresholds:
        return (
            f"Taken as average, since the bank lacks them: {finding}. Where unknown_ratings is "
            "above 0, a measure is not adjusted for their severity, and its error is too small."
        )
    facets = ",".join(facet.name for facet in ratings.facets if facet.name != ratings.criterion)
    omit, average = Fix(unknown="omit"), Fix(unknown="average")
    advice = f"{omit} to leave those ratings out"
    if lack_thresholds:
        advice += "; they cannot be taken as average, as each needs thresholds of its own"
    else:
        advice += f", or {average} to take them as average and have those persons marked"
    raise InputError(
        f"{ratings.source}: the bank lacks {finding}. To measure them, calibrate this file with "
        f"{Fix(facets=facets)} and the bank as {option('anchors')}. Or pass "
        f"{advice}.",
        fixes=[omit] if lack_thresholds else [omit, average],
    )


def _scale_model(bank: RaterBank) -> PartialCredit:
    """The bank's scales, as items at 0."""
    scales = list(bank.scales.values())
    width = max(len(scale.thresholds) for scale in scales)
    used, steps = np.zeros((width + 1, len(scales)), bool), np.zeros((width, len(scales)))
    for number, scale in enumerate(scales):
        top = len(scale.thresholds)
        steps[:top, number] = scale.thresholds
        used[: top + 1, number] = ~np.isin(scale.lowest + np.arange(top + 1), scale.unused)
    lowest = np.array([scale.lowest for scale in scales])
    return PartialCredit(Categories(lowest, used, np.ones(len(scales), bool)), steps)


def _measuring(
    ratings: Ratings, bank: RaterBank, scale: Ints, location: Floats, chosen: Flags
) -> Measuring:
    scales, (item, member) = _scale_model(bank), _items(ratings)
    categories = scales.categories.take(scale[member])
    steps = (scales.steps[:, scale[member]] + location[member]) * categories.has_step
    shares = np.array([entry.share for entry in bank.scales.values()])
    average = sum(facet.mean for facet in bank.facets.values())

    def fair(measures: Floats) -> Floats:
        expected = average_rating(scales, shares, np.nan_to_num(measures) - average)
        return np.where(np.isnan(measures), np.nan, expected)

    scores = (ratings.scores - categories.lowest[item]).clip(0, categories.top[item])
    return Measuring(
        ratings=ratings,
        items=PartialCredit(categories, steps),
        item=item,
        scores=scores.astype(np.int16),
        chosen=chosen,
        population=Populations(
            np.array([bank.population.mean]), np.sqrt([bank.population.variance])
        ),
        fair=fair,
    )


def _items(ratings: Ratings) -> tuple[Ints, Ints]:
    """Each rating's item, and a rating of each item. A repeated rating needs an item of its own."""
    again = crossed([ratings.persons, *ratings.facets])[0]
    copy = pd.Series(again).groupby(again).cumcount().to_numpy()
    return crossed([*ratings.facets, Facet("copy", [""] * (copy.max() + 1), copy)])
