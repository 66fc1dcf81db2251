"""The options of `ogive.assemble`."""

from typing import Annotated, TypedDict

from ogive.core.options.adaptive import LONGEST_TEST, ExposureOptions
from ogive.core.options.bank_tables import BankOptions
from ogive.core.options.declaring import Bounds, Option, declarations, heading
from ogive.core.options.reading import EncodingOptions
from ogive.core.options.values import Cuts, Names, SideSource

MOST_FORMS = 20
SCORE_TOLERANCE, INFORMATION_TOLERANCE = 0.5, 0.05


@heading("Forms")
class FormOptions(TypedDict, total=False):
    """What is to be assembled."""

    length: Annotated[
        int | None,
        Option(
            "The items on each form, with any anchors. It must be given.",
            "N",
            bounds=Bounds(least=1, most=LONGEST_TEST, whole=True),
        ),
    ]
    forms: Annotated[
        int,
        Option(
            "How many parallel forms. Default: {default}.",
            "N",
            default=1,
            bounds=Bounds(least=1, most=MOST_FORMS, whole=True),
        ),
    ]
    target: Annotated[
        Cuts | None,
        Option(
            "Where precision counts: measures in the bank's units, names of levels, or population. "
            "Default: the reporting scale's cuts, or else the population.",
            "X,Y",
        ),
    ]
    anchors: Annotated[
        Names | None, Option("Items that go on every form, at the same positions.", "NAMES")
    ]


@heading("Content")
class ContentOptions(TypedDict, total=False):
    """What every form must contain, in the tables that adaptive tests take."""

    blueprint: Annotated[SideSource | None, declarations(ExposureOptions)["blueprint"].option]
    content: Annotated[SideSource | None, declarations(ExposureOptions)["content"].option]


@heading("Parallel forms")
class ParallelOptions(TypedDict, total=False):
    """How alike several forms are."""

    overlap: Annotated[
        int | None,
        Option(
            "The most items that two forms share, besides the anchors. Default: 0.",
            "N",
            bounds=Bounds(least=0, most=LONGEST_TEST, whole=True),
        ),
    ]
    score_tolerance: Annotated[
        float | None,
        Option(
            f"How far the forms' expected raw scores may differ. Default: {SCORE_TOLERANCE}.",
            "POINTS",
            bounds=Bounds(above=0, must="be a number of points above 0"),
        ),
    ]
    information_tolerance: Annotated[
        float | None,
        Option(
            "The share by which one form's information may fall short of another's. "
            f"Default: {INFORMATION_TOLERANCE}.",
            "P",
            bounds=Bounds(above=0, most=1, must="be a share above 0 and up to 1, such as 0.1"),
        ),
    ]


class AssembleOptions(
    FormOptions, ContentOptions, ParallelOptions, BankOptions, EncodingOptions, total=False
):
    """The options of `ogive.assemble`."""
