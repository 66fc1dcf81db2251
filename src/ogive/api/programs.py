"""`ogive.run`: Winsteps control files and ConQuest command files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar

from ogive.api.calibration import Calibration
from ogive.api.conquest import Session
from ogive.data.generated import Generated
from ogive.errors import listing
from ogive.formats.companions import LARGEST, Companions
from ogive.formats.conquest.commands import parse_commands
from ogive.formats.files import FilePath, numbered_lines, read_text
from ogive.formats.winsteps.control import parse_control
from ogive.formats.winsteps.job import make_job
from ogive.formats.winsteps.output import write_outputs
from ogive.progress import announce
from ogive.rasch import calibrating
from ogive.rasch.optimise import Stopping

_WINSTEPS = re.compile(r"^\s*(&INST|&END|(NI|ITEM1)\s*=)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Calibration):
    """A calibration, with `files`: the text of each output file in the other program's layout."""

    command: ClassVar[str] = "run"

    files: Mapping[str, str]

    def texts(self) -> Mapping[str, str]:
        return self.files


@dataclass(frozen=True, eq=False, repr=False)
class GeneratingRun(Generated):
    """That of a command file which only generates data."""

    command: ClassVar[str] = "run"

    files: Mapping[str, str]

    def texts(self) -> Mapping[str, str]:
        return self.files


def run(control: FilePath, *, encoding: str | None = None) -> Run | GeneratingRun:
    """Run a Winsteps control file or a ConQuest command file. Only `ogive.save` writes files.

    Args:
        control: The file. Those that it names are looked for beside it.
        encoding: Of all these files, if it is not UTF-8, UTF-16 or Windows-1252.
    """
    files = Companions(Path(control), encoding)
    text = read_text(files.control, encoding, LARGEST)
    announce("Estimating")
    result: Calibration | Generated
    if files.control.suffix.lower() != ".cqc" and _WINSTEPS.search(
        text[:1_000_000].replace("\r", "\n").replace("\n\n", "\n;\n")
    ):
        program, (result, notes, ignored) = "Winsteps", _winsteps(text, files)
    else:
        session = Session(files)
        program, result, notes, ignored = (
            "ConQuest",
            session.run(parse_commands(text, files)),
            session.notes,
            session.ignored,
        )
    if ignored:
        notes.append(f"Ignored, as they do not change the estimates: {listing(ignored, 30)}.")
    result.summary.update(
        source=str(files.control),
        program=program,
        ignored=ignored,
        inputs=files.read,
        notes=result.notes + notes,
    )
    parts: dict[str, Any] = {field.name: getattr(result, field.name) for field in fields(result)}
    return (Run if isinstance(result, Calibration) else GeneratingRun)(**parts, files=files.written)


def _winsteps(text: str, files: Companions) -> tuple[Calibration, list[str], list[str]]:
    job = make_job(parse_control(numbered_lines(text), files))
    settings = job.settings
    if job.prox_passes:
        if settings.bias_correction or settings.person_anchors:
            raise job.control.error("MJMLE", "-1 cannot be combined with STBIAS= or PAFILE=.")
        start = calibrating.calibrate(
            job.data, replace(settings, history=True, stopping=Stopping(0))
        )
        settings = replace(
            settings,
            method="iterative-prox",
            stopping=Stopping(min(len(start.solution.history), job.prox_passes)),
        )
    result = calibrating.calibrate(job.data, settings)
    write_outputs(job, result)
    return Calibration.of(result, job.dif, None), job.notes, job.control.ignored
