"""Reading back the folder that a calibration wrote."""

import json
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from ogive.core.errors import InputError
from ogive.io.files import read_bytes
from ogive.io.output.folders import SUMMARY

_TEXTS = dict.fromkeys(("item", "other", "scale", "field", "flag"), "str")


def read_saved_run(
    folder: Path, names: Iterable[str]
) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """Its summary, and those of these tables that it wrote."""
    if not (folder / SUMMARY).is_file():
        raise InputError(f"{folder} has no {SUMMARY}. Give a folder that `ogive calibrate` wrote.")
    path = folder / SUMMARY
    try:
        summary, tables = json.loads(read_bytes(path)), {}
        files = set(summary["files"])
        for name in names:
            if (path := folder / f"{name}.csv").name in files:
                tables[name] = pd.read_csv(
                    BytesIO(read_bytes(path)), dtype=_TEXTS, keep_default_na=False, na_values=[""]
                )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not as Ogive wrote it. Calibrate again.") from error
    return summary, tables
