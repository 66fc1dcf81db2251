"""Where analyses keep their files, where they run, and their limits."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ogive.core.options.declaring import declarations, defaults
from ogive.core.options.server import AnalysisOptions
from ogive.server.storage.database import Database

MEGABYTE = 2**20
_VARIABLE = "OGIVE_ANALYSIS_SETTINGS"


def hand_to_workers(options: Mapping[str, Any]) -> None:
    """Leave those of `ogive.serve`'s options where each worker's `AnalysisSettings.of` looks."""
    chosen = {name: options[name] for name in declarations(AnalysisOptions) if name in options}
    os.environ[_VARIABLE] = json.dumps(chosen, default=os.fspath)


@dataclass(frozen=True, kw_only=True)
class AnalysisSettings:
    """`AnalysisOptions`, with the folder settled."""

    files: Path
    scheduler: str | None
    jobs: int
    job_minutes: float
    job_megabytes: int
    upload_megabytes: int
    quota_megabytes: int

    @classmethod
    def of(cls, database: Database) -> Self:
        options = defaults(AnalysisOptions) | json.loads(os.environ.get(_VARIABLE, "{}"))
        usual = f"{database.name}-files" if database.kind == "sqlite" else "ogive-files"
        files = options.pop("files") or os.environ.get("OGIVE_FILES") or usual
        return cls(files=Path(files).absolute(), **options)
