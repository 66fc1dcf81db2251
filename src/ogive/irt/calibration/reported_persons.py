"""The measures of persons that a calibration reports."""

from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.estimators.solution import Solution, reported_measures
from ogive.irt.population.normal import Priors
from ogive.irt.scoring.equations import Measures
from ogive.irt.scoring.person_measures import measure_groups, shows_map
from ogive.numerics.arrays import Floats


def measures_with(
    estimator: str, solution: Solution, groups: ScoreGroups, priors: Priors
) -> tuple[dict[str, Measures], Floats]:
    """The usual estimators' measures and this one's, and the MLEs at which fit is judged."""
    if not shows_map(solution.model, estimator):
        return reported_measures(solution, groups, priors)
    measures = measure_groups(
        solution.model, groups, priors.for_measuring(), solution.scale_error, with_map=True
    )
    if solution.method_measures is None:
        return measures, measures["mle"].values
    usual, judged_at = reported_measures(solution, groups, priors)
    return usual | {"map": measures["map"]}, judged_at
