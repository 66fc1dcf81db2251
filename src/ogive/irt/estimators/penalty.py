"""Normal priors on item terms, which a marginal likelihood is maximised together with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ogive.irt.design.parameters import Parameters, StepIndex
from ogive.irt.estimators.optimise import Convergence, Optimum
from ogive.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Penalty:
    """A mean and a precision for each item term. A term without a prior has precision 0."""

    means: Floats
    precisions: Floats

    @classmethod
    def none(cls, index: StepIndex) -> Self:
        return cls(np.zeros(index.n_terms), np.zeros(index.n_terms))

    @classmethod
    def of_shapes(
        cls, index: StepIndex, items: Parameters, priors: Mapping[str, tuple[float, float]]
    ) -> Self:
        """The priors on the shapes that are estimated: those given by name, or the model's."""
        penalty = cls.none(index)
        shape_of_term = index.places[0][items.varying] - len(index.categories.has_step)
        for number, shape in enumerate(index.curves.shape_parameters):
            if prior := priors.get(shape.name, shape.prior):
                terms = items.varying[shape_of_term == number]
                penalty.means[terms] = prior[0]
                penalty.precisions[terms] = prior[1] ** -2
        return penalty

    def log_prior(self, terms: Floats) -> float:
        """Without its constant."""
        return -float(self.precisions @ (terms[: len(self.means)] - self.means) ** 2) / 2

    def gradient(self, terms: Floats) -> Floats:
        return self.precisions * (self.means - terms[: len(self.means)])

    def taken_out(self, optimum: Optimum) -> Convergence:
        """The record of a search, with the log-likelihoods of the data alone."""
        alone = tuple(total - self.log_prior(terms) for terms, _, total in optimum.path)
        return replace(optimum.convergence, log_likelihoods=alone)
