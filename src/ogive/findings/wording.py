"""A finding, and the phrases that findings share."""

from collections.abc import Iterable
from dataclasses import dataclass
from glob import escape
from shlex import quote

from ogive.diagnostics.review import Review
from ogive.errors import counted, listing

PROBLEM, CAUTION = "problem", "caution"
SURE_Z = 3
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
    """An option to paste, which names the file's own columns."""
    repairs = review.result.bank.repairs
    columns = dict.fromkeys(
        source for item in list(items)[:_MOST_NAMED] for source in repairs.sources(item)
    )
    # A comma would split a name, so a wildcard stands in for it.
    value = quote(
        ",".join(escape(c).replace(",", "?") if "," in c else c for c in columns) + suffix
    )
    return f"`--{name}{'=' if value.startswith('-') else ' '}{value}`"
