"""Whether the files of a repeated run agree with those of the record."""

import math
import re
from itertools import zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from ogive.io.files import contents_of
from ogive.io.output.run_records import Output, RunRecord

type Verdict = Literal["agrees", "differs", "altered", "not compared"]

# Tables have six decimals, and another processor may round the last of them the other way.
TOLERANCE = 1.5e-6
_NUMBER = re.compile(rb'(?<![\w."])(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)(?![\w."])')
# Lines of a summary that say where things were and what made them, and are no results.
_PLACES = re.compile(rb'\s*"(source|input|ogive_version)":')


class Agreement(NamedTuple):
    """The verdict on one file. "altered" means that the original is not what its run wrote."""

    file: str
    verdict: Verdict
    detail: str = ""


def compare_runs(
    record: RunRecord, folder: Path, repeated: RunRecord, new_folder: Path
) -> list[Agreement]:
    return [
        _compare(
            folder / name, record.outputs.get(name), new_folder / name, repeated.outputs.get(name)
        )
        for name in record.outputs | repeated.outputs
    ]


def _compare(first: Path, was: Output | None, second: Path, now: Output | None) -> Agreement:
    name = first.name
    if was is None or now is None:
        return Agreement(name, "differs", f"only the {'repeat' if now else 'first run'} wrote it")
    is_there = first.is_file()
    if is_there and contents_of(first).sha256 != was.sha256:
        return Agreement(name, "altered", "the original has been changed since its run")
    if first.suffix == ".xlsx":
        return Agreement(name, "not compared", "it holds the tables again, and when it was made")
    if was.agrees_with(now):
        return Agreement(name, "agrees", "" if is_there else "by its hash; the original is gone")
    if is_there and first.suffix in (".csv", ".json"):
        return _compare_numbers(first, second)
    return Agreement(name, "differs")


def _compare_numbers(first: Path, second: Path) -> Agreement:
    largest, where = 0.0, 0
    with first.open("rb") as old_lines, second.open("rb") as new_lines:
        for number, (old, new) in enumerate(zip_longest(old_lines, new_lines, fillvalue=b""), 1):
            if old == new or (_PLACES.match(old) and _PLACES.match(new)):
                continue
            olds, news = _NUMBER.split(old), _NUMBER.split(new)
            if olds[::2] != news[::2]:
                return Agreement(first.name, "differs", f"at line {number:,}")
            for was, now in zip(olds[1::2], news[1::2], strict=True):
                gap = 0.0 if was == now else abs(float(was) - float(now))
                if gap > largest or math.isnan(gap):
                    largest, where = math.inf if math.isnan(gap) else gap, number
    if largest <= TOLERANCE:
        return Agreement(first.name, "agrees", "but for rounding" if largest else "")
    return Agreement(first.name, "differs", f"by up to {largest:.3g}, at line {where:,}")
