"""What any method of estimation gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ogive.irt.bank import ScaleError
from ogive.irt.design.problem import Problem
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.optimise import Convergence
from ogive.irt.estimators.penalty import Penalty
from ogive.irt.estimators.standard_errors import Errors
from ogive.irt.models.item_model import ItemModel
from ogive.irt.population.normal import Populations, Priors
from ogive.irt.population.regression import FittedRegression
from ogive.irt.scoring.equations import Measures
from ogive.irt.scoring.fit_statistics import ItemFit, Points
from ogive.irt.scoring.person_measures import likeliest_measures, measure_groups
from ogive.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Iteration:
    """The state of an estimation after one iteration, on the reported origin.

    persons: each group's measure.
    residuals: each item's observed less expected score, if the method's own differ from the usual.
    """

    stage: str
    number: int
    model: ItemModel
    persons: Floats
    residuals: Floats | None = None
    log_likelihood: float = float("nan")


@dataclass(frozen=True, eq=False)
class MethodMeasures:
    """Persons' measures that do not follow from the reported items in the usual way.

    judged_on: the items on which fit is judged; a measure there is the reported one over `factor`.
    """

    estimator: str
    of: Callable[[ScoreGroups], Measures]
    judged_on: ItemModel
    factor: float = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution:
    """The items and populations that a method estimated, with their errors and fit, in logits.

    points: the responses where item fit is judged, on the scale of `fit_model`.
    populations: with their whole variance, even where a regression explains part of it.
    """

    model: ItemModel
    populations: Populations
    errors: Errors
    fit: ItemFit
    fit_model: ItemModel
    points: list[Points]
    convergence: Convergence
    n_parameters: int
    notes: Sequence[str] = ()
    history: Sequence[Iteration] = ()
    method_measures: MethodMeasures | None = None
    regression: FittedRegression | None = None
    # The standard errors of rows of weights on the item measures, each row adding up to 0.
    contrast_errors: Callable[[Floats], Floats] | None = None
    scale_error: ScaleError | None = None
    penalty: Penalty | None = None
    # The items whose slopes ran away, and were given a prior.
    steadied: tuple[int, ...] = ()

    def priors(self, problem: Problem, groups: ScoreGroups, rows: Ints | None = None) -> Priors:
        """Each group's prior.

        rows: where the groups' persons stand in the data, if they are a selection.
        """
        persons = groups.member if rows is None else rows[groups.member]
        labels = problem.populations_at(persons)
        return (
            self.regression.priors(labels, persons)
            if self.regression
            else Priors(self.populations, labels)
        )

    @property
    def uncorrected(self) -> ItemModel:
        """The items free of any correction or approximation, for persons' fit and residuals."""
        return self.method_measures.judged_on if self.method_measures else self.model

    @property
    def person_factor(self) -> float:
        """A person's reported measure over their measure on the `uncorrected` items."""
        return self.method_measures.factor if self.method_measures else 1


def reported_measures(
    solution: Solution, groups: ScoreGroups, priors: Priors
) -> tuple[dict[str, Measures], Floats]:
    """Every estimator's measures, and the MLEs at which persons' fit is judged."""
    measures = measure_groups(solution.model, groups, priors.for_measuring(), solution.scale_error)
    if (method := solution.method_measures) is None:
        return measures, measures["mle"].values
    judged_at = likeliest_measures(method.judged_on, groups).values
    return measures | {method.estimator: method.of(groups)}, judged_at
