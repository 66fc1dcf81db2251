"""The syntax of a control file: settings, item labels, and then perhaps the data."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ogive.errors import InputError, listing
from ogive.formats.companions import Companions, Lines
from ogive.formats.winsteps.keywords import PRESENTATION, UNSUPPORTED, full_names

_SETTING = re.compile(r"""\s*([^\s=;"']+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^;]*))(.*)""")
_END_OF_LABELS = re.compile(r"\s*END\s*(LABELS?|NAMES?)\s*(;|$)", re.IGNORECASE)
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_MOST_SETTING_LINES = 2_000_000


@dataclass(frozen=True)
class Setting:
    """rows: the lines between its two asterisks, if it has a list."""

    name: str
    line: int
    value: str
    rows: Lines | None = None


def uncommented(line: str) -> str:
    return line.partition(";")[0].rstrip()


def as_number(text: str) -> float | None:
    """A number, or a sum of products such as 2*10+1."""
    if len(text) > 100 or not re.fullmatch(rf"{_NUMBER}(?:[-+*/]{_NUMBER})*", text):
        return None
    total = term = 0.0
    for sign, number in re.findall(rf"([-+*/])({_NUMBER})", f"+{text}"):
        if sign in "+-":
            total, term = total + term, 0.0
        term = (
            math.nan if sign == "/" and not float(number) else _OPERATORS[sign](term, float(number))
        )
    return total + term if math.isfinite(total + term) else None


@dataclass(eq=False)
class Control:
    """ignored: the settings that only shape Winsteps' own output."""

    files: Companions
    settings: dict[str, Setting] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    data: Lines = field(default_factory=list)

    def __contains__(self, name: str) -> bool:
        return name in self.settings

    def error(self, name: str, cause: str, line: int | None = None) -> InputError:
        if name not in self:
            return InputError(f"{self.files.control}: {name}= {cause}")
        return self.files.error(line or self.settings[name].line, f"{name}= {cause}")

    def text(self, name: str, default: str = "") -> str:
        return self.settings[name].value if name in self else default

    def number(self, name: str, default: float | None, least: float, most: float) -> float:
        if name not in self and default is None:
            raise self.error(name, "is missing.")
        value = as_number(self.text(name)) if name in self else default
        if value is None or not least <= value <= most:
            raise self.error(
                name, f"must be a number from {least:,} to {most:,}, not {self.text(name)[:30]!r}."
            )
        return value

    def whole(self, name: str, default: int | None, least: int, most: int) -> int:
        if (value := self.number(name, default, least, most)) % 1:
            raise self.error(name, "must be a whole number.")
        return int(value)

    def letter(self, name: str, choices: str) -> str:
        """Of a value that is a word. The first choice is the default."""
        if (first := self.text(name, choices)[0].upper()) not in choices:
            raise self.error(name, f"must begin with {' or '.join(choices)}.")
        return first

    def rows(self, name: str) -> Iterator[tuple[str, str]]:
        """A list's lines, inline or from the files that it names, each after its place."""
        if (setting := self.settings.get(name)) is None:
            return
        sources = (
            [(str(self.files.control), setting.rows)]
            if setting.rows is not None
            else self.named_files(name)
        )
        for source, lines in sources:
            for number, line in lines:
                if text := uncommented(line).strip():
                    yield f"{source}, line {number}: {name}=", text

    def named_files(self, name: str) -> list[tuple[str, Lines]]:
        setting = self.settings[name]
        names = setting.value.removeprefix("*").split("+")
        if len(names) > 100:
            raise self.error(name, "names more than 100 files.")
        return [self.files.lines(own, setting.line) for own in names]


def _joined(lines: Lines, position: int) -> tuple[str, int]:
    """A line with its continuations, and the position after them."""
    parts = [lines[position][1]]
    while (
        uncommented(parts[-1]).endswith("+")
        and position + 1 < len(lines)
        and lines[position + 1][1].lstrip().startswith("+")
    ):
        position += 1
        parts[-1:] = uncommented(parts[-1])[:-1], lines[position][1].lstrip()[1:]
    # Each piece of a quoted value may have its own quotation marks.
    return re.sub(r'"\0"|\0', "", "\0".join(parts)), position + 1


def parse_control(lines: Lines, files: Companions) -> Control:
    control, position = Control(files), 0
    while position < min(len(lines), _MOST_SETTING_LINES):
        number = lines[position][0]
        text, position = _joined(lines, position)
        text = re.sub(r"(?i)^\s*&INST\b", "", text)
        if not (plain := uncommented(text).strip()):
            continue
        if plain.upper() in ("&END", "/"):
            break
        match = _SETTING.match(text)
        if not match or uncommented(match[5]).strip(" ,\t"):
            raise files.error(
                number,
                f"{plain[:40]!r} is no NAME = value. Give one setting a line, and end them with "
                "&END.",
            )
        value, rows = (
            match[2] or match[3] or (match[4] or "").strip().removesuffix(",").strip(),
            None,
        )
        if len(names := full_names(match[1])) != 1:
            cause = (
                f"may be {listing(sorted(names))}. Spell it out"
                if names
                else (
                    "is no setting that Ogive knows, and so might change the numbers. Remove it "
                    "if it does not"
                )
            )
            raise files.error(number, f"{match[1][:40]}= {cause}.")
        name = names.pop()
        if (match[4] or "").strip() == "*" and name not in ("PSELECT", "ISELECT"):
            end = next(
                (n for n in range(position, len(lines)) if uncommented(lines[n][1]).strip() == "*"),
                None,
            )
            if end is None:
                raise files.error(
                    number, f"the list of {name}= never ends. Close it with a line that holds *."
                )
            rows, position = lines[position:end], end + 1
        _keep(control, Setting(name, number, value, rows))
    _split_rest(control, lines[position:])
    return control


def _keep(control: Control, setting: Setting) -> None:
    name = setting.name
    control.settings.pop(name, None)  # the last one given counts, and their order is kept
    if name in PRESENTATION:
        control.ignored.append(f"{name}= (line {setting.line})")
    elif name in UNSUPPORTED:
        if setting.value.strip() and not re.fullmatch(
            UNSUPPORTED[name], setting.value, re.IGNORECASE
        ):
            raise control.files.error(
                setting.line,
                f"{name}={setting.value[:30]} would change the numbers, and Ogive does not "
                "support it.",
            )
    elif setting.value.strip() or (setting.value and name == "CODES"):
        control.settings[name] = setting


def _split_rest(control: Control, lines: Lines) -> None:
    end = next((n for n, (_, line) in enumerate(lines) if _END_OF_LABELS.match(line)), None)
    if end is not None:
        labels, control.data = lines[:end], lines[end + 1 :]
    elif "DATA" in control:
        labels = lines
    elif control.letter("INUMB", "NY") == "Y" or "ILFILE" in control:
        labels, control.data = [], lines
    else:
        raise InputError(
            f"{control.files.control}: there are no data. Name a file with DATA=, or put them "
            "after END LABELS."
        )
    control.labels = [
        uncommented(line).strip() for _, line in labels if not line.lstrip().startswith(";")
    ]
    if "ILFILE" in control:
        control.labels = [text for _, text in control.rows("ILFILE")]
