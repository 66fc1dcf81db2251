"""A Facets specification file, as its statements."""

import math
import re
from collections import deque
from dataclasses import dataclass, field

from ogive.core.errors import InputError
from ogive.io.companions import Companions, Lines

FOLLOWED = (
    "center", "data", "delements", "dvalues", "entered", "facets", "fair", "interrater", "labels",
    "missing", "models", "negative", "noncenter", "null", "output", "positive", "ratingscale",
    "title", "umean", "xtreme",
)  # fmt: skip
# These shape the reports, ask for further files, or stop the iterations early.
HARMLESS = (
    "anchorfile", "arrange", "ascii", "barcharts", "batch", "beep", "bias", "boxshow",
    "convergence", "csv", "glabel", "graphfile", "gstats", "hardware", "heading", "iterations",
    "juxtapose", "lefthand", "newton", "omitunobserved", "ptbiserial", "qmquotes", "query",
    "residualfile", "scorefile", "showunobserved", "simulated", "standarderrors", "subset",
    "tables", "t3onscreen", "t4maximum", "t8nbc", "totalscore", "unexpected", "usort", "vertical",
    "whexact", "winsteps", "write", "yardstick", "zscore",
)  # fmt: skip
_OTHER_NAMES = {
    "t": "title",
    "centre": "center",
    "noncentre": "noncenter",
    "entry": "entered",
    "rating": "ratingscale",
    "user": "umean",
    "anchor": "anchorfile",
    "graph": "graphfile",
    "residual": "residualfile",
    "score": "scorefile",
    "pointbiserial": "ptbiserial",
    "ptmeasure": "ptbiserial",
    "se": "standarderrors",
}
_LIST_LINE = re.compile(r"(?i)[-\d?#$@,]|x\s*[,\t]")
_LISTS = ("models", "ratingscale", "dvalues", "glabel")
_MOST_INCLUDES = 200


@dataclass(frozen=True)
class Line:
    """A line of a specification or data file, without its comment."""

    source: str
    number: int
    text: str

    @property
    def parts(self) -> list[str]:
        """Its values. A comma, an equals sign and a tab all separate them, except in quotes."""
        found = re.findall(r' *("[^"]*"|[^,=\t]*) *(?:[,=\t]|$)', self.text)
        return [part.strip().strip('"') for part in found[:-1] or [""]]

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.source}, line {self.number}: {cause}")

    def unsupported(self, what: str) -> InputError:
        return self.error(f"{what} would change the numbers, and Ogive does not support it.")

    def real(self, text: str) -> float:
        try:
            if math.isfinite(value := float(text)):
                return value
        except ValueError:
            pass
        raise self.error(f"{text[:30]!r} must be a number.")

    def whole(self, text: str, least: int, most: int) -> int:
        if not re.fullmatch(r"\d{1,12}", text, re.ASCII) or not least <= int(text) <= most:
            raise self.error(f"{text[:30]!r} must be a whole number from {least:,} to {most:,}.")
        return int(text)


@dataclass(frozen=True)
class Statement:
    """A keyword's value, as a line, and the lines of its list."""

    value: Line
    body: list[Line]

    @property
    def lines(self) -> list[Line]:
        return [self.value, *self.body] if self.value.text else self.body


@dataclass(eq=False)
class Specification:
    """The statements by keyword. ignored: those that change no estimate."""

    files: Companions
    statements: dict[str, list[Statement]] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.files.control}: {cause}")

    def every(self, keyword: str) -> list[Statement]:
        return self.statements.get(keyword, [])

    def value(self, keyword: str) -> Line | None:
        """The last that was given, unless it is blank."""
        given = self.every(keyword)
        return given[-1].value if given and given[-1].value.text else None

    def word(self, keyword: str) -> str:
        return line.text.strip('"') if (line := self.value(keyword)) else ""

    @property
    def n_facets(self) -> int:
        return line.whole(line.parts[0], 2, 30) if (line := self.value("facets")) else 2

    def facet_numbers(self, keyword: str, count: int) -> list[int] | None:
        """The facets that a keyword lists, from 0. It may list none by giving 0."""
        if (line := self.value(keyword)) is None:
            return None
        numbers = [line.whole(word, 0, count) for word in " ".join(line.parts).split()]
        return [number - 1 for number in numbers if number]

    def lines_of(self, name: str, asking: Line) -> list[Line]:
        """The lines of a file that this line names."""
        if re.search(r'(?i)\.(xlsx?|xlsm|sav|dta|rda|rdata|sdata)"?\s*$', name):
            raise asking.error(
                f"Ogive reads only text here. Save {name.strip()} as CSV, and name that file."
            )
        return _without_comments(*self.files.lines(name, asking.number))


def _without_comments(source: str, lines: Lines) -> list[Line]:
    # A leading tab stands for a blank value, so it stays.
    texts = ((n, text.partition(";")[0].replace("\xa0", " ").rstrip()) for n, text in lines)
    return [Line(source, n, text.lstrip(" ")) for n, text in texts if text.strip('\x1a", \t')]


def _keyword(line: Line, given: str) -> str:
    word = re.sub(r"[^a-z0-9]", "", given.lower())
    names = {name: name for name in (*FOLLOWED, *HARMLESS)} | _OTHER_NAMES
    if word in names:
        return names[word]
    found = {
        keyword
        for name, keyword in names.items()
        if name.startswith(word) or (len(name) > 3 and word.startswith(name.removesuffix("s")))
    }
    if len(found) != 1:
        raise line.error(
            f"{given.strip()[:30]}= is no keyword that Ogive supports, and it might change the "
            "numbers."
        )
    return found.pop()


def _with_includes(specification: Specification, lines: list[Line]) -> deque[Line]:
    waiting, found, count = deque(lines), deque[Line](), 0
    while waiting:
        if not (line := waiting.popleft()).text.startswith("%"):
            found.append(line)
        elif (count := count + 1) > _MOST_INCLUDES:
            raise line.error(f"up to {_MOST_INCLUDES} files may be included.")
        else:
            waiting.extendleft(reversed(specification.lines_of(line.text[1:], line)))
    return found


def _label_lines(waiting: deque[Line]) -> list[Line]:
    """Each facet's block with its closing asterisk."""
    body = []
    while waiting and re.match(r'\s*"?[\d*]', waiting[0].text):
        body.append(waiting.popleft())
    return body


def parse_specification(lines: Lines, files: Companions) -> Specification:
    specification = Specification(files)
    waiting = _with_includes(specification, _without_comments(str(files.control), lines))
    while waiting:
        if (line := waiting.popleft()).text.strip().startswith("*"):
            continue
        given, *rest = re.split(r"[=,\t]", line.text.strip(), maxsplit=1)
        keyword = _keyword(line, given)
        value = Line(line.source, line.number, "".join(rest).strip().removeprefix("=").strip())
        body: list[Line] = []
        if keyword == "data" and not value.text:
            body, waiting = list(waiting), deque()
        elif keyword == "labels" and re.match(r"\d+ *[,=\t]", value.text):
            body = [value, *_label_lines(waiting)]
        elif keyword == "labels":
            body = (
                specification.lines_of(value.text, value) if value.text else _label_lines(waiting)
            )
        while keyword in _LISTS and waiting and _LIST_LINE.match(waiting[0].text.strip()):
            entry = waiting.popleft()
            body.append(Line(entry.source, entry.number, entry.text.strip()))
        if keyword in HARMLESS:
            specification.ignored.append(f"{given.strip()}= (line {line.number})")
        specification.statements.setdefault(keyword, []).append(Statement(value, body))
    return specification
