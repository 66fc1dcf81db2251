"""Charts of calibrations and diagnoses. Each shows in a notebook, and saves as SVG, PNG or PDF."""

from ogive.charts.chart import Chart
from ogive.charts.checks import dif, fit_map, residual_contrast
from ogive.charts.curves import category_curves, expected_scores
from ogive.charts.scale import information, wright_map
from ogive.charts.skills import common_profiles, item_success, mesa, prevalence, skill_map

__all__ = [
    "Chart",
    "category_curves",
    "common_profiles",
    "dif",
    "expected_scores",
    "fit_map",
    "information",
    "item_success",
    "mesa",
    "prevalence",
    "residual_contrast",
    "skill_map",
    "wright_map",
]
