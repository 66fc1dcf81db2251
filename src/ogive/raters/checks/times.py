"""When each row was rated, from a column of dates, times or numbers as people write them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.errors import InputError, counted
from ogive.data.responses import Responses
from ogive.numerics.arrays import Floats

_WHEN = r"(date|day|week|time ?stamp|date ?time|time|order)"
_RATED = r"(rat|mark|scor|grad)(ed|ing)"
_PLAIN_NAME = re.compile(rf"({_RATED} )?{_WHEN}|{_WHEN} (of )?{_RATED}|{_RATED} (at|on)")
_DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})(?!\d)"
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


@dataclass(frozen=True, eq=False)
class Times:
    """A column's name, numbers in the order of its times or NaN, and what was assumed of it."""

    name: str
    of_row: Floats
    notes: tuple[str, ...] = ()


def rating_times(occasions: Responses, name: str | None) -> Times | None:
    """The times in the named column, or else in one whose name and values are plainly such."""
    if name:
        return _read(occasions, occasions.field_name(name, "time"))
    for column in occasions.fields.columns:
        words = re.sub(r"[\W_]+", " ", column).strip().casefold()
        if not _PLAIN_NAME.fullmatch(words):
            continue
        # Numbers under "time" may as well say how long the marking took.
        if "time" in words.split() and _numbers(pd.Series(occasions.classes(column)[1])).any():
            continue
        try:
            return _read(occasions, column)
        except InputError:
            continue
    return None


def _numbers(labels: pd.Series) -> pd.Series:
    return pd.to_numeric(labels.astype("str").str.replace(",", "."), errors="coerce")


def _read(occasions: Responses, name: str) -> Times:
    number, texts = occasions.classes(name)
    if not texts:
        raise occasions.error(f"{option('time')} names {name}, which is empty.")
    labels, notes = pd.Series(texts, dtype="str"), []
    numbered = labels.str.casefold().str.extract(r"^([^\d.,-]*)(-?\d+(?:[.,]\d+)?)$")
    weekdays = labels.str.casefold().str.extract(r"^([a-z]{3})[a-z]*\.?$")[0]
    if numbered[1].notna().all() and numbered[0].str.strip().nunique() == 1:
        values = _numbers(numbered[1]).to_numpy(float)
    elif weekdays.isin(_WEEKDAYS).all():
        values = weekdays.map(_WEEKDAYS.index).to_numpy(float)
        notes.append(f"The days in {name} were taken to be of one week, from Monday.")
    else:
        values, is_guess = _dates(labels)
        if is_guess:
            notes.append(
                f"The dates in {name} could have the day or the month first. They were read in "
                "the way that puts them closest together. Dates such as 2026-03-04 leave no doubt."
            )
    if (unread := np.isnan(values)).any():
        first = int(unread.argmax())
        raise occasions.error(
            f"{option('time')} names {name}, but {texts[first]!r} in "
            f"{occasions.place(int((number == first).argmax()))} is no date or time like the "
            "others. Write dates such as 2026-03-04 14:30, or numbers throughout."
        )
    if blanks := int((number < 0).sum()):
        notes.append(f"The check of drift leaves out {counted(blanks, 'row')} with no {name}.")
    return Times(name, np.append(values, np.nan)[number], tuple(notes))


def _dates(labels: pd.Series) -> tuple[Floats, bool]:
    """Seconds, with day and month in one order throughout; and whether that order is a guess."""
    parts = labels.str.extract(_DAY_AND_MONTH)
    if parts[0].isna().all():
        return _seconds(labels), False
    year = parts[2].where(parts[2].str.len() == 4, "20" + parts[2])
    first, second = parts[0].str.zfill(2), parts[1].str.zfill(2)
    rest = labels.str.replace(_DAY_AND_MONTH, "", regex=True)
    readings = [
        _seconds((year + "-" + month + "-" + day + rest).where(month <= "12", "?"))
        for day, month in ((first, second), (second, first))
    ]
    others = parts[0].isna().to_numpy()
    for reading in readings:
        reading[others] = _seconds(labels[others])
    best, other = sorted(readings, key=lambda r: (np.isnan(r).sum(), np.ptp(np.nan_to_num(r))))
    return best, not np.isnan(other).any() and bool((best.argsort() != other.argsort()).any())


def _seconds(labels: pd.Series) -> Floats:
    # The first is quick, and the second takes the rest one by one.
    times = pd.to_datetime(labels, errors="coerce", format="ISO8601", utc=True)
    seconds = np.array((times - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), float)
    if (rest := np.isnan(seconds) & (labels != "?").to_numpy()).any():
        times = pd.to_datetime(labels[rest], errors="coerce", format="mixed", utc=True)
        seconds[rest] = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return seconds
