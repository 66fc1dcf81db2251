"""What `ogive.run` returns for a command file with several dimensions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ogive.irt.calibration.records import ControlFile
from ogive.results.dimensions import DimensionCalibration


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DimensionRun(DimensionCalibration):
    """A calibration, with `files`: the text of each output file in ConQuest's layout.

    Attributes:
        inputs: The files that the command file named.
    """

    command: ClassVar[str] = "run"

    files: Mapping[str, str]
    control: ControlFile
    inputs: tuple[str, ...]

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        return super().summary | self.control.as_summary() | {"inputs": list(self.inputs)}

    def texts(self) -> Mapping[str, str]:
        return {**super().texts(), **self.files}
