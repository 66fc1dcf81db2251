"""Changing the status and properties of a bank's items. Their values stay as they are."""

from collections.abc import Mapping
from dataclasses import replace

from ogive.core.errors import InputError, counted, listing
from ogive.data.naming import match_names
from ogive.irt.bank import Bank, Status


def with_statuses(bank: Bank, statuses: Mapping[str, Status]) -> tuple[Bank, list[str]]:
    """The bank with these items' statuses, and notes on what changed."""
    changed: dict[Status, list[str]] = {}
    for item in bank.items:
        if (status := statuses.get(item.name, item.status)) != item.status:
            changed.setdefault(status, []).append(item.name)
    items = tuple(replace(item, status=statuses.get(item.name, item.status)) for item in bank.items)
    if not any(item.counts_in_scores for item in items):
        raise InputError("That would put every item in its field test, and leave none to measure.")
    repairs, active = bank.rules.repairs, changed.get("active", [])
    joined = {part for parts in repairs.testlets.values() for part in parts}
    if replaced := [name for name in active if name in joined or name in repairs.splits]:
        raise InputError(
            f"{listing(replaced)} cannot be active, since the bank scores it as a testlet or by "
            "group.",
            items=replaced,
        )
    repairs = replace(repairs, dropped=tuple(n for n in repairs.dropped if n not in active))
    notes = [f"Status changed to {status}: {listing(names)}." for status, names in changed.items()]
    if unplaced := [item.name for item in items if item.extrapolated and item.name in active]:
        notes.append(f"Active, but in no measure until data can place them: {listing(unplaced)}.")
    return replace(bank, items=items, rules=replace(bank.rules, repairs=repairs)), notes


def with_properties(
    bank: Bank, properties: Mapping[str, Mapping[str, str]]
) -> tuple[Bank, list[str]]:
    """The bank with these properties, by item, and notes. An empty text removes one."""
    rows = match_names(bank.names, list(properties))
    if not rows:
        raise InputError(
            f"The content has none of the bank's items ({listing(bank.names)}), but "
            f"{listing(properties)}. Items are matched by name."
        )
    headings = {name.casefold(): name for item in bank.items for name in item.properties}
    items = []
    for item in bank.items:
        given = properties[rows[item.name]] if item.name in rows else {}
        respelled = {headings.get(name.casefold(), name): text for name, text in given.items()}
        kept = {name: text for name, text in {**item.properties, **respelled}.items() if text}
        items.append(replace(item, properties=kept))
    changed = sum(old != new for old, new in zip(bank.items, items, strict=True))
    notes = [f"The properties of {counted(changed, 'item')} changed."]
    if unknown := sorted(properties.keys() - rows.values()):
        notes.append(f"In the content but not in the bank, and so not used: {listing(unknown)}.")
    return replace(bank, items=tuple(items)), notes
