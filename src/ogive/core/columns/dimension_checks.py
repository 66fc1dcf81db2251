"""The evidence on whether several dimensions differ, and whether their items are in place."""

from ogive.core.columns.common import ITEM
from ogive.core.columns.declaring import Column, ResultTable

DIMENSION = Column("dimension", label="Dimension")

PAIRS = ResultTable(
    "dimension_pairs",
    "With several dimensions: each pair of dimensions",
    [
        DIMENSION,
        Column("other", label="Other"),
        Column("correlation", "latent", label="Correlation"),
        Column("low", "of its 95% interval", label="From"),
        Column("high", label="To"),
        Column(
            "share_differing",
            "persons whose two standard scores differ reliably",
            label="Persons who differ",
            format=".0%",
        ),
        Column("verdict", "`distinct`, `alike` or `unsure`", label="Verdict"),
    ],
)

MODELS = ResultTable(
    "dimension_models",
    "With several dimensions: the same items on one dimension, and on several",
    [
        Column("dimensions", label="Dimensions"),
        Column("deviance", label="Deviance", format=",.1f"),
        Column("parameters", label="Parameters"),
        Column("aic", label="AIC", format=",.1f"),
        Column("bic", label="BIC", format=",.1f"),
        Column(
            "chi_square", "of the likelihood ratio; blank with groups", label="χ²", format=",.1f"
        ),
        Column("df", label="df", format=".0f"),
        Column("p", label="p", format="p"),
    ],
)

SUBSCALES = ResultTable(
    "subscales",
    "With several dimensions: each dimension",
    [
        DIMENSION,
        Column("items", label="Items"),
        Column("reliability", "of the joint EAPs", label="Reliability"),
        Column("reliability_alone", "of EAPs from its own items", label="Alone"),
        Column("persons", "in Haberman's test, without sampling weights"),
        Column("prmse_alone", "of the true subscore from the raw one", label="From subscore"),
        Column("prmse_total", "from the raw total", label="From total"),
        Column("prmse_se", "of their difference"),
        Column("adds_value", "`yes`, `no` or `unsure`", label="Adds value"),
    ],
)

PLACEMENT = ResultTable(
    "item_placement",
    "With several dimensions: each item",
    [
        ITEM,
        DIMENSION,
        Column("correlation", "with its dimension, free of that one's error", label="Correlation"),
        Column("other", "the nearest other dimension", label="Nearest other"),
        Column("other_correlation", label="Its correlation"),
        Column("lead", "of the other", label="Lead"),
        Column("se", label="SE"),
        Column("flagged"),
    ],
)

REVISED = ResultTable(
    "revised_dimensions",
    "With several dimensions: their table as the findings would change it, if they would",
    [ITEM, DIMENSION],
)

TABLES = (PAIRS, MODELS, SUBSCALES, PLACEMENT, REVISED)
