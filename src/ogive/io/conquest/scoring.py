"""The scores that a command file's codes, recodings, keys and scores give."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ogive.data.scoring.codes import LARGEST_CODE
from ogive.io.conquest.commands import Command, named
from ogive.numerics.arrays import Flags, Floats, Ints


def as_code(text: str) -> str:
    """A response as it is compared: 02 and 2 are one code."""
    return re.sub(r"^0+(?=\d+$)", "", text.strip('"').strip())


def listed_codes(text: str) -> list[str]:
    return [as_code(code) for code in re.findall(r'"[^"]*"|[^\s,]+', text)]


def _all_lists(command: Command) -> list[list[str]]:
    return [listed_codes(text) for text in re.findall(r"\(([^()]*)\)", command.arguments)]


def scored_dimension(command: Command) -> int:
    """The dimension, from 0, on which a `score` command puts its items."""
    given = {n: scores for n, scores in enumerate(_all_lists(command)[1:]) if scores}
    # A list of zeros says the same as an empty one.
    loading = [n for n, scores in given.items() if any(score.strip("0.") for score in scores)]
    if len(loading) > 1:
        raise command.error(
            f"it scores items on dimensions {loading[0] + 1} and {loading[1] + 1} at once. That is "
            "a within-item model, which Ogive does not fit. Score each item on one dimension."
        )
    return next(iter(loading or given), 0)


def _lists(command: Command) -> list[list[str]]:
    lists = _all_lists(command)
    if len(lists) > 2 and command.name == "score":
        lists = [lists[0], lists[1 + scored_dimension(command)]]
    if len(lists) != 2 or len(lists[0]) != len(lists[1]):
        raise command.error("it takes two lists of one length, as in (1,2,3) (0,1,1).")
    return lists


def chosen_items(command: Command, facet: str, count: int) -> Ints:
    if not command.options:
        return np.arange(count)
    match = re.fullmatch(r"(\w+) ?\(([^()]*)\)", command.options)
    if not match or match[1].lower().removesuffix("s") != facet.removesuffix("s"):
        raise command.unsupported(f"! {command.options}")
    return np.asarray(np.array(command.numbers(match[2], count)) - 1)


def _score(command: Command, text: str) -> int:
    if not re.fullmatch(r"\d{1,4}(\.0*)?", text, re.ASCII) or float(text) > LARGEST_CODE:
        raise command.unsupported(f"the score {text!r}, which is not a whole number,")
    return int(float(text))


def score_table(
    commands: Sequence[Command], codes: list[str], facet: str, used: Flags, width: int
) -> tuple[Floats, dict[int, str]]:
    """(items, codes), NaN for a code that is missing; and the right answers under a plain key.

    used: (items, codes), whether an analysed case gave that response.
    """
    count = len(used)
    recoded = np.tile(np.array(codes, object), (count, 1))
    by_name = {name: named(commands, name) for name in ("recode", "codes", "key", "score")}
    for command in by_name["recode"]:  # each acts on the codes as they were read
        items = chosen_items(command, facet, count)
        for old, new in zip(*_lists(command), strict=True):
            recoded[np.ix_(items, np.array(codes) == old)] = new
    valid = ~np.isin(recoded, ["", "."])
    for command in by_name["codes"][-1:]:
        listed = listed_codes(command.arguments)
        valid = np.isin(recoded, listed)
        lost = ~valid & np.isin(codes, listed) & (recoded != ".")
        if lost.any():
            raise command.error(
                f"it lists {codes[np.nonzero(lost)[1][0]]}, but not {recoded[lost][0]}, to which "
                "that is recoded. List the codes as they are after recoding."
            )
    table = np.array(
        [
            float(code) if re.fullmatch(r"\d{1,3}", code, re.ASCII) else -1
            for code in recoded.ravel()
        ]
    ).reshape(recoded.shape)
    right: dict[int, str] = {}
    if by_name["key"]:
        table[:] = 0
    for command in by_name["key"]:
        text = command.arguments.strip('"')
        text = text if len(text) == count * width else text.replace(" ", "")
        if len(text) != count * width:
            raise command.error(
                f"it has {len(text):,} characters, but {count:,} items need {count * width:,}."
            )
        answers = [as_code(text[n : n + width]) for n in range(0, len(text), width)]
        score = _score(command, command.options or "1")
        table[recoded == np.array(answers, object)[:, None]] = score
        if score == len(by_name["key"]) == 1 and not by_name["recode"] and not by_name["score"]:
            right = dict(enumerate(answers))
    levels = table.astype(int).astype(str).astype(object) if by_name["key"] else recoded
    for command in by_name["score"]:
        chosen = np.isin(np.arange(count), chosen_items(command, facet, count))[:, None]
        for old, new in zip(*_lists(command), strict=True):
            table[chosen & (levels == old)] = _score(command, new)
    table = np.where(valid, table, np.nan)
    if by_name["score"]:
        last, in_use = by_name["score"][-1], np.where(used, table, np.nan)
        if not by_name["key"]:
            _refuse_shared_scores(last, facet, codes, levels, in_use)
        elif any(
            len(set(item_levels[scores >= 0])) > len(set(scores[scores >= 0]))
            for item_levels, scores in zip(levels, in_use, strict=True)
        ):
            raise last.error("it gives two categories one score. Give them one score in the keys.")
    return table, right


def _refuse_shared_scores(
    command: Command, facet: str, codes: list[str], levels: NDArray[np.object_], table: Floats
) -> None:
    """Stop where `score` gives two categories one score.

    ConQuest leaves them apart, which is the ordered partition model.
    levels, table: (items, codes) the category and the score, which is NaN for an unused code.
    """
    items_by_recode: dict[str, list[str]] = {}
    for item, (of_codes, scores) in enumerate(zip(levels, table, strict=True), 1):
        old, new = [], []
        for score in np.unique(scores[scores >= 0]):
            alike = sorted(np.flatnonzero(scores == score), key=of_codes.__getitem__)
            apart = [n for n in alike if of_codes[n] != of_codes[alike[0]]]
            old += [codes[n] or '" "' for n in apart]
            new += [of_codes[alike[0]] or '" "'] * len(apart)
        if old:
            items_by_recode.setdefault(f"({','.join(old)}) ({','.join(new)})", []).append(str(item))
    if not items_by_recode:
        return
    recodes = (
        f"recode {lists} ! {facet}({','.join(items)});" for lists, items in items_by_recode.items()
    )
    raise command.error(
        "it gives two categories one score. ConQuest does not merge them, and Ogive has no such "
        f"model. To merge them, add before estimate: {' '.join(recodes)}"
    )
