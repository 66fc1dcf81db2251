"""A specification as an integer program, in which some forms may be settled and some left vague.

The forms that are left for later are one *shadow*: their average, in which an item may be a
fraction. It keeps good items back for them. Any set of forms averages to a shadow that meets the
same rules and is no less precise, so a program with only a shadow bounds what any forms can reach.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from scipy import sparse

from ogive.assembly.specification import Specification
from ogive.numerics.arrays import Flags, Floats, Ints
from ogive.numerics.integer_programs import Program


@dataclass(frozen=True, eq=False, kw_only=True)
class _Block:
    """The variables of one form, or of the shadow of `copies` forms.

    Attributes:
        items: The bank's items that it may have.
        chosen: For each of them, the variable that is 1 if it does.
    """

    items: Ints
    chosen: Ints
    copies: int


class Formulation:
    """The program that chooses `count` more forms from the open items, beside those settled."""

    def __init__(
        self,
        wanted: Specification,
        open_items: Flags,
        count: int,
        settled: Sequence[Flags] = (),
        *,
        any_will_do: bool = False,
    ) -> None:
        self.wanted, self.program = wanted, Program()
        items = np.flatnonzero(open_items | wanted.anchors)
        anchored, later = wanted.anchors[items], wanted.n_forms - len(settled) - count
        self._open = [self._block(items, anchored, whole=True) for _ in range(count)]
        if later:
            self._open.append(self._block(items, anchored, copies=later))
        self._blocks = [*(self._block(np.flatnonzero(form), True) for form in settled), *self._open]
        for block in self._open:
            self._follow_blueprint(block)
        if not any_will_do:
            self._aim()
        if wanted.n_forms > 1 and wanted.overlap is not None:
            self._limit_use(self._blocks, wanted.overlap)
            if wanted.overlap:
                self._limit_each_overlap(wanted.overlap)
                if 1 < later < wanted.n_forms:
                    self._limit_use(self._open[-1:], wanted.overlap)
        if len(self._blocks) > 1:
            self._hold_parallel()

    def by_item(self, values: Floats) -> Floats:
        """(open forms and then any shadow, the bank's items), from a value for each variable."""
        table = np.zeros((len(self._open), len(self.wanted.anchors)))
        for row, block in zip(table, self._open, strict=True):
            row[block.items] = values[block.chosen]
        return table

    def _block(
        self, items: Ints, certain: Flags | bool, *, whole: bool = False, copies: int = 1
    ) -> _Block:
        chosen = self.program.variables(len(items), certain, 1, whole=whole)
        return _Block(items=items, chosen=chosen, copies=copies)

    def _follow_blueprint(self, block: _Block) -> None:
        wanted = self.wanted
        amounts = wanted.blueprint.amounts[block.items].T
        self.program.require((block.chosen, amounts), least=wanted.least, most=wanted.most)
        pairs = wanted.enemies[np.isin(wanted.enemies, block.items).all(axis=1)]
        self.program.keep_apart(block.chosen, np.searchsorted(block.items, pairs))

    def _aim(self) -> None:
        """The gain is the merit of the weakest form that is still open."""
        program, at_goal = self.program, self.wanted.at_goal
        merit = program.variables(1, -np.inf, gain=1)
        for block in self._open:
            information = program.variables(len(at_goal))
            program.require(
                (block.chosen, at_goal[:, block.items]),
                (information, -np.eye(len(at_goal))),
                least=0,
                most=0,
            )
            self.wanted.goal.limit(program, merit, information)

    def _limit_use(self, blocks: Sequence[_Block], overlap: int) -> None:
        """Limit the overlaps of all pairs of these forms together, which binds fractions too.

        An item's second use adds one overlap, its third two more, and so on.
        """
        program, n_forms = self.program, sum(block.copies for block in blocks)
        in_play = np.unique(np.concatenate([block.items for block in blocks]))
        items = in_play[~self.wanted.anchors[in_play]]
        each = sparse.eye_array(len(self.wanted.anchors), format="csr")[items]
        uses = [(block.chosen, block.copies * each[:, block.items]) for block in blocks]
        reuses = [program.variables(len(items), 0, 1) for _ in range(n_forms - 1) if overlap]
        program.require(*uses, *((again, -each[:, items]) for again in reuses), most=1)
        if reuses:
            overlaps = ((again, np.full((1, len(items)), n)) for n, again in enumerate(reuses, 1))
            program.require(*overlaps, most=overlap * comb(n_forms, 2))

    def _limit_each_overlap(self, overlap: int) -> None:
        for first, second in combinations(self._blocks, 2):
            if second not in self._open:
                continue
            items = np.intersect1d(first.items, second.items)
            items = items[~self.wanted.anchors[items]]
            one, other = (b.chosen[np.searchsorted(b.items, items)] for b in (first, second))
            shared, each = self.program.variables(len(items), 0, 1), sparse.eye_array(len(items))
            self.program.require((one, each), (other, each), (shared, -each), most=1)
            self.program.require((shared, np.ones((1, len(items)))), most=overlap)

    def _hold_parallel(self) -> None:
        """At each place, every form lies in one band, whose top is a variable."""
        wanted, program = self.wanted, self.program
        if wanted.score_tolerance is not None:
            top, each = program.variables(len(wanted.expected)), np.eye(len(wanted.expected))
            for block in self._blocks:
                expected = (block.chosen, wanted.expected[:, block.items])
                program.require(expected, (top, -each), least=-wanted.score_tolerance, most=0)
        if wanted.information_tolerance is not None:
            top, each = program.variables(len(wanted.information)), np.eye(len(wanted.information))
            for block in self._blocks:
                information = (block.chosen, wanted.information[:, block.items])
                program.require(information, (top, -each), most=0)
                program.require(
                    information, (top, (wanted.information_tolerance - 1) * each), least=0
                )
