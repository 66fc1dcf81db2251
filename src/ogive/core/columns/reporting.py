"""The tables of reporting scales, impact and score reports."""

from ogive.core.columns.declaring import Column, ResultTable

SCALED = [
    Column("scale_score"),
    Column("scale_sem", "its conditional standard error"),
    Column("scale_low"),
    Column("scale_high", "the ends of its 95% band"),
]

LEVELS = ResultTable(
    "levels",
    "Each level, from `bank scale`",
    [
        Column("level"),
        Column("lowest"),
        Column("highest", "its scale scores"),
        Column("measure", "the least that reaches it, once rounded"),
    ],
)

FORM_TABLE = ResultTable(
    "score_table",
    "Each raw score on each form, from `bank table`",
    [
        Column("form"),
        Column("raw_score"),
        Column("measure"),
        Column("se"),
        *SCALED,
        Column("level"),
    ],
)

IMPACT = ResultTable(
    "impact",
    "Each level, in each group of each sitting",
    [
        Column("sitting", "the file, or its value of the option `year`"),
        Column("field"),
        Column("group", "both are `all` for everyone"),
        Column("level"),
        Column("persons", "in the group"),
        Column("count", "of them at this level"),
        Column("share", "weighted"),
        Column("se"),
        Column("at_or_above", "the share at this level or a higher one"),
        Column("at_or_above_se"),
        Column("at_or_above_low"),
        Column("at_or_above_high", "its 95% interval"),
        Column("mean", "the group's mean scale score"),
        Column("mean_se"),
    ],
)

PAGES = ResultTable("pages", "Each file in `pages.zip`", [Column("person"), Column("file")])

SUBSCORE_TESTS = ResultTable(
    "subscore_tests",
    "Haberman's test of each subscore on each form",
    [
        Column("form", "numbered in order of appearance"),
        Column("subscore"),
        Column("persons"),
        Column("items"),
        Column("prmse_subscore", "how well it predicts its own true score"),
        Column("prmse_total", "how well the total does"),
        Column("se", "of their difference"),
        Column("reported"),
    ],
)

SUBSCORES = ResultTable(
    "subscores",
    "Each subscore that is on a page",
    [Column("person"), Column("subscore"), Column("items"), *SCALED],
)

OF_BANKS = (LEVELS, FORM_TABLE)
OF_REPORTS = (PAGES, SUBSCORE_TESTS, SUBSCORES)
