"""The tables that follow from a bank alone: a measure for each raw score, and the information."""

from collections.abc import Sequence

import pandas as pd

from ogive.api.storage import BankSource, load_scale_bank
from ogive.irt.bank import Bank
from ogive.irt.scoring import bank_tables


def score_table(
    bank: BankSource,
    items: str | Sequence[str] | None = None,
    *,
    scale_mean: float | None = None,
    scale_unit: float | None = None,
) -> pd.DataFrame:
    """The measure and its standard error for each raw score on a form.

    With slopes they are the EAP and SD given the raw score alone, and otherwise the WLE.

    Args:
        bank: A bank, or anything that `ogive.load_bank` takes.
        items: The names of the form's items. Default: all.
        scale_mean: As in `ogive.load_bank`.
        scale_unit: Likewise.
    """
    return bank_tables.raw_score_table(_on_a_scale(bank, scale_mean, scale_unit), items)


def information_table(
    bank: BankSource,
    items: str | Sequence[str] | None = None,
    *,
    scale_mean: float | None = None,
    scale_unit: float | None = None,
) -> pd.DataFrame:
    """A form's expected score, information and standard error along the scale.

    Args:
        bank: A bank, or anything that `ogive.load_bank` takes.
        items: The names of the form's items. Default: all.
        scale_mean: As in `ogive.load_bank`.
        scale_unit: Likewise.
    """
    return bank_tables.form_information(_on_a_scale(bank, scale_mean, scale_unit), items)


def _on_a_scale(source: BankSource, mean: float | None, unit: float | None) -> Bank:
    return load_scale_bank(source, "This table", mean, unit)
