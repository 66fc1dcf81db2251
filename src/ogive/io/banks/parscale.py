"""PARSCALE's .PAR files, which do not say whether D is 1 or 1.7.

A block has a line for each item, with its slope, location and guess and their errors. Then come
the block's category parameters, which are taken from a location, and then their errors.
"""

import re
from itertools import groupby

from ogive.data.table import Table
from ogive.io.banks.parameter_lines import ParameterFile, Row, side_by_side

# A test's name, and then its numbers of blocks and items, its model, and two codes of groups.
_TEST = re.compile(r".{8}" + r"([ \d]{4}\d)" * 5)
_ITEM = re.compile(r".{8}([ \d]{4}\d)(.{4})((?:[ \d-]{4}\.\d{5}|\*{10}){6})")
_GROUP = re.compile(r"GROUP +\d+")
_TITLE_LINES = 2
# The logistic models with a location for each item. Other codes than 3 leave the model to ask for.
_MODELS = {3: "grm", 7: ""}

type _Lines = list[tuple[int, str]]


def parscale_table(file: ParameterFile) -> Table | None:
    """The items, if this is such a file."""
    tests = [(n, match) for n, line in file.lines if (match := _TEST.fullmatch(line))]
    head = [number for number, _ in file.lines[: _TITLE_LINES + 1]]
    start = next((n for n, (_, line) in enumerate(file.lines) if _ITEM.fullmatch(line)), None)
    if not tests or tests[0][0] not in head or start is None:
        return None
    line, test = tests[0]
    if file.part is not None or sum(bool(_GROUP.fullmatch(text)) for _, text in file.lines) > 1:
        raise file.error(line, "must begin the only test and group of the file. Save each alone.")
    if int(test[3]) not in _MODELS:
        raise file.error(
            line,
            f"has the model code {int(test[3])}. Only logistic models with a location for each "
            "item can be read, and not normal ogives.",
        )
    runs = groupby(file.lines[start:], lambda numbered: bool(_ITEM.fullmatch(numbered[1])))
    parts = [list(lines) for _, lines in runs]
    if len(parts) % 2:
        raise file.error(parts[-1][-1][0], "has no category parameters below it.")
    rows: dict[int, Row] = {}
    for items, below in zip(parts[::2], parts[1::2], strict=True):
        rows |= _block(file, items, below, _MODELS[int(test[3])])
    file.check_count(len(rows), int(test[2]))
    return file.table(rows)


def _block(file: ParameterFile, items: _Lines, below: _Lines, model: str) -> dict[int, Row]:
    distances = _category_parameters(file, below)
    rows: dict[int, Row] = {}
    for number, line in items:
        if not (match := _ITEM.fullmatch(line)) or int(match[1]) != len(distances) + 1:
            raise file.error(number, "has another number of categories than its block.")
        slope, location, guess = file.fixed_numbers(number, match[3])[::2]
        rows[number] = {
            "item": match[2].strip(),
            "model": model if len(distances) > 1 else "",
            "slope": slope,
            "guess": guess,
            **side_by_side(location - distance for distance in distances),
        }
    return rows


def _category_parameters(file: ParameterFile, lines: _Lines) -> list[float]:
    """A block has one more than it needs: a 0 without an error, at one end."""
    numbers = [value for number, line in lines for value in file.fixed_numbers(number, line)]
    values, errors = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
    if len(values) == len(errors) > 1:
        pads_first, pads_last = (values[end] == errors[end] == 0 for end in (0, -1))
        if pads_last and (not pads_first or not any(values)):
            return values[:-1]
        if pads_first and not pads_last:
            return values[1:]
    raise file.error(lines[0][0], "does not hold a block's category parameters and their errors.")
