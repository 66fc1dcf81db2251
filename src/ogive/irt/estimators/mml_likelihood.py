"""Marginal maximum likelihood. Its terms: the items', the means, any slopes, the log SDs."""

import numpy as np
from scipy import sparse

from ogive.irt.bank import LEAST_VARIANCE
from ogive.irt.design.everyone import Persons
from ogive.irt.design.parameters import Parameters, StepIndex, fixed_parameters
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.curvature import COSTLY, Entries, Evaluation, curvature_cost
from ogive.irt.estimators.mml_items import ItemTerms, PatternTerms, RawScoreTerms
from ogive.irt.estimators.mml_sums import HIGHEST_DEGREE, Expected, Sample, Trial
from ogive.irt.estimators.optimise import Optimum, Stopping, maximise
from ogive.irt.estimators.penalty import Penalty
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.normal import (
    FIRST_REACH,
    NEGLIGIBLE_AT_EDGE,
    WIDENING,
    Grid,
    Populations,
    Priors,
)
from ogive.irt.scoring.fit_statistics import Points
from ogive.numerics.arrays import Floats, Ints

_GREATEST_SD = 15.0
_FARTHEST_MEAN = 25.0
_PIECE_VALUES = 1 << 18
# Under a narrow design the series ends here, which leaves errors good to about 3 digits.
_NARROW_DEGREE = 3
_MANY_PATTERNS = 8000
# A thinned curvature is worth about so many evaluations, between which secants mend its errors.
_THINNED_COST = 2.5
# A search that needs more than these is being misled by the thinning.
_MOST_THINNED_CURVATURES = 15
# For a peak of information between the places where it was looked for.
_ROOM = 1.1


class MarginalLikelihood:
    """The likelihood of the items and the populations, with the persons integrated out.

    labels: each group's population. observed: the weight of the scores that passed each step.
    covariates: (groups, slopes) of a latent regression, centred within each population.
    penalty: the priors of the item terms, which then count as part of the likelihood.
    everyone: those whose likelihood it is, if the groups are only a sample of them.
    """

    def __init__(
        self,
        groups: ScoreGroups,
        labels: Ints,
        index: StepIndex,
        observed: Floats,
        *,
        n_free_steps: int,
        n_populations: int = 1,
        covariates: Floats | None = None,
        penalty: Penalty | None = None,
        everyone: Persons | None = None,
    ) -> None:
        self.index, self.observed = index, observed
        self.penalty = penalty or Penalty.none(index)
        self.sample = Sample.of(groups, labels, n_populations, covariates)
        self.persons: Persons = everyone or self.sample
        self.sizes, self.n_slopes = self.persons.sizes, self.sample.covariates.shape[1]
        self._reach = FIRST_REACH
        self.curvature_cost = curvature_cost(groups, n_free_steps + self.n_slopes, 1200)
        self._thinned: Sample | None = None
        if groups.by_pattern and (everyone or len(groups) > _MANY_PATTERNS):
            self._thinned = self.sample.thinned(groups, self.sizes)
            self.curvature_cost *= len(self._thinned.weights) / len(groups)
            # With guesses the curvature changes too quickly to be kept for that long.
            if not self.penalty.precisions.any():
                self.curvature_cost = max(self.curvature_cost, _THINNED_COST)
        self._curvatures = 0
        self._last: tuple[Floats, Floats] | None = None

    def populations(self, terms: Floats) -> Populations:
        """Under a regression, their SDs are the residual ones."""
        count = len(self.sizes)
        return Populations(terms[self.index.n_terms :][:count], np.exp(terms[-count:]))

    def slopes(self, terms: Floats) -> Floats:
        return terms[self.index.n_terms + len(self.sizes) : -len(self.sizes)]

    def priors(self, terms: Floats) -> Priors:
        """Those of the groups."""
        return self.sample.priors(self.populations(terms), self.slopes(terms))

    def explained(self, terms: Floats) -> Floats:
        """The variance that the regression explains in each population."""
        slopes = self.slopes(terms)
        (squares,) = self.persons.summed(lambda sample: (sample.explained(slopes),))
        return np.asarray(squares / self.sizes)

    def trial(self, terms: Floats) -> Trial:
        """The items and populations of these terms, on the nodes that they need."""
        model, populations = self.index.model(terms), self.populations(terms)
        peaks = model.peak_information
        spacing = populations.spacing(self._most_information(model), peaks.max())
        nodes = populations.nodes(float(spacing), self._reach)
        chances, table = model.on_grid(nodes)
        items: ItemTerms
        if model.is_rasch:
            items = RawScoreTerms(self.index, model, chances, self.observed)
        else:
            items = PatternTerms(self.index, model, nodes, chances)
        grid = Grid(model, nodes, table, populations.log_weights(nodes))
        return Trial(grid, items, populations, self.slopes(terms))

    def _most_information(self, model: ItemModel) -> float:
        """About the most that anyone's items give at one measure."""
        if self._thinned is None:
            return self.sample.most(model.peak_information[:, None])
        places = np.quantile(model.steps[model.categories.has_step], np.linspace(0.1, 0.9, 9))
        return _ROOM * self._thinned.most(model.information(model.every_item[:, None], places))

    def _score_covariance(self, trial: Trial, terms: Ints, exact: bool) -> Floats:
        """Among many patterns, a thinned sample serves for steps, and for the series' tail."""
        last, cost = HIGHEST_DEGREE if exact else 2, self.curvature_cost
        degrees, tail = range(1, last + 1), np.zeros(())
        self._curvatures += 1
        if self._thinned is not None and (exact or self._curvatures <= _MOST_THINNED_CURVATURES):
            cost = COSTLY
            tail = self._thinned.score_covariance(trial, terms, degrees[exact:], cost)
            if not exact:
                return tail
            degrees = degrees[:1]
        (head,) = self.persons.summed(
            lambda sample: (sample.score_covariance(trial, terms, degrees, cost),)
        )
        return np.asarray(head + tail)

    def evaluate(self, terms: Floats) -> Evaluation:
        trial, first, count = self.trial(terms), self.index.n_terms, len(self.sizes)
        # What goes to the workers must not refer to `self`.
        items, populations = trial.items, trial.populations
        sums = Expected(*self.persons.summed(lambda sample: sample.expected(trial)))
        if (sums.edges > NEGLIGIBLE_AT_EDGE * self.sizes).any():
            self._reach *= WIDENING
            return self.evaluate(terms)
        self._last = terms, sums.tallies
        log_likelihood = sums.log_likelihood + items.left_out() + self.penalty.log_prior(terms)
        for_means, by_slope, for_sds = sums.pulls[0], sums.pulls[1:], sums.squares - self.sizes

        def complete() -> Entries:
            of_slopes = np.empty((0, 0))
            if self.n_slopes:
                (of_slopes,) = self.persons.summed(
                    lambda sample: (sample.slope_information(populations),)
                )
            return (
                items.complete(sums.tallies)
                .plus_diagonal(self.penalty.precisions)
                .with_diagonal(first, self.sizes / populations.sds**2)
                .with_block(first + count, of_slopes)
                .with_diagonal(first + count + self.n_slopes, 2 * self.sizes)
            )

        def missing(wanted: Ints, exact: bool) -> Floats:
            total = self._score_covariance(trial, wanted, exact)
            # The complete information holds the expected curvatures; this is the rest.
            items.excess(sums.tallies).add_to(total, wanted, len(terms))
            others = wanted[wanted >= first] - first
            start = len(wanted) - len(others)
            total[start:, start:] -= of_populations()[others][:, others]
            return total

        def narrow_missing(design: sparse.csr_array, exact: bool) -> Floats:
            degrees = range(1, (_NARROW_DEGREE if exact else 2) + 1)
            total = self.sample.narrow_covariance(trial, design, degrees)
            return np.asarray(total - design[first:].T @ of_populations() @ design[first:])

        def of_populations() -> Floats:
            """How far their expected curvature falls short of the one observed."""
            rest = np.zeros((2 * count + self.n_slopes,) * 2)
            rest[:, -count:] = np.vstack([np.diag(for_means), by_slope, np.diag(for_sds / 2)])
            return 2 * (rest + rest.T)

        for_items = items.gradient(sums.tallies) + self.penalty.gradient(terms)
        gradient = [for_items, for_means, by_slope.sum(axis=1), for_sds]
        return Evaluation(
            float(log_likelihood), np.concatenate(gradient), complete, missing, narrow_missing
        )

    def points(self, terms: Floats, measures: Floats | None = None) -> list[Points]:
        """Every response, spread over the nodes by its person's posterior in place of a measure."""
        trial = self.trial(terms)
        counts: Floats
        if self._last and self._last[1].ndim == 3 and np.array_equal(self._last[0], terms):
            counts = self._last[1]  # the tallies of patterns are these counts
        else:
            (counts,) = self.persons.summed(lambda sample: (sample.counts(trial),))
        n_categories, n_items, n_nodes = counts.shape
        pieces = np.array_split(np.arange(n_items), min(1 + counts.size // _PIECE_VALUES, n_items))
        return [
            Points(
                np.repeat(piece, n_nodes),
                np.tile(trial.grid.nodes, len(piece)),
                counts[:, piece].reshape(n_categories, -1),
            )
            for piece in pieces
        ]


def fit_marginal(
    likelihood: MarginalLikelihood,
    items: Parameters,
    start: Populations,
    *,
    fixed_mean: bool,
    fixed_variance: bool,
    stopping: Stopping,
) -> tuple[Optimum, Parameters]:
    """The optimum and its parameters. The first population stays at its start where fixed."""
    count, locations = len(start.means), np.append(start.means, np.zeros(likelihood.n_slopes))
    values = np.append(locations, np.log(start.sds))
    lower = np.append(locations - _FARTHEST_MEAN, np.full(count, np.log(LEAST_VARIANCE) / 2))
    upper = np.append(locations + _FARTHEST_MEAN, np.full(count, np.log(_GREATEST_SD)))
    for position, fixed in ((0, fixed_mean), (len(locations), fixed_variance)):
        if fixed:
            lower[position] = upper[position] = values[position]
    parameters = items.extended(values, lower, upper)
    optimum = maximise(
        likelihood.evaluate, parameters, stopping, likelihood.curvature_cost, count - fixed_variance
    )
    return optimum, parameters


def fit_population(
    model: ItemModel, groups: ScoreGroups, rough: Floats
) -> tuple[Populations, float]:
    """The normal population that best fits responses to known items, and the error of its log SD.

    rough: each group's measure, to start from.
    """
    index = StepIndex.of_model(model)
    likelihood = MarginalLikelihood(
        groups, np.zeros(len(groups), np.intp), index, np.zeros(len(index)), n_free_steps=0
    )
    mean = np.average(rough, weights=groups.weight, keepdims=True)
    spread = np.sqrt(np.average((rough - mean) ** 2, weights=groups.weight, keepdims=True))
    start = Populations(mean, (0.9 * spread).clip(0.5, 5))
    items = fixed_parameters(index.terms(model))
    optimum, _ = fit_marginal(
        likelihood, items, start, fixed_mean=False, fixed_variance=False, stopping=Stopping()
    )
    return likelihood.populations(optimum.terms), float(
        optimum.curvature.solve(np.array([0.0, 1]))[1] ** 0.5
    )
