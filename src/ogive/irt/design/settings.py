"""The choices behind a calibration."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import logit

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, refuse_options, require_choice
from ogive.core.options.values import Names
from ogive.data.repairs import Repairs
from ogive.data.responses import Responses
from ogive.irt.bank import WIDEST_LOGIT, Units
from ogive.irt.design.anchors import Anchors
from ogive.irt.estimators.optimise import Stopping
from ogive.irt.models.sloped import GUESS, GUESS_PRIOR
from ogive.irt.models.table import DEFAULT_MODEL, MODELS, shared_curves
from ogive.irt.population.plausible_values import check_count
from ogive.irt.scoring.person_measures import ESTIMATORS

# The estimators import this module.
lazy from ogive.irt.estimators.methods import DEFAULT_METHOD, METHODS

# Above the floor of an estimate, which is never taken as a prior.
_VARIANCE_LIMITS = (0.002, 200)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of one calibration, which `ogive.calibrate` documents. Anchors are in logits."""

    model: str = DEFAULT_MODEL
    item_models: Mapping[str, str] | None = None
    guess_prior: float | None = None
    guess_prior_sd: float | None = None
    method: str | None = None
    estimator: str | None = None
    assignment: str | None = None
    group: str | None = None
    regress: Names | None = None
    plausible_values: int | None = None
    scales: Mapping[str, Names] | None = None
    anchors: Anchors | None = None
    person_anchors: Mapping[str, float] | Mapping[int, float] | None = None
    population_mean: float | None = None
    population_variance: float | None = None
    origin: str | None = None
    units: Units = field(default_factory=Units)
    bias_correction: bool | None = None
    prox_constant: float | None = None
    history: bool = False
    # Keep the information matrix, for the errors of contrasts between items.
    contrasts: bool = False
    # Winsteps and ConQuest take the mean of whatever steps an item has as its measure. None
    # follows them only under JMLE, which is there to match Winsteps.
    place_unused_ends: bool | None = None
    # Whether EAPs allow for the errors of a small calibration. ConQuest takes it as exact.
    allow_for_sample: bool = True
    # Whether anchors are set against a second, free calibration.
    check_drift: bool = True
    seed: int = 0
    repairs: Repairs = field(default_factory=Repairs)
    stopping: Stopping = field(default_factory=Stopping)

    def __post_init__(self) -> None:
        require_choice("model", self.model, MODELS)
        self._check_item_models()
        require_choice("method", self.method, METHODS)
        require_choice("estimator", self.estimator, ESTIMATORS)
        require_choice("assignment", self.assignment, ("random", "adaptive", "targeted"))
        require_choice("origin", self.origin, ("items", "persons"))
        check_population(self.population_mean, self.population_variance)
        if self.prox_constant is not None and not 1 <= self.prox_constant <= 100:
            raise InputError(
                f"{option('prox_constant')} must be from 1 to 100. The usual value is 2.9."
            )
        method = METHODS[self.method or DEFAULT_METHOD]
        if 0 <= self.stopping.max_iterations < method.least_iterations:
            raise InputError(
                f"{method.title[0].upper()}{method.title[1:]} needs {option('max_iterations')} of "
                f"{method.least_iterations} or more."
            )
        check_count(self.plausible_values, self.seed)
        if self.regress and self.population_variance is not None:
            raise InputError(
                f"{option('population_variance')} does not apply with {option('regress')}."
            )
        if self.stopping.max_iterations < 0 or not 0 < self.stopping.tolerance < np.inf:
            raise InputError(
                f"{option('max_iterations')} must be 0 or more, and {option('tolerance')} more "
                "than 0."
            )

    @property
    def models(self) -> list[str]:
        """The models that were asked for: that of most items, then any others."""
        return list(dict.fromkeys([self.model, *(self.item_models or {}).values()]))

    @property
    def shape_priors(self) -> dict[str, tuple[float, float]]:
        """The mean and SD of the logit of a guess."""
        mean, sd = GUESS_PRIOR
        if self.guess_prior is not None:
            mean = float(logit(self.guess_prior))
        return {GUESS.name: (mean, self.guess_prior_sd or sd)}

    def _check_item_models(self) -> None:
        for name in self.models:
            require_choice("item_models", name, MODELS)
        if not any(MODELS[name].has(GUESS.name) for name in self.models):
            refuse_options(
                "a model without guessing",
                guess_prior=self.guess_prior,
                guess_prior_sd=self.guess_prior_sd,
            )
        if shared_curves(self.models).is_rasch and not self.item_models:
            return
        if self.scales is not None or any(MODELS[name].shares_thresholds for name in self.models):
            raise InputError(
                f"Rating scales are shared only where every item follows a Rasch model, so rsm and "
                f"{option('scales')} go with neither slopes nor {option('item_models')}."
            )
        if self.origin == "items" and shared_curves(self.models).has_free_slopes:
            raise InputError(
                f"{Fix(origin='items')} needs a Rasch model. With slopes, the persons set the "
                f"origin and the unit. Leave {option('origin')} out."
            )


def default_model(data: Responses, anchors: Anchors | None = None) -> str:
    """Rasch's, unless the anchors have slopes: then the model that most of them have."""
    models = [anchor.model for anchor in anchors.items.values()] if anchors else []
    if sloped := [name for name in models if not MODELS[name].curves.is_rasch]:
        return max(dict.fromkeys(sloped), key=sloped.count)
    return "rsm" if data.by_judgment else DEFAULT_MODEL


def stopping_for(method: str | None, max_iterations: int, tolerance: float | None) -> Stopping:
    """When to stop, with the method's own tolerance unless one is given."""
    require_choice("method", method, METHODS)
    usual = METHODS[method or DEFAULT_METHOD].tolerance
    return Stopping(max_iterations, usual if tolerance is None else tolerance)


def check_population(mean: float | None, variance: float | None) -> None:
    if mean is not None and not abs(mean) <= WIDEST_LOGIT:
        raise InputError(f"{option('population_mean')} must lie within {WIDEST_LOGIT} logits of 0.")
    least, greatest = _VARIANCE_LIMITS
    if variance is not None and not least <= variance <= greatest:
        raise InputError(
            f"{option('population_variance')} must be from {least} to {greatest} squared logits."
        )
