"""Which dimension each item measures."""

from collections.abc import Mapping, Sequence

import numpy as np

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, listing
from ogive.core.options.values import Names
from ogive.data.naming import select_names
from ogive.data.repairs import Repairs
from ogive.data.responses import Responses
from ogive.numerics.arrays import Ints

MOST_DIMENSIONS = 12


def dimension_of_columns(
    members: Mapping[str, Names], data: Responses, repairs: Repairs
) -> dict[str, int]:
    """Each column's number among the dimensions. Every column that is not dropped needs one."""
    if not 2 <= len(members) <= MOST_DIMENSIONS:
        raise InputError(
            f"{option('dimensions')} takes 2 to {MOST_DIMENSIONS} dimensions, and has "
            f"{len(members)}: {listing(members)}."
        )
    names = list(members)
    numbers: dict[str, int] = {}
    for number, patterns in enumerate(members.values()):
        for item in select_names(patterns, data.items, "dimensions", data.source):
            if numbers.setdefault(item, number) != number:
                raise InputError(
                    f"{option('dimensions')} puts {item} in both {names[numbers[item]]} and "
                    f"{names[number]}. An item measures one dimension.",
                    items=[item],
                )
    if left := [item for item in data.items if item not in numbers and item not in repairs.dropped]:
        fix = Fix(drop=",".join([*repairs.dropped, *left]))
        raise data.error(
            f"{option('dimensions')} gives no dimension to {listing(left)}. Give each one, or "
            f"leave them out with {fix}.",
            left,
            fixes=[fix],
        )
    return numbers


def dimension_of_items(numbers: Mapping[str, int], items: Sequence[str], repairs: Repairs) -> Ints:
    """(items,) the same for the repaired items, which take the dimension of their columns."""
    found = [{numbers[column] for column in repairs.sources(item)} for item in items]
    if mixed := [item for item, among in zip(items, found, strict=True) if len(among) > 1]:
        raise InputError(
            f"{option('testlet')} joins items of different dimensions in {listing(mixed)}.",
            items=mixed,
        )
    return np.array([number for (number,) in found])
