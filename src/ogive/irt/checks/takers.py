"""The persons of a marginal fit, each with the normal distribution that the model draws them from.

S-X² and M2 both set answers against what these distributions lead one to expect.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from ogive.data.score_matrix import ScoreMatrix
from ogive.irt.checks.view import FitView
from ogive.irt.estimators.methods import METHODS
from ogive.irt.population.normal import Priors
from ogive.numerics.arrays import Floats, Ints

# Enough to know an effect size to about .005.
_MOST_PERSONS = 40_000
_REACH, _MOST_NODES = 6.0, 201


@dataclass(frozen=True, eq=False, kw_only=True)
class Takers:
    """Persons who answered and have a weight, in random order.

    Attributes:
        matrix: Their scores from 0.
        weights: (persons,)
        variances: (persons,) what each adds to the variance of a weighted sum: a sampling weight
            squared, or a count as it is.
        priors: Each one's population, and how far a regression moves its mean.
        covariates: (persons, terms) of that regression.
        nodes: Measures that cover all the priors.
    """

    matrix: ScoreMatrix
    weights: Floats
    variances: Floats
    priors: Priors
    covariates: Floats
    nodes: Floats

    @classmethod
    def of(cls, fit: FitView) -> Self:
        """Everyone, or of a very large sample, a part."""
        groups = fit.groups
        counted: Ints = np.flatnonzero((groups.of_person >= 0) & (groups.person_weights > 0))
        rows: Ints = np.random.default_rng(fit.seed).permutation(counted)[:_MOST_PERSONS]
        weights, priors = groups.person_weights[rows], fit.priors[groups.of_person[rows]]
        peaks = fit.model.peak_information
        sharpest = np.sort(peaks)[-groups.design.lengths.max() :].sum()
        spacing = float(priors.populations.spacing(sharpest, peaks.max()))
        reach = _REACH * priors.sds
        low, high = (priors.means - reach).min(), (priors.means + reach).max()
        return cls(
            matrix=groups.matrix.take(rows),
            weights=weights,
            variances=weights if fit.data.weights_are_counts else weights**2,
            priors=priors,
            covariates=fit.covariates[rows],
            nodes=np.linspace(low, high, min(int((high - low) / spacing) + 2, _MOST_NODES)),
        )

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            matrix=self.matrix.take(rows),
            weights=self.weights[rows],
            variances=self.variances[rows],
            priors=self.priors[rows],
            covariates=self.covariates[rows],
        )

    def standardised(self, rows: Ints) -> Floats:
        """(rows, nodes): each node as a z score under these persons' priors."""
        priors = self.priors[rows]
        return np.asarray((self.nodes - priors.means[:, None]) / priors.sds[:, None])

    def node_chances(self, rows: Ints) -> Floats:
        """(rows, nodes): these persons' priors."""
        return np.asarray(softmax(-(self.standardised(rows) ** 2) / 2, axis=1))


def obstacle(fit: FitView) -> str:
    """Why the model gives no expected answers for the items that persons had; empty if it does."""
    if not METHODS[fit.estimation.method].assumes_population:
        return "It needs a fit by MML."
    if fit.settings.assignment == "adaptive":
        return "Earlier answers chose the items, so a set of items says something of its answers."
    return ""
