"""The fields of a form, made from the declarations of a verb's options."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ogive.core.options.declaring import Declaration, declarations
from ogive.core.options.reading import ReadOptions
from ogive.core.options.typed import LISTED, takes
from ogive.server.analyses.verbs import FILE, Verb
from ogive.server.workbench.labels import choice_label, label
from ogive.server.workbench.wording import BROWSER, Options

type Control = Literal["choice", "number", "text", "lines", "file", "text or file"]

_SELDOM_NEEDED = ("A table of items with slopes", "Large data", "Other options", "Output")
BANKS = (FILE, "bank", "anchors")
# The declared help lists the codes of the choices, where a form shows their names.
_HELP = frozendict(
    file="That of a run, or a table of items.",  # only `simulate` shows it
    model="The default suits most data.",
    stop_se="Leave the length blank, and each test ends once the measure is this precise.",
    q="A table with a row for each item, and a column of 0 and 1 for each skill.",
    estimator="How each person is measured.",
    method="The default suits most data.",
    key="The right answers, as q1=B,q2=A|C. Or upload a table of item and key.",
    facets="If rows are ratings: the columns that say who rated or on what, such as rater,task.",
)


@dataclass(frozen=True, kw_only=True)
class Field:
    """One option in a form. `choices` gives the words for each value."""

    name: str
    label: str
    help: str
    control: Control
    value: str
    choices: Mapping[str, str]
    is_required: bool


@dataclass(frozen=True)
class Form:
    """The fields that are shown at once, and the others under their headings."""

    first: list[Field]
    folded: dict[str, list[Field]]


def _control(declared: Declaration) -> Control:
    if (kind := takes(declared)) in ("file", "text or file"):
        return "file" if kind == "file" else "text or file"
    if declared.choices or declared.plain_type is bool:
        return "choice"
    if declared.plain_type in (int, float):
        return "number"
    return "lines" if declared.types[0] in LISTED else "text"


def _choices(declared: Declaration) -> dict[str, str]:
    default = declared.option.default
    if declared.plain_type is bool:
        if not declared.option.negatable:
            return {"": "No", "True": "Yes"}
        usual = "Default" if default is None else f"Default ({'yes' if default else 'no'})"
        return {"": usual, "True": "Yes", "False": "No"}
    stated = re.search(r"([\w-]+) \(default", declared.help)
    default = default or (stated and stated[1])
    usual = f"Default: {choice_label(default)}" if default else "Default"
    return {"": usual} | {choice: choice_label(choice) for choice in declared.choices}


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(str, value))
    return "" if value is None else str(value)


def _field(verb: Verb, name: str, value: Any, files: Mapping[str, str]) -> Field:
    declared = verb.fields[name]
    control = _control(declared)
    words = _HELP.get(name) or re.sub(r"`(\w+)`", lambda n: BROWSER.option(n[1]), declared.help)
    return Field(
        name=name,
        label=label("bank" if name == FILE else name),
        help=words + (" It takes several lines." if control == "lines" else ""),
        control=control,
        value=_text(value),
        choices=_choices(declared) if control == "choice" else files if "file" in control else {},
        is_required=name in verb.arguments,
    )


def form_of(
    verb: Verb,
    first: Iterable[str],
    values: Options,
    files: Mapping[str, str],
    banks: Mapping[str, str] = frozendict(),
    without: Collection[str] = (),
) -> Form:
    """A verb's form, filled in.

    files: the words for each file that an option may name.
    banks: the same for the banks of runs, which the options that take a bank offer too.
    """
    fields = {
        name: _field(verb, name, values.get(name), {**banks, **files} if name in BANKS else files)
        for name, declared in verb.fields.items()
        if name not in without and (not declared.option.hidden or name in values)
    }
    shown = [fields.pop(name) for name in first if name in fields]
    fields.pop(FILE, None)  # a data set is its own file
    folded: dict[str, list[Field]] = {}
    for name, field in fields.items():
        heading = verb.fields[name].heading or "Other options"
        if name in declarations(ReadOptions) and verb.name != "inspect":
            heading = "How the file is read"
        folded.setdefault(heading, []).append(field)
    in_order = sorted(folded, key=lambda heading: heading in _SELDOM_NEEDED)
    return Form(shown, {heading: folded[heading] for heading in in_order})


def sent_options(verb: Verb, sent: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """The texts that a form gave for each of the verb's options, without the blank ones."""
    options = {}
    for name, declared in verb.fields.items():
        texts = sent.get(name, [])
        if _control(declared) == "lines":
            texts = [line for text in texts for line in text.splitlines()]
        # A separator may be a space.
        if texts := [text if name == "separator" else text.strip() for text in texts]:
            options[name] = list(filter(None, texts))
    return {name: texts for name, texts in options.items() if texts}
