"""The verbs that work on banks themselves, without responses."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Unpack

from ogive.api.storage import BankSource, is_bank, load_bank, load_scale_bank
from ogive.banks.editing import with_properties, with_statuses
from ogive.banks.merging import merge
from ogive.core.advice import option
from ogive.core.errors import InputError, listing
from ogive.core.options.bank_tables import LoadBankOptions, MetricOptions
from ogive.core.options.bank_upkeep import EditOptions, MergeOptions
from ogive.core.options.declaring import declarations, given
from ogive.core.options.functions import with_options
from ogive.core.options.values import Names
from ogive.data.naming import match_names, repeats, select_names
from ogive.io.banks.exported_tables import exported_tables
from ogive.io.banks.item_content import read_content
from ogive.io.tables.decoding import takes_encoding
from ogive.irt.bank import Bank, Status
from ogive.results.bank_contents import BankContents
from ogive.results.bank_export import ExportedBank


@with_options
def export_bank(bank: BankSource, **options: Unpack[LoadBankOptions]) -> ExportedBank:
    """A bank as `bank.json`, as a plain table, and as the tables that mirt and catR take.

    Args:
        bank: A bank, or anything that `ogive.load_bank` takes.
    """
    loaded = load_bank(bank, **options)
    if isinstance(loaded, Bank):
        tables, notes = exported_tables(loaded)
    else:
        tables, notes = {}, ["There are no tables, since they are for the items of a single scale."]
    summary = {
        "source": _called(bank),
        "items": len(loaded.items),
        "notes": notes,
    }
    return ExportedBank(bank=loaded, layouts=tables, summary=summary)


def _called(source: BankSource, otherwise: str = "the bank") -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def _on_a_scale(source: BankSource, verb: str, options: Mapping[str, Any]) -> Bank:
    return load_scale_bank(load_bank(source, **given(options, LoadBankOptions)), verb, None, None)


def _contents(bank: Bank, sources: Sequence[str], notes: list[str]) -> BankContents:
    summary = {
        "source": sources[0],
        "inputs": list(sources),
        "items": len(bank.items),
        "fingerprint": bank.fingerprint,
        **asdict(bank.known_lineage),
        "notes": notes,
    }
    return BankContents(bank=bank, summary=summary)


@takes_encoding
@with_options
def show_bank(bank: BankSource, **options: Unpack[LoadBankOptions]) -> BankContents:
    """A bank's lineage, and its items with their status, properties, counts and drift.

    Args:
        bank: A bank on a scale, or anything that `ogive.load_bank` takes.
    """
    return _contents(_on_a_scale(bank, "Showing a bank", options), [_called(bank)], [])


@takes_encoding
@with_options
def merge_banks(banks: Sequence[BankSource], **options: Unpack[MergeOptions]) -> BankContents:
    """Several banks on one scale as one bank.

    Args:
        banks: A list of banks, or of anything that `ogive.load_bank` takes.
    """
    if not isinstance(banks, Sequence) or isinstance(banks, str) or len(banks) < 2:
        raise InputError("Merging needs a list of two or more banks.")
    named = []
    for number, source in enumerate(banks, 1):
        # What says how to read a table is not for the banks proper beside it.
        unread = dict.fromkeys(declarations(MetricOptions)) if is_bank(source) else {}
        reading = options if all(map(is_bank, banks)) else {**options, **unread}
        named.append((_called(source, f"bank {number}"), _on_a_scale(source, "Merging", reading)))
    merged, notes = merge(named, options["prefer"], bool(options["same_scale"]))
    return _contents(merged, [name for name, _ in named], notes)


@takes_encoding
@with_options
def edit_bank(bank: BankSource, **options: Unpack[EditOptions]) -> BankContents:
    """A bank with other statuses or properties for its items. Their values stay as they are.

    Args:
        bank: A bank on a scale, or anything that `ogive.load_bank` takes.
    """
    edited, called = _on_a_scale(bank, "Editing a bank", options), _called(bank)
    asked: dict[str, tuple[Status, Names | None]] = {
        "activate": ("active", options["activate"]),
        "retire": ("retired", options["retire"]),
        "field_test": ("field test", options["field_test"]),
    }
    wanted = [
        (item, status)
        for name, (status, patterns) in asked.items()
        for item in select_names(patterns or (), edited.names, name, called)
    ]
    notes: list[str] = []
    if options["content"] is not None:
        listed, properties, notes = read_content(options["content"])
        edited, remarks = with_properties(edited, properties)
        notes += remarks
        wanted += [(n, listed[row]) for n, row in match_names(edited.names, list(listed)).items()]
    elif not wanted:
        choices = ", ".join(map(option, asked))
        raise InputError(f"There is nothing to change. Give {choices} or {option('content')}.")
    if twice := repeats(item for item, _ in dict.fromkeys(wanted)):
        raise InputError(f"{listing(twice)} is given two statuses. Keep one.", items=twice)
    edited, remarks = with_statuses(edited, dict(wanted))
    return _contents(edited, [called], [*notes, *remarks] or ["The items had those statuses."])
