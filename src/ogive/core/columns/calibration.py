"""The estimates of `calibrate`, and the persons of `score` on a scale."""

from ogive.core.columns.common import FIELDS, ITEM, MEASURE, SE
from ogive.core.columns.declaring import Column, ResultTable

_AS_BANK = [
    Column("scale_mean"),
    Column("scale_unit"),
    Column("reversed_from"),
    Column("repair", "where they apply, [as in banks](banks.md#tables-of-items)"),
]

_BY_ESTIMATOR = [
    Column(
        "{estimator}",
        "`wle`, `mle` and `eap`; `map` with slopes or if asked for; and "
        "the estimator of PROX or the graphic method",
    ),
    Column("{estimator}_se"),
    Column("mle_held", "with slopes, whether the MLE is [a limit](scoring.md#extreme-patterns)"),
]

ITEMS = ResultTable(
    "items",
    "Each item",
    [
        ITEM,
        Column("responses", "unweighted", label="N", format=","),
        Column("raw_score"),
        Column("mean_score", "unweighted"),
        MEASURE,
        SE,
        Column("slope", "where items have slopes; D is 1, in any units", label="Slope"),
        Column("slope_se", label="Slope SE"),
        Column("guess", label="Guess"),
        Column("guess_se", label="Guess SE"),
        Column("model", "where items have slopes", label="Model"),
        Column("infit", label="Infit"),
        Column("infit_z"),
        Column("outfit", label="Outfit"),
        Column("outfit_z"),
        Column("point_measure"),
        Column("displacement", "of an anchor", label="Displacement"),
        Column("scale"),
        Column("status"),
        Column("label", "if the file had them"),
        Column("codes", "where they apply"),
        *_AS_BANK,
    ],
)

STEPS = ResultTable(
    "steps",
    "Each step of each item",
    [
        Column("item"),
        Column("step", "the code that it leads into"),
        Column("difficulty", "Masters'"),
        Column("se"),
        Column("tau", "difficulty - measure"),
        Column("tau_se"),
        Column("thurstone"),
        Column("slope", "where items have slopes", label="Slope"),
        Column("guess", label="Guess"),
        Column("model", label="Model"),
        Column("status"),
        Column("label"),
        *_AS_BANK,
    ],
)

PERSONS = ResultTable(
    "persons",
    "In input order",
    [
        Column("person"),
        Column("raw_score"),
        Column("max_score"),
        Column("responses"),
        Column("measure"),
        Column("se"),
        Column("scale_score"),
        Column("scale_sem"),
        Column("scale_low"),
        Column("scale_high", "these four, and the level, on a [reporting scale](reporting.md)"),
        Column("level", "with the option `cuts`"),
        Column("infit"),
        Column("infit_z"),
        Column("outfit"),
        Column("outfit_z"),
        Column("point_measure"),
        Column("status"),
        *_BY_ESTIMATOR,
        Column("weight"),
        Column("frequency"),
        Column("group"),
        Column("displacement", "these four where they apply"),
        Column("share_right"),
        Column("share_right_attempted", "under Knowledge and Judgment Scoring"),
        Column("pv{n}", "plausible values"),
        FIELDS,
    ],
    needs_everyone=True,
)

SCORE_TABLE = ResultTable(
    "score_table",
    "The measures for each raw score on each "
    "[form](calibrating.md#forms-and-score-tables); with slopes, "
    "[the EAP alone](scoring.md#summed-scores). Beyond about 2,000 items it lists "
    "evenly spaced scores. It is not written beyond 5,000 (for several forms, the root of "
    "their summed squared lengths), or if there are no forms, when `result.score_table` "
    "is `None`. `result.scores_on()` gives the table of all the items together",
    [
        Column("form", "first, if there are several", label="Form"),
        Column("raw_score", label="Raw score"),
        MEASURE,
        SE,
        Column("{estimator}"),
        Column("{estimator}_se"),
    ],
)

INFORMATION = ResultTable(
    "information",
    "Of each form, likewise",
    [
        Column("form"),
        Column("measure"),
        Column("expected_score"),
        Column("information"),
        Column("sem"),
    ],
)

FORMS = ResultTable(
    "forms", "With several forms", [Column("form"), Column("position"), Column("item")]
)

RELIABILITY = ResultTable(
    "reliability",
    "Each estimate of reliability",
    [
        Column("estimate", label="Estimate"),
        Column("value", label="Reliability"),
        Column("separation", label="Separation"),
        Column("strata", label="Strata"),
        Column("observed_variance"),
        Column("error_variance"),
        Column("note", "if it is undefined or negative", label="Note"),
    ],
)

POPULATIONS = ResultTable(
    "populations",
    "Each group",
    [
        Column("group", label="Group"),
        Column("persons", label="Persons", format=",.0f"),
        Column("mean", label="Mean"),
        Column("mean_se", label="SE"),
        Column("variance"),
        Column("variance_se"),
        Column("sd", label="SD"),
    ],
)

REGRESSION = ResultTable(
    "regression",
    "With the option `regress`",
    [
        Column("term", label="Latent regression"),
        Column("estimate", "0 for a reference level", label="Estimate", format=".3f"),
        Column("se", label="SE", format=".3f"),
        Column("z"),
        Column("p", label="p", format="p"),
    ],
)

HISTORY = ResultTable(
    "history",
    "With the option `history`. Persons are MLEs, under MML EAPs, and in PROX its own",
    [
        Column("stage", label="Stage"),
        Column("iteration", label="Iteration"),
        Column("person_mean", label="Person mean"),
        Column("person_sd"),
        Column(
            "person_range",
            "as in Winsteps, the mean of the top five less that of the bottom five",
            label="Person range",
        ),
        Column("item_mean"),
        Column("item_sd"),
        Column("item_range", label="Item range"),
        Column("largest_change", label="Largest change", format=".4f"),
        Column("largest_residual", label="Largest residual"),
        Column("log_likelihood"),
    ],
)

PATHS = ResultTable(
    "paths",
    "Likewise, the measure of each item and of up to 2,000 groups of like persons",
    [
        Column("stage"),
        Column("iteration"),
        Column("kind"),
        Column("name"),
        Column("raw_score"),
        Column("count"),
        Column("measure"),
    ],
    needs_everyone=True,
)

LINK = ResultTable(
    "link",
    "With anchors",
    [
        ITEM,
        Column("anchor", label="Anchor"),
        Column("free", "its value on the same origin", label="Free"),
        Column("drift", label="Drift"),
        SE,
        Column("z", label="z", format=".1f"),
        Column("slope_ratio", "with slopes, the free one over the anchor's", label="Slope ratio"),
        Column("slope_ratio_se", label="Its SE"),
        Column("drifted"),
    ],
)

FIELD_TEST = ResultTable(
    "field_test",
    "Each [field-test item](banks.md#field-test-items)",
    [
        *ITEMS.columns,
        Column("rest_correlation", "with the measures from the other items", label="Correlation"),
        Column("doubtful", "that correlation is under 0.1"),
    ],
)

TABLES = (
    ITEMS,
    STEPS,
    PERSONS,
    SCORE_TABLE,
    INFORMATION,
    FORMS,
    RELIABILITY,
    POPULATIONS,
    REGRESSION,
    HISTORY,
    PATHS,
    LINK,
    FIELD_TEST,
)
