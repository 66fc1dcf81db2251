"""Joint posteriors away from their nodes: draws from them, and integrals by sampling."""

import numpy as np
from scipy.special import logsumexp, ndtri

from ogive.dimensions.posterior import Evidence
from ogive.numerics.arrays import Floats, Ints
from ogive.numerics.random_numbers import Keys, derived, uniform

# Proposals follow Student's t, whose tails are heavier than any posterior's. So each step takes a
# chain a fixed share of the way to the posterior, and usually well over half.
_FREEDOM = 20
_STEPS = 15
_POINTS = 4096
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
_EDGE = 1e-16


def log_density(evidence: Evidence, points: Floats) -> Floats:
    """(persons, points) the log of prior times likelihood at (persons, points, dimensions)."""
    away = points - evidence.means[:, None]
    total: Floats = -np.vecdot(away @ np.linalg.inv(evidence.covariance), away) / 2
    total -= np.linalg.slogdet(2 * np.pi * evidence.covariance)[1] / 2
    for number, (nodes, logs) in enumerate(zip(evidence.nodes, evidence.logs, strict=True)):
        total += _between_nodes(logs, (points[..., number] - nodes[0]) / (nodes[1] - nodes[0]))
    return total


def _between_nodes(logs: Floats, positions: Floats) -> Floats:
    """The cubic through the four nearest nodes. Beyond the nodes, nothing is likely."""
    width = logs.shape[1]
    second: Ints = positions.clip(1, width - 3).astype(np.intp)
    t, first = positions - second, second + (width * np.arange(len(logs)) - 1)[:, None]
    a, b, c, d = (logs.take(first + n) for n in range(4))
    bend, twist = a - 2 * b + c, d - a + 3 * (b - c)
    cubic = b + t * (c - b + (t - 1) * (bend / 2 + (t + 1) * twist / 6))
    return np.where((positions < 0) | (positions > width - 1), -1e100, cubic)


def draw(evidence: Evidence, means: Floats, covariances: Floats, keys: Keys) -> Floats:
    """(persons, draws, dimensions), by an independent Metropolis chain for each of the keys.

    means, covariances: the posteriors', near enough to propose from. keys: (persons, draws).
    """
    count, roots = means.shape[1], np.linalg.cholesky(covariances).mT
    drawn, held = np.zeros((*keys.shape, count)), np.full(keys.shape, -np.inf)
    for step in range(_STEPS + 1):
        numbers = np.arange(count + _FREEDOM // 2 + 1)
        shares = uniform(derived(keys, step)[..., None], numbers).clip(_EDGE)
        chi_square = -2 * np.log(shares[..., count:-1].prod(axis=-1, keepdims=True))
        steps = ndtri(shares[..., :count]) * np.sqrt(_FREEDOM / chi_square)
        points = means[:, None] + steps @ roots
        weights = log_density(evidence, points)
        weights += (_FREEDOM + count) / 2 * np.log1p(np.vecdot(steps, steps) / _FREEDOM)
        moves = np.log(shares[..., -1]) < weights - held
        drawn[moves], held[moves] = points[moves], weights[moves]
    return drawn


def by_importance(
    evidence: Evidence, means: Floats, covariances: Floats, keys: Keys
) -> tuple[Floats, Floats]:
    """The log-likelihoods and the posterior means, from weighted points about these posteriors.

    The points are a lattice and its mirror image, which each person's key shifts.
    """
    count, roots = means.shape[1], np.linalg.cholesky(covariances).mT
    lattice = np.outer(np.arange(_POINTS // 2), np.sqrt(_PRIMES[:count]))
    shares = (lattice + uniform(keys[:, None, None], np.arange(count))) % 1
    steps = ndtri(shares.clip(_EDGE))
    steps = np.concatenate([steps, -steps], axis=1)
    points = means[:, None] + steps @ roots
    weights = log_density(evidence, points) + np.vecdot(steps, steps) / 2
    totals = logsumexp(weights, axis=1)
    centres = np.einsum("np,npd->nd", np.exp(weights - totals[:, None]), points)
    return totals - np.log(_POINTS) + np.linalg.slogdet(2 * np.pi * covariances)[1] / 2, centres
