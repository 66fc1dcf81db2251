"""What `ogive.repeat` returns."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ogive.core.errors import counted
from ogive.core.results import Result
from ogive.io.output.agreement import Agreement


@dataclass(frozen=True, repr=False, kw_only=True)
class Repetition:
    """A recorded run that was done again, and how its results compare.

    Attributes:
        out: The folder that has the new results.
        inputs: How many were checked against their hashes.
        notes: What was not as in the first run, such as a version.
    """

    verb: str
    out: Path
    inputs: int
    agreements: tuple[Agreement, ...]
    notes: tuple[str, ...]

    @property
    def files(self) -> pd.DataFrame:
        """Each result's file, verdict and detail."""
        return pd.DataFrame(self.agreements, columns=list(Agreement._fields))

    @property
    def agrees(self) -> bool:
        """Whether no result differs, and none of the originals was altered."""
        return not any(found.verdict in ("differs", "altered") for found in self.agreements)

    def __str__(self) -> str:
        lines = [
            ("Repeated", f"{self.verb}, into {self.out}"),
            ("Inputs", f"{counted(self.inputs, 'input')} as recorded"),
            *(("Note", note) for note in self.notes),
        ]
        for verdict in ("agrees", "not compared", "differs", "altered"):
            named = [
                f"{found.file} ({found.detail})" if found.detail else found.file
                for found in self.agreements
                if found.verdict == verdict
            ]
            if named:
                lines.append((verdict.capitalize(), ", ".join(named)))
        lines.append(("Verdict", f"The results {'agree' if self.agrees else 'do not agree'}."))
        return Result.format_lines(lines)

    __repr__ = __str__
