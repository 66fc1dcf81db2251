"""Many background variables, reduced to a few principal components."""

from dataclasses import dataclass

import numpy as np

from ogive.numerics.arrays import Flags, Floats

# Enough for this share of the variance, but at most one for so many persons.
KEPT_VARIANCE, PERSONS_PER_COMPONENT = 0.9, 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Reduction:
    """The named terms as they are, then the components of what those leave of the others.

    Attributes:
        is_named: (terms,) which are kept as they are.
        rotation: (terms, named terms + components) from the standardised terms. Each component
            has variance 1, and is uncorrelated with every other column.
        share: Of the variance that the named terms leave, how much the components have.
        inflation: (named terms,) their variance inflation factors.
    """

    is_named: Flags
    rotation: Floats
    share: float
    inflation: Floats

    @property
    def n_components(self) -> int:
        return int(self.rotation.shape[1]) - len(self.inflation)


def reduce_terms(correlations: Floats, is_named: Flags, most: int) -> Reduction:
    """From the correlations of all terms, (terms, terms), with at most so many components."""
    named, others = np.flatnonzero(is_named), np.flatnonzero(~is_named)
    inverse = np.linalg.inv(correlations[np.ix_(named, named)])
    on_named = inverse @ correlations[np.ix_(named, others)]
    left = correlations[np.ix_(others, others)] - correlations[np.ix_(others, named)] @ on_named
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(left))
    variances = variances[variances > 1e-8]
    enough = int(np.searchsorted(variances.cumsum(), KEPT_VARIANCE * variances.sum())) + 1
    count = min(enough, most, len(variances))
    loadings = axes[:, :count] / np.sqrt(variances[:count])
    # The sign of an axis is arbitrary, and must not differ from one machine to another.
    loadings *= np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(count)])
    rotation = np.zeros((len(is_named), len(named) + count))
    rotation[named, : len(named)] = np.eye(len(named))
    rotation[named, len(named) :] = -on_named @ loadings
    rotation[others, len(named) :] = loadings
    return Reduction(
        is_named=is_named,
        rotation=rotation,
        share=float(variances[:count].sum() / variances.sum()) if count else 1.0,
        inflation=inverse.diagonal().copy(),
    )
