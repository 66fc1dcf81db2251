"""A data set with its runs, as its pages need them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ogive.core.errors import InputError
from ogive.core.options.declaring import declarations
from ogive.core.options.reading import InspectOptions
from ogive.server.analyses.records import DataSet, Run
from ogive.server.analyses.service import Analyses
from ogive.server.analyses.verbs import FILE, VERBS, Verb
from ogive.server.workbench.labels import TASKS

INSPECT, BANK = "inspect", "bank.json"
# No upload has a slash in its name, so a form can offer both in one list.
OF_RUN = "run/"


@dataclass(frozen=True)
class History:
    """A data set and all its runs, the oldest first."""

    data: DataSet
    every_run: list[Run]

    @classmethod
    def of(cls, analyses: Analyses, data_set: str) -> Self:
        return cls(analyses.data_set(data_set), analyses.runs(data_set))

    @property
    def path(self) -> str:
        return f"/teacher/data/{self.data.id}"

    @cached_property
    def runs(self) -> list[Run]:
        """The analyses, as against the times that the file was read."""
        return [run for run in self.every_run if run.verb != INSPECT]

    @cached_property
    def reading(self) -> Run | None:
        """The latest `inspect`, whose options say how the file is read."""
        return next((run for run in reversed(self.every_run) if run.verb == INSPECT), None)

    def name(self, run: Run) -> str:
        """Such as "Run 2". The readings are not counted, nor ever deleted, so the name lasts."""
        readings = sum(r.verb == INSPECT and r.number < run.number for r in self.every_run)
        return f"Run {run.number - readings}"

    def title(self, run: Run) -> str:
        return f"{self.name(run)}: {TASKS[run.verb].title}"

    def find(self, run: str | None) -> Run | None:
        return next((found for found in self.runs if found.id == run), None)

    def mended(self, earlier: Run, fix: Mapping[str, Any]) -> Run | None:
        """The run that a fix's button has already made, so that a second press makes no other."""
        verb = VERBS[earlier.verb]
        with suppress(InputError):  # the fix names a result, which is no upload yet
            options = verb.options(verb.adding(earlier.options, fix), self.data.files)
            for run in self.runs:
                is_same = (run.mends, run.options) == (earlier.id, options)
                if is_same and run.status not in ("failed", "cancelled"):
                    return run
        return None

    @property
    def side_files(self) -> dict[str, str]:
        return {name: name for name in self.data.files if name != self.data.file}

    @property
    def banks(self) -> dict[str, str]:
        """The words for each bank of a run, the newest first."""
        return {
            f"{OF_RUN}{run.id}": f"{self.name(run)} of {self.data.title}"
            for run in reversed(self.runs)
            if BANK in run.files
        }

    def suggested(self, verb: Verb) -> dict[str, Any]:
        """What a verb's form starts with: the reading, and what stays true from run to run."""
        if verb.name == "simulate":
            return {FILE: next(iter(self.banks), self.data.file)}
        read = self.reading.options if self.reading else {}
        values = {name: read[name] for name in declarations(InspectOptions) if name in read}
        spare = [name for name in self.side_files if name not in read.values()]
        if verb.name == "diagnose" and len(spare) == 1 and not self.runs:
            values["q"] = spare[0]
        for run in self.runs:
            values |= {k: v for k, v in run.options.items() if k in ("q", "assignment")}
        return values
