"""Integration over many dimensions, by expectation propagation (Minka, 2001).

Each dimension's likelihood stands in as a normal factor. In turn the true one is put back,
integrated on that dimension's nodes alone, and the factor is made to give the same mean and
variance. So the cost grows with the cube of the dimensions, and nothing is drawn at random.
"""

import numpy as np

from ogive.dimensions.posterior import Evidence, Posterior
from ogive.numerics.arrays import Floats

_SETTLED = 1e-6
_MOST_SWEEPS = 50
# Guessing can make a likelihood spread a posterior. Its factor may take only this share of the
# precision that the others give.
_MOST_SPREADING = 0.1


class Propagation:
    """The normal factors of one set of persons, which the next call starts from."""

    def __init__(self) -> None:
        self._precisions: Floats = np.empty(0)
        self._pulls: Floats = np.empty(0)

    def __call__(self, evidence: Evidence) -> Posterior:
        if self._precisions.shape != evidence.means.shape:
            self._precisions, self._pulls = np.zeros((2, *evidence.means.shape))
        prior = np.linalg.inv(evidence.covariance)
        joint = prior + self._precisions[:, :, None] * np.eye(len(prior))
        # Persons come last, so that the small updates below run along them.
        covariances = np.ascontiguousarray(np.linalg.inv(joint).transpose(1, 2, 0))
        prior_pulls = evidence.means @ prior
        means: Floats = np.einsum("den,ne->dn", covariances, prior_pulls + self._pulls)
        for _ in range(_MOST_SWEEPS):
            before = means.copy()
            found = [self._update(evidence, d, means, covariances) for d in range(len(prior))]
            if np.abs(means - before).max() < _SETTLED:
                break
        shares, gains = zip(*found, strict=True)
        covariances = covariances.transpose(2, 0, 1)
        pulls = prior_pulls + self._pulls
        exponents = (pulls * means.T - prior_pulls * evidence.means).sum(axis=1)
        volumes = np.linalg.slogdet(covariances)[1] + np.linalg.slogdet(prior)[1]
        marginals = np.sum(gains, axis=0) + (exponents + volumes) / 2
        return Posterior(marginals, list(shares), means.T, covariances)

    def _update(
        self, evidence: Evidence, dimension: int, means: Floats, covariances: Floats
    ) -> tuple[Floats, Floats]:
        """Renew one factor, and the posterior in place. Gives the node shares and its log scale."""
        nodes, column = evidence.nodes[dimension], covariances[dimension].copy()
        precisions, pulls = self._precisions[:, dimension], self._pulls[:, dimension]
        variance = column[dimension]
        rest = 1 / variance - precisions
        rest_pull = means[dimension] / variance - pulls
        powers = np.array([np.ones(len(nodes)), nodes, nodes**2])
        logs = powers[1:].T @ np.array([rest_pull, -rest / 2])
        logs += evidence.logs[dimension].T
        largest = logs.max(axis=0)
        logs -= largest
        shares: Floats = np.exp(np.maximum(logs, -100, out=logs), out=logs)
        total, first, second = powers @ shares
        shares /= total
        mean = first / total
        precisions[:] = np.maximum(
            1 / (second / total - mean**2) - rest, -_MOST_SPREADING * rest / len(means)
        )
        precision = rest + precisions
        pulls[:] = mean * precision - rest_pull
        slopes = column / variance
        means += slopes * (mean - means[dimension])
        covariances -= slopes[:, None] * (slopes * (variance - 1 / precision))
        integral = largest + np.log(total * (nodes[1] - nodes[0]))
        return shares.T, integral - (mean**2 * precision + np.log(2 * np.pi / precision)) / 2
