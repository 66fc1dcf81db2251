"""The table of the kinds of bank. A new kind is a `BankKind` and a row here."""

from typing import Any, TypeIs

from ogive.adaptive.design import AnyBank
from ogive.adaptive.trait import Trait
from ogive.banks.dimensions.bank import DimensionBank
from ogive.banks.dimensions.kind import DimensionKind
from ogive.banks.kind import BankKind
from ogive.banks.rasch import RaschKind
from ogive.banks.raters import RaterKind, only_for_scoring
from ogive.banks.skills import SkillKind
from ogive.core.errors import InputError, listing

KINDS: list[BankKind[Any]] = [
    RaschKind(),
    SkillKind(),
    RaterKind(),
    DimensionKind(),
]


def is_loaded_bank(source: object) -> TypeIs[AnyBank]:
    """Whether this is a bank itself, and not a file or a table that holds one."""
    return any(isinstance(source, kind.bank_type) for kind in KINDS)


def kind_of(bank: object) -> BankKind[Any]:
    """A bank's kind, by its exact class: a subclass may have parameters that its parent ignores."""
    for kind in KINDS:
        if type(bank) is kind.bank_type:
            return kind
    known = listing(kind.bank_type.__name__ for kind in KINDS)
    raise InputError(f"{type(bank).__name__} is not a kind of bank that Ogive knows: {known}.")


def trait_of(bank: object) -> Trait[Any]:
    """What a bank measures, for an adaptive test."""
    if isinstance(bank, DimensionBank):
        raise bank.refusal("An adaptive test")
    if isinstance(kind := kind_of(bank), RaterKind):
        raise only_for_scoring("An adaptive test")
    return kind.trait(bank)
