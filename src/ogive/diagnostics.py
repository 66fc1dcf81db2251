"""Diagnostics of a calibration. Each turns the result of `ogive.calibrate` into a table."""

from ogive.irt.checks.andersen import andersen
from ogive.irt.checks.classification import decisions, targeting
from ogive.irt.checks.dependence import dimensionality, loadings, local_dependence
from ogive.irt.checks.dif_tests import dif
from ogive.irt.checks.discrimination import discrimination
from ogive.irt.checks.item_analysis import classical, options
from ogive.irt.checks.misfit import item_fit, person_misfit, unexpected_responses
from ogive.irt.checks.overall_fit import overall_fit
from ogive.irt.checks.rating_scales import categories, observed_scores
from ogive.irt.checks.summed_score_fit import s_x2

__all__ = [
    "andersen",
    "categories",
    "classical",
    "decisions",
    "dif",
    "dimensionality",
    "discrimination",
    "item_fit",
    "loadings",
    "local_dependence",
    "observed_scores",
    "options",
    "overall_fit",
    "person_misfit",
    "s_x2",
    "targeting",
    "unexpected_responses",
]
