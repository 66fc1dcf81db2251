"""The tables of `compare`."""

from ogive.core.columns import calibration
from ogive.core.columns.common import ITEM
from ogive.core.columns.declaring import Column, ResultTable

_MEASURES = [
    Column("raw_score", label="Score"),
    Column("percent"),
    Column("extreme"),
    Column("{method}", "its measure", label="{method}"),
    Column("transposed"),
    Column("restored", label="restored"),
    Column("log_odds"),
    Column("expansion_{method}", "the measure over the raw log-odds", label="x {method}"),
    Column("expansion_note"),
]

METHODS = ResultTable(
    "methods",
    "Each method",
    [
        Column("method", label="Method"),
        Column("converged"),
        Column("iterations", label="Iterations"),
        Column("estimator"),
        Column("item_sd", label="Item SD"),
        Column("person_mean", label="Person mean"),
        Column("person_sd", label="Person SD"),
        Column("spread_ratio", "its item SD over the reference method's", label="Item SD ratio"),
        Column("largest_difference"),
        Column("at_item"),
        Column("note"),
    ],
)

ITEMS = ResultTable("items", "Each item", [ITEM, Column("responses"), *_MEASURES])

PERSONS = ResultTable(
    "persons",
    "Each person",
    [Column("person", label="A person"), Column("responses", label="Items"), *_MEASURES],
)

HISTORY = ResultTable(
    "history", "Each iterative method", [Column("method"), *calibration.HISTORY.columns]
)

PATHS = ResultTable("paths", "Likewise", [Column("method"), *calibration.PATHS.columns])

TALLY = ResultTable(
    "tally",
    "The counts in each bin",
    [Column("method"), Column("measure"), Column("persons"), Column("items")],
)

MODELS = ResultTable(
    "models",
    "With the option `models`, this and the next two instead; see [which model](which-model.md)",
    [
        Column("model", label="Model"),
        Column("log_likelihood"),
        Column("parameters", label="Parameters"),
        Column("aic"),
        Column("bic", label="BIC", format=",.0f"),
        Column("chi_square"),
        Column("df"),
        Column("p", label="p", format="p"),
        Column("against", "the larger model of that test", label="Against"),
        Column("reliability", "of the EAPs", label="Reliability", format=".3f"),
        Column("gain_per_response", label="Gain per response", format=".2%"),
        Column("correlation", label="Correlation", format=".3f"),
        Column("change", label="Typical change"),
        Column("change_over_error", label="In errors"),
        Column("beyond_error", label="Beyond an error", format=".1%"),
        Column("best"),
    ],
)

MEASURES = ResultTable(
    "measures",
    "Each person",
    [
        Column("person"),
        Column("eap_{model}", "on the simplest model's scale"),
        Column("se", "under that model"),
    ],
)

CUTS = ResultTable(
    "cuts",
    "Each further model at each cut",
    [
        Column("model", label="Model"),
        Column("cut", label="Cut"),
        Column("share_at_or_above", label="At or above", format=".1%"),
        Column("changing_sides", label="Changing sides", format=".1%"),
    ],
)

TABLES = (METHODS, ITEMS, PERSONS, HISTORY, PATHS, TALLY, MODELS, MEASURES, CUTS)
