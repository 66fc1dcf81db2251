"""`Data=`: each rating as written, with its elements."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ogive.io.facets.labels import Declared, number_range
from ogive.io.facets.syntax import Line, Specification
from ogive.numerics.arrays import Ints

_MOST_RATINGS = 20_000_000
# Gives a facet's entry from the entries that a line has so far.
type Supply = Callable[[dict[int, str]], str]


@dataclass(frozen=True, eq=False)
class Observations:
    """The ratings that are not blank.

    Attributes:
        elements: (ratings, facets) their numbers; -1 for a label that no element has.
        texts: (ratings,) as written. line: (ratings,) each one's place in `lines`.
    """

    elements: Ints
    texts: list[str]
    line: Ints
    lines: list[Line]


def entry_order(specification: Specification) -> list[int]:
    """The facet, from 0, at each place of a data line; -1 where the entry is skipped."""
    count = specification.n_facets
    if (line := specification.value("entered")) is None:
        return list(range(count))
    order = [line.whole(part, 0, count) - 1 for part in " ".join(line.parts).split()]
    used = sorted(facet for facet in order if facet >= 0)
    if len(order) != count or len(used) < 2 or used != list(range(len(used))):
        raise line.unsupported("Entered= that does not name each facet once")
    return order


class _Finder:
    """Finds the elements that an entry of the data stands for."""

    def __init__(self, specification: Specification, facets: list[Declared]) -> None:
        self.kinds = specification.word("delements").upper() or "N"
        if (line := specification.value("delements")) and self.kinds not in ("N", "L", "NL", "LN"):
            raise line.error("Delements= must be N, L, NL or LN.")
        self._labelled = [
            {element.label.casefold(): number for number, element in facet.elements.items()}
            for facet in facets
        ]

    def __call__(self, facet: int, text: str) -> range | None:
        numbers, labelled = number_range(text), self._labelled[facet].get(text.casefold())
        if labelled is not None and text and (self.kinds[0] == "L" or not numbers):
            return range(labelled, labelled + 1)
        if self.kinds == "L" and not (numbers and len(numbers) > 1):
            return range(-1, 0)
        return numbers or (None if self.kinds == "N" else range(-1, 0))


def _supply(line: Line, order: list[int], facets: list[Declared], find: _Finder) -> Supply:
    """What one line of `Dvalues=` puts in place of an entry."""
    rest = [part for part in line.parts[1:] if part]
    if len(rest) == 1 and not rest[0].startswith("$"):
        return lambda _: rest[0]
    is_group = len(rest) == 2 and rest[1].lower().startswith("$g")
    if not is_group and len(rest) != 3:
        raise line.unsupported("this form of Dvalues=")
    place = line.whole(rest[0], 1, len(order)) - 1
    start, width = (1, 1) if is_group else (line.whole(part, 1, 1000) for part in rest[1:])

    def from_element(entries: dict[int, str]) -> str:
        numbers = find(order[place], entries.get(place, ""))
        if not numbers or len(numbers) > 1 or order[place] < 0:
            raise line.unsupported("Dvalues= that refers to anything but a single element")
        if (element := facets[order[place]].elements.get(numbers[0])) is None:
            return "1"  # the rating is skipped, as its element is not declared
        return str(element.group or 0) if is_group else element.label[start - 1 :][:width].strip()

    return from_element


def _data_lines(specification: Specification) -> Iterator[Line]:
    for statement in specification.every("data"):
        for name in filter(None, statement.value.text.split("+")):
            yield from specification.lines_of(name, statement.value)
        yield from statement.body


def read_data(specification: Specification, facets: list[Declared]) -> Observations:
    order, find = entry_order(specification), _Finder(specification, facets)
    supplies = {
        line.whole(line.parts[0], 1, len(order)) - 1: _supply(line, order, facets, find)
        for statement in specification.every("dvalues")
        for line in statement.lines
    }
    written = [place for place in range(len(order)) if place not in supplies]
    lines = [line for line in _data_lines(specification) if line.text.strip() != "*"]
    rows: list[tuple[int, ...]] = []
    texts: list[str] = []
    for number, line in enumerate(lines):
        parts = line.parts
        if find.kinds == "N":  # blanks can separate too
            parts = [word for part in parts for word in part.split() or [""]]
        copies = 1
        if find.kinds == "N" and re.fullmatch(r"(?i)r[\d.]+", parts[0]):
            if not (times := parts.pop(0)[1:]).isdigit():
                raise line.unsupported(f"the weight R{times[:20]}")
            copies = line.whole(times, 0, 100_000)
        if len(parts) < len(written):
            raise line.error(f"it needs {len(written)} elements, and then the ratings.")
        entries, ratings = dict(zip(written, parts, strict=False)), parts[len(written) :]
        for place, supply in supplies.items():
            entries[place] = supply(entries)
        elements = [range(0)] * len(facets)
        for place, facet in enumerate(order):
            if facet >= 0:
                if not (found := find(facet, entries[place])):
                    raise line.error(
                        f"{entries[place][:30]!r} is no element of {facets[facet].name}. If this "
                        "line is a heading, put ; before it."
                    )
                elements[facet] = found
        firsts, sizes = [each[0] for each in elements], [len(each) for each in elements]
        ranged = sizes.index(size := max(sizes))
        if sum(sizes) - size >= len(sizes):
            raise line.error("only one facet may have a range.")
        if any(ratings[size:]):
            raise line.error(f"it has more ratings than the {size:,} that its elements call for.")
        if len(texts) + copies * len(ratings) > _MOST_RATINGS:
            raise line.error(f"a run may have up to {_MOST_RATINGS:,} ratings.")
        for element, text in zip(elements[ranged], ratings, strict=False):
            if text:
                firsts[ranged] = element
                rows += [(number, *firsts)] * copies
                texts += [text] * copies
    if not rows:
        raise specification.error("it has no ratings. They follow Data=, or it names their file.")
    table = np.array(rows, np.int64)
    return Observations(table[:, 1:], texts, table[:, 0], lines)
