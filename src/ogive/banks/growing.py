"""A calibration's bank, joined to the one that anchored it, with a record of each item's use."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import PurePath
from typing import Any

from ogive.banks.joined_rules import joined_rules
from ogive.core.advice import option
from ogive.core.errors import counted, listing
from ogive.data.naming import match_names
from ogive.irt.bank import Bank, BankItem, Role, Use
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.calibration.linking import has_drifted, has_tilted

# Data are an earlier administration's if this share of the items have the very same counts. It is
# under 1, since a key may have been corrected or an item dropped in between.
_SAME_DATA = 0.8

type _Counts = Mapping[str, tuple[int, int]]


@dataclass(frozen=True)
class Parent:
    """The bank that gave the anchors.

    released: its items that were estimated all the same.
    is_whole: a bank proper, whose other items are kept. A table's may be only parts of items.
    """

    bank: Bank
    released: frozenset[str]
    is_whole: bool


def grow(
    found: Estimates, columns: Sequence[str], parent: Parent | None, label: str | None
) -> Estimates:
    """The estimates, with the whole bank. columns: the form's, before any repair."""
    form, counts = found.bank, _counts(found)
    stored = parent.bank.items if parent else ()
    spelling = match_names(form.names, [item.name for item in stored])
    old_items = {item.name: item for item in stored}
    earlier = {name: old_items[theirs] for name, theirs in spelling.items()}
    label, repeated, notes = _administration(label, found.data_used.source, counts, earlier, stored)
    drifts, items = _anchor_drifts(found), {}
    for item in form.items:
        old = earlier.get(item.name)
        role = _role(item, old, found, parent)
        responses, raw_score = counts[item.name]
        use = Use(administration=label, role=role, responses=responses, raw_score=raw_score)
        if role == "anchor":
            use = replace(use, **drifts.get(item.name, {}))
        elif old and not (old.extrapolated or item.extrapolated):
            use = replace(use, **_change(old, item))
        updated = _updated(old, item, role, parent) if old and parent else item
        items[item.name] = replace(updated, uses=_with_use(old.uses if old else (), use, repeated))
    bank = replace(form, items=tuple(items.values()))
    if parent:
        changed = [n for n, i in items.items() if n not in earlier or i.steps != earlier[n].steps]
        # A link that placed no item, or that was made before, adds nothing to the bank's error.
        error = _linking_error(found) if changed and not repeated else 0
        bank = replace(bank, lineage=parent.bank.linked_lineage(error))
        notes += _changes_in_words(found, items, earlier, parent)
        if parent.is_whole:
            bank, remarks = _whole(bank, found, columns, parent.bank, spelling)
            notes = [*remarks, *notes]
    return replace(found, bank=bank, scored_bank=found.form_bank).with_notes(notes)


def _counts(found: Estimates) -> _Counts:
    """Each item's number of responses, and their sum."""
    tables = [table for table in (found.items, found.field_test) if table is not None]
    return {
        name: (int(responses), int(raw_score))
        for table in tables
        for name, responses, raw_score in table[["item", "responses", "raw_score"]].to_numpy()
    }


def _administration(
    label: str | None,
    source: str,
    counts: _Counts,
    earlier: Mapping[str, BankItem],
    stored: Sequence[BankItem],
) -> tuple[str, str | None, list[str]]:
    """This administration's label; that under which the bank has it already, if any; and notes."""
    label = " ".join(str(label or "").split())
    taken = {use.administration for item in stored for use in item.uses}
    alike = Counter(
        use.administration
        for name, item in earlier.items()
        for use in item.uses
        if (use.responses, use.raw_score) == counts[name]
    )
    answered = sum(responses > 0 for responses, _ in counts.values())
    same = [name for name, items in alike.most_common(1) if items >= _SAME_DATA * answered]
    if same:
        note = (
            f"The bank has these data already, as {same[0]}, so they are not counted again. To "
            "make that link anew, anchor on the bank from before it."
        )
        return same[0], same[0], [note]
    if label in taken:
        return label, None, [f"The counts and drift of these data replace those of {label}."]
    name = label or PurePath(source).name or "unnamed"
    if name not in taken:
        return name, None, []
    label = next(free for n in count(2) if (free := f"{name} ({n})") not in taken)
    note = (
        f"The bank has other data under the label {name}, so these are {label}. Give a label of "
        f"your own with {option('administration')}."
    )
    return label, None, [note]


def _with_use(uses: tuple[Use, ...], use: Use, repeated: str | None) -> tuple[Use, ...]:
    """The uses with this one, which takes the place of any of the same administration."""
    labels = [earlier.administration for earlier in uses]
    if use.administration not in labels:
        return (*uses, use)
    # On the data that gave it its values, an item's drift says nothing.
    if repeated and use.role != "released":
        use = replace(
            uses[labels.index(repeated)], responses=use.responses, raw_score=use.raw_score
        )
    return tuple(use if other.administration == use.administration else other for other in uses)


def _role(item: BankItem, old: BankItem | None, found: Estimates, parent: Parent | None) -> Role:
    if item.status == "field test":
        return "field test"
    if old and parent and old.name in parent.released:
        return "released"
    problem = found.problem
    is_held = old and not old.extrapolated
    if is_held or (problem.anchors and problem.data.items.index(item.name) in problem.anchors):
        return "anchor"
    return "new"


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _anchor_drifts(found: Estimates) -> dict[str, dict[str, Any]]:
    """By anchor, the fields of its `Use` that the link gives."""
    unit = found.bank.units.unit
    return {
        row["item"]: {
            "drift": _finite(row["drift"] / unit),
            "drift_se": _finite(row["se"] / abs(unit)),
            "slope_ratio": _finite(row.get("slope_ratio", math.nan)),
            "slope_ratio_se": _finite(row.get("slope_ratio_se", math.nan)),
            "drifted": bool(row["drifted"]),
        }
        for row in ([] if found.link is None else found.link.to_dict("records"))
    }


def _change(old: BankItem, new: BankItem) -> dict[str, Any]:
    """The same fields, for an item that was estimated anew."""
    drift, error = new.measure - old.measure, math.hypot(old.se or 0, new.se or 0)
    fields = {"drift": drift, "drift_se": error, "drifted": bool(has_drifted(drift, error))}
    if not (old.shapes and new.shapes):
        return fields
    ratio = new.slope / old.slope
    ratio_error = math.hypot(old.slope_error or 0, ratio * (new.slope_error or 0))
    drifted = bool(fields["drifted"] or has_tilted(ratio, ratio_error))
    return fields | {"slope_ratio": ratio, "slope_ratio_se": ratio_error, "drifted": drifted}


def _updated(old: BankItem, new: BankItem, role: Role, parent: Parent) -> BankItem:
    """The item with the values that the bank is to hold, and all else that was known of it."""
    status = "field test" if role == "field test" else old.status
    keeps_values = (
        (role == "anchor" and parent.is_whole and new.has_values_of(old))
        or (parent.is_whole and new.extrapolated and not old.extrapolated)
        or (role == "field test" and old.name not in parent.released and _is_surer(old, new))
    )
    if not keeps_values:
        return replace(new, status=status, properties=old.properties)
    codes = (min(old.codes[0], new.codes[0]), max(old.codes[1], new.codes[1]))
    return replace(old, name=new.name, status=status, codes=codes)


def _is_surer(old: BankItem, new: BankItem) -> bool:
    is_comparable = not old.extrapolated and old.categories == new.categories
    return is_comparable and (old.se or math.inf) < (new.se or math.inf)


def _linking_error(found: Estimates) -> float:
    """In logits. Where drift is unknown, what the anchors' own errors leave in their mean."""
    if math.isfinite(error := found.estimation.linking_error):
        return error / abs(found.bank.units.unit)
    errors = [anchor.se or 0 for anchor in found.problem.anchors.values()]
    return math.hypot(*errors) / max(len(errors), 1)


def _changes_in_words(
    found: Estimates, items: Mapping[str, BankItem], earlier: Mapping[str, BankItem], parent: Parent
) -> list[str]:
    measure, released, retried, kept, demoted = found.bank.units.measure, [], [], [], []
    for name, old in earlier.items():
        new = items[name]
        moved = f"{name} from {measure(old.measure):.2f} to {measure(new.measure):.2f}"
        if old.name in parent.released and new.steps != old.steps:
            released.append(moved)
        elif new.status == "field test" and new.steps != old.steps:
            retried.append(moved)
        elif new.status == "field test" or old.name in parent.released:
            kept.append(name)
        if new.status != old.status:
            demoted.append(name)
    lists = {
        "Released, so the bank has their new values": released,
        "In their field test, so the bank has their new values": retried,
        "The bank keeps its values, which are surer than those from these data, for": kept,
        "Now in their field test, which they were not in the bank": demoted,
    }
    return [f"{words}: {listing(names)}." for words, names in lists.items() if names]


def _whole(
    form: Bank, found: Estimates, columns: Collection[str], old: Bank, spelling: Mapping[str, str]
) -> tuple[Bank, list[str]]:
    """The form's bank with the items, rules and reporting scale of the old one; and notes."""
    rules, notes = joined_rules(old, form, columns)
    on_form = {spelling.get(item.name, item.name): item for item in form.items}
    present = {*found.problem.data.items, *_counts(found)}
    items, superseded = [], []
    for item in old.items:
        sources = old.rules.repairs.sources(item.name)
        lost_rule = sources != rules.repairs.sources(item.name)
        is_repaired_away = item.name not in present and all(name in columns for name in sources)
        if (lost_rule or is_repaired_away) and item.status == "active":
            superseded.append(item.name)
            item = replace(item, status="retired")
        items.append(on_form.pop(item.name, item))
    size = len(items) + len(on_form)
    notes.insert(
        0,
        f"The bank now has {counted(size, 'item')}: {len(on_form):,} new, {len(spelling):,} that "
        f"were on this form, and {len(items) - len(spelling):,} that were not.",
    )
    if superseded:
        notes.append(f"Retired, since a repair dropped or replaced them: {listing(superseded)}.")
    whole = replace(form, items=(*items, *on_form.values()), rules=rules, reporting=old.reporting)
    return whole, notes
