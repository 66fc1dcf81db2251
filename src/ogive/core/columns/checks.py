"""The diagnostic tables of `calibrate`."""

from ogive.core.columns.common import ITEM, MEASURE, NOTE, SE
from ogive.core.columns.declaring import Column, ResultTable

ITEM_FIT = ResultTable(
    "item_fit",
    "Fit, with its simulated limits",
    [
        Column("item"),
        Column("measure"),
        Column("infit"),
        Column("infit_low"),
        Column("infit_high", label="Infit limit"),
        Column("outfit"),
        Column("outfit_low"),
        Column("outfit_high"),
        Column("flag", "`underfit`, `outliers` or `overfit`", label="Flag"),
    ],
)

S_X2 = ResultTable(
    "s_x2",
    "With slopes, each item's fit",
    [
        ITEM,
        Column("persons", "with sampling weights, their effective number"),
        Column("s_x2", label="S-X²", format=",.1f"),
        Column("df", label="df", format=".0f"),
        Column("p"),
        Column("p_adjusted", "by Holm's method", label="Adjusted p", format="p"),
        Column("effect", "Cohen's w", label="Effect"),
        Column("flagged"),
        Column("note", "why there is no statistic", label="Note"),
    ],
)

OVERALL_FIT = ResultTable(
    "overall_fit",
    "With slopes, the fit of the whole model",
    [
        Column("statistic", "`M2` or `C2`", label="Statistic"),
        Column("value", label="Value", format=",.1f"),
        Column("df", label="df", format=",.0f"),
        Column("p", label="p", format="p"),
        Column("rmsea", label="RMSEA", format=".3f"),
        Column("rmsea_low", label="From", format=".3f"),
        Column("rmsea_high", "its 90% interval", label="To", format=".3f"),
        Column("srmsr", label="SRMSR", format=".3f"),
        Column("persons", label="N", format=",.0f"),
        Column("items", "that it rests on"),
        Column("pair_share", "of the statistic, from the worst pair of items"),
        Column("item"),
        Column("other", "that pair"),
        Column("flagged"),
        Column("note"),
    ],
)

CLASSICAL = ResultTable(
    "classical",
    "Classical item analysis",
    [
        Column("item"),
        Column("responses"),
        Column("mean"),
        Column("sd"),
        Column("facility", label="Facility"),
        Column("item_rest", "a correlation", label="Item-rest r"),
        Column("alpha_without"),
    ],
)

DISCRIMINATION = ResultTable(
    "discrimination",
    "If an item or a contrast is flagged",
    [ITEM, Column("slope", "if it could have its own, over the mean", label="Slope"), SE],
)

CATEGORIES = ResultTable(
    "categories",
    "Each category of each scale",
    [
        Column("scale", label="Scale or item"),
        Column("category", label="Category"),
        Column("count", label="N", format=","),
        Column("share", label="Share", format=".1%"),
        Column("average_measure", label="Average measure"),
        Column("average_se"),
        Column("expected_average", label="Expected"),
        Column("infit", label="Infit"),
        Column("outfit", label="Outfit"),
        Column("tau", label="Tau"),
        Column("tau_se"),
        Column("disordered_threshold"),
        Column("disordered_average"),
    ],
)

OPTIONS = ResultTable(
    "options",
    "Who chose each option of a keyed item",
    [
        ITEM,
        Column("option", label="Option"),
        Column("keyed", label="Key"),
        Column("count", label="N", format=","),
        Column("share", label="Share", format=".1%"),
        Column("mean_measure", "without the item itself", label="Mean measure"),
        Column("correlation", label="Correlation"),
        Column("likely_key", label="Likely key"),
    ],
)

OBSERVED_SCORES = ResultTable(
    "observed_scores",
    "Mean scores, in groups by measure",
    [
        Column("item"),
        Column("measure"),
        Column("persons"),
        Column("observed"),
        Column("expected"),
        Column("se"),
    ],
)

TARGETING = ResultTable(
    "targeting", "Persons against items", [Column("statistic"), Column("value")]
)

PERSON_MISFIT = ResultTable(
    "person_misfit",
    "The persons who misfit",
    [
        Column("person"),
        Column("raw_score", label="Raw score"),
        Column("max_score"),
        MEASURE,
        Column("infit", label="Infit"),
        Column("infit_z", label="z", format=".1f"),
        Column("outfit", label="Outfit"),
        Column("outfit_z", label="z", format=".1f"),
        Column("point_measure"),
    ],
)

UNEXPECTED_RESPONSES = ResultTable(
    "unexpected_responses",
    "The largest standardised residuals",
    [
        Column("person"),
        ITEM,
        Column("score", label="Score"),
        Column("expected", label="Expected"),
        Column("z", label="z", format=".1f"),
    ],
)

DIMENSIONALITY = ResultTable(
    "dimensionality",
    "Residual contrasts",
    [
        Column("contrast", label="Contrast"),
        Column("eigenvalue", label="Strength in items"),
        Column("expected", "by chance", label="Expected by chance"),
        Column("critical", label="Critical value"),
        Column("share_of_residuals", label="Share of residuals", format=".1%"),
        Column("flagged"),
    ],
)

LOADINGS = ResultTable(
    "loadings",
    "The items' loadings on them",
    [Column("item"), Column("measure"), Column("contrast_{n}")],
)

LOCAL_DEPENDENCE = ResultTable(
    "local_dependence",
    "The most dependent pairs",
    [
        ITEM,
        Column("other", label="With"),
        Column("persons", label="N", format=","),
        Column("q3", label="Q3"),
        Column("excess", "above the mean Q3", label="Above the mean"),
        Column("critical", label="Critical value"),
        Column("flagged"),
    ],
)

DIF = ResultTable(
    "dif",
    "Each item in each comparison; see [DIF](dif.md)",
    [
        ITEM,
        Column("field", label="Field"),
        Column("focal", label="Group"),
        Column("reference", label="Against"),
        Column("focal_n"),
        Column("reference_n"),
        Column("contrast", label="Contrast"),
        Column("se"),
        Column("low", label="From"),
        Column("high", label="To"),
        Column("mh_log_odds"),
        Column("mh_chi_square", label="Mantel χ²", format=",.1f"),
        Column("log_odds", "with slopes"),
        Column("chi_square", "with slopes", label="χ²", format=",.1f"),
        Column("p"),
        Column("p_adjusted", label="Adjusted p", format="p"),
        Column("class", label="Class"),
        Column("negligible"),
        Column("standardised_difference"),
        Column("score_effect", label="Points", format=".2f"),
        Column("artificial"),
        Column("nonuniform", label="Non-uniform", format=".2f"),
        Column("nonuniform_chi_square"),
        Column("nonuniform_p"),
        Column("nonuniform_p_adjusted", label="Its adjusted p", format="p"),
        Column("nonuniform_class", label="Its class"),
        Column("trend"),
        Column("reference_slope", "this and the rest, with slopes"),
        Column("focal_slope"),
        Column("overall_chi_square"),
        Column("overall_df"),
        Column("overall_p"),
        Column("anchor"),
    ],
)

ANDERSEN = ResultTable(
    "andersen",
    "Andersen's test",
    [
        Column("split", label="Split by"),
        Column("groups", label="Groups"),
        Column("chi_square", label="Chi-square", format=".1f"),
        Column("df", label="df"),
        Column("p", label="p", format="p"),
        NOTE,
    ],
)

DECISIONS = ResultTable(
    "decisions",
    "With the option `cuts`",
    [
        Column("cut", "blank for all the levels together", label="Cut"),
        Column("sem", label="SEM"),
        Column("share_at_or_above", label="At or above", format=".1%"),
        Column("accuracy", label="Accuracy", format=".1%"),
        Column("too_high", label="Placed too high", format=".1%"),
        Column("too_low", label="Placed too low", format=".1%"),
        Column("consistency", label="Consistency", format=".1%"),
        Column("kappa", label="Kappa"),
    ],
)

CONDITIONAL_FIT = ResultTable(
    "conditional_fit",
    "Under a Rasch model, each item's fit given the raw scores",
    [
        ITEM,
        Column("responses", "that the raw score leaves open", label="N", format=","),
        Column("infit", label="Conditional infit"),
        Column("outfit", label="Conditional outfit"),
        Column("z", "of the infit", label="z"),
        Column("p"),
        Column("p_adjusted", "by Holm's method", label="Adjusted p", format="p"),
        Column("flag", "`underfit` or `overfit`", label="Flag"),
    ],
)

ITEM_TRAIT = ResultTable(
    "item_trait",
    "Those tests together",
    [Column("chi_square"), Column("df"), Column("p"), Column("persons"), Column("note")],
)

T_TESTS = ResultTable(
    "t_tests",
    "Smith's t-tests between the two sides of the first contrast",
    [
        Column("positive_items"),
        Column("negative_items", "how many are on each side"),
        Column("persons"),
        Column("significant"),
        Column("share"),
        Column("low"),
        Column("high", "its 95% interval"),
        Column("expected", "with one dimension"),
        Column("critical"),
        Column("p"),
        Column("flagged"),
    ],
)

VARIANCE_EXPLAINED = ResultTable(
    "variance_explained",
    "Under a Rasch model, the variance of the responses",
    [
        Column("source", "`measures`, `residuals`, and their `first contrast`"),
        Column("eigenvalue"),
        Column("share"),
    ],
)

CONVERSION = ResultTable(
    "conversion",
    "Each raw score on a scale from 0 to 100",
    [
        Column("form", label="Form"),
        Column("raw_score", label="Raw score"),
        Column("logit", label="Logit"),
        Column("se", label="SE"),
        Column("score", label="0 to 100", format=".1f"),
        Column("score_se", label="Its SE", format=".1f"),
    ],
)

SCORING_KEY = ResultTable(
    "scoring_key",
    "What each answer adds to that raw score",
    [
        ITEM,
        Column("part_of", "a testlet, whose answer is its parts' points", label="Part of"),
        Column("answers", label="Answers"),
        Column("points", "for each of those", label="Points"),
    ],
)

TABLES = (
    ITEM_FIT,
    S_X2,
    OVERALL_FIT,
    CLASSICAL,
    DISCRIMINATION,
    CATEGORIES,
    OPTIONS,
    OBSERVED_SCORES,
    TARGETING,
    PERSON_MISFIT,
    UNEXPECTED_RESPONSES,
    DIMENSIONALITY,
    LOADINGS,
    LOCAL_DEPENDENCE,
    DIF,
    ANDERSEN,
    DECISIONS,
    CONDITIONAL_FIT,
    ITEM_TRAIT,
    T_TESTS,
    VARIANCE_EXPLAINED,
    CONVERSION,
    SCORING_KEY,
)
