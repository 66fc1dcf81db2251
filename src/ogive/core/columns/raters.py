"""The tables of `calibrate` with facets, and the persons of `score` on a bank of raters."""

from ogive.core.columns.common import FIELDS, MEASURE, SE
from ogive.core.columns.declaring import Column, ResultTable

_FIT = [
    Column("infit", label="Infit"),
    Column("infit_z"),
    Column("outfit", label="Outfit"),
    Column("outfit_z"),
]
_IF_INDEPENDENT = Column("se_if_independent", "as other programs give it")
_PERSON = Column("person", label="Person")
_RATINGS = Column("ratings", label="Ratings", format=",")
_OBSERVED = Column("observed_average", label="Observed average")
_FAIR = Column(
    "fair_average", "the rating to expect with every other facet at its mean", label="Fair average"
)
_BY_CUTS = [
    Column("level", label="Level", format="d"),
    Column("rater_severity", "of their raters, less that of all", label="Raters' severity"),
    Column("unadjusted_measure", "had those been average", label="Unadjusted measure"),
    Column("unadjusted_level", label="Unadjusted level", format="d"),
]

FACETS = ResultTable(
    "facets",
    "With [facets](raters.md): each element. A higher measure is more severe",
    [
        Column("facet", label="Facet"),
        Column("element", label="Element"),
        MEASURE,
        SE,
        _IF_INDEPENDENT,
        *_FIT,
        _RATINGS,
        Column("raw_score"),
        _OBSERVED,
        _FAIR,
        Column("status"),
    ],
)

PERSONS = ResultTable(
    "persons",
    "With facets. The four from `level` need the option `cuts`",
    [
        _PERSON,
        Column("raw_score"),
        _RATINGS,
        MEASURE,
        SE,
        _IF_INDEPENDENT,
        _OBSERVED,
        _FAIR,
        *_FIT,
        Column("status"),
        Column("{estimator}"),
        Column("{estimator}_se"),
        *_BY_CUTS,
        Column("unknown_ratings", "in scoring, those under elements that the bank lacks"),
        FIELDS,
    ],
)

THRESHOLDS = ResultTable(
    "thresholds",
    "With facets: those of each rating scale",
    [
        Column("scale", label="Scale"),
        Column("step", "the code that it leads into", label="Into", format="d"),
        Column("threshold", label="Threshold"),
        SE,
    ],
)

SEPARATION = ResultTable(
    "separation",
    "With facets: the persons, and each facet",
    [
        Column("facet", label="Facet"),
        Column("elements", label="Elements", format=","),
        Column("mean"),
        Column("sd", label="SD"),
        Column("rmse"),
        Column("true_sd", label="True SD"),
        Column("separation", label="Separation"),
        Column("strata"),
        Column("reliability", "high where raters differ: it is not agreement", label="Reliability"),
        Column("chi_square", "of the test that all are alike", label="Chi-square", format=",.1f"),
        Column("df", label="df", format=",.0f"),
        Column("p", label="p", format="p"),
    ],
)

AGREEMENT = ResultTable(
    "agreement",
    "With facets: each rater",
    [
        Column("rater", label="Rater"),
        Column("opportunities", "others' ratings of the same thing", label="Pairs", format=","),
        Column("exact"),
        Column("expected"),
        Column("exact_share", label="Exact", format=".1%"),
        Column("expected_share", label="Expected", format=".1%"),
    ],
)

INTERACTIONS = ResultTable(
    "interactions",
    "With the option `interactions`",
    [Column("facets", label="Facets"), Column("elements", label="Elements"), MEASURE, SE, _RATINGS],
)

CHANGED = ResultTable(
    "changed",
    "With facets and cuts: those whose level changes when their raters are allowed for",
    [_PERSON, _OBSERVED, _FAIR, MEASURE, SE, *_BY_CUTS],
)

TABLES = (FACETS, PERSONS, THRESHOLDS, SEPARATION, AGREEMENT, INTERACTIONS, CHANGED)
