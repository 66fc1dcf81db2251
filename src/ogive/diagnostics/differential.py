"""Differential item functioning: items that are harder for one group at the same ability."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ogive.arrays import Ints, holm
from ogive.data.responses import Responses
from ogive.data.roles import is_booklet_name, is_field_name
from ogive.data.table import Names, named_fields
from ogive.diagnostics import evidence
from ogive.diagnostics.matching import LEAST_RESPONSES, Matching, Tallied
from ogive.rasch.estimates import Estimates
from ogive.rasch.fit import Points, relocate_items
from ogive.rasch.groups import item_sums

ALPHA = 0.05
# ETS's limits of 1 and 1.5 delta units, in logits.
MODERATE, LARGE = 0.43, 0.64
MOST_CLASSES = 50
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
    for name, reference in dif_fields(by).items():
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


def dif_fields(by: Names | None) -> dict[str, str | None]:
    """Each field with its reference class, if one is named. "none" stands for no field."""
    return {name: reference for name, reference in named_fields(by).items() if name != "none"}


def dif(result: Estimates, by: str | Iterable[str] | None = None) -> pd.DataFrame:
    """Each class against the reference class (the largest, unless given as "field=class").

    A positive contrast means harder for the focal class. `p_adjusted` is Holm's, over the whole
    table. `class` is A (negligible), B (moderate) or C (large).
    """
    wanted = comparisons(result.problem.data, by)
    matching = Matching(result) if wanted else None
    parts = [part for own in wanted if matching for part in _compare(matching, own)]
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


def _compare(matching: Matching, comparison: Comparison) -> Iterable[pd.DataFrame]:
    result, strata = matching.result, matching.strata
    units, groups = result.bank.units, result.problem.groups
    counted = groups.person_weights * ~np.append(groups.extreme, True)[groups.of_person]

    def of_class(number: int) -> Tallied:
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
        tables = strata.summed([part.counts for part in points])
        responses = item_sums(tables.sum(axis=0), strata.items, len(result.items))
        located = relocate_items(evidence.model(result), points, responses >= LEAST_RESPONSES)
        return Tallied(weights, tables, responses, *located)

    reference = of_class(comparison.reference)
    for number, label in enumerate(comparison.labels):
        if number == comparison.reference:
            continue
        focal = of_class(number)
        contrast = units.unit * (focal.shift - reference.shift)
        error = units.error(np.sqrt(1 / focal.information + 1 / reference.information))
        log_odds, chi_square = matching.test(reference, focal)
        names = (
            comparison.field,
            comparison.labels[comparison.reference],
            label,
            result.items["item"],
        )
        sizes = (own.responses.round().astype(int) for own in (reference, focal))
        interval = (contrast, error, contrast - 1.96 * error, contrast + 1.96 * error)
        values = (*names, *sizes, *interval, log_odds, chi_square, chdtrc(1, chi_square))
        yield pd.DataFrame(dict(zip(_COLUMNS, values, strict=True)))[
            np.isfinite(contrast + chi_square)
        ]
