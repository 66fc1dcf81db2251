"""The free parameters behind the steps. Shared thresholds and anchors are both a matter of design.

Every step is an item's offset plus a threshold of its scale. One item of each scale keeps offset
0, so under partial credit the thresholds are simply the steps.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ogive.core.advice import Fix
from ogive.core.errors import InputError
from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.design.anchors import ItemAnchor, Step
from ogive.irt.design.structure import Structure
from ogive.irt.models.categories import Categories, score_axis
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Flags, Floats, Ints

# Anchors copied from printed tables are rounded, often to two decimals.
_ROUNDING = 0.025
# An estimate that travels this far from its starting value has no finite solution.
_FARTHEST_TRAVEL = 50.0


@dataclass(frozen=True, eq=False)
class StepIndex:
    """The steps of the active items as one flat list, item by item.

    A likelihood's terms begin with these steps, and then the items' shapes, if they have any.
    They are the model's `working` values. has_shape: (shape parameters, items).
    """

    categories: Categories
    item: Ints
    row: Ints
    curves: type[ItemModel]
    has_shape: Flags

    @classmethod
    def of(
        cls, categories: Categories, curves: type[ItemModel], has_shape: Flags | None = None
    ) -> Self:
        """Unless `has_shape` says otherwise, every active item has every shape."""
        item, row = np.nonzero((categories.has_step & categories.active).T)
        if has_shape is None:
            has_shape = np.ones((len(curves.shape_parameters), 1), bool)
        return cls(categories, item, row, curves, has_shape & categories.active)

    @classmethod
    def of_model(cls, model: ItemModel) -> Self:
        """The terms that give these items back."""
        return cls.of(model.categories, type(model), np.isfinite(model.working[len(model.steps) :]))

    def __len__(self) -> int:
        return len(self.item)

    def flatten(self, by_step: Floats) -> Floats:
        """(steps, ...) from (categories - 1, items, ...)."""
        return by_step[self.row, self.item]

    def unflatten(self, flat: Floats, fill: float = 0) -> Floats:
        by_step = np.full(self.categories.has_step.shape, fill, float)
        by_step[self.row, self.item] = flat
        return by_step

    def by_group(self, cells: ScoreMatrix, by_cell: Floats) -> sparse.csr_array:
        """(groups, steps) from values (categories - 1, cells), 0 where there is no step."""
        n_rows = len(by_cell)
        first: Ints = np.searchsorted(self.item, np.arange(cells.n_items)).astype(np.int32)
        columns = first[cells.items, None] + np.arange(n_rows, dtype=np.int32)
        entries = (
            by_cell.T.ravel(),
            columns.ravel().clip(max=len(self) - 1),
            cells.starts * n_rows,
        )
        return sparse.csr_array(entries, (cells.n_persons, len(self)))

    def model(self, terms: Floats) -> ItemModel:
        """The items that these terms stand for."""
        steps = np.zeros(self.categories.has_step.shape)
        shapes = np.broadcast_to(self._shape_values("absent")[:, None], self.has_shape.shape)
        working = np.vstack([steps, shapes])
        working[self.places] = terms[: self.n_terms]
        return self.curves.from_working(self.categories, working)

    def terms(self, model: ItemModel) -> Floats:
        """The other way round."""
        return model.working[self.places]

    @cached_property
    def places(self) -> tuple[Ints, Ints]:
        """Each item term's row and column in `ItemModel.working`."""
        shape, item = np.nonzero(self.has_shape)
        rows = len(self.categories.has_step) + shape
        return np.append(self.row, rows), np.append(self.item, item)

    @property
    def n_terms(self) -> int:
        """The number of steps and shapes together."""
        return len(self.places[0])

    def unflatten_shapes(self, flat: Floats) -> Floats:
        """(shape parameters, items), NaN where an item has no such shape."""
        shapes = np.full(self.has_shape.shape, np.nan)
        shapes[self.has_shape] = flat
        return shapes

    def with_shapes(self, steps: Parameters, anchored: Floats | None = None) -> Parameters:
        """The parameters of all the item terms, from those of the steps.

        anchored: (shape parameters, items) working values that are fixed, NaN for the free ones.
        """
        shape = np.nonzero(self.has_shape)[0]
        limits = np.array([self._shape_values(name)[shape] for name in ("start", "lower", "upper")])
        if anchored is not None:
            given = anchored[self.has_shape]
            limits = np.where(np.isnan(given), limits, given)
        return steps.extended(*limits)

    def _shape_values(self, name: str) -> Floats:
        return np.array([getattr(shape, name) for shape in self.curves.shape_parameters], float)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """Every pair of steps within an item."""
        sizes = self.categories.top[self.item]
        first = np.repeat(np.arange(len(self)), sizes)
        within = np.arange(len(first)) - np.repeat(sizes.cumsum() - sizes, sizes)
        return first, first - self.row[first] + within

    @cached_property
    def mean_weights(self) -> Floats:
        """Times the steps, these give the mean item measure."""
        return np.asarray(1 / (self.categories.top[self.item] * self.categories.active.sum()))

    def thresholds(self, scale: Ints) -> Ints:
        """A number for each step, shared within a scale and across an unused category."""
        used = self.categories.used
        passed = used.cumsum(axis=0)[self.row, self.item]
        return np.unique_inverse(scale[self.item] * len(used) + passed)[1]


@dataclass(frozen=True, eq=False)
class Parameters:
    """The free parameters of a likelihood, with their starting values and bounds.

    terms = offset + design @ free. The terms are the steps, then any others.
    is_narrow: the parameters are far fewer than the terms, so curvature is summed over them alone.
    """

    design: sparse.csr_array
    offset: Floats
    start: Floats
    lower: Floats
    upper: Floats
    is_narrow: bool = False

    @property
    def width(self) -> int:
        """The order of the matrices in which the curvature is worked out."""
        return len(self.start) if self.is_narrow else len(self.varying)

    @cached_property
    def transposed(self) -> sparse.csr_array:
        return self.design.T

    @cached_property
    def varying(self) -> Ints:
        """The terms that are not fixed."""
        return np.flatnonzero(np.diff(self.design.indptr))

    @cached_property
    def varying_transposed(self) -> sparse.csr_array:
        whole = len(self.varying) == len(self.offset)
        return self.transposed if whole else self.design[self.varying].T

    def terms(self, free: Floats) -> Floats:
        terms: Floats = self.offset + self.design @ free
        return terms

    @cached_property
    def _normal_equations(self) -> Any:
        return splu(
            (self.transposed @ self.design).tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0
        )

    def nearest(self, terms: Floats) -> Floats:
        """The parameters that come nearest to giving these terms."""
        sums = self.transposed @ (terms - self.offset)
        if self.design.nnz == len(self.start):  # each is one term, as under partial credit
            return np.asarray(sums)
        return np.asarray(self._normal_equations.solve(sums))

    def starting_near(self, terms: Floats) -> Self:
        start = self.nearest(terms)
        return replace(
            self, start=start, lower=start - _FARTHEST_TRAVEL, upper=start + _FARTHEST_TRAVEL
        )

    def extended(self, values: Floats, lower: Floats, upper: Floats) -> Self:
        """With more terms, each a parameter of its own, or fixed where its bounds are equal."""
        free = lower < upper
        design, count = self.design, len(self.start)
        columns = np.append(design.indices, count + np.arange(free.sum()))
        starts = np.append(design.indptr, design.nnz + free.cumsum())
        shape = (len(starts) - 1, count + free.sum())
        return type(self)(
            sparse.csr_array((np.append(design.data, np.ones(free.sum())), columns, starts), shape),
            np.append(self.offset, np.where(free, 0, values)),
            np.append(self.start, values[free]),
            np.append(self.lower, lower[free]),
            np.append(self.upper, upper[free]),
            self.is_narrow,
        )

    def with_origin_at(self, term: int) -> Self:
        """With one parameter of this term held at its starting value."""
        column = self.design.indices[self.design.indptr[term + 1] - 1]
        others = np.arange(len(self.start)) != column
        return replace(
            self,
            design=self.design[:, np.flatnonzero(others)],
            offset=self.terms(np.where(others, 0, self.start)),
            start=self.start[others],
            lower=self.lower[others],
            upper=self.upper[others],
        )


def fixed_parameters(terms: Floats) -> Parameters:
    nothing = np.empty(0)
    return Parameters(sparse.csr_array((len(terms), 0)), terms, nothing, nothing, nothing)


def item_parameters(
    structure: Structure,
    index: StepIndex,
    anchors: Mapping[int, ItemAnchor],
    names: Sequence[str],
    centre: float = 0.0,
) -> tuple[Parameters, float]:
    """The parameters, and about where the persons lie: at `centre`, or as the anchors imply."""
    scale, n_items = structure.scales.of_item, len(names)
    threshold = index.thresholds(scale)
    # The items' offsets, then the thresholds. NaN marks a free one.
    given = np.full(n_items + threshold.max() + 1, np.nan)
    offsets, thresholds = given[:n_items], given[n_items:]
    offsets[~structure.categories.active] = 0
    _apply_anchors(index, threshold, anchors, names, offsets=offsets, thresholds=thresholds)
    settled = np.zeros(scale.max() + 1, bool)
    settled[scale[index.item[~np.isnan(thresholds[threshold])]]] = True
    references = index.item[np.unique(scale[index.item], return_index=True)[1]]
    offsets[references[~settled[scale[references]]]] = 0

    slots = np.column_stack([index.item, n_items + threshold])
    as_rasch = index.unflatten(_rough_steps(structure, index, threshold))
    rough = index.flatten(index.curves.starting_steps(as_rasch, structure.counts, index.categories))
    located = ~np.isnan(given[slots]).any(axis=1)
    if located.any():
        centre = float((given[slots].sum(axis=1) - rough)[located].mean())
    start = _fit_start(rough + centre, slots, given)

    free = np.isnan(given)
    in_design = free[slots]
    design = sparse.csr_array(
        (
            np.ones(in_design.sum()),
            (free.cumsum() - 1)[slots[in_design]],
            np.append(0, in_design.sum(axis=1).cumsum()),
        ),
        shape=(len(index), free.sum()),
    )
    offset = np.nan_to_num(given[slots]).sum(axis=1)
    start = start[free]
    return Parameters(
        design, offset, start, start - _FARTHEST_TRAVEL, start + _FARTHEST_TRAVEL
    ), centre


def _rough_steps(structure: Structure, index: StepIndex, threshold: Ints) -> Floats:
    """Log-odds of adjacent categories in each scale, moved by each item's own log-odds."""
    counts, top = structure.counts, structure.categories.top
    gained = (counts * score_axis(counts)).sum(axis=0)
    location = np.log((top * counts.sum(axis=0) - gained + 0.5) / (gained + 0.5))[index.item]
    below, above = (
        np.bincount(threshold, index.flatten(c)) + 0.5 for c in (counts[:-1], counts[1:])
    )
    shared = np.log(below / above) - np.bincount(threshold, location) / np.bincount(threshold)
    rough: Floats = 1.2 * (location + shared[threshold])
    return rough


def _fit_start(steps: Floats, slots: Ints, given: Floats) -> Floats:
    """Offsets and thresholds that agree with the given ones and come near these steps."""
    values = given.copy()
    for unknown, known in ((1, 0), (0, 1), (1, 0)):
        usable = ~np.isnan(values[slots[:, known]])
        rest = (steps - values[slots[:, known]])[usable]
        count = np.bincount(slots[usable, unknown], minlength=len(values))
        total = np.bincount(slots[usable, unknown], rest, len(values))
        values = np.where(np.isnan(values) & (count > 0), total / np.maximum(count, 1), values)
    return values


def _apply_anchors(
    index: StepIndex,
    threshold: Ints,
    anchors: Mapping[int, ItemAnchor],
    names: Sequence[str],
    *,
    offsets: Floats,
    thresholds: Floats,
) -> None:
    """Fill in the offsets and thresholds that the anchors fix."""
    lowest, top = index.categories.lowest, index.categories.top
    first_step = np.searchsorted(index.item, np.arange(len(names)))
    anchors = {i: anchor for i, anchor in anchors.items() if index.categories.active[i]}

    def thresholds_of(i: int) -> Ints:
        return threshold[first_step[i] : first_step[i] + top[i]]

    def locate(i: int, steps: Mapping[int, Step]) -> tuple[Ints, Floats]:
        places = thresholds_of(i)[[code - lowest[i] - 1 for code in steps]]
        return places, anchors[i].slope * np.array([step.value for step in steps.values()])

    def refuse(i: int, cause: str, *fixes: Fix) -> InputError:
        return InputError(f"The anchor of item {names[i]} {cause}", items=[names[i]], fixes=fixes)

    def fix(i: int, places: Ints, values: Floats) -> None:
        if (np.abs(thresholds[places] - values) > _ROUNDING).any():
            raise refuse(
                i,
                "has other thresholds than the anchors that share its rating scale. Use "
                f"{Fix(model='pcm')}, or anchors from a rating scale calibration.",
                Fix(model="pcm"),
            )
        thresholds[places] = np.where(np.isnan(thresholds[places]), values, thresholds[places])

    for i, anchor in anchors.items():
        if anchor.taus:
            fix(i, *locate(i, anchor.taus))
            if np.isnan(thresholds[thresholds_of(i)]).any():
                raise refuse(i, "gives a tau for only some steps. Give all, or give difficulties.")
            if abs(thresholds[thresholds_of(i)].mean()) > _ROUNDING:
                raise refuse(i, "has taus that do not sum to 0. Are they step difficulties?")
    for i, anchor in sorted(anchors.items(), key=lambda entry: -len(entry[1].steps)):
        if anchor.steps:
            places, values = locate(i, anchor.steps)
            known = ~np.isnan(thresholds[places])
            if not known.any() and not np.isnan(thresholds[thresholds_of(i)]).all():
                raise refuse(i, "has no step in common with the other anchors of its rating scale.")
            offsets[i] = (values - thresholds[places])[known].mean() if known.any() else 0
            fix(i, places, values - offsets[i])
        elif anchor.measure is not None:
            if len(set(thresholds_of(i))) == 1 and np.isnan(thresholds[thresholds_of(i)[0]]):
                thresholds[thresholds_of(i)] = 0
            if np.isnan(thresholds[thresholds_of(i)]).any():
                raise refuse(
                    i,
                    f"is a single value, but the item has {top[i] + 1} categories. Give its "
                    "thresholds too: one row per step, with the columns item, step, difficulty.",
                )
            offsets[i] = anchor.slope * anchor.measure - thresholds[thresholds_of(i)].mean()
