"""Putting persons on a bank's reporting scale."""

import numpy as np
import pandas as pd

from ogive.banks.reporting.measures import Banded, by_test_curve, counted_scores, uses_test_curve
from ogive.core.errors import counted
from ogive.core.results import PersonResult, figure
from ogive.data.notes import CountNote
from ogive.data.responses import Responses
from ogive.irt.bank import Bank
from ogive.irt.reporting_scale import ReportingScale
from ogive.irt.scoring.measuring import Scores


class ScaledScores(Scores):
    """The result of `ogive.score` on a bank that has a reporting scale."""

    def overview(self) -> list[tuple[str, str]]:
        return [*super().overview(), *scale_overview(self.persons)]

    def preview(self) -> pd.DataFrame:
        shown = ["person", "raw_score", "max_score", "scale_score", "scale_low", "scale_high"]
        return self.persons.filter([*shown, "level"])


def scale_overview(persons: pd.DataFrame) -> list[tuple[str, str]]:
    mean, sem = (figure(persons[n].astype(float).mean(), 1) for n in ("scale_score", "scale_sem"))
    lines = [("Scale scores", f"mean {mean}, mean standard error {sem}")]
    if "level" in persons:
        counts = persons["level"].value_counts(sort=False)
        total = max(counts.sum(), 1)
        shares = (f"{name} {count:,} ({count / total:.1%})" for name, count in counts.items())
        lines.append(("Levels", ", ".join(shares)))
    return lines


def scale_columns(scale: ReportingScale, measures: Banded) -> pd.DataFrame:
    """The scale score, its error and band, and the level if the scale has any."""
    scores = scale.scores(measures.values)
    table = pd.DataFrame(
        {
            "scale_score": scores,
            "scale_sem": scale.slope * measures.errors,
            "scale_low": scale.scores(measures.low),
            "scale_high": scale.scores(measures.high),
        }
    )
    if not scale.decimals:
        table = table.astype(dict.fromkeys(("scale_score", "scale_low", "scale_high"), "Int64"))
    if scale.levels:
        names = pd.Index([level.name for level in scale.levels])
        table["level"] = pd.Categorical.from_codes(scale.level_numbers(scores), names, ordered=True)
    return table


def with_scale_scores(persons: pd.DataFrame, bank: Bank, data: Responses | None) -> pd.DataFrame:
    """A table of persons with `scale_columns` after `se`; as it was if the bank has no scale.

    Args:
        persons: In the bank's units. Its `wle` is taken, or its `measure` if it has none.
        bank: The one that they were measured on.
        data: Their responses as read, which scoring sloped items by raw score needs. None for an
            adaptive test, which is always scored by its pattern.
    """
    if bank.reporting is None:
        return persons
    if data is not None and uses_test_curve(bank):
        measures = by_test_curve(bank.model, counted_scores(data, bank))
    else:
        names = ["wle", "wle_se"] if "wle_se" in persons else ["measure", "se"]
        values, errors = persons[names].to_numpy(float).T
        measures = Banded.symmetric(bank.units.logit(values), errors / abs(bank.units.unit))
    added = scale_columns(bank.reporting, measures).set_axis(persons.index)
    clashing = [name for name in persons.columns if name.casefold() in added]
    persons = persons.rename(columns={name: f"{name} (field)" for name in clashing})
    place = list(persons.columns).index("se") + 1
    return pd.concat([persons.iloc[:, :place], added, persons.iloc[:, place:]], axis=1)


def scaled(scores: PersonResult, bank: Bank, data: Responses) -> ScaledScores:
    """What `ogive.score` gave for these data, on the bank's reporting scale."""
    persons, notes = with_scale_scores(scores.persons, bank, data), scores.notes
    if uses_test_curve(bank):
        notes.append("Scale scores follow from the raw score, as in the form's table.")
    elif scores.summary["estimator"] != "wle":
        notes.append("Scale scores follow from the WLE, which no prior moves.")
    lengths = persons["responses"].to_numpy()
    if short := int(np.count_nonzero((lengths > 0) & (lengths < lengths.max()))):
        notes.append(
            CountNote(
                f"{counted(short, 'person')} had fewer than {lengths.max()} responses. A scale "
                "score rests on the items that have one, so if a blank means wrong, score it 0."
            )
        )
    return ScaledScores(persons, scores.summary | {"notes": notes})
