"""The report of change between two sittings."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePath

import numpy as np
import pandas as pd

from ogive.core.columns.change import SKILLS, UNMATCHED
from ogive.core.results import Result
from ogive.data.responses import Responses
from ogive.numerics.arrays import Ints
from ogive.present.page import Report, Section, Table
from ogive.present.skills.report_classroom import (
    Card,
    Cards,
    Cell,
    Roll,
    Row,
    VerdictTable,
    roll_of,
)
from ogive.skills.scoring.change import CHANGE_VERDICTS, SHOWN_ORDER

_GROUNDS = {
    "gained": "Did not have it before, and has it now.",
    "kept": "Had it before, and still has it.",
    "lost": "Had it before, but does not show it now.",
    "lacking": "Did not have it before, and does not yet.",
    "not tested": "One of the sittings did not test it.",
}


def change_report(
    result: Result, paired: Responses, group: str | None, findings: pd.DataFrame | None
) -> str:
    tables, summary = result.tables(), result.summary
    roll = roll_of(paired, group, len(summary.get("skills", [None])))
    before, after = (PurePath(source).name for source in summary["inputs"])
    sections = list(
        _skill_sections(tables["persons"], tables["skills"], roll, summary["certainty"])
    )
    left_out = Section("Left out", [Table.of(tables["unmatched"], UNMATCHED, most=200)])
    figures = {
        "At both sittings": f"{summary['persons']:,}",
        "Left out": f"{summary['unmatched']:,}",
    }
    return Report(
        "What changed",
        f"From {before} to {after}",
        findings,
        figures,
        [left_out] if summary["unmatched"] else [],
        result.notes,
        opening=sections,
    ).html()


def _skill_sections(
    persons: pd.DataFrame, skills: pd.DataFrame, roll: Roll, certainty: float
) -> Iterator[Section]:
    names = skills["skill"].tolist()
    verdicts = {s: persons[f"verdict_{s}"].to_numpy("str") for s in names}
    chances = {
        s: persons[[f"p_{outcome}_{s}" for outcome in SHOWN_ORDER]].to_numpy() for s in names
    }

    def card(rows: Ints, skill: str) -> Card:
        by_verdict = {word: rows[verdicts[skill][rows] == word] for word in CHANGE_VERDICTS}
        if len(by_verdict["not tested"]) == len(rows):
            return Card(title=skill, headline="Nobody was tested on it twice.", counts={}, lists={})
        gained, kept, lost, _ = np.nanmean(chances[skill][rows], axis=0)
        labels = {"lacking": "Still lacking", "lost": "Lost", "gained": "Gained"}
        bar = ("lacking", "lost", "undecided", "gained", "kept")
        return Card(
            title=skill,
            headline=f"About {kept + lost:.0%} had it before, and {kept + gained:.0%} have it now.",
            counts={word: len(by_verdict[word]) for word in bar},
            lists={label: by_verdict[word] for word, label in labels.items()}
            | {"Undecided": by_verdict["undecided"]},
        )

    def cards(rows: Ints) -> list[Card]:
        return sorted(
            map(partial(card, rows), names),
            key=lambda card: -card.counts.get("lacking", 0) - card.counts.get("lost", 0),
        )

    def cell(learner: int, skill: str) -> Cell:
        word, outcome_chances = str(verdicts[skill][learner]), chances[skill][learner]
        if word == "undecided":
            now = np.clip(outcome_chances[0] + outcome_chances[1], 0.01, 0.99)
            grounds = f"Whether it changed is unclear. The chance of having it now is {now:.0%}."
            return Cell(word=word, grounds=grounds)
        chance = "" if word == "not tested" else f"{min(outcome_chances.max(), 0.99):.0%}"
        return Cell(word=word, chance=chance, grounds=_GROUNDS[word])

    yield Section("Skill by skill", [Cards(roll, cards)], ["skills"])
    table = VerdictTable(
        roll=roll,
        skills=names,
        row_of=lambda learner: Row(cells=[cell(learner, skill) for skill in names]),
        sought=("lacking", "lost", "gained", "undecided"),
        legend="A percentage is the chance that the verdict is right. A verdict needs "
        f"{certainty:.0%}, and the learner's own answers must point the same way.",
    )
    yield Section("Each learner", [table])
    caption = (
        "These shares allow for slips and lucky guesses, and count the undecided by their chances, "
        "so they differ from the counts of verdicts. A share under twice its standard error (SE) "
        "may well be nil."
    )
    yield Section("All together", [caption, Table.of(skills, SKILLS)])
