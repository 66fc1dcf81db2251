"""An item as a learner meets it, and the marking of their answer."""

import re
import string
from dataclasses import dataclass
from decimal import Decimal
from unicodedata import normalize

from ogive.data.table import clean_name
from ogive.errors import InputError, listing

CHOICE, SHORT, RATING, EXTERNAL = "choice", "short", "rating", "external"
LETTERS = string.ascii_uppercase
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?")
_DECIMAL = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+))([^\W\d]*|[%°].?)")
_PLAIN = str.maketrans(
    dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", "-")
    | dict.fromkeys("\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}", "'")
    | {own: " " + normalize("NFKC", own).replace("\N{FRACTION SLASH}", "/") for own in "¼½¾⅓⅔⅛⅜⅝⅞"}
)
# A space counts only between two digits or two letters.
_IDLE_SPACE = re.compile(r"(?<=\W) | (?=\W)|(?<=\d) (?=\D)|(?<=\D) (?=\d)")


def readings(answer: str) -> set[str | tuple[Decimal, str]]:
    """What a typed answer may mean: its text, or a number with its unit."""
    text = _IDLE_SPACE.sub("", " ".join(clean_name(answer).casefold().translate(_PLAIN).split()))
    found: set[str | tuple[Decimal, str]] = set()
    if _GROUPED.fullmatch(text):
        found.add((Decimal(re.sub("[, ]", "", text)), ""))
    if (number := _DECIMAL.fullmatch(text)) and not (found and text.endswith(",000")):
        found.add((Decimal(number[1].replace(",", ".")), number[2]))
    return found or {text}


@dataclass(frozen=True)
class Question:
    """key: the right options' letters, or the right short answers.

    lowest, highest: its scores. A rating's first option has the lowest.
    """

    name: str
    type: str
    text: str = ""
    options: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    lowest: int = 0
    highest: int = 1

    @property
    def lettered(self) -> dict[str, str]:
        return dict(zip(LETTERS, self.options, strict=False))

    def mark(self, response: str) -> int:
        """response: an option's letter, or what was typed."""
        if self.type == EXTERNAL:
            raise InputError("This item has no key here. Send its score, not a response.")
        if self.type == SHORT:
            return int(any(readings(response) & readings(right) for right in self.key))
        if (letter := response.upper()) not in self.lettered:
            raise InputError(f"Choose one of {listing(self.lettered, len(LETTERS))}.")
        return (
            self.lowest + LETTERS.index(letter) if self.type == RATING else int(letter in self.key)
        )

    def check_score(self, score: int) -> int:
        if not self.lowest <= score <= self.highest:
            raise InputError(f"This item is scored {self.lowest} to {self.highest}, not {score}.")
        return score
