"""The report of a factorial study."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from ogive.adaptive.design import RULE_NAMES
from ogive.core.columns.adaptive import BY_NUMBER, BY_SKILL, CONDITIONS
from ogive.core.columns.declaring import Column, ResultTable
from ogive.core.errors import counted
from ogive.core.progress import announce
from ogive.irt.models.table import MODELS
from ogive.present.adaptive import charts
from ogive.present.adaptive.report import estimation_sentence
from ogive.present.page import Figure, Part, Report, Section, Table, run_section
from ogive.studies.adaptive.factorial import StudyResults
from ogive.studies.adaptive.sloped_banks import CATEGORIES, GAPS, GUESSES, LOG_SLOPE_SD
from ogive.version import __version__


def study_report(result: StudyResults) -> str:
    announce("Drawing the report")
    summary, conditions = result.summary, result.conditions
    factors = [Column(name, label=name.replace("_", " ").capitalize()) for name in result.factors]
    shown = conditions.astype(dict.fromkeys(result.factors, "str"))
    outcomes = [column for column in CONDITIONS.shown() if column.name not in result.factors]
    caption = f"Means over the replications. {_intervals(result)}"
    sections = [
        Section(
            "Accuracy",
            [
                Figure(charts.study_results(result), caption),
                Table(shown, factors + outcomes, CONDITIONS.file),
            ],
        )
    ]
    if result.has_skills:
        rates = CONDITIONS["skill_{n}"].expanded({"n": range(len(conditions.columns))})
        rates.append(replace(CONDITIONS["pattern_recovery"], label="Pattern", format=".3f"))
        sections += [
            Section("Recovery of each skill", [Table(shown, factors + rates, CONDITIONS.file)]),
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
        [*sections, run_section(result), Section("Methods", [" ".join(_methods(result))])],
    ).html()


def _counts(frame: pd.DataFrame, declared: ResultTable) -> Table:
    return Table(frame, declared.shown(n=range(len(frame.columns))), declared.file)


def _descriptions(result: StudyResults) -> list[Part]:
    parts: list[Part] = [
        "The items that need, and the examinees who have, each skill, on average over the "
        "replications.",
        _counts(result.by_skill, BY_SKILL),
        "The same, by the number of skills.",
        _counts(result.by_number, BY_NUMBER),
    ]
    if populations := result.summary["populations"]:
        columns = [
            Column("population", label="Population"),
            Column("skills", label="Skills"),
            Column("slope", label="Slope"),
            Column("correlation", label="Mean correlation"),
        ]
        parts.append(Table(pd.DataFrame(populations), columns, "summary.json"))
    return parts


def _intervals(result: StudyResults) -> str:
    if result.plan.bank.file:
        return "The 95% intervals allow for the sampling of examinees, on these very banks."
    if result.plan.replications == 1:
        return "One replication cannot show how banks differ, so there are no intervals."
    return (
        "The 95% intervals allow for the sampling of banks and examinees, by Student's t with "
        f"{counted(result.plan.replications - 1, 'degree')} of freedom."
    )


def _sloped_banks(models: Sequence[str], sizes: list[int], slopes: list[float]) -> Iterator[str]:
    yield (
        f"Each replication generated a bank of {' or '.join(map(str, sizes))} items under the "
        f"{' or the '.join(MODELS[name].title for name in models)}. The examinees' measures and "
        "the items' locations were standard normal. The slopes were lognormal, with a median of "
        f"{' or '.join(f'{slope:g}' for slope in slopes)} and a log SD of {LOG_SLOPE_SD:g}."
    )
    if any(MODELS[name].has("guess") for name in models):
        yield f"Guessing parameters were uniform from {GUESSES[0]:g} to {GUESSES[1]:g}."
    if not all(MODELS[name].for_more_categories for name in models):
        yield (
            f"Items that were not right or wrong had {CATEGORIES} categories, with gaps between "
            f"their steps that were uniform from {GAPS[0]:g} to {GAPS[1]:g}."
        )


def _banks(result: StudyResults) -> Iterator[str]:
    plan, banks = result.plan, result.plan.bank
    for name, population in result.summary["bank_populations"].items():
        yield f"For the bank {PurePath(name).name}, the examinees' distribution was {population}."
    if banks.model:
        yield from _sloped_banks(banks.model, banks.items, banks.slope)
    if banks.skills is None:
        return
    densities = " or ".join(f"{density:g}" for density in banks.density)
    needs = {"simple": "one skill", "complex": f"each skill with probability {densities}"}
    yield (
        f"Each replication generated a DINA bank of {' or '.join(map(str, banks.items))} items on "
        f"{' or '.join(map(str, banks.skills))} skills, in which an item needed "
        f"{' or '.join(needs[structure] for structure in banks.structure)}."
    )
    for name in banks.quality:
        guess, slip = plan.qualities[name].guess, plan.qualities[name].slip
        yield (
            f"At {name} quality, guess was uniform from {guess[0]:g} to {guess[1]:g}, and slip "
            f"from {slip[0]:g} to {slip[1]:g}."
        )
    for described in result.summary["populations"]:
        rates = ", ".join(f"{rate:g}" for rate in described["mastery"])
        yield (
            f"In the population {described['population']}, the mastery rates were {rates}, and "
            f"the skills' mean correlation was {abs(described['correlation']):.2f}."
        )


def _methods(result: StudyResults) -> Iterator[str]:
    plan = result.plan
    yield (
        f"Adaptive tests were simulated with Ogive {__version__} under "
        f"{counted(result.summary['conditions'], 'condition')}, each in "
        f"{counted(plan.replications, 'replication')} of {counted(plan.examinees, 'examinee')} "
        f"(seed {plan.seed})."
    )
    yield from _banks(result)
    yield f"Items were selected by {' or by '.join(RULE_NAMES[rule] for rule in plan.test.rule)}."
    tests = result.summary["tests"]
    if len(tests) > 1:
        tests = [f"({test})" for test in tests]
    yield f"A test had {' or '.join(tests)}."
    priors = {
        "population": "the examinees' true distribution",
        "uniform": "uniform",
        "estimated": (
            f"the population that DINA estimated from {counted(plan.sample.persons, 'person')} "
            "in a separate sample"
        ),
    }
    yield f"The prior was {' or '.join(priors[name] for name in plan.test.prior)}."
    yield "The tests used the true item parameters."
    yield estimation_sentence(result.has_skills)
    yield _intervals(result)
