"""An item as a learner meets it, and the marking of their answer."""

import re
import string
from dataclasses import dataclass
from decimal import Decimal

from ogive.data.table import clean_name
from ogive.errors import InputError, listing

CHOICE, SHORT, RATING, EXTERNAL = "choice", "short", "rating", "external"
LETTERS = string.ascii_uppercase
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DECIMAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)")


def readings(answer: str) -> set[str | Decimal]:
    """What a typed answer may mean. Letter case, spacing and a number's spelling do not matter."""
    text = " ".join(clean_name(answer).casefold().replace("\N{MINUS SIGN}", "-").split())
    text = re.sub(r" ?([-+/=:()]) ?", r"\1", text)
    found: set[str | Decimal] = set()
    if _GROUPED.fullmatch(text):
        found.add(Decimal(text.replace(",", "")))
    if _DECIMAL.fullmatch(text) and not (found and text.endswith(",000")):
        found.add(Decimal(text.replace(",", ".")))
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
