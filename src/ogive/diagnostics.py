"""Diagnostics of a calibration. Each turns the result of `ogive.calibrate` into a table."""

from ogive.irt.checks.andersen import andersen
from ogive.irt.checks.classification import decisions, targeting
from ogive.irt.checks.conditional_fit import conditional_fit, item_trait
from ogive.irt.checks.dependence import dimensionality, loadings, local_dependence
from ogive.irt.checks.dif_tests import dif
from ogive.irt.checks.discrimination import discrimination
from ogive.irt.checks.item_analysis import classical, options
from ogive.irt.checks.misfit import item_fit, person_misfit, unexpected_responses
from ogive.irt.checks.overall_fit import overall_fit
from ogive.irt.checks.rating_scales import categories, observed_scores
from ogive.irt.checks.summed_score_fit import s_x2
from ogive.irt.checks.unidimensionality import t_tests, variance_explained

__all__ = [
    "andersen",
    "categories",
    "classical",
    "conditional_fit",
    "decisions",
    "dif",
    "dimensionality",
    "discrimination",
    "item_fit",
    "item_trait",
    "loadings",
    "local_dependence",
    "observed_scores",
    "options",
    "overall_fit",
    "person_misfit",
    "s_x2",
    "t_tests",
    "targeting",
    "unexpected_responses",
    "variance_explained",
]
