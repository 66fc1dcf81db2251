"""Reading a study's TOML file."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ogive.errors import InputError
from ogive.formats.files import FilePath, read_text
from ogive.studies.adaptive.plan import StudyPlan

_LARGEST_STUDY = 2**20


def read_study(source: FilePath | Mapping[str, Any], replaced: Mapping[str, Any]) -> StudyPlan:
    called = os.fspath(source) if not isinstance(source, Mapping) else "the study"
    try:
        document = (
            source
            if isinstance(source, Mapping)
            else tomllib.loads(read_text(Path(source), largest=_LARGEST_STUDY))
        )
        return StudyPlan.model_validate({**document, **replaced})
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{called}: this is not valid TOML: {error}.") from None
    except ValidationError as error:
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        place = ".".join(part for part in first["loc"] if isinstance(part, str))
        cause = (
            "no such setting"
            if first["type"] == "extra_forbidden"
            else first["msg"].removeprefix("Value error, ")
        )
        raise InputError(f"{called}: {place}{': ' * bool(place)}{cause}.") from None
