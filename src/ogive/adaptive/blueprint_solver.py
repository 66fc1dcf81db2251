"""Whether a test can still be completed within its blueprint.

The proof is a *form*: a whole test that meets the blueprint and begins with the items given so
far, padded with -1. One exchange nearly always mends a form for the next item. A short search
comes next, and integer programming settles what is left, so the answer never depends on the form.
"""

from functools import lru_cache, partial

import numpy as np
import pandas as pd
from scipy import sparse

from ogive.adaptive.blueprint import EVERYTHING, WITHOUT_COVER, Blueprint
from ogive.adaptive.paths import Paths
from ogive.core.errors import InputError, listing
from ogive.numerics.arrays import Flags, Floats, Ints
from ogive.numerics.integer_programs import Program, minimal_conflict

_MOST_SECONDS = 20
_REMEMBERED_VALUES = 4_000_000
_SWEEPS = 2


class BlueprintSolver:
    """Finds and mends forms: whole tests that meet a blueprint.

    Attributes:
        kinds: (items,) a number that the items share which the blueprint cannot tell apart.
        tier: The highest tier of minimums that any test can meet.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        # An item with enemies is a kind of its own.
        alone = np.arange(1, len(blueprint.usable) + 1) * np.isin(
            np.arange(len(blueprint.usable)), blueprint.pairs
        )
        rows = np.column_stack([blueprint.amounts[:-1], alone])
        self.kinds = pd.factorize(np.array([row.tobytes() for row in rows], object))[0]
        self._amounts = blueprint.amounts[np.unique(self.kinds, return_index=True)[1]].T
        self._pairs = self.kinds[blueprint.pairs]
        remembered = _REMEMBERED_VALUES // sum(self._amounts.shape)
        self._counts = lru_cache(remembered)(partial(_feasible_counts, self._amounts, self._pairs))
        self._nearest = lru_cache(remembered)(partial(_nearest_counts, self._amounts, self._pairs))
        for self.tier in (EVERYTHING, WITHOUT_COVER):
            if (
                form := self._solve(np.zeros(0, int), None, blueprint.least[self.tier])
            ) is not None:
                self._form = form
                return
        raise InputError(
            f"No test of {self._lengths()} can meet the blueprint. These cannot hold together: "
            f"{listing(self._conflict(), 12)}. Loosen one, change the length, or add items."
        )

    def _lengths(self) -> str:
        ends = dict.fromkeys((self.blueprint.shortest, self.blueprint.longest))
        return f"{' to '.join(map(str, ends))} items from this bank"

    def _conflict(self) -> list[str]:
        """Constraints that cannot hold together, and could if any one of them were dropped."""
        blueprint = self.blueprint
        stock = np.bincount(self.kinds[blueprint.usable], minlength=self._amounts.shape[1])
        names = [*map(str, blueprint.constraints), "the enemies"]

        def is_impossible(rules: list[int]) -> bool:
            kept = np.isin(np.arange(len(names)), rules)
            least = np.where(kept[:-1], blueprint.least[WITHOUT_COVER], 0)
            bounds = np.array([least, np.where(kept[:-1], blueprint.most, np.inf)])
            pairs = self._pairs if kept[-1] else self._pairs[:0]
            return _feasible_counts(self._amounts, pairs, stock.tobytes(), bounds.tobytes()) is None

        return [names[rule] for rule in minimal_conflict(range(len(names)), is_impossible)]

    def first_forms(self, paths: Paths) -> tuple[Ints, Floats]:
        """A form for each row, and its minimums: the blueprint's, as far as its items allow."""
        start = np.tile(self._form, (len(paths), 1))
        taken = (start == paths.items[:, :, None]).any(axis=0)
        if paths.barred is not None:
            taken |= np.take_along_axis(paths.barred, start, axis=1)
        start[taken] = -1
        start[:, : paths.answered] = paths.items.T
        blueprint, forms, rows = self.blueprint, start.copy(), np.arange(len(paths))
        within_reach = blueprint.within_reach(paths)
        least = np.empty_like(within_reach)
        for wanted in blueprint.least[self.tier :]:
            least[rows] = np.minimum(wanted, within_reach[rows])
            forms[rows], done = self._mended(start[rows], paths.answered, paths, rows, least[rows])
            if not len(rows := rows[~done]):
                break
        for row in rows:
            barred = None if paths.barred is None else paths.barred[row]
            form = self._solve(paths.items[:, row], barred, wanted, nearest=True)
            if form is None:  # the items given so far already pass a maximum
                forms[row, paths.answered :] = -1
            else:
                forms[row] = form
            least[row] = blueprint.met_by(forms[row])
        return forms, least

    def with_next(self, paths: Paths, rows: Ints, items: Ints) -> tuple[Ints, Flags]:
        """These rows' forms with these items next, and which of them meet the blueprint."""
        assert paths.forms is not None
        assert paths.least is not None
        blueprint, forms, now = self.blueprint, paths.forms[rows], paths.answered
        planned, least, each = forms[:, now:], paths.least[rows], np.arange(len(rows))
        exchanged = (
            blueprint.used(forms.T) + blueprint.amounts[items] - blueprint.amounts[planned.T]
        )
        costs = blueprint.shortfall(exchanged, least).sum(axis=2).T
        if (clashes := blueprint.clashes(items[None])) is not None:  # the item's enemies go first
            costs += (
                (clashes[each[:, None], planned] == 0)
                * clashes[each[:, None], planned].max(axis=1, keepdims=True)
                * 1e6
            )
        giving_way = np.where(planned == items[:, None], -1, costs).argmin(axis=1)
        planned[each, giving_way] = planned[:, 0]
        planned[:, 0] = items
        return self._mended(forms, now + 1, paths, rows, least)

    def _mended(
        self, forms: Ints, fixed: int, paths: Paths, rows: Ints, least: Floats
    ) -> tuple[Ints, Flags]:
        blueprint = self.blueprint
        used = blueprint.used(forms.T)

        def are_met(these: Ints | slice) -> Flags:
            return np.asarray(
                ~(
                    blueprint.shortfall(used[these], least[these]).any(axis=1)
                    | blueprint.has_enemies(forms[these].T)
                )
            )

        done = are_met(slice(None))
        if done.all():
            return forms, done
        barred = None if paths.barred is None else paths.barred[rows]
        open_rows = np.flatnonzero(~done)
        free = range(fixed, blueprint.longest)
        for turn, place in enumerate([*free] * (_SWEEPS if len(free) > 1 else 1)):
            if not len(open_rows):
                break
            used[open_rows] -= blueprint.amounts[forms[open_rows, place]]
            forms[open_rows, place] = -1
            costs = blueprint.shortfall_with_each(used[open_rows], least[open_rows])
            if (clashes := blueprint.clashes(forms[open_rows].T)) is not None:
                costs += clashes
            nothing = costs[:, -1].copy()
            costs[np.arange(len(costs)), forms[open_rows].T] = np.inf
            np.copyto(
                costs[:, :-1],
                np.inf,
                where=~blueprint.usable | (barred is not None and barred[open_rows]),
            )
            costs[:, -1] = nothing
            # Equal costs fall differently at each turn, which lets the search cross a plateau.
            costs += (costs > 0) * 1e-6 * np.sin(np.arange(costs.shape[1]) * (turn + 1.0)) ** 2
            best = costs.argmin(axis=1)
            forms[open_rows, place] = np.where(best == len(self.kinds), -1, best)
            used[open_rows] += blueprint.amounts[best]
            done[open_rows] = are_met(open_rows)
            open_rows = open_rows[~done[open_rows]]
        # With one place to fill, the search has tried everything.
        for row in open_rows.tolist() if len(free) > 1 else ():
            barred_here = None if barred is None else barred[row]
            if (form := self._solve(forms[row, :fixed], barred_here, least[row])) is not None:
                forms[row], done[row] = form, True
        return forms, done

    def _solve(
        self,
        given: Ints,
        barred: Flags | None,
        least: Floats,
        nearest: bool = False,
    ) -> Ints | None:
        """A form within the bounds; or, if `nearest`, one that misses the fewest minimums."""
        blueprint = self.blueprint
        available = blueprint.usable & (True if barred is None else ~barred)
        available[given] = False
        if (clashes := blueprint.clashes(given[:, None])) is not None:
            available &= clashes[0, :-1] == 0
        used, most = blueprint.amounts[given].sum(axis=0), blueprint.most
        stock = np.bincount(self.kinds[available], minlength=self._amounts.shape[1])
        solver = self._nearest if nearest else self._counts
        counts = solver(stock.tobytes(), np.array([least - used, most - used]).tobytes())
        if counts is None:
            return None
        chosen = [
            np.flatnonzero(available & (self.kinds == k))[: counts[k]] for k in counts.nonzero()[0]
        ]
        return np.concatenate([given, *chosen, np.full(blueprint.longest, -1)])[: blueprint.longest]


def _feasible_counts(amounts: Floats, enemies: Ints, stock: bytes, bounds: bytes) -> Ints | None:
    """How many of each kind bring every sum within its bounds. Bytes, so as to be remembered."""
    lower, upper = np.frombuffer(bounds).reshape(2, -1)
    program = Program()
    counts = program.variables(amounts.shape[1], 0, np.frombuffer(stock, np.intp), whole=True)
    program.require((counts, amounts), least=lower, most=upper)
    return _best_counts(program, counts, enemies)


def _nearest_counts(amounts: Floats, enemies: Ints, stock: bytes, bounds: bytes) -> Ints | None:
    """How many of each kind keep the maximums, and miss the fewest minimums by the least.

    Each constraint has two more variables: the share of its minimum that is lacking, and whether
    any is. The last constraint, the length, outweighs all the others.
    """
    lower, upper = np.frombuffer(bounds).reshape(2, -1)
    count, kinds = amounts.shape
    program, each = Program(), sparse.eye_array(count)
    counts = program.variables(kinds, 0, np.frombuffer(stock, np.intp), whole=True)
    lacking = program.variables(count, 0, 1, gain=-1)
    weights = np.append(np.full(count - 1, count), count**2)
    missed = program.variables(count, 0, 1, whole=True, gain=-weights)
    minimums = sparse.diags_array(lower.clip(0))
    program.require((counts, amounts), (lacking, minimums), least=lower, most=upper)
    program.require((lacking, -each), (missed, each), least=0, most=1)
    return _best_counts(program, counts, enemies)


def _best_counts(program: Program, counts: Ints, enemies: Ints) -> Ints | None:
    """The counts of the kinds in the program's solution. An examinee may be waiting for it."""
    program.keep_apart(counts, enemies)
    outcome = program.solve(seconds=_MOST_SECONDS)
    if outcome.is_impossible:
        return None
    if outcome.values is None or outcome.is_cut_short:
        raise InputError(
            f"The blueprint is so tight that {_MOST_SECONDS} seconds did not show whether it can "
            "be met. Widen its bounds."
        )
    return np.asarray(outcome.values[counts].round(), int)
