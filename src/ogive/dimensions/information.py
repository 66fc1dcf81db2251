"""The information that is lost for not knowing the measures (Louis, 1982).

It is the posterior covariance of the scores that known measures would give. Within a dimension
that is a sum over its nodes. Across dimensions it follows from the posterior correlation: by
Mehler's formula for the items, and with each dimension's skewness and kurtosis for the population.
"""

import numpy as np

from ogive.dimensions.integration import Nodes
from ogive.dimensions.persons import JointRows
from ogive.dimensions.posterior import Posterior
from ogive.irt.design.parameters import StepIndex
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats, Ints

# Across dimensions, an item's score is taken as a polynomial of this degree.
_DEGREE = 3
_TINY = 1e-30


class LostInformation:
    """Its terms are the items', the coefficients of the means, and those of the covariance.

    means: (rows, dimensions) of the priors. rises: the covariance's `derivatives`.
    """

    def __init__(
        self,
        rows: JointRows,
        index: StepIndex,
        model: ItemModel,
        nodes: Nodes,
        *,
        means: Floats,
        precision: Floats,
        rises: Floats,
    ) -> None:
        self.rows, self.places = rows, nodes.places
        self.means, self.precision, self.rises = means, precision, rises
        parameter, self.item = index.places
        self.dimension: Ints = rows.dimension[self.item]
        self.terms = [np.flatnonzero(self.dimension == number) for number in range(len(precision))]
        # For each dimension, (scores, its nodes, its item terms).
        self.scores = [
            model.gradients(place)[parameter[terms], :, self.item[terms]].transpose(1, 2, 0).copy()
            for place, terms in zip(self.places, self.terms, strict=True)
        ]

    def of_piece(self, span: slice, posterior: Posterior) -> tuple[Floats, Floats]:
        """These rows' lost information, and their sum of the expected products of the pulls.

        A pull is the prior's precision times a person's distance from the prior's mean.
        """
        weights, predictors = self.rows.weights[span], self.rows.predictors[span]
        size, count = posterior.means.shape
        sds = np.sqrt(posterior.covariances.diagonal(axis1=1, axis2=2))
        given = self.rows.matrix.take(self.rows.member[span]).padded(-1)
        parts, skews, kurtoses = self._polynomials(given, posterior, sds)
        pulls = (posterior.means - self.means[span]) @ self.precision
        turned = posterior.covariances @ self.precision
        spread = self.precision @ turned
        products = pulls[:, :, None] * pulls[:, None]
        flat_rises = self.rises.reshape(len(self.rises), -1).T

        # What normal posteriors would give.
        weighted = predictors.T * weights
        of_means = np.stack(
            [weighted @ _outer(predictors, spread[:, number]) for number in range(count)], axis=1
        ).reshape(len(weighted) * count, -1)
        pairs = ((products + spread / 2).reshape(size, -1).T * weights) @ spread.reshape(size, -1)
        pairs = pairs.reshape((count,) * 4).transpose(0, 2, 1, 3).reshape(count**2, -1)
        of_covariance = flat_rises.T @ pairs @ flat_rises
        pulled = np.tensordot(pulls, self.rises, (1, 1)).mT
        means_covariance = (weighted @ (spread @ pulled).reshape(size, -1)).reshape(
            len(of_means), -1
        )

        of_items = np.empty((len(self.item),) * 2)
        items_means = np.empty((len(self.item), len(of_means)))
        items_covariance = np.empty((len(self.item), len(self.rises)))
        for number, terms in enumerate(self.terms):
            # For each SD along this dimension, how the pulls and the covariance's scores rise.
            along = turned[:, number] / sds[:, [number]]
            linear = _outer(pulls, along) @ flat_rises
            square = _outer(along, along) @ flat_rises / 2
            skew, kurtosis = skews[:, [number]], kurtoses[:, [number]]
            weighted_square, by_mean = square * weights[:, None], _outer(predictors, along)
            skewed = (linear * skew).T @ weighted_square
            of_covariance += skewed + skewed.T + (square * (kurtosis - 3)).T @ weighted_square
            means_covariance += (by_mean * skew).T @ weighted_square

            here = parts[:, :, terms] * weights[:, None]
            bend = np.sqrt((kurtosis - 1 - skew**2).clip(0))
            items_means[terms] = here[0].T @ by_mean
            items_covariance[terms] = here[0].T @ (linear + skew * square)
            items_covariance[terms] += here[1].T @ (bend * square)
            correlations = (posterior.covariances[:, number] / sds / sds[:, [number]])[
                :, self.dimension
            ]
            block, power = np.zeros((len(terms), len(self.item))), 1.0
            for of_here, of_all in zip(here, parts, strict=True):
                power = power * correlations
                block += of_here.T @ (of_all * power)
            block[:, terms] = self._within(number, given, posterior.shares[number], weights)
            of_items[terms] = block
        lost = np.block(
            [
                [of_items, items_means, items_covariance],
                [items_means.T, of_means, means_covariance],
                [items_covariance.T, means_covariance.T, of_covariance],
            ]
        )
        return lost, np.tensordot(weights, products + spread, 1)

    def _within(self, number: int, given: Ints, shares: Floats, weights: Floats) -> Floats:
        """The block of one dimension's items. given: (rows, items) scores, or -1."""
        terms = self.terms[number]
        by_node = np.pad(self.scores[number], [(1, 0), (0, 0), (0, 0)]).transpose(1, 0, 2)
        cells: Ints = (given[:, self.item[terms]].astype(np.intp) + 1) * len(terms)
        cells += np.arange(len(terms))
        means, squares = np.zeros(cells.shape), np.zeros((len(terms),) * 2)
        for table, at_node in zip(by_node, shares.T, strict=True):
            scores = table.take(cells)
            weighted = scores * at_node[:, None]
            means += weighted
            squares += weighted.T @ (scores * weights[:, None])
        return np.asarray(squares - (means.T * weights) @ means)

    def _polynomials(
        self, given: Ints, posterior: Posterior, sds: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The item scores' coefficients (degrees, rows, terms) on orthonormal polynomials.

        With them come the skewness and the kurtosis, each (rows, dimensions).
        """
        parts = np.zeros((_DEGREE, len(sds), len(self.item)))
        skews, kurtoses = np.empty((2, *sds.shape))
        for number, (shares, terms) in enumerate(zip(posterior.shares, self.terms, strict=True)):
            z = (self.places[number] - posterior.means[:, [number]]) / sds[:, [number]]
            cubes = shares * z * z * z
            skews[:, number], kurtoses[:, number] = cubes.sum(axis=1), np.vecdot(cubes, z)
            answers = given[:, self.item[terms]]
            before, polynomial, length = np.zeros(()), np.ones(z.shape), np.zeros(())
            weighted = shares
            for part in parts:  # Stieltjes' recurrence
                raised = z * polynomial
                raised -= np.vecdot(weighted, raised)[:, None] * polynomial + length * before
                length = np.sqrt(np.vecdot(shares * raised, raised) + _TINY)[:, None]
                before, polynomial = polynomial, raised / length
                weighted = shares * polynomial
                found = np.zeros(answers.shape)
                for score, by_node in enumerate(self.scores[number]):
                    np.copyto(found, weighted @ by_node, where=answers == score)
                part[:, terms] = found
        return parts, skews, kurtoses


def _outer(first: Floats, second: Floats) -> Floats:
    """Each row's outer product, flattened."""
    return (first[:, :, None] * second[:, None]).reshape(len(first), -1)
