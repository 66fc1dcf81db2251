"""A candidate's page. It is made from their own record and the bank, and from nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import jinja2
import numpy as np

from ogive.irt.bank import Bank
from ogive.irt.reporting_scale import ReportingScale

# Where a scale has no end, its drawing reaches this many SDs from the population's mean.
_REACH = 3


@dataclass(frozen=True)
class Band:
    """A scale score, the ends of its band, and how many items it rests on."""

    name: str
    items: int
    score: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """All that a page says of a person. total: None if they have no score."""

    person: str
    details: Sequence[tuple[str, str]]
    total: Band | None
    subscores: Sequence[Band]


class Pages:
    """The pages of one sitting."""

    def __init__(self, bank: Bank, scale: ReportingScale, title: str) -> None:
        self._scale, self._title = scale, title
        population = bank.known_population.prior
        reach = _REACH * np.sqrt(population.variance)
        logits = np.array([population.mean - reach, population.mean + reach])
        cuts = np.array(scale.cuts)
        ends = scale.scores(np.concatenate([logits, cuts - reach / 4, cuts + reach / 4]))
        self._left = float(ends.min()) if scale.lowest is None else scale.lowest
        self._right = float(ends.max()) if scale.highest is None else scale.highest
        self._ranges = _level_ranges(scale)

    def page(self, candidate: Candidate) -> str:
        scale, total = self._scale, candidate.total
        bands = [total, *candidate.subscores] if total else []
        left = min([self._left, *(band.low for band in bands)])
        right = max([self._right, left + scale.rounding, *(band.high for band in bands)])

        def place(score: float) -> float:
            return round(100 * (score - left) / (right - left), 2)

        level, reached = None, []
        if total and scale.levels:
            at, first, last = scale.level_numbers(np.array([total.score, total.low, total.high]))
            level = scale.levels[at].name
            reached = [one.name for one in scale.levels[first : last + 1] if one.name != level]
        # A line falls between two scores, so that a mark is never on it.
        edges = [0, *(place(start - scale.rounding / 2) for start in scale.starts), 100]
        return _template().render(
            title=self._title,
            candidate=candidate,
            total=total,
            level=level,
            reached=reached,
            ranges=self._ranges,
            widths=[round(end - start, 2) for start, end in pairwise(edges)],
            lines=edges[1:-1],
            ends=(left, right),
            place=place,
            printed=scale.printed,
        )


def _level_ranges(scale: ReportingScale) -> list[tuple[str, str]]:
    """Each level's name, and its scores in words."""
    firsts = [scale.lowest, *scale.starts]
    lasts = [*(start - scale.rounding for start in scale.starts), scale.highest]
    ranges = []
    for level, first, last in zip(scale.levels, firsts, lasts, strict=False):
        ends = [scale.printed(end) for end in (first, last) if end is not None]
        beyond = " or less" if first is None else " or more" if last is None else ""
        ranges.append((level.name, " to ".join(dict.fromkeys(ends)) + beyond))
    return ranges


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("ogive.present"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("score_report.html")
