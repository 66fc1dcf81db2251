"""The table of a form, which is known before anyone sits it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ogive.banks.reporting.measures import Banded, raw_score_measures
from ogive.banks.reporting.scale_scores import scale_columns
from ogive.core.errors import InputError, listing
from ogive.data.naming import match_names
from ogive.irt.bank import Bank
from ogive.irt.scoring.bank_tables import raw_score_table
from ogive.numerics.arrays import Ints


def form_table(bank: Bank, item_names: Sequence[str]) -> pd.DataFrame:
    """Each raw score on a form, with its measure and error. Field-test items count in none.

    On a reporting scale, the measure is the one that the scale score and level rest on.
    """
    if bank.reporting is None:
        return _plain_table(bank, item_positions(bank, item_names))
    raw, measures = form_measures(bank, item_names)
    table = pd.DataFrame(
        {
            "raw_score": raw,
            "measure": bank.units.measure(measures.values),
            "se": bank.units.error(measures.errors),
        }
    )
    return table.join(scale_columns(bank.reporting, measures))


def form_measures(bank: Bank, item_names: Sequence[str]) -> tuple[Ints, Banded]:
    """A form's raw scores, and the measures that their scale scores rest on."""
    form = item_positions(bank, item_names)
    table = _plain_table(bank, form)
    raw: Ints = table["raw_score"].to_numpy()
    if bank.is_rasch:
        values, errors = table[["measure", "se"]].to_numpy(float).T
        return raw, Banded.symmetric(bank.units.logit(values), errors / abs(bank.units.unit))
    return raw, raw_score_measures(
        bank.model, form[bank.model.categories.active[form]], raw - raw[0]
    )


def item_positions(bank: Bank, names: Sequence[str]) -> Ints:
    """Where the named items are in the bank, rising."""
    found = match_names(names, bank.names)
    if unknown := [name for name in names if name not in found]:
        raise InputError(f"The bank has no item {listing(unknown)}. It has {listing(bank.names)}.")
    return np.flatnonzero(np.isin(bank.names, list(found.values())))


def _plain_table(bank: Bank, form: Ints) -> pd.DataFrame:
    items = [bank.items[position] for position in form.tolist()]
    if not any(item.counts_in_scores for item in items):
        raise InputError("A form has no item that counts in a score.")
    scored = [item.name for item in items if item.status != "field test"]
    return raw_score_table(bank, scored)[["raw_score", "measure", "se"]]
