"""The marginal likelihood of several dimensions.

Its terms are the items', the coefficients (predictors, dimensions) of the means, and those of the
covariance. All the populations share that covariance.
"""

from typing import Any

import numpy as np

from ogive.dimensions.covariance import covariance_of, derivatives
from ogive.dimensions.integration import Integration, Nodes
from ogive.dimensions.posterior import Posterior
from ogive.irt.design.parameters import StepIndex
from ogive.irt.estimators.curvature import Entries, Evaluation
from ogive.irt.estimators.mml_items import ItemTerms, PatternTerms, RawScoreTerms
from ogive.irt.estimators.penalty import Penalty
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats, Ints, add_up

# With so many persons for each term, the products of their scores give the information to a few
# percent. With fewer, it is worked out from differences of the gradient, if the terms are not many.
_PERSONS_PER_TERM = 30
_MOST_DIFFERENCES = 300
_NUDGE = 1e-3
# Of each person, for an angle that has no effect where dimensions coincide.
_LEAST_INFORMATION = 1e-6
_SCORED_PERSONS = 4096


class JointMarginal:
    """observed: the weight of the scores that passed each step."""

    def __init__(
        self, integration: Integration, index: StepIndex, observed: Floats, penalty: Penalty
    ) -> None:
        self.integration, self.rows = integration, integration.rows
        self.index, self.observed, self.penalty = index, observed, penalty
        self.count = len(self.rows.subtests)
        self.of_means = slice(
            index.n_terms, index.n_terms + self.rows.predictors[0].size * self.count
        )
        self.of_covariance = slice(self.of_means.stop, None)
        self.used_products = False

    def coefficients(self, terms: Floats) -> Floats:
        """(predictors, dimensions)"""
        return terms[self.of_means].reshape(-1, self.count)

    def covariance(self, terms: Floats) -> Floats:
        return covariance_of(*np.split(terms[self.of_covariance], [self.count]))

    def _item_terms(self, model: ItemModel, nodes: Nodes) -> ItemTerms:
        chances = model.chances(model.every_item[:, None], nodes.every)
        if model.is_rasch:
            return RawScoreTerms(self.index, model, chances, self.observed)
        return PatternTerms(self.index, model, nodes.every, chances)

    def evaluate(self, terms: Floats) -> Evaluation:
        rows, model, covariance = self.rows, self.index.model(terms), self.covariance(terms)
        means = rows.predictors @ self.coefficients(terms)
        nodes = self.integration.nodes(model, means, covariance)
        items, precision = self._item_terms(model, nodes), np.linalg.inv(covariance)
        shape = items.chances.shape[int(model.is_rasch) :]
        turned = precision @ derivatives(terms[self.of_covariance], self.count)
        # A person's score in a term of the covariance is this times their squares, less a constant.
        by_square = (turned @ precision).reshape(len(turned), -1) / 2
        constants = np.trace(turned, axis1=1, axis2=2) / 2
        shares = [np.empty((len(rows), len(nodes.every[w])), np.float32) for w in nodes.windows]
        pulls, of_covariance = np.empty(means.shape), np.empty((len(rows), len(turned)))

        def expect(span: slice, posterior: Posterior) -> tuple[Any, ...]:
            weights, tallies = rows.weights[span], np.zeros((np.prod(shape[:-1]), shape[-1]))
            for part, window, kept, share in zip(
                rows.subtests, nodes.windows, shares, posterior.shares, strict=True
            ):
                kept[span] = share.round(15)
                tallies[:, window] += part.tally(span, share * weights[:, None])
            away = posterior.means - means[span]
            squares = posterior.covariances + away[:, :, None] * away[:, None]
            pulls[span] = away @ precision
            of_covariance[span] = squares.reshape(len(away), -1) @ by_square.T - constants
            return float(weights @ posterior.marginals), tallies.reshape(shape)

        total, tallies = add_up(self.integration.each(expect, model, nodes, means, covariance))
        gradient = np.concatenate(
            [
                items.gradient(tallies) + self.penalty.gradient(terms),
                ((rows.predictors.T * rows.weights) @ pulls).ravel(),
                rows.weights @ of_covariance,
            ]
        )
        size = rows.weights.sum()
        ridge = np.zeros(len(terms))
        ridge[: self.index.n_terms] = self.penalty.precisions
        ridge[self.of_covariance] = _LEAST_INFORMATION * size

        def complete() -> Entries:
            gram = (rows.predictors.T * rows.weights) @ rows.predictors
            return (
                items.complete(tallies)
                .with_block(self.of_means.start, np.kron(gram, precision))
                .with_block(self.of_means.stop, size / 2 * np.einsum("ade,bed->ab", turned, turned))
                .plus_diagonal(ridge)
            )

        def missing(wanted: Ints, exact: bool) -> Floats:
            is_few = len(rows.of_person) < _PERSONS_PER_TERM * len(wanted)
            self.used_products = not (exact and is_few and len(wanted) <= _MOST_DIFFERENCES)
            if self.used_products:
                products = self._score_products(model, nodes, shares, pulls, of_covariance)
                observed = (products + np.diag(ridge))[np.ix_(wanted, wanted)]
            else:
                observed = self._differences(terms, gradient, wanted)
            observed *= -1
            complete().add_to(observed, wanted, len(terms))
            return observed

        total += items.left_out() + self.penalty.log_prior(terms)
        return Evaluation(float(total), gradient, complete, missing)

    def _differences(self, terms: Floats, gradient: Floats, wanted: Ints) -> Floats:
        nudges = _NUDGE * np.eye(len(terms))[wanted]
        falls = np.array([gradient - self.evaluate(terms + nudge).gradient for nudge in nudges])
        return np.asarray((falls[:, wanted] + falls[:, wanted].T) / (2 * _NUDGE))

    def _score_products(
        self, model: ItemModel, nodes: Nodes, shares: list[Floats], pulls: Floats, others: Floats
    ) -> Floats:
        """The sum over the persons of their scores' outer products."""
        rows, (parameter, item) = self.rows, self.index.places
        by_node: Floats = model.gradients(nodes.every)[parameter, :, item].astype(np.float32)
        answering = np.flatnonzero(rows.of_person >= 0)
        total = np.zeros(())
        for first in range(0, len(answering), _SCORED_PERSONS):
            persons: Ints = answering[first : first + _SCORED_PERSONS]
            row: Ints = rows.of_person[persons]
            given = rows.matrix.take(persons).padded(-1)
            of_items = np.zeros((len(persons), len(item)), np.float32)
            for number, (window, share) in enumerate(zip(nodes.windows, shares, strict=True)):
                terms: Ints = np.flatnonzero(rows.dimension[item] == number)
                scores, posteriors = given[:, item[terms]], share[row]
                for score in range(by_node.shape[1]):
                    of_items[:, terms] += (posteriors @ by_node[terms, score, window].T) * (
                        scores == score
                    )
            of_means = (rows.predictors[row, :, None] * pulls[row, None]).reshape(len(row), -1)
            scored = np.hstack([of_items, of_means, others[row]])
            scored *= np.sqrt(rows.person_weights[persons])[:, None]
            total = total + scored.T @ scored
        return total
