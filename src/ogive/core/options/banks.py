"""The options of `ogive.score`, `ogive.change` and `ogive.generate`."""

from typing import Annotated, Literal

from ogive.core.options.bank_tables import BankOptions
from ogive.core.options.calibration import PersonMeasure
from ogive.core.options.declaring import Option
from ogive.core.options.reading import ReadOptions
from ogive.core.options.shared import (
    CERTAINTY,
    PlausibleValues,
    ReportGroup,
    StreamOptions,
)

_Certainty = Annotated[
    float | None,
    Option(f"For skills, the probability that a verdict needs. Default: {CERTAINTY}.", "P"),
]


class ScoreOptions(StreamOptions, BankOptions, ReadOptions, total=False):
    """The options of `ogive.score`."""

    estimator: Annotated[
        PersonMeasure | None,
        Option(
            "wle, mle, eap or map. Default: wle; with slopes, eap.",
            "NAME",
            more="It needs a bank of items on a scale.",
        ),
    ]
    plausible_values: PlausibleValues
    seed: Annotated[int | None, Option("For the plausible values. Default: 0.", "N")]
    certainty: _Certainty
    group: ReportGroup
    unknown: Annotated[
        Literal["omit", "average"] | None,
        Option("For raters or tasks that a bank of raters lacks: omit or average.", "RULE"),
    ]


class ChangeOptions(BankOptions, ReadOptions, total=False):
    """The options of `ogive.change`."""

    certainty: _Certainty
    group: ReportGroup


class GenerateOptions[Data](BankOptions, ReadOptions, total=False):
    """The options of `ogive.generate`."""

    like: Annotated[
        Data | None,
        Option(
            "Copy this file's persons and missing responses.",
            "FILE",
            more="It is anything that `ogive.read` takes, with its options.",
        ),
    ]
    seed: Annotated[
        int | None,
        Option(
            "The same seed gives the same responses.",
            "N",
            more="The summary records one that was drawn.",
        ),
    ]
    population_mean: Annotated[
        float | None, Option("Replaces the bank's.", "X", more="Without either, it is 0 logits.")
    ]
    population_variance: Annotated[
        float | None, Option("Replaces the bank's.", "X", more="Without either, it is 1.")
    ]
