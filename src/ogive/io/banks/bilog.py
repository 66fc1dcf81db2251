"""BILOG-MG's .PAR files, which do not say whether D is 1 or 1.7.

Below the titles stand the numbers of subtests and items, and each subtest's length. An item's line
has its name and subtest, then its intercept, slope, threshold, loading, guess and drift, each
with its error.
"""

import re

from ogive.data.table import Table
from ogive.io.banks.parameter_lines import ParameterFile, Row

_COUNTS = re.compile(r"[ \d]{3}\d[ \d]{3}\d")
_ITEM = re.compile(r"(.{8})(.{8})((?:[ \d-]{4}\.\d{5}|\*{10}){12}).*")
_HEAD_LINES = 12
# Relative. The three values are each rounded to five decimals.
_ROUNDING = 1e-3


def bilog_table(file: ParameterFile) -> Table | None:
    """One subtest's items, if this is such a file."""
    head = [line for _, line in file.lines[:_HEAD_LINES]]
    first = next((n for n, line in enumerate(head) if _ITEM.fullmatch(line)), None)
    counts = next(filter(_COUNTS.fullmatch, head[:first]), None)
    if first is None or counts is None:
        return None
    subtests: dict[str, dict[int, Row]] = {}
    for number, line in file.lines[first:]:
        if not (match := _ITEM.fullmatch(line)):
            raise file.error(number, "is not an item in the layout of BILOG-MG.")
        intercept, slope, threshold, _, guess, drift = file.fixed_numbers(number, match[3])[::2]
        if drift:
            raise file.error(number, "has a drift, so its item differs between groups.")
        if abs(intercept + slope * threshold) > _ROUNDING * (1 + abs(intercept)):
            raise file.error(number, "has an intercept that its slope and threshold do not give.")
        # Rounding a flat item's slope shifts its whole curve, unless the intercept is kept.
        difficulty = -intercept / slope if slope else threshold
        row: Row = {"item": match[1].strip(), "slope": slope, "b": difficulty, "guess": guess}
        subtests.setdefault(match[2].strip(), {})[number] = row
    if len(subtests) == 1:
        file.check_count(len(file.lines) - first, int(counts[4:]))
    return file.table(subtests[file.chosen(list(subtests), "subtests")])
