"""The report of a factorial study."""

from pathlib import PurePath

import pandas as pd

from ogive import charts
from ogive.progress import announce
from ogive.report.page import Figure, Part, Report, Section, Table, run_section
from ogive.report.simulation import RESULT_COLUMNS
from ogive.studies.adaptive.factorial import StudyResults


def study_report(result: StudyResults) -> str:
    announce("Drawing the report")
    summary, conditions = result.summary, result.conditions
    factors = {name: name.replace("_", " ").capitalize() for name in result.factors}
    shown = conditions.astype(dict.fromkeys(factors, "str"))
    columns = factors | {name: own for name, own in RESULT_COLUMNS.items() if name in conditions}
    caption = "Means over the replications, with 95% intervals."
    sections = [
        Section(
            "Accuracy",
            [
                Figure(charts.study_results(result), caption),
                Table(shown, columns, "conditions.csv"),
            ],
        )
    ]
    if result.has_skills:
        rates = _numbered(conditions, "skill_", ".3f") | {"pattern_recovery": "Pattern|.3f"}
        sections += [
            Section("Recovery of each skill", [Table(shown, factors | rates, "conditions.csv")]),
            Section("Banks and examinees", _descriptions(result)),
        ]
    return Report(
        summary["title"] or f"Study {PurePath(summary['source']).name}",
        "A simulation: every examinee and response is generated",
        None,
        {
            name.capitalize(): f"{summary[name]:,}"
            for name in ("conditions", "replications", "examinees")
        },
        [*sections, run_section(result)],
    ).html()


def _numbered(table: pd.DataFrame, prefix: str, form: str) -> dict[str, str]:
    return {
        name: f"{name.removeprefix(prefix)}|{form}"
        for name in table.columns
        if name.startswith(prefix)
    }


def _descriptions(result: StudyResults) -> list[Part]:
    first = {"count_of": "Count of", "of": "In"}
    parts: list[Part] = [
        "The items that need, and the examinees who have, each skill, on average over the "
        "replications.",
        Table(result.by_skill, first | _numbered(result.by_skill, "skill_", ".0f"), "by_skill.csv"),
        "The same, by the number of skills.",
        Table(
            result.by_number, first | _numbered(result.by_number, "with_", ".0f"), "by_number.csv"
        ),
    ]
    if populations := result.summary["populations"]:
        columns = {
            "population": "Population",
            "skills": "Skills",
            "slope": "Slope",
            "correlation": "Mean correlation",
        }
        parts.append(Table(pd.DataFrame(populations), columns, "summary.json"))
    return parts
