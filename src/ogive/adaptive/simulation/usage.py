"""How simulated tests used the bank: their lengths, exposure, overlap and blueprint."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ogive.adaptive.blueprint import COVER, LENGTH, Blueprint
from ogive.adaptive.engine import STOP_REASONS
from ogive.adaptive.simulation.accuracy import mean_with_error
from ogive.adaptive.simulation.batch import Record
from ogive.core.errors import counted
from ogive.numerics.arrays import Flags, Floats, Ints, one_of_each, ratio, starts_of
from ogive.numerics.random_numbers import sitting_seeds

SEPARATOR = "|"
_PIECE_VALUES = 1 << 21
# An odd multiplier, which makes a sum of keys depend on their order.
_ORDER = np.uint64(0x9E3779B97F4A7C15)


def _counts(record: Record) -> Ints:
    size = len(record.engine.bank.names) + 1
    return np.asarray(sum(np.bincount(given + 1, minlength=size)[1:] for given in record.items))


def _sums(record: Record, blueprint: Blueprint) -> Iterator[tuple[Floats, Flags]]:
    """For a piece of the tests at a time: each constraint's sum, and which tests hold enemies."""
    width = len(blueprint.constraints)
    if len(blueprint.pairs):
        width += len(blueprint.usable)
    size = max(_PIECE_VALUES // width, 1)
    for first in range(0, len(record.lengths), size):
        items = record.items[:, first : first + size]
        yield blueprint.used(items), blueprint.has_enemies(items)


def figures(record: Record) -> dict[str, Any]:
    counts, n, breaches = _counts(record), len(record.lengths), 0
    if record.engine.required and (solver := record.engine.solver):
        blueprint = solver.blueprint
        asked_for = ~np.isin(blueprint.families, (COVER, LENGTH))
        breaches = sum(
            int((blueprint.breaches(used)[:, asked_for].any(axis=1) | clash).sum())
            for used, clash in _sums(record, blueprint)
        )
    return {
        **mean_with_error("mean_length", record.lengths),
        "max_exposure": float(counts.max() / n),
        "items_used": int(np.count_nonzero(counts)),
        # The share of their items that two examinees have in common, on average.
        "overlap": float(ratio(float(counts @ (counts - 1.0)), float(counts.sum()) * (n - 1))),
        "blueprint_breaches": breaches,
        "exposure_conflicts": len(record.overexposures),
    }


def exposure(record: Record) -> pd.DataFrame:
    bank, counts = record.engine.bank, _counts(record)
    table = pd.DataFrame(
        {"item": bank.names, "count": counts, "exposure": counts / len(record.lengths)}
    )
    if record.engine.design.max_exposure:
        table["over_cap"] = np.bincount(np.array(record.overexposures, int), minlength=len(counts))
    return table.assign(**record.engine.trait.simulation.item_columns(record))


def lengths(record: Record) -> pd.DataFrame:
    counts = np.bincount(record.lengths * len(STOP_REASONS) + record.reasons)
    length, reason = np.divmod(np.flatnonzero(counts), len(STOP_REASONS))
    table = pd.DataFrame(
        {
            "length": length,
            "stop_reason": np.array(STOP_REASONS)[reason],
            "examinees": counts[counts > 0],
        }
    )
    return table.assign(share=table["examinees"] / len(record.lengths))


def constraints(record: Record, blueprint: Blueprint) -> pd.DataFrame:
    parts = [
        (
            used.min(axis=0),
            used.max(axis=0),
            used.sum(axis=0),
            blueprint.breaches(used).sum(axis=0),
            clash.sum(),
        )
        for used, clash in _sums(record, blueprint)
    ]
    lowest, highest, total, breaches, clashes = map(np.array, zip(*parts, strict=True))
    table = pd.DataFrame(
        {
            "constraint": [c.name for c in blueprint.constraints],
            "min": [c.least or np.nan for c in blueprint.constraints],
            "max": [c.most if c.most < np.inf else np.nan for c in blueprint.constraints],
            "lowest": lowest.min(axis=0),
            "mean": total.sum(axis=0) / len(record.lengths),
            "highest": highest.max(axis=0),
            "breaches": breaches.sum(axis=0),
        }
    )
    table = table.iloc[:-1]  # the last constraint is the length
    if not len(blueprint.pairs):
        return table
    enemies = {
        "constraint": [f"enemies ({counted(len(blueprint.pairs), 'pair')})"],
        "breaches": clashes.sum(),
    }
    return pd.concat([table, pd.DataFrame(enemies)])


def _transcripts(record: Record) -> dict[str, Any]:
    """Each examinee's items and scores as text, written once for all who had the same test."""
    states, keys = record.engine.states, np.zeros(len(record.lengths), np.uint64)
    for items, scores in zip(record.items, record.scores, strict=True):
        keys = keys * _ORDER + states.answer_keys[scores, items] * (items >= 0)
    numbers, distinct = pd.factorize(keys)
    example = one_of_each(numbers, len(distinct))
    items, scores = record.items[:, example].T, record.scores[:, example].T
    given, starts = items >= 0, pa.array(starts_of(record.lengths[example]))
    codes, spelled = pd.factorize(states.codes_of(items[given], scores[given]))

    def joined(words: Any, chosen: Ints) -> Any:
        each = pa.LargeListArray.from_arrays(
            starts, pa.array(words, pa.large_string()).take(chosen)
        )
        texts = pc.binary_join(each, pa.scalar(SEPARATOR, pa.large_string()))
        return pd.array(texts.take(numbers), "str")

    return {
        "items": joined(states.names, items[given]),
        "scores": joined(spelled.astype(str).tolist(), codes),
    }


def examinees(record: Record) -> pd.DataFrame:
    engine, people = record.engine, record.examinees
    columns = {"person": people.persons, **engine.trait.simulation.truth_columns(record)}
    columns |= engine.states.columns(record.outcomes, record.ending)
    columns["length"] = record.lengths
    columns["stop_reason"] = pd.Categorical.from_codes(
        record.reasons - 1, pd.Index(STOP_REASONS[1:])
    )
    columns |= _transcripts(record)
    if engine.design.is_random or engine.field_test:
        columns["sitting_seed"] = sitting_seeds(people.seed, np.arange(len(people))).astype(
            np.int64
        )
    return pd.DataFrame(columns, index=pd.RangeIndex(len(people)), copy=False)
