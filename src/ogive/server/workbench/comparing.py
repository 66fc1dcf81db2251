"""The runs of a data set side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from ogive.server.analyses.records import Run
from ogive.server.analyses.verbs import FILE
from ogive.server.workbench.labels import label, value_words
from ogive.server.workbench.wording import reworded


@dataclass(frozen=True)
class Row:
    """One option or one line of the results, with each run's words for it."""

    heading: str
    cells: list[str]

    @property
    def differs(self) -> bool:
        return len(set(self.cells)) > 1


def result_lines(run: Run) -> list[tuple[str, str]]:
    """What the command prints, in the forms' words and without the file's name."""
    named = f"{run.options[FILE]}: "
    return [(heading, reworded(words.removeprefix(named))) for heading, words in run.lines]


def option_rows(runs: Sequence[Run]) -> list[Row]:
    """The options in which the runs differ."""
    rows = (
        Row(label(name), [value_words(name, run.options.get(name, "")) for run in runs])
        for name in dict.fromkeys(name for run in runs for name in run.options)
    )
    return [row for row in rows if row.differs]


def result_rows(runs: Sequence[Run]) -> list[Row]:
    lines = [result_lines(run) for run in runs]
    return [
        Row(heading, [" ".join(words for h, words in of_run if h == heading) for of_run in lines])
        for heading in dict.fromkeys(heading for of_run in lines for heading, _ in of_run)
    ]
