"""Posteriors that depend on the answers only through a weighted score, as under the 2PL.

On one form they are a smooth function of that score. So those at a few Chebyshev points give
everyone's, to about 10 digits, by interpolation.
"""

import numpy as np
from numpy.polynomial import chebyshev

from ogive.irt.population.normal import Grid, Priors
from ogive.numerics.arrays import Floats

# The points needed: so many, and so many more for each posterior SD that the means spread over.
_LEAST_POINTS = 9
_POINTS_PER_SD = 3
_MOST_POINTS = 40


def by_weighted_score(
    grid: Grid, priors: Priors, scores: Floats, shared: Floats
) -> tuple[Floats, Floats, Floats] | None:
    """Shares (persons, few), their posteriors (few, nodes), and the persons' marginals.

    A log-likelihood is the score times the node, plus `shared`. All have one population, and a
    regression only adds to the score. None if the scores lie too far apart for a few to serve.
    """
    tilts = priors.tilts
    scores = scores if tilts is None else scores + tilts
    middle, reach = (scores.max() + scores.min()) / 2, np.ptp(scores) / 2 + 1e-6

    def at(places: Floats) -> tuple[Floats, Floats]:
        logs = np.multiply.outer(middle + reach * places, grid.nodes)
        return grid.posterior_from(logs, Priors.alike(priors.populations, len(places)), shared)

    ends = at(np.array([-1.0, 0, 1]))[0]
    widest = np.sqrt((ends @ grid.nodes**2 - (ends @ grid.nodes) ** 2).max())
    count = _LEAST_POINTS + int(_POINTS_PER_SD * 2 * reach * widest)
    if count > min(_MOST_POINTS, len(scores) // 10):
        return None
    points = chebyshev.chebpts1(count)
    posteriors, marginals = at(points)
    to_series = np.linalg.inv(chebyshev.chebvander(points, count - 1))
    shares: Floats = chebyshev.chebvander((scores - middle) / reach, count - 1)
    return shares, to_series @ posteriors, shares @ (to_series @ marginals) + priors.log_factors
