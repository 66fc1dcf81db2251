"""The tables of evidence on raters."""

from ogive.core.columns.common import SE
from ogive.core.columns.declaring import Column, ResultTable

RATER_CHECKS = ResultTable(
    "rater_checks",
    "With facets: each rater's severity, habits and drift",
    [
        Column("rater", label="Rater"),
        Column("sheets", "pieces of work that they rated", label="Sheets", format=","),
        Column("severity", "less the median rater's", label="Severity"),
        Column("severity_se", label="SE"),
        Column("points", "what that adds to each rating", label="Points", format="+.2f"),
        Column("standard", "`severe` or `lenient`", label="Standard"),
        Column("scatter", "among the criteria of a sheet; 1 is expected", label="Scatter"),
        Column("spread", "among their sheets; likewise", label="Spread"),
        Column("discord", "with other raters of the same work; likewise", label="Discord"),
        Column("habit", "`erratic`, `central` or `halo`", label="Habit"),
        Column("drift", "in severity, from their first sheet to their last", label="Drift"),
        Column("drift_se"),
        Column("trend", "`harsher` or `kinder`", label="Trend"),
    ],
)

BIAS = ResultTable(
    "bias",
    "With facets: each combination of elements in a bias term",
    [
        Column("term", "such as `rater x item`", label="Term"),
        Column("first", "its element", label="Of"),
        Column("second", "likewise", label="With"),
        Column("ratings", label="Ratings", format=","),
        Column("observed", "their sum", label="Observed", format=",.0f"),
        Column("expected", label="Expected", format=",.1f"),
        Column("size", "as in Facets; above 0 for higher ratings than expected", label="Size"),
        Column("t", "as in Facets, which takes the measures as known"),
        Column("contrast", "with the same rater's other ratings", label="Contrast"),
        Column("se", "of the contrast", label="SE"),
        Column("p"),
        Column("p_holm", "corrected for all the rows", label="Holm's p", format="p"),
        Column("flag", "`higher` or `lower`", label="Flag"),
    ],
)

RATING_CATEGORIES = ResultTable(
    "rating_categories",
    "With facets: each category of each rating scale",
    [
        Column("scale", label="Scale"),
        Column("category", label="Category"),
        Column("ratings", label="Ratings", format=","),
        Column("share", label="Share", format=".1%"),
        Column("threshold", "into it", label="Threshold"),
        SE,
        Column("flag", "`rare` or `disordered`", label="Flag"),
    ],
)

TABLES = (RATER_CHECKS, BIAS, RATING_CATEGORIES)
