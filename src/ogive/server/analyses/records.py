"""Data sets and runs, as the pages and the API see them."""

from typing import Any, Literal

from pydantic import BaseModel, computed_field

from ogive.server.analyses.verbs import VERBS

DATA_SET = "data"
type Status = Literal["queued", "running", "finished", "stopped", "failed", "cancelled"]
UNDER_WAY = ("queued", "running")


class DataSet(BaseModel):
    """An uploaded file, with the others that its runs need.

    Attributes:
        file: The name of the first upload, which a run works on unless it names another.
        files: The size of each upload in bytes, by name.
    """

    id: str
    owner: str
    title: str
    file: str
    created: str
    files: dict[str, int]


class Progress(BaseModel):
    """What a run is doing, and how much of that is done."""

    doing: str
    done: int = 0
    total: int | None = None


class Stop(BaseModel):
    """Why a run cannot go on. Each of `fixes` holds options that settle it, the likeliest first."""

    message: str
    fixes: list[dict[str, Any]] = []


class Finding(BaseModel):
    """A row of findings.csv, with the options that its advice suggests."""

    level: str
    topic: str
    title: str
    evidence: str
    advice: str
    items: str
    fixes: list[dict[str, Any]]


class Outcome(BaseModel):
    """What came of a run.

    Attributes:
        files: The names of the results.
        lines: The labelled lines that the command prints.
        stop: Of a run that stopped or failed. `inspect` finishes, with any that a run would meet.
        stops: Of `inspect`: the message of everything that would stop a run, in order.
        next_options: Of `inspect`: those given, with the first fix of each of `stops`.
    """

    status: Status
    files: list[str] = []
    lines: list[tuple[str, str]] = []
    findings: list[Finding] = []
    stop: Stop | None = None
    stops: list[str] = []
    next_options: dict[str, Any] = {}


class Run(Outcome):
    """One call of a verb on a data set.

    Attributes:
        number: Its place among the data set's runs, from 1.
        options: With `file`. One that takes a file holds the name of an upload.
        mends: The id of the run that it follows on.
    """

    id: str
    data_set: str
    number: int
    verb: str
    options: dict[str, Any]
    mends: str | None
    created: str
    ended: str | None
    progress: Progress | None = None

    @property
    def is_under_way(self) -> bool:
        return self.status in UNDER_WAY

    @computed_field  # type: ignore[prop-decorator]
    @property
    def command(self) -> str:
        """The command that repeats it, in a folder with the uploads."""
        return VERBS[self.verb].command(self.options)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def python(self) -> str:
        """The same in Python."""
        return VERBS[self.verb].python(self.options)
