"""The data of a control file, scored by its codes, keys and recodings."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ogive.arrays import Flags, Floats, Ints
from ogive.data.codes import LARGEST_CODE
from ogive.data.responses import MOST_ITEMS
from ogive.formats.companions import Lines
from ogive.formats.fixed_width import MOST_COLUMNS, Characters, check_alignment
from ogive.formats.winsteps.control import Control
from ogive.formats.winsteps.lists import per_item

_LONGEST_LABEL = 300
_SELECTION = re.compile(r"\$?([SC]?)(\d{1,7})(?:([WE-])(\d{1,7}))?")


@dataclass(frozen=True, eq=False)
class Records:
    """Every entry, deleted or not. scores: (persons, items), NaN where there is none.

    answers: positions in `codes`. right: each item's one right answer, if a plain key scored it.
    """

    labels: list[str]
    places: list[tuple[str, int]]
    fields: pd.DataFrame
    scores: NDArray[np.float32]
    answers: Ints
    codes: list[str]
    right: dict[int, str]


def _entries(control: Control, name: str, width: int, default: str = "") -> list[str]:
    text = control.text(name, default)
    return [text[n : n + width].ljust(width) for n in range(0, len(text), width)]


def _values(entries: list[str]) -> Floats:
    """Anything but a whole number is a missing response."""
    return np.array([float(own) if re.fullmatch(r"\s*\d+\s*", own) else np.nan for own in entries])


def _lined_up(control: Control, name: str, width: int, count: int, what: str) -> list[str]:
    entries = _entries(control, name, width)
    if len(entries) != count:
        raise control.error(
            name, f"has {len(entries):,} entries of width {width}, but there are {count:,} {what}."
        )
    return entries


def _score_table(
    control: Control, codes: list[str], count: int, width: int
) -> tuple[Floats, dict[int, str]]:
    """(items, codes), and the right answers under a plain key."""
    table, right = np.tile(_values(codes), (count, 1)), {}
    keys = sorted(
        (name for name in control.settings if re.fullmatch(r"KEY\d+", name)),
        key=lambda name: int(name[3:]),
    )
    chosen: Flags = np.ones(count, bool)
    if control.text("RESCORE", "2") != "2":
        chosen = np.array(per_item(control, "RESCORE", count, width, "0")) == "1"
    if "IREFER" in control:
        if clash := next(
            (name for name in (*keys, "NEWSCORE", "RESCORE") if name in control), None
        ):
            raise control.error("IREFER", f"cannot be combined with {clash}=.")
        kinds = np.array(per_item(control, "IREFER", count, width, ""))
        for kind in set(kinds.tolist()):
            if (name := f"IVALUE{kind}") in control:
                table[kinds == kind] = _values(_lined_up(control, name, width, len(codes), "CODES"))
    elif stray := next((name for name in control.settings if name.startswith("IVALUE")), None):
        raise control.error(stray, "needs IREFER=.")
    elif keys:
        worth = _values(_entries(control, "KEYSCR", width))
        table[chosen] = 0
        for name in reversed(keys):
            answers, number = _lined_up(control, name, width, count, "items"), int(name[3:])
            if "KEYSCR" in control and not (number <= len(worth) and worth[number - 1] >= 0):
                raise control.error("KEYSCR", f"has no score for {name}=.")
            table[(np.array(answers)[:, None] == np.array(codes)) & chosen[:, None]] = (
                worth[number - 1] if len(worth) else number
            )
        if keys == ["KEY1"] and "KEYSCR" not in control:
            right = {i: answers[i] for i in np.flatnonzero(chosen).tolist()}
    elif "NEWSCORE" in control:
        table[chosen] = _values(_lined_up(control, "NEWSCORE", width, len(codes), "CODES"))
    if np.nanmax(table, initial=0) > LARGEST_CODE:
        raise control.error("CODES", f"gives scores above the limit of {LARGEST_CODE:,}.")
    return table, right


def _data_lines(control: Control, reach: int) -> tuple[list[str], list[tuple[str, int]]]:
    sources: list[tuple[str, Lines]] = (
        control.named_files("DATA")
        if "DATA" in control
        else [(str(control.files.control), control.data)]
    )
    if "DATA" in control and any(
        line.strip() and not line.lstrip().startswith(";") for _, line in control.data
    ):
        raise control.error(
            "DATA", "names a file, but data also follow END LABELS. Keep one of the two."
        )
    lines, places = [], []
    for source, numbered in sources:
        own = [
            (number, line) for number, line in numbered if line.strip() and not line.startswith(";")
        ]
        check_alignment(own, reach, source)
        lines += [line for _, line in own]
        places += [(source, number) for number, _ in own]
    return lines, places


def _selection(control: Control, name: str, label_start: int) -> list[int]:
    """The record's columns, from "$S1W2" or "3-4" in the person label, or "$C5W1" in the record."""
    columns: list[int] = []
    for part in control.text(name).upper().replace(" ", "").split("+")[:20]:
        part = control.text(part).upper().replace(" ", "") if part.startswith("@") else part
        match = _SELECTION.fullmatch(part)
        first, size = (int(match[2]), int(match[4] or 1)) if match else (0, 0)
        size -= first - 1 if match and match[3] in ("E", "-") else 0
        if not match or first < 1 or not 1 <= size <= _LONGEST_LABEL:
            raise control.error(
                name, "must name columns of the person label, as in $S1W2, or an @field that does."
            )
        columns += range(first := first - 1 + (match[1] != "C") * label_start, first + size)
    return columns


def read_records(control: Control) -> Records:
    count, width = control.whole("NI", None, 1, MOST_ITEMS), control.whole("XWIDE", 1, 1, 4)
    first, label = (
        control.whole("ITEM1", None, 1, MOST_COLUMNS) - 1,
        control.whole("NAME1", 1, 1, MOST_COLUMNS) - 1,
    )
    length = control.whole(
        "NAMLEN", min(first - label, 30) if label < first else 30, 0, _LONGEST_LABEL
    )
    end = first + count * width
    lines, places = _data_lines(control, end)
    if (longest := max(map(len, lines), default=0)) <= end - width:
        raise control.error(
            "NI",
            f"and ITEM1= put the last response in column {end:,}, but the longest data line has "
            f"{longest:,}.",
        )
    named = [name for name in control.settings if name.startswith("@")][:100]
    selections = {
        name.removeprefix("@").lower(): _selection(control, name, label) for name in named
    }
    if "DIF" in control:
        selections[dif_field(control)] = _selection(control, "DIF", label)
    reach = max(end, label + length, *(max(own) + 1 for own in selections.values()), 1)
    grid = Characters(lines, reach, str(control.files.control))

    codes = _entries(
        control, "CODES", width, "01" if width == 1 else "0".rjust(width) + "1".rjust(width)
    )
    if len(codes) > 255:
        raise control.error("CODES", "has more than 255 codes.")
    table, right = _score_table(control, codes, count, width)
    invalid = control.whole("MISSCORE", -1, -1000, 255)
    table = np.column_stack(
        [table, np.full(count, np.nan if invalid < 0 or invalid == 255 else invalid)]
    )
    numbers, texts = grid.codes(range(first, end), width)
    answers = np.array([codes.index(text) if text in codes else -1 for text in texts], np.int16)[
        numbers
    ]
    labels = [line[label : label + length].partition(";")[0].strip() for line in lines]
    fields = pd.DataFrame(
        {name: np.strings.strip(grid.texts(own)[:, 0]) for name, own in selections.items()},
        pd.RangeIndex(len(lines)),
    )
    return Records(
        labels,
        places,
        fields,
        table.astype(np.float32)[np.arange(count), answers],
        answers,
        codes,
        right,
    )


def dif_field(control: Control) -> str:
    text = control.text("DIF").lower()
    return text[1:] if re.fullmatch(r"@\w+", text) else "dif"
