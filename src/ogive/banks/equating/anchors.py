"""The items that two banks share, and whether they can carry a link."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ogive.core.advice import option
from ogive.core.errors import InputError, counted, listing
from ogive.data.naming import match_names
from ogive.irt.bank import Bank, BankItem
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.table import MODELS
from ogive.numerics.arrays import Floats, Ints

# With fewer, no anchor could be told from the rest, and the link would have no usable error.
FEWEST_ANCHORS = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Anchors:
    """Common items, in the same order in both banks.

    Attributes:
        new, old: Their curves, each on its own bank's scale.
        new_errors, old_errors: The standard errors of their difficulties, or NaN.
        shares_unit: Some are Rasch items in both banks, so the scales differ by a shift alone.
    """

    names: tuple[str, ...]
    new: ItemModel
    old: ItemModel
    new_errors: Floats
    old_errors: Floats
    shares_unit: bool

    def __len__(self) -> int:
        return len(self.names)

    def take(self, places: Ints) -> Self:
        return replace(
            self,
            names=tuple(self.names[place] for place in places),
            new=self.new.take(places),
            old=self.old.take(places),
            new_errors=self.new_errors[places],
            old_errors=self.old_errors[places],
        )


def common_names(new: Bank, old: Bank) -> list[str]:
    """In the new bank's order. A name that is nearly shared would lose an anchor unseen."""
    found = match_names(new.names, old.names)
    if respelt := [f"{mine} and {theirs}" for mine, theirs in found.items() if mine != theirs]:
        raise InputError(
            f"The banks spell items differently: {listing(respelt)}. Give an item one spelling, "
            "or two items names that differ by more than letter case."
        )
    return [name for name in new.names if name in found]


def items_named(bank: Bank, names: Sequence[str]) -> tuple[BankItem, ...]:
    by_name = dict(zip(bank.names, bank.items, strict=True))
    return tuple(by_name[name] for name in names)


def curves_of(bank: Bank, names: Sequence[str]) -> ItemModel:
    return Bank(items_named(bank, names)).model


def expected_scores(model: ItemModel, measures: Floats) -> Floats:
    """(items, measures), from 0."""
    chances = model.chances(model.every_item[:, None], measures)
    return np.tensordot(np.arange(len(chances), dtype=float), chances, 1)


def find_anchors(new: Bank, old: Bank, released: Collection[str]) -> Anchors:
    """The common items, but for the released ones and any that either bank could not measure."""
    common = common_names(new, old)
    pairs = [
        (mine, theirs)
        for mine, theirs in zip(items_named(new, common), items_named(old, common), strict=True)
        if mine.name not in released and not (mine.extrapolated or theirs.extrapolated)
    ]
    _refuse_unlike(pairs, new, old)
    names = [mine.name for mine, _ in pairs]
    if len(names) < FEWEST_ANCHORS:
        raise InputError(_too_few(names, common, new, old), items=names)
    return Anchors(
        names=tuple(names),
        new=curves_of(new, names),
        old=curves_of(old, names),
        new_errors=np.array([mine.se or np.nan for mine, _ in pairs]),
        old_errors=np.array([theirs.se or np.nan for _, theirs in pairs]),
        shares_unit=any(MODELS[mine.model].curves.is_rasch for mine, _ in pairs),
    )


def _too_few(names: Sequence[str], common: Sequence[str], new: Bank, old: Bank) -> str:
    needs = f"A link needs {FEWEST_ANCHORS} anchors or more"
    if len(common) >= FEWEST_ANCHORS:
        return (
            f"{needs}, and of {counted(len(common), 'common item')} only {len(names)} can serve. "
            f"The others are named by {option('unanchor')}, or everyone answered them alike."
        )
    return (
        f"{needs}, and the banks have {counted(len(common), 'item')} in common. Items are matched "
        f"by their exact names: the new bank has {listing(new.names, 4)}, and the old one "
        f"{listing(old.names, 4)}."
    )


def _refuse_unlike(pairs: Sequence[tuple[BankItem, BankItem]], new: Bank, old: Bank) -> None:
    faults = {
        mine.name: fault for mine, theirs in pairs if (fault := _unlike(mine, theirs, new, old))
    }
    if not faults:
        return
    advice = "Calibrate both banks with the same model and coding"
    if len(pairs) - len(faults) >= FEWEST_ANCHORS:
        advice += f", or leave such items out of the link with {option('unanchor')}"
    cases = listing((f"{name} ({fault})" for name, fault in faults.items()), 4)
    raise InputError(
        f"{counted(len(faults), 'common item')} cannot link the banks: {cases}. {advice}.",
        items=faults,
    )


def _unlike(mine: BankItem, theirs: BankItem, new: Bank, old: Bank) -> str | None:
    """Why an item's two sets of values cannot be compared, if so."""
    if mine.categories != theirs.categories:
        return (
            f"codes {listing(mine.categories)} in the new bank, but {listing(theirs.categories)} "
            "in the old"
        )
    # A 3PL table reads as 2pl where a guess came out as 0, so that is judged bank by bank.
    lacks_guess = mine.guess != theirs.guess and (
        new.model.guesses.any() != old.model.guesses.any()
    )
    if _family(mine) != _family(theirs) or lacks_guess:
        return f"{mine.model} in the new bank, but {theirs.model} in the old"
    rules = {
        "reversed": (new.rules.reversed, old.rules.reversed),
        "collapsed": (new.rules.repairs.collapsed, old.rules.repairs.collapsed),
        "joined": (new.rules.repairs.testlets, old.rules.repairs.testlets),
    }
    for done, (in_new, in_old) in rules.items():
        if in_new.get(mine.name) != in_old.get(mine.name):
            return f"not {done} alike in both"
    words = [bank.rules.coding.scales.get(mine.name) for bank in (new, old)]
    if all(words) and words[0] != words[1]:
        return "its words are scored differently"
    if min(mine.slope, theirs.slope) <= 0:
        return "its slope is negative"
    return None


def _family(item: BankItem) -> tuple[bool, bool]:
    """What tells models apart. With two categories, 2pl, gpcm and grm are one curve."""
    model = MODELS[item.model]
    return model.curves.is_rasch, model.is_graded and len(item.steps) > 1
