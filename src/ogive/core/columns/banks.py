"""The tables of the commands on banks themselves."""

from ogive.core.columns.declaring import Column, ResultTable

_CONTEXT = [
    Column("reversed_from"),
    Column("repair"),
    Column("population_mean"),
    Column("population_variance", "where they apply, [as in banks](banks.md#tables-of-items)"),
]

PLAIN = ResultTable(
    "items",
    "Each step of each item",
    [
        Column("item"),
        Column("step", "the code that it leads into"),
        Column("difficulty"),
        Column("slope"),
        Column("guess"),
        Column("model"),
        Column("scaling_constant", "these four where items have slopes"),
        Column("status", "the item's, or that a category was unused"),
        Column("property_{name}"),
        *_CONTEXT,
    ],
)

FOR_MIRT = ResultTable(
    "mirt",
    "Each item, as mirt names its parameters",
    [
        Column("item"),
        Column("itemtype"),
        Column("a1", "the slope"),
        Column("d"),
        Column("d{n}", "intercepts"),
        Column("g"),
        Column("u"),
        Column("ak{n}", "the scores of partial credit"),
        Column("lowest_code"),
        *_CONTEXT,
    ],
)

FOR_CATR = ResultTable(
    "catr",
    "Each item, in catR's order of columns",
    [
        Column("item"),
        Column("a"),
        Column("b"),
        Column("c"),
        Column("d", "these four for right/wrong items"),
        Column("alphaj"),
        Column("betaj{n}", "graded"),
        Column("deltaj{n}", "partial credit"),
    ],
)

CONTENTS = ResultTable(
    "contents",
    "Each item, from `bank show`, `merge` and `edit`",
    [
        Column("item"),
        Column("status"),
        Column("measure"),
        Column("se"),
        Column("slope"),
        Column("guess", "these two where items have slopes"),
        Column("uses"),
        Column("responses", "in all its uses"),
        Column("drift", "the latest that is known"),
        Column("drift_se"),
        Column("drifted"),
        Column("property_{name}"),
    ],
)

USES = ResultTable(
    "uses",
    "Each item in each administration, likewise",
    [
        Column("item"),
        Column("administration"),
        Column("role", "new, anchor, released or field test"),
        Column("responses"),
        Column("mean_score"),
        Column("drift", "how much harder it was than the bank had said"),
        Column("drift_se"),
        Column("slope_ratio", "its slope there over the bank's"),
        Column("slope_ratio_se"),
        Column("drifted"),
    ],
)

TABLES = (PLAIN, FOR_MIRT, FOR_CATR, CONTENTS, USES)
