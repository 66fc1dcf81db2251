"""The options of reporting scales, tables of forms, impact and score reports."""

from typing import Annotated, Literal

from ogive.core.options.bank_tables import BankOptions, LoadBankOptions
from ogive.core.options.declaring import Bounds, Option, heading
from ogive.core.options.reading import EncodingOptions, ReadOptions
from ogive.core.options.values import Cuts, Names, SideSource

_SCORE = Bounds(least=-1e9, most=1e9, must="be a number within a billion of 0")
_STEP = Bounds(least=1e-6, most=1e9, must="be above 0")


@heading("The reporting scale")
class ScaleOptions(LoadBankOptions, total=False):
    """The options of `ogive.scale_bank`."""

    mean: Annotated[
        float | None, Option("The mean scale score of the bank's population.", "X", bounds=_SCORE)
    ]
    sd: Annotated[float | None, Option("The SD of its true scale scores.", "X", bounds=_STEP)]
    fixed_points: Annotated[
        Names | None,
        Option("Or two measures in the bank's units, with their scores: 0.4=70,2=90.", "PAIRS"),
    ]
    zero_to_100: Annotated[
        bool | None, Option("Or 0 for the lowest raw score on the bank, and 100 for the highest.")
    ]
    rounding: Annotated[
        float | None, Option("Scores are multiples of this. Default: 1.", "X", bounds=_STEP)
    ]
    lowest: Annotated[float | None, Option("No score is below this.", "X", bounds=_SCORE)]
    highest: Annotated[float | None, Option("No score is above this.", "X", bounds=_SCORE)]
    levels: Annotated[
        Names | None,
        Option("From the bottom, with their first scores: Fail,Pass=500,Merit=600.", "NAMES"),
    ]
    cuts: Annotated[
        Cuts | None,
        Option("Or where the `levels` begin as measures, in the bank's units.", "X,Y"),
    ]
    basis: Annotated[
        Literal["raw-score", "pattern"] | None,
        Option("With slopes, what a score rests on: raw-score (default) or pattern.", "NAME"),
    ]


class FormTableOptions(LoadBankOptions, total=False):
    """The options of `ogive.form_tables`."""

    forms: Annotated[
        SideSource | None, Option("A table of form, item.", "FILE", more="Or {form: items}.")
    ]
    items: Annotated[Names | None, Option("Or the items of one form. Default: all.", "NAMES")]


class ImpactOptions(EncodingOptions, total=False):
    """The options of `ogive.impact`."""

    by: Annotated[Names | None, Option("The columns of subgroups, each taken alone.", "NAMES")]
    year: Annotated[str | None, Option("A column that tells sittings apart.", "NAME")]
    weights: Annotated[str | None, Option("A column of sampling weights.", "NAME")]


class ScoreReportOptions(BankOptions, ReadOptions, total=False):
    """The options of `ogive.score_reports`."""

    title: Annotated[str, Option("Heads each page.", "TEXT", default="Score report")]
    show: Annotated[Names | None, Option("Columns to print on a page, such as a name.", "NAMES")]
    subscores: Annotated[
        str | SideSource | None,
        Option("A property of the bank's items, or a table of item, subscore.", "NAME|FILE"),
    ]
