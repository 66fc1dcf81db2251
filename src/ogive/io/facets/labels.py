"""`Labels=`: the facets and their elements."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from ogive.io.facets.syntax import Line, Specification

LARGEST_NUMBER = 2**31 - 1
_MOST_ELEMENTS = 2_000_000


@dataclass(frozen=True)
class Element:
    """One that is declared. Its measure is an anchor, or else a starting value."""

    label: str = ""
    measure: float | None = None
    group: int | None = None


@dataclass(frozen=True)
class Declared:
    """A facet of the file. flag: "A" anchored, "D" dummy, "G" or "X" anchored by groups, or ""."""

    line: Line
    name: str
    flag: str
    elements: dict[int, Element] = field(default_factory=dict)

    def names(self, numbers: list[int]) -> list[str]:
        """These elements' labels. Where the labels do not tell them apart, numbers come first."""
        labels = [self.elements[number].label or str(number) for number in numbers]
        if len({label.casefold() for label in labels}) == len(labels):
            return labels
        return [f"{number} {self.elements[number].label}".strip() for number in numbers]


def number_range(text: str) -> range | None:
    """The elements in 3 or 1-5. 1_5, 1#5 and 1-5a keep a spreadsheet from seeing a date."""
    found = re.fullmatch(r"(\d{1,10})(?: *[-_#] *(\d{1,10})[A-Za-z]?)?", text, re.ASCII)
    return range(int(found[1]), int(found[2] or found[1]) + 1) if found else None


def _declare(facet: Declared, line: Line) -> None:
    first, label, measure, group, weight = [*line.parts, "", "", "", ""][:5]
    numbers = number_range(first)
    if not numbers or len(numbers) + len(facet.elements) > _MOST_ELEMENTS:
        raise line.error(
            f"{first[:30]!r} must be an element's number, or a rising range of them. A facet may "
            f"have {_MOST_ELEMENTS:,}."
        )
    if weight and line.real(weight) != 1:
        raise line.unsupported("an element's weight")
    for number in numbers:
        element = facet.elements.get(number, Element())
        facet.elements[number] = Element(
            label or element.label,
            line.real(measure) if measure else element.measure,
            line.whole(group, 0, LARGEST_NUMBER) if group else element.group,
        )


def read_labels(specification: Specification, count: int) -> list[Declared]:
    """The facets in order of their numbers."""
    facets: dict[int, Declared] = {}
    for statement in specification.every("labels"):
        current = None
        for line in statement.body:
            if line.text.strip().startswith("*"):
                current = None
            elif current:
                _declare(current, replace(line, text=line.text.strip()))
            else:
                first, name, flag = [*replace(line, text=line.text.strip()).parts, "", ""][:3]
                number, flag = line.whole(first, 1, count), flag.upper()[:1]
                if flag not in ("", "A", "D", "G", "X"):
                    raise line.unsupported(f"the facet's code {flag}")
                current = facets.setdefault(number, Declared(line, name or f"facet {number}", flag))
    for number in range(1, count + 1):
        if number not in facets or not facets[number].elements:
            raise specification.error(
                f"Labels= lists no elements for facet {number}. List them, as in 1-20."
            )
    uses = Counter(facet.name.casefold() for facet in facets.values())
    return [
        replace(facet, name=f"{facet.name} {number}") if uses[facet.name.casefold()] > 1 else facet
        for number, facet in sorted(facets.items())
    ]
