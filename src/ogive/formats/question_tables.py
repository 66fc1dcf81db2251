"""The table of what a live test shows: each item's text, options and key."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ogive.adaptive.design import AnyBank
from ogive.data.questions import CHOICE, EXTERNAL, LETTERS, RATING, SHORT, Question, readings
from ogive.data.table import match_names, repeats
from ogive.diagnosis.bank import SkillBank
from ogive.errors import InputError, listing
from ogive.formats.side_tables import SideSource, named_table
from ogive.formats.tables import NamedTable

MOST_QUESTIONS, LONGEST_TEXT = 10_000, 10_000
_OPTION_COLUMN = re.compile(r"(?i)(?:option|choice)[ _]?([a-z]|\d{1,2})|([a-z])")
_TYPES = {
    **dict.fromkeys((CHOICE, "multiple choice", "mc", "mcq"), CHOICE),
    **dict.fromkeys((SHORT, "short answer"), SHORT),
    **dict.fromkeys((RATING, "rating scale", "likert"), RATING),
}


def offered_codes(bank: AnyBank) -> dict[str, tuple[int, int]]:
    """The lowest and highest code, as answered, of each item that a test may offer."""
    if isinstance(bank, SkillBank):
        return dict.fromkeys(bank.names, (0, 1))
    codes = {}
    for name in (
        name for name, usable in zip(bank.names, bank.for_everyone, strict=True) if usable
    ):
        low, high = bank.column_codes[name]
        pivot = bank.reversed.get(name)
        codes[name] = (low, high) if pivot is None else (pivot - high, pivot - low)
    return codes


def read_questions(source: SideSource | None, bank: AnyBank | None) -> list[Question]:
    """With a bank: its items, in its order and spelling. With no table, others mark them."""
    codes = offered_codes(bank) if bank else {}
    if source is None:
        if not codes:
            raise InputError("A test needs a table of items, a bank, or both.")
        return [
            Question(name, EXTERNAL, lowest=low, highest=high)
            for name, (low, high) in codes.items()
        ]
    table = named_table(source, "the items", ("item", "text"), 2)
    if len(table.rows) > MOST_QUESTIONS:
        raise table.table.error(f"it has over {MOST_QUESTIONS:,} items.")
    names = table.texts("item")
    if twice := repeats(name.casefold() for name in [*names, "person"]):
        raise table.table.error(f"the name {listing(twice)} is taken. Give each item its own.")
    keys, types = (_texts(table, name) for name in ("key", "type"))
    cells = zip(names, types, table.texts("text"), _options(table), keys, strict=True)
    questions = [_question(table, row, any(keys), *own) for row, own in enumerate(cells)]
    return _for_bank(table, questions, codes) if bank else questions


def _texts(table: NamedTable, name: str) -> list[str]:
    return table.texts(name, required=False) if table.has(name) else [""] * len(table.rows)


def _parted(cell: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in cell.split("|")) if cell else ()


def _options(table: NamedTable) -> list[tuple[str, ...]]:
    """From one column in which bars part them, or from a column each: A, B, ... or option 1, ..."""
    if table.has("options"):
        return [_parted(cell) for cell in _texts(table, "options")]
    marks = {
        (found[1] or found[2]).upper(): name
        for name in table.table.names
        if (found := _OPTION_COLUMN.fullmatch(name))
    }
    columns = []
    for number, letter in enumerate(LETTERS, 1):
        if (name := marks.get(letter, marks.get(str(number)))) is None:
            break
        columns.append(_texts(table, name))
    rows = zip(*columns, strict=True) if columns else [()] * len(table.rows)
    return [row[: max((n for n, cell in enumerate(row, 1) if cell), default=0)] for row in rows]


def _question(
    table: NamedTable,
    row: int,
    some_keyed: bool,
    name: str,
    given: str,
    text: str,
    options: tuple[str, ...],
    key: str,
) -> Question:
    if given and (given := given.casefold().replace("-", " ").replace("_", " ")) not in _TYPES:
        raise table.error(row, f"has the type {given[:30]!r}. It may be choice, short or rating.")
    kind = _TYPES.get(given) or (SHORT if not options else CHOICE if some_keyed else RATING)
    if len(name) > 200 or len(text) + len(key) + sum(map(len, options)) > LONGEST_TEXT:
        raise table.error(
            row, f"is too long: a name may have 200 characters, and the rest {LONGEST_TEXT:,}."
        )
    if kind != SHORT and not (
        2 <= len(set(options)) == len(options) <= len(LETTERS) and all(options)
    ):
        raise table.error(
            row, f"needs 2 to {len(LETTERS)} different options, parted by | or in columns A, B, ..."
        )
    if kind == SHORT and options:
        raise table.error(row, "is a short answer, and so takes no options.")
    if kind == RATING:
        if key:
            raise table.error(row, "is a rating, and so takes no key.")
        return Question(name, kind, text, options, (), 1, len(options))
    if not key or not all(answers := (key,) if key in options else _parted(key)):
        raise table.error(
            row,
            "has no key." + " If it is a rating, say so in a column named type." * bool(options),
        )
    if kind == CHOICE:
        answers = tuple(_letter(table, row, options, own) for own in answers)
    return Question(name, kind, text, options, answers)


def _letter(table: NamedTable, row: int, options: tuple[str, ...], answer: str) -> str:
    lettered = dict(zip(LETTERS, options, strict=False))
    exact = {letter for letter, text in lettered.items() if text == answer}
    alike = {letter for letter, text in lettered.items() if readings(text) & readings(answer)}
    found = (exact or alike) | ({answer.upper()} & set(lettered))
    if len(found) > 1 and (named := re.fullmatch(r"[A-Za-z]", answer)):
        raise table.error(
            row,
            f"has the key {named[0]!r}, which is one option's letter and another's text. Write "
            f"the right option's letter with a bracket, as in {min(found)}).",
        )
    if not found and (named := re.fullmatch(r"\(?([A-Za-z])\)", answer)):
        found = {named[1].upper()} & set(lettered)
    if len(found) != 1:
        raise table.error(
            row, f"has the key {answer[:30]!r}, which is not the letter or the text of one option."
        )
    return found.pop()


def _for_bank(
    table: NamedTable, questions: list[Question], codes: Mapping[str, tuple[int, int]]
) -> list[Question]:
    rows = {question.name: row for row, question in enumerate(questions)}
    found = match_names(codes, list(rows))
    if absent := [name for name in codes if name not in found]:
        raise table.table.error(
            f"it has no row for the bank's items {listing(absent)}. Items are matched by name.",
            absent,
        )
    fitted = []
    for name, (low, high) in codes.items():
        question = questions[row := rows[found[name]]]
        if question.type == RATING and len(question.options) != high - low + 1:
            raise table.error(
                row,
                f"has {len(question.options)} ratings, but the bank scores it {low} to {high}. If "
                "it has a right answer, give its key; if the sample left a category unused, "
                "calibrate with --categories.",
            )
        if question.type != RATING and (low, high) != (0, 1):
            raise table.error(row, f"is right or wrong, but the bank scores it {low} to {high}.")
        fitted.append(replace(question, name=name, lowest=low, highest=high))
    return fitted
