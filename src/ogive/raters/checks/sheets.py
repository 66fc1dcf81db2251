"""Mark sheets: one rater's ratings of one piece of work, and what the model expects of them."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logsumexp

from ogive.irt.models.categories import central_moments, score_axis
from ogive.irt.population.normal import Populations
from ogive.numerics.arrays import Flags, Floats, Ints, normalised, one_of_each, totals
from ogive.raters.fitting import FacetFit
from ogive.raters.ratings import crossed

_NODES = np.linspace(-4.5, 4.5, 37)
_REACH = np.linspace(-12, 12, 49)
_CHUNK = 20_000

# For each sheet, a sum of squares and the value that the model expects of it.
type Squares = tuple[Floats, Floats]


class Sheets:
    """The ratings that take part in a marginal fit, by sheet. Scores run from 0.

    Attributes:
        ratings: Those ratings. scores, item: (ratings,) as in the layout.
        of_rating: (ratings,) its sheet. member: (sheets,) a rating of each.
        rater, person: (sheets,)
        form: (sheets,) the same for sheets that hold the same items.
    """

    def __init__(self, fit: FacetFit, population: Populations, rater: str) -> None:
        chosen: Flags = fit.layout.taking_part & fit.has_expectation
        self.fit, self.ratings = fit, fit.ratings.take(chosen)
        self.scores: Ints = fit.layout.scores[chosen]
        self.item: Ints = fit.layout.item[chosen]
        self.raters, persons = self.ratings.facet(rater), self.ratings.persons
        occasion = [f for f in self.ratings.facets if f.name != self.ratings.criterion]
        self.of_rating, self.member = crossed([persons, self.raters, *occasion])
        self.rater: Ints = self.raters.of_rating[self.member]
        self.person: Ints = persons.of_rating[self.member]
        n_items = len(fit.layout.member)
        holds = sparse.csr_array(
            (np.ones(len(self.item)), (self.of_rating, self.item)), (len(self), n_items)
        )
        # Sums of random numbers are equal only where the items are the same.
        self.form, distinct = pd.factorize(holds @ np.random.default_rng(0).random(n_items))
        self._forms = holds[one_of_each(self.form, len(distinct))]
        self._centre = float(population.means[0])
        self._nodes: Floats = self._centre + float(population.sds[0]) * _NODES
        self._log_normaliser, self._mean, self._variance = self._on_grid(self._nodes)

    def __len__(self) -> int:
        return len(self.member)

    def sums(self, by_rating: Floats | Ints) -> Floats:
        return np.bincount(self.of_rating, by_rating, len(self)).astype(float)

    def by_rater(self, by_sheet: Floats | Flags) -> Floats:
        return np.bincount(self.rater, by_sheet, len(self.raters)).astype(float)

    def of_partners(self, by_sheet: Floats, trusted: Flags) -> Floats:
        """For each sheet, the sum over the other sheets of its person by trusted raters."""
        counted = np.where(trusted[self.rater], by_sheet, 0)
        return np.asarray(totals(self.person, counted)[self.person] - counted)

    @cached_property
    def residuals(self) -> tuple[Floats, Floats]:
        """Each rating's residual and variance, at its person's likeliest measure."""
        measures = self.fit.persons[self.ratings.persons.of_rating]
        mean, variance = self.fit.items.expected_and_information(self.item, measures)
        return self.scores - mean, variance

    def _on_grid(self, nodes: Floats) -> list[Floats]:
        """(forms, nodes): the log of the normaliser, and the mean and variance of the total."""
        cumulative = self.fit.items.cumulative
        by_node = []
        for node in nodes.tolist():
            logs = score_axis(cumulative) * node - cumulative
            normaliser = logsumexp(logs, axis=0)
            by_item = [normaliser, *central_moments(np.exp(logs - normaliser), 2)]
            by_node.append([self._forms @ values for values in by_item])
        return [np.column_stack(parts) for parts in zip(*by_node, strict=True)]

    @cached_property
    def _wide_curves(self) -> Floats:
        return self._on_grid(self._centre + _REACH)[1]

    def _measures(self, total: Floats) -> Floats:
        """The measure at which each sheet's total is expected, whatever the other sheets say."""
        width = int(total.max()) + 1
        pair, keys = pd.factorize(self.form * width + total.astype(np.int64))
        form: Ints = keys // width
        curves, wanted = self._wide_curves[form], keys % width
        above: Ints = (curves < wanted[:, None]).sum(axis=1).clip(1, len(_REACH) - 1)
        rows = np.arange(len(keys))
        low, high = curves[rows, above - 1], curves[rows, above]
        share = ((wanted - low) / np.maximum(high - low, 1e-12)).clip(0, 1)
        logits = _REACH[above - 1] + share * (_REACH[1] - _REACH[0])
        return np.asarray(self._centre + logits[pair])

    def scatter(self, scores: Ints) -> Squares:
        """How far a sheet's ratings differ, given its total. No other rater bears on this."""
        measures = self._measures(self.sums(scores))[self.of_rating]
        mean, variance = self.fit.items.expected_and_information(self.item, measures)
        information = self.sums(variance).clip(1e-12)
        left = variance * (1 - variance / information[self.of_rating])
        # A rater's steady view of one criterion is a bias, and is taken out.
        residuals, n_items = scores - mean, len(self.fit.layout.member)
        by_item = totals(self.item, variance, n_items).clip(1e-12)[self.item]
        residuals -= variance * totals(self.item, residuals, n_items)[self.item] / by_item
        residuals -= variance * (self.sums(residuals) / information)[self.of_rating]
        return self.sums(residuals**2), self.sums(left * (1 - variance / by_item))

    def against_partners(self, scores: Ints, trusted: Flags) -> tuple[Squares, Squares]:
        """The spread of totals about the middle, and their distance from what partners predict.

        A sheet has no part in its own prediction, so two raters a person are enough.
        """
        total, weight = self.sums(scores), trusted[self.rater].astype(float)
        shape = (len(self.ratings.persons), len(self._mean))
        drawn = sparse.csr_array((weight, (self.person, self.form)), shape)
        others, log_prior = self.of_partners(total, trusted), -(_NODES**2) / 2
        mean, square = np.empty((2, len(self)))
        squares = self._variance + self._mean**2
        for start in range(0, len(self), _CHUNK):
            part = slice(start, start + _CHUNK)
            form: Ints = self.form[part]
            logs = others[part, None] * self._nodes + log_prior
            logs -= drawn[self.person[part]] @ self._log_normaliser
            logs += weight[part, None] * self._log_normaliser[form]
            posterior = normalised(logs)
            mean[part] = np.vecdot(posterior, self._mean[form])
            square[part] = np.vecdot(posterior, squares[form])
        prior = normalised(log_prior[None])[0]
        middle, variance = (self._mean @ prior)[self.form], (square - mean**2).clip(1e-9)
        return (
            ((total - middle) ** 2, variance + (mean - middle) ** 2),
            ((total - mean) ** 2, variance),
        )

    def simulated(self, random: np.random.Generator) -> Ints:
        """Scores that follow the model, for new persons who draw the same raters."""
        sd = (self._nodes[1] - self._nodes[0]) / (_NODES[1] - _NODES[0])
        persons = self.ratings.persons
        measures = random.normal(self._centre, sd, len(persons))[persons.of_rating]
        below = self.fit.items.chances(self.item, measures).cumsum(axis=0)[:-1]
        return np.asarray((below < random.random(len(measures))).sum(axis=0))
