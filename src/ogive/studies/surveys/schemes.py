"""The schemes of replication, by the names that users give them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Scheme:
    """How replicates were formed.

    Attributes:
        title: For a sentence.
        factor: Of the sum of squared deviations, from the count of replicates and Fay's k.
        takes_zones: Its replicates can be made from the columns of a zone and its half.
        both_halves: A zone then has two replicates.
        from_first_value: The sampling variance is that of the first plausible value alone.
    """

    title: str
    factor: Callable[[int, float], float]
    _: KW_ONLY
    takes_zones: bool = False
    both_halves: bool = False
    from_first_value: bool = False

    def suits(self, count: int, fay: float, spread: float) -> bool:
        """Whether weights may be its. spread: a person's sum of squared relative changes."""
        return 2 / 3 < self.factor(count, fay) * spread < 3 / 2


SCHEMES = {
    "jackknife": Scheme("the paired jackknife, one half", lambda _, __: 1, takes_zones=True),
    "jackknife-both": Scheme(
        "the paired jackknife, both halves", lambda _, __: 0.5, takes_zones=True, both_halves=True
    ),
    "jackknife-2011": Scheme(
        "the paired jackknife, one half, on the first plausible value",
        lambda _, __: 1,
        takes_zones=True,
        from_first_value=True,
    ),
    "jk1": Scheme("the delete-one jackknife", lambda count, _: (count - 1) / count),
    "brr": Scheme("balanced repeated replication", lambda count, _: 1 / count),
    "fay": Scheme("Fay's method", lambda count, k: 1 / (count * (1 - k) ** 2)),
}
