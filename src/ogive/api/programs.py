"""`ogive.run`: the control files of Winsteps, ConQuest and Facets."""

import re
from dataclasses import fields
from pathlib import Path
from typing import Any, Unpack

from ogive.core.options.functions import with_options
from ogive.core.options.reading import RunOptions
from ogive.core.options.values import FilePath
from ogive.core.progress import announce
from ogive.data.generated import Generated
from ogive.io.companions import LARGEST, Companions
from ogive.io.conquest.commands import parse_commands
from ogive.io.facets.syntax import parse_specification
from ogive.io.files import numbered_lines, read_text
from ogive.io.winsteps.syntax import parse_control
from ogive.programs.conquest import Session
from ogive.programs.facets import run_specification
from ogive.programs.winsteps import run_control
from ogive.results.calibration import Calibration
from ogive.results.dimension_run import DimensionRun
from ogive.results.rater_run import RaterRun
from ogive.results.run import GeneratingRun, Run

_WINSTEPS = re.compile(r"^\s*(&INST|&END|(NI|ITEM1|SPFILE)\s*=)", re.IGNORECASE | re.MULTILINE)
_FACETS = re.compile(r"(?im)^[ \t]*(fa[cets]*[ \t]*[=,][ \t]*\d|models?[ \t]*=\s*[?#])")


@with_options
def run(
    control: FilePath, **options: Unpack[RunOptions]
) -> Run | RaterRun | DimensionRun | GeneratingRun:
    """Run a file written for Winsteps, ConQuest or Facets. Only `ogive.save` writes files.

    Args:
        control: The file. Those that it names are looked for beside it.
    """
    files = Companions(Path(control), options["encoding"])
    text = read_text(files.control, options["encoding"], LARGEST)
    announce("Estimating")
    result: Calibration | RaterRun | DimensionRun | Generated
    if _is_for(_WINSTEPS, files.control, text):
        result = run_control(parse_control(numbered_lines(text), files))
    elif _is_for(_FACETS, files.control, text):
        result = run_specification(parse_specification(numbered_lines(text), files))
    else:
        result = Session(files).run(parse_commands(text, files))
    if isinstance(result, RaterRun | DimensionRun):
        return result
    parts: dict[str, Any] = {field.name: getattr(result, field.name) for field in fields(result)}
    if isinstance(result, Calibration):
        return Run(**parts, files=files.written)
    return GeneratingRun(**parts, files=files.written)


def _is_for(program: re.Pattern[str], control: Path, text: str) -> bool:
    # The pattern would go through a run of blank lines again from each of them.
    opening = text[:1_000_000].replace("\r", "\n").replace("\n\n", "\n;\n")
    return control.suffix.lower() != ".cqc" and program.search(opening) is not None
