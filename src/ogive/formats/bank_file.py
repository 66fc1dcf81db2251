"""`bank.json`. These models are its schema: any change to them needs a new format version."""

import json
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ogive.data.blanks import BlankRules
from ogive.data.build import MOST_ITEMS
from ogive.data.codes import LARGEST_CODE, MOST_CATEGORIES
from ogive.data.repairs import Repairs, Split
from ogive.data.table import repeats
from ogive.errors import InputError, listing
from ogive.formats.files import read_bytes
from ogive.rasch.bank import Bank, BankItem, Population, Units
from ogive.version import __version__

FORMAT_VERSION = 1
_LARGEST_BANK = 200 * 2**20

_Code = Annotated[int, Field(ge=-2 * LARGEST_CODE, le=2 * LARGEST_CODE)]
_Logit = Annotated[float, Field(ge=-500, le=500)]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class ItemEntry(_Model):
    name: str = Field(min_length=1)
    categories: tuple[_Code, ...] = Field(min_length=2, description="The codes in use, rising.")
    steps: tuple[_Logit, ...] = Field(
        description="The logits where each category is as likely as the one before it."
    )
    codes: tuple[_Code, _Code] = Field(description="The lowest and highest valid code.")
    se: float | None = Field(None, ge=0, description="The standard error of the item's measure.")
    scale: str | None = Field(None, description="The rating scale that the item shares.")
    extrapolated: bool = Field(False, description="Extreme when calibrated; not used for measures.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        lowest, highest = self.categories[0], self.categories[-1]
        if len(self.steps) != len(self.categories) - 1:
            raise ValueError(f"item {self.name} needs one step fewer than it has categories")
        if any(a >= b for a, b in pairwise(self.categories)) or highest - lowest >= MOST_CATEGORIES:
            raise ValueError(
                f"the categories of {self.name} must rise, and span under {MOST_CATEGORIES}"
            )
        if self.codes[0] > lowest or self.codes[1] < highest:
            raise ValueError(f"the codes of {self.name} must include its categories")
        return self


class PopulationEntry(_Model):
    mean: _Logit
    variance: float = Field(ge=1e-4, le=1e4)
    group: str | None = None


class UnitsEntry(_Model):
    """Reported measure = mean + unit * logit."""

    mean: float = 0
    unit: float = 1


class BlankRulesEntry(_Model):
    """How blanks among raw answers were scored."""

    omitted: Literal["wrong", "missing"] | None = None
    not_reached: Literal["scoring", "wrong", "missing"] | None = None
    outside_booklet: Literal["wrong", "missing"] | None = None
    booklet_field: str | None = None
    booklets: dict[str, tuple[str, ...]] = {}


class SplitEntry(_Model):
    field: str
    labels: tuple[str, ...] = Field(min_length=1)


class RepairsEntry(_Model):
    """Applied to new data in this order, after reversal."""

    dropped: tuple[str, ...] = ()
    collapsed: dict[str, tuple[_Code, ...]] = Field(
        default={}, description="Codes that join the one below."
    )
    testlets: dict[str, Annotated[tuple[str, ...], Field(min_length=2)]] = Field(
        default={}, description="The items summed into each."
    )
    splits: dict[str, SplitEntry] = Field(
        default={}, description="Each becomes the items name[label]."
    )
    codes: dict[str, tuple[_Code, _Code]] = Field(
        default={}, description="Valid codes before repair."
    )


class BankFile(_Model):
    """An Ogive bank of Rasch items. All values are in logits."""

    format: Literal["ogive-bank"]
    format_version: Literal[1]
    kind: Literal["rasch"]
    written_by: str | None = None
    method: str | None = None
    persons: float | None = Field(None, description="The size of the calibration sample.")
    units: UnitsEntry = Field(default_factory=UnitsEntry)
    population: PopulationEntry | None = None
    group_field: str | None = None
    groups: tuple[PopulationEntry, ...] = ()
    blank_rules: BlankRulesEntry | None = None
    reversed: dict[str, _Code] = Field(
        default={}, description="A score is this number minus the code."
    )
    repairs: RepairsEntry = Field(default_factory=RepairsEntry)
    items: tuple[ItemEntry, ...] = Field(min_length=1, max_length=MOST_ITEMS)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if twice := repeats(item.name for item in self.items):
            raise ValueError(f"more than one item is named {listing(twice)}")
        if all(item.extrapolated for item in self.items):
            raise ValueError("every item is extrapolated")
        if not self.units.unit:
            raise ValueError("the unit must not be 0")
        return self


def bank_schema() -> dict[str, Any]:
    return BankFile.model_json_schema()


def dump_bank(bank: Bank) -> str:
    stamp = {"format": "ogive-bank", "format_version": FORMAT_VERSION, "kind": "rasch"}
    model = BankFile.model_validate(stamp | {"written_by": f"ogive {__version__}"} | asdict(bank))
    return model.model_dump_json(indent=1, exclude_defaults=True) + "\n"


def read_bank_file(path: Path) -> Bank:
    content = read_bytes(path, _LARGEST_BANK)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: this is not a bank, because it is not valid JSON ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != "ogive-bank":
        raise InputError(
            f"{path}: this is not an Ogive bank. `ogive calibrate` writes one as bank.json."
        )
    version = document.get("format_version")
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the bank has format version {version}, from a newer Ogive. This one "
            f"({__version__}) reads up to version {FORMAT_VERSION}. Upgrade Ogive to use it."
        )
    try:
        model = BankFile.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top level"
        raise InputError(f"{path}: the bank is damaged at {place}: {first['msg']}.") from None
    splits = {name: Split(**dict(split)) for name, split in model.repairs.splits.items()}
    return Bank(
        tuple(BankItem(**dict(item)) for item in model.items),
        Population(**dict(model.population)) if model.population else None,
        model.group_field,
        tuple(Population(**dict(group)) for group in model.groups),
        Units(**dict(model.units)),
        BlankRules(**dict(model.blank_rules)) if model.blank_rules else None,
        model.reversed,
        replace(Repairs(**dict(model.repairs)), splits=splits),
        model.method,
        model.persons,
    )
