"""What a control file asks for, as Ogive's responses and settings."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ogive.arrays import Flags
from ogive.data.keys import keyed_items
from ogive.data.matrix import ScoreMatrix
from ogive.data.responses import Responses
from ogive.data.table import item_names
from ogive.errors import counted
from ogive.formats.winsteps import lists
from ogive.formats.winsteps.control import Control
from ogive.formats.winsteps.responses import Records, dif_field, read_records
from ogive.formats.winsteps.scaling import by_item, scaled_and_anchored, scales_of
from ogive.rasch.optimise import Stopping
from ogive.rasch.settings import Settings

# What reproduces Winsteps' printed PROX tables, although its manual says 2.9.
_PROX_CONSTANT = 2.65


@dataclass(frozen=True, eq=False)
class Job:
    """items, persons: for every entry, whether it is in `data`. labels, groups: of every item.

    prox_passes: the most, if the run is to stop after PROX.
    """

    control: Control
    records: Records
    data: Responses
    settings: Settings
    items: Flags
    persons: Flags
    labels: list[str]
    groups: list[str]
    dif: str
    prox_passes: int | None
    notes: list[str]

    @property
    def thresholds_by_item(self) -> bool:
        return by_item(self.control, self.groups)


def _groups(control: Control, count: int) -> list[str]:
    text = control.text("ISGROUPS", "1").strip()
    if len(text) == 1 and text != "*":
        return [text.upper()] * count
    return lists.per_item(control, "ISGROUPS", count, control.whole("XWIDE", 1, 1, 4), "1")


def _close_gaps(scores: NDArray[np.float32], scales: list[str]) -> None:
    for columns in pd.Series(scales).groupby(scales).indices.values():
        own = scores[:, columns]
        if len(used := np.unique(own[~np.isnan(own)])):
            scores[:, columns] = np.where(
                np.isnan(own), np.nan, used[0] + np.searchsorted(used, own)
            )


def make_job(control: Control) -> Job:
    records = read_records(control)
    n_persons, count = records.scores.shape
    labels, notes = control.labels, []
    labels = list(filter(None, labels)) if len(labels) > count or not any(labels) else labels
    if len(labels) not in (0, count):
        notes.append(
            f"There are {counted(len(labels), 'label')} for {counted(count, 'item')}. Check NI=."
        )
    labels = [*labels, *[""] * count][:count]
    items, persons = (
        lists.kept(control, "IDFILE", "IDELETE", count),
        lists.kept(control, "PDFILE", "PDELETE", n_persons),
    )
    groups, names = _groups(control, count), np.array(item_names(labels))
    scales = np.array(scales_of(groups))
    scores = records.scores[persons][:, items]
    if np.isnan(scores).all():
        raise control.error(
            "CODES",
            "gives a score to no response that is left. Check it, ITEM1= and the deletions.",
        )
    if control.letter("STKEEP", "YN") == "N":
        _close_gaps(scores, scales[items].tolist())
    if invalid := int((records.answers[persons][:, items] < 0).sum()):
        score = control.whole("MISSCORE", -1, -1000, 255)
        treated = f"scored {score}" if 0 <= score < 255 else "missing"
        notes.append(
            f"{counted(invalid, 'response')} not in CODES= {'is' if invalid == 1 else 'are'} "
            f"{treated}."
        )
    rows = np.flatnonzero(persons)
    data = Responses(
        ScoreMatrix.from_dense(np.nan_to_num(scores).astype(np.int16), ~np.isnan(scores)),
        tuple(names[items].tolist()),
        pd.Index([records.labels[row] or str(row + 1) for row in rows], name="person"),
        records.fields[persons].reset_index(drop=True),
        str(control.files.control),
        lambda row: "{}, line {}".format(*records.places[rows[row]]),
        items_were_inferred=False,
        keyed=keyed_items(
            {
                names[i]: (records.answers[persons, i], right)
                for i, right in records.right.items()
                if items[i]
            },
            records.codes,
        ),
    )
    shared = items & (np.array(groups) != "0")
    settings = replace(
        _estimation(control),
        scales={
            group: names[shared & (scales == group)].tolist()
            for group in dict.fromkeys(scales[shared].tolist())
        }
        or None,
    )
    settings = scaled_and_anchored(
        control, settings, names.tolist(), groups, items, persons, scores
    )
    only_prox = control.whole("MJMLE", 0, -1, 10**6) < 0
    passes = control.whole("MPROX", 10, -1, 10**6)
    return Job(
        control,
        records,
        data,
        settings,
        items,
        persons,
        labels,
        groups,
        dif_field(control) if "DIF" in control else "none",
        (passes if passes > 0 else 10) if only_prox else None,
        notes,
    )


def _estimation(control: Control) -> Settings:
    """Ogive converges fully, which meets any of Winsteps' criteria."""
    control.letter("CONVERGE", "ELRBF")
    control.number("RCONV", 0.1, 0, 10**6)
    tolerance = min(Stopping.tolerance, max(control.number("LCONV", 0.005, 0, 100), 1e-9))
    most = control.whole("MJMLE", 0, -1, 10**6)
    return Settings(
        method="jmle",
        assignment="random",
        bias_correction=control.letter("STBIAS", "NY") == "Y",
        prox_constant=_PROX_CONSTANT,
        stopping=Stopping(most if most > 0 else Stopping.max_iterations, tolerance),
    )
