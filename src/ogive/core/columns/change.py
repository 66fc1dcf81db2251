"""The tables of `change`."""

from ogive.core.columns.common import FIELDS
from ogive.core.columns.declaring import Column, ResultTable
from ogive.core.columns.skills import SKILL

MEASURES = ResultTable(
    "persons",
    "On a scale",
    [
        Column("person"),
        Column("change"),
        Column("se"),
        Column("reliable"),
        Column("z", "of the test of no change"),
        Column("before"),
        Column("before_se"),
        Column("after"),
        Column("after_se"),
        FIELDS,
    ],
)

EFFECT_SIZES = ResultTable(
    "effect_sizes",
    "On a scale, the group's change",
    [
        Column("statistic", label="Statistic"),
        Column("estimate", label="Estimate"),
        Column("se", label="SE"),
        Column("low", label="From"),
        Column("high", "its 95% interval", label="To"),
    ],
)

VERDICTS = ResultTable(
    "persons",
    "On a bank of skills",
    [
        Column("person"),
        Column("p_gained_{skill}"),
        Column("p_kept_{skill}"),
        Column("p_lost_{skill}"),
        Column("p_lacking_{skill}"),
        Column("verdict_{skill}"),
        FIELDS,
    ],
)

SKILLS = ResultTable(
    "skills",
    "Shares of the learners",
    [
        SKILL,
        Column("persons", label="Learners", format=","),
        Column("before"),
        Column("after"),
        Column("gained", label="Gained", format=".0%"),
        Column("gained_se", label="SE", format=".1%"),
        Column("kept", label="Kept", format=".0%"),
        Column("kept_se", label="SE", format=".1%"),
        Column("lost", label="Lost", format=".0%"),
        Column("lost_se", label="SE", format=".1%"),
        Column("lacking", label="Lacking", format=".0%"),
        Column("lacking_se", label="SE", format=".1%"),
    ],
)

UNMATCHED = ResultTable(
    "unmatched",
    "Those who were left out",
    [Column("person", label="Learner"), Column("reason", label="Why")],
)

TABLES = (MEASURES, EFFECT_SIZES, VERDICTS, SKILLS, UNMATCHED)
