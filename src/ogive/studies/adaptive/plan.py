"""The schema of a study file. A list in [bank] or [test] is a factor, as are the populations."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ogive.core.options.adaptive import design_settings
from ogive.core.options.schemas import with_fields
from ogive.data.q_matrix import MOST_SKILLS
from ogive.data.responses import MOST_ITEMS

MOST_RUNS = 100_000

type Levels[Level] = Annotated[
    list[Level],
    BeforeValidator(lambda given: list(given) if isinstance(given, list | tuple) else [given]),
    Field(min_length=1),
]
_Share = Annotated[float, Field(gt=0, lt=1)]
_Chance = Annotated[float, Field(ge=0, lt=1)]


class _Model(BaseModel):
    """A table of the file. An entry that it does not know is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class Quality(_Model):
    """The ranges from which guess and slip are drawn."""

    guess: tuple[_Chance, _Chance]
    slip: tuple[_Chance, _Chance]

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        if (
            self.guess[0] > self.guess[1]
            or self.slip[0] > self.slip[1]
            or self.guess[1] + self.slip[1] > 1
        ):
            raise ValueError("each range must rise, and guess plus slip must not pass 1")
        return self


class Population(_Model):
    """How common each skill is, and how strongly the skills go together."""

    mastery: Levels[_Share] = [0.5]
    correlation: float | None = Field(default=None, ge=0, lt=1)
    slope: float | None = Field(default=None, ge=0, le=20)

    @model_validator(mode="after")
    def _one_strength(self) -> Self:
        if self.correlation is not None and self.slope is not None:
            raise ValueError("give a correlation or a slope, not both")
        return self


class Banks(_Model):
    """The banks of a study: files, or the factors by which they are generated."""

    file: Levels[str] | None = None
    items: Levels[Annotated[int, Field(ge=1, le=MOST_ITEMS)]] = [350]
    skills: Levels[Annotated[int, Field(ge=1, le=MOST_SKILLS)]] | None = None
    structure: Levels[Literal["simple", "complex"]] = ["simple"]
    density: Levels[_Share] = [0.5]
    quality: Levels[str] = ["high"]
    model: Levels[Literal["2pl", "3pl", "gpcm", "grm"]] | None = None
    slope: Levels[Annotated[float, Field(ge=0.1, le=5)]] = [1.2]

    @property
    def factors(self) -> tuple[str, ...]:
        """The entries that apply to this source of banks."""
        if self.file:
            return ("file",)
        if self.skills:
            return ("items", "skills", "structure", "density", "quality")
        return ("items", "model", "slope") if self.model else ()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if not self.factors or (self.file and len(self.model_fields_set) > 1):
            raise ValueError(
                "give skills or a model, for banks to be generated, or a file and nothing else"
            )
        if idle := self.model_fields_set - set(self.factors):
            raise ValueError(f"{min(idle)} does not go with {'skills' if self.skills else 'model'}")
        if "density" in self.model_fields_set and "complex" not in self.structure:
            raise ValueError('density applies only to structure = "complex"')
        return self


def _test_factors() -> dict[str, Any]:
    """A factor for each setting of a design. The prior and the rule come last."""
    settings = design_settings()
    prior, rule = settings.pop("prior"), settings.pop("rule")
    levels: Any = Levels  # its argument is known only when this runs
    factors: dict[str, Any] = {
        name: (levels[declared.plain_type] | None, None) for name, declared in settings.items()
    }
    one_rule = Annotated[str, Field(pattern=f"^({'|'.join(rule.choices)})$")]
    factors["prior"] = (levels[Literal[*prior.choices, "estimated"]], [prior.option.default])
    factors["rule"] = (levels[one_rule], [rule.option.default])
    return factors


@with_fields(_test_factors())
class Tests(_Model):
    """As the options of `simulate`. The last factor that varies is the one that charts compare."""

    if TYPE_CHECKING:  # a type checker cannot see the fields that are added

        def __getattr__(self, factor: str) -> Any: ...


class Sample(_Model):
    """The separate sample from which `diagnose` estimates the population."""

    persons: int = Field(default=1000, ge=20, le=1_000_000)
    items: int = Field(default=40, ge=1, le=1000)


_QUALITIES = {
    "high": {"guess": (0.05, 0.2), "slip": (0.1, 0.3)},
    "low": {"guess": (0.1, 0.3), "slip": (0.15, 0.4)},
}


class StudyPlan(_Model):
    """A whole study file."""

    title: str | None = None
    seed: int = Field(1, ge=0, lt=2**63)
    replications: int = Field(10, ge=1)
    examinees: int = Field(default=1000, ge=1)
    bank: Banks
    qualities: dict[str, Quality] = {}
    populations: dict[str, Population] = {}
    test: Tests = Field(default_factory=Tests)
    sample: Sample = Field(default_factory=Sample)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.bank.skills and (
            self.populations or self.qualities or "estimated" in self.test.prior
        ):
            raise ValueError(
                "populations, qualities and an estimated prior apply only to generated banks of "
                "skills"
            )
        if unused := set(self.qualities) - set(self.bank.quality):
            raise ValueError(
                f"[qualities.{min(unused)}] has no effect unless bank.quality names it"
            )
        if "sample" in self.model_fields_set and "estimated" not in self.test.prior:
            raise ValueError('[sample] has no effect without prior = "estimated"')
        if self.test.certainty and True not in (self.test.stop_decided or ()):
            raise ValueError("certainty has no effect on a study without stop_decided")
        if "estimated" in self.test.prior and min(self.sample.items, *self.bank.items) < 2 * max(
            self.bank.skills or [0]
        ):
            raise ValueError(
                "an estimated prior needs a sample with at least two items for each skill"
            )
        self.qualities = {
            name: Quality.model_validate(ranges) for name, ranges in _QUALITIES.items()
        } | self.qualities
        self.populations = self.populations or {"independent": Population()}
        if unknown := set(self.bank.quality) - set(self.qualities):
            raise ValueError(
                f"the quality {min(unknown)!r} needs a table [qualities.{min(unknown)}]"
            )
        for (name, population), skills in product(self.populations.items(), self.bank.skills or ()):
            if len(population.mastery) not in (1, skills):
                raise ValueError(
                    f"population {name} needs one mastery rate, or one for each of {skills} skills"
                )
        levels = self.bank_levels | self.test_levels
        if repeated := [name for name, listed in levels.items() if len(set(listed)) < len(listed)]:
            raise ValueError(f"{repeated[0]} lists a level twice")
        if (runs := self.replications * prod(map(len, levels.values()))) > MOST_RUNS:
            raise ValueError(
                f"{runs:,} conditions times replications are over the limit of {MOST_RUNS:,}"
            )
        return self

    @property
    def bank_levels(self) -> dict[str, list[Any]]:
        levels = {name: getattr(self.bank, name) for name in self.bank.factors}
        return levels | {"population": list(self.populations)} if self.bank.skills else levels

    @property
    def test_levels(self) -> dict[str, list[Any]]:
        return self.test.model_dump(exclude_none=True)


def combinations(levels: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(levels, chosen, strict=True)) for chosen in product(*levels.values()))
