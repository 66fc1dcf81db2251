"""Messages and fixes in the words of the forms.

A run speaks as the command does, so that its files equal the command's. What a page shows of it is
put into the forms' words here.
"""

import re
import shlex
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from ogive.core.advice import SHELL, Wording
from ogive.core.errors import listing
from ogive.server.analyses.records import Run
from ogive.server.analyses.verbs import VERBS
from ogive.server.workbench.labels import label, value_words

type Options = Mapping[str, Any]

_LONGEST_IN_TEXT, _LONGEST_ON_BUTTON = 400, 60
# What a button says, where that is better than the option's label and value.
_ACTIONS = frozendict(
    drop="Leave out {}",
    exclude="Set aside {}",
    reverse="Reverse {}",
    missing="Treat {} as missing",
    testlet="Join {} as a testlet",
    collapse="Merge categories {}",
    split="Split {}",
    unanchor="Estimate {} afresh",
    facets="Take {} as a facet",
    key="Use this key",
    q="Use the suggested Q-matrix",
)
_REPEATS = frozendict(
    first="Keep each person's first row",
    last="Keep each person's last row",
    all="Treat every row as a person",
)


def _shortened(words: str, longest: int) -> str:
    """A long list of names is cut between two of them, and says how many more there are."""
    if len(words) <= longest:
        return words
    if not (shown := words[:longest].split(",")[:-1]):
        return f"{words[: longest - 1]}…"
    return listing(words.split(","), len(shown))


class BrowserWording(Wording):
    """Options as the labels of the forms of a data set."""

    def option(self, name: str) -> str:
        return f"“{label(name)}”"

    def setting(self, name: str, value: object) -> str:
        return f"“{label(name)}: {_shortened(value_words(name, value), _LONGEST_IN_TEXT)}”"

    def together(self, settings: list[str]) -> str:
        return " and ".join(settings)


BROWSER = BrowserWording()


def button_words(fix: Options) -> str:
    """What pressing a fix's button does."""
    actions = []
    for name, value in fix.items():
        words = _shortened(value_words(name, value), _LONGEST_ON_BUTTON)
        if name == "repeats" and value in _REPEATS:
            actions.append(_REPEATS[value])
        elif name in _ACTIONS:
            actions.append(
                _ACTIONS[name].format(words.replace(":", " by ") if name == "split" else words)
            )
        else:
            actions.append(f"{label(name)}: {words}")
    return "; ".join(actions)


@cache
def _flags() -> dict[str, tuple[str, bool]]:
    """For each flag, its option, and False if it turns that off."""
    names = {name for verb in VERBS.values() for name in verb.fields}
    negative = {SHELL.setting(name, False): (name, False) for name in names}
    return negative | {SHELL.option(name): (name, True) for name in names}


def _flag_in_words(found: re.Match[str]) -> str:
    if found[0] not in _flags():
        return found[0]
    name, is_on = _flags()[found[0]]
    return BROWSER.option(name) if is_on else BROWSER.setting(name, False)


def _code_in_words(found: re.Match[str]) -> str:
    """What stood in backticks: an option with its value, or anything else."""
    space, code = found[1], found[2]
    flag, value = re.split("[ =]|$", code, maxsplit=1)
    if flag == SHELL.option("out"):  # each run has a folder of its own
        return ""
    if flag in _flags() and re.fullmatch(r"[^\s'\"\\]+|'[^']*'", value):
        return space + BROWSER.setting(_flags()[flag][0], shlex.split(value)[0])
    is_worded = code.startswith("“") or flag in _flags()
    return space + (code if is_worded else f"“{code}”")


def reworded(message: str, fixes: Iterable[Options] = ()) -> str:
    """A message of the command, with the fixes that it suggests, as a page shows it."""
    settings = {
        SHELL.setting(name, part): BROWSER.setting(name, part)
        for fix in fixes
        for name, value in fix.items()
        for part in (value if isinstance(value, list) else [value])
    }
    if settings:
        longest_first = sorted(settings, key=len, reverse=True)
        any_setting = rf"(?:{'|'.join(map(re.escape, longest_first))})(?![\w-]|[,.]\w)"
        message = re.sub(any_setting, lambda found: settings[found[0]], message)
    message = re.sub(r"( ?)`([^`]+)`", _code_in_words, message)
    message = re.sub(r"(?<![\w-])-{2}[a-z][a-z-]*", _flag_in_words, message)
    message = re.sub(r"” “", "” and “", message)
    message = re.sub(r"\bPass\s+(?=“)", "Choose ", message)
    return re.sub(r"\bpass\s+(?=“)", "choose ", message)


def doing(run: Run) -> str:
    """What a run that is under way is at."""
    if (progress := run.progress) is None:
        return "Waiting for its turn"
    return progress.doing + (f": {progress.done:,} of {progress.total:,}" if progress.total else "")
