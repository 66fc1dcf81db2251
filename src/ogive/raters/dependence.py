"""How much precision is overstated because a person's ratings share essays, raters or criteria.

The model takes a person's ratings as independent. But an essay may be better than its writer
usually is, and every rating of it then shares that luck. The variance of each such effect shows in
the residuals that share it, and is estimated by Rao's MINQUE, starting from independence. An
effect that all of a person's ratings share, such as that of their only essay, leaves no trace.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd

from ogive.numerics.arrays import Flags, Floats, Ints, ratio, totals
from ogive.raters.fitting import FacetFit
from ogive.raters.ratings import Ratings, crossed

# An effect counts once its variance is so many errors above 0.
_SURE_Z = 2
# So many ratings must share an effect with another, and so many persons must have it twice.
_FEWEST = 10
_COLLINEAR = 1e-6
_PIECE = 1 << 16
_LEAST_INFORMATION = 1e-9

# The places of the facets whose elements some ratings of one person have in common.
type Effect = frozenset[int]


@dataclass(frozen=True, eq=False, kw_only=True)
class Dependence:
    """What a person's ratings share, and what that does to the errors.

    Attributes:
        components: A row for each effect, with its variance in logits squared.
        inflation: (persons,) the true error variance of the MLE, over that which the model gives.
        added: (persons,) their difference, in logits squared.
        of_marking: The variance that one rater's ratings of one essay share, and no other rater's.
        of_facets: By facet, as `inflation` for its elements. Empty if no effect counts.
        varied: The facets whose effect on a person can be told from the person.
    """

    components: pd.DataFrame
    inflation: Floats
    added: Floats
    of_marking: float
    of_facets: dict[str, float]
    varied: tuple[str, ...]

    def errors(self, errors: Floats, prior_variance: float | None = None) -> Floats:
        """The persons' errors in logits, with the dependence allowed for.

        prior_variance: that of the population, if the measures are EAPs or MAPs.
        """
        if prior_variance is None:
            return np.asarray(errors * np.sqrt(self.inflation))
        # The population's variance holds the effects too, so such measures are shrunk too little.
        shrunk = (errors**2 / prior_variance).clip(max=1)
        true_variance = max(prior_variance - float(self.added.mean()), 0)
        of_ratings = (1 - shrunk) * self.inflation * errors**2
        return np.maximum(np.sqrt(of_ratings + shrunk**2 * true_variance), errors)

    def reliabilities(
        self,
        measures: Floats,
        errors: Floats,
        prior_variance: float | None = None,
        weights: Floats | None = None,
    ) -> tuple[float, float]:
        """With the dependence allowed for, and then as if the ratings were independent."""
        known: Flags = np.isfinite(measures) & np.isfinite(errors)

        def mean(values: Floats) -> float:
            return float(
                np.average(values[known], weights=None if weights is None else weights[known])
            )

        variance = mean((measures - mean(measures)) ** 2)
        if prior_variance is not None:
            stated = variance / (variance + mean(errors**2))
            return stated * max(1 - mean(self.added) / prior_variance, 0), stated
        allowed, stated = (
            float((1 - ratio(mean(e**2), variance)).clip(0)) for e in (self.errors(errors), errors)
        )
        return allowed, stated


def rating_moments(fit: FacetFit) -> tuple[Floats, Floats]:
    """Each rating's residual and information, at its person's MLE."""
    persons = np.nan_to_num(fit.persons)[fit.ratings.persons.of_rating]
    mean, variance = np.empty((2, len(persons)))
    for first in range(0, len(persons), _PIECE):
        piece = slice(first, first + _PIECE)
        moments = fit.items.expected_and_information(fit.layout.item[piece], persons[piece])
        mean[piece], variance[piece] = moments
    return fit.layout.scores - mean, np.maximum(variance, _LEAST_INFORMATION)


class _Sums:
    """The sums of squares of residuals that share an effect, and what each variance adds to them.

    With W the information, P = W - W 1 1' W / 1' W 1 for a person, and Z an effect's incidence, a
    sum of squares is |Z' r|^2, and another effect adds |Z' P Z2|^2 times its variance. The effect
    None is the model's own error, whose covariance is the inverse of W.
    """

    def __init__(self, ratings: Ratings, residuals: Floats, information: Floats) -> None:
        self.ratings, self.information, persons = ratings, information, ratings.persons
        self.total = np.maximum(persons.sums(information), _LEAST_INFORMATION)
        self.shares = information / self.total[persons.of_rating]
        self.residuals = residuals - self.shares * persons.sums(residuals)[persons.of_rating]
        counts = ratings.weights if ratings.weights_are_counts else None
        gained = persons.sums(residuals > 0) * persons.sums(residuals < 0)
        # The residuals of a person with an extreme score all have one sign, and tell nothing.
        self.heads = np.where(gained > 0, 1.0 if counts is None else counts, 0)
        self.counts: Floats = self.heads[persons.of_rating]
        # An effect of no facet at all would be the person, so this key is free for single ratings.
        self.single: Effect = frozenset([-1])
        self._clusters: dict[Effect, Ints] = {}
        self._squares: dict[Effect, Floats] = {}

    def cluster(self, effect: Effect) -> Ints:
        """(ratings,) a number for each, shared by those that share the effect."""
        if effect >= self.single:
            return np.arange(len(self.ratings))
        if effect not in self._clusters:
            facets = [self.ratings.persons, *(self.ratings.facets[n] for n in effect)]
            self._clusters[effect] = crossed(facets)[0].astype(np.int32)
        return self._clusters[effect]

    def squares(self, effect: Effect) -> Floats:
        """(persons,) the summed squares of the information in each cluster."""
        if effect not in self._squares:
            self._squares[effect] = self.ratings.persons.sums(
                self.information * self.pooled(effect)
            )
        return self._squares[effect]

    def pooled(self, effect: Effect) -> Floats:
        """(ratings,) the information of all those that share the effect with each."""
        if effect >= self.single:
            return self.information
        return totals(self.cluster(effect), self.information)[self.cluster(effect)]

    def observed(self, effect: Effect | None) -> float:
        if effect is None:
            return float(self.counts @ (self.residuals**2 / self.information))
        sums: Floats = totals(self.cluster(effect), self.residuals)[self.cluster(effect)]
        return float(self.counts @ (self.residuals * sums))

    def expected(self, first: Effect | None, second: Effect | None) -> float:
        if second is None:
            return float(self.counts.sum() - self.heads.sum())
        if first is None:
            return float(self.heads @ (self.total - self.squares(second) / self.total))
        cross = (self.counts * self.shares) @ (self.pooled(first) * self.pooled(second))
        ends = self.squares(first) * self.squares(second) / self.total**2
        return float(self.heads @ (self.squares(first | second) + ends) - 2 * cross)

    def status(self, effect: Effect) -> str:
        """Why the effect cannot be estimated, or else nothing."""
        if self.heads @ (self.squares(effect) < (1 - 1e-9) * self.total**2) < _FEWEST:
            return "part of the person"
        if self.counts @ (self.pooled(effect) > self.information) < _FEWEST:
            return "part of the error"
        return ""


def estimate_dependence(fit: FacetFit) -> Dependence:
    """The variance of person by task, by rater and by criterion, as far as the design shows it."""
    chosen = fit.has_expectation & fit.layout.taking_part
    ratings = fit.ratings.take(chosen)
    sums = _Sums(ratings, *(values[chosen] for values in rating_moments(fit)))
    names = [facet.name for facet in ratings.facets]
    sizes = sorted({1, 2, len(names) - 1} - {0, len(names)} or {1})
    effects = [frozenset(c) for size in sizes for c in combinations(range(len(names)), size)]
    status = {effect: sums.status(effect) for effect in effects}
    # The second lets the error's variance depend on the information otherwise than the model says.
    terms = [None, sums.single, *(effect for effect in effects if not status[effect])]
    moments = np.zeros((len(terms), len(terms)))
    for a, b in combinations_with_replacement(range(len(terms)), 2):
        moments[a, b] = moments[b, a] = sums.expected(terms[a], terms[b])
    observed = np.array([sums.observed(term) for term in terms])
    distinct = _distinct(moments) if len(terms) > 2 else []
    estimates, errors = _solve(moments, observed, distinct)
    kept, variances = _sure(moments, observed, distinct)

    variance = variances[0] * sums.total
    for place in kept[1:]:
        if (term := terms[place]) is not None:
            variance += variances[place] * sums.squares(term)
    inflation = np.maximum(variance / sums.total, 1)
    rows, of_marking = [], 0.0
    for effect in effects:
        shared = [names[n] for n in sorted(effect)]
        label = " x ".join([ratings.persons.name, *shared])
        if status[effect] or (place := terms.index(effect)) not in distinct:
            rows.append((label, np.nan, np.nan, status[effect] or "part of another effect"))
            continue
        estimate = variances[place] if place in kept else estimates[place]
        verdict = "allowed for" if place in kept else "within chance"
        rows.append((label, max(estimate, 0), errors[place], verdict))
        if ratings.rater in shared and ratings.criterion not in shared:
            of_marking += variances[place]
    return Dependence(
        components=pd.DataFrame(rows, columns=["effect", "variance", "se", "status"]),
        inflation=inflation,
        added=(inflation - 1) / sums.total,
        of_marking=float(of_marking),
        of_facets=_facet_inflation(fit, sums) if kept else {},
        varied=tuple(
            name for n, name in enumerate(names) if status[frozenset([n])] != "part of the person"
        ),
    )


def _facet_inflation(fit: FacetFit, sums: _Sums) -> dict[str, float]:
    """The variance of each person's pull on an element, over the model's, pooled over a facet."""
    person: Ints = sums.ratings.persons.of_rating
    residuals, trust = sums.residuals, np.ones(len(sums.total))
    if population := fit.population:
        # Under MML the pull is the residual at the posterior mean.
        trust = sums.total / (sums.total + population.sds[0] ** -2)
        shrinking: Floats = (1 - trust) * (fit.persons - population.means[0])
        residuals = residuals + sums.information * shrinking[person]
    inflation = {}
    for place, facet in enumerate(sums.ratings.facets):
        if sums.status(effect := frozenset([place])) != "part of the person" or population:
            pulls: Floats = totals(sums.cluster(effect), residuals)[sums.cluster(effect)]
            expected = sums.heads @ (sums.total - trust * sums.squares(effect) / sums.total)
            inflation[facet.name] = max(float(sums.counts @ (residuals * pulls) / expected), 1)
    return inflation


def _distinct(moments: Floats) -> list[int]:
    """The terms that are not mixtures of earlier ones."""
    kept: list[int] = []
    for term in range(len(moments)):
        row = moments[term, kept]
        explained = row @ np.linalg.solve(moments[np.ix_(kept, kept)], row)
        if moments[term, term] - explained > _COLLINEAR * moments[term, term]:
            kept.append(term)
    return kept


def _solve(moments: Floats, observed: Floats, terms: Sequence[int]) -> tuple[Floats, Floats]:
    """These terms' variances, with the others at 0, and the errors that independence would give."""
    variances, errors = np.zeros((2, len(observed)))
    if chosen := list(terms):
        inverse = np.linalg.inv(moments[np.ix_(chosen, chosen)])
        variances[chosen] = inverse @ observed[chosen]
        errors[chosen] = np.sqrt(2 * inverse.diagonal()) * observed[0] / moments[0, 0]
    return variances, errors


def _sure(moments: Floats, observed: Floats, terms: Sequence[int]) -> tuple[list[int], Floats]:
    """The terms that remain once the doubtful effects are dropped in turn, and their variances."""
    kept = list(terms)
    while effects := [term for term in kept if term >= 2]:
        variances, errors = _solve(moments, observed, kept)
        z = np.nan_to_num(ratio(variances, errors))[effects]
        if z.min() > _SURE_Z:
            return kept, variances
        kept.remove(effects[int(z.argmin())])
    return [], np.zeros(len(observed))
