"""What a job is told to do, and the folder through which it and the server keep in touch.

The folder holds `lease`, which the server touches for as long as it wants the work; `progress`;
and `work`, where the job has its uploads and writes its results, as the command would.
"""

import time
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ogive.server.analyses.records import Outcome, Stop

LEASE, PROGRESS, WORK = "lease", "progress", "work"
# A job ends itself after this long without a sign of the server.
LEASE_SECONDS = 15


class Order(BaseModel):
    """One attempt at a run. `inputs` are the names of its uploads."""

    folder: Path
    verb: str
    options: dict[str, Any]
    inputs: list[str]
    minutes: float
    megabytes: int

    def is_wanted(self) -> bool:
        try:
            # Opening it, unlike asking about it, gets past a network drive's cache.
            (self.folder / LEASE).open().close()
            return time.time() - (self.folder / LEASE).stat().st_mtime < LEASE_SECONDS
        except OSError:
            return False


def failure(message: str) -> Outcome:
    return Outcome(status="failed", stop=Stop(message=message))
