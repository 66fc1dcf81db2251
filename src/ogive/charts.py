"""Charts of every kind of result. Each shows in a notebook, and saves as SVG, PNG or PDF."""

from ogive.present.adaptive.charts import (
    conditional_error,
    exposure,
    length_distribution,
    recovery_by_length,
    skill_errors,
    study_results,
)
from ogive.present.assembly.charts import form_differences, form_expected_scores, form_information
from ogive.present.calibration.check_charts import dif, fit_map, residual_contrast
from ogive.present.calibration.item_charts import category_curves, expected_scores
from ogive.present.calibration.scale_charts import information, wright_map
from ogive.present.change.charts import before_and_after
from ogive.present.charts.chart import Chart
from ogive.present.comparison.charts import black_box, iteration_paths, method_differences, tally
from ogive.present.dimensions.charts import dimension_correlations
from ogive.present.equating.charts import (
    anchor_curves,
    anchor_difficulties,
    anchor_slopes,
    equating_impact,
    form_curves,
    linked_information,
    score_equivalents,
)
from ogive.present.raters.charts import facet_map, rater_habits, rater_severity
from ogive.present.reliability.charts import (
    measure_recovery,
    recovery_along_scale,
    reliability_by_construct,
    reliability_by_length,
    standard_errors,
)
from ogive.present.skills.charts import common_profiles, item_success, mesa, prevalence, skill_map

__all__ = [
    "Chart",
    "anchor_curves",
    "anchor_difficulties",
    "anchor_slopes",
    "before_and_after",
    "black_box",
    "category_curves",
    "common_profiles",
    "conditional_error",
    "dif",
    "dimension_correlations",
    "equating_impact",
    "expected_scores",
    "exposure",
    "facet_map",
    "fit_map",
    "form_curves",
    "form_differences",
    "form_expected_scores",
    "form_information",
    "information",
    "item_success",
    "iteration_paths",
    "length_distribution",
    "linked_information",
    "measure_recovery",
    "mesa",
    "method_differences",
    "prevalence",
    "rater_habits",
    "rater_severity",
    "recovery_along_scale",
    "recovery_by_length",
    "reliability_by_construct",
    "reliability_by_length",
    "residual_contrast",
    "score_equivalents",
    "skill_errors",
    "skill_map",
    "standard_errors",
    "study_results",
    "tally",
    "wright_map",
]
