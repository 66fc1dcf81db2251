"""Charts of a calibration. Each shows in a notebook, and has `.save` for SVG, PNG and PDF."""

from ogive.charts.chart import Chart
from ogive.charts.checks import dif, fit_map, residual_contrast
from ogive.charts.curves import category_curves, expected_scores
from ogive.charts.scale import information, wright_map

__all__ = [
    "Chart",
    "category_curves",
    "dif",
    "expected_scores",
    "fit_map",
    "information",
    "residual_contrast",
    "wright_map",
]
