"""The estimates of `calibrate` with several dimensions."""

from ogive.core.columns import calibration
from ogive.core.columns.common import FIELDS
from ogive.core.columns.declaring import Column, ResultTable

_WITH = "With [dimensions](dimensions.md)"
DIMENSION = Column("dimension", label="Dimension")

DIMENSIONS = ResultTable(
    "dimensions",
    f"{_WITH}: each pair in both orders, and each with itself",
    [
        DIMENSION,
        Column("other", label="With"),
        Column("covariance", "what the groups and the regression leave", label="Covariance"),
        Column("covariance_se"),
        Column("correlation", "likewise", label="Correlation"),
        Column("correlation_se", label="SE"),
        Column("total_covariance"),
        Column(
            "total_correlation",
            "with groups or a regression, these two are of all the persons together",
            label="Total correlation",
        ),
    ],
)

PERSONS = ResultTable(
    "persons",
    f"{_WITH}, in input order",
    [
        Column("person"),
        Column("responses"),
        Column("measure_{dimension}", "the joint EAP"),
        Column("se_{dimension}"),
        Column("raw_score_{dimension}"),
        Column("responses_{dimension}"),
        Column("status"),
        Column("weight"),
        Column("frequency"),
        Column("group"),
        Column("pv{n}_{dimension}", "plausible values"),
        Column("share_right"),
        Column("share_right_attempted"),
        FIELDS,
    ],
    needs_everyone=True,
)

RELIABILITY = ResultTable(
    "reliability",
    f"{_WITH}: that of each one's joint EAPs",
    [DIMENSION, Column("estimate", label="Estimate"), Column("value", label="Reliability")],
)

ITEMS, STEPS, POPULATIONS, REGRESSION = (
    ResultTable(table.name, _WITH, [DIMENSION, *table.columns])
    for table in (
        calibration.ITEMS,
        calibration.STEPS,
        calibration.POPULATIONS,
        calibration.REGRESSION,
    )
)

TABLES = (DIMENSIONS, ITEMS, STEPS, PERSONS, RELIABILITY, POPULATIONS, REGRESSION)
