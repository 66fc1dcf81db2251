"""The report on the reliability of several dimensions."""

from pathlib import PurePath

from ogive.core.columns.reliability import DIMENSIONS
from ogive.core.errors import counted
from ogive.core.results import figure
from ogive.present.page import Report, Section, Table, run_section
from ogive.studies.reliability.borrowing import ADMINISTERED, Borrowing

_READING = (
    "Alone, a measure rests on its dimension's own items. Jointly, it also draws on the other "
    "dimensions, as far as they correlate. Equivalent items is how long the scale would have to be "
    "to do as well alone, with more items like its own."
)
_CAUTION = (
    "What is borrowed is what the dimensions share. Joint measures are pulled towards each other, "
    "so they understate a person's strengths and weaknesses, and a measure on one dimension "
    "depends on the answers on the others. Where a decision must rest on one scale's items, take "
    "that dimension alone."
)


def borrowing_report(result: Borrowing) -> str:
    summary, table = result.summary, result.dimensions
    persons = counted(summary["simulated_persons"], "simulated person")
    sections = []
    for test, rows in table.groupby("test", sort=False):
        if test == ADMINISTERED:
            title, text = "As administered", "These persons' responses, under the bank's priors."
        else:
            title, text = "With every item", f"{persons} from the bank's whole population."
        sections.append(Section(title, [text, Table.of(rows, DIMENSIONS)]))
    target = f"The target is a reliability of {summary['target']:g}, alone."
    sections += [Section("Reading these figures", [f"{_READING} {target}", _CAUTION])]
    figures = {
        row["dimension"]: f"{figure(row['alone'])} to {figure(row['joint'])}"
        for row in result.leading.to_dict("records")
    }
    return Report(
        f"Reliability of {PurePath(summary['source']).name}",
        "What the dimensions gain by borrowing from each other",
        None,
        {},
        [*sections, run_section(result)],
        result.notes,
        [("Reliability, from alone to jointly", figures)],
    ).html()
