"""The tables of `equate`."""

from ogive.core.columns.common import ITEM
from ogive.core.columns.declaring import Column, ResultTable

_SLOPE = Column("slope", label="Slope", format=".4f")
_INTERCEPT = Column("intercept", "in logits", label="Intercept", format=".4f")
_MEAN = Column("mean", "of the new persons, on the old scale", label="New mean", format=".3f")
_AT_CUT = (
    Column("cut", label="Cut"),
    Column("raw_cut", "the score expected there on the new form", label="Raw cut"),
    Column("passing", "the share of the new population above it", label="Above", format=".1%"),
)

LINK = ResultTable(
    "link",
    "Each common item",
    [
        ITEM,
        Column("role", "`anchor`, `removed`, `unanchored` or `extreme`", label="Role"),
        Column("reason", "for its removal"),
        Column("old", "its difficulty", label="Old"),
        Column("new", "on the old scale", label="New"),
        Column("displacement", "of its curve, new less old", label="Displacement"),
        Column("se", label="SE"),
        Column("displacement_z", "robust", label="z"),
        Column("difficulty_z", "Huynh and Meyer's, of old less new", label="Difficulty z"),
        Column("old_slope", label="Old slope"),
        Column("new_slope", label="New slope"),
        Column("slope_z", "Huynh and Meyer's, of the log of new over old", label="Slope z"),
        Column("testlet", label="Testlet"),
    ],
)

CONSTANTS = ResultTable(
    "constants",
    "Each method, on the anchors that were kept",
    [
        Column("method", label="Method"),
        _SLOPE,
        _INTERCEPT,
        Column("slope_se", label="Slope SE", format=".4f"),
        Column("intercept_se", label="Intercept SE", format=".4f"),
        _MEAN,
        Column("used", label="Used"),
    ],
)

REMOVALS = ResultTable(
    "removals",
    "The link with all the anchors and after each removal, at each cut",
    [
        Column("step", label="Step"),
        Column("removed", label="Removed"),
        Column("reason", label="For its"),
        Column("anchors", "how many are left", label="Anchors"),
        _SLOPE,
        _INTERCEPT,
        _MEAN,
        *_AT_CUT,
    ],
)

IMPACT = ResultTable(
    "impact",
    "Each cut, if there are any",
    [
        _AT_CUT[0],
        Column("linking_error", "at the cut", label="Linking error", format=".3f"),
        _AT_CUT[1],
        Column("raw_cut_low", label="From"),
        Column("raw_cut_high", "the 95% interval from the linking error", label="To"),
        _AT_CUT[2],
        Column("passing_low", label="From", format=".1%"),
        Column("passing_high", label="To", format=".1%"),
        Column("old_passing", "in the old population", label="Old population", format=".1%"),
    ],
)

CONVERSION = ResultTable(
    "conversion",
    "Each raw score on the new form, and its equivalents on the old",
    [
        Column("raw_score", label="Raw score"),
        Column("true_score", label="True-score equivalent"),
        Column("observed_score", label="Observed-score equivalent"),
        Column("measure", "at which the raw score is expected", label="Measure"),
        Column("share", "of the new population", label="Share", format=".1%"),
    ],
)

TABLES = (LINK, CONSTANTS, REMOVALS, IMPACT, CONVERSION)
