"""A covariance matrix from terms that may take any value: log SDs, then angles.

Each dimension is a unit vector, and the angles place it among those before it. Dimensions that
coincide are then an ordinary point of the search, and not an edge.
"""

import numpy as np

from ogive.numerics.arrays import Floats

# Correlations stay this far from 1, so that a grid of a bounded size can integrate over them.
LEAST_UNIQUENESS = 0.01
_NUDGE = 1e-6


def covariance_of(log_sds: Floats, angles: Floats) -> Floats:
    count = len(log_sds)
    turns = np.zeros((count, count))
    turns[np.tril_indices(count, -1)] = angles
    before = np.cumprod(np.pad(np.sin(turns)[:, :-1], [(0, 0), (1, 0)], constant_values=1), axis=1)
    vectors = before * np.cos(turns)
    correlations = (1 - LEAST_UNIQUENESS) * vectors @ vectors.T + LEAST_UNIQUENESS * np.eye(count)
    return np.asarray(correlations * np.exp(np.add.outer(log_sds, log_sds)))


def correlations_of(covariance: Floats) -> Floats:
    return np.asarray(covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal())))


def angles_of(correlations: Floats) -> Floats:
    """Those that give about these correlations."""
    vectors = np.linalg.cholesky(correlations)
    left = np.sqrt((vectors[:, ::-1] ** 2).cumsum(axis=1)[:, ::-1])
    below = np.tril_indices(len(vectors), -1)
    return np.asarray(np.arccos(vectors[below] / left[below]))


def derivatives(terms: Floats, count: int) -> Floats:
    """(terms, dimensions, dimensions) of the covariance, in the log SDs and then the angles."""

    def at(moved: Floats) -> Floats:
        return covariance_of(moved[:count], moved[count:])

    nudges = _NUDGE * np.eye(len(terms))
    return np.array([at(terms + nudge) - at(terms - nudge) for nudge in nudges]) / (2 * _NUDGE)
