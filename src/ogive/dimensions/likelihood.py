"""The marginal likelihood of several dimensions.

Its terms are the items', the coefficients (predictors, dimensions) of the means, and those of the
covariance. All the populations share that covariance.
"""

from typing import Any

import numpy as np

from ogive.dimensions.covariance import covariance_of, derivatives, second_derivatives
from ogive.dimensions.information import LostInformation
from ogive.dimensions.integration import Integration, Nodes
from ogive.dimensions.posterior import Posterior
from ogive.irt.design.parameters import StepIndex
from ogive.irt.estimators.curvature import Entries, Evaluation
from ogive.irt.estimators.mml_items import ItemTerms, PatternTerms, RawScoreTerms
from ogive.irt.estimators.penalty import Penalty
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats, Ints, add_up


class JointMarginal:
    """observed: the weight of the scores that passed each step.

    The information always comes from propagation, whatever `integration` gives the likelihood.
    """

    def __init__(
        self, propagation: Integration, index: StepIndex, observed: Floats, penalty: Penalty
    ) -> None:
        self.integration = self.propagation = propagation
        self.rows, self.count = propagation.rows, len(propagation.rows.subtests)
        self.index, self.observed, self.penalty = index, observed, penalty
        n_coefficients = self.rows.predictors.shape[1] * self.count
        self.of_means = slice(index.n_terms, index.n_terms + n_coefficients)
        self.of_covariance = slice(self.of_means.stop, None)

    def coefficients(self, terms: Floats) -> Floats:
        """(predictors, dimensions)"""
        return terms[self.of_means].reshape(-1, self.count)

    def covariance(self, terms: Floats) -> Floats:
        return covariance_of(terms[self.of_covariance], self.count)

    def trial(self, terms: Floats) -> tuple[ItemModel, Floats, Floats]:
        """The items, the rows' prior means and the covariance that these terms stand for."""
        means = self.rows.predictors @ self.coefficients(terms)
        return self.index.model(terms), means, self.covariance(terms)

    def _item_terms(self, model: ItemModel, nodes: Nodes) -> ItemTerms:
        chances = model.chances(model.every_item[:, None], nodes.every)
        if model.is_rasch:
            return RawScoreTerms(self.index, model, chances, self.observed)
        return PatternTerms(self.index, model, nodes.every, chances)

    def evaluate(self, terms: Floats) -> Evaluation:
        rows, (model, means, covariance) = self.rows, self.trial(terms)
        nodes = self.integration.nodes(model, means, covariance)
        items, precision = self._item_terms(model, nodes), np.linalg.inv(covariance)
        shape, size = items.chances.shape[int(model.is_rasch) :], rows.weights.sum()
        rises = derivatives(terms[self.of_covariance], self.count)

        def expect(span: slice, posterior: Posterior) -> tuple[Any, ...]:
            weights = rows.weights[span]
            tallies = [
                part.tally(span, shares * weights[:, None])
                for part, shares in zip(rows.subtests, posterior.shares, strict=True)
            ]
            away = posterior.means - means[span]
            return (
                float(weights @ posterior.marginals),
                np.hstack(tallies).reshape(shape),
                (rows.predictors[span].T * weights) @ away,
                np.tensordot(weights, posterior.covariances, 1) + (away.T * weights) @ away,
            )

        found = self.integration.each(expect, model, nodes, means, covariance)
        total, tallies, sums, squares = add_up(found)
        by_coefficient = sums @ precision
        by_covariance = (precision @ squares @ precision - size * precision) / 2
        gradient = np.concatenate(
            [
                items.gradient(tallies) + self.penalty.gradient(terms),
                by_coefficient.ravel(),
                np.tensordot(rises, by_covariance),
            ]
        )
        turned = precision @ rises
        expected = size / 2 * np.einsum("ade,bed->ab", turned, turned)
        # Where dimensions coincide, all of a term's curvature is in this bend of the covariance.
        bend = -second_derivatives(terms[self.of_covariance], by_covariance)

        def complete() -> Entries:
            gram = (rows.predictors.T * rows.weights) @ rows.predictors
            values, vectors = np.linalg.eigh(bend)
            return (
                items.complete(tallies)
                .plus_diagonal(self.penalty.precisions)
                .with_block(self.of_means.start, np.kron(gram, precision))
                .with_block(self.of_means.stop, expected + vectors * values.clip(0) @ vectors.T)
            )

        def missing(wanted: Ints, _: bool) -> Floats:
            """What `complete` exceeds the observed information by."""
            lost, products = self._lost(terms, precision, rises)
            items.excess(tallies).add_to(lost, np.arange(len(terms)), len(terms))
            given = np.einsum("ade,bef,fd->ab", rises, turned, products, optimize=True) - expected
            values, vectors = np.linalg.eigh(bend)
            lost[self.of_covariance, self.of_covariance] += (
                expected - given - vectors * values.clip(max=0) @ vectors.T
            )
            across = (by_coefficient @ turned.mT).reshape(len(turned), -1)
            lost[self.of_covariance, self.of_means] -= across
            lost[self.of_means, self.of_covariance] -= across.T
            return lost[np.ix_(wanted, wanted)]

        total += items.left_out() + self.penalty.log_prior(terms)
        return Evaluation(float(total), gradient, complete, missing)

    def _lost(self, terms: Floats, precision: Floats, rises: Floats) -> tuple[Floats, Floats]:
        model, means, covariance = self.trial(terms)
        self.propagation.reach = self.integration.reach
        nodes = self.propagation.nodes(model, means, covariance)
        information = LostInformation(
            self.rows, self.index, model, nodes, means=means, precision=precision, rises=rises
        )
        pieces = self.propagation.each(information.of_piece, model, nodes, means, covariance)
        lost, products = add_up(pieces)
        return lost, products
