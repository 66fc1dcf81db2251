"""A whole calibration of several dimensions: from responses and settings to tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ogive.core.options.values import Names
from ogive.core.records import DataUsed
from ogive.data.responses import Responses
from ogive.dimensions import tables
from ogive.dimensions.accuracy import accuracy_of
from ogive.dimensions.estimates import DimensionEstimates
from ogive.dimensions.fitting import fit_dimensions, predictors_of
from ogive.dimensions.membership import dimension_of_columns, dimension_of_items
from ogive.dimensions.notes import dimension_notes
from ogive.dimensions.reported import ReportedFit
from ogive.dimensions.scoring import JointMeasures, measure_jointly
from ogive.irt.bank import Population
from ogive.irt.calibration.calibrating import estimation_record
from ogive.irt.calibration.notes import item_notes
from ogive.irt.calibration.records import Estimation
from ogive.irt.design.problem import prepare
from ogive.irt.design.settings import Settings
from ogive.irt.scoring.person_table import with_judgment_columns


def calibrate_dimensions(
    as_read: Responses, settings: Settings, members: Mapping[str, Names]
) -> DimensionEstimates:
    """The calibration of these responses. members: the items of each dimension, before repairs."""
    repairs, names = settings.repairs, list(members)
    numbers = dimension_of_columns(members, as_read, repairs)
    before = as_read.scored()
    data, scored = repairs.apply(as_read, before)
    dimension = dimension_of_items(numbers, data.items, repairs)
    problem = prepare(data, scored.calibration, settings)
    reported = ReportedFit(fit_dimensions(problem, names, dimension))

    measures = reported.measures
    if scored.scoring is not scored.calibration:
        matrix = reported.model.categories.recode(scored.scoring)
        means = predictors_of(problem) @ reported.coefficients
        measures = measure_jointly(
            reported.model, dimension, matrix, means, reported.covariance, problem.weights
        )
    items, steps = tables.item_and_step_tables(reported, measures)
    persons = tables.person_table(reported, measures, scored.scoring)
    drawn = measures.plausible_columns(
        names,
        settings.units,
        data,
        items=data.items,
        count=settings.plausible_values,
        seed=settings.seed,
    )
    persons = pd.concat([persons, pd.DataFrame(drawn)], axis=1) if drawn else persons
    persons = with_judgment_columns(persons, before, ~np.isin(as_read.items, repairs.dropped))
    lost = repairs.lost_responses(
        before.responses_by_item(as_read.items), scored.responses_by_item(data.items)
    )
    return DimensionEstimates(
        dimensions=tables.dimension_table(reported),
        items=items,
        steps=steps,
        persons=as_read.with_fields(persons),
        reliability=pd.DataFrame(
            {"dimension": names, "estimate": "EAP", "value": measures.reliabilities()}
        ),
        populations=tables.population_table(reported),
        regression=tables.regression_table(reported),
        data_used=DataUsed.from_summary(data.describe(scored, repairs.describe())),
        estimation=_estimation(reported, measures, lost),
        accuracy=accuracy_of(reported.measures, settings.units.unit),
        as_read=as_read,
        scored=scored,
        reported=reported,
        measures=measures,
    )


def _estimation(reported: ReportedFit, measures: JointMeasures, lost: list[str]) -> Estimation:
    problem, solution = reported.problem, reported.solution
    record = solution.convergence
    notes = [
        *problem.notes,
        *dimension_notes(reported, measures),
        *item_notes(problem, solution),
        *lost,
    ]
    if not record.converged:
        notes.insert(
            0, f"The estimation did not converge: {record.reason}. Do not rely on these values."
        )
    return estimation_record(
        problem,
        solution,
        population=Population(np.nan, np.nan),
        linking_error=np.nan,
        estimator="eap",
        reliability=dict(zip(reported.fit.names, measures.reliabilities().tolist(), strict=True)),
        lost_responses=lost,
        notes=notes,
    )
