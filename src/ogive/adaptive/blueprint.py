"""What a test must contain: bounds on counts of items, and on sums of their properties."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ogive.adaptive.paths import Paths
from ogive.core.errors import InputError
from ogive.numerics.arrays import Flags, Floats, Ints

LENGTH, COVER = "the length", "cover skills"
# The tiers of minimums. Asking about every skill gives way before anything in the blueprint.
EVERYTHING, WITHOUT_COVER = range(2)
_MOST_CELLS = 20_000_000
_LEAST_WEIGHT = 1e-3
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Constraint:
    """Bounds on the sum over a test of `amounts`, which has one for each item of the bank."""

    family: str
    name: str
    amounts: Floats
    least: float = 0
    most: float = np.inf

    @property
    def bounds_in_words(self) -> str:
        upper = "or more" if self.most == np.inf else f"to {self.most:g}"
        return f"{self.least:g} {upper}"

    def __str__(self) -> str:
        return f"{self.name} ({self.bounds_in_words})"


@dataclass(frozen=True, eq=False)
class Requirements:
    """The constraints on a test, and its enemies: pairs of items that must not both be in it."""

    constraints: Sequence[Constraint] = ()
    enemies: Sequence[tuple[int, int]] = ()

    def __bool__(self) -> bool:
        return bool(self.constraints or self.enemies)


def check_size(n_constraints: int, n_items: int) -> None:
    if n_constraints * n_items > _MOST_CELLS:
        raise InputError(
            f"{n_constraints:,} constraints on {n_items:,} items are over the limit of "
            f"{_MOST_CELLS:,} constraints times items."
        )


class Blueprint:
    """The requirements on tests of one design, laid out as arrays.

    `used` is always (rows, constraints): the sums so far.

    Attributes:
        amounts: (items + 1, constraints); the last row, which -1 picks, stands for no item.
        least: (tiers, constraints).
    """

    def __init__(self, required: Requirements, usable: Flags, shortest: int, longest: int) -> None:
        self.longest = min(longest, int(usable.sum()))
        self.shortest, self.usable = min(shortest, self.longest), usable
        length = Constraint(LENGTH, LENGTH, np.ones(len(usable)), self.shortest, self.longest)
        self.constraints = constraints = [*required.constraints, length]
        self.pairs = np.array(required.enemies, int).reshape(-1, 2)
        both_ways, size = np.vstack([self.pairs, self.pairs[:, ::-1]]).T, len(usable) + 1
        self._enemies = sparse.csr_array(
            (np.ones(both_ways.shape[1]), tuple(both_ways)), (size, size)
        )
        check_size(len(constraints), len(usable))
        self.amounts = np.array([np.append(c.amounts * usable, 0) for c in constraints]).T.copy()
        self.families = np.array([c.family for c in constraints])
        least, most = np.array([(c.least, c.most) for c in constraints], float).T
        self._counts = np.isin(self.amounts, (0, 1)).all(axis=0)
        self._sums: list[int] = np.flatnonzero(~self._counts).tolist()
        self._members = (self.amounts * self._counts).T
        least = np.where(self._counts, np.ceil(least), least * (1 - _ROUNDING))
        self.most = np.where(self._counts, np.floor(most), most * (1 + _ROUNDING))
        self.least = np.array([least, least * (self.families != COVER)])
        self._units = np.where(self._counts, 1, self.amounts.std(axis=0) + _ROUNDING)
        rising, none = np.sort(self.amounts[:-1][usable], axis=0), self.amounts[-1:]
        self._smallest, self._largest = (
            np.vstack([none, order[: self.longest].cumsum(axis=0)])
            for order in (rising, rising[::-1])
        )
        self._steering = self._counts & ~np.isin(self.families, (LENGTH, COVER))
        groups = (self._counts & (least > 0) & (self.families == f) for f in set(self.families))
        self._groups = [
            (group, self._members[group, :-1], self._members[group].sum(axis=0).max())
            for group in groups
            if group.sum() > 1
        ]

    def breaches(self, used: Floats) -> Flags:
        return self.shortfall(used, self.least[EVERYTHING]) > 0

    def within_reach(self, paths: Paths) -> Floats:
        """(rows, constraints): no count can pass the number of such items that a row may have."""
        members = self._members[:, :-1]
        counts = np.tile(members.sum(axis=1), (len(paths), 1))
        if paths.barred is not None:
            counts -= paths.barred @ members.T
        return np.asarray(np.where(self._counts, counts, np.inf))

    def met_by(self, form: Ints) -> Floats:
        """The blueprint's minimums, each lowered as far as this test needs."""
        reached: Floats = self.amounts[form].sum(axis=0) * np.where(self._counts, 1, 1 - _ROUNDING)
        minimums: Floats = np.minimum(self.least[WITHOUT_COVER], reached)
        return minimums

    def used(self, items: Ints) -> Floats:
        """Each constraint's sum over these items, which are (answers, rows)."""
        used = np.zeros((items.shape[1], len(self.constraints)))
        for given in items:
            used += self.amounts[given]
        return used

    def clashes(self, items: Ints) -> Floats | None:
        """(rows, items + 1): each item's enemies among a row's items; None if none has any."""
        if not len(self.pairs):
            return None
        size, starts = self._enemies.shape[0], np.arange(items.shape[1] + 1) * len(items)
        given = sparse.csr_array(
            (np.ones(items.size), items.T.ravel() % size, starts), (items.shape[1], size)
        )
        return np.asarray((given @ self._enemies).toarray())

    def has_enemies(self, items: Ints) -> Flags:
        """For each row, whether two of its items are enemies."""
        if (clashes := self.clashes(items)) is None:
            return np.zeros(items.shape[1], bool)
        return np.asarray(clashes[np.arange(len(clashes)), items].any(axis=0))

    def shortfall(self, used: Floats, least: Floats, which: slice | int = slice(None)) -> Floats:
        """How far each sum lies outside its bounds, in about items."""
        return np.asarray(
            np.maximum(least - used, used - self.most[which]).clip(0) / self._units[which]
        )

    def shortfall_with_each(self, used: Floats, least: Floats) -> Floats:
        """(rows, items + 1): the total shortfall if that item were added."""
        now = self.shortfall(used, least) * self._counts
        total = (self.shortfall(used + 1, least) - now) @ self._members + now.sum(axis=1)[:, None]
        for c in self._sums:
            total += self.shortfall(used[:, c, None] + self.amounts[:, c], least[:, c, None], c)
        return np.asarray(total)

    def hopeless(self, used: Floats, least: Floats, answered: int) -> Flags:
        """(rows, items) that simple bounds show to leave no way of finishing. Others may too."""
        more = max(self.longest - answered - 1, 0)
        at_least = (least[:, -1].astype(int) - answered - 1).clip(0)  # the last is the length
        needed = least - used - self._largest[more]
        allowed = self.most - used - self._smallest[at_least]
        must, must_not = (needed > 0) & self._counts, (allowed < 1) & self._counts
        closed = (must.astype(float) - must_not) @ self._members[:, :-1] < must.sum(axis=1)[:, None]
        for c in self._sums:
            amounts = self.amounts[:-1, c]
            closed |= (amounts < needed[:, c, None]) | (amounts > allowed[:, c, None])
        for group, members, most_an_item in self._groups:
            owed = (least - used)[:, group].clip(0)
            beyond_reach = owed.sum(axis=1, keepdims=True) - more * most_an_item
            if beyond_reach.max() > 0:
                closed |= (owed > 0) @ members < beyond_reach
        return np.asarray(closed)

    def weights(self, used: Floats, least: Floats, answered: int) -> Floats | float:
        """(rows, items): the factor of the maximum priority index."""
        logs: Floats | float = 0.0
        if self._steering.any():
            used_here, most = used[:, self._steering], self.most[self._steering]
            owed = (least[:, self._steering] - used_here).clip(0)
            inside = np.log((1 - used_here / most.clip(1)).clip(_LEAST_WEIGHT))
            outside = np.log((1 - owed / max(self.longest - answered, 1)).clip(_LEAST_WEIGHT))
            logs = (inside - outside) @ self._members[self._steering, :-1]
            logs -= np.max(logs, axis=1, keepdims=True)
        for c in self._sums:
            # Lean towards small or large amounts as far as the rest of the test must, on average.
            amounts = self.amounts[:-1, c]
            typical, places = (
                amounts[self.usable].mean(),
                np.maximum([self.longest - answered, self.shortest - answered], 1),
            )
            need = np.clip(
                typical,
                (least[:, c] - used[:, c]) / places[0],
                (self.most[c] - used[:, c]) / places[1],
            )
            tilt = np.outer(
                ((need - typical) / self._units[c]).clip(-2, 2),
                ((amounts - typical) / self._units[c]).clip(-3, 3),
            )
            logs = logs + tilt - tilt.max(axis=1, keepdims=True)
        cover = self.families == COVER
        if (uncovered := (least[:, cover] == 0).any(axis=1)).any():
            # Where the length does not allow every skill, each item should bring in a new one.
            nothing_new = (used[:, cover] == 0) @ self._members[cover, :-1] == 0
            logs = logs + 2 * np.log(_LEAST_WEIGHT) * (nothing_new & uncovered[:, None])
        return np.exp(logs)
