"""The unscored slots of an adaptive test, and the items that fill them.

They are drawn from a sitting's seed alone, and the engine never sees their answers. So who gets
an item does not depend on ability, and no estimate, ending or blueprint depends on the item.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ogive.adaptive.design import Design
from ogive.adaptive.paths import NO_ITEM
from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, counted
from ogive.core.options.adaptive import USUAL_LENGTH
from ogive.numerics.arrays import Flags, Ints
from ogive.numerics.random_numbers import Keys, derived, uniform

# Each item's lowest and highest code, by its name.
type ItemCodes = Mapping[str, tuple[int, int]]

# Far from the numbers with which the engine draws from the same seeds.
_FOR_ITEMS, _FOR_PLACES = 2**40, 2**40 + 1


@dataclass(frozen=True, eq=False, kw_only=True)
class FieldTest:
    """The items on trial in a test.

    Attributes:
        slots: How many each examinee gets.
        span: The number of scored items among which the slots are spread.
    """

    codes: ItemCodes
    slots: int
    span: int

    @classmethod
    def of(cls, design: Design, codes: ItemCodes, n_usable: int) -> Self | None:
        """That of a design, if it has slots. n_usable: how many items can be scored."""
        if not (slots := design.field_test_slots):
            return None
        if not codes:
            raise InputError(
                f"There is nothing to fill {option('field_test_slots')}: no item of the bank has "
                "the status field test, and the test has no new items."
            )
        cap = design.max_exposure or 1
        if slots > (most := int(cap * len(codes) + 1e-9)):
            fixes = [Fix(field_test_slots=most)] if most else []
            under = f" under {Fix(max_exposure=cap)}" if cap < 1 else ""
            raise InputError(
                f"{counted(len(codes), 'field-test item')} cannot fill {counted(slots, 'slot')} in "
                f"every test{under}. Add items{f', or use {fixes[0]}' if fixes else ''}.",
                fixes=fixes,
            )
        span = max(design.shortest, min(USUAL_LENGTH, design.longest))
        return cls(codes=codes, slots=slots, span=min(span, n_usable))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.codes)

    def drawn(self, seeds: Keys, barred: Flags | None = None) -> tuple[Ints, Ints]:
        """For each sitting and slot: the item's place in `names`, and the scored items before it.

        A slot has NO_ITEM if too many are barred. A test that ends sooner has the rest at its end.

        barred: (sittings, names).
        """
        draws = uniform(derived(seeds, _FOR_ITEMS)[:, None], np.arange(len(self.names)))
        if barred is not None:
            draws[barred] = np.inf
        items: Ints = np.argsort(draws, axis=1)[:, : self.slots]
        items[np.take_along_axis(draws, items, axis=1) == np.inf] = NO_ITEM
        draws = uniform(derived(seeds, _FOR_PLACES)[:, None], np.arange(self.span + self.slots))
        places = np.sort(np.argsort(draws, axis=1)[:, : self.slots], axis=1)
        return items, places - np.arange(self.slots)
