"""The tables of `reliability`."""

from ogive.core.columns.common import NOTE
from ogive.core.columns.declaring import Column, ResultTable

CONSTRUCT = Column("construct", label="Construct")

RELIABILITY = ResultTable(
    "reliability",
    "Every estimate",
    [
        CONSTRUCT,
        Column("estimate", label="Estimate"),
        Column("value", label="Value"),
        Column("low", label="From"),
        Column("high", label="To"),
        Column("observed_variance"),
        Column("error_variance"),
        NOTE,
    ],
)

CONSTRUCTS = ResultTable(
    "constructs",
    "The leading figures",
    [
        CONSTRUCT,
        Column("items", label="Items"),
        Column("persons", label="Persons", format=","),
        Column("responses_each", label="Items each", format=".1f"),
        Column("administered", label="As administered"),
        Column("administered_low"),
        Column("administered_high"),
        Column("administered_by", "the estimate that it is"),
        Column("projected", "if everyone took all the items", label="Projected"),
        Column("projected_low"),
        Column("projected_high"),
        Column("mean"),
        Column("variance", label="Model variance"),
        Column("wle_variance", label="WLE variance"),
        Column("converged"),
        Column("note"),
    ],
)

LENGTHS = ResultTable(
    "lengths",
    "The items that each design needs",
    [CONSTRUCT, Column("design"), Column("target"), Column("items"), Column("extrapolated")],
)

PLANNING = ResultTable(
    "planning",
    "The reliability of each design, by length",
    [
        Column("construct"),
        Column("length"),
        Column("random"),
        Column("random_low"),
        Column("random_high"),
        Column("best_fixed"),
        Column("adaptive"),
    ],
)

RECOVERY = ResultTable(
    "recovery",
    "In bins of half a logit",
    [
        Column("construct"),
        Column("procedure"),
        Column("estimator"),
        Column("share"),
        Column("measure"),
        Column("bias"),
        Column("rmse"),
        Column("reported_se"),
        Column("coverage"),
    ],
)

REPLICATIONS = ResultTable(
    "replications",
    "Each replication",
    [Column("construct"), Column("replication"), Column("{estimate}", "each simulated one")],
)

INFORMATION = ResultTable(
    "information",
    "Of the complete test",
    [Column("construct"), Column("measure"), Column("information"), Column("sem")],
)

ITEMS = ResultTable(
    "items",
    "Each item",
    [Column("construct"), Column("item"), Column("measure"), Column("best_form_order")],
)

PERSONS = ResultTable(
    "persons",
    "The original measures, and the first replication's",
    [
        Column("construct"),
        Column("person"),
        Column("{estimator}"),
        Column("{estimator}_se"),
        Column("corrected_generating"),
        Column("corrected_recovered"),
        Column("corrected_se"),
        Column("sim_generating"),
        Column("sim_recovered"),
        Column("sim_se"),
    ],
)

DIMENSIONS = ResultTable(
    "dimensions",
    "For a bank of dimensions, and then the only table: what each gains from the others",
    [
        Column("dimension", label="Dimension"),
        Column("test", "`as administered`, or `complete`: every item, in simulation"),
        Column("items", "How many a person answered, on average", label="Items", format=".1f"),
        Column("alone", "The reliability of EAPs from its own items", label="Alone"),
        Column("joint", "That of the joint EAPs", label="Jointly"),
        Column("alone_se", "The root mean square error of a measure", label="Error alone"),
        Column("joint_se", label="Error jointly"),
        Column(
            "equivalent_items",
            "The length that would reach `joint` alone",
            label="Equivalent items",
            format=".1f",
        ),
        Column(
            "items_for_target",
            "The length that would reach the target alone",
            label="Items for the target",
            format=".0f",
        ),
    ],
)

TABLES = (
    RELIABILITY,
    CONSTRUCTS,
    LENGTHS,
    PLANNING,
    RECOVERY,
    REPLICATIONS,
    INFORMATION,
    ITEMS,
    PERSONS,
    DIMENSIONS,
)
