"""Findings on a calibration."""

from dataclasses import replace

import pandas as pd

from ogive.irt.checks.review import Review
from ogive.irt.checks.slope_faults import shortfall
from ogive.present.advice import worded
from ogive.present.calibration.findings_categories import categories
from ogive.present.calibration.findings_cautions import idle_items, persons, precision
from ogive.present.calibration.findings_dif import differences
from ogive.present.calibration.findings_keys import scoring_faults
from ogive.present.calibration.findings_misfit import drift, estimation, item_misfit
from ogive.present.calibration.findings_slopes import (
    hidden_pair,
    poor_fit,
    stray_curves,
    weak_slopes,
)
from ogive.present.calibration.findings_structure import Structure, structure
from ogive.present.findings import PROBLEM, Finding, as_table


def find(review: Review) -> pd.DataFrame:
    """The findings, problems first. What one finding accounts for is not reported again."""
    found = [*estimation(review), *scoring_faults(review)]
    if not review.result.converged:
        if not review.is_rasch and shortfall(review.result):
            found += weak_slopes(review)
        found += categories(review)  # rare ones may be the cause
    if not found:
        patterns = structure(review)
        found = [*drift(review), *_misfit(review, patterns)]
        found += differences(review, patterns.second_trait)
        found += [*idle_items(review), *precision(review), *categories(review)]
        # Several traits make persons look erratic.
        if not any(
            finding.topic == "dimensionality" and finding.level == PROBLEM for finding in found
        ):
            found += persons(review)
    return as_table(_for_the_command(review, found))


def _misfit(review: Review, patterns: Structure) -> list[Finding]:
    """The findings on the model's fit, with those on the patterns in its residuals."""
    if review.is_rasch:
        return [*item_misfit(review, patterns.explained), *patterns.findings]
    slopes = list(weak_slopes(review))
    # A second trait, or in a short test a pair, pulls the scale its way and bends every curve.
    topics = {finding.topic for finding in patterns.findings}
    if "local dependence" not in topics and (pair := list(hidden_pair(review))):
        return [*slopes, *pair]
    if patterns.second_trait:
        return [*slopes, *patterns.findings]
    named = {item for finding in (*slopes, *drift(review)) for item in finding.items}
    found = [*stray_curves(review, patterns.explained | named), *patterns.findings]
    if not any(finding.level == PROBLEM for finding in [*found, *drift(review)]):
        found += poor_fit(review)
    return [*slopes, *found]


def _for_the_command(review: Review, found: list[Finding]) -> list[Finding]:
    """The findings, for `ogive.run` without fixes: its settings are in the other program's file."""
    if not (control := review.result.control):
        return found
    more = (
        f" That option is `ogive calibrate`'s; here, make the change in the {control.program} file."
    )
    findings = []
    for finding in found:
        words = str(worded(finding.advice))
        names_an_option = "`" in words
        findings.append(replace(finding, advice=words + more if names_an_option else words))
    return findings
