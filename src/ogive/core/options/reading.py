"""The options of `ogive.read`, which every verb that reads responses also takes."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from ogive.core.options.declaring import Option, heading
from ogive.core.options.values import Codes, Names, Orders, SideSource

_Encoding = Annotated[
    str | None, Option("Of any table that is not UTF-8, UTF-16 or Windows-1252.", "NAME")
]


@heading("Columns and codes")
class ColumnOptions(TypedDict, total=False):
    """What the columns hold, and what their codes mean."""

    id: Annotated[str | None, Option("The column that names the persons.", "NAME")]
    items: Annotated[
        Names | None, Option("The item columns: names, runs such as q1..q20, or globs.", "NAMES")
    ]
    exclude: Annotated[
        Names | None,
        Option(
            "Columns that are not items.", "NAMES", more="They stay available as person fields."
        ),
    ]
    missing: Annotated[
        Codes | None,
        Option(
            "Codes that mean no answer, such as 9,99.",
            "CODES",
            more='Blanks, NA and "." always do.',
        ),
    ]
    reverse: Annotated[Names | None, Option("Items whose scores run the other way.", "NAMES")]
    categories: Annotated[
        str | Sequence[int] | None,
        Option("The valid codes, such as 1..5.", "RANGE", more="Or a pair, (1, 5)."),
    ]
    order: Annotated[
        Orders | None,
        Option(
            "Ratings in words, lowest first: Disagree,Neutral,Agree.",
            "WORDS",
            more="Or a list of several such scales.",
        ),
    ]
    points: Annotated[
        Literal["steps", "full", "keep"] | None,
        Option("Marks as scores: their steps, full (1 for full marks) or keep.", "RULE"),
    ]
    repeats: Annotated[
        Literal["first", "last", "all"] | None,
        Option("Of a person's several rows: first, last or all.", "WHICH", checked_later=True),
    ]
    versions: Annotated[
        Literal["same"] | None,
        Option("same: a column holds one question in every version of the test.", "RULE"),
    ]
    weights: Annotated[str | None, Option("A column of sampling weights.", "NAME")]
    frequencies: Annotated[
        str | None, Option("A column that counts the persons behind each row.", "NAME")
    ]


@heading("Raw answers")
class KeyOptions(TypedDict, total=False):
    """How raw answers are scored. All but the key itself need a key."""

    key: Annotated[
        str | SideSource | None,
        Option(
            "A table of item, key; or q1=B,q2=A|C. It may have points and forms.",
            "FILE",
            more="Its other columns can be points, form, question, marking, omitted and "
            "decimal_mark. Or a mapping, {item: key}.",
        ),
    ]
    booklet: Annotated[
        str | None,
        Option("The column that says which booklet a person had.", "NAME", more="It needs a key."),
    ]
    scoring: Annotated[
        Literal["judgment"] | None,
        Option("judgment: wrong 0, omitted 1, right 2.", "NAME", more="It needs a key."),
    ]
    omitted: Annotated[
        Literal["wrong", "missing"] | None,
        Option("A skipped item: wrong (default) or missing.", "RULE", more="It needs a key."),
    ]
    not_reached: Annotated[
        Literal["scoring", "wrong", "missing"] | None,
        Option(
            "An item after the last answer: scoring (default: wrong for persons, missing for "
            "items), wrong or missing.",
            "RULE",
            more="It needs a key.",
            checked_later=True,
        ),
    ]
    outside_booklet: Annotated[
        Literal["wrong", "missing"] | None,
        Option(
            "An item of another booklet: missing (default) or wrong.",
            "RULE",
            more="It needs a key.",
        ),
    ]


@heading("File format")
class FileOptions(TypedDict, total=False):
    """How a file of responses is laid out."""

    rows: Annotated[
        str | None, Option("Only these rows below the header, such as 1..516.", "RANGE")
    ]
    header: Annotated[
        bool | None, Option("Whether the first row names the columns.", negatable=True)
    ]
    separator: Annotated[str | None, Option("If it is not a comma, semicolon, tab or bar.", "CHAR")]
    encoding: _Encoding
    sheet: Annotated[
        str | int | None,
        Option("A workbook's sheet, by name or number.", "NAME", more="The first is 1."),
    ]
    fixed: Annotated[str | None, Option("Fixed columns, such as id=1-4,responses=6-25.", "LAYOUT")]
    string: Annotated[
        str | None, Option("A column with all the responses, a character each.", "NAME")
    ]
    long: Annotated[
        str | Sequence[str] | None,
        Option("A row for each response: the person, item and score columns.", "A,B,C"),
    ]


class ReadOptions(ColumnOptions, KeyOptions, FileOptions, total=False):
    """The options of `ogive.read`."""


@heading("File format")
class EncodingOptions(TypedDict, total=False):
    """For a verb that reads tables, but no responses."""

    encoding: _Encoding


class RunOptions(TypedDict, total=False):
    """The options of `ogive.run`."""

    encoding: Annotated[
        str | None,
        Option(
            "If it is not UTF-8, UTF-16 or Windows-1252.",
            "NAME",
            more="It holds for the files that it names too.",
        ),
    ]


@heading("Raters")
class PlanOptions(TypedDict, total=False):
    """For a table of who marks what."""

    facets: Annotated[
        Names | None,
        Option(
            "Check the marking plan in these columns, such as rater,task. It needs no scores.",
            "NAMES",
        ),
    ]


class InspectOptions(PlanOptions, ReadOptions, total=False):
    """The options of `ogive.inspect`."""
