"""From a table with a row for each person and rating occasion to `Ratings`."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, Note, option
from ogive.core.errors import counted, listing, require_choice
from ogive.data.choosing.roles import is_rater_name
from ogive.data.long import NAMES_THE_ITEMS
from ogive.data.persons import REPEATS, has_id
from ogive.data.responses import Responses
from ogive.numerics.arrays import Flags, Floats, Ints, one_of_each
from ogive.raters.ratings import Facet, Ratings, crossed

CRITERION = "item"
PERSON = "person"
# A column with more values than this is no facet that was forgotten.
_MOST_ELEMENTS = 50
# Where an element usually has this many persons, one with a single person may be a slip.
_USUAL_PERSONS = 5
_NO_NAME = r"(?i)nan|#(n/a|div/0!|ref!|value!|name\?|num!|null!)"


def ratings_of(occasions: Responses, facets: Sequence[str]) -> Ratings:
    """The scores of these rows. The fields that are named become facets, and so do the items."""
    person, ids, notes = _persons(occasions)
    matrix = occasions.scored().calibration
    rows = matrix.persons_of_responses()
    column = criterion_column(occasions).casefold()
    names = [occasions.field_name(name, "facets") for name in facets if name.casefold() != column]
    named = [_of_field(occasions, name) for name in dict.fromkeys(names)]
    taken = {name.casefold() for name in names}
    criterion = "criterion" if CRITERION in taken else CRITERION
    if clash := taken & {PERSON, criterion}:
        raise occasions.error(f"a facet cannot be called {listing(clash)}. Rename that column.")
    if not named:
        raise occasions.error(
            f"{option('facets')} needs a column besides the criteria, such as that of the raters."
        )
    ranges = {name: f"{low}..{high}" for name, (low, high) in occasions.ranges.items()}
    scale, scales = pd.factorize(
        np.array([ranges.get(n) or occasions.own_scales[n] or n for n in occasions.items])
    )
    return Ratings(
        persons=Facet(PERSON, ids.astype("str").tolist(), person[rows]),
        facets=(
            *(facet.take(rows) for facet in named),
            Facet(criterion, occasions.items, matrix.items),
        ),
        scores=matrix.scores,
        scales=Facet("scale", scales.tolist(), scale[matrix.items]),
        rows=rows,
        source=occasions.source,
        weights=_person_weights(occasions, person, len(ids)),
        weights_are_counts=occasions.weights_are_counts,
        rater=next(filter(is_rater_name, names), names[0]),
        criterion=criterion,
        occasions=occasions,
        notes=(*occasions.notes, *notes),
    )


def criterion_column(occasions: Responses) -> str:
    """The column that named the criteria, if the data were long."""
    return next((n for n, role in occasions.roles.items() if role.reason == NAMES_THE_ITEMS), "")


def _persons(occasions: Responses) -> tuple[Ints, pd.Index, list[str]]:
    """Each row's person, their ids, and any note on those."""
    if occasions.id_field is None:
        raise occasions.error(
            f"with {option('facets')} a person has several rows. Name the column that says whose "
            f"they are with {option('id')}."
        )
    person, ids = pd.factorize(occasions.persons, use_na_sentinel=False)
    if ids.dtype.kind in "iu" and not ids.hasnans:
        return person, ids, []
    if (blank := _names_nothing(ids)[person]).any():
        raise occasions.error(
            f"{occasions.id_field} is blank or an error in {counted(blank.sum(), 'row')}, first in "
            f"{occasions.place(int(blank.argmax()))}. Fill it in on every row, also where cells "
            "were merged."
        )
    alike = ids[ids.astype("str").str.casefold().duplicated(keep=False)]
    note = f"Ids that differ only in letter case are different persons: {listing(alike)}."
    return person, ids, [note] if len(alike) else []


def _names_nothing(labels: pd.Index) -> Flags:
    """Blanks, and what a spreadsheet shows where a lookup failed."""
    is_error = labels.astype("str").str.fullmatch(_NO_NAME)
    return np.asarray(labels.isna() | ~has_id(labels) | is_error)


def _of_field(occasions: Responses, name: str) -> Facet:
    numbers, labels = occasions.classes(name)
    unnamed: Flags = np.append(_names_nothing(pd.Index(labels, dtype="str")), True)[numbers]
    if (blank := unnamed & (occasions.answers.lengths > 0)).any():
        raise occasions.error(
            f"{name} is blank, NA or an error in {counted(blank.sum(), 'row')} with ratings, "
            f"first in {occasions.place(int(blank.argmax()))}. Fill it in, or remove the row."
        )
    return Facet(name, labels, numbers)


def _person_weights(occasions: Responses, person: Ints, count: int) -> Floats | None:
    if occasions.weights is None:
        return None
    weights = occasions.weights[one_of_each(person, count)]
    if (differs := weights[person] != occasions.weights).any():
        raise occasions.error(
            f"a weight belongs to a person, but that in {occasions.place(int(differs.argmax()))} "
            "differs from that in the person's other rows."
        )
    return weights


def person_fields(occasions: Responses, facets: Collection[str]) -> tuple[Responses, list[str]]:
    """A row for each person, with the fields that are the same on all of theirs; and the others."""
    person, ids = pd.factorize(occasions.persons)
    rows: Ints = one_of_each(person, len(ids))
    constant, varying = {}, []
    for name in (name for name in occasions.fields.columns if name not in facets):
        numbers = occasions.classes(name)[0]
        known, some = np.flatnonzero(numbers >= 0), rows.copy()
        some[person[known]] = known
        if (numbers[some][person[known]] == numbers[known]).all():
            constant[name] = occasions.fields[name].array[some]
        else:
            varying.append(name)
    fields = pd.DataFrame(constant, pd.RangeIndex(len(ids)))
    return replace(occasions, persons=ids, fields=fields), varying


def with_note_on_unused(ratings: Ratings, used: Collection[str | None]) -> Ratings:
    """With a note on the columns that describe an occasion, but that no option names."""
    occasions = ratings.occasions
    assert occasions is not None
    named = [facet.name for facet in ratings.facets if facet.name != ratings.criterion]
    varying = person_fields(occasions, {*named, *filter(None, used), *occasions.excluded})[1]
    if not varying:
        return ratings
    text = f"Not used, though they differ between a person's rows: {listing(varying)}."
    fixes = _as_further_facets(ratings, varying)
    if fixes:
        text += f" If that bears on the ratings, pass {fixes[0]}."
    return replace(ratings, notes=(*ratings.notes, Note(text, *fixes)))


def with_note_on_slips(ratings: Ratings) -> Ratings:
    """With a note on elements that stand out for meeting one person only, as a misspelling does."""
    rare = []
    for facet in ratings.facets:
        persons = facet.take(crossed([facet, ratings.persons])[1]).sums()
        if np.median(persons) >= _USUAL_PERSONS:
            rare += [f"{facet.name} {name!r}" for name in facet.named(persons == 1)]
    note = f"With one person only, so check the spelling: {listing(rare)}."
    return replace(ratings, notes=(*ratings.notes, note)) if rare else ratings


def _as_further_facets(ratings: Ratings, columns: Sequence[str]) -> list[Fix]:
    assert ratings.occasions is not None
    named = [facet.name for facet in ratings.facets if facet.name != ratings.criterion]
    classes = {name: ratings.occasions.classes(name) for name in columns}
    return [
        Fix(facets=",".join([*named, name]))
        for name, (numbers, labels) in classes.items()
        if len(labels) <= _MOST_ELEMENTS and numbers[ratings.rows].min() >= 0
    ]


def once_each(
    ratings: Ratings, rule: str | None, time: str | None = None, may_add_facets: bool = True
) -> Ratings:
    """The ratings that count, where one was given twice under the same elements and time."""
    require_choice("repeats", rule, REPEATS)
    assert ratings.occasions is not None
    occasions, keys = ratings.occasions, [ratings.persons, *ratings.facets]

    def with_column(name: str) -> list[Facet]:
        numbers, labels = occasions.classes(name)
        return [*keys, Facet(name, ["", *labels], numbers[ratings.rows] + 1)]

    def count(facets: Sequence[Facet]) -> int:
        return len(crossed(facets)[1])

    keys = with_column(time) if time else keys
    of_rows: Ints = np.flatnonzero(np.diff(ratings.rows, prepend=-1))
    by_row = [facet.take(of_rows) for facet in keys if facet.name != ratings.criterion]
    if rule == "all" or count(by_row) == len(of_rows):
        return ratings
    again = pd.Index(crossed(keys)[0]).duplicated("last" if rule == "last" else "first")
    if not again.any():
        return ratings
    if rule:
        note = f"Of repeated ratings only the {rule} is used, which leaves out {again.sum():,}."
        return replace(ratings.take(~again), notes=(*ratings.notes, note))
    first = int(again.argmax())
    whose = ", ".join(f"{f.name} {f.elements[f.of_rating[first]]}" for f in keys)
    parting = [n for n in occasions.fields.columns if count(with_column(n)) == len(ratings)]
    further = _as_further_facets(ratings, parting)[:1] if may_add_facets else []
    rules = [Fix(repeats=name) for name in REPEATS]
    advice = f"A further column tells them apart: pass {further[0]}. Or pass" if further else "Pass"
    raise occasions.error(
        f"a rating was given more than once: {whose} (see "
        f"{occasions.place(int(ratings.rows[first]))}; {again.sum():,} in all). {advice} "
        f"{rules[0]} or {rules[1]} to keep one, or {rules[2]} to count each as a rating.",
        fixes=[*further, *rules],
    )
