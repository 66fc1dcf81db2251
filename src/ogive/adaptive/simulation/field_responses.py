"""All the answers of simulated tests with field-test slots, in the order that they were given."""

import numpy as np
import pandas as pd

from ogive.adaptive.paths import NO_ITEM
from ogive.adaptive.simulation.batch import Record
from ogive.numerics.arrays import Flags, Ints
from ogive.numerics.random_numbers import sitting_seeds

_PIECE_VALUES = 1 << 21


def responses(record: Record) -> pd.DataFrame:
    """A row for each answer. A new item has no values to answer by, and so has no score."""
    field_test = record.engine.field_test
    assert field_test is not None
    width = len(record.engine.item_names) + field_test.span
    size, everyone = max(_PIECE_VALUES // width, 1), np.arange(len(record.examinees))
    pieces = [_responses(record, everyone[first : first + size]) for first in everyone[::size]]
    return pd.concat(pieces, ignore_index=True)


def _field_test_items(record: Record, who: Ints) -> tuple[Ints, Ints]:
    """As `FieldTest.drawn`, but with the items' places in the engine's `item_names`."""
    engine, people = record.engine, record.examinees
    assert engine.field_test is not None
    pool: Ints = pd.Index(engine.item_names).get_indexer(pd.Index(engine.field_test.names))
    barred = people.barred(who)
    if barred is not None:
        barred = np.pad(barred, ((0, 0), (0, len(engine.item_names) - barred.shape[1])))[:, pool]
    drawn, after = engine.field_test.drawn(sitting_seeds(people.seed, who), barred)
    return np.where(drawn == NO_ITEM, NO_ITEM, pool[drawn]), after


def _responses(record: Record, who: Ints) -> pd.DataFrame:
    engine, people, longest = record.engine, record.examinees, len(record.items)
    on_trial, after = _field_test_items(record, who)
    every_item = np.hstack([record.items[:, who].T, on_trial])
    # A slot comes just before the scored item that has as many before it.
    turns = np.hstack([np.tile(np.arange(longest) + 0.5, (len(who), 1)), after])
    order: Ints = np.argsort(np.where(every_item == NO_ITEM, np.inf, turns), axis=1, kind="stable")
    rows, positions = np.nonzero(np.take_along_axis(every_item, order, axis=1) != NO_ITEM)
    columns: Ints = order[rows, positions]
    persons: Ints = who[rows]
    items: Ints = every_item[rows, columns]
    is_scored: Flags = columns < longest
    has_values: Flags = items < len(engine.bank.names)
    scores: Ints = np.zeros(len(items), np.intp)
    scores[is_scored] = record.scores[columns[is_scored], persons[is_scored]]
    if (drawn := has_values & ~is_scored).any():
        scores[drawn] = people.answers(engine.states, persons[drawn], items[drawn])
    scores[has_values] = engine.states.codes_of(items[has_values], scores[has_values])
    return pd.DataFrame(
        {
            "person": people.persons[persons],
            "position": positions + 1,
            "item": pd.Index(engine.item_names).take(items),
            "score": pd.arrays.IntegerArray(scores, ~has_values),
            "scored": is_scored,
        }
    )
