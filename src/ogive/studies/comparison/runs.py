"""Successive calibrations of one questionnaire, a row for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from ogive.core.errors import counted, listing
from ogive.data.repairs import Repairs
from ogive.irt.bank import Bank

TABLES = (
    *("item_trait", "conditional_fit", "overall_fit", "s_x2", "categories", "local_dependence"),
    *("dif", "dimensionality", "t_tests", "variance_explained", "targeting"),
)
_MOST_NAMED = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class RunFacts:
    """What a calibration saves: its summary, its bank, and those of `TABLES` that have rows."""

    summary: Mapping[str, Any]
    bank: Bank
    tables: Mapping[str, pd.DataFrame]

    @property
    def columns(self) -> list[str]:
        """Those of the data that were taken as items, before any repair."""
        repairs = self.bank.rules.repairs
        used = (column for name in self.summary["item_names"] for column in repairs.sources(name))
        return list(dict.fromkeys([*used, *repairs.dropped]))


def run_row(run: RunFacts, earlier: RunFacts | None) -> dict[str, Any]:
    summary = run.summary
    action = "; ".join(_first(run) if earlier is None else _changes(earlier, run))
    if earlier is not None and not action:
        is_same = run.bank.fingerprint == earlier.bank.fingerprint
        action = "the same estimates" if is_same else "other responses or options"
    return {
        "action": action[0].upper() + action[1:],
        "persons": summary["persons"],
        "items": summary["items"],
        **_fit(run.tables),
        **_structure(run.tables),
        "reliability": summary["reliability"]["WLE"],
        "alpha": summary["reliability"]["alpha"],
        "person_mean": summary["population_mean"],
        "person_sd": summary["population_variance"] ** 0.5,
    }


def _first(run: RunFacts) -> Iterator[str]:
    yield f"first run: {run.summary['model'].upper()} by {run.summary['method'].upper()}"
    if names := run.summary["reversed_items"]:
        yield f"reversed {listing(names, _MOST_NAMED)}"
    yield from run.bank.rules.repairs.describe()


def _changes(earlier: RunFacts, run: RunFacts) -> Iterator[str]:
    old, new = earlier.summary, run.summary
    if (source := PurePath(new["source"]).name) != PurePath(old["source"]).name:
        yield f"data from {source}"
    if more := new["persons"] - old["persons"]:
        yield f"{counted(abs(more), 'person')} {'more' if more > 0 else 'fewer'}"
    for setting in ("model", "method"):
        if new[setting] != old[setting]:
            yield f"{setting} {new[setting].upper()} in place of {old[setting].upper()}"
    lists = {
        "left out": (earlier.columns, run.columns),
        "added": (run.columns, earlier.columns),
        "reversed": (new["reversed_items"], old["reversed_items"]),
        "no longer reversed": (old["reversed_items"], new["reversed_items"]),
    }
    for verb, (these, without) in lists.items():
        if names := [name for name in these if name not in without]:
            yield f"{verb} {listing(names, _MOST_NAMED)}"
    before, after = earlier.bank.rules.repairs, run.bank.rules.repairs
    yield from _only_in(after, before).describe()
    yield from (f"no longer {line}" for line in _only_in(before, after).describe())
    # Splitting an item gives its groups their own populations, which goes without saying.
    fields = {split.field for split in (*before.splits.values(), *after.splits.values())}
    old_field, field = earlier.bank.group_field, run.bank.group_field
    if field != old_field and not {field, old_field} <= {None, *fields}:
        yield f"a population for each {field}" if field else "one population"
    if new["anchored_items"] != old["anchored_items"]:
        yield counted(new["anchored_items"], "anchored item")


def _only_in(these: Repairs, others: Repairs) -> Repairs:
    merges = {
        name: tuple(code for code in codes if code not in others.collapsed.get(name, ()))
        for name, codes in these.collapsed.items()
        if name not in others.dropped
    }
    return Repairs(
        dropped=tuple(name for name in these.dropped if name not in others.dropped),
        collapsed={name: codes for name, codes in merges.items() if codes},
        testlets={n: parts for n, parts in these.testlets.items() if n not in others.testlets},
        splits={n: split for n, split in these.splits.items() if others.splits.get(n) != split},
    )


def _fit(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    if "item_trait" in tables:
        overall, items = tables["item_trait"].iloc[0], tables["conditional_fit"]
        row = {"statistic": "item-trait", "chi_square": overall["chi_square"]}
        flagged = items[items["flag"].isin(["underfit", "overfit"])]
        erratic = flagged[flagged["z"] > 0]
        misfit = (erratic if len(erratic) else flagged).set_index("item")["z"].abs()
        count = float(len(flagged))
    elif "overall_fit" in tables:
        overall, items = tables["overall_fit"].iloc[0], tables["s_x2"]
        row = {"statistic": overall["statistic"], "chi_square": overall["value"]}
        misfit = items[items["flagged"]].set_index("item")["effect"]
        count = len(misfit) if items["s_x2"].notna().any() else np.nan
    else:
        return {}
    return row | {
        "df": overall["df"],
        "p": overall["p"],
        "misfitting_items": count,
        "worst_item": misfit.idxmax() if len(misfit) else None,
    }


def _structure(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    if (table := tables.get("categories")) is not None:
        row["disordered"] = table["scale"][table["disordered_threshold"]].nunique()
    if (table := tables.get("local_dependence")) is not None:
        row |= {"dependent_pairs": table["flagged"].sum(), "largest_q3": table["excess"].max()}
    if (table := tables.get("dif")) is not None:
        uniform = table["class"].isin(["B", "C"]) & ~table["artificial"].eq(True)
        differs = uniform | table["nonuniform_class"].isin(["B", "C"])
        row["dif_items"] = table["item"][differs].nunique()
    if (table := tables.get("dimensionality")) is not None:
        row["contrast"], row["contrast_critical"] = table[["eigenvalue", "critical"]].iloc[0]
    if (table := tables.get("t_tests")) is not None:
        row["t_tests"] = table["share"].iloc[0]
        row |= {f"t_tests_{n}": table[n].iloc[0] for n in ("low", "high", "expected", "critical")}
    if (table := tables.get("variance_explained")) is not None:
        row["variance_explained"] = table["share"].iloc[0]
    shares = tables["targeting"].set_index("statistic")["value"]
    return row | {"floor": shares["share_at_floor"], "ceiling": shares["share_at_ceiling"]}
