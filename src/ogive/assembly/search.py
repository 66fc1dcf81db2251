"""The best forms that a fixed amount of work finds, and a bound on any others.

Choosing all the forms at once is exact, but slow beyond a small bank, since any order of the same
forms is another solution. So they are first chosen one at a time, beside a shadow of the rest.
Work is limited by nodes and gaps and never by the clock, so a slow machine gives the same forms.
"""

from dataclasses import dataclass

import numpy as np

from ogive.assembly.formulation import Formulation
from ogive.assembly.specification import Specification
from ogive.numerics.arrays import Flags, Floats

GOOD_GAP, NO_GAP = 0.01, 1e-6
# Sizes are forms times items. The smallest problems are searched to the end.
_SMALL, _MOST_AT_ONCE = 60, 600
_STEP_GAP, _STEP_NODES = 0.003, 200
# An item is a larger share of a short form, which can less often come close to the fractions.
_STEP_GAP_IN_ITEMS = 0.15
_SMALL_NODES, _NODES_TIMES_SIZE = 20_000, 200_000
_SPARE_ITEMS, _MOST_ROUNDS = 60, 10


@dataclass(frozen=True, eq=False, kw_only=True)
class Found:
    """What a search gave.

    Attributes:
        forms: (forms, items), or None if it found none.
        bound: No forms that meet the specification have a higher precision in the weakest one.
            It is -inf if there are no such forms.
    """

    forms: Flags | None
    bound: float

    @property
    def is_impossible(self) -> bool:
        return self.forms is None and self.bound == -np.inf


def fractions_fail(wanted: Specification) -> bool:
    """Whether the specification fails even with fractions of items: a quick proof that it does."""
    shadow = Formulation(wanted, wanted.blueprint.usable, 0, any_will_do=True)
    return shadow.program.relax()[0].is_impossible


def best_forms(wanted: Specification, *, any_will_do: bool = False) -> Found:
    """Search for the forms whose weakest is most precise; or, if `any_will_do`, for any forms."""
    usable = wanted.blueprint.usable
    for _ in range(2):  # the first round shows where the goal must be exact
        shadow = Formulation(wanted, usable, 0)
        relaxed, losses = shadow.program.relax()
        if relaxed.values is None:
            return Found(forms=None, bound=relaxed.bound)
        average = shadow.by_item(relaxed.values)
        wanted = wanted.sharpened(average)
        if wanted.goal is shadow.wanted.goal:
            break
    found = Found(forms=None, bound=wanted.goal.precision_of(relaxed.bound))
    size = wanted.n_forms * int(usable.sum())
    if size <= _SMALL:
        return _all_at_once(wanted, found, NO_GAP, _SMALL_NODES, any_will_do)

    shortlist = _shortlist(usable, average[0], shadow.by_item(losses)[0])
    forms = _one_at_a_time(wanted, shortlist, any_will_do)
    found = Found(forms=forms, bound=found.bound)
    if forms is not None and (any_will_do or _gap(wanted, found) <= GOOD_GAP):
        return found
    if size > _MOST_AT_ONCE:
        return found
    return _all_at_once(wanted, found, GOOD_GAP / 2, _NODES_TIMES_SIZE // size, any_will_do)


def _gap(wanted: Specification, found: Found) -> float:
    return np.inf if found.forms is None else 1 - wanted.precision(found.forms) / found.bound


def _shortlist(usable: Flags, average: Floats, losses: Floats) -> Flags:
    """The items that the best fractional forms use, and those that they came nearest to using."""
    shortlist: Flags = average > 0
    others = np.flatnonzero(usable & ~shortlist)
    nearest = others[np.argsort(losses[others], kind="stable")]
    shortlist[nearest[: _SPARE_ITEMS + shortlist.sum() // 4]] = True
    return shortlist


def _one_at_a_time(wanted: Specification, shortlist: Flags, any_will_do: bool) -> Flags | None:
    """Each form in turn. At a dead end every item is opened, and then the last form is redone."""
    forms: list[Flags] = []
    usable = wanted.blueprint.usable
    gap = float(np.clip(_STEP_GAP_IN_ITEMS / wanted.length, _STEP_GAP, GOOD_GAP * 0.6))
    while len(forms) < wanted.n_forms:
        attempts = [(shortlist, 0)]
        if (usable & ~shortlist).any():
            attempts.append((usable, 0))
        if forms:
            attempts.append((shortlist, 1))
        for open_items, undone in attempts:
            settled = forms[: len(forms) - undone]
            step = Formulation(wanted, open_items, 1 + undone, settled, any_will_do=any_will_do)
            values = step.program.solve(gap=gap, nodes=_STEP_NODES).values
            if values is not None:
                forms = [*settled, *(step.by_item(values)[: 1 + undone] > 0.5)]
                break
        else:
            return None
    return np.array(forms)


def _all_at_once(
    wanted: Specification, found: Found, gap: float, nodes: int, any_will_do: bool
) -> Found:
    """Better forms or a lower bound, from the whole program."""
    for _ in range(_MOST_ROUNDS):
        whole = Formulation(
            wanted, wanted.blueprint.usable, wanted.n_forms, any_will_do=any_will_do
        )
        outcome = whole.program.solve(gap=gap / 2, nodes=nodes)
        if outcome.values is None:
            return Found(forms=None, bound=outcome.bound) if found.forms is None else found
        forms: Flags = whole.by_item(outcome.values) > 0.5
        if any_will_do:
            return Found(forms=forms, bound=found.bound)
        best = max((f for f in (found.forms, forms) if f is not None), key=wanted.precision)
        found = Found(forms=best, bound=min(found.bound, wanted.goal.precision_of(outcome.bound)))
        # Another round helps only where the merit flattered these forms.
        flattery = 1 - wanted.precision(forms) / wanted.goal.precision_of(outcome.gain)
        if _gap(wanted, found) <= gap or flattery <= gap / 2:
            break
        wanted = wanted.sharpened(forms)
    return found
