"""A bank: calibrated items, with all that is needed to measure new persons on them."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from ogive.core.advice import option
from ogive.core.errors import InputError, counted, listing
from ogive.data.scoring_rules import ScoringRules
from ogive.irt.models.categories import Categories
from ogive.irt.models.item_model import ItemModel
from ogive.irt.models.table import DEFAULT_MODEL, categories_under, shape_value, shared_curves
from ogive.irt.population.normal import Populations
from ogive.irt.reporting_scale import ReportingScale
from ogive.numerics.arrays import Flags, Floats, Ints

# Far beyond any real test, and near enough to catch measures that are not in logits.
WIDEST_LOGIT = 40
# A variance that the data would put at 0 rests here instead.
LEAST_VARIANCE = 0.001
# Of the prior, where no spread of the persons is known.
STAND_IN_VARIANCE = 1.0
_ROUNDING = 1e-5

type Status = Literal["field test", "active", "retired"]
type Role = Literal["new", "anchor", "released", "field test"]


@dataclass(frozen=True, kw_only=True)
class Use:
    """An item's part in one administration.

    raw_score: the sum of its responses.
    drift: how much harder it was than the bank had said, in logits.
    slope_ratio: its slope there over the bank's. drifted: either is both large and beyond chance.
    """

    administration: str
    role: Role
    responses: int
    raw_score: int
    drift: float | None = None
    drift_se: float | None = None
    slope_ratio: float | None = None
    slope_ratio_se: float | None = None
    drifted: bool = False


@dataclass(frozen=True)
class BankItem:
    """One item, in logits.

    categories: the codes that have a probability, rising.
    steps: for each category but the first, where it is as likely as the one before. Those of a
        graded item are where it and all the higher ones together have a chance of one half.
    codes: the lowest and highest valid code, which may lie beyond the categories.
    extrapolated: everyone gave the same answer, so the item takes no part in measuring.
    offset: its measure less the mean of its steps, if an end of its scale was unused.
    model: a name in `MODELS`. shapes: those of its curves; with slopes, the slope and the guess.
    status: an item in its field test counts in no score. A retired one is put on no new test.
    properties: its content, for blueprints: {"topic": "algebra"}.
    slope_error: the standard error of its slope, as a share of it, so the same on any scale.
    uses: the administrations that it was calibrated on, oldest first. They change no score.
    """

    name: str
    categories: tuple[int, ...]
    steps: tuple[float, ...]
    codes: tuple[int, int]
    se: float | None = None
    scale: str | None = None
    extrapolated: bool = False
    offset: float = 0.0
    model: str = DEFAULT_MODEL
    shapes: tuple[float, ...] = ()
    status: Status = "active"
    properties: Mapping[str, str] = field(default_factory=dict, hash=False)
    slope_error: float | None = None
    uses: tuple[Use, ...] = field(default=(), compare=False)

    def has_values_of(self, other: BankItem) -> bool:
        """Whether the two have the same curves, but for the rounding of a table."""
        values, others = ((*item.steps, *item.shapes) for item in (self, other))
        is_alike = (self.categories, self.model) == (other.categories, other.model)
        return is_alike and np.allclose(values, others, rtol=0, atol=_ROUNDING)

    @property
    def measure(self) -> float:
        return sum(self.steps) / len(self.steps) + self.offset

    @property
    def counts_in_scores(self) -> bool:
        return not self.extrapolated and self.status != "field test"

    @property
    def slope(self) -> float:
        return shape_value(self.model, self.shapes, "slope", 1.0)

    @property
    def guess(self) -> float:
        return shape_value(self.model, self.shapes, "guess", 0.0)


def is_at_floor(variances: Floats | float) -> Flags:
    return np.asarray(variances) < 1.001 * LEAST_VARIANCE


@dataclass(frozen=True)
class Population:
    """A normal distribution of measures, in logits.

    prior_variance: what measuring takes instead, if the sample was small or the variance may be 0.
    """

    mean: float = 0.0
    variance: float = STAND_IN_VARIANCE
    group: str | None = None
    prior_variance: float | None = None

    @property
    def prior(self) -> Population:
        """For measuring a person. Older banks lack `prior_variance`, but show a floor."""
        usual = STAND_IN_VARIANCE if is_at_floor(self.variance) else self.variance
        return Population(self.mean, self.prior_variance or usual, self.group)


@dataclass(frozen=True)
class ScaleError:
    """How far the scale of a small calibration may be from the true one.

    origin: the error of a measure at `centre`, in logits.
    spread: the share by which sampling has stretched the steps' distances from there.
    unit: the relative error of such a distance, once that is taken out.
    steps: the share that the errors of single steps add to a person's error variance.
    """

    centre: float = 0.0
    origin: float = 0.0
    spread: float = 0.0
    unit: float = 0.0
    steps: float = 0.0

    def narrowed(self, model: ItemModel) -> ItemModel:
        """The items without the spread that sampling added."""
        factor = 1 / (1 + self.spread)
        return model.moved(self.centre * (1 - factor), factor)

    def added_to(self, means: Floats, sds: Floats) -> Floats:
        """The whole errors of posteriors that take the items as exact."""
        of_scale = self.origin**2 + (self.unit * (means - self.centre)) ** 2
        return np.sqrt((1 + self.steps) * sds**2 + of_scale)


BLANK_LEVEL = ""


@dataclass(frozen=True)
class Term:
    """One predictor of a latent regression.

    x is a field's number, or 1 for this level. A prior moves by coefficient * (x - centre).
    Where the field is blank, x is `fill`; without one, the regression does not know such a person.
    """

    field: str
    level: str | None = None
    centre: float = 0.0
    coefficient: float = 0.0
    fill: float | None = None

    @property
    def marks_blank(self) -> bool:
        return self.level == BLANK_LEVEL

    @property
    def name(self) -> str:
        if self.marks_blank:
            return f"{self.field} (blank)"
        return self.field if self.level is None else f"{self.field}={self.level}"


@dataclass(frozen=True)
class Regression:
    """A latent regression: how person fields move the mean of a prior.

    residuals: each population, for a person at the centre of every term.
    """

    terms: tuple[Term, ...]
    residuals: tuple[Population, ...]


@dataclass(frozen=True)
class Units:
    """The units in which measures are reported.

    Reported measure = mean + unit * logit.
    """

    mean: float = 0.0
    unit: float = 1.0

    def __post_init__(self) -> None:
        if not (np.isfinite([self.mean, self.unit]).all() and self.unit):
            raise InputError(
                f"{option('scale_mean')} must be a number, and {option('scale_unit')} one that "
                "is not 0."
            )

    def measure[Logits: (float, Floats)](self, logits: Logits) -> Logits:
        return self.mean + self.unit * logits

    def error(self, logits: Floats) -> Floats:
        return abs(self.unit) * logits

    def logit[Measure: (float, Floats)](self, measure: Measure) -> Measure:
        return (measure - self.mean) / self.unit

    def replaced(self, mean: float | None, unit: float | None) -> Units:
        return Units(self.mean if mean is None else mean, self.unit if unit is None else unit)


@dataclass(frozen=True)
class Lineage:
    """Where a bank's values come from.

    scale: a name that all the banks on one scale share.
    parent: the `fingerprint` of the bank that this one was linked to.
    linking_error: of all the links since the scale was set, in logits.
    """

    scale: str
    parent: str | None = None
    linking_error: float = 0.0


@dataclass(frozen=True, repr=False)
class Bank:
    """Items calibrated on a scale. `ogive.save_bank` and `ogive.load_bank` store it exactly.

    rules: what turns the cells of a file into scores on these items.
    """

    items: tuple[BankItem, ...]
    population: Population | None = None
    group_field: str | None = None
    groups: tuple[Population, ...] = ()
    units: Units = Units()
    rules: ScoringRules = field(default_factory=ScoringRules)
    method: str | None = None
    persons: float | None = None
    regression: Regression | None = None
    scale_error: ScaleError | None = None
    lineage: Lineage | None = None
    reporting: ReportingScale | None = None

    def __repr__(self) -> str:
        noun = "Rasch item" if self.is_rasch else "item"
        return f"Bank({counted(len(self.items), noun)}: {listing(self.names)})"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.items)

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the items' values."""
        values = [
            (item.name, item.categories, *map(float, (*item.steps, *item.shapes)))
            for item in self.items
        ]
        return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:12]

    @property
    def known_lineage(self) -> Lineage:
        """A bank that was linked to no other has set a scale of its own."""
        return self.lineage or Lineage(self.fingerprint)

    def linked_lineage(self, error: float) -> Lineage:
        """That of a bank which was put on this one's scale, with this linking error."""
        lineage = self.known_lineage
        return Lineage(lineage.scale, self.fingerprint, math.hypot(lineage.linking_error, error))

    @property
    def known_population(self) -> Population:
        """The standard normal stands in if the bank has none."""
        return self.population or Population()

    @cached_property
    def for_everyone(self) -> Flags:
        """The items for a new test: active, measuring, and not one group's version of an item."""
        by_group = [
            n for item, split in self.rules.repairs.splits.items() for n in split.names(item)
        ]
        in_use: Flags = np.array([item.status == "active" for item in self.items])
        return self.model.categories.active & in_use & ~np.isin(self.names, by_group)

    @cached_property
    def column_codes(self) -> dict[str, tuple[int, int]]:
        """The columns that the bank can score, with the ends of their codes once reversed."""
        return {item.name: item.codes for item in self.items} | dict(self.rules.repairs.codes)

    def answered_codes(self, column: str) -> tuple[int, int]:
        """The lowest and highest code of a column as it is answered, before any reversal."""
        lowest, highest = self.column_codes[column]
        pivot = self.rules.reversed.get(column)
        return (lowest, highest) if pivot is None else (pivot - highest, pivot - lowest)

    @cached_property
    def item_models(self) -> tuple[str, ...]:
        """Each item's name in `MODELS`."""
        return tuple(item.model for item in self.items)

    @cached_property
    def is_rasch(self) -> bool:
        return shared_curves(self.item_models).is_rasch

    @cached_property
    def model(self) -> ItemModel:
        """The items as arrays, with their curves."""
        width = 1 + max(item.categories[-1] - item.categories[0] for item in self.items)
        used = np.zeros((width, len(self.items)), bool)
        used[0] = True
        steps = np.zeros((width - 1, len(self.items)))
        for i, item in enumerate(self.items):
            below = 0
            for code, step in zip(item.categories[1:], item.steps, strict=True):
                score = code - item.categories[0]
                used[score, i], steps[below:score, i], below = True, step, score
        lowest = np.array([item.categories[0] for item in self.items])
        active = np.array([item.counts_in_scores for item in self.items])
        offsets = np.array([item.offset for item in self.items])
        # A Rasch item among sloped ones has slope 1, and no guess.
        plain = () if self.is_rasch else (1.0, 0.0)
        shapes = np.array([item.shapes or plain for item in self.items]).T
        categories = categories_under(self.item_models, Categories(lowest, used, active))
        curves = shared_curves(self.item_models)
        return curves(categories, steps, offsets, shapes[: len(curves.shape_parameters)])

    @cached_property
    def posterior_model(self) -> ItemModel:
        """The items as EAPs and adaptive tests take them."""
        return self.scale_error.narrowed(self.model) if self.scale_error else self.model

    def may_be_rating(self, item: int) -> bool:
        """Whether it is neither keyed nor scored 0 or 1, so its lowest score may be an opinion."""
        name = self.names[item]
        is_right_or_wrong = name in self.rules.coding.keyed or self.column_codes[name] == (0, 1)
        return name in self.rules.reversed or not is_right_or_wrong

    def as_answered(self, items: Ints, scores: Ints) -> Ints:
        """Scores from 0 in the codes of real data, which scoring reverses and collapses again."""
        codes = self.model.categories.lowest[:, None] + np.arange(len(self.model.categories.used))
        for item_codes, name in zip(codes, self.names, strict=True):
            if name in self.rules.repairs.collapsed:
                item_codes[:] = self.rules.repairs.uncollapse(name, item_codes)
            if name in self.rules.reversed:
                item_codes[:] = self.rules.reversed[name] - item_codes
        return np.asarray(codes.astype(np.int16)[items, scores])


def as_populations(populations: Sequence[Population]) -> Populations:
    return Populations(
        np.array([p.mean for p in populations]),
        np.sqrt([p.variance for p in populations]),
        np.sqrt([p.prior.variance for p in populations]),
    )
