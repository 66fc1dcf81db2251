"""Charts of every kind of result. Each shows in a notebook, and saves as SVG, PNG or PDF."""

from ogive.charts.adaptive import (
    conditional_error,
    exposure,
    length_distribution,
    recovery_by_length,
    skill_errors,
    study_results,
)
from ogive.charts.chart import Chart
from ogive.charts.checks import dif, fit_map, residual_contrast
from ogive.charts.curves import category_curves, expected_scores
from ogive.charts.methods import black_box, iteration_paths, method_differences, tally
from ogive.charts.reliability import (
    measure_recovery,
    recovery_along_scale,
    reliability_by_construct,
    reliability_by_length,
    standard_errors,
)
from ogive.charts.scale import information, wright_map
from ogive.charts.skills import common_profiles, item_success, mesa, prevalence, skill_map

__all__ = [
    "Chart",
    "black_box",
    "category_curves",
    "common_profiles",
    "conditional_error",
    "dif",
    "expected_scores",
    "exposure",
    "fit_map",
    "information",
    "item_success",
    "iteration_paths",
    "length_distribution",
    "measure_recovery",
    "mesa",
    "method_differences",
    "prevalence",
    "recovery_along_scale",
    "recovery_by_length",
    "reliability_by_construct",
    "reliability_by_length",
    "residual_contrast",
    "skill_errors",
    "skill_map",
    "standard_errors",
    "study_results",
    "tally",
    "wright_map",
]
