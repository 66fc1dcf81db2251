"""The tables of `simulate` and `study`."""

from ogive.core.columns.common import ITEM, MEASURE
from ogive.core.columns.declaring import Column, ResultTable
from ogive.core.columns.skills import SKILL, VERDICTS

RULE = Column("rule", label="Rule")
MEAN_LENGTH = Column("mean_length", label="Mean length", format=".1f")

_RECOVERY = [
    Column("pattern_recovery", label="Profiles right", format=".1%"),
    Column("pattern_recovery_se", label="SE", format=".1%"),
    Column("attribute_recovery", label="Skills right", format=".1%"),
    Column("attribute_recovery_se"),
    Column("rmse", label="RMSE", format=".3f"),
    Column("rmse_se", label="SE", format=".3f"),
    Column("bias", label="Bias", format=".3f"),
    Column("bias_se"),
]

_INTERVALS = [
    Column("pattern_recovery_low"),
    Column("pattern_recovery_high"),
    Column("rmse_low"),
    Column("rmse_high"),
]

_OUTCOMES = [
    *_RECOVERY,
    Column("reported_se"),
    Column("reliability", label="Reliability"),
    Column("coverage"),
    Column("coverage_se"),
    Column("cut_accuracy", label="Right side of the cut", format=".1%"),
    Column("cut_accuracy_se"),
    Column("false_pass"),
    Column("false_pass_se"),
    Column("false_fail"),
    Column("false_fail_se"),
    Column("undecided"),
    Column("undecided_se"),
    Column("agreement", label="Agreement with all responses"),
    MEAN_LENGTH,
    Column("mean_length_se"),
    Column("max_exposure", label="Highest exposure", format=".1%"),
    Column("items_used"),
    Column("overlap", label="Overlap", format=".1%"),
    Column("blueprint_breaches"),
    Column("exposure_conflicts"),
]

RULES = ResultTable(
    "rules",
    "Each rule of selection",
    [
        RULE,
        *_OUTCOMES,
        Column("difference", "from the first rule", label="Against the first", format="+.3f"),
        Column("difference_se", label="SE", format=".3f"),
    ],
)

EXAMINEES = ResultTable(
    "examinees",
    "Each test",
    [
        Column("rule"),
        Column("person"),
        Column("true_profile"),
        Column("likeliest_profile"),
        Column("recovered"),
        *VERDICTS,
        Column("true_measure"),
        Column("measure"),
        Column("se"),
        Column("p_above"),
        Column("decision"),
        Column("length"),
        Column("stop_reason"),
        Column("items"),
        Column("scores"),
        Column(
            "sitting_seed", "repeats a test of random selection, or with field-test slots, live"
        ),
    ],
)

EXPOSURE = ResultTable(
    "exposure",
    "Each item",
    [
        RULE,
        ITEM,
        Column("skills", label="Skills"),
        MEASURE,
        Column("slope", "where items have slopes", label="Slope"),
        Column("discrimination"),
        Column("count"),
        Column("exposure", label="Exposure", format=".1%"),
        Column("over_cap", label="Times over the cap", format=","),
    ],
)

SKILLS = ResultTable(
    "skills",
    "Each skill, by the likeliest profile and then by verdict",
    [
        RULE,
        SKILL,
        Column("prevalence", label="Have it", format=".0%"),
        Column("recovery", label="Right", format=".1%"),
        Column("recovery_se", label="SE", format=".1%"),
        Column("false_mastery", label="False mastery", format=".1%"),
        Column("false_mastery_se"),
        Column("false_non_mastery", label="False non-mastery", format=".1%"),
        Column("false_non_mastery_se"),
        Column("undecided", label="Undecided", format=".1%"),
        Column("not_tested", label="Not tested", format=".1%"),
        Column("told_mastered_wrongly"),
        Column("told_mastered_wrongly_se"),
        Column("told_not_yet_wrongly"),
        Column("told_not_yet_wrongly_se"),
    ],
)

CONDITIONAL = ResultTable(
    "conditional",
    "Along the scale",
    [
        RULE,
        Column("measure", label="True measure"),
        Column("examinees", label="Examinees", format=","),
        Column("bias", label="Bias"),
        Column("bias_se"),
        Column("rmse", label="RMSE"),
        Column("rmse_se"),
        Column("sem", "the SD of the errors", label="SEM"),
        Column("reported_se", label="Reported SE"),
        MEAN_LENGTH,
    ],
)

BY_LENGTH = ResultTable(
    "by_length",
    "Accuracy after each number of items",
    [Column("rule"), Column("length"), Column("examinees"), *_RECOVERY, *_INTERVALS],
)

LENGTHS = ResultTable(
    "lengths",
    "How the tests ended",
    [
        RULE,
        Column("length"),
        Column("stop_reason", label="Why it stopped"),
        Column("examinees"),
        Column("share", label="Tests", format=".1%"),
    ],
)

BLUEPRINT = ResultTable(
    "blueprint",
    "The range that each constraint took",
    [
        RULE,
        Column("constraint", label="Constraint"),
        Column("min", label="Min", format="g"),
        Column("max", label="Max", format="g"),
        Column("lowest", label="Lowest", format="g"),
        Column("mean", label="Mean", format=".1f"),
        Column("highest", label="Highest", format="g"),
        Column("breaches", label="Tests outside", format=","),
    ],
)

RESPONSES = ResultTable(
    "responses",
    "With field-test slots: each answer, in the order given",
    [
        Column("rule"),
        Column("person"),
        Column("position"),
        Column("item"),
        Column("score", "blank for a new item, which has no values to answer by"),
        Column("scored", "false in a field-test slot"),
    ],
)

_OF_CONDITION = [
    Column("condition"),
    Column("{factor}", "each that varies"),
    *_OUTCOMES,
    Column("skill_{n}", "each skill's recovery", label="{n}", format=".3f"),
]

RESULTS = ResultTable(
    "results", "Each condition in each replication", [*_OF_CONDITION, Column("replication")]
)

CONDITIONS = ResultTable("conditions", "Their means", [*_OF_CONDITION, *_INTERVALS])

_COUNTED = [Column("count_of", label="Count of"), Column("of", label="In")]

BY_SKILL = ResultTable(
    "by_skill",
    "The items that need, and the examinees who have, each skill",
    [*_COUNTED, Column("skill_{n}", label="{n}", format=".0f")],
)

BY_NUMBER = ResultTable(
    "by_number",
    "The same by the number of skills",
    [*_COUNTED, Column("with_{n}", label="{n}", format=".0f")],
)

SIMULATION_TABLES = (
    RULES,
    EXAMINEES,
    EXPOSURE,
    SKILLS,
    CONDITIONAL,
    BY_LENGTH,
    LENGTHS,
    BLUEPRINT,
    RESPONSES,
)
STUDY_TABLES = (RESULTS, CONDITIONS, BY_SKILL, BY_NUMBER)
