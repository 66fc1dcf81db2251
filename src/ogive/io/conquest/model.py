"""A command file's model, and the job that it is part of."""

import re
from dataclasses import dataclass

from ogive.data.responses import Responses
from ogive.io.conquest.commands import Command
from ogive.io.conquest.responses import Cases
from ogive.irt.design.settings import Settings


@dataclass(frozen=True)
class Model:
    """The terms of a `model` command.

    Attributes:
        text: As it was given, in lower case and without blanks.
        steps: "", "step" or "item*step".
        group: A variable that has a term.
        sign: That of the group's term, or 0 if there is none.
        interaction: The sign of the term item*group, or 0 if there is none.
    """

    text: str
    steps: str
    group: str | None
    sign: int
    interaction: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """What one `estimate` is to analyse, and how.

    Attributes:
        labels: The items'.
        levels: The group term's.
        data: Under an interaction, it has an item for each item and level, the levels fastest.
        nodes: Of ConQuest's Gauss-Hermite rule, if it would have used that.
        grid: The ends of its fixed nodes, if it would have used those.
    """

    cases: Cases
    model: Model
    labels: list[str]
    levels: list[str]
    data: Responses
    settings: Settings
    constraint: str
    regressors: list[str]
    nodes: int | None
    grid: tuple[float, float] | None


def signed_terms(command: Command) -> dict[tuple[str, ...], int]:
    """The variables of each term of a `model` command, and its sign."""
    if command.options and not re.fullmatch(r"(?i)type ?= ?rasch", command.options):
        raise command.unsupported(f"! {command.options}")
    text = re.sub(r"\s", "", command.arguments.lower())
    marked = re.findall(r"([+-]?)([^+-]+)", text)
    return {tuple(term.split("*")): -1 if mark == "-" else 1 for mark, term in marked}


def read_model(command: Command, cases: Cases) -> Model:
    text = re.sub(r"\s", "", command.arguments.lower())
    terms = {
        frozenset("item" if name == cases.facet else name for name in term): sign
        for term, sign in signed_terms(command).items()
    }
    groups = {name for term in terms for name in term} - {"item", "step"}
    if unknown := groups - set(cases.fields.columns):
        raise command.error(f"{min(unknown)!r} is not a variable of the format.")
    group = min(groups, default=None)

    def take_sign(*variables: str) -> int:
        return terms.pop(frozenset(variables), 0)

    item, step, both = take_sign("item"), take_sign("step"), take_sign("item", "step")
    sign, interaction = take_sign(group or ""), take_sign("item", group or "")
    if (
        terms
        or item != 1
        or step + both not in (0, 1)
        or min(step, both) < 0
        or (interaction and not sign)
    ):
        raise command.unsupported(f"the model {command.arguments}")
    steps = ""
    if step:
        steps = "step"
    elif both:
        steps = "item*step"
    return Model(text, steps, group, sign, interaction)
