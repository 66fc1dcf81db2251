"""What any way of integrating over several dimensions takes and gives."""

from dataclasses import dataclass
from typing import Protocol

from ogive.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of some persons. An item bears on one dimension, so the likelihood factorises.

    Attributes:
        nodes: For each dimension, evenly spaced measures.
        logs: For each dimension, (persons, its nodes) log-likelihoods.
        means: (persons, dimensions) of their normal priors. covariance: that of all of them.
    """

    nodes: list[Floats]
    logs: list[Floats]
    means: Floats
    covariance: Floats


@dataclass(frozen=True, eq=False)
class Posterior:
    """The same persons' posteriors.

    Attributes:
        marginals: (persons,) log-likelihoods, with the measures integrated out.
        shares: For each dimension, (persons, its nodes) the probability of each node.
        means: (persons, dimensions). covariances: (persons, dimensions, dimensions).
    """

    marginals: Floats
    shares: list[Floats]
    means: Floats
    covariances: Floats


class Integrator(Protocol):
    """It serves one set of persons, and may remember where their posteriors lay last time."""

    def __call__(self, evidence: Evidence) -> Posterior: ...
