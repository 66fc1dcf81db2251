"""The options of `ogive.adaptive_test`, `ogive.simulate` and `ogive.study`.

One that is added to `StoppingOptions` or `ExposureOptions` is a setting of the server's tests and
a factor of study files too, unless it is a table. To act on it, the engine needs a field of
that name in `Design`.
"""

from collections.abc import Mapping
from typing import Annotated, Literal, TypedDict

from ogive.core.options.bank_tables import BankOptions
from ogive.core.options.declaring import Bounds, Declaration, Option, declarations, heading
from ogive.core.options.reading import EncodingOptions, ReadOptions
from ogive.core.options.shared import CERTAINTY, CERTAINTY_BOUNDS, SchedulerOptions
from ogive.core.options.values import FilePath, Names, Persons, SideSource

LONGEST_TEST = 5000
USUAL_LENGTH, USUAL_MAX_LENGTH = 10, 50
CUT_CERTAINTY = 0.95
USUAL_EXAMINEES, USUALLY_TOGETHER = 1000, 1000
LENGTHS = ("length", "min_length", "max_length")

Rule = Literal["mi", "shannon", "kl", "pwkl", "mpwkl", "gdi", "fisher", "look-ahead", "random"]

_RULES = "mi (default), shannon, kl, pwkl, mpwkl, gdi, fisher, look-ahead or random."
_LENGTH_BOUNDS = Bounds(least=1, most=LONGEST_TEST, whole=True)


@heading("Selection")
class SelectionOptions(TypedDict, total=False):
    """How a test chooses the next item."""

    rule: Annotated[Rule, Option(_RULES, "NAME", default="mi")]
    prior: Annotated[
        Literal["population", "uniform"],
        Option(
            "population (default) or uniform.",
            "NAME",
            more="A sitting can have its own.",
            default="population",
        ),
    ]


@heading("Selection")
class SimulatedSelectionOptions(TypedDict, total=False):
    """Selection in a simulation, which can compare rules and give each person a prior."""

    rule: Annotated[
        Names | None,
        Option(
            f"{_RULES} Several, comma-separated, are compared.",
            "NAMES",
            more="They get the same examinees and responses.",
        ),
    ]
    prior: Annotated[
        str | SideSource | None,
        Option(
            "population (default), uniform, or a table of each person's own, like persons.csv.",
            "NAME|FILE",
        ),
    ]


@heading("Stopping")
class StoppingOptions(TypedDict, total=False):
    """When a test ends."""

    length: Annotated[
        int | None,
        Option(
            f"A fixed length. Default: {USUAL_LENGTH}.",
            "N",
            more="With a stopping rule there is none.",
            bounds=_LENGTH_BOUNDS,
        ),
    ]
    stop_probability: Annotated[
        float | None,
        Option(
            "Stop once a profile is this probable.",
            "P",
            bounds=Bounds(above=0, below=1, must="lie between 0 and 1, such as 0.9"),
        ),
    ]
    stop_decided: Annotated[
        bool | None, Option("Stop once every skill, or the side of the cut, is decided.")
    ]
    stop_se: Annotated[
        float | None,
        Option(
            "Stop at this standard error.",
            "X",
            more="It is in the bank's units.",
            bounds=Bounds(above=0, must="be a number above 0"),
        ),
    ]
    min_length: Annotated[
        int | None, Option("With a stopping rule. Default: 1.", "N", bounds=_LENGTH_BOUNDS)
    ]
    max_length: Annotated[
        int | None,
        Option(f"With a stopping rule. Default: {USUAL_MAX_LENGTH}.", "N", bounds=_LENGTH_BOUNDS),
    ]
    cut: Annotated[
        float | None,
        Option("A cut score in the bank's units.", "X", bounds=Bounds(must="be a number")),
    ]
    certainty: Annotated[
        float | None,
        Option(
            f"What a decision needs. Default: {CERTAINTY} for a skill, {CUT_CERTAINTY} at a cut.",
            "P",
            bounds=CERTAINTY_BOUNDS,
        ),
    ]


@heading("Exposure and content")
class ExposureOptions(TypedDict, total=False):
    """How a test spreads its items over the examinees and over the content."""

    max_exposure: Annotated[
        float | None,
        Option(
            "The largest share of examinees who may get any one item.",
            "P",
            bounds=Bounds(above=0, most=1, must="be a share above 0 and up to 1, such as 0.2"),
        ),
    ]
    randomesque: Annotated[
        int | None,
        Option(
            "Choose at random among the best N.", "N", bounds=Bounds(least=1, most=100, whole=True)
        ),
    ]
    progressive: Annotated[
        bool | None, Option("Start at random, and follow the rule more and more.")
    ]
    blueprint: Annotated[
        SideSource | None,
        Option(
            "A table of property, value, min, max.",
            "FILE",
            more="Or {property: {value: (min, max)}}.",
        ),
    ]
    content: Annotated[
        SideSource | None,
        Option("A table of item and its properties, such as area, key, words, enemies.", "FILE"),
    ]
    cover_skills: Annotated[
        bool | None,
        Option(
            "Ask about every skill where the length allows, as live tests do.",
            more="It is on by default in `ogive.adaptive_test`, and off in `ogive.simulate`, as "
            "in the literature.",
        ),
    ]
    field_test_slots: Annotated[
        int | None,
        Option(
            "Add this many unscored field-test items to each test, at random.",
            "N",
            more="They are not counted in its length.",
            bounds=Bounds(least=1, most=100, whole=True),
        ),
    ]


class DesignOptions(SelectionOptions, StoppingOptions, ExposureOptions, total=False):
    """The design of an adaptive test."""


class SkipOptions(TypedDict, total=False):
    """What a live test makes of a skipped item."""

    skips: Annotated[
        Literal["wrong", "missing"] | None,
        Option(
            "A skipped item is wrong or missing.",
            "RULE",
            more="By default a right/wrong or keyed item is wrong, and any other, which may be a "
            "rating, is missing.",
        ),
    ]


class NewItemOptions(TypedDict, total=False):
    """Items that a live test tries out, though its bank does not have them."""

    new_items: Annotated[
        Names | Mapping[str, tuple[int, int]] | None,
        Option(
            "Items without values yet, for the `field_test_slots`.",
            "NAMES",
            more="They are scored 0 or 1, unless they are given as {item: (lowest, highest)}.",
        ),
    ]


class AdaptiveTestOptions(
    DesignOptions, SkipOptions, NewItemOptions, BankOptions, EncodingOptions, total=False
):
    """The options of `ogive.adaptive_test`."""


@heading("Examinees")
class ExamineeOptions[Data](TypedDict, total=False):
    """Who sits a simulated test."""

    examinees: Annotated[
        Persons | None,
        Option(
            f"How many to draw (default {USUAL_EXAMINEES:,}), or a table of measures or profiles.",
            "N|FILE",
            more="Or a list of them.",
        ),
    ]
    responses: Annotated[
        Data | None,
        Option(
            "Use these real responses instead.",
            "FILE",
            more="They are anything that `ogive.read` takes, with its options.",
        ),
    ]
    seen: Annotated[
        SideSource | None, Option("A table of person, item: not to be offered again.", "FILE")
    ]
    together: Annotated[
        int | None,
        Option(
            f"Under `max_exposure`, how many sit at the same time. Default: {USUALLY_TOGETHER:,}.",
            "N",
            bounds=Bounds(least=1),
        ),
    ]
    seed: Annotated[
        int | None,
        Option(
            "The same seed gives the same result.",
            "N",
            more="The summary records one that was drawn.",
        ),
    ]


class SimulateOptions[Data](
    SimulatedSelectionOptions,
    StoppingOptions,
    ExposureOptions,
    ExamineeOptions[Data],
    BankOptions,
    ReadOptions,
    total=False,
):
    """The options of `ogive.simulate`."""


class StudySizeOptions(TypedDict, total=False):
    """The entries of a study file that a run can replace."""

    replications: Annotated[
        int | None,
        Option(
            "Replaces the file's.",
            "N",
            more="It is the number of banks and samples for each condition.",
        ),
    ]
    examinees: Annotated[
        int | None, Option("Replaces the file's.", "N", more="It is the size of a sample.")
    ]
    seed: Annotated[int | None, Option("Replaces the file's.", "N")]


@heading("Large data")
class CheckpointOptions(SchedulerOptions, total=False):
    """For a study that takes long."""

    checkpoint: Annotated[FilePath | None, Option("Records finished work, to resume from.", "FILE")]


class StudyOptions(StudySizeOptions, CheckpointOptions, EncodingOptions, total=False):
    """The options of `ogive.study`."""


def design_settings() -> dict[str, Declaration]:
    """The options of a design that are not tables, in the order in which schemas list them."""
    declared = declarations(DesignOptions)
    names = dict.fromkeys([*declarations(SelectionOptions), *LENGTHS, *declared])
    return {name: declared[name] for name in names if declared[name].plain_type}
