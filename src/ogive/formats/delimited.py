"""CSV and its relatives, as people really save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ogive.arrays import Ints
from ogive.data.columns import BLANKS, parse_value
from ogive.data.responses import check_width
from ogive.data.table import Table, clean_name
from ogive.errors import InputError, listing
from ogive.formats.csv_output import ESCAPED, unescape

_SEPARATORS = ["\t", ";", "|", ","]
_HEAD_ROWS = 60
_FEW_TEXTS = 64


@dataclass(frozen=True)
class Dialect:
    """What the user said about a file. None means to work it out."""

    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    fixed: str | None = None


@dataclass(frozen=True)
class _Record:
    """start, end: positions in the text. line: the number of its first line."""

    cells: list[str]
    start: int
    end: int
    line: int

    @cached_property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @cached_property
    def reach(self) -> int:
        """The number of cells up to the last that is filled."""
        return max((n for n, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


@dataclass(frozen=True)
class Outline:
    """How a file is laid out. start, first_line: of its rows, below any title and header."""

    separator: str
    names: Sequence[str]
    start: int
    first_line: int


def read_delimited(
    text: str, path: Path, dialect: Dialect, header_has: Sequence[str] = ()
) -> Table:
    """Every cell as text. The header is the first row that has one of `header_has`, or is full."""
    outline = find_outline(text, path, dialect, header_has)
    return read_body(text[outline.start :], path, outline, outline.first_line)


def find_outline(
    text: str, path: Path, dialect: Dialect, header_has: Sequence[str] = ()
) -> Outline:
    separator = _separator(text, dialect.separator or _beside(text, header_has))
    head = []
    for record in islice(
        (record for record in _records(text, separator, path) if record.filled), _HEAD_ROWS
    ):
        check_width(len(record.cells), str(path))
        head.append(record)
    if not head:
        raise InputError(f"{path}: the file is empty.")
    header = _find_header(head, header_has)
    names, start = [unescape(clean_name(cell)) for cell in header.cells], header.end
    if dialect.header is False:
        names, start = [f"i{n}" for n in range(1, len(names) + 1)], header.start
    below = [record for record in head if record.start >= start]
    if dialect.header is None and not header_has:
        _refuse_missing_header(path, names, below)
    if {len(record.cells) for record in below} == {len(names) + 1} and any(
        r.reach > len(names) for r in below
    ):
        names = ["", *names]  # as R writes its row names
    # The header or the rows may end in separators that the other lacks.
    width = len(names)
    if below and max(header.reach, below[0].reach) <= min(width, len(below[0].cells)):
        width = len(below[0].cells)

    first_line = 1 + len(re.findall(r"\r\n|\r|\n", text[:start]))
    return Outline(separator, [*names, *[""] * width][:width], start, first_line)


def read_body(
    text: str, path: Path, outline: Outline, first_line: int, whole: bool = True
) -> Table:
    """whole: these are all the file's rows, so a message can number them."""
    separator, width = outline.separator, len(outline.names)
    unknown = _Record([], 0, 0, first_line)

    def body() -> Iterator[_Record]:
        """Parsed again, slowly, only to say where a fault is."""
        return _records(text, separator, path, first_line)

    try:
        frame = _parse(text.encode(), separator, width)
    except pa.ArrowInvalid:
        odd = next((r for r in body() if len(r.cells) != width and r.filled), unknown)
        raise InputError(
            f"{path}: line {odd.line} has {len(odd.cells)} cells, but the table has {width} "
            "columns. Give every row the same number of cells, and check its quotation marks."
        ) from None
    if '"' in text and _holds_rows(frame, separator):
        odd = next(
            (
                r
                for r in body()
                if _holds_rows(pd.DataFrame([r.cells], dtype="category"), separator)
            ),
            unknown,
        )
        raise InputError(
            f"{path}: a quotation mark in line {odd.line} is left open, and takes in the rows "
            "below. Close it."
        )
    frame, rows = _without_empty_parts(frame, outline.names)

    def place(row: int) -> str:
        parsed = (record for record in body() if len(record.cells) == width)
        line = next(islice(parsed, int(rows[row]), None), unknown).line
        return f"row {row + 1} (line {line})" if whole else f"line {line}"

    return Table(frame, str(path), place)


def _beside(text: str, names: Sequence[str]) -> str | None:
    """The separator after a header's known first name. In the rows, cells may hold other ones."""
    known = "|".join(map(re.escape, names))
    found = names and re.search(rf'(?im)^"?(?:{known})"? *([\t;|,])', text[:5000])
    return found[1] if found else None


def _separator(text: str, given: str | None) -> str:
    if given is not None:
        given = "\t" if given in ("tab", r"\t") else given
        if len(given) != 1 or not given.isascii() or given in '"\r\n':
            raise InputError("--separator takes one character, or the word tab.")
        return given
    # Titles and quoted text would mislead the sniffer, so it sees later lines without them.
    unquoted = re.sub(r'"[^"]*"|[\'"]', "_", text[:500_000])
    lines = list(islice(filter(str.strip, unquoted.splitlines()), _HEAD_ROWS))
    sniffer = csv.Sniffer()
    sniffer.preferred = _SEPARATORS
    try:
        return sniffer.sniff(
            "\n".join(lines[len(lines) // 2 :][:10]), "".join(_SEPARATORS)
        ).delimiter
    except csv.Error:
        return max(",", *_SEPARATORS, key=unquoted.count)


def _records(text: str, separator: str, path: Path, first_line: int = 1) -> Iterator[_Record]:
    end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for match in re.finditer(r"[^\r\n]*(?:\r\n|\r|\n|$)", text):
            end = match.end()
            yield match[0]

    start, line = 0, first_line
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield _Record(cells, start, end, line)
            start, line = end, reader.line_num + first_line
    except csv.Error:
        raise InputError(f"{path}: a cell never ends. Is a quotation mark left open?") from None


def _find_header(head: Sequence[_Record], header_has: Sequence[str]) -> _Record:
    for record in head:
        if any(clean_name(cell).casefold() in header_has for cell in record.cells):
            return record
    # A header may leave columns unnamed, and may lack a cell for the row names.
    fullest, widest = max(r.filled for r in head), int(np.median([r.reach for r in head]))
    return next((r for r in head if 2 * r.filled > fullest and r.reach >= widest - 1), head[0])


def _refuse_missing_header(path: Path, names: Sequence[str], below: Sequence[_Record]) -> None:
    """Stop where the first row holds the same values as the rows below it."""
    values = {parse_value(cell) for cell in {cell for row in below for cell in row.cells}}
    given = [value for value in map(parse_value, names) if value not in BLANKS]
    if 2 * sum(value in values for value in given) > len(given):
        raise InputError(
            f"{path}: the first row ({listing(names)}) looks like responses, not names. Pass "
            "--no-header if it is, or --header if it does name the columns."
        )


def _parse(body: bytes, separator: str, width: int) -> pd.DataFrame:
    def on_odd_row(row: Any) -> str:
        return "error" if row.text.replace(separator, "").strip() else "skip"

    def read(handler: Any) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                column_names=numbers,
                block_size=max(1 << 22, width << 13),
                use_threads=handler is None,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=b'"' in body, invalid_row_handler=handler
            ),
            # As dictionaries, each distinct cell is interpreted once, and "007" keeps its zeros.
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(numbers, pa.dictionary(pa.int32(), pa.string())),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    # Arrow's threads must hold nothing of Python's: letting go of it at exit aborts the process.
    numbers, copy = [str(n) for n in range(width)], pa.BufferOutputStream()
    copy.writelines([body, b"" if body.endswith(b"\n") else b"\n"])
    content = copy.getvalue()
    try:
        table = read(None)
    except pa.ArrowInvalid:
        table = read(on_odd_row)
    return pd.DataFrame(
        dict(enumerate(map(_categorical, table.unify_dictionaries().columns))), copy=False
    )


@lru_cache(maxsize=1024)
def _kinds(texts: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(texts, dtype="str"))


def _categorical(column: Any) -> Any:
    """Most columns have the same few texts, and making their type anew would cost the most."""
    cells = column.combine_chunks()
    if len(cells.dictionary) >= _FEW_TEXTS:
        return cells.to_pandas().array
    codes = cells.indices.cast(pa.int8()).fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(
        codes, dtype=_kinds(tuple(cells.dictionary.to_pylist())), validate=False
    )


def _holds_rows(frame: pd.DataFrame, separator: str) -> bool:
    """Whether some cell has a line in it that is really a row of the table."""
    for _, cells in frame.items():
        texts = cells.cat.categories
        for text in (
            texts.tolist() if len(texts) < _FEW_TEXTS else texts[texts.str.contains("[\r\n]")]
        ):
            if any(
                line.count(separator) == frame.shape[1] - 1 > 0 for line in text.splitlines()[1:]
            ):
                return True
    return False


def _without_empty_parts(frame: pd.DataFrame, names: Sequence[str]) -> tuple[pd.DataFrame, Ints]:
    """The table, and the rows kept. Without ids, an empty row is a person who answered nothing."""
    columns: dict[int, Any] = {}
    filled, has_ids = np.zeros(len(frame), bool), False
    for position, (_, cells) in enumerate(frame.items()):
        array = _cleaned(cells.array)
        present = array.codes >= 0
        filled |= present
        if names[position] or present.any():
            columns[position] = array
    for array in columns.values():
        has_ids = has_ids or len(array.categories) == int(filled.sum()) > 2
    kept = pd.DataFrame(columns, copy=False)
    kept.columns = pd.Index([names[n] or f"Unnamed: {n}" for n in columns])
    if filled.all() or not has_ids:
        return kept, np.arange(len(kept))
    return kept[filled].reset_index(drop=True), np.flatnonzero(filled)


def _cleaned(cells: Any) -> Any:
    """A categorical with escaped text as it was before, and with cells of spaces empty."""
    texts, odd = cells.categories, re.compile(rf"^(?:{ESCAPED}|\s+$)")
    few = len(texts) < _FEW_TEXTS
    if not (
        any(map(odd.match, texts.tolist()))
        if few
        else pc.any(pc.match_substring_regex(pa.array(texts), odd.pattern)).as_py()
    ):
        return cells
    clean = pd.Series([unescape(text) if text.strip() else None for text in texts], dtype="str")
    numbers, distinct = pd.factorize(clean)
    return pd.Categorical.from_codes(np.append(numbers, -1)[cells.codes], distinct)
