"""What the API takes and gives. The pages use the same models."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

LONGEST_TEST = 500
_ONE_LINE = r"^[^\x00-\x1f\x7f]*$"
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=_ONE_LINE)
]
Length = Annotated[int, Field(ge=1, le=LONGEST_TEST)]
Cell = Annotated[str, StringConstraints(max_length=20_000)] | float | None
Rows = Annotated[
    list[Annotated[dict[Name, Cell], Field(max_length=60)]], Field(min_length=1, max_length=50_000)
]


class _Input(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Settings(_Input):
    """All but the first three are options of `ogive.adaptive_test`."""

    show_results: bool = Field(default=False, description="Learners see their result at the end.")
    order: Literal["fixed", "random"] | None = Field(
        default=None, description="Without a bank only."
    )
    skips: Literal["wrong", "missing"] | None = Field(
        default=None,
        description=(
            "A skipped rating is always missing. Any other item is wrong by default, unless it "
            "is marked elsewhere and has more than two scores."
        ),
    )
    rule: Name | None = None
    prior: Name | None = None
    length: Length | None = None
    min_length: Length | None = None
    max_length: Length | None = None
    stop_probability: float | None = None
    stop_decided: bool | None = None
    stop_se: float | None = None
    cut: float | None = None
    certainty: float | None = None
    max_exposure: float | None = None
    randomesque: int | None = None
    progressive: bool | None = None
    cover_skills: bool | None = None

    def design_options(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"show_results", "order", "skips"})


class NewTest(_Input):
    title: Name
    bank: dict[str, Any] | Rows | None = Field(
        default=None, description="The content of a bank.json, or the rows of a bank table."
    )
    items: Rows | None = Field(
        default=None,
        description=(
            "Rows of item, text, options (parted by |) and key. Without them, you show and mark "
            "the items."
        ),
    )
    blueprint: Rows | None = None
    settings: Settings = Settings()


class NewSitting(_Input):
    name: Name
    request_id: Name | None = Field(
        default=None, description="Sent again with the same name, it gives the same sitting."
    )


class Joining(_Input):
    code: Annotated[str, StringConstraints(max_length=100)]
    name: Name
    request_id: Annotated[Name, Field(min_length=20)] | None = Field(
        default=None,
        description="Random and private. Sent again with the same name, it gives the same sitting.",
    )


class Answer(_Input):
    """Exactly one of response, score and skip."""

    position: Length = Field(description="That of the item which is being answered.")
    response: (
        Annotated[
            str,
            StringConstraints(
                strip_whitespace=True, min_length=1, max_length=500, pattern=_ONE_LINE
            ),
        ]
        | None
    ) = Field(default=None, description="An option's letter, or a short answer.")
    score: int | None = Field(
        default=None, description="Marked elsewhere. It needs the teacher's secret."
    )
    skip: bool = False

    @model_validator(mode="after")
    def _just_one(self) -> Self:
        if (self.response is not None) + (self.score is not None) + self.skip != 1:
            raise ValueError("give one of response, score and skip")
        return self


class TestSummary(BaseModel):
    id: str
    title: str
    status: Literal["draft", "open", "closed"]
    code: str
    link: str = Field(description="The path at which learners join.")
    created: str


class TestDetails(TestSummary):
    settings: Settings
    accuracy: dict[str, Any] = Field(description="Simulated; empty without a bank.")


class Item(BaseModel):
    position: int
    type: Literal["choice", "short", "rating", "external"]
    text: str
    options: dict[str, str] = Field(description="By letter.")
    name: str | None = Field(description="Given only for the teacher's secret.")


class SittingView(BaseModel):
    id: str
    name: str
    status: Literal["under way", "finished", "closed"]
    answered: int
    item: Item | None
    result: dict[str, Any] | None = Field(
        description="A learner has it at the end, if the test allows."
    )


class StartedSitting(SittingView):
    token: str = Field(description="The learner's. It opens this sitting alone.")


class Problem(BaseModel):
    detail: str
