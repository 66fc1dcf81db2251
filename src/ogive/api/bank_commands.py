"""The verbs that work on banks themselves, without responses."""

import os
from typing import Unpack

from ogive.api.storage import BankSource, load_bank
from ogive.core.options.bank_tables import LoadBankOptions
from ogive.core.options.functions import with_options
from ogive.io.banks.exported_tables import exported_tables
from ogive.irt.bank import Bank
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
        tables, notes = {}, ["There are no tables, since its items are not on a scale."]
    summary = {
        "source": os.fspath(bank) if isinstance(bank, str | os.PathLike) else "the bank",
        "items": len(loaded.items),
        "notes": notes,
    }
    return ExportedBank(bank=loaded, layouts=tables, summary=summary)
