"""What every `bank.json` holds. Any change to a kind's schema needs a new format version."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ogive.data.coding import Coding
from ogive.data.repairs import Repairs, Split
from ogive.data.scoring.blanks import BlankRules
from ogive.data.scoring.codes import LARGEST_CODE
from ogive.data.scoring_rules import ScoringRules

FORMAT_VERSION = 3

Code = Annotated[int, Field(ge=-2 * LARGEST_CODE, le=2 * LARGEST_CODE)]


class Entry(BaseModel):
    """A part of a bank file, which has no fields but those declared."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class BlankRulesEntry(Entry):
    """How blanks among raw answers were scored."""

    omitted: Literal["wrong", "missing", "judgment"] | None = None
    not_reached: Literal["scoring", "wrong", "missing", "judgment"] | None = None
    outside_booklet: Literal["wrong", "missing"] | None = None
    booklet_field: str | None = None
    booklets: dict[str, tuple[str, ...]] = {}


class CodingEntry(Entry):
    """How cells became scores. Format 1 has none of this."""

    missing: tuple[str, ...] = Field(default=(), description="Codes that mean no answer.")
    scales: dict[str, Annotated[dict[str, Code], Field(min_length=1)]] = Field(
        default={}, description="For each item in words or marks, their scores before any reversal."
    )
    keyed: tuple[str, ...] = Field(default=(), description="The items that a key scored.")
    answer_codes: tuple[Code, ...] = Field(
        default=(), description="Those of their raw answers that could pass for scores."
    )
    repeats: Literal["first", "last"] | None = Field(
        default=None, description="The try that counts."
    )
    versions: Literal["same"] | None = None


class SplitEntry(Entry):
    field: str
    labels: tuple[str, ...] = Field(min_length=1)


class RepairsEntry(Entry):
    """Applied to new data in this order, after reversal."""

    dropped: tuple[str, ...] = ()
    collapsed: dict[str, tuple[Code, ...]] = Field(
        default={}, description="Codes that join the one below."
    )
    testlets: dict[str, Annotated[tuple[str, ...], Field(min_length=2)]] = Field(
        default={}, description="The items summed into each."
    )
    splits: dict[str, SplitEntry] = Field(
        default={}, description="Each becomes the items name[label]."
    )
    codes: dict[str, tuple[Code, Code]] = Field(
        default={}, description="Valid codes before repair."
    )

    def as_repairs(self) -> Repairs:
        splits = {name: Split(**dict(split)) for name, split in self.splits.items()}
        fields: dict[str, Any] = dict(self) | {"splits": splits}
        return Repairs(**fields)


class BankFile(Entry):
    """The fields of a bank file of any kind."""

    format: Literal["ogive-bank"]
    format_version: Literal[1, 2, 3]
    written_by: str | None = None
    persons: float | None = Field(None, description="The size of the calibration sample.")
    blank_rules: BlankRulesEntry | None = None
    coding: CodingEntry = Field(default_factory=CodingEntry)

    def scoring_rules(self) -> ScoringRules:
        """The rules, which the file keeps among its other fields."""
        blanks = BlankRules(**dict(self.blank_rules)) if self.blank_rules else None
        return ScoringRules(coding=Coding(**dict(self.coding)), blanks=blanks)
