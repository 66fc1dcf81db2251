"""The report of change on a scale."""

from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd

from ogive.core.columns.change import EFFECT_SIZES, UNMATCHED
from ogive.core.results import Result, figure
from ogive.data.responses import Responses
from ogive.numerics.arrays import Ints
from ogive.present.change.charts import directions
from ogive.present.charts.chart import Chart
from ogive.present.page import Figure, Report, Section, Table
from ogive.present.skills.report_classroom import (
    Card,
    Cards,
    Cell,
    Roll,
    Row,
    VerdictTable,
    roll_of,
)
from ogive.version import __version__


def scale_change_report(
    result: Result, scatter: Chart, paired: Responses, group: str | None
) -> str:
    tables, summary = result.tables(), result.summary
    before, after = (PurePath(source).name for source in summary["inputs"])
    effects = tables["effect_sizes"]
    figures = {
        "At both sittings": f"{summary['persons']:,}",
        "Left out": f"{summary['unmatched']:,}",
        "Rose": f"{summary['rose']:,}",
        "Fell": f"{summary['fell']:,}",
        "Effect size": figure(effects["estimate"].iloc[0]),
    }
    caption = (
        "A dot on the line did not move, and a larger dot is more persons. Even if nobody "
        "changed, up to about 1 in 20 would be in colour."
    )
    words = (
        "The effect size is the true mean change over the true SD before, both free of "
        "measurement error. The observed figures use the persons' estimates as they stand, whose "
        "errors widen an SD. Intervals are of 95%."
    )
    who, each = _persons(tables["persons"], roll_of(paired, group, 1))
    sections = [
        who,
        Section("The group", [Figure(scatter, caption), words, Table.of(effects, EFFECT_SIZES)]),
        each,
    ]
    left_out = Section("Left out", [Table.of(tables["unmatched"], UNMATCHED, most=200)])
    methods = (
        f"Persons were measured at both sittings on the same item parameters in Ogive "
        f"{__version__}, by Warm's weighted likelihood. A person's change was called reliable if a "
        "score test rejected equal measures at the two-sided 5% level. The effect size is the "
        "difference of the latent means over the latent SD at the first sitting, estimated by "
        "marginal maximum likelihood for normal distributions, with a sandwich standard error that "
        "allows for the pairing, and corrected for small-sample bias. "
        "The item parameters were taken as known."
    )
    return Report(
        "What changed",
        f"From {before} to {after}",
        None,
        figures,
        [*([left_out] if summary["unmatched"] else []), Section("Methods", [methods])],
        result.notes,
        opening=sections,
    ).html()


def _persons(persons: pd.DataFrame, roll: Roll) -> Iterator[Section]:
    before, after, gains, errors = persons[["before", "after", "change", "se"]].to_numpy().T
    words = directions(persons).to_numpy()

    def cards(rows: Ints) -> list[Card]:
        lists = {word: rows[words[rows] == word] for word in ("fell", "unclear", "rose")}
        error = pd.Series(gains[rows]).std() / np.sqrt(len(rows))
        card = Card(
            title="The measure",
            headline=f"The mean went from {figure(before[rows].mean())} to "
            f"{figure(after[rows].mean())}. The standard error of that change is {figure(error)}.",
            counts={word: len(learners) for word, learners in lists.items()},
            lists={"Rose": lists["rose"], "Fell": lists["fell"]},
        )
        return [card]

    def row(learner: int) -> Row:
        grounds = (
            f"From {figure(before[learner])} to {figure(after[learner])}. The standard error of "
            f"the change is {figure(errors[learner])}."
        )
        return Row(
            cells=[Cell(word=str(words[learner]), chance=f"{gains[learner]:+.2f}", grounds=grounds)]
        )

    yield Section("Who rose, and who fell", [Cards(roll, cards)])
    legend = (
        "A change counts if it is one that about 1 in 20 reach without changing. "
        "Unclear means that the tests cannot tell, and not that nothing changed."
    )
    table = VerdictTable(
        roll=roll,
        skills=["Change"],
        row_of=row,
        sought=("fell", "rose"),
        legend=legend,
        subject="Measure",
    )
    yield Section("Each person", [table])
