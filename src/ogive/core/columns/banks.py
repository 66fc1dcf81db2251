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
        Column("status", "where a category was unused"),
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

TABLES = (PLAIN, FOR_MIRT, FOR_CATR)
