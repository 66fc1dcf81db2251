"""The options of comparing runs."""

from typing import Annotated, TypedDict

from ogive.core.options.declaring import Option
from ogive.core.options.values import Names


class RunsOptions(TypedDict, total=False):
    """The options of `ogive.compare_runs`."""

    names: Annotated[Names | None, Option("A name for each run. Default: its folder's.", "NAMES")]
