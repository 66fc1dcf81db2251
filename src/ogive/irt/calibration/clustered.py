"""Withholding the errors that take persons as drawn one by one, where a file shows otherwise."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.core.advice import Fix, Note, option
from ogive.data.survey_design import ShownDesign
from ogive.irt.calibration.estimates import Estimates


def design_note(fields: Iterable[str], plausible_values: int | None) -> Note | None:
    """If these person fields show a design: why errors are withheld, and where to get them."""
    if not (evidence := ShownDesign.of(fields).evidence):
        return None
    fixes = [] if plausible_values else [Fix(plausible_values=5)]
    first = f"add {fixes[0]}, and then " if fixes else ""
    return Note(
        f"The sample has a design ({evidence}), so the model's errors of means, variances and "
        f"coefficients would be too small, and are left out. For the design's errors, {first}run "
        f"`ogive summarise` on persons.csv; it takes {option('by')} and {option('regress')}. The "
        "items' errors do not allow for the clusters.",
        *fixes,
    )


def without_errors(table: pd.DataFrame) -> pd.DataFrame:
    """A table of populations or coefficients, with its errors and their tests left blank."""
    errors = [name for name in table.columns if name in {"se", "z", "p"} or name.endswith("_se")]
    return table.assign(**dict.fromkeys(errors, np.nan))


def without_naive_errors(found: Estimates, fields: Iterable[str], draws: int | None) -> Estimates:
    """The calibration as it may be reported, given its person fields and its plausible values."""
    if not found.problem.plan.estimation.assumes_population:
        return found
    if (note := design_note(fields, draws)) is None:
        return found
    regression = found.solution.regression
    return replace(
        found,
        populations=without_errors(found.populations),
        solution=replace(found.solution, regression=regression and regression.without_errors()),
    ).with_notes([note])
