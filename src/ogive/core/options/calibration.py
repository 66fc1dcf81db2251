"""The options of `ogive.calibrate`, `ogive.compare` and `ogive.reliability`."""

from typing import Annotated, Literal, TypedDict

from ogive.core.options.bank_tables import MetricOptions
from ogive.core.options.declaring import Bounds, Option, heading
from ogive.core.options.reading import ReadOptions
from ogive.core.options.shared import PlausibleValues, SchedulerOptions, StreamOptions, UnitOptions
from ogive.core.options.values import Cuts, Names, SideSource, Specs

MOST_REPLICATIONS = 10_000

Estimator = Literal["wle", "mle", "eap"]
PersonMeasure = Literal["wle", "mle", "eap", "map"]

_Model = Annotated[
    Literal["pcm", "rsm", "2pl", "3pl", "gpcm", "grm"] | None,
    Option(
        "Rasch: pcm (default), or rsm to share thresholds. With slopes: 2pl, 3pl, gpcm or grm.",
        "NAME",
        checked_later=True,
    ),
]
_Assignment = Annotated[
    Literal["random", "adaptive", "targeted"] | None,
    Option("Why persons had different items: random, adaptive or targeted.", "WHY"),
]
_Group = Annotated[
    str | None, Option("A column whose values each get their own mean and variance.", "NAME")
]
_Regress = Annotated[
    Names | None,
    Option(
        "Columns that predict the measures: age,sex. For numbered levels, name the reference: "
        "country=1. To reduce many to principal components: 'bq*=components'.",
        "NAMES",
    ),
]
_ProxConstant = Annotated[
    float | None,
    Option(
        "For PROX. Default: 2.9; Winsteps acts as if it were 2.65.",
        "X",
        more="JMLE starts from PROX.",
    ),
]


@heading("Model and estimation")
class EstimationOptions(TypedDict, total=False):
    """The model of a calibration, and how it is estimated."""

    model: _Model
    item_models: Annotated[
        SideSource | None,
        Option(
            "Other models for some items: a table of item, model.", "FILE", more="Or {item: model}."
        ),
    ]
    guess_prior: Annotated[
        float | None,
        Option(
            "With 3pl, the guess to expect: 0.25 for four options. Default: 0.2.",
            "P",
            more="The prior is normal on the logit of a guess, by default about -1.4.",
            bounds=Bounds(least=0.01, most=0.6, must="be from 0.01 to 0.6, such as 0.25"),
        ),
    ]
    guess_prior_sd: Annotated[
        float | None,
        Option(
            "That prior's SD, in logits. Default: 0.5.",
            "X",
            bounds=Bounds(least=0.01, most=5, must="be from 0.01 to 5"),
        ),
    ]
    scales: Annotated[
        SideSource | None,
        Option("Several rating scales: a table of item, scale.", "FILE", more="Or {scale: items}."),
    ]
    dimensions: Annotated[
        SideSource | None,
        Option(
            "Several correlated dimensions: a table of item, dimension.",
            "FILE",
            more="Or {dimension: items}. The result is then a `DimensionCalibration`.",
        ),
    ]
    method: Annotated[
        Literal["mml", "cml", "jmle", "iterative-prox", "prox", "graphic"] | None,
        Option(
            "mml (default), cml, jmle, iterative-prox, prox or graphic.", "NAME", checked_later=True
        ),
    ]
    estimator: Annotated[
        PersonMeasure | None,
        Option(
            "The person measure: wle, mle, eap or map. Default: the method's own, usually wle; "
            "with slopes, eap.",
            "NAME",
        ),
    ]
    assignment: _Assignment
    group: _Group
    regress: _Regress
    bias_correction: Annotated[
        bool | None,
        Option("With jmle, shrink the measures as Winsteps' STBIAS does.", negatable=True),
    ]
    prox_constant: _ProxConstant
    history: Annotated[
        bool,
        Option(
            "Write every iteration, as history.csv and paths.csv.",
            more="They are the result's tables `history` and `paths`.",
            default=False,
        ),
    ]
    max_iterations: Annotated[
        int, Option("Stop here, unconverged. Default: {default}.", "N", default=500)
    ]
    tolerance: Annotated[
        float | None,
        Option(
            "The largest remaining change, in logits. Default: 1e-7.",
            "X",
            more="That is for a Newton step. For a pass of PROX it is 1e-4.",
        ),
    ]


@heading("Anchors")
class AnchorOptions[BankSource](TypedDict, total=False):
    """What a calibration holds fixed."""

    anchors: Annotated[
        BankSource | None,
        Option(
            "A bank.json, or a table of item, step, difficulty.",
            "FILE",
            more="Or a bank, or {item: difficulty or steps}.",
        ),
    ]
    unanchor: Annotated[
        Names | None, Option("Items of the anchors to estimate all the same.", "NAMES")
    ]
    field_test: Annotated[
        Names | None, Option("Items to calibrate, but to keep out of every score.", "NAMES")
    ]
    administration: Annotated[
        str | None, Option("This sitting's label in the bank. Default: the file's name.", "TEXT")
    ]
    person_anchors: Annotated[
        SideSource | None,
        Option("With jmle, a table of person, measure.", "FILE", more="Or {person: measure}."),
    ]
    population_mean: Annotated[
        float | None, Option("Fix the population's mean.", "X", more="With groups, the first's.")
    ]
    population_variance: Annotated[
        float | None,
        Option("Fix the population's variance.", "X", more="With groups, the first's."),
    ]


@heading("Scale")
class ScaleOptions(UnitOptions, total=False):
    """The origin and the units of a new scale."""

    origin: Annotated[
        Literal["items", "persons"] | None,
        Option("Whose mean is the origin: items (default) or persons.", "WHO"),
    ]


@heading("Diagnostics")
class CheckOptions(TypedDict, total=False):
    """What a calibration's diagnostics look at."""

    dif: Annotated[
        Names | None,
        Option(
            "Person fields to test the items across: gender, gender=male, age, or none. "
            "Default: fields that look like groups.",
            "NAMES",
            more="Up to three are chosen so.",
        ),
    ]
    cuts: Annotated[
        Cuts | None,
        Option(
            "Cut scores in the reported units, comma-separated.",
            "X",
            more="Or a list. They add a level to each person.",
        ),
    ]
    seed: Annotated[
        int,
        Option("For simulated cut-offs and plausible values. Default: {default}.", "N", default=0),
    ]


@heading("Repairs")
class RepairOptions(TypedDict, total=False):
    """Changes to the items before they are calibrated."""

    drop: Annotated[Names | None, Option("Items to leave out.", "NAMES")]
    collapse: Annotated[
        Specs | None,
        Option("Merge categories: 3=4, or q1,q2:3=4.", "SPEC", more="Or a list of these."),
    ]
    testlet: Annotated[
        Specs | None, Option("Sum items into one: q1,q2.", "NAMES", more="Or a list of these.")
    ]
    split: Annotated[
        Specs | None,
        Option("Calibrate items by group: q5:gender.", "SPEC", more="Or a list of these."),
    ]


@heading("Raters")
class RaterOptions(TypedDict, total=False):
    """For ratings. All but the facets themselves need those."""

    facets: Annotated[
        Names | None,
        Option("Columns that bear on each rating, such as rater,task.", "NAMES"),
    ]
    thresholds: Annotated[
        Names | None,
        Option("Facets whose elements each use the scale in their own way: item, rater.", "NAMES"),
    ]
    interactions: Annotated[
        Specs | None,
        Option(
            "Two facets with a term in the model for each pair: rater:item.",
            "SPEC",
            more="Or a list of these.",
        ),
    ]
    bias: Annotated[
        Specs | None,
        Option(
            "Facets or columns to test for bias: rater:item, or rater:gender.",
            "SPEC",
            more="Or a list of these. They leave the measures as they are.",
        ),
    ]
    time: Annotated[
        str | None, Option("The column that says when a rating was given, to find drift.", "NAME")
    ]


class CalibrateOptions[BankSource](
    StreamOptions,
    EstimationOptions,
    RaterOptions,
    AnchorOptions[BankSource],
    ScaleOptions,
    MetricOptions,
    CheckOptions,
    RepairOptions,
    ReadOptions,
    total=False,
):
    """The options of `ogive.calibrate`."""

    plausible_values: PlausibleValues


@heading("Model and estimation")
class ComparedModelOptions(TypedDict, total=False):
    """The options of a calibration that every method takes."""

    model: _Model
    assignment: _Assignment
    prox_constant: _ProxConstant


class CompareOptions(ComparedModelOptions, UnitOptions, ReadOptions, total=False):
    """The options of `ogive.compare`."""

    models: Annotated[
        Names | None,
        Option(
            "Compare these models instead of the methods: some of rsm, pcm, 2pl, 3pl, gpcm, grm.",
            "NAMES",
            more="One alone is compared with the Rasch model.",
        ),
    ]
    group: _Group
    cuts: Annotated[
        Cuts | None,
        Option(
            "With models: cut scores on the simplest one's scale. Default: its quartiles.",
            "X",
            more="Or a list.",
        ),
    ]
    methods: Annotated[
        Names | None,
        Option(
            "Some of graphic, prox, iterative-prox, jmle, cml, mml. Default: all that apply.",
            "NAMES",
        ),
    ]
    transpose: Annotated[
        bool, Option("Also calibrate the transposed matrix by JMLE, and restore it.", default=False)
    ]
    bin_width: Annotated[
        float,
        Option(
            "Of the tally, in logits, such as 0.1. Default: {default}.",
            "X",
            default=0.25,
            bounds=Bounds(least=0.01, most=2, must="be from 0.01 to 2 logits"),
        ),
    ]


@heading("An existing calibration")
class ExistingCalibrationOptions[BankSource](TypedDict, total=False):
    """For a reliability study of items that are calibrated already."""

    bank: Annotated[
        BankSource | None,
        Option(
            "A bank.json, or a table of item, step, difficulty.",
            "FILE",
            more="Or a bank. Its item values are kept.",
        ),
    ]
    persons: Annotated[
        SideSource | None,
        Option("Without responses: a table of measure, se.", "FILE", more="`persons.csv` is one."),
    ]
    estimator: Annotated[
        Estimator | None,
        Option("What those are: wle (default), mle (default for a PFILE) or eap.", "NAME"),
    ]
    population_mean: Annotated[float | None, Option("Without responses: replaces the bank's.", "X")]
    population_variance: Annotated[
        float | None, Option("Without responses: replaces the bank's.", "X")
    ]


@heading("Model and estimation")
class NewCalibrationOptions(TypedDict, total=False):
    """For a reliability study that calibrates the items itself."""

    model: _Model
    assignment: _Assignment
    group: _Group
    regress: _Regress


class ReliabilityOptions[BankSource](
    ExistingCalibrationOptions[BankSource],
    NewCalibrationOptions,
    SchedulerOptions,
    UnitOptions,
    MetricOptions,
    ReadOptions,
    total=False,
):
    """The options of `ogive.reliability`."""

    constructs: Annotated[
        SideSource | None,
        Option(
            "A table of item, construct. Each construct is studied alone.",
            "FILE",
            more="Or {construct: items}.",
        ),
    ]
    replications: Annotated[
        int,
        Option(
            "Of the complete test. Default: {default}.",
            "N",
            default=100,
            bounds=Bounds(least=1, most=MOST_REPLICATIONS),
        ),
    ]
    target: Annotated[
        float,
        Option(
            "The reliability to plan the length for. Default: {default}.",
            "R",
            default=0.8,
            bounds=Bounds(above=0, below=1, must="lie between 0 and 1, such as 0.8"),
        ),
    ]
    seed: Annotated[int, Option("For the simulations. Default: {default}.", "N", default=0)]
