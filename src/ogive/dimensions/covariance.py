"""A covariance matrix from terms that may take any value: those of a root, then the log SDs.

The correlations come from the square of a symmetric root with ones on its diagonal. Dimensions that
coincide are then an ordinary point of the search: it is no edge, and every term still matters.
"""

import numpy as np

from ogive.numerics.arrays import Floats

# Correlations stay this far from 1, so that a grid of a bounded size can integrate over them.
LEAST_UNIQUENESS = 0.01
_NUDGE, _SECOND_NUDGE = 1e-6, 1e-3


def covariance_of(terms: Floats, count: int) -> Floats:
    """(..., dimensions, dimensions) from (..., terms)."""
    rows, columns = np.tril_indices(count, -1)
    root = np.ones((*terms.shape[:-1], count, count))
    root[..., rows, columns] = root[..., columns, rows] = terms[..., :-count]
    root /= np.linalg.norm(root, axis=-1, keepdims=True)
    correlations = (1 - LEAST_UNIQUENESS) * root @ root.mT + LEAST_UNIQUENESS * np.eye(count)
    sds = np.exp(terms[..., -count:])
    return np.asarray(correlations * sds[..., :, None] * sds[..., None, :])


def correlations_of(covariance: Floats) -> Floats:
    return np.asarray(covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal())))


def root_terms(correlations: Floats) -> Floats:
    """Those that give about these correlations."""
    values, vectors = np.linalg.eigh(correlations)
    root = vectors * np.sqrt(values.clip(0)) @ vectors.T
    return correlations_of(root)[np.tril_indices(len(root), -1)]


def derivatives(terms: Floats, count: int) -> Floats:
    """(terms, dimensions, dimensions) of the covariance."""
    nudges = _NUDGE * np.eye(len(terms))
    rises = covariance_of(terms + nudges, count) - covariance_of(terms - nudges, count)
    return rises / (2 * _NUDGE)


def second_derivatives(terms: Floats, weights: Floats) -> Floats:
    """(terms, terms) of the sum of the covariances times these weights."""
    count, nudges = len(weights), _SECOND_NUDGE * np.eye(len(terms))
    rises = np.array(
        [
            np.tensordot(derivatives(terms + n, count) - derivatives(terms - n, count), weights)
            for n in nudges
        ]
    )
    return np.asarray((rises + rises.T) / (4 * _SECOND_NUDGE))
