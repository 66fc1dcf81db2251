"""What a result records of the other program's file that asked for it."""

from dataclasses import fields, replace
from typing import Any

from ogive.core.errors import listing
from ogive.core.results import Result
from ogive.data.generated import Generated
from ogive.dimensions.estimates import DimensionEstimates
from ogive.io.companions import Companions
from ogive.irt.bank import Units
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.calibration.records import ControlFile
from ogive.raters.fitting import FacetFit
from ogive.results.dimension_run import DimensionRun
from ogive.results.rater_run import RaterRun


def _on_ignored(control: ControlFile) -> list[str]:
    if not control.ignored:
        return []
    return [f"Ignored, as they do not change the estimates: {listing(control.ignored, 30)}."]


def _all_notes(result: Result, control: ControlFile, notes: list[str]) -> list[str]:
    return [*result.notes, *notes, *_on_ignored(control)]


def as_rater_run(
    fit: FacetFit, units: Units, estimator: str, control: ControlFile, files: Companions
) -> RaterRun:
    """The fit as a result, with the files that the run read and wrote."""
    return RaterRun(
        fit=fit,
        units=units,
        estimator=estimator,
        files=files.written,
        control=control,
        inputs=tuple(dict.fromkeys(files.read)),
        remarks=tuple(_on_ignored(control)),
    )


def as_run(
    result: Estimates, control: ControlFile, files: Companions, notes: list[str]
) -> Estimates:
    """The result, with the control file as its source and these notes on how it was read."""
    return replace(
        result,
        data_used=replace(result.data_used, source=str(files.control)),
        estimation=replace(result.estimation, notes=_all_notes(result, control, notes)),
        control=control,
        inputs=tuple(dict.fromkeys(files.read)),
    )


def as_dimension_run(
    result: DimensionEstimates, control: ControlFile, files: Companions, notes: list[str]
) -> DimensionRun:
    """The same for several dimensions, with the files that the run wrote."""
    parts: dict[str, Any] = {f.name: getattr(result, f.name) for f in fields(DimensionEstimates)}
    parts |= {
        "data_used": replace(result.data_used, source=str(files.control)),
        "estimation": replace(result.estimation, notes=_all_notes(result, control, notes)),
    }
    inputs = tuple(dict.fromkeys(files.read))
    return DimensionRun(**parts, files=files.written, control=control, inputs=inputs)


def as_generating_run(
    result: Generated, control: ControlFile, files: Companions, notes: list[str]
) -> Generated:
    """The simulated data, with the same facts in their summary."""
    facts = {
        "source": str(files.control),
        **control.as_summary(),
        "inputs": list(dict.fromkeys(files.read)),
        "notes": _all_notes(result, control, notes),
    }
    return replace(result, summary=result.summary | facts)
