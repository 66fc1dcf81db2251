"""The person fields across which the items are compared, and the classes that each one makes."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.options.values import Names
from ogive.data.choosing import roles
from ogive.data.columns import read_numbers
from ogive.data.naming import named_fields
from ogive.data.responses import Responses
from ogive.data.scoring.rating_words import common_scales, plain_words
from ogive.irt.design.assignment import is_cluster_name
from ogive.numerics.arrays import Floats, Ints, totals

MOST_CLASSES = 50
_MOST_BY_DEFAULT = 3
_FEW_CLASSES = 6
_LEAST_CLASS_SIZE = 30
_AGE_WORDS = re.compile(r"\b(age(years|months)?|how old|alter|edad)\b")
_QUANTITY_WORDS = re.compile(
    rf"{_AGE_WORDS.pattern}|\b((birth)?years?|months|hours|income|ses|escs|gpa|experience)\b"
)
_GROUP_WORDS = re.compile(r"\b(gender|sex|ethnicity|race|language|country|age)\b")
# These tell how the sitting went or what came of it, and not who sat.
_SITTING_WORDS = re.compile(
    r"\b(status|finished|completed?|progress|consent|filter|attempt|pass(ed)?|result|total|sum|"
    r"\w*score|\w*weight|\w*wgt|duration|time(stamp)?|date|device|browser|os|operating|platform|"
    r"resolution|agent|channel|collector|response type|ip|email)\b"
)


@dataclass(frozen=True, eq=False)
class Comparison:
    """A person field, as classes of persons.

    Attributes:
        classes: Each person's class, or -1 for none.
        labels: Those of the classes.
        reference: The class with which the others are compared.
        ranks: For a number such as age, each person's rank from 0 to 1, or NaN. The two classes are
            then its lowest and its highest third.
    """

    field: str
    classes: Ints
    labels: list[str]
    reference: int
    ranks: Floats | None = None


def dif_fields(by: Names | None) -> dict[str, str | None]:
    """Each field with its reference class, if one is named. "none" stands for no field."""
    return {name: reference for name, reference in named_fields(by).items() if name != "none"}


def comparisons(data: Responses, by: Names | None) -> list[Comparison]:
    """The comparisons that "gender" or "gender=male" asks for. None picks up to three fields."""
    if by is None:
        return _by_default(data)
    return [
        _as_asked(data, data.field_name(name, "dif"), reference)
        for name, reference in dif_fields(by).items()
    ]


def _as_asked(data: Responses, name: str, reference: str | None) -> Comparison:
    if not reference and (along := along_number(data, name)):
        return along
    classes, labels = data.classes(name)
    if not 2 <= len(labels) <= MOST_CLASSES:
        raise data.error(
            f"{option('dif')} needs a number, or 2 to {MOST_CLASSES} groups, and {name} has "
            f"{len(labels):,} groups."
        )
    if not reference:
        return Comparison(name, classes, labels, int(_sizes(data, classes).argmax()))
    folded = [label.casefold() for label in labels]
    if reference.casefold() not in folded:
        raise data.error(
            f"{option('dif')} names the group {reference}, but {name} holds {', '.join(labels)}."
        )
    return Comparison(name, classes, labels, folded.index(reference.casefold()))


def along_number(data: Responses, name: str) -> Comparison | None:
    """The comparison along a field that measures something. None if its values are only codes."""
    values = read_numbers(data.fields[name])
    known = np.isfinite(values) & (_headcount(data) > 0)
    # A code of `missing` may be a true value here, such as age 9, but not beyond all the others.
    plain = values[
        known & ~np.isin(values, [c for c in data.missing_codes if isinstance(c, float)])
    ]
    if not len(plain) or is_cluster_name(name):
        return None
    known &= (values >= plain.min() - 1) & (values <= plain.max() + 1)
    distinct, place = np.unique_inverse(values[known])
    if data.fields[name][np.isnan(values)].astype("str").nunique() > len(distinct) / 2:
        return None  # too many words to be remarks such as "unknown"
    is_named = _QUANTITY_WORDS.search(_words(name)) is not None
    is_fine = len(distinct) > MOST_CLASSES or (distinct % 1).any()
    if len(distinct) <= _FEW_CLASSES or not (is_named or is_fine):
        return None
    counts = totals(place, _headcount(data)[known])
    shares = counts.cumsum() / counts.sum()
    ranks = np.full(len(data), np.nan)
    ranks[known] = (shares - counts / counts.sum() / 2)[place]
    # The two cuts between values that come nearest to making thirds.
    lower, upper = (int(np.abs(shares[:-1] - share).argmin()) for share in (1 / 3, 2 / 3))
    low, high = distinct[lower], distinct[upper + 1]
    classes = np.select([known & (values <= low), known & (values >= high)], [0, 1], -1)
    return Comparison(name, classes, [f"{name} up to {low:g}", f"{name} from {high:g}"], 0, ranks)


def _by_default(data: Responses) -> list[Comparison]:
    """The fields that describe the persons, those with the usual names of groups first."""
    names = [name for name in data.fields.columns if not _is_about_the_sitting(name)]
    found: list[Comparison] = []
    for name in sorted(names, key=lambda name: not _has_a_groups_name(name)):
        if len(found) == _MOST_BY_DEFAULT:
            break
        along = along_number(data, name) if _AGE_WORDS.search(_words(name)) else None
        comparison = along or _as_few_groups(data, name)
        if comparison and (_sizes(data, comparison.classes) >= _LEAST_CLASS_SIZE).sum() >= 2:
            found.append(comparison)
    return found


def _as_few_groups(data: Responses, name: str) -> Comparison | None:
    is_named = _has_a_groups_name(name)
    # Beside a key, or beside items that were picked, any other column may be a question.
    if not is_named and (data.keyed or not data.items_were_inferred):
        return None
    if data.fields[name][:2000].astype("str").nunique() >= 20:
        return None
    classes, labels = data.classes(name)
    # A sentence that speaks of age or language may still be a statement to agree with.
    is_plain = is_named and len(name.split()) <= 3
    if not 2 <= len(labels) <= _FEW_CLASSES or not (is_plain or _name_groups(name, labels)):
        return None
    return Comparison(name, classes, labels, int(_sizes(data, classes).argmax()))


def _name_groups(name: str, labels: list[str]) -> bool:
    """Whether these labels are those of groups, and not the answers to a question left out."""
    if np.isfinite(read_numbers(pd.Series(labels))).all():
        return False
    words = [plain_words(label) for label in labels]
    on_a_scale = max(
        (sum(w in scale for w in words) for scale in common_scales(words).values()), default=0
    )
    is_question = re.search(r"[?\d]", name) is not None or len(name.split()) > 3
    return on_a_scale < (2 if is_question else 3)


def _has_a_groups_name(name: str) -> bool:
    return roles.is_field_name(name) or _GROUP_WORDS.search(_words(name)) is not None


def _is_about_the_sitting(name: str) -> bool:
    if roles.is_booklet_name(name) or roles.is_id_name(name):
        return True
    words = _words(name)
    is_personal = re.search(r"\b(marital|employment|immigra\w+|ell|disability)\b", words)
    return _SITTING_WORDS.search(words) is not None and not is_personal


def _words(name: str) -> str:
    """ "UserLanguage" and "user_language" as "user language"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).casefold()


def effective_weights(data: Responses, weights: Floats) -> Floats:
    """The weights of one class, summing to its effective number of persons."""
    if data.weights_are_counts or not weights.any():
        return weights
    return np.asarray(weights * (weights.sum() / (weights @ weights)))


def _headcount(data: Responses) -> Floats:
    if data.weights is not None and data.weights_are_counts:
        return data.weights
    return np.ones(len(data))


def _sizes(data: Responses, classes: Ints) -> Floats:
    return totals(classes + 1, _headcount(data))[1:]
