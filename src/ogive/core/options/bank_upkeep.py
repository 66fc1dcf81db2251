"""The options of the verbs that merge and edit banks."""

from typing import Annotated, Literal

from ogive.core.options.bank_tables import LoadBankOptions
from ogive.core.options.declaring import Option, heading
from ogive.core.options.values import Names, SideSource


@heading("Merging")
class MergeOptions(LoadBankOptions, total=False):
    """The options of `ogive.merge_banks`."""

    prefer: Annotated[
        Literal["first", "last"] | None,
        Option("Which bank is right where they clash: first or last.", "WHICH"),
    ]
    same_scale: Annotated[
        bool, Option("Your word that a table from elsewhere is on the scale of the others.")
    ]


@heading("Changes")
class EditOptions(LoadBankOptions, total=False):
    """The options of `ogive.edit_bank`."""

    activate: Annotated[Names | None, Option("Items to score, and to put on new tests.", "NAMES")]
    retire: Annotated[Names | None, Option("Items to score, but to put on no new test.", "NAMES")]
    field_test: Annotated[Names | None, Option("Items to keep out of every score.", "NAMES")]
    content: Annotated[
        SideSource | None,
        Option("A table of item, any properties, and perhaps status.", "FILE"),
    ]
