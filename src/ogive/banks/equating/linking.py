"""An equating from start to end: screen the anchors, link, and find the link's error."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.banks.equating.anchors import Anchors, curves_of, find_anchors, items_named
from ogive.banks.equating.grids import Grids
from ogive.banks.equating.linking_error import Jackknife, jackknife, units_of
from ogive.banks.equating.methods import METHODS
from ogive.banks.equating.screening import Limits, Screening, screen
from ogive.banks.equating.transformation import Transformation
from ogive.core.advice import Fix
from ogive.core.errors import InputError
from ogive.irt.bank import Bank, BankItem
from ogive.irt.models.item_model import ItemModel


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The choices of an equating.

    Attributes:
        method, rule: Names in `METHODS` and `RULES`.
        released: Common items that are no anchors.
        testlets: The testlet of each item that is in one.
        cuts: In logits on the old scale.
        new_form, old_form: The items whose raw scores are converted.
        keeps_old_values: In the bank that is made, anchors have the old bank's values.
    """

    method: str
    rule: str
    limits: Limits
    grids: Grids
    released: frozenset[str]
    testlets: Mapping[str, str]
    cuts: tuple[float, ...]
    new_form: tuple[str, ...]
    old_form: tuple[str, ...]
    keeps_old_values: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Linking:
    """Two banks and the link between them.

    Attributes:
        anchors: All that were screened.
        by_item, by_testlet: The link with each anchor, or each testlet, left out.
    """

    new: Bank
    old: Bank
    plan: Plan
    anchors: Anchors
    screening: Screening
    by_item: Jackknife
    by_testlet: Jackknife | None

    @property
    def transformation(self) -> Transformation:
        return self.screening.stages[-1].link

    @property
    def replicates(self) -> Jackknife:
        """Those from which the stated errors come."""
        return self.by_testlet or self.by_item

    @property
    def centre(self) -> float:
        """The new persons' mean, on their own scale."""
        return self.new.known_population.mean

    @property
    def error(self) -> float:
        """The linking error at the new persons' mean, in old logits."""
        return self.replicates.error_at(self.centre)

    @cached_property
    def forms(self) -> tuple[ItemModel, ItemModel]:
        """The new form and the old one, each on its own scale."""
        return curves_of(self.new, self.plan.new_form), curves_of(self.old, self.plan.old_form)

    @property
    def was_anchored(self) -> bool:
        """Whether the anchors have the very same values in both banks."""
        kept = self.screening.kept
        return bool(np.allclose(kept.new.parameters, kept.old.parameters, rtol=0, atol=1e-9))

    def bank(self) -> Bank:
        """The new bank on the old one's scale."""
        moved = self.transformation.bank(self.new)
        in_old = dict(zip(self.old.names, self.old.items, strict=True))
        fixed = set(self.screening.kept.names) if self.plan.keeps_old_values else set()
        items = tuple(
            _continued(item, in_old[item.name], item.name in fixed) if item.name in in_old else item
            for item in moved.items
        )
        lineage = self.old.linked_lineage(self.error)
        if self.was_anchored and self.new.known_lineage.scale == lineage.scale:
            lineage = self.new.known_lineage  # it holds the error of the link that was made
        return replace(
            moved, items=items, units=self.old.units, reporting=self.old.reporting, lineage=lineage
        )


def _continued(item: BankItem, earlier: BankItem, keeps_values: bool) -> BankItem:
    """A common item, with what the old bank knows of it and a fresh calibration does not."""
    item = replace(
        item,
        properties={**earlier.properties, **item.properties},
        status="retired" if earlier.status == "retired" else item.status,
    )
    if not keeps_values:
        return item
    values = ("steps", "shapes", "model", "se", "offset")
    return replace(item, **{name: getattr(earlier, name) for name in values})


def link_banks(new: Bank, old: Bank, plan: Plan) -> Linking:
    def find_link(anchors: Anchors) -> Transformation:
        link = METHODS[plan.method].link(anchors, plan.grids)
        if not np.isfinite(link.slope):
            fix = Fix(method="stocking-lord")
            raise InputError(
                f"The anchors' difficulties have too little spread for {plan.method}. Pass {fix}.",
                fixes=[fix],
            )
        return link

    anchors = find_anchors(new, old, plan.released)
    screening = screen(anchors, find_link, plan.grids.persons, plan.rule, plan.limits)
    sample, by_testlet = screening.plausible, None
    if plan.testlets:
        units = units_of(sample, plan.testlets)
        if not units.any():
            raise InputError(
                f"All the anchors are in the testlet {plan.testlets[sample.names[0]]}, so the "
                "linking error by testlet is unknown. It needs anchors from two or more."
            )
        by_testlet = jackknife(sample, find_link, units)
    return Linking(
        new=new,
        old=old,
        plan=plan,
        anchors=anchors,
        screening=screening,
        by_item=jackknife(sample, find_link, units_of(sample, {})),
        by_testlet=by_testlet,
    )


def scored_items(bank: Bank) -> tuple[str, ...]:
    """The form that a bank stands for: the items that add to a raw score, even extreme ones.

    Nobody sits every group's version of a split item, so those are left out.
    """
    versions = {n for item, split in bank.rules.repairs.splits.items() for n in split.names(item)}
    return tuple(i.name for i in bank.items if i.status != "field test" and i.name not in versions)


def property_values(banks: tuple[Bank, Bank], names: list[str], wanted: str) -> dict[str, str]:
    """These items' values of a property, in any letter case, from the first bank that has one."""
    return {
        item.name: value
        for bank in reversed(banks)
        for item in items_named(bank, names)
        for name, value in item.properties.items()
        if name.casefold() == wanted.casefold() and value
    }
