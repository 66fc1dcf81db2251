"""Where many sittings stand, worked out together."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ogive.adaptive.live import AdaptiveTest
from ogive.adaptive.paths import NO_ANSWER

# Each item with its score, in the codes of the calibration data, or None if it has none.
type Answers = Sequence[tuple[str, int | None]]
# It bounds the memory, of which a bank of 15 skills takes a quarter of a megabyte for each row.
_ROWS_AT_ONCE = 128


def standings(test: AdaptiveTest, sittings: Sequence[Answers]) -> list[dict[str, Any]]:
    """Each one's `Sitting.standing`, under the design's prior."""
    if test.on_trial:
        sittings = [[one for one in answers if one[0] not in test.on_trial] for answers in sittings]
    by_length = defaultdict(list)
    for row, answers in enumerate(sittings):
        by_length[len(answers)].append(row)
    found: dict[int, dict[str, Any]] = {}
    for rows in by_length.values():
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            found.update(zip(some, _of_one_length(test, [sittings[n] for n in some]), strict=True))
    return [found[row] for row in range(len(sittings))]


def _of_one_length(test: AdaptiveTest, sittings: Sequence[Answers]) -> list[dict[str, Any]]:
    states, count = test.engine.states, len(sittings)

    @cache
    def coded(name: str, code: int | None) -> tuple[int, int]:
        item = test.positions[name]
        return item, NO_ANSWER if code is None else states.score_of(item, code)

    paths = test.engine.start(np.zeros(count, np.uint64))
    for answers in zip(*sittings, strict=True):
        items, scores = np.array([coded(*answer) for answer in answers]).T
        paths = paths.extended(states, slice(None), items, scores)
    outcome = states.outcome(paths.posterior, paths.items, paths.scores)
    columns = states.columns([outcome], np.arange(count))
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
