"""The table of persons, which `calibrate` and `score` share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.data.scoring.blanks import Scored
from ogive.irt.bank import Units
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.models.item_model import ItemModel
from ogive.irt.scoring.equations import Measures
from ogive.numerics.arrays import Flags, Floats, Ints, ratio, run_sums

_STATUSES = pd.CategoricalDtype(
    ["measured", "minimum score", "maximum score", "anchored", "no responses", "only extreme items"]
)


def measure_columns(
    measures: Mapping[str, Measures], estimator: str, units: Units
) -> dict[str, Floats]:
    """`measure` and `se` by the chosen estimator, then every estimator's own pair."""
    columns = {}
    for name, found in {"measure": measures[estimator], **measures}.items():
        columns[name] = units.measure(found.values)
        columns["se" if name == "measure" else f"{name}_se"] = units.error(found.errors)
    return columns


def held_mles(model: ItemModel, measures: Mapping[str, Measures]) -> Flags | None:
    """The groups whose MLE is a limit, where their status does not say so already."""
    if not model.has_free_slopes:
        return None
    mle = measures["mle"]
    return np.zeros(len(mle.values), bool) if mle.held is None else mle.held


def person_table(
    data: Responses,
    coded: ScoreMatrix,
    highest_codes: Ints,
    groups: ScoreGroups,
    columns: Mapping[str, Floats],
    fit: Mapping[str, Floats],
    *,
    ends: Ints,
    held: Flags | None = None,
    anchored: Flags | None = None,
) -> pd.DataFrame:
    """A row for each person, with their score, measures, fit and status.

    coded: in the user's codes, extreme items included. columns: by group. fit: by person.
    ends: each group's `extreme_ends`. held: the groups whose MLE is a limit, if that is shown.
    """
    by_group = np.select([ends < 0, ends > 0], [1, 2])
    if anchored is not None:
        by_group[anchored] = 3
    silent = coded.lengths == 0
    status = np.append(by_group, 5).astype(np.int8)[groups.of_person]
    status[silent] = 4
    measures = {name: groups.for_persons(values) for name, values in columns.items()}
    return pd.DataFrame(
        {
            "person": data.persons,
            "raw_score": pd.arrays.IntegerArray(coded.raw_scores.astype(np.int64), silent),
            "max_score": coded.item_totals(highest_codes).astype(np.int64),
            "responses": coded.lengths,
            "measure": measures.pop("measure"),
            "se": measures.pop("se"),
            **fit,
            "status": pd.Categorical.from_codes(status, dtype=_STATUSES),
            **measures,
            **({} if held is None else {"mle_held": np.append(held, False)[groups.of_person]}),
            **(
                {}
                if data.weights is None
                else {"frequency" if data.weights_are_counts else "weight": data.weights}
            ),
        },
        index=pd.RangeIndex(len(data)),
        copy=False,
    )


def with_judgment_columns(persons: pd.DataFrame, scored: Scored, items: Flags) -> pd.DataFrame:
    """Under Knowledge and Judgment Scoring: how much a person got right, and of what they tried."""
    if not scored.by_judgment:
        return persons
    matrix = scored.scoring.keep_items(items)
    right, omitted = (run_sums(matrix.scores == score, matrix.starts, float) for score in (2, 1))
    return persons.assign(
        share_right=ratio(right, matrix.lengths),
        share_right_attempted=ratio(right, matrix.lengths - omitted),
    )
