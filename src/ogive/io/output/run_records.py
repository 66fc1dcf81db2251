"""`record.json`: what a run read, what it was asked to do, and what it wrote."""

import codecs
import hashlib
import html
import json
import os
import platform
import shlex
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from importlib import import_module, resources
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ogive.core.digests import InMemory
from ogive.core.errors import InputError
from ogive.core.invocations import Contents, Invocation, located
from ogive.io.files import contents_of, read_bytes
from ogive.version import __version__

RECORD = "record.json"
_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow")
_LARGEST_RECORD = 64 * 2**20
# A larger result is a table of data, which names no file.
_LARGEST_WITH_PATHS = 16 * 2**20
# One option can name a part of a file, or several files.
_JOINERS = "#+,"

_Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
_Line = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$")]
_FileName = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f/\\:]+$")]


class _Entry(BaseModel):
    """A part of a record. It may come from anyone, so a field that is not known is refused."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Input(_Entry):
    """A file that the run read, or a folder, which has no size.

    Attributes:
        path: From the folder of the record.
        replaced: The run's own results took its place.
    """

    path: str
    sha256: _Hash
    size: int | None = None
    replaced: bool = False

    @property
    def contents(self) -> Contents:
        return Contents(self.sha256, self.size)


class Output(_Entry):
    """A file that the run wrote.

    Attributes:
        without_paths: Its hash if it named files without their folders, where that is another.
    """

    sha256: _Hash
    without_paths: _Hash | None = None

    def agrees_with(self, other: Output) -> bool:
        return (self.without_paths or self.sha256) == (other.without_paths or other.sha256)


class Saving(_Entry):
    """The options of `ogive.save` that decide which files there are."""

    report: bool
    diagnostics: bool
    xlsx: bool


class RunRecord(_Entry):
    """The content of `record.json`.

    Attributes:
        arguments: Plain values and lists. {"input": path} is one of `inputs`, {"joined": [...]} a
            text with such files in it, and {"object": type, "sha256": hash} a value in no file.
    """

    format: Literal[1]
    verb: _Line
    started_from: Literal["command line", "Python"]
    arguments: dict[_Line, Any]
    drawn_seed: int | None = None
    saving: Saving
    versions: dict[_Line, _Line]
    inputs: list[Input]
    outputs: dict[_FileName, Output]


def read_record(path: Path) -> RunRecord:
    try:
        return RunRecord.model_validate_json(read_bytes(path, _LARGEST_RECORD))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(
            f"{path} is no record that this Ogive can read ({place!r}: {first['msg']})."
        ) from None


@cache
def versions() -> Mapping[str, str]:
    """Those of Ogive, Python and the libraries that work out the numbers."""
    # Clones of different dates share a version, so the code has a hash too.
    code = hashlib.sha256()
    for file in sorted(Path(str(resources.files("ogive"))).rglob("*.py"), key=Path.as_posix):
        code.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return {
        "ogive": __version__,
        "ogive code": code.hexdigest()[:12],
        "python": platform.python_version(),
        **{name: import_module(name).__version__ for name in _LIBRARIES},
    }


def way_to(source: Path, folder: Path) -> str:
    """The path from folder to source: relative, so that it stays true when both move together."""
    try:
        return Path(os.path.relpath(source, folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return source.as_posix()


class RecordWriter:
    """Makes the record of a run whose results go into this folder."""

    def __init__(self, invocation: Invocation, saving: Saving, folder: Path) -> None:
        self.invocation, self.saving, self.folder = invocation, saving, folder

    def text(self, outputs: Mapping[str, Output], replaced: Collection[str]) -> str:
        """replaced: the names of the files in the folder that the run writes or removes."""
        invocation, inputs = self.invocation, []
        for place, contents in invocation.contents.items():
            path = way_to(place, self.folder)
            inputs.append(
                Input(
                    path=path, sha256=contents.sha256, size=contents.size, replaced=path in replaced
                )
            )
        record = RunRecord(
            format=1,
            verb=invocation.verb,
            started_from="command line" if invocation.in_shell else "Python",
            arguments={
                name: value
                if isinstance(value, str) and name in invocation.words
                else self._stored(value)
                for name, value in invocation.arguments.items()
            },
            drawn_seed=invocation.drawn_seed,
            saving=self.saving,
            versions=dict(versions()),
            inputs=sorted(inputs, key=lambda entry: entry.path),
            outputs=dict(outputs),
        )
        return json.dumps(record.model_dump(exclude_defaults=True), indent=1) + "\n"

    def _stored(self, value: Any) -> Any:
        if isinstance(value, InMemory):
            return {"object": value.kind, "sha256": value.sha256}
        if isinstance(value, list):
            return [self._stored(part) for part in value]
        if not isinstance(value, str | Path):
            return value
        parts = list(self._parts(os.fspath(value)))
        return parts[0] if len(parts) == 1 else {"joined": parts}

    def _parts(self, text: str) -> Iterator[Any]:
        """The text, with the files that it begins with as inputs."""
        ends = [n for n, character in enumerate(text[:4096]) if character in _JOINERS]
        for end in (len(text), *reversed(ends)):
            if end and (place := self.invocation.spellings.get(Path(text[:end]))):
                yield {"input": way_to(place, self.folder)}
                if end < len(text):
                    yield text[end]
                    yield from self._parts(text[end + 1 :])
                return
        yield text

    def output(self, written: Path, names: Collection[str]) -> Output:
        """The entry of a file that was just written. names: those of all the run's files."""
        contents = contents_of(written)
        if written.name == "persons.csv" or (contents.size or 0) > _LARGEST_WITH_PATHS:
            return Output(sha256=contents.sha256)
        return self.output_of(written.read_bytes(), contents.sha256, names)

    def output_of(self, content: bytes, sha256: str, names: Collection[str]) -> Output:
        """The entry of a file with this hash, of which `content` must be the same in a repeat."""
        # A folder of responses may have thousands of files, and results name only the folder.
        spellings = self.invocation.spellings
        paths = {
            *(path for path in spellings if path.parent not in spellings),
            *(self.folder / name for name in names),
        }
        short = {os.fspath(path): located(path).name for path in paths if path.parent != Path()}
        # What was typed may be written otherwise than `Path` writes it, as ./responses.csv is.
        for typed in self.invocation.arguments.values():
            if isinstance(typed, str) and Path(typed) in self.invocation.spellings:
                short[typed] = located(Path(typed)).name
        # Advice names the folder for the next run after this one's.
        short |= dict.fromkeys([f"{self.folder}-revised", str(self.folder / "revised")], "revised")
        content = content.removeprefix(codecs.BOM_UTF8)  # an accent in a path may be its cause
        for path in sorted(short, key=len, reverse=True):
            pairs = zip(_spellings(path), _spellings(short[path]), strict=True)
            for long, plain in dict.fromkeys(pairs):
                content = content.replace(long, plain)
        neutral = hashlib.sha256(content).hexdigest()
        return Output(sha256=sha256, without_paths=None if neutral == sha256 else neutral)


def _spellings(path: str) -> list[bytes]:
    """How a result may write a path: in advice or not, and in a page, JSON, CSV or plain text."""
    return [
        written.encode(errors="replace")
        for text in (shlex.quote(path), path)
        for written in (
            html.escape(text).replace("&#x27;", "&#39;").replace("&quot;", "&#34;"),
            json.dumps(text, ensure_ascii=False)[1:-1],
            text.replace('"', '""'),
            text,
        )
    ]
