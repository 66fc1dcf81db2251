"""Infit, outfit and point-measure correlations of items and persons."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from ogive.irt.design.score_groups import Block, ScoreGroups, item_sums
from ogive.irt.models.categories import central_moments, score_axis, tails
from ogive.irt.models.item_model import ItemModel
from ogive.irt.scoring.equations import ResponseSets, adjusted
from ogive.irt.scoring.maxima import measurable_range
from ogive.irt.scoring.patterns import PanelCurves, Patterns, each_piece, panel_spacing
from ogive.irt.scoring.roots import TINY, ItemSets
from ogive.numerics.arrays import Flags, Floats, Ints, ratio, totals

# Winsteps' cap on the standard deviation of a mean square.
_WIDEST_SPREAD = 2**0.5
_NO_VARIANCE = 1e-10


@dataclass(frozen=True, eq=False)
class Points:
    """Responses placed on the scale: counts (categories, points) of an item at a measure.

    chances: given the raw score, where the method is conditional.
    """

    items: Ints
    measures: Floats
    counts: Floats
    chances: Floats | None = None

    def expectations(self, model: ItemModel) -> Expectations:
        return Expectations(model, self.items, self.measures, self.chances)


def points_at(
    groups: ScoreGroups, measures: Floats, included: Flags | None = None
) -> Iterator[Points]:
    """Every response of the included groups, at its group's measure."""
    for block in groups.blocks:
        counts = block.counts
        if included is not None:
            counts = counts * block.spread(included[block.groups].astype(float))
        yield Points(block.items, block.spread(measures[block.groups]), counts)


class Expectations:
    """What the model expects of the responses to these items at these measures."""

    def __init__(
        self, model: ItemModel, items: Ints, measures: Floats, chances: Floats | None = None
    ) -> None:
        self.chances = model.chances(items, measures) if chances is None else chances
        self.mean, variance, _, self.fourth = central_moments(self.chances, 4)
        self.variance = np.maximum(variance, TINY)
        self.residuals = score_axis(self.chances) - self.mean

    def squares(self) -> list[Floats]:
        """For each score: its squared residual, and that over the variance."""
        squares = self.residuals**2
        return [squares, squares / self.variance]

    def fit_terms(self) -> list[Floats]:
        """Per response: the variance, then the variances of the infit and the outfit terms."""
        squared = self.variance**2
        return [self.variance, self.fourth - squared, self.fourth / squared - 1]


@dataclass(frozen=True, eq=False)
class FitSums:
    """Sums over the responses of each item, or of each person."""

    count: Floats
    squares: Floats
    standardised_squares: Floats
    information: Floats
    infit_variance: Floats
    outfit_variance: Floats

    def columns(self, design_effect: float = 1) -> dict[str, Floats]:
        infit = ratio(self.squares, self.information)
        outfit = ratio(self.standardised_squares, self.count)
        return {
            "infit": infit,
            "infit_z": standardised_fit(
                infit, design_effect * ratio(self.infit_variance, self.information**2)
            ),
            "outfit": outfit,
            "outfit_z": standardised_fit(
                outfit, design_effect * ratio(self.outfit_variance, self.count**2)
            ),
        }


def standardised_fit(mean_square: Floats, variance: Floats) -> Floats:
    """Wilson and Hilferty's cube-root transformation."""
    spread = np.sqrt(variance.clip(0, _WIDEST_SPREAD**2))
    return np.asarray(ratio(3 * (np.cbrt(mean_square) - 1), spread) + spread / 3)


@dataclass(frozen=True, eq=False)
class ItemFit:
    """The sums behind the items' fit statistics.

    step_information: (categories - 1, items), each step's with all else held fixed.
    """

    sums: FitSums
    step_information: Floats


def item_fit(model: ItemModel, points: Iterable[Points]) -> ItemFit:
    n_steps, n_items = model.steps.shape
    sums = np.zeros((6 + n_steps, n_items))
    for part in points:
        expect = part.expectations(model)
        count = part.counts.sum(axis=0)
        squares = (part.counts * expect.residuals**2).sum(axis=0)
        passing = tails(expect.chances)
        terms = [count, squares, squares / expect.variance]
        terms += [count * term for term in expect.fit_terms()]
        terms += list(count * passing * (1 - passing))
        sums += item_sums(np.array(terms), part.items, n_items)
    return ItemFit(FitSums(*sums[:6]), sums[6:])


def relocate_items(
    model: ItemModel, points: Sequence[Points], chosen: Flags
) -> tuple[Floats, Floats]:
    """How far each chosen item must move to make its responses likeliest, and its information.

    Thresholds and persons stay put. NaN for the other items, and for one without responses.
    """
    shifts, information = np.full((2, len(chosen)), np.nan)
    if not chosen.any():
        return shifts, information
    items, measures, counts = (
        np.hstack([getattr(part, name)[..., chosen[part.items]] for part in points])
        for name in ("items", "measures", "counts")
    )
    weights = counts.sum(axis=0)
    order = np.flatnonzero(weights)[np.argsort(items[weights > 0], kind="stable")]
    present, lengths = np.unique_counts(items[order])
    # The persons play the part of items, and minus the shift that of a person's measure.
    if not model.is_rasch:
        sets = ResponseSets(model, items[order], measures[order], counts[:, order], lengths)
        solved = sets.moved_inward().solve(np.zeros(len(present)))
        shifts[present], information[present] = -solved.values, solved.errors**-2
        return shifts, information
    size = len(chosen)
    maxima = (totals(items, weights, size) * model.categories.top)[present]
    scores = totals(items, (counts * score_axis(counts)).sum(axis=0), size)[present]
    cumulative = model.cumulative[:, items[order]] - score_axis(counts) * measures[order]
    easier, cumulants = ItemSets(cumulative, lengths, weights[order]).solve_scores(
        adjusted(scores, maxima), maxima, np.zeros(len(present))
    )
    shifts[present], information[present] = -easier, cumulants[1]
    return shifts, information


def displacements(model: ItemModel, points: Sequence[Points], chosen: Flags) -> Floats:
    """How far its responses would move each chosen item; if conditional, by one Newton step."""
    if points[0].chances is None or not chosen.any():
        return relocate_items(model, points, chosen)[0]
    sums = np.zeros((2, len(chosen)))
    for part in points:
        expect = part.expectations(model)
        terms = [
            -(part.counts * expect.residuals).sum(axis=0),
            part.counts.sum(axis=0) * expect.variance,
        ]
        sums += item_sums(np.array(terms), part.items, len(chosen))
    return ratio(sums[0], sums[1] * chosen)


def item_correlations(points: Iterable[Points], n_items: int) -> Floats:
    """The correlation of each item's scores with the measures."""
    sums = np.zeros((6, n_items))
    for part in points:
        scores, measures = score_axis(part.counts), part.measures
        count, total, squares = ((part.counts * scores**power).sum(axis=0) for power in range(3))
        terms = [count, total, squares, count * measures, count * measures**2, total * measures]
        sums += item_sums(np.array(terms), part.items, n_items)
    return correlation(*sums)


def correlations_at(model: ItemModel, groups: ScoreGroups, measures: Floats) -> Floats:
    """Each item's correlation with the groups' measures."""
    if model.is_rasch:
        return item_correlations(points_at(groups, measures), len(model.every_item))
    weighted = groups.weight * np.array([np.ones(len(measures)), measures, measures**2])
    parts = each_piece(model, groups.design, lambda piece, rows: piece.tally(weighted[:, rows]))
    counts, firsts, seconds = reduce(iadd, parts)
    scores = score_axis(counts)
    terms = [counts, counts * scores, counts * scores**2, firsts, seconds, firsts * scores]
    return correlation(*(term.sum(axis=0) for term in terms))


def correlation(n: Floats, x: Floats, xx: Floats, y: Floats, yy: Floats, xy: Floats) -> Floats:
    """Pearson's correlation from sums; NaN where either side does not vary."""
    of_x, of_y = n * xx - x**2, n * yy - y**2
    varies = (of_x > _NO_VARIANCE * n * xx) & (of_y > _NO_VARIANCE * n * yy)
    return ratio(n * xy - x * y, np.sqrt(np.where(varies, of_x * of_y, 0)))


def person_fit(
    model: ItemModel, groups: ScoreGroups, measures: Floats, included: Flags
) -> dict[str, Floats]:
    """Fit columns for every person, at the measure of the person's group."""
    sums = _sums_by_raw_score if model.is_rasch else _sums_by_pattern
    by_person, by_group = sums(model, groups, measures)
    by_group[:, ~included] = np.nan
    count = groups.for_persons(np.where(included, groups.design.lengths, np.nan))
    *variances, easy, easy_squared = map(groups.for_persons, by_group)
    squares, standardised, products, score_squares = by_person
    raw = groups.matrix.raw_scores.astype(float)
    return {
        **FitSums(count, squares, standardised, *variances).columns(),
        "point_measure": correlation(count, raw, score_squares, easy, easy_squared, products),
    }


def _sums_by_raw_score(
    model: ItemModel, groups: ScoreGroups, measures: Floats
) -> tuple[Floats, Floats]:
    """The sums (4, persons) that depend on the answers, and those (5, groups) that do not."""
    by_person = np.full((4, groups.matrix.n_persons), np.nan)
    by_group = np.empty((5, len(groups)))

    def add_block(block: Block) -> None:
        expect = Expectations(model, block.items, block.spread(measures[block.groups]))
        scores, easiness = score_axis(expect.chances), -model.measures[block.items]
        tables = (*expect.squares(), scores * easiness, scores**2 + 0 * easiness)
        for row, table in zip(by_person, tables, strict=True):
            block.person_sums(table, row)
        terms = [*expect.fit_terms(), easiness, easiness**2]
        by_group[:, block.groups] = [block.group_sums(term) for term in terms]

    list(groups.each_block(add_block))
    return by_person, by_group


def _sums_by_pattern(
    model: ItemModel, groups: ScoreGroups, measures: Floats
) -> tuple[Floats, Floats]:
    """The same, where the persons of a group gave the same answers."""
    items, spacing = model.every_item[:, None], panel_spacing(model)
    squares = PanelCurves(lambda at: np.array(Expectations(model, items, at).squares()), spacing)
    terms = PanelCurves(lambda at: np.array(Expectations(model, items, at).fit_terms()), spacing)
    # An item with a slope near 0 may lie anywhere, and would decide the correlation alone.
    easiness = -model.measures.clip(*measurable_range(model))
    scores = np.arange(groups.n_categories)[:, None]
    of_answers = np.stack([scores * easiness, scores**2 + 0 * easiness], axis=-1)
    of_items = np.column_stack([easiness, easiness**2])
    sums = np.empty((9, len(groups)))

    def add_piece(patterns: Patterns, rows: slice) -> None:
        sums[:2, rows] = squares.at(patterns, measures[rows])
        sums[2:4, rows] = patterns.answer_sums(of_answers)
        sums[4:7, rows] = terms.at(patterns, measures[rows])
        sums[7:, rows] = patterns.item_sums(of_items)

    list(each_piece(model, groups.design, add_piece))
    return np.array([groups.for_persons(row) for row in sums[:4]]), sums[4:]
