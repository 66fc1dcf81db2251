"""A finding, and the phrases that findings share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from glob import escape
from shlex import quote

import pandas as pd

from ogive.diagnostics.review import Review
from ogive.errors import counted, listing

PROBLEM, CAUTION = "problem", "caution"
SURE_Z = 3
LOW_RELIABILITY = 0.7
_MOST_NAMED = 6


@dataclass(frozen=True)
class Finding:
    level: str
    topic: str
    title: str
    grounds: str
    advice: str
    items: tuple[str, ...] = ()


def named(names: Iterable[str]) -> str:
    return listing(names, _MOST_NAMED)


def subject(names: Iterable[str], singular: str, plural: str) -> str:
    """ "q1 is ...", "q1, q2 are ..." or "12 items are ..."."""
    names = list(names)
    if len(names) == 1:
        return f"{names[0]} {singular}"
    return f"{named(names) if len(names) <= 3 else counted(len(names), 'item')} {plural}"


def option(review: Review, name: str, items: Iterable[str], suffix: str = "") -> str:
    """An option to paste. Most name the file's own columns, not the items that repairs made."""
    repairs, names = review.result.bank.repairs, list(items)
    if name not in ("split", "unanchor"):
        names = list(dict.fromkeys(source for item in names for source in repairs.sources(item)))
    # A comma would split a name, and a backtick end the option, so a wildcard stands in for them.
    value = quote(
        ",".join(re.sub("[,`]", "?", escape(n)) if re.search("[,`]", n) else n for n in names)
        + suffix
    )
    clashes = name in ("drop", "testlet") and not set(names).isdisjoint(repairs.codes)
    return (
        f"`--{name}{'=' if value.startswith('-') else ' '}{value}`"
        + " in place of its earlier repair" * clashes
    )


def not_converged(cause: str, remedy: str) -> Finding:
    remedy = f"raise `--max-iterations`, or {remedy}" if "limit" in cause else remedy
    advice = f"Do not rely on these values. {remedy[0].upper()}{remedy[1:]}."
    return Finding(
        PROBLEM,
        "estimation",
        "The estimation did not converge",
        f"It stopped because {cause}.",
        advice,
    )


def as_table(found: Iterable[Finding]) -> pd.DataFrame:
    """Problems first."""
    rows = [
        (f.level, f.topic, f.title, f.grounds, f.advice, ", ".join(f.items))
        for f in sorted(found, key=lambda finding: finding.level != PROBLEM)
    ]
    return pd.DataFrame(rows, columns=["level", "topic", "title", "evidence", "advice", "items"])
