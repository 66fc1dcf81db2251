"""Several banks on one scale as one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from ogive.banks.joined_rules import joined_rules, treatments
from ogive.core.advice import Fix
from ogive.core.errors import InputError, listing
from ogive.data.naming import match_names
from ogive.irt.bank import Bank, BankItem, Lineage, Units

type Named = tuple[str, Bank]


def merge(banks: Sequence[Named], prefer: str | None, same_scale: bool) -> tuple[Bank, list[str]]:
    """The merged bank, and notes. prefer: "first" or "last", whose side a clash is settled on."""
    lineage, notes = _shared_lineage(banks, same_scale)
    clashes = []
    for (name, bank), (other_name, other) in combinations(banks, 2):
        _refuse_respelling(name, bank, other_name, other)
        if found := list(_clashes(bank, other)):
            clashes.append(f"{name} and {other_name} differ in {'; '.join(found)}")
    if clashes and not prefer:
        fixes = [Fix(prefer="first"), Fix(prefer="last")]
        raise InputError(
            f"{'. '.join(clashes)}. Pass {fixes[0]} or {fixes[1]} to say which bank is right.",
            fixes=fixes,
        )
    notes += [f"{clash}. The {prefer} was preferred." for clash in clashes]
    rising = list(banks if prefer == "last" else reversed(banks))
    merged = rising[0][1]
    for _, bank in rising[1:]:
        merged, remarks = _overlaid(merged, bank, is_later=prefer == "last")
        notes += remarks
    if len({bank.population for _, bank in banks} - {None}) > 1:
        source = [name for name, bank in rising if bank.population][-1]
        notes.append(f"The population, which EAPs take as their prior, is that of {source}.")
    # A merger that adds nothing is not its own parent.
    if merged.fingerprint == lineage.parent:
        twin = next(bank for _, bank in banks if bank.fingerprint == lineage.parent)
        lineage = replace(lineage, parent=twin.known_lineage.parent)
    return replace(merged, lineage=lineage), notes


def _is_brought(bank: Bank) -> bool:
    """Whether it was neither calibrated nor linked here, so that its scale is unknown."""
    return bank.lineage is None and bank.method is None


def _shared_lineage(banks: Sequence[Named], same_scale: bool) -> tuple[Lineage, list[str]]:
    known = [(name, bank) for name, bank in banks if not _is_brought(bank)]
    first_name, first = (known or banks)[0]
    scale = first.known_lineage.scale
    apart = {name: bank for name, bank in banks if bank.known_lineage.scale != scale}
    if unlinked := [name for name, bank in apart.items() if not _is_brought(bank)]:
        raise InputError(
            f"{unlinked[0]} and {first_name} are on different scales, so their values cannot be "
            f"mixed. Link them first: `ogive equate {unlinked[0]} {first_name}`."
        )
    if apart and not same_scale:
        fix = Fix(same_scale=True)
        raise InputError(
            f"Nothing in {listing(apart)} says which scale its values are on. If it is that of "
            f"{first_name}, pass {fix}. If not, link them first: `ogive equate "
            f"{next(iter(apart))} {first_name}`.",
            fixes=[fix],
        )
    error = max(bank.known_lineage.linking_error for _, bank in banks)
    notes = [f"On your word, {name} is on the scale of {first_name}." for name in apart]
    return Lineage(scale, first.fingerprint, error), notes


def _refuse_respelling(name: str, bank: Bank, other_name: str, other: Bank) -> None:
    found = match_names(bank.names, other.names)
    if respelled := [f"{ours} and {theirs}" for ours, theirs in found.items() if ours != theirs]:
        raise InputError(
            f"{name} and {other_name} spell items differently: {listing(respelled)}. Give an item "
            "one spelling, or two items names that differ by more than letter case."
        )


def _clashes(first: Bank, second: Bank) -> Iterator[str]:
    """All that the two banks disagree on. What only one of them says is no clash."""
    others = dict(zip(second.names, second.items, strict=True))
    pairs = [(item, others[item.name]) for item in first.items if item.name in others]
    theirs = _columns(second)
    lists = {
        "the values": [a.name for a, b in pairs if not a.has_values_of(b)],
        "the status": [
            f"{a.name} ({a.status}, {b.status})" for a, b in pairs if a.status != b.status
        ],
        "the properties": [
            f"{a.name} ({heading})"
            for a, b in pairs
            for heading, text in a.properties.items()
            if b.properties.get(heading, text) != text
        ],
        "the scoring": [
            name
            for name in _columns(first)
            if name in theirs and _scored_apart(first, second, name)
        ],
    }
    yield from (f"{what} of {listing(names)}" for what, names in lists.items() if names)
    for what, one, other in zip(_WHOLE, _settings(first), _settings(second), strict=True):
        if one and other and one != other:
            yield what


_WHOLE = ("the rules for blanks", "the try that counts", "the units", "the reporting scale")


def _settings(bank: Bank) -> tuple[object, ...]:
    """What the bank says on each of `_WHOLE`, or None."""
    rules, units = bank.rules, None if bank.units == Units() else bank.units
    return rules.blanks and treatments(rules.blanks), rules.coding.repeats, units, bank.reporting


def _columns(bank: Bank) -> dict[str, None]:
    return dict.fromkeys([*bank.column_codes, *bank.rules.repairs.dropped])


def _scored_apart(first: Bank, second: Bank, column: str) -> bool:
    def rules_of(bank: Bank) -> tuple[object, ...]:
        repairs = bank.rules.repairs
        return (
            bank.rules.reversed.get(column),
            column in repairs.dropped,
            repairs.collapsed.get(column),
            repairs.splits.get(column),
            [parts for parts in repairs.testlets.values() if column in parts],
        )

    words, other_words = (bank.rules.coding.scales.get(column) for bank in (first, second))
    return rules_of(first) != rules_of(second) or bool(
        words and other_words and words != other_words
    )


def _overlaid(under: Bank, over: Bank, *, is_later: bool) -> tuple[Bank, list[str]]:
    """The two as one, where `over` prevails. is_later: its items and uses come second."""
    earlier, later = (under, over) if is_later else (over, under)
    items = dict(zip(earlier.names, earlier.items, strict=True))
    for item in later.items:
        twin = items.get(item.name)
        items[item.name] = _one_item(twin, item, is_later) if twin else item
    rules, notes = joined_rules(under, over, _columns(over))
    return replace(
        over if over.population or not under.population else under,
        items=tuple(items.values()),
        rules=rules,
        units=under.units if over.units == Units() else over.units,
        reporting=over.reporting or under.reporting,
    ), notes


def _one_item(earlier: BankItem, later: BankItem, prefers_later: bool) -> BankItem:
    under, over = (earlier, later) if prefers_later else (later, earlier)
    uses = {(u.administration, u.responses, u.raw_score): u for u in (*earlier.uses, *later.uses)}
    # A table has no errors, and perhaps rounded values.
    fuller = under if over.se is None and over.has_values_of(under) else over
    return replace(
        fuller,
        status=over.status,
        properties={**under.properties, **over.properties},
        uses=tuple(uses.values()),
    )
