"""The report on assembled forms."""

from pathlib import PurePath

import pandas as pd

from ogive.assembly.forms import AssembledForms
from ogive.core.columns.assembly import BLUEPRINT, FORMS, TARGETS
from ogive.core.errors import counted
from ogive.core.progress import announce
from ogive.core.results import figure
from ogive.present.assembly.charts import form_differences, form_expected_scores, form_information
from ogive.present.page import Figure, Part, Report, Section, Table, run_section

_MOST_CONSTRAINTS = 40


def assembly_report(result: AssembledForms) -> str:
    announce("Drawing the report")
    summary = result.summary
    figures = {
        "Forms": str(summary["forms"]),
        "Items on each": f"{summary['length']:,}",
        "Gap to the bound": f"{summary['gap']:.2%}",
    }
    information = "Higher is more precise. The standard error in logits is 1 over its square root."
    scores: list[Part] = [
        Figure(form_expected_scores(result), "The raw score that a person at each measure expects.")
    ]
    if summary["forms"] > 1:
        figures["Largest difference, in points"] = figure(result.differences[0])
        caption = "Where a form lies above 0, it is easier than the others."
        scores.append(Figure(form_differences(result), caption))
    places = "At any cuts, at the population's mean, and 1 and 2 SDs to either side of it."
    targets = Table.of(result.targets, TARGETS)
    sections = [
        run_section(result),
        Section("Information", [Figure(form_information(result), information)]),
        Section("Expected scores", scores),
        Section("In figures", [places, targets]),
    ]
    if len(result.blueprint):
        columns = BLUEPRINT.shown(form=result.item_names)
        table = Table(_few_first(result), columns, BLUEPRINT.file, _MOST_CONSTRAINTS)
        sections.append(Section("Blueprint", [table]))
    sections.append(Section("Items", [Table.of(result.forms, FORMS)]))
    return Report(
        f"Forms from {PurePath(summary['source']).name}",
        f"{counted(summary['forms'], 'form')} of {counted(summary['length'], 'item')}",
        None,
        figures,
        sections,
        result.notes,
    ).html()


def _few_first(result: AssembledForms) -> pd.DataFrame:
    """The blueprint's counts, with a property that has hundreds of values after the others."""
    families = pd.Series(result.wanted.blueprint.families[:-1])
    is_long = families.map(families.value_counts()) > _MOST_CONSTRAINTS / 2
    return result.blueprint.loc[is_long.sort_values(kind="stable").index]
