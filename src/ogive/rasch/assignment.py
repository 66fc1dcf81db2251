"""Whether abler persons were given other items than the rest.

Scores are fitted as person plus item, which assumes no population. If items were assigned without
regard to ability, every item's respondents have about the same mean ability.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import chdtri

from ogive.arrays import Floats, Ints
from ogive.data.matrix import ScoreMatrix
from ogive.rasch.groups import ScoreGroups

# The spread of the items' respondents' means, in persons' standard deviations, from which one
# population biases the items. Two booklets reach it when their takers differ by a third of one.
MATERIAL = 0.15
_FALSE_ALARM_RATE = 1e-4
_REPLICATES = 48


class _TwoWayFit:
    """An item within each population counts as an item of its own."""

    def __init__(self, groups: ScoreGroups, labels: Ints, top: Ints, frequencies: Floats) -> None:
        self.matrix = _by_population(groups.matrix, np.append(labels, 0)[groups.of_person], labels)
        design = _by_population(groups.design, labels, labels)
        self.top = np.tile(top, labels.max() + 1).astype(float)
        self.takes = design.as_sparse(np.ones(len(design.items)))
        self.size = np.bincount(groups.of_person + 1, frequencies, len(groups) + 1)[1:]
        self.takers = np.maximum(self.size @ self.takes, 1e-9)
        self.maximum = groups.maximum

    def respondent_means(self, surplus: Floats) -> Floats:
        """(items, replicates), from each group's summed surplus over its items' mean scores."""
        takes, top, shape = self.takes, self.top[:, None], (len(self.top), surplus.shape[1])
        given = takes.T
        share, diagonal = (self.size / self.maximum)[:, None], self.takers[:, None] * top + 1e-9

        def laplacian(flat: Floats) -> Floats:
            means = flat.reshape(shape)
            return np.ravel(diagonal * means - top * (given @ (share * (takes @ (top * means)))))

        square = (shape[0] * shape[1],) * 2
        means, _ = cg(
            LinearOperator(square, laplacian, dtype=float),
            np.ravel(top * (given @ (surplus / self.maximum[:, None]))),
            M=LinearOperator(
                square, lambda flat: np.ravel(flat.reshape(shape) / diagonal), dtype=float
            ),
            rtol=1e-2,
            atol=1e-6,
            maxiter=200,
        )
        return np.reshape(means, shape)

    def spread(self, means: Floats) -> Floats:
        return np.asarray(np.average(means**2, axis=0, weights=self.takers * self.top))


def _by_population(matrix: ScoreMatrix, of_row: Ints, labels: Ints) -> ScoreMatrix:
    if not labels.any():
        return matrix
    items = matrix.items + np.repeat(of_row * matrix.n_items, matrix.lengths).astype(np.int32)
    return ScoreMatrix(
        matrix.starts, items, matrix.scores, matrix.n_items * (int(labels.max()) + 1)
    )


def ability_related_assignment(
    groups: ScoreGroups, labels: Ints, top: Ints, frequencies: Floats
) -> float | None:
    """The spread that `MATERIAL` describes, if it is that large and beyond chance."""
    if not groups.matrix.forms[groups.member].var():
        return None
    fit = _TwoWayFit(groups, labels, top, frequencies)
    scores = fit.matrix.as_sparse(fit.matrix.scores.astype(float))
    item_means = frequencies @ scores / fit.takers
    surplus = groups.raw - fit.takes @ item_means
    means = fit.respondent_means((fit.size * surplus)[:, None])
    abilities = (surplus + fit.takes @ (fit.top * means[:, 0])) / groups.maximum
    observed, variance = fit.spread(means)[0], np.average(abilities**2, weights=fit.size)
    if observed <= MATERIAL**2 * variance or variance < 1e-12:
        return None

    # What chance gives: turn each person's deviations from the item means round at random. The
    # means leave that person out, or rarely given items would make chance look too small.
    scores.data -= item_means[scores.indices]
    scores.data *= (fit.takers / np.maximum(fit.takers - 1, 1))[scores.indices]
    rng = np.random.default_rng(0)
    signs = rng.choice([-1.0, 1.0], (len(frequencies), _REPLICATES)) * np.sqrt(frequencies)[:, None]
    answering = np.flatnonzero(groups.of_person >= 0)
    members = sparse.csr_array(
        (np.ones(len(answering)), (groups.of_person[answering], answering)),
        (len(groups), len(signs)),
    )
    shifts = fit.takes @ (scores.T @ signs / fit.takers[:, None])
    turned = members @ (scores.sum(axis=1)[:, None] * signs) - fit.size[:, None] * shifts
    by_chance = fit.spread(fit.respondent_means(turned))
    # A scaled chi-square with the replicates' mean and, to be safe, twice their variance.
    freedom = max(1, by_chance.mean() ** 2 / max(by_chance.var(), 1e-300))
    if observed <= by_chance.mean() * chdtri(freedom, _FALSE_ALARM_RATE) / freedom:
        return None
    spread = float(np.sqrt((observed - by_chance.mean()) / variance))
    return spread if spread > MATERIAL else None
