"""The verbs that the server runs: their options from a form, and the code that repeats a run."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath, PureWindowsPath
from shlex import quote
from typing import Annotated, Any, TypedDict

from ogive.core.advice import PYTHON, SHELL, Fix, option, speaking
from ogive.core.errors import InputError, listing
from ogive.core.options.adaptive import SimulateOptions
from ogive.core.options.banks import ScoreOptions
from ogive.core.options.calibration import CalibrateOptions, ReliabilityOptions
from ogive.core.options.declaring import Declaration, Group, Option, declarations, heading
from ogive.core.options.diagnosis import DiagnoseOptions
from ogive.core.options.reading import InspectOptions
from ogive.core.options.typed import takes, typed_value
from ogive.core.options.values import FilePath

FILE = "file"
_WEIGHTS = ("weights", "frequencies")
_GROWING = {
    *("missing", "exclude", "order", "reverse", "drop", "collapse", "testlet", "split"),
    *("unanchor", "field_test", "thresholds", "interactions", "bias"),
}


class _Arguments(TypedDict, total=False):
    """The files that verbs take before their options."""

    file: Annotated[FilePath, Option("The responses or, to simulate, the bank.", "FILE")]
    q: Annotated[
        FilePath, Option("The Q-matrix: a table of item, and a 0/1 column for each skill.", "FILE")
    ]
    bank: Annotated[FilePath, Option("A bank.json, or a table of items.", "FILE")]


@heading("Output")
class _Saving(TypedDict, total=False):
    """The options of `ogive.save` that a run may set."""

    xlsx: Annotated[bool, Option("Also write all the tables as results.xlsx.")]


@dataclass(frozen=True)
class Verb:
    """A verb as the server offers it.

    Attributes:
        arguments: The files that it cannot do without, in the order of its function's.
        without: Options that its command leaves out.
    """

    name: str
    group: Group
    arguments: tuple[str, ...] = (FILE,)
    without: tuple[str, ...] = ()

    @cached_property
    def fields(self) -> Mapping[str, Declaration]:
        """Its arguments and options. One that is not known to take text or a file is left out."""
        found = {name: declarations(_Arguments)[name] for name in self.arguments}
        found |= {**declarations(self.group), **declarations(_Saving)}
        return {
            name: declared
            for name, declared in found.items()
            if takes(declared) and name not in self.without
        }

    def field(self, name: str) -> Declaration:
        if name not in self.fields:
            raise InputError(f"Here, {self.name} has no option {name[:40]!r}.")
        return self.fields[name]

    def takes_file(self, name: str) -> bool:
        return takes(self.field(name)) != "text"

    def options(self, given: Mapping[str, Any], files: Collection[str]) -> dict[str, Any]:
        """The checked options, as the command would read them. Blank ones are left out.

        given: for each option a text, a value, or a list of them.
        files: the names of the uploads, which are all that an option can name.
        """
        options = {}
        for name, value in given.items():
            declared = self.field(name)
            if texts := _texts(value):
                if any("\0" in text for text in texts):
                    raise InputError(f"{option(name)} holds a character that cannot be typed.")
                options[name] = typed_value(declared, texts)
                declared.check(options[name])
                _refuse_paths(declared, options[name], files)
                if options[name] is False and not declared.option.negatable:
                    del options[name]  # it is off unless it is typed
        for name in self.arguments:
            if name not in options:
                raise InputError(f"To {self.name}, upload {option(name)}. {self.fields[name].help}")
        return options

    def inputs(self, options: Mapping[str, Any], files: Collection[str]) -> list[str]:
        """The uploads that these options name."""
        named = (
            _upload_in(value, files) for name, value in options.items() if self.takes_file(name)
        )
        return list(dict.fromkeys(filter(None, named)))

    def adding(self, options: Mapping[str, Any], fix: Mapping[str, Any]) -> dict[str, Any]:
        """The options with a fix, which adds to earlier repairs and replaces anything else."""
        added = {**options, **fix}
        for name in fix.keys() & options.keys() & _GROWING:
            added[name] = list(dict.fromkeys([*_texts(options[name]), *_texts(fix[name])]))
        return added

    def folder(self, options: Mapping[str, Any]) -> str:
        """The name that the command gives the folder of results."""
        return f"{PurePath(options[FILE]).stem}-{self.name}"

    def command(self, options: Mapping[str, Any]) -> str:
        typed = Fix({name: value for name, value in options.items() if name != FILE})
        with speaking(SHELL):
            return f"ogive {self.name} {quote(options[FILE])} {typed}".strip()

    def parted(self, options: Mapping[str, Any]) -> tuple[list[str], Fix, Fix]:
        """The function's arguments, its keywords, and the keywords of `ogive.save`."""
        saving = Fix({name: options[name] for name in declarations(_Saving) if name in options})
        others = {*self.arguments, *saving}
        keywords = Fix({name: value for name, value in options.items() if name not in others})
        return [options[name] for name in self.arguments], keywords, saving

    def python(self, options: Mapping[str, Any]) -> str:
        arguments, keywords, saving = self.parted(options)
        with speaking(PYTHON):
            call = ", ".join(filter(None, [*map(repr, arguments), str(keywords)]))
            save = ", ".join(filter(None, ["result", repr(self.folder(options)), str(saving)]))
        return f"import ogive\n\nresult = ogive.{self.name}({call})\nogive.save({save})"


VERBS = frozendict(
    (verb.name, verb)
    for verb in (
        Verb("inspect", InspectOptions),
        Verb("calibrate", CalibrateOptions),
        Verb("diagnose", DiagnoseOptions, (FILE, "q"), without=("reverse",)),
        Verb("reliability", ReliabilityOptions),
        Verb("score", ScoreOptions, (FILE, "bank"), without=_WEIGHTS),
        Verb("simulate", SimulateOptions, without=_WEIGHTS),
    )
)


def verb_named(name: str) -> Verb:
    if name not in VERBS:
        raise InputError(f"The verb must be one of {listing(VERBS)}, not {name[:40]!r}.")
    return VERBS[name]


def _texts(value: Any) -> list[str]:
    parts = value if isinstance(value, list | tuple) else [value]
    return [str(part) for part in parts if part is not None and part != ""]


def _upload_in(value: Any, files: Collection[str]) -> str | None:
    """The upload that a value names, whole or as "book.xlsx#sheet"."""
    name = str(value).partition("#")[0]
    return name if name in files else None


def _refuse_paths(declared: Declaration, value: Any, files: Collection[str]) -> None:
    """A job works in a folder with only its uploads, so text is harmless unless it leads out."""
    if (kind := takes(declared)) == "text":
        return
    text = str(value)
    leads_out = PureWindowsPath(text).anchor or re.search(r"(^|[\\/])\.\.([\\/#]|$)|\+[\\/]", text)
    if leads_out or (kind == "file" and not _upload_in(text, files)):
        raise InputError(
            f"{option(declared.name)} takes a file that you upload, and {text[:60]!r} is not one."
        )
