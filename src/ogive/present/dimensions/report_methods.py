"""A paragraph on how several dimensions were calibrated and checked, ready for a paper."""

from collections.abc import Iterator

from ogive.core.errors import counted, listing
from ogive.dimensions.estimates import DimensionEstimates
from ogive.irt.checks.discrimination import SAME_TRAIT
from ogive.present.calibration.report_dif import dif_method
from ogive.present.calibration.report_methods import blank_sentences, weight_sentences
from ogive.studies.subscales.checks import DimensionChecks
from ogive.version import __version__


def methods_paragraph(checks: DimensionChecks) -> str:
    return " ".join([*_estimation(checks.joint), *_checks(checks)])


def _estimation(joint: DimensionEstimates) -> Iterator[str]:
    problem, data_used = joint.reported.problem, joint.data_used
    units = problem.settings.units
    population = "a multivariate normal population"
    if (count := len(problem.population_sizes)) > 1:
        population += f" with means for each of {count} groups"
    if joint.regression is not None:
        population += " and a latent regression"
    yield (
        f"The responses of {counted(data_used.persons, 'person')} to "
        f"{counted(data_used.items, 'item')} were analysed in Ogive {__version__} with a "
        f"between-item {joint.model_name} of {len(joint.names)} correlated dimensions "
        f"({listing(joint.names, 12)}), by marginal maximum likelihood, assuming {population}."
    )
    origins = " or ".join(f"its {origin}" for origin in dict.fromkeys(joint.reported.origins))
    yield f"Each dimension's origin was set by {origins}."
    if units.unit != 1 or units.mean:
        yield f"Measures were multiplied by {units.unit:g}, and {units.mean:g} was added."
    yield "Person measures are expected a posteriori estimates from the joint posterior."
    yield from weight_sentences(problem.data)
    if data_used.reversed_items:
        yield f"Scoring was reversed for {listing(data_used.reversed_items, 20)}."
    if data_used.repairs:
        yield f"Before the analysis we {'; '.join(data_used.repairs)}."
    yield from blank_sentences(data_used, problem.matrix)


def _checks(checks: DimensionChecks) -> Iterator[str]:
    yield (
        "Two dimensions were taken as distinct if the 95% interval of their latent correlation "
        f"(delta method, on the arc cosine) lay below {SAME_TRAIT:.2f} in size. The model was "
        "compared with a unidimensional one by AIC and BIC."
    )
    if checks.subscales["prmse_alone"].notna().any():
        yield "The added value of raw subscores was tested by Haberman's (2008) method."
    if len(checks.placement):
        yield (
            "Each item's disattenuated correlation with its own dimension was compared with those "
            "with the others, using jackknife errors."
        )
    if reviews := list(checks.reviews.values()):
        fit = "mean squares" if reviews[0].is_rasch else "S-X²"
        yield (
            f"Item fit ({fit}), residual principal components and Yen's Q3 were examined on each "
            "dimension's items alone, with Bonferroni's correction for the number of dimensions."
        )
    if tested := [review["dif"] for review in reviews if len(review["dif"])]:
        yield dif_method(tested[0])
