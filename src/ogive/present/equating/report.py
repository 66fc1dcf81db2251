"""The report of an equating, for a technical committee."""

from pathlib import PurePath

import pandas as pd

from ogive.banks.equating import screening
from ogive.banks.equating.equated import Equated
from ogive.banks.equating.linking import Linking
from ogive.banks.equating.methods import METHODS
from ogive.banks.equating.tables import REMOVED
from ogive.banks.equating.transformation import persons_of
from ogive.core.columns.equating import CONSTANTS, CONVERSION, IMPACT, LINK, REMOVALS
from ogive.core.errors import counted
from ogive.core.progress import announce
from ogive.core.results import figure
from ogive.present.equating import charts
from ogive.present.page import Figure, Part, Report, Section, Table, run_section


def equating_report(result: Equated, findings: pd.DataFrame) -> str:
    announce("Drawing the report")
    linking, link = result.linking, result.linking.transformation
    # Banks are mostly all called bank.json, so their folders tell them apart.
    new, old = (_short(PurePath(source)) for source in result.summary["inputs"])
    figures = {
        "Anchors kept": f"{len(linking.screening.kept):,} of {len(linking.anchors):,}",
        "Slope": figure(link.slope, 3),
        "Intercept": figure(link.intercept, 3),
        "Linking error": figure(linking.error, 3),
    }
    sections = [_anchors(result), _constants(result), _forms(result), *_impact(result)]
    return Report(
        f"Equating {new} to {old}",
        METHODS[linking.plan.method].title,
        findings,
        figures,
        [*sections, run_section(result)],
        result.notes,
    ).html()


def _short(path: PurePath) -> str:
    return "/".join(path.parts[-2:]) if path.name == "bank.json" else path.name


def _rule(linking: Linking) -> str:
    limits = linking.plan.limits
    usual, strict = limits.z or screening.PUBLISHED_Z, limits.z or screening.STRICT_Z
    return {
        "drift": f"An anchor is removed if its displacement is {limits.displacement:g} logits or "
        f"more from the median, and beyond chance: over {screening.LEAST_STANDARD_ERRORS} standard "
        f"errors with a robust z over {usual:g}, or without a standard error, a z over {strict:g}. "
        f"With a guess, its share right must also move by {screening.LEAST_CHANGE_WITH_GUESS}. An "
        f"anchor is also removed if its slope changes by a factor of {screening.LARGE_SLOPE_RATIO}"
        f", with a z over {strict:g}. The worst goes first, and the link is then made again.",
        "robust-z": f"An anchor is removed if the robust z of its difficulty or its log slope is "
        f"beyond {usual:g}, the worst first.",
        "none": "The anchors were not screened.",
    }[linking.plan.rule]


def _anchors(result: Equated) -> Section:
    link = result.link
    caption = "An item that has not changed is near the line."
    parts: list[Part] = [_rule(result.linking), Figure(charts.anchor_difficulties(result), caption)]
    if "old_slope" in link:
        parts.append(Figure(charts.anchor_slopes(result), caption))
    if len(result.linking.screening.stages) > 1:
        parts += ["What each removal did:", Table.of(result.removals, REMOVALS)]
    parts += [
        "Displacement is how far an item's curve has moved where the new persons are. "
        "Difficulty z is Huynh and Meyer's, of old less new, so it has the opposite sign.",
        Table.of(link, LINK, marked=link["role"] == REMOVED),
    ]
    return Section("The anchors", parts, ["anchors"])


def _constants(result: Equated) -> Section:
    linking, constants = result.linking, result.constants
    method, unit = METHODS[linking.plan.method], "testlet" if linking.by_testlet else "anchor"
    words = (
        f"An old logit is the slope times a new one, plus the intercept. {method.title} matches "
        f"{method.matches}. The errors come from leaving out each {unit} in turn. At the new "
        f"persons' mean the linking error is {linking.error:.3f} logits, and the 95% interval "
        f"reaches {linking.replicates.margin_at(linking.centre):.3f} either side."
    )
    caption = "After a good link, the two curves coincide."
    parts: list[Part] = [words, Table.of(constants, CONSTANTS)]
    return Section(
        "The link", [*parts, Figure(charts.anchor_curves(result), caption)], ["constants"]
    )


def _forms(result: Equated) -> Section:
    plan = result.linking.plan
    parts: list[Part] = [
        f"The new form has {counted(len(plan.new_form), 'item')}, and the old one "
        f"{len(plan.old_form):,}. Each keeps its own values of the common items.",
        Figure(charts.form_curves(result), "At equal length, the higher curve is the easier form."),
        Figure(
            charts.linked_information(result), "The higher curve measures more precisely there."
        ),
    ]
    if (conversion := result.conversion) is not None:
        caption = (
            "True scores are expected at the same measure. Observed scores have the same "
            "percentile rank among the new persons."
        )
        parts += [
            Figure(charts.score_equivalents(result), caption),
            Table.of(conversion, CONVERSION),
        ]
    return Section("The forms", parts)


def _impact(result: Equated) -> list[Section]:
    linking, parts = result.linking, list[Part]()
    if persons_of(linking.new) or persons_of(linking.old):
        caption = "The shares are of true measures, in each bank's normal population."
        parts.append(Figure(charts.equating_impact(result), caption))
    if (impact := result.impact) is not None:
        parts += [
            "The raw cut is the score expected on the new form at the cut. Each range is a 95% "
            "interval from the linking error alone.",
            Table.of(impact, IMPACT),
        ]
    return [Section("Impact", parts)] if parts else []
