"""Differential item functioning: items that are harder for one group at the same ability."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ogive.arrays import Floats, Ints, holm, ratio
from ogive.data.responses import Responses
from ogive.data.roles import is_booklet_name, is_field_name
from ogive.diagnostics import evidence
from ogive.rasch.estimates import Estimates
from ogive.rasch.fit import Points, relocate_items
from ogive.rasch.groups import item_sums
from ogive.rasch.model import score_axis, tails

ALPHA = 0.05
# ETS's limits of 1 and 1.5 delta units, in logits.
MODERATE, LARGE = 0.43, 0.64
MOST_CLASSES = 50
_LEAST_RESPONSES = 10
_SLICE = 0.2
_COLUMNS = [
    "field",
    "reference",
    "focal",
    "item",
    "reference_n",
    "focal_n",
    "contrast",
    "se",
    "low",
    "high",
    "mh_log_odds",
    "mh_chi_square",
    "p",
]


@dataclass(frozen=True, eq=False)
class Comparison:
    """A person field: each person's class (-1 for none), their labels, and the reference class."""

    field: str
    classes: Ints
    labels: list[str]
    reference: int


def comparisons(data: Responses, by: str | Iterable[str] | None) -> list[Comparison]:
    """From "gender" or "gender=male". None picks up to three fields that look like groups."""
    found = []
    if by is None:
        for name in data.fields.columns:
            is_text = (
                data.fields[name].dtype.kind not in "biuf"
                and not data.keyed
                and data.items_were_inferred
            )
            if (
                (is_field_name(name) or is_text)
                and not is_booklet_name(name)
                and data.fields[name][:2000].astype("str").nunique() < 20
            ):
                classes, labels = data.classes(name)
                sizes = np.bincount(classes + 1, minlength=len(labels) + 1)[1:]
                if len(labels) <= 6 and (sizes >= 30).sum() >= 2:
                    found.append(Comparison(name, classes, labels, int(sizes.argmax())))
        return found[:3]
    for name, reference in dif_fields(by):
        name = data.field_name(name, "dif")
        classes, labels = data.classes(name)
        if not 2 <= len(labels) <= MOST_CLASSES:
            raise data.error(
                f"--dif needs 2 to {MOST_CLASSES} groups, and {name} has {len(labels):,}."
            )
        folded = [label.casefold() for label in labels]
        if reference and reference.casefold() not in folded:
            raise data.error(
                f"--dif names the group {reference}, but {name} holds {', '.join(labels)}."
            )
        largest = int(np.bincount(classes + 1)[1:].argmax())
        found.append(
            Comparison(
                name, classes, labels, folded.index(reference.casefold()) if reference else largest
            )
        )
    return found


def dif_fields(by: str | Iterable[str]) -> list[tuple[str, str]]:
    """Each field with its reference class, if one is named. "none" stands for no field."""
    parts = (
        spec.partition("=")
        for spec in (by.split(",") if isinstance(by, str) else by)
        if spec != "none"
    )
    return [(name.strip(), reference.strip()) for name, _, reference in parts]


def dif(result: Estimates, by: str | Iterable[str] | None = None) -> pd.DataFrame:
    """Each class against the reference class (the largest, unless given as "field=class").

    A positive contrast means harder for the focal class. `p_adjusted` is Holm's, over the whole
    table. `class` is A (negligible), B (moderate) or C (large).
    """
    parts = [
        part
        for comparison in comparisons(result.problem.data, by)
        for part in _compare(result, comparison)
    ]
    table = (
        pd.concat(parts, ignore_index=True)
        if parts
        else pd.DataFrame(columns=_COLUMNS, dtype=float)
    )
    adjusted = holm(table["p"].to_numpy(float))
    size, error = (
        table[name].abs().to_numpy(float) / abs(result.bank.units.unit)
        for name in ("contrast", "se")
    )
    # An item's misfit can inflate its contrast, but not the comparison of matched persons.
    size = np.fmin(size, table["mh_log_odds"].abs().to_numpy(float))
    sure = adjusted < ALPHA
    grades = [sure & (size >= LARGE) & (size - 1.645 * error > MODERATE), sure & (size >= MODERATE)]
    return table.assign(p_adjusted=adjusted, **{"class": np.select(grades, ["C", "B"], "A")})


def _compare(result: Estimates, comparison: Comparison) -> Iterable[pd.DataFrame]:
    units = result.bank.units
    groups, n_items = result.problem.groups, len(result.items)
    counted = groups.person_weights * ~np.append(groups.extreme, True)[groups.of_person]
    stratum, item_of_stratum = _strata(result)

    def of_class(number: int) -> tuple[Floats, Floats, Floats, Floats]:
        weights = counted * (comparison.classes == number)
        if weights.any() and not result.problem.data.weights_are_counts:
            weights *= weights.sum() / (weights @ weights)  # to the class's own effective size
        points = [
            Points(
                block.items,
                block.spread(evidence.measures(result)[block.groups]),
                block.tally(weights),
            )
            for block in groups.blocks
        ]
        by_stratum = item_sums(
            np.hstack([part.counts for part in points]), stratum, len(item_of_stratum)
        )
        size = item_sums(by_stratum.sum(axis=0), item_of_stratum, n_items)
        return (
            by_stratum,
            size,
            *relocate_items(evidence.model(result), points, size >= _LEAST_RESPONSES),
        )

    reference, reference_n, reference_shift, reference_information = of_class(comparison.reference)
    for number, label in enumerate(comparison.labels):
        if number == comparison.reference:
            continue
        focal, focal_n, shift, information = of_class(number)
        contrast = units.unit * (shift - reference_shift)
        error = units.error(np.sqrt(1 / information + 1 / reference_information))
        log_odds, chi_square = _mantel(reference, focal, item_of_stratum, n_items)
        names = (
            comparison.field,
            comparison.labels[comparison.reference],
            label,
            result.items["item"],
        )
        sizes = (reference_n.round().astype(int), focal_n.round().astype(int))
        interval = (contrast, error, contrast - 1.96 * error, contrast + 1.96 * error)
        values = (*names, *sizes, *interval, log_odds, chi_square, chdtrc(1, chi_square))
        yield pd.DataFrame(dict(zip(_COLUMNS, values, strict=True)))[
            np.isfinite(contrast + chi_square)
        ]


def _strata(result: Estimates) -> tuple[Ints, Ints]:
    """Each cell's table, and each table's item.

    Equal items and raw score is an exact match under the model. Where few persons share those, a
    thin slice of the measures stands in.
    """
    groups = result.problem.groups
    few_forms = (
        np.ptp(groups.matrix.forms[groups.member]) == 0 or 10 * len(groups) <= groups.weight.sum()
    )
    level = (
        np.arange(len(groups))
        if few_forms
        else np.unique_inverse(evidence.measures(result) // _SLICE)[1]
    )
    keys = np.repeat(level, groups.design.lengths) * groups.design.n_items + groups.design.items
    stratum, distinct = pd.factorize(keys)
    return stratum, distinct % groups.design.n_items


def _mantel(reference: Floats, focal: Floats, items: Ints, n_items: int) -> tuple[Floats, Floats]:
    """Liu and Agresti's common log odds ratio and Mantel's chi-square, from (categories, tables).

    With two categories they are Mantel and Haenszel's, without continuity correction.
    """
    scores, both = score_axis(focal), reference + focal
    of_reference, of_focal, size = reference.sum(axis=0), focal.sum(axis=0), both.sum(axis=0)
    total, squares = (both * scores).sum(axis=0), (both * scores**2).sum(axis=0)
    above_reference, above_focal = tails(reference), tails(focal)
    terms = [
        (focal * scores).sum(axis=0) - ratio(of_focal * total, size),
        ratio(of_reference * of_focal * (size * squares - total**2), size**2 * (size - 1)),
        ratio((above_reference * (of_focal - above_focal)).sum(axis=0), size),
        ratio((above_focal * (of_reference - above_reference)).sum(axis=0), size),
    ]
    usable = (size > 1.5) & (of_reference > 0) & (of_focal > 0)
    surplus, variance, ahead, behind = item_sums(np.where(usable, terms, 0), items, n_items)
    return np.log(ratio(np.where(ahead > 0, ahead, np.nan), behind)), ratio(surplus**2, variance)
