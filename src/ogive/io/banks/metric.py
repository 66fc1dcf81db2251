"""What a table with slopes may leave open, and asking for it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import product
from typing import Any, Self

from ogive.core.advice import Fix, is_offered
from ogive.core.errors import InputError, listing, refuse_options
from ogive.data.table import Table


@dataclass(frozen=True, kw_only=True)
class Metric:
    """What the user said about a table with slopes: the values of `MetricOptions`."""

    scaling_constant: float | None = None
    bank_model: str | None = None
    lowest_code: int | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        return cls(**{field.name: options.get(field.name) for field in fields(cls)})

    def refuse(self, what: str) -> None:
        """Refuse whatever was said, since it does not apply to this."""
        refuse_options(what, **asdict(self))


UNSTATED = Metric()


@dataclass(frozen=True, kw_only=True)
class Question:
    """Something that a table does not show.

    Attributes:
        doubt: A sentence on what is open.
        option: The option that settles it.
        answers: Its usual values, each with when it is right.
        column: The column that settles it too, as a message names it.
    """

    doubt: str
    option: str
    answers: Mapping[Any, str]
    column: str

    def __str__(self) -> str:
        if not is_offered(self.option):
            cases = "; ".join(f"{value} {when}" for value, when in self.answers.items())
            return f"{self.doubt} Add a column {self.column}: {cases}."
        choices = (f"  {Fix({self.option: value})}  {when}" for value, when in self.answers.items())
        return "\n".join([f"{self.doubt} Pass", *choices])


def about_scaling() -> Question:
    return Question(
        doubt="Its slopes may be meant with or without the constant D.",
        option="scaling_constant",
        answers={
            1: "if the logit is a(theta - b), as in mirt, flexMIRT, TAM, ltm and PROMIS",
            1.7: "if it is 1.7a(theta - b), the default of BILOG-MG and PARSCALE",
        },
        column="named scaling_constant",
    )


def about_model(items: Sequence[str], are_ordered: bool) -> Question:
    answers = {
        "grm": "if they are thresholds of the graded response model, as in PROMIS",
        "gpcm": "if they are steps of the generalised partial credit model",
    }
    doubt = f"The values of {listing(items, 3)} may be thresholds or steps."
    if not are_ordered:
        del answers["grm"]
        doubt = f"The values of {listing(items, 3)} are not all in order, as graded ones would be."
    return Question(doubt=doubt, option="bank_model", answers=answers, column="named model")


def about_codes(item: str, steps: int) -> Question:
    return Question(
        doubt=f"{item} has {steps + 1} categories, and nothing says how responses are coded.",
        option="lowest_code",
        answers={lowest: f"if they are {lowest}..{lowest + steps}" for lowest in (0, 1)},
        column="named lowest_code",
    )


def asking(table: Table, questions: Sequence[Question], remark: str = "") -> InputError:
    """One stop for all that is open. Its fixes are every combination of the answers."""
    names = [question.option for question in questions]
    fixes = [
        Fix(zip(names, answers, strict=True))
        for answers in product(*(question.answers for question in questions))
    ]
    if not all(map(is_offered, names)):
        remark = f"`ogive bank export` can also make a bank.json of this file. {remark}"
    paragraphs = ["the file does not show all that its values mean.", *map(str, questions), remark]
    return table.error("\n\n".join(paragraphs).rstrip(), fixes=fixes)
