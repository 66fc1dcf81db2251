"""The options of `ogive.summarise`."""

from typing import Annotated, TypedDict

from ogive.core.options.declaring import Bounds, Option, heading
from ogive.core.options.values import Cuts, Names

USUAL_PERCENTILES = "5,25,50,75,95"


@heading("Sampling design")
class DesignOptions(TypedDict, total=False):
    """How the persons were sampled. TIMSS's, PIRLS's and PISA's files need none of these."""

    weights: Annotated[
        str | None,
        Option("The column of sampling weights, or none. Default: TOTWGT or W_FSTUWT.", "NAME"),
    ]
    replicates: Annotated[
        Names | None,
        Option(
            "jackknife, jackknife-both, jackknife-2011, jk1, brr, fay or none; then any columns: "
            "'brr,rw*' or jackknife,zone,half. Default: what the headings show.",
            "SCHEME",
        ),
    ]
    fay: Annotated[
        float | None,
        Option(
            "The share of its weight that a dropped school keeps in Fay's method. Default: 0.5.",
            "K",
            bounds=Bounds(least=0, most=0.99),
        ),
    ]
    cluster: Annotated[
        str | None, Option("Without replicates: the column of the sampled schools.", "NAME")
    ]


class SummariseOptions(DesignOptions, total=False):
    """The options of `ogive.summarise`."""

    values: Annotated[
        Names | None,
        Option(
            "Scales, columns, or a pattern for one scale's plausible values: MATH,age,'draw*'. "
            "Default: every scale that has plausible values.",
            "NAMES",
        ),
    ]
    by: Annotated[
        Names | None,
        Option("Columns of groups. The last one's are compared: country,sex.", "NAMES"),
    ]
    cuts: Annotated[
        Cuts | None,
        Option("Where the levels begin: 400,475,550,625.", "X", more="Or a list."),
    ]
    percentiles: Annotated[
        Cuts | None, Option(f"Default: {USUAL_PERCENTILES}.", "X", more="Or a list.")
    ]
    regress: Annotated[
        Names | None,
        Option(
            "Columns for a linear regression in each group: age,sex. For numbered levels, name "
            "the reference: books=1.",
            "NAMES",
        ),
    ]
