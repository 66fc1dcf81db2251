"""Linear programs with whole variables, and the reason why one has no solution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from ogive.numerics.arrays import Flags, Floats, Ints

_INFEASIBLE = 2

# Some variables, and their coefficients (rows, those variables), dense or sparse.
type Term = tuple[Ints, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """What a search showed.

    Attributes:
        values: The best solution that it found, if any.
        gain: That solution's.
        bound: No solution has a higher gain. It is -inf if there is none at all.
        is_cut_short: A limit ended the search.
    """

    values: Floats | None
    gain: float = -np.inf
    bound: float
    is_cut_short: bool = False

    @property
    def is_impossible(self) -> bool:
        return self.bound == -np.inf


class Program:
    """Variables and bounded sums of them, under which the total gain is to be highest."""

    def __init__(self) -> None:
        self._variables = np.zeros((4, 0))  # the lower end, the upper end, whether whole, the gain
        self._cells = [(np.zeros(0), np.zeros(0, int), np.zeros(0, int))]
        self._limits = np.zeros((2, 0))

    def variables(
        self, count: int, lower: Any = 0, upper: Any = np.inf, *, whole: bool = False, gain: Any = 0
    ) -> Ints:
        """Add variables, and give their positions."""
        first = self._variables.shape[1]
        added = [np.broadcast_to(part, count) for part in (lower, upper, whole, gain)]
        self._variables = np.hstack([self._variables, added])
        return np.arange(first, first + count)

    def require(self, *terms: Term, least: Any = -np.inf, most: Any = np.inf) -> None:
        """Bound each row of the sum of the terms."""
        for variables, coefficients in terms:
            cells = sparse.coo_array(coefficients)
            self._cells.append(
                (cells.data, cells.row + self._limits.shape[1], variables[cells.col])
            )
        added = [np.broadcast_to(limit, cells.shape[0]) for limit in (least, most)]
        self._limits = np.hstack([self._limits, added])

    def keep_apart(self, variables: Ints, pairs: Ints) -> None:
        """Allow at most one of each pair (pairs, 2) of these variables."""
        starts = np.arange(len(pairs) + 1) * 2
        shape = (len(pairs), len(variables))
        self.require(
            (variables, sparse.csr_array((np.ones(pairs.size), pairs.ravel(), starts), shape)),
            most=1,
        )

    def _matrix(self) -> sparse.csr_array:
        values, rows, columns = map(np.concatenate, zip(*self._cells, strict=True))
        shape = (self._limits.shape[1], self._variables.shape[1])
        return sparse.csr_array((values, (rows, columns)), shape)

    def solve(
        self, *, gap: float | None = None, nodes: int | None = None, seconds: float | None = None
    ) -> Outcome:
        """Branch and bound, until the gain is within the share `gap` of the bound, or to a limit.

        Only a limit in seconds makes the outcome depend on the machine.
        """
        lower, upper, whole, gains = self._variables
        limits = {"mip_rel_gap": gap, "node_limit": nodes, "time_limit": seconds}
        found = milp(
            -gains,
            integrality=whole,
            bounds=Bounds(lower, upper),
            constraints=LinearConstraint(self._matrix(), *self._limits),
            options={name: limit for name, limit in limits.items() if limit is not None},
        )
        if found.status == _INFEASIBLE:
            return Outcome(values=None, bound=-np.inf)
        if found.x is None:
            return Outcome(values=None, bound=np.inf, is_cut_short=True)
        return Outcome(
            values=found.x,
            gain=-found.fun,
            bound=-found.mip_dual_bound,
            is_cut_short=not found.success,
        )

    def relax(self) -> tuple[Outcome, Floats]:
        """The best solution if fractions are allowed, and what raising each variable would lose."""
        lower, upper, _, gains = self._variables
        limits = np.append(-self._limits[0], self._limits[1])
        finite: Flags = np.isfinite(limits)
        rows = self._matrix()
        rows = sparse.vstack([-rows, rows], format="csr")[finite]
        found = linprog(-gains, rows, limits[finite], bounds=np.column_stack([lower, upper]))
        if not found.success:
            bound = -np.inf if found.status == _INFEASIBLE else np.inf
            return Outcome(values=None, bound=bound), np.zeros(len(gains))
        return Outcome(values=found.x, gain=-found.fun, bound=-found.fun), found.lower.marginals


def minimal_conflict[Rule](
    rules: Sequence[Rule], is_impossible: Callable[[list[Rule]], bool]
) -> list[Rule]:
    """Of rules that cannot hold together, some that cannot either, but could without any one.

    Runs of rules are dropped at once where they can be, so a few among thousands are soon found.
    """

    def needed(given: list[Rule], open_rules: list[Rule]) -> list[Rule]:
        if not open_rules or is_impossible(given):
            return []
        if len(open_rules) == 1:
            return open_rules
        half = len(open_rules) // 2
        later = needed(given + open_rules[:half], open_rules[half:])
        return needed(given + later, open_rules[:half]) + later

    return needed([], list(rules))
