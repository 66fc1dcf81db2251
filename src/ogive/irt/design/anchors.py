"""Item values that are given, not estimated."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from ogive.core.errors import InputError, listing
from ogive.data.naming import match_names
from ogive.irt.bank import Bank
from ogive.irt.models.table import DEFAULT_MODEL, shape_value


@dataclass(frozen=True)
class Step:
    """An anchored value for the passage from the code `below` into the next used code."""

    below: int
    value: float


@dataclass(frozen=True)
class ItemAnchor:
    """The given values of one item.

    In logits, keyed by the code that a step leads into: steps, or a measure and taus.
    model: a name in `MODELS`. shapes: the values of its curves' shape parameters.
    slope_error: as a share of the slope.
    """

    steps: Mapping[int, Step] = field(default_factory=dict)
    measure: float | None = None
    taus: Mapping[int, Step] = field(default_factory=dict)
    se: float | None = None
    model: str = DEFAULT_MODEL
    shapes: tuple[float, ...] = ()
    slope_error: float | None = None

    @property
    def slope(self) -> float:
        return shape_value(self.model, self.shapes, "slope", 1.0)

    @classmethod
    def of(cls, measure: float | None, taus: Mapping[int, Step]) -> Self:
        """With a measure the taus become steps, so they need not add up to 0."""
        if measure is None or not taus:
            return cls({}, measure, taus)
        return cls({code: Step(tau.below, measure + tau.value) for code, tau in taus.items()})

    @property
    def codes(self) -> set[int]:
        """The categories that the anchor speaks of."""
        both = {**self.steps, **self.taus}
        return {*both, *(step.below for step in both.values())}

    @property
    def fixes_location(self) -> bool:
        return bool(self.steps) or self.measure is not None


@dataclass(frozen=True)
class Anchors:
    """Anchors by item name.

    is_bank: they are a whole bank's, of which a form is expected to have only some.
    """

    items: Mapping[str, ItemAnchor]
    source: str = "the anchors"
    is_bank: bool = False

    @classmethod
    def from_bank(cls, bank: Bank, source: str = "the bank") -> Self:
        anchors = {
            item.name: ItemAnchor(
                {
                    code: Step(below, step)
                    for below, code, step in zip(
                        item.categories, item.categories[1:], item.steps, strict=False
                    )
                },
                se=item.se,
                model=item.model,
                shapes=item.shapes,
                slope_error=item.slope_error,
            )
            for item in bank.items
            if not item.extrapolated
        }
        return cls(anchors, source)

    def without(self, names: Iterable[str]) -> Self:
        left_out = set(match_names(list(names), list(self.items)).values())
        return replace(self, items={n: a for n, a in self.items.items() if n not in left_out})

    def error(self, message: str, items: Iterable[str] = ()) -> InputError:
        return InputError(f"{self.source}: {message}", items=items)

    def match(
        self, names: Sequence[str], codes: Sequence[set[int]]
    ) -> tuple[dict[int, ItemAnchor], list[str], list[str]]:
        """Anchors by item position; those that have no data; and notes.

        codes: the codes that the data hold for each item.
        """
        position = {name: i for i, name in enumerate(names) if codes[i]}
        found = match_names(self.items, list(position))
        if not found:
            raise self.error(
                f"none of the anchored items ({listing(self.items)}) has responses in the data "
                f"({listing(names)}). Items are matched by name.",
                self.items,
            )
        matched = {position[name]: self.items[given] for given, name in found.items()}
        self._check_coding(matched, codes)
        reopened = []
        for i, anchor in matched.items():
            kept = {
                code: step
                for code, step in anchor.steps.items()
                if codes[i].isdisjoint(range(step.below + 1, code))
            }
            if len(kept) < len(anchor.steps):
                matched[i] = replace(anchor, steps=kept)
                reopened.append(names[i])
        notes = [
            f"The data use a category that the anchors of {listing(reopened)} leave out, so the "
            "steps on both sides of it were estimated anew."
        ]
        unused = [name for name in self.items if name not in found]
        return (
            {i: a for i, a in matched.items() if a.fixes_location or a.taus},
            unused,
            notes if reopened else [],
        )

    def _check_coding(self, matched: Mapping[int, ItemAnchor], codes: Sequence[set[int]]) -> None:
        anchored = {code for anchor in matched.values() for code in anchor.codes}
        observed = {code for i, anchor in matched.items() if anchor.codes for code in codes[i]}
        if not anchored:
            return
        lower, higher = min(observed) - min(anchored), max(observed) - max(anchored)
        if lower * higher > 0:
            raise self.error(
                f"the anchors are for categories {min(anchored)}..{max(anchored)}, but the data "
                f"hold {min(observed)}..{max(observed)}. Code both alike: a step is numbered by "
                "the category that it leads into."
            )
