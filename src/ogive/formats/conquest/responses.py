"""The data of a command file: its format, and the codes, recodings, keys and scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ogive.arrays import Floats, Ints
from ogive.data.codes import LARGEST_CODE
from ogive.data.responses import MOST_ITEMS
from ogive.formats.conquest.commands import Command
from ogive.formats.fixed_width import MOST_COLUMNS, Characters, check_alignment

_RANGE = r"\d+(?: ?- ?\d+)?(?: ?\(a\d+\))?"
_TOKEN = re.compile(rf"\s*(?:(/)|([A-Za-z_]\w*)|({_RANGE})|,)", re.IGNORECASE)
_MOST_CODES = 500


@dataclass(frozen=True, eq=False)
class Cases:
    """answers: (cases, items) positions in `codes`, or -1. scores: NaN where there is none.

    facet: what the command file calls the items. right: the key, if one plain key scored them.
    """

    source: str
    lines: list[int]
    fields: pd.DataFrame
    facet: str
    answers: Ints
    codes: list[str]
    scores: NDArray[np.float32]
    right: dict[int, str]


def _layout(command: Command) -> tuple[dict[str, list[tuple[int, int]]], int, int]:
    """Each variable's (line of the case, column); the width of a response; the lines of a case."""
    variables: dict[str, list[tuple[int, int]]] = {}
    widths, name, line, position, text = set(), "", 0, 0, command.arguments
    while position < len(text):
        if not (token := _TOKEN.match(text, position)) or (token[3] and not name):
            raise command.error(
                f"cannot read {text[position:][:30]!r}. It takes names and columns, as in pid 1-4 "
                "responses 6-25."
            )
        position, line = token.end(), line + bool(token[1])
        if token[2]:
            name = "responses" if token[2].lower() == "response" else token[2].lower()
        elif token[3]:
            span, _, width = token[3].lower().rstrip(")").partition("(a")
            variables.setdefault(name, []).extend(
                (line, column - 1) for column in command.numbers(span, MOST_COLUMNS)
            )
            widths |= {command.whole(width or "1", 1, 9)} if name == "responses" else set()
            if sum(map(len, variables.values())) > MOST_COLUMNS:
                raise command.error(f"it lists more than {MOST_COLUMNS:,} columns.")
    count, rest = divmod(len(variables.get("responses", ())), max(widths, default=1))
    if len(widths) != 1 or rest or count > MOST_ITEMS:
        raise command.error(f"it needs 1 to {MOST_ITEMS:,} responses, all of one width.")
    return variables, widths.pop(), line + 1


def _code(text: str) -> str:
    """02 and 2 are one code."""
    return re.sub(r"^0+(?=\d+$)", "", text.strip('"').strip())


def _listed(text: str) -> list[str]:
    return [_code(own) for own in re.findall(r'"[^"]*"|[^\s,]+', text)]


def _lists(command: Command) -> list[list[str]]:
    lists = [_listed(text) for text in re.findall(r"\(([^()]*)\)", command.arguments)]
    if len(lists) > 2 and command.name == "score":
        raise command.unsupported("more than one dimension")
    if len(lists) != 2 or len(lists[0]) != len(lists[1]):
        raise command.error("it takes two lists of one length, as in (1,2,3) (0,1,1).")
    return lists


def _chosen_items(command: Command, facet: str, count: int) -> Ints:
    if not command.options:
        return np.arange(count)
    match = re.fullmatch(r"(\w+) ?\(([^()]*)\)", command.options)
    if not match or match[1].lower().removesuffix("s") != facet.removesuffix("s"):
        raise command.unsupported(f"! {command.options}")
    return np.asarray(np.array(command.numbers(match[2], count)) - 1)


def _score(command: Command, text: str) -> int:
    if not re.fullmatch(r"\d{1,4}(\.0*)?", text, re.ASCII) or float(text) > LARGEST_CODE:
        raise command.unsupported(f"the score {text!r}, which is not a whole number,")
    return int(float(text))


def _score_table(
    commands: Sequence[Command], codes: list[str], facet: str, count: int, width: int
) -> tuple[Floats, dict[int, str]]:
    """(items, codes), NaN for a code that is missing; and the right answers under a plain key."""
    recoded = np.tile(np.array(codes, object), (count, 1))
    by_name = {
        name: [own for own in commands if own.name == name]
        for name in ("recode", "codes", "key", "score")
    }
    for command in by_name["recode"]:  # each acts on the codes as they were read
        items = _chosen_items(command, facet, count)
        for old, new in zip(*_lists(command), strict=True):
            recoded[np.ix_(items, np.array(codes) == old)] = new
    valid = ~np.isin(recoded, ["", "."])
    for command in by_name["codes"][-1:]:
        valid = np.isin(
            recoded,
            _listed(command.arguments),
        )
        if (lost := ~valid & np.isin(codes, _listed(command.arguments)) & (recoded != ".")).any():
            raise command.error(
                f"it lists {codes[np.nonzero(lost)[1][0]]}, but not {recoded[lost][0]}, to which "
                "that is recoded. List the codes as they are after recoding."
            )
    table = np.array(
        [float(own) if re.fullmatch(r"\d{1,3}", own, re.ASCII) else -1 for own in recoded.ravel()]
    ).reshape(recoded.shape)
    right: dict[int, str] = {}
    if by_name["key"]:
        table[:] = 0
    for command in by_name["key"]:
        text = command.arguments.strip('"')
        text = text if len(text) == count * width else text.replace(" ", "")
        if len(text) != count * width:
            raise command.error(
                f"it has {len(text):,} characters, but {count:,} items need {count * width:,}."
            )
        answers = [_code(text[n : n + width]) for n in range(0, len(text), width)]
        table[recoded == np.array(answers, object)[:, None]] = score = _score(
            command, command.options or "1"
        )
        if score == len(by_name["key"]) == 1 and not by_name["recode"] and not by_name["score"]:
            right = dict(enumerate(answers))
    levels = table.astype(int).astype(str).astype(object) if by_name["key"] else recoded
    for command in by_name["score"]:
        chosen = np.isin(np.arange(count), _chosen_items(command, facet, count))[:, None]
        for old, new in zip(*_lists(command), strict=True):
            table[chosen & (levels == old)] = _score(command, new)
    return np.where(valid, table, np.nan), right


def read_cases(data: Command, layout: Command, scoring: Sequence[Command]) -> Cases:
    variables, width, height = _layout(layout)
    if data.options:
        raise data.unsupported(f"! {data.options}")
    source, numbered = data.files.lines(data.arguments or data.input, data.line)
    while numbered and not numbered[-1][1].strip():
        numbered.pop()
    numbered = [own for own in numbered if own[1].strip()] if height == 1 else numbered
    if not numbered or len(numbered) % height:
        raise data.error(f"{source} has {len(numbered):,} lines, and each case takes {height}.")
    reach = 1 + max(column for own in variables.values() for _, column in own)
    needed = 2 - width + max(column for _, column in variables["responses"])
    if (longest := max(len(line) for _, line in numbered)) < needed:
        raise layout.error(
            f"the responses reach column {needed:,}, but the longest line of {source} has "
            f"{longest:,}."
        )
    check_alignment(numbered, reach, source)
    grid = Characters([line for _, line in numbered], reach, source)
    grid.grid = grid.grid.reshape(-1, height * reach)
    columns = {
        name: [line * reach + column for line, column in own] for name, own in variables.items()
    }
    numbers, texts = grid.codes(columns.pop("responses"), width)
    merged, codes = pd.factorize(np.array([_code(text) for text in texts], object))
    count, facet = numbers.shape[1], re.fullmatch(r"(?:(\w+) ?\((\d{1,9})\))?", layout.options)
    if not facet or int(facet[2] or count) != count:
        raise layout.unsupported(f"! {layout.options}")
    if len(codes) > _MOST_CODES:
        raise layout.error(
            f"the responses hold more than {_MOST_CODES} different codes. Check their columns."
        )
    name, answers = (facet[1] or "item").lower(), merged.astype(np.int16)[numbers]
    table, right = _score_table(scoring, codes.tolist(), name, count, width)
    scores = table.astype(np.float32)[np.arange(count), answers]
    lines = [number for number, _ in numbered[::height]]
    if (scores < 0).any():
        row, item = np.argwhere(scores < 0)[0]
        raise data.error(
            f"{source}, line {lines[row]}, has {codes[answers[row, item]]!r} for item {item + 1}, "
            "which has no score. Give a key or a score, or leave it out of the codes."
        )
    if np.isnan(scores).all():
        raise data.error(f"no response in {source} is among the codes.")
    fields = pd.DataFrame(
        {name: np.strings.strip(grid.texts(own)[:, 0]) for name, own in columns.items()},
        pd.RangeIndex(len(lines)),
    )
    return Cases(
        source,
        lines,
        fields,
        name,
        np.where(np.isnan(scores), -1, answers),
        codes.tolist(),
        scores,
        right,
    )
