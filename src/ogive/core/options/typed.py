"""Options' values from the text that was typed for them, and which options may name a file."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from ogive.core.advice import option
from ogive.core.errors import InputError
from ogive.core.options.declaring import Declaration
from ogive.core.options.values import Codes, Cuts, Names, Orders, Persons, Specs

type Takes = Literal["text", "file", "text or file"]

# Options of these types may be typed several times. The values are joined by commas, or listed.
JOINED, LISTED = (Names, Cuts), (Specs, Orders, Codes)
_ONLY_TEXT = (bool, int, float, str, Sequence[int], Sequence[str], *JOINED, *LISTED)
_IN_WORDS: dict[Any, str] = {bool: "true or false", int: "a whole number", float: "a number"}
_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def takes(declared: Declaration) -> Takes | None:
    """What the option's value may be. None: a place, such as an address, or of an unknown type."""
    metavar, first = declared.option.metavar or "", declared.types[0]
    if re.search("ADDRESS|URL|DIR|HOST|PATH", metavar):
        return None
    if "FILE" in metavar:
        is_either = first is Persons or (first is str and len(declared.types) > 1)
        return "text or file" if is_either else "file"
    is_text = declared.choices or all(kind in _ONLY_TEXT for kind in declared.types)
    return "text" if is_text else None


def typed_value(declared: Declaration, texts: Sequence[str]) -> Any:
    """What the verb is given for an option that was typed with each of these texts."""
    first, name = declared.types[0], option(declared.name)
    if first in JOINED:
        return ",".join(texts)
    if first in LISTED:
        return list(texts)
    if len(set(texts)) > 1:
        raise InputError(f"{name} is given more than once, but takes one value.")
    text, kind = texts[0], declared.plain_type
    if first is Persons:
        digits = re.fullmatch(r"-?(\d{1,18}|\d{1,3}([,_]\d{3}){1,5})", text)
        return int(digits[0].replace(",", "")) if digits else text
    with suppress(KeyError, ValueError):
        value = _TRUTHS[text.lower()] if kind is bool else (kind or str)(text)
        if kind is not float or math.isfinite(float(text)):
            return value
    raise InputError(f"{name} must be {_IN_WORDS[kind]}, not {text[:40]!r}.")
