"""The tables on the design of a marking."""

from ogive.core.columns.declaring import Column, ResultTable

_FACET = Column("facet", label="Facet")
_RELATIVE_SE = Column("relative_se", "its error, as a multiple of that of one marking")
_LINK = [
    _FACET,
    Column("elements", "those on the smaller side", label="Elements"),
    Column("through", "the one or two persons who link them", label="Linked by"),
    Column("persons", "the others on that side", label="Persons", format=","),
]

LOADS = ResultTable(
    "loads",
    "With facets, each rater and task of a marking plan",
    [
        _FACET,
        Column("element"),
        Column("markings"),
        Column("persons"),
        Column("shared_persons", "those who also meet another element of the facet"),
        _RELATIVE_SE,
    ],
)
SUBSETS = ResultTable(
    "subsets",
    "The members of each subset, if the plan is disconnected",
    [Column("subset", "1 is the largest"), _FACET, Column("element")],
)
ADDITIONS = ResultTable(
    "additions",
    "The fewest ratings that would join the subsets",
    [Column("{column}", "those of the plan, with the person and the facets filled in")],
)
PLANNED_WEAK_LINKS = ResultTable(
    "weak_links", "Each part of a plan that hangs on one or two persons", [*_LINK, _RELATIVE_SE]
)
WEAK_LINKS = ResultTable(
    "weak_links",
    "With facets, each part of the design that hangs on one or two persons",
    [*_LINK, Column("se", "of the difference between the sides", label="Error of the link")],
)
DEPENDENCE = ResultTable(
    "dependence",
    "With facets, each effect that a person's ratings may share",
    [
        Column("effect", label="Effect"),
        Column("variance", label="Variance"),
        Column("se", "its error, were the ratings independent", label="SE"),
        Column(
            "status",
            "`allowed for`, `within chance`, or what the design cannot tell it from",
            label="Status",
        ),
    ],
)

OF_PLANS = (LOADS, SUBSETS, ADDITIONS, PLANNED_WEAK_LINKS)
OF_CALIBRATIONS = (DEPENDENCE, WEAK_LINKS)
