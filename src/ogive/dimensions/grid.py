"""Integration on a full grid, for up to three dimensions. Its cost is three matrix products."""

import numpy as np

from ogive.dimensions.posterior import Evidence, Posterior
from ogive.numerics.arrays import Floats

MOST_DIMENSIONS = 3
# Factors are cut off here, since subnormal products would be a hundred times as slow.
_LEAST_LOG = -150
# So the priors' means may lie only so many SDs from their centre.
WIDEST_TILT = 8


def on_grid(evidence: Evidence) -> Posterior:
    count, precision = len(evidence.nodes), np.linalg.inv(evidence.covariance)
    centre = evidence.means.mean(axis=0)
    places = [nodes - middle for nodes, middle in zip(evidence.nodes, centre, strict=True)]
    # A person's own prior is the one about the centre, tilted in each dimension.
    offsets = evidence.means - centre
    tilts = offsets @ precision
    marginals = -(tilts * offsets).sum(axis=1) / 2
    factors = []
    for logs, place, tilt in zip(evidence.logs, places, tilts.T, strict=True):
        tilted = logs + np.multiply.outer(tilt, place)
        largest = tilted.max(axis=1)
        factors.append(_exp(tilted - largest[:, None]))
        marginals += largest + np.log(place[1] - place[0])
    marginals -= np.linalg.slogdet(2 * np.pi * evidence.covariance)[1] / 2
    points = np.stack(np.meshgrid(*places, indexing="ij"), axis=-1)
    prior = _exp(-((points @ precision) * points).sum(axis=-1) / 2)
    spare = MOST_DIMENSIONS - count  # a dimension of one node changes nothing
    shares, products = _contract(
        prior.reshape(-1, len(places[-1])),
        [np.ones((len(marginals), 1))] * spare + factors,
        [np.zeros(1)] * spare + places,
    )
    totals = np.maximum(shares[0].sum(axis=1), 1e-300)
    shares = [share / totals[:, None] for share in shares[spare:]]
    means = np.column_stack([share @ place for share, place in zip(shares, places, strict=True)])
    products = products[:, spare:, spare:] / totals[:, None, None]
    covariances = products - means[:, :, None] * means[:, None]
    return Posterior(marginals + np.log(totals), shares, means + centre, covariances)


def _exp(logs: Floats) -> Floats:
    return np.exp(logs, out=np.zeros(logs.shape), where=logs > _LEAST_LOG)


def _contract(
    prior: Floats, factors: list[Floats], places: list[Floats]
) -> tuple[list[Floats], Floats]:
    """Each dimension's posterior, and the moments (persons, 3, 3), neither yet normalised.

    prior: (first nodes * second nodes, third nodes).
    """
    (first, second, third), (x, y, z) = factors, places
    pairs = first[:, :, None] * second[:, None]
    of_third = (pairs.reshape(len(pairs), -1) @ prior) * third
    plain = (third @ prior.T).reshape(pairs.shape) * pairs
    times_z = ((third * z) @ prior.T).reshape(pairs.shape) * pairs
    shares = [plain.sum(axis=2), plain.sum(axis=1), of_third]
    xy, xz, yz = (plain @ y) @ x, times_z.sum(axis=2) @ x, times_z.sum(axis=1) @ y
    xx, yy, zz = (share @ place**2 for share, place in zip(shares, places, strict=True))
    return shares, np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]).transpose(2, 0, 1)
