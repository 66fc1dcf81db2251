"""What `ogive.run` returns for a many-facet model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ogive.irt.calibration.records import ControlFile
from ogive.results.raters import RaterCalibration


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RaterRun(RaterCalibration):
    """A many-facet calibration, with `files`: the text of each output file of the other program.

    Attributes:
        inputs: The files that the control file named.
        remarks: Notes on how it was followed.
    """

    command: ClassVar[str] = "run"

    files: Mapping[str, str]
    control: ControlFile
    inputs: tuple[str, ...]
    remarks: tuple[str, ...]

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        summary = super().summary
        notes = [*summary["notes"], *self.remarks]
        return summary | self.control.as_summary() | {"inputs": list(self.inputs), "notes": notes}

    def texts(self) -> Mapping[str, str]:
        return {**super().texts(), **self.files}
