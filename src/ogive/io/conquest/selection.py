"""Which cases and items a command file analyses, and the weights of the cases."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ogive.io.conquest.commands import Command, named
from ogive.io.conquest.scoring import as_code, chosen_items, listed_codes
from ogive.numerics.arrays import Flags, Floats

_WORDS = {"blank": "", "dot": "."}


def _variable(command: Command, name: str, fields: pd.DataFrame) -> pd.Series:
    if name not in fields:
        raise command.error(f"{name[:30]!r} is not a variable of the format.")
    return fields[name]


def kept_cases(commands: Sequence[Command], fields: pd.DataFrame) -> Flags:
    """The cases that every `keepcases` lists, and no `dropcases` does."""
    kept, keeping = np.ones(len(fields), bool), list[str]()
    for command in named(commands, "keepcases", "dropcases"):
        names = re.findall(r"[^\s,]+", command.options.lower())
        values = [_WORDS.get(code.lower(), code) for code in listed_codes(command.arguments)]
        if not names or not values:
            raise command.error(f"it takes values and a variable, as in {command.name} 1,2 ! sex.")
        listed = np.any(
            [_variable(command, name, fields).map(as_code).isin(values) for name in names], axis=0
        )
        if command.name == "dropcases":
            kept &= ~listed
        elif len(names) > 1 or names[0] in keeping:  # they might add up, or narrow each other
            raise command.error("give one keepcases for each variable, with all of its values.")
        else:
            kept &= listed
            keeping += names
        if not kept.any():
            raise command.error("it leaves no case.")
    return kept


def kept_items(commands: Sequence[Command], facet: str, count: int) -> Flags:
    """The items that no `delete` lists."""
    kept = np.ones(count, bool)
    for command in named(commands, "delete"):
        if command.arguments or not command.options:
            raise command.error(f"it takes only items, as in delete ! {facet}(2,5-7).")
        kept[chosen_items(command, facet, count)] = False
        if not kept.any():
            raise command.error("it leaves no item.")
    return kept


def case_weights(
    commands: Sequence[Command], fields: pd.DataFrame, source: str, lines: Sequence[int]
) -> Floats | None:
    """The weights, scaled to average 1; None where all are alike."""
    given = named(commands, "caseweight")
    if not given or not (command := given[-1]).arguments:
        return None
    cells = _variable(command, command.arguments.lower(), fields)
    weights: Floats = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(odd := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise command.error(
            f"{source}, line {lines[int(odd[0])]}, has the weight {cells.iloc[odd[0]]!r}, but "
            "every case needs one of 0 or more."
        )
    if not weights.any():
        raise command.error("every weight is 0.")
    return weights / weights.mean() if np.ptp(weights) else None


def refuse_shared_ids(
    layout: Command, fields: pd.DataFrame, source: str, lines: Sequence[int]
) -> None:
    """Stop at a pid that has several records.

    In ConQuest the records of one pid are one case, such as a pupil whom two raters marked.
    """
    if "pid" not in fields:
        return
    if len(again := np.flatnonzero(fields["pid"].duplicated() & (fields["pid"] != ""))):
        raise layout.error(
            f"{source}, line {lines[int(again[0])]}, repeats the pid "
            f"{fields['pid'].iloc[again[0]]}, but no term of the model tells its records apart. "
            "Add one, such as rater. If they are different cases, rename pid to id in the format."
        )
