"""The cases of a command file: its data, read by its format."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ogive.core.errors import counted
from ogive.data.responses import MOST_ITEMS
from ogive.io.conquest import selection
from ogive.io.conquest.commands import Command
from ogive.io.conquest.scoring import as_code, score_table
from ogive.io.tables.fixed_width import MOST_COLUMNS, Characters, check_alignment
from ogive.numerics.arrays import Floats, Ints

_RANGE = r"\d+(?: ?- ?\d+)?(?: ?\(a\d+\))?"
_TOKEN = re.compile(rf"\s*(?:(/)|([A-Za-z_]\w*)|({_RANGE})|,)", re.IGNORECASE)
_MOST_CODES = 500


@dataclass(frozen=True, eq=False, kw_only=True)
class Cases:
    """The cases and items that are analysed, with their responses.

    A case whose responses come in blocks, such as one for each rater, has a row for each block.

    Attributes:
        lines: Where each case begins in `source`.
        case_numbers, item_numbers: As they stand in the data, counted from 1.
        items_read: How many there were before any was deleted.
        facet: What the command file calls the items.
        answers: (cases, items) positions in `codes`, or -1.
        scores: (cases, items), NaN where there is none.
        right: By item, the right answer, if one plain key scored them.
    """

    source: str
    lines: list[int]
    case_numbers: list[int]
    item_numbers: list[int]
    items_read: int
    weights: Floats | None
    fields: pd.DataFrame
    facet: str
    answers: Ints
    codes: list[str]
    scores: NDArray[np.float32]
    right: dict[int, str]
    notes: list[str]

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self.lines)) if self.weights is None else self.weights


def _layout(command: Command) -> tuple[dict[str, list[tuple[int, int]]], int, int]:
    """Each variable's (line of the case, column); the width of a response; the lines of a case.

    A variable that is named again, for a further block of responses, has a quote added each time.
    """
    variables: dict[str, list[tuple[int, int]]] = {}
    widths, name, line, position, text = set(), "", 0, 0, command.arguments
    while position < len(text):
        if not (token := _TOKEN.match(text, position)) or (token[3] and not name):
            raise command.error(
                f"cannot read {text[position:][:30]!r}. It takes names and columns, as in pid 1-4 "
                "responses 6-25."
            )
        position = token.end()
        if token[1]:
            line += 1
        elif token[2]:
            name = "responses" if token[2].lower() == "response" else token[2].lower()
            while name in variables and name not in ("responses", "pid"):
                name += "'"
        elif token[3]:
            span, _, width = token[3].lower().rstrip(")").partition("(a")
            variables.setdefault(name, []).extend(
                (line, column - 1) for column in command.numbers(span, MOST_COLUMNS)
            )
            if name == "responses":
                widths.add(command.whole(width or "1", 1, 9))
            if sum(map(len, variables.values())) > MOST_COLUMNS:
                raise command.error(f"it lists more than {MOST_COLUMNS:,} columns.")
    count, rest = divmod(len(variables.get("responses", ())), max(widths, default=1))
    if len(widths) != 1 or rest or count > MOST_ITEMS:
        raise command.error(f"it needs 1 to {MOST_ITEMS:,} responses, all of one width.")
    return variables, widths.pop(), line + 1


def _implicit(layout: Command, count: int) -> dict[str, int]:
    """The variables that a response's place implies, with their sizes. The first runs fastest."""
    given = re.findall(r"(\w+) ?\((\d{1,9})\)", layout.options.lower())
    sizes = {name: int(size) for name, size in given} or {"item": count}
    is_read = re.fullmatch(r"(\w+ ?\(\d{1,9}\)[ ,]*)*", layout.options)
    if not is_read or 0 in sizes.values() or count % math.prod(sizes.values()):
        raise layout.unsupported(f"! {layout.options}")
    return sizes


def _by_block(
    layout: Command, fields: pd.DataFrame, implicit: dict[str, int], count: int
) -> pd.DataFrame:
    """The fields, with a row for each block of items. count: the responses of a case."""
    _, *slower = implicit
    n_items, *sizes = implicit.values()
    blocks, inner = count // n_items, math.prod(sizes)
    columns, repeats = {}, {1}
    for name in [name for name in fields.columns if not name.endswith("'")]:
        given = fields[[each for each in fields.columns if each.rstrip("'") == name]]
        if blocks == 1:
            columns[name] = (
                given.sum(axis=1).to_numpy() if given.shape[1] > 1 else given[name].to_numpy()
            )
        else:
            repeats.add(given.shape[1])
            columns[name] = given.to_numpy().repeat(blocks // given.shape[1], axis=1).ravel()
    if repeats != {1, blocks // inner}:
        raise layout.unsupported(f"! {layout.options} with {count} responses")
    for n, name in enumerate(slower):
        levels = np.arange(len(fields) * blocks) // math.prod(sizes[:n]) % sizes[n] + 1
        columns[name] = levels.astype(str)
    return pd.DataFrame(columns, pd.RangeIndex(len(fields) * blocks))


def read_cases(data: Command, layout: Command, commands: Sequence[Command]) -> Cases:
    variables, width, height = _layout(layout)
    if data.options and not re.fullmatch(r"(?i)filetype ?= ?text", data.options):
        raise data.error(
            f"Ogive reads only fixed columns here, and not ! {data.options[:40]}. For a CSV or "
            "SPSS file, use `ogive calibrate`."
        )
    source, numbered = data.files.lines(data.arguments or data.input, data.line)
    while numbered and not numbered[-1][1].strip():
        numbered.pop()
    if height == 1:
        numbered = [(number, line) for number, line in numbered if line.strip()]
    if not numbered or len(numbered) % height:
        raise data.error(f"{source} has {len(numbered):,} lines, and each case takes {height}.")
    reach = 1 + max(column for places in variables.values() for _, column in places)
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
        name: [line * reach + column for line, column in places]
        for name, places in variables.items()
    }
    numbers, texts = grid.codes(columns.pop("responses"), width)
    merged, codes = pd.factorize(np.array([as_code(text) for text in texts], object))
    implicit = _implicit(layout, numbers.shape[1])
    if len(codes) > _MOST_CODES:
        raise layout.error(
            f"the responses hold more than {_MOST_CODES} different codes. Check their columns."
        )
    name, count = next(iter(implicit.items()))
    answers, blocks = merged.astype(np.int16)[numbers].reshape(-1, count), numbers.shape[1] // count
    fields = pd.DataFrame(
        {
            name: np.strings.strip(grid.texts(positions)[:, 0])
            for name, positions in columns.items()
        },
        pd.RangeIndex(len(numbers)),
    )
    fields = _by_block(layout, fields, implicit, numbers.shape[1])
    rows = np.flatnonzero(selection.kept_cases(commands, fields))
    items = np.flatnonzero(selection.kept_items(commands, name, count))
    sizes = (("case", len(answers) - len(rows)), ("item", count - len(items)))
    left_out = " and ".join(counted(size, noun) for noun, size in sizes if size)
    answers, fields = answers[rows][:, items], fields.iloc[rows].reset_index(drop=True)
    lines = [numbered[row // blocks * height][0] for row in rows]

    used = np.zeros((count, len(codes)), bool)
    used[items, answers] = True
    table, right = score_table(commands, codes.tolist(), name, used, width)
    scores = table.astype(np.float32)[items, answers]
    if (scores < 0).any():
        row, item = np.argwhere(scores < 0)[0]
        raise data.error(
            f"{source}, line {lines[row]}, has {codes[answers[row, item]]!r} for item "
            f"{items[item] + 1}, which has no score. Give a key or a score, or leave it out of the "
            "codes."
        )
    if np.isnan(scores).all():
        raise data.error(f"no response in {source} is among the codes.")
    return Cases(
        source=source,
        lines=lines,
        case_numbers=(rows // blocks + 1).tolist(),
        item_numbers=(items + 1).tolist(),
        items_read=count,
        weights=selection.case_weights(commands, fields, source, lines),
        fields=fields,
        facet=name,
        answers=np.where(np.isnan(scores), -1, answers),
        codes=codes.tolist(),
        scores=scores,
        right={n: right[item] for n, item in enumerate(items.tolist()) if item in right},
        notes=[f"Left out, as the file asks: {left_out}."] if left_out else [],
    )
