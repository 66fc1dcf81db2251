"""The options that say what another program's table of items does not show."""

from typing import Annotated, Literal, TypedDict

from ogive.core.options.declaring import Bounds, Option, heading
from ogive.core.options.reading import EncodingOptions
from ogive.core.options.shared import UnitOptions

SCALING_CONSTANT_BOUNDS = Bounds(least=1, most=2, must="be from 1 to 2, such as 1 or 1.7")


@heading("A table of items with slopes")
class MetricOptions(TypedDict, total=False):
    """How to read a table with slopes, as a bank or as anchors. Each is asked for if needed."""

    scaling_constant: Annotated[
        float | None,
        Option(
            "D, by which its slopes are multiplied: 1 or 1.7.", "D", bounds=SCALING_CONSTANT_BOUNDS
        ),
    ]
    bank_model: Annotated[
        Literal["grm", "gpcm"] | None,
        Option("Of its items with more than two categories: grm or gpcm.", "NAME"),
    ]
    lowest_code: Annotated[
        int | None,
        Option(
            "The code of its items' lowest category in the responses, such as 0 or 1.",
            "N",
            bounds=Bounds(least=-100, most=100, whole=True),
        ),
    ]


class BankOptions(UnitOptions, MetricOptions, total=False):
    """The options of every verb that takes a bank."""


class LoadBankOptions(BankOptions, EncodingOptions, total=False):
    """The options of `ogive.load_bank` and `ogive.export_bank`."""
