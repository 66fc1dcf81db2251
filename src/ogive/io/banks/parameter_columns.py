"""The columns of a table of item parameters, under the headings that programs give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ogive.core.errors import InputError, listing
from ogive.io.banks.result_tables import CODING_COLUMNS, POPULATION_COLUMNS, is_own_item_table
from ogive.io.side_tables.spare_columns import (
    ABOUT_ITEMS,
    holds_settings,
    how_to_set_aside,
    plain_heading,
    refuse_spare_columns,
    refuse_summary_row,
    values_in,
)
from ogive.io.tables.sources import NamedTable
from ogive.numerics.arrays import Floats


@dataclass(frozen=True)
class _Fixed:
    """A parameter that the Rasch model fixes: what it is, its headings, and its value there."""

    meaning: str
    headings: str
    value: float


SLOPE_HEADINGS = (
    r"(a|alphaj?|slope|discrim(ination)?|disc|dscrmn)(par(am(eter)?)?)?\d*|(irt|par)a|bcat1dim1"
)
GUESS_HEADINGS = (
    r"[cg](par(am)?)?|(irt|par)c|(pseudo)?guess(ing)?|gussng|lower(asymptote)?|asymptote"
)
UPPER_HEADINGS = r"u|upper(asymptote)?"
MODEL_HEADINGS = r"(irt|item)?(model|type)"
_FIXED = (
    _Fixed("slopes", SLOPE_HEADINGS, 1),
    _Fixed("chances of guessing", GUESS_HEADINGS, 0),
    _Fixed("upper asymptotes", UPPER_HEADINGS, 1),
    _Fixed("weights", r"(item)?weight", 1),
)
_DIFFICULTY = r"b(par(am)?)?|(irt|par)b|location|delta|diff|dffclt|xsi(item)?|itemdifficulty"
_EASINESS = r"d|intercept\d*|easiness|betapar"
_NUMBERED = re.compile(
    r"(tau|difficulty|delta|b|d|step|threshold|thresh|thr|beta|extrmt|axsi|catgr|cb)(?:cat)?(\d+)"
)
_OTHER_MODELS = r"([234]pl|[123]pno|grm?|graded|gpc|generali[sz]ed|nrm|nominal|sequential)\w*"
_VALUES = ("difficulty", "measure", "tau")
# Published values have two decimals.
ROUNDING = 0.011


def heading_of(name: str) -> str:
    """mirt puts "items." before its headings when the whole of `coef` is saved."""
    return plain_heading(name.casefold().removeprefix("items."))


def headed(table: NamedTable, pattern: str) -> list[str]:
    """The columns with such a heading. One letter may also head the text of an option."""
    return [
        name
        for name in table.table.names
        if re.fullmatch(pattern, heading_of(name))
        and (holds_settings(table, name) if len(name) == 1 else values_in(table, name))
    ]


def has_difficulties(names: Sequence[str]) -> bool:
    pattern = "|".join([*_VALUES, _DIFFICULTY, _EASINESS, _NUMBERED.pattern])
    return any(
        len(heading) > 1 and re.fullmatch(pattern, heading) for heading in map(heading_of, names)
    )


def rasch_parameters(table: NamedTable) -> NamedTable:
    """The table with Ogive's headings and a row for each step, once nothing in it would be lost."""
    fixed = _fixed_columns(table)
    _refuse_other_models(table)
    table = _with_difficulty(table)
    numbered = _numbered_columns(table)
    if easiness := [name for name in headed(table, _EASINESS) if name not in fixed]:
        raise table.table.error(
            f"{listing(easiness)} may be an intercept, which rises as an item gets easier. Give "
            "the difficulties alone, in a column named difficulty. In mirt, they are the b of "
            "coef(fit, IRTpars = TRUE)."
        )
    used = ["item", "person", "step", *_VALUES, *CODING_COLUMNS, *POPULATION_COLUMNS]
    used += [*fixed, *numbered.values()]
    if not numbered and not any(map(table.has, _VALUES)):
        raise table.table.error(
            "the table needs a column difficulty, measure or tau, but it has "
            f"{listing(table.table.names)}."
        )
    refuse_spare_columns(table, used, ABOUT_ITEMS)
    for column in filter(table.has, [*_VALUES, *numbered.values()]):
        refuse_summary_row(table, table.texts("item"), column)
    if numbered:
        return _row_for_each_step(table, numbered)
    if table.has("step") and not table.has("difficulty") and not table.has("tau"):
        return _renamed(table, next(iter(headed(table, "measure")), "measure"), "difficulty")
    _refuse_disagreement(table)
    return table


def _fixed_columns(table: NamedTable) -> list[str]:
    """Those that only repeat what the Rasch model assumes. Any other of their kind stops."""
    columns = {name: fixed for fixed in _FIXED for name in headed(table, fixed.headings)}
    if table.has("b") and table.has("d") and values_in(table, "d") == {1}:
        columns |= dict.fromkeys(headed(table, "d"), _Fixed("upper asymptotes", "d", 1))
    lost = [name for name, fixed in columns.items() if values_in(table, name) != {fixed.value}]
    if not lost:
        return list(columns)
    found = " and ".join(
        f"{columns[name].meaning} other than {columns[name].value} under {name}"
        for name in lost[:3]
    )
    raise table.table.error(
        f"it has {found}, which Rasch items do not have. Calibrate the responses with `ogive "
        "calibrate`, and use its bank.json. If such a column only describes items that were "
        f"calibrated as Rasch items, {how_to_set_aside(lost[0])}."
    )


def _refuse_other_models(table: NamedTable) -> None:
    for column in headed(table, MODEL_HEADINGS):
        for row, model in enumerate(table.texts(column, required=False)):
            if re.fullmatch(_OTHER_MODELS, plain_heading(model)):
                raise table.error(
                    row,
                    f"has the model {model!r}, but a table without slopes holds Rasch, partial "
                    f"credit or rating scale items. If that is what they are, "
                    f"{how_to_set_aside(column)}.",
                )


def _renamed(table: NamedTable, old: str, new: str) -> NamedTable:
    names = [new if name == old else name for name in table.table.names]
    frame = table.table.frame.set_axis(names, axis=1)
    return NamedTable(replace(table.table, frame=frame), table.table.source, ())


def _with_difficulty(table: NamedTable) -> NamedTable:
    """Under another program's heading. TAM's beta is a difficulty, but eRm's is an easiness."""
    if table.has("difficulty") or table.has("measure"):
        return table
    others = headed(table, f"{_DIFFICULTY}|beta" if table.has("alpha") else _DIFFICULTY)
    if not others and (beta := headed(table, "beta")):
        raise table.table.error(
            f"{beta[0]} is a difficulty in some programs, and an easiness in eRm. Rename it "
            "difficulty, and change its signs if a higher value is an easier item."
        )
    return _renamed(table, others[0], "difficulty") if others else table


def _numbered_columns(table: NamedTable) -> dict[int, str]:
    """Thresholds side by side, by the code that each leads into."""
    found = {
        name: _NUMBERED.fullmatch(heading_of(name)) for name in headed(table, _NUMBERED.pattern)
    }
    numbered = {int(match[2]): name for name, match in found.items() if match}
    if len({match[1] for match in found.values() if match}) > 1 or len(numbered) < len(found):
        raise table.table.error(
            f"it has more than one kind of threshold: {listing(found)}. Keep one kind."
        )
    if numbered and (table.has("step") or table.has("tau")):
        raise table.table.error(
            f"it has thresholds both in rows and under {listing(found)}. Keep one or the other."
        )
    return dict(sorted(numbered.items()))


def _row_for_each_step(table: NamedTable, numbered: dict[int, str]) -> NamedTable:
    names, codes = list(numbered.values()), list(numbered)
    values = np.column_stack([table.numbers(name) for name in names])
    if codes[0] == 0 and len(codes) > 1 and not np.nan_to_num(values[:, 0]).any():
        codes, values = codes[1:], values[:, 1:]  # no step leads into the lowest category
    difficulty, measure = table.numbers("difficulty"), table.numbers("measure")
    if (odd := np.abs(difficulty - measure) > ROUNDING).any():
        raise table.error(int(odd.argmax()), "has a difficulty and another measure. Keep one.")
    location = np.where(np.isnan(difficulty), measure, difficulty)
    column = _meaning(table, names, values, location)
    rows: list[int] = []
    steps: list[tuple[float, float]] = []
    for row, thresholds in enumerate(values):
        filled = np.flatnonzero(~np.isnan(thresholds))
        if len(filled) and codes[filled[-1]] - codes[filled[0]] >= len(filled):
            raise table.error(row, "lacks a threshold between two others. Fill it in.")
        item_steps = [(float(codes[k]), thresholds[k]) for k in filled] or [(np.nan, np.nan)]
        rows += [row] * len(item_steps)
        steps += item_steps
    frame = pd.DataFrame(steps, columns=["step", column])
    frame["measure"] = location[rows]
    for name in filter(table.has, ("item", "status")):
        frame[name] = np.array(table.texts(name, required=False))[rows]
    long = replace(
        table.table, frame=frame, place=lambda row: table.table.place(int(table.rows[rows[row]]))
    )
    return NamedTable(long, long.source, ())


def _meaning(table: NamedTable, names: list[str], values: Floats, location: Floats) -> str:
    """Whether numbered columns hold each step's "difficulty" or its "tau", where that is plain."""
    kind = re.sub(r"(cat)?\d+$", "", heading_of(names[0]))
    means = pd.DataFrame(values).mean(axis=1).to_numpy()
    off_location = np.abs(means - location) > ROUNDING
    if kind == "tau":
        if (odd := np.abs(means) > ROUNDING).any():
            raise table.error(
                int(odd.argmax()),
                f"has {listing(names)} that do not add up to 0, as distances from the item's "
                "difficulty do. Add any that is left out. If they are the steps' own difficulties, "
                "rename them difficulty1, difficulty2, ...",
            )
        return "tau"
    if kind in ("difficulty", "delta"):
        if off_location.any():
            raise table.error(
                int(off_location.argmax()),
                f"has {listing(names)} whose mean is not the item's difficulty. If they are "
                "distances from it, rename them tau1, tau2, ...; otherwise remove its column.",
            )
        return "difficulty"
    # eRm's thresholds stand beside their mean, and of one threshold all definitions agree.
    is_erm = kind == "threshold" and " " in names[0] and not np.isnan(location).any()
    if not off_location.any() and (is_erm or (kind == "b" and len(names) == 1)):
        return "difficulty"
    raise _unclear_thresholds(table, names)


def _unclear_thresholds(table: NamedTable, names: list[str]) -> InputError:
    return table.table.error(
        f"programs mean different things by {listing(names)}. If each is where two neighbouring "
        "categories are equally likely, rename them difficulty1, difficulty2, ...; if each is "
        "added to the item's difficulty to give that, tau1, tau2, ... Those of a graded "
        "response model need a column of slopes. Thurstone's thresholds cannot be used."
    )


def _refuse_disagreement(table: NamedTable) -> None:
    """Where a row has more values than are needed, the reader uses some, so all must agree."""
    difficulty, measure, tau = map(table.numbers, _VALUES)
    stepped, items = ~np.isnan(table.numbers("step")), np.array(table.texts("item"))

    def varies(values: Floats) -> Floats:
        by_item = pd.Series(values).groupby(items)
        return (by_item.transform("max") - by_item.transform("min")).to_numpy(float)

    steps = pd.Series(np.where(stepped, difficulty, np.nan)).groupby(items)
    mean_step = steps.transform("mean").to_numpy(float)
    whole = np.where(stepped | np.isnan(difficulty), measure, difficulty)
    if (odd := stepped & np.isnan(difficulty) & ~np.isnan(tau) & ~np.isnan(mean_step)).any():
        raise table.error(
            int(odd.argmax()),
            "has no difficulty, although the item's other steps do. Fill it in, or remove the row.",
        )
    if is_own_item_table(table):  # whoever edits one of its difficulties leaves the tau as it was
        return
    faults = {
        "has a tau, but no step. Number the steps in a column named step.": (
            ~stepped & (np.abs(tau) > 0)
        ),
        "has a difficulty and another measure. Keep one of the two columns.": (
            ~stepped & (np.abs(difficulty - measure) > ROUNDING)
        ),
        "has a measure that differs between the item's rows. If it is the step's, name the column "
        "difficulty.": varies(measure) > ROUNDING,
        "has a difficulty that does not move with its tau. If it is the whole item's, name the "
        "column measure.": varies(difficulty - tau) > 2 * ROUNDING,
        "has a value for the whole item that is not the mean of its steps' difficulties. If those "
        "are distances from it, put them in a column named tau; otherwise remove that value.": (
            np.isnan(tau) & (np.abs(whole - mean_step) > ROUNDING)
        ),
    }
    for cause, rows in faults.items():
        if rows.any():
            raise table.error(int(rows.argmax()), cause)
