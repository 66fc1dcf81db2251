"""What a browser calls the verbs, their options and the options' choices."""

from typing import NamedTuple


class Task(NamedTuple):
    """A verb as the pages offer it. `first` names the options that are not folded away."""

    title: str
    purpose: str
    first: tuple[str, ...]


TASKS = frozendict(
    calibrate=Task(
        "Calibrate",
        "Put the items and persons on one scale, and check the items, keys, raters and fairness.",
        ("model", "dif", "facets", "dimensions"),
    ),
    diagnose=Task(
        "Diagnose skills",
        "Say which skills each learner has mastered, given the skills that each item needs.",
        ("q", "model", "group"),
    ),
    reliability=Task(
        "Reliability",
        "Find how reliable the test is, and how long it must be to reach a target.",
        ("target", "constructs"),
    ),
    score=Task(
        "Score",
        "Measure these persons on items that were calibrated before.",
        ("bank", "estimator"),
    ),
    simulate=Task(
        "Simulate",
        "Try an adaptive test on simulated examinees, before anyone sits it.",
        ("file", "length", "stop_se", "examinees"),
    ),
)
# Any other option is called by its name.
_LABELS = frozendict(
    id="Column of persons",
    items="Item columns",
    exclude="Not items",
    missing="Missing codes",
    reverse="Reversed items",
    categories="Valid codes",
    order="Order of ratings",
    repeats="Repeated persons",
    omitted="Skipped items",
    header="Header row",
    fixed="Fixed columns",
    string="Column of all responses",
    long="Long layout",
    q="Q-matrix",
    compare="Models to compare",
    dif="Groups to check for fairness",
    facets="Raters and other facets",
    drop="Leave out",
    collapse="Merge categories",
    testlet="Join as a testlet",
    split="Split by group",
    regress="Predictors",
    cuts="Cut scores",
    cut="Cut score",
    target="Target reliability",
    stop_se="Stop at a standard error",
    stop_probability="Stop at a probability",
    stop_decided="Stop once decided",
    min_length="Least length",
    max_length="Greatest length",
    max_exposure="Greatest exposure",
    max_iterations="Most iterations",
    guess_prior_sd="Guess prior SD",
    prox_constant="PROX constant",
    xlsx="Also make an Excel workbook",
    stream="Read in chunks",
)
_CHOICES = frozendict(
    {
        "pcm": "Rasch, with partial credit",
        "rsm": "Rasch, with one rating scale",
        "2pl": "Two-parameter (2PL)",
        "3pl": "Three-parameter (3PL)",
        "gpcm": "Generalised partial credit",
        "grm": "Graded response",
        "gdina": "G-DINA",
        "acdm": "A-CDM",
        "rrum": "R-RUM",
        "bayes": "Bayesian",
        "ml": "Maximum likelihood",
        "iterative-prox": "Iterative PROX",
    }
    | {
        name: name.upper()
        for name in "dina dino llm nida mml cml jmle prox wle mle eap map".split()  # noqa: SIM905
    }
)


def label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " ").capitalize())


def choice_label(choice: str) -> str:
    return _CHOICES.get(choice, choice)


def value_words(name: str, value: object) -> str:
    """An option's value as a page shows it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return "; ".join(map(str, value))
    is_choice = name in ("model", "method", "estimator", "bank_model")
    return choice_label(str(value)) if is_choice else str(value)
