"""A bank on a scale as tables: a plain one, and those that mirt and catR take. D is 1 in all."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from ogive.core.errors import listing
from ogive.io.banks.item_content import property_columns
from ogive.irt.bank import Bank, BankItem, Units
from ogive.irt.calibration.item_tables import coding_columns
from ogive.irt.models.table import MODELS


def exported_tables(bank: Bank) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Each table that can hold the bank, by name; and notes on what they leave out."""
    items = [item for item in bank.items if item.counts_in_scores]
    tables, notes = {"items": plain_table(bank)}, _losses(bank)
    if gaps := [item.name for item in items if _has_gap(item)]:
        notes.append(
            f"There are no tables for mirt and catR, since {listing(gaps)} has an unused category "
            "between two others."
        )
        return tables, notes
    tables["mirt"] = _mirt_table(bank, items)
    ratings = {MODELS[item.model].is_graded for item in items if len(item.steps) > 1}
    if len(ratings) + any(item.guess for item in items) > 1:
        notes.append("There is no table for catR, which takes one model for all of a bank's items.")
    else:
        tables["catr"] = _catr_table(items, ratings)
        model = "NULL" if not ratings else '"GRM"' if True in ratings else '"GPCM"'
        notes.append(f"catR needs model = {model} and D = 1, and scores that count from 0.")
    return tables, notes


def _has_gap(item: BankItem) -> bool:
    return item.categories[-1] - item.categories[0] != len(item.steps)


def _losses(bank: Bank) -> list[str]:
    notes = []
    if extreme := [item.name for item in bank.items if item.extrapolated]:
        notes.append(f"The tables leave out {listing(extreme)}, which everyone answered alike.")
    if on_trial := [item.name for item in bank.items if item.status == "field test"]:
        notes.append(f"The tables for mirt and catR leave out the field test: {listing(on_trial)}.")
    if retired := [item.name for item in bank.items if item.status == "retired"]:
        notes.append(f"The tables for mirt and catR do not mark as retired {listing(retired)}.")
    if bank.units != Units():
        notes.append(
            f"The tables are in logits. The bank reports {bank.units.mean:g} + "
            f"{bank.units.unit:g} * logit."
        )
    if bank.rules.reversed:
        notes.append(
            f"Other programs need the responses to {listing(bank.rules.reversed)} reversed first."
        )
    kept = {
        "the groups' populations": bank.groups,
        "the regression": bank.regression,
        "the allowance for a small calibration": bank.scale_error,
        "the missing codes": bank.rules.coding.missing,
        "the scores of words": bank.rules.coding.scales,
        "the rules for blanks": bank.rules.blanks,
        "the repairs": bank.rules.repairs.codes,
        "the lineage": bank.lineage,
        "the reporting scale": bank.reporting,
        "the items' drift": any(len(item.uses) > 1 for item in bank.items),
    }
    if lost := [what for what, value in kept.items() if value]:
        notes.append(f"Only bank.json keeps {listing(lost)}.")
    return notes


def _with_context(bank: Bank, frame: pd.DataFrame) -> pd.DataFrame:
    """The table with the population and coding that let Ogive read it back."""
    columns = coding_columns(
        frame["item"].tolist(), Units(), bank.rules.reversed, bank.rules.repairs
    )
    if bank.population:
        columns["population_mean"] = float(bank.population.mean)
        columns["population_variance"] = float(bank.population.variance)
    return frame.assign(**columns)


def plain_table(bank: Bank) -> pd.DataFrame:
    """A row for each step, which Ogive reads back as a bank."""
    items = [item for item in bank.items if not item.extrapolated]
    rows = []
    for item in items:
        steps = dict(zip(item.categories[1:], item.steps, strict=True))
        shapes = {"slope": item.slope, "guess": item.guess, "model": item.model}
        for code in range(item.categories[0] + 1, item.categories[-1] + 1):
            row = {"item": item.name, "step": code, "difficulty": steps.get(code, np.nan)}
            rows.append(row if bank.is_rasch else row | shapes | {"scaling_constant": 1})
    frame = pd.DataFrame(rows)
    if frame["difficulty"].isna().any() or any(item.status != "active" for item in items):
        statuses = frame["item"].map({item.name: item.status for item in items})
        frame["status"] = np.where(frame["difficulty"].isna(), "not estimable", statuses)
    by_name = {item.name: item for item in items}
    return _with_context(bank, frame).assign(
        **property_columns([by_name[name] for name in frame["item"]])
    )


def _mirt_table(bank: Bank, items: Sequence[BankItem]) -> pd.DataFrame:
    frame = pd.DataFrame([{"item": item.name, **_mirt_row(item)} for item in items])
    frame["lowest_code"] = [item.categories[0] for item in items]
    return _with_context(bank, frame)


def _mirt_row(item: BankItem) -> dict[str, Any]:
    """Under the names of mirt's `coef`, where a logit is a1 * theta + d."""
    slope, intercepts = item.slope, [-item.slope * step for step in item.steps]
    if len(intercepts) == 1:
        itemtype = "3PL" if item.guess else "2PL"
        return {"itemtype": itemtype, "a1": slope, "d": intercepts[0], "g": item.guess, "u": 1.0}
    if MODELS[item.model].is_graded:
        return {"itemtype": "graded", "a1": slope, **_numbered("d", intercepts, 1)}
    sums = list(accumulate(intercepts, initial=0.0))
    scores = _numbered("ak", range(len(sums)), 0)
    return {"itemtype": "gpcm", "a1": slope, **scores, **_numbered("d", sums, 0)}


def _catr_table(items: Sequence[BankItem], ratings: set[bool]) -> pd.DataFrame:
    """catR takes columns by their place. ratings: whether those items are graded, if any."""
    rows: list[dict[str, Any]] = []
    for item in items:
        if ratings:
            steps = _numbered("betaj" if True in ratings else "deltaj", item.steps, 1)
            rows.append({"item": item.name, "alphaj": item.slope, **steps})
        else:
            rows.append(
                {"item": item.name, "a": item.slope, "b": item.steps[0], "c": item.guess, "d": 1.0}
            )
    return pd.DataFrame(rows)


def _numbered(stem: str, values: Sequence[float], first: int) -> dict[str, float]:
    return {f"{stem}{number}": value for number, value in enumerate(values, first)}
