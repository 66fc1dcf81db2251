"""The table of a form, which is known before anyone sits it."""

from collections.abc import Sequence

import pandas as pd

from ogive.irt.bank import Bank
from ogive.irt.scoring.bank_tables import raw_score_table


def form_table(bank: Bank, item_names: Sequence[str]) -> pd.DataFrame:
    """Each raw score on a form, with its measure and error. Field-test items count in none."""
    on_trial = {item.name for item in bank.items if item.status == "field test"}
    scored = [name for name in item_names if name not in on_trial]
    return raw_score_table(bank, scored)[["raw_score", "measure", "se"]]
