"""Columns that several subjects share, and the tables of `inspect` and `generate`."""

from ogive.core.columns.declaring import Column, ResultTable

ITEM = Column("item", label="Item")
MEASURE = Column("measure", label="Measure")
SE = Column("se", label="SE")
NOTE = Column("note", label="Note")
FIELDS = Column("{field}", "each person field, as `NAME (field)` where the name is taken")

FINDINGS = ResultTable(
    "findings",
    "What is wrong and what to do, problems first",
    [
        Column("level", "`problem` or `caution`"),
        Column("dimension", "where there are several"),
        Column("topic"),
        Column("title"),
        Column("evidence"),
        Column("advice"),
        Column("items"),
    ],
)

INSPECTED = ResultTable(
    "columns",
    "Each column of the input",
    [
        Column("column"),
        Column(
            "role",
            "`item`, `id`, `field`, `weights`, `frequencies`, `booklet`, `layout` or `undecided`",
        ),
        Column("reason"),
        Column("codes"),
        Column("blanks", "their count"),
        Column("label", "if it has one"),
    ],
)

RESPONSES = ResultTable(
    "responses",
    "The generated scores",
    [Column("person"), Column("{item}"), Column("item"), Column("score", "in a long file"), FIELDS],
)

TRUTH = ResultTable(
    "truth",
    "What each person was generated from",
    [
        Column("person"),
        Column("measure"),
        Column("measure_{dimension}"),
        Column("{skill}"),
        Column("group"),
    ],
)
