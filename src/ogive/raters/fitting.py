"""A many-facet model, fitted by the usual marginal or joint likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ogive.core.errors import require_choice
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.jmle_likelihood import JointLikelihood
from ogive.irt.estimators.mml_likelihood import MarginalLikelihood, fit_marginal
from ogive.irt.estimators.optimise import Convergence, Optimum, maximise
from ogive.irt.models.categories import score_axis, tails
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.partial_credit import PartialCredit
from ogive.irt.population.normal import Populations
from ogive.irt.scoring.fit_statistics import FitSums, ItemFit, Points, item_fit
from ogive.irt.scoring.person_measures import likeliest_measures
from ogive.irt.scoring.roots import ItemSets
from ogive.numerics.arrays import Flags, Floats, Ints, ratio, totals
from ogive.raters.design import Design, make_design
from ogive.raters.layout import Layout, anchors_of, lay_out
from ogive.raters.model import FacetModel
from ogive.raters.ratings import Facet, Ratings

METHODS = ("mml", "jmle")
# In evaluations of the likelihood.
_CURVATURE_COST = 12
_JOINT_CURVATURE_COST = 2.5


@dataclass(frozen=True, eq=False, kw_only=True)
class FacetFit:
    """The estimates of a many-facet model, in logits.

    Attributes:
        values: As the design lists them; NaN for one that has no estimate.
        errors: Theirs. Under MML they come from the whole information, and otherwise as in Facets.
        persons: (persons,) the MLE or the anchor, at which residuals are taken.
        population: Under MML.
        optimum: Its curvature is over the design's parameters, and then any of the population.
        item_fit: Of the layout's items, over the posteriors under MML.
        design_effect: What unequal sampling weights add to a variance.
    """

    model: FacetModel
    layout: Layout
    design: Design
    values: Floats
    errors: Floats
    persons: Floats
    population: Populations | None
    optimum: Optimum
    item_fit: ItemFit
    design_effect: float

    @property
    def ratings(self) -> Ratings:
        return self.layout.ratings

    @property
    def convergence(self) -> Convergence:
        return self.optimum.convergence

    def measures(self, facet: Facet) -> Floats:
        """Each element's. Of the persons, or of a facet or an interaction of the model."""
        is_persons = facet.name == self.ratings.persons.name
        return self.persons if is_persons else self.values[self.design.spans[facet.name]]

    def fit_sums(self, facet: Facet) -> FitSums:
        """The sums behind each element's infit and outfit, in any facet but the persons."""
        element: Ints = facet.of_rating[self.layout.member]
        sums = vars(self.item_fit.sums).values()
        return FitSums(*(totals(element, by_item, len(facet)) for by_item in sums))

    @cached_property
    def thresholds(self) -> Floats:
        """(categories - 1, scales), 0 where a scale has no such threshold."""
        index, layout = self.design.index, self.layout
        thresholds = np.zeros((len(layout.categories.has_step), len(layout.scales)))
        scale: Ints = layout.scales.of_rating[layout.member[index.item]]
        thresholds[index.row, scale] = self.values[self.design.threshold]
        return thresholds

    @cached_property
    def items(self) -> ItemModel:
        """The layout's items, with those of extreme elements. One is active if it has values."""
        layout, member = self.layout, self.layout.member
        locations = np.sum([self.measures(t)[t.of_rating[member]] for t in self.design.terms], 0)
        known: Flags = np.isfinite(locations) & (layout.categories.top > 0)
        steps = np.nan_to_num(locations) + self.thresholds[:, layout.scales.of_rating[member]]
        categories = replace(layout.categories, active=known)
        return PartialCredit(categories, steps * categories.has_step)

    @cached_property
    def has_expectation(self) -> Flags:
        """(ratings,) whether its person and all its elements have measures."""
        persons = self.persons[self.ratings.persons.of_rating]
        return np.asarray(self.items.categories.active[self.layout.item] & np.isfinite(persons))

    @cached_property
    def chances(self) -> Floats:
        """(categories, ratings) of each score from 0, at `persons`. See `has_expectation`."""
        persons = np.nan_to_num(self.persons)[self.ratings.persons.of_rating]
        return self.items.chances(self.layout.item, persons)

    def shifts(self, cells: Facet, chosen: Flags, adjustment: float) -> tuple[Floats, Floats]:
        """For each cell, what must be added to its chosen ratings' logits to expect their score.

        Also the information there. Both are NaN without ratings. An extreme score moves inward by
        the adjustment.
        """
        shifts, information = np.full((2, len(cells)), np.nan)
        rows: Ints = np.flatnonzero(chosen)
        rows = rows[np.argsort(cells.of_rating[rows], kind="stable")]
        if not len(rows):
            return shifts, information
        present, lengths = np.unique_counts(cells.of_rating[rows])
        item: Ints = self.layout.item[rows]
        persons = np.nan_to_num(self.persons)[self.ratings.persons.of_rating[rows]]
        cumulative: Floats = self.items.cumulative[:, item]
        cumulative = cumulative - score_axis(cumulative) * persons
        scores, maxima = (
            cells.take(rows).sums(by_rating)[present]
            for by_rating in (self.layout.scores[rows], self.layout.categories.top[item])
        )
        margin = np.minimum(adjustment, maxima / 2)
        shifts[present], cumulants = ItemSets(cumulative, lengths).solve_scores(
            scores.clip(margin, maxima - margin), maxima, np.zeros(len(present))
        )
        information[present] = cumulants[1]
        return shifts, information


def fit_facets(ratings: Ratings, model: FacetModel) -> FacetFit:
    require_choice("method", model.method, METHODS)
    layout = lay_out(ratings, model)
    anchored = anchors_of(ratings.persons, model)
    if model.method == "mml" and not np.isnan(anchored).all():
        raise ratings.error("persons can be anchored only under JMLE.")
    floating = ratings.facet(model.floating) if model.floating else ratings.persons
    is_held = floating is not ratings.persons and (
        model.method == "mml" or not np.isnan(anchored).all()
    )
    design = make_design(layout, model, floating.name if is_held else None)
    if floating is not ratings.persons and not is_held:
        _refuse_anchors(ratings, model, floating)
    weights, design_effect = _weights(layout)
    matrix = layout.matrix(layout.taking_part)
    labels = None if np.isnan(anchored).all() else np.unique_inverse(anchored)[1]
    groups = ScoreGroups(matrix, layout.categories, weights, labels, by_share=True)
    index, population = design.index, None
    counts = matrix.count_codes((0, len(layout.categories.used) - 1), weights)
    observed = index.flatten(tails(counts.T))
    points: Sequence[Points]
    if model.method == "mml":
        one = np.zeros(len(groups), np.intp)
        marginal = MarginalLikelihood(groups, one, index, observed, n_free_steps=0)
        marginal.curvature_cost = _CURVATURE_COST
        start = _rough_population(groups, is_held)
        optimum, _ = fit_marginal(
            marginal,
            design.parameters,
            start,
            fixed_mean=is_held,
            fixed_variance=False,
            stopping=model.stopping,
        )
        population, points = marginal.populations(optimum.terms), marginal.points(optimum.terms)
        measures = likeliest_measures(index.model(optimum.terms), groups).values
    else:
        joint = JointLikelihood(groups, anchored[groups.member], index, observed)
        optimum = maximise(joint.evaluate, design.parameters, model.stopping, _JOINT_CURVATURE_COST)
        measures = joint.measures(index.model(optimum.terms))
        points = joint.points(optimum.terms, measures)
    values = design.values(optimum.free[: design.basis.shape[1]])
    found = FacetFit(
        model=model,
        layout=layout,
        design=design,
        values=np.where(design.is_estimated | design.is_anchored, values, np.nan),
        errors=np.empty(0),
        persons=np.where(np.isnan(anchored), groups.for_persons(measures), anchored),
        population=population,
        optimum=optimum,
        item_fit=item_fit(index.model(optimum.terms), points),
        design_effect=design_effect,
    )
    found = replace(found, errors=_errors(found))
    if floating is not ratings.persons and not is_held:
        found = _with_persons_centred(found, floating)
    return _with_extremes(found)


def _refuse_anchors(ratings: Ratings, model: FacetModel, floating: Facet) -> None:
    """Centring the persons moves the floating facet, which would take it off its anchors."""
    is_grouped = any(ratings.facet(group.facet) is floating for group in model.group_anchors)
    if is_grouped or not np.isnan(anchors_of(floating, model)).all():
        raise ratings.error(f"{floating.name} cannot both float and be anchored.")


def _rough_population(groups: ScoreGroups, is_held: bool) -> Populations:
    odds = np.log((groups.raw + 0.5) / (groups.maximum - groups.raw + 0.5))
    mean = np.average(odds, weights=groups.weight, keepdims=True)
    sd = np.sqrt(np.average((odds - mean) ** 2, weights=groups.weight, keepdims=True))
    return Populations(np.zeros(1) if is_held else mean, sd.clip(0.5, 3))


def _weights(layout: Layout) -> tuple[Floats | None, float]:
    """The persons' weights, which average 1 unless they are counts, and Kish's design effect."""
    ratings = layout.ratings
    if ratings.weights is None or ratings.weights_are_counts:
        return ratings.weights, 1.0
    counted = ratings.weights[ratings.persons.sums(layout.taking_part) > 0]
    return ratings.weights / counted.mean(), float((counted**2).mean() / counted.mean() ** 2)


def _errors(found: FacetFit) -> Floats:
    design, curvature = found.design, found.optimum.curvature
    if found.population:
        beyond = sparse.csr_array(
            (len(found.values), len(found.optimum.free) - design.basis.shape[1])
        )
        variances = curvature.variances(sparse.hstack([design.basis, beyond], "csr"))
        variances = np.where(curvature.regular & (variances > 0), variances, np.nan)
    else:
        information = np.zeros(len(found.values))
        for term in design.terms:
            information[design.spans[term.name]] = found.fit_sums(term).information
        by_step = design.index.flatten(found.item_fit.step_information)
        variances = ratio(1, information + totals(design.threshold, by_step, len(information)))
    return np.sqrt(variances * found.design_effect)


def _with_persons_centred(found: FacetFit, floating: Facet) -> FacetFit:
    values, shift = found.values.copy(), np.nanmean(found.persons)
    values[found.design.spans[floating.name]] -= shift
    return replace(found, values=values, persons=found.persons - shift)


def _with_extremes(found: FacetFit) -> FacetFit:
    """With each extreme element measured against the estimates, one facet after another."""
    for facet in (*found.ratings.facets, found.ratings.persons):
        extreme = found.layout.extreme[facet.name] != 0
        if facet is found.ratings.persons:
            extreme = np.isnan(found.persons)
        if not extreme.any():
            continue
        at_zero = _with_measures(found, facet, np.where(extreme, 0, found.measures(facet)))
        chosen = extreme[facet.of_rating] & at_zero.has_expectation
        shifts, information = at_zero.shifts(facet, chosen, found.model.extreme_adjustment)
        sign = 1 if facet is found.ratings.persons else -1
        found = _with_measures(
            found, facet, np.where(extreme, sign * shifts, found.measures(facet))
        )
        if span := found.design.spans.get(facet.name):
            found.errors[span][extreme] = information[extreme] ** -0.5
    return found


def _with_measures(found: FacetFit, facet: Facet, measures: Floats) -> FacetFit:
    if facet is found.ratings.persons:
        return replace(found, persons=measures)
    values = found.values.copy()
    values[found.design.spans[facet.name]] = measures
    return replace(found, values=values)
