"""The scoring rules of a bank that is made of two."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from ogive.core.advice import option
from ogive.core.errors import listing
from ogive.data.coding import Coding
from ogive.data.columns import parse_value
from ogive.data.repairs import Repairs
from ogive.data.scoring.blanks import BlankRules
from ogive.data.scoring_rules import ScoringRules
from ogive.irt.bank import Bank


def joined_rules(
    under: Bank, over: Bank, columns: Collection[str]
) -> tuple[ScoringRules, list[str]]:
    """The rules of `over` for these columns of its own, and `under`'s for the rest; and notes."""
    old, new, ruled = under.rules, over.rules, set(columns)
    missing, unsafe = _missing_codes(under, over)
    coding = Coding(
        missing=missing,
        scales={**old.coding.scales, **new.coding.scales},
        keyed=tuple(dict.fromkeys([*old.coding.keyed, *new.coding.keyed])),
        answer_codes=tuple(sorted({*old.coding.answer_codes, *new.coding.answer_codes})),
        repeats=new.coding.repeats or old.coding.repeats,
        versions=new.coding.versions,
    )
    notes = []
    if unsafe:
        notes.append(
            f"The bank does not keep {listing(unsafe)} as a missing code, since some of its items "
            f"have that as a score. Give it with {option('missing')} where it applies."
        )
    if old.blanks and new.blanks and treatments(old.blanks) != treatments(new.blanks):
        notes.append(
            f"The bank's rules for blanks are now: {treatments(new.blanks)}. Some of its items "
            f"were calibrated with: {treatments(old.blanks)}."
        )
    rules = ScoringRules(
        coding=coding,
        reversed=_joined(old.reversed, new.reversed, ruled),
        blanks=new.blanks or old.blanks,
        repairs=_repairs(old.repairs, new.repairs, ruled),
    )
    return rules, notes


def treatments(rules: BlankRules) -> str:
    """The rules for blanks in words, without any booklets."""
    return (
        f"omitted {rules.omitted}, not reached {rules.not_reached}, outside a booklet "
        f"{rules.outside_booklet}"
    )


def _joined[Rule](
    old: Mapping[str, Rule], new: Mapping[str, Rule], ruled: Collection[str]
) -> dict[str, Rule]:
    return {name: rule for name, rule in old.items() if name not in ruled} | dict(new)


def _repairs(old: Repairs, new: Repairs, ruled: set[str]) -> Repairs:
    joined = {part for parts in new.testlets.values() for part in parts}
    ended = {
        name
        for name, parts in old.testlets.items()
        if ruled.issuperset(parts) or joined.intersection(parts)
    }
    testlets = _joined(old.testlets, new.testlets, ended)
    parts = {part for members in testlets.values() for part in members}
    return replace(
        new,
        dropped=(*(name for name in old.dropped if name not in ruled), *new.dropped),
        collapsed=_joined(old.collapsed, new.collapsed, ruled),
        testlets=testlets,
        splits=_joined(old.splits, new.splits, ruled | ended),
        codes=_joined(old.codes, new.codes, ruled - parts),
    )


def _missing_codes(first: Bank, second: Bank) -> tuple[tuple[str, ...], list[str]]:
    """The codes that mean no answer in both banks' data; and those that are scores in one's."""
    is_safe = {}
    for bank, other in ((first, second), (second, first)):
        ranges = {other.answered_codes(n) for n in other.column_codes if n not in bank.column_codes}
        for code in bank.rules.coding.missing:
            value = parse_value(code)
            is_score = isinstance(value, float) and any(a <= value <= b for a, b in ranges)
            is_safe[code] = code in other.rules.coding.missing or not is_score
    return tuple(c for c in is_safe if is_safe[c]), [c for c in is_safe if not is_safe[c]]
